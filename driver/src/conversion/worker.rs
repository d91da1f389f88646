//! Applies patterns to the ops of a worklist, and reports the illegal ops that remain.

use super::{
    PatternSet, Session,
    index::Index,
    legality::{Statements, Verdict},
    worklist::Worklist,
};
use crate::{
    Diagnostic, Op, Pattern, Rewriter, Rule, Severity, Value,
    ffi::{Name, edit},
    memo::Memo,
};
use rustc_hash::FxHashMap;
use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

/// An op may be rewritten into an op that is rewritten again, and so on, this often, plus once for each op
/// that was there at the start: a rule may swallow a whole chain one op at a time.
const SPARE_GENERATIONS: usize = 1000;
/// How many of the latest rules are remembered, to name those of a cycle.
const LINEAGE: usize = 64;

/// What the set says about one kind of op.
struct Kind<'r> {
    patterns: Vec<(&'r Rule, &'r dyn Pattern)>,
    index: RefCell<Index<'r>>,
    legality: Statements<'r>,
    may_be_legal: bool,
    retyped: bool,
}

pub(super) struct Worker<'r> {
    set: &'r PatternSet,
    rw: Rewriter<'r>,
    depth: usize,
    kinds: Vec<Rc<Kind<'r>>>,
    /// Where each kind is in that list; `None` for one that the set has nothing to do with.
    kind_numbers: Memo<Name<'r>, Option<usize>>,
    worklist: Worklist<'r>,
    lineage: [Option<&'r Rule>; LINEAGE],
    scratch: Vec<Op<'r>>,
    pub(super) messages: Vec<Diagnostic>,
    /// New symbols for each symbol table, by name.
    pub(super) declared: FxHashMap<Op<'r>, BTreeMap<&'r str, Op<'r>>>,
}

impl<'r> Worker<'r> {
    pub(super) fn new(set: &'r PatternSet, top: Op<'r>) -> Self {
        let (kinds, kind_numbers, worklist, scratch, messages, declared) = Default::default();
        let rw = Rewriter::new(Session::new(top, set), top);
        let depth = set.patterns.iter().map(|(rule, _)| rule.depth).max().unwrap_or(0);
        Self {
            set,
            rw,
            depth,
            kinds,
            kind_numbers,
            worklist,
            lineage: [None; LINEAGE],
            scratch,
            messages,
            declared,
        }
    }

    /// Converts what is inside `anchor`. With `shallow`, the contents of isolated ops are left for later.
    pub(super) fn convert(&mut self, anchor: Op<'r>, shallow: bool) {
        let mut limit = SPARE_GENERATIONS;
        let mut enlist = |op| {
            limit += 1;
            if self.kind(op).is_some() {
                self.worklist.push_original(op);
            }
        };
        for child in anchor.children() {
            if !(shallow && child.is_isolated()) {
                child.walk(&mut enlist);
            }
            enlist(child);
        }
        match (self.drain(limit), self.rw.session.endless.take()) {
            (_, Some(ty)) => {
                let message = format!(
                    "converting {ty} does not end: a `type` rule applies to its result again and again"
                );
                self.messages.push(Diagnostic::at(anchor, message));
            }
            (Ok(()), None) => self.report_left(),
            (Err(fatal), None) => self.messages.push(fatal),
        }
        self.worklist.clear();
        self.rw.awaited.get_mut().clear();
    }

    #[inline]
    fn kind(&mut self, op: Op<'r>) -> Option<&Rc<Kind<'r>>> {
        let (set, ir, kinds) = (self.set, &self.rw, &mut self.kinds);
        let describe = || {
            let name = op.name();
            let all = set.patterns.iter().map(|(rule, pattern)| (rule, &**pattern));
            let mut patterns: Vec<_> = all.filter(|(rule, _)| rule.root == name).collect();
            patterns.sort_by_key(|(rule, _)| std::cmp::Reverse(rule.benefit));
            let index = RefCell::new(Index::new(patterns.iter().map(|&(rule, _)| rule), ir));
            let (legality, retyped) = (set.legality.about(name), set.retyped.contains(&name));
            let explained = set.trace && set.disabled.iter().any(|(rule, _)| rule.root == name);
            (!patterns.is_empty() || legality.any(false) || retyped || explained).then(|| {
                kinds.push(Rc::new(Kind {
                    patterns,
                    index,
                    may_be_legal: legality.any(true),
                    legality,
                    retyped,
                }));
                kinds.len() - 1
            })
        };
        self.kind_numbers.get(op.interned_name(), describe).map(|number| &self.kinds[number])
    }

    fn push(&mut self, op: Op<'r>, generation: usize) {
        if self.kind(op).is_some() {
            self.worklist.push_new(op, generation);
        }
    }

    fn drain(&mut self, limit: usize) -> Result<(), Diagnostic> {
        while let Some((op, generation)) = self.worklist.pop() {
            if generation > limit {
                return Err(self.non_termination(op, generation));
            }
            let Some(kind) = self.kind(op).cloned() else { continue };
            let legal = kind.may_be_legal && kind.legality.verdict(op, &self.rw) == Some(Verdict::Legal);
            if !legal && self.rewrite(op, &kind, generation)? {
                continue;
            }
            self.worklist.leave(op, generation);
            if kind.retyped {
                self.convert_in_place(op, generation);
            }
        }
        Ok(())
    }

    fn rewrite(&mut self, op: Op<'r>, kind: &Kind<'r>, generation: usize) -> Result<bool, Diagnostic> {
        let mut candidates = kind.index.borrow_mut().candidates(op, &self.rw);
        while let Some(position) = candidates.pop_first() {
            let (rule, pattern) = kind.patterns[position];
            if self.rw.try_pattern(op, rule, pattern)?.is_ok() {
                if self.set.trace {
                    self.messages.push(remark(op, format!("{}: rewritten by {rule}", op.name())));
                }
                self.lineage[generation % LINEAGE] = Some(rule);
                self.commit(op, generation + 1);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn commit(&mut self, root: Op<'r>, generation: usize) {
        let mut maybe_dead = std::mem::take(&mut self.scratch);
        let replacement = std::mem::take(&mut self.rw.attempt.borrow_mut().replacement);
        self.note_operands(root, &mut maybe_dead);
        for (old, new) in root.results().zip(replacement) {
            self.worklist.wake_users(old, self.depth);
            if old.ty() == new.ty() {
                edit::replace_uses(old, new);
            } else {
                maybe_dead.extend(self.rw.reroute(old, old.ty(), new));
            }
        }
        maybe_dead.extend(&self.rw.attempt.get_mut().matched);
        self.keep_symbols(root);
        while let Some(absorbed) = self.rw.attempt.get_mut().absorbed.pop() {
            self.note_operands(absorbed, &mut maybe_dead);
            self.erase(absorbed, &mut maybe_dead);
        }
        self.enqueue_created(generation);
        self.erase(root, &mut maybe_dead);
        self.erase_dead(maybe_dead);
    }

    fn convert_in_place(&mut self, op: Op<'r>, generation: usize) {
        let (mut maybe_dead, rw) = (std::mem::take(&mut self.scratch), &self.rw);
        rw.set_root(op, true);
        self.note_casts(op, &mut maybe_dead);
        for (number, operand) in op.operands().enumerate() {
            edit::set_operand(op, number, rw.built_operand(operand));
        }
        let arguments = op.regions().flat_map(|region| region.blocks()).flat_map(|block| block.arguments());
        maybe_dead.extend(op.results().chain(arguments).flat_map(|value| rw.retype(value)));
        for (name, attr) in op.attrs().entries().into_iter().flatten() {
            if let Some(ty) = attr.as_type() {
                edit::set_attr(op, name, rw.convert(ty).to_attr());
            }
        }
        self.enqueue_created(generation);
        self.erase_dead(maybe_dead);
    }

    /// Adds the casts that `op` uses.
    fn note_casts(&self, op: Op<'r>, maybe_dead: &mut Vec<Op<'r>>) {
        maybe_dead
            .extend(op.operands().filter_map(Value::producer).filter(|&op| self.rw.as_cast(op).is_some()));
    }

    /// Adds the casts and constants that `op` uses: a match can look at them without naming them.
    fn note_operands(&self, op: Op<'r>, maybe_dead: &mut Vec<Op<'r>>) {
        let incidental = |&op: &Op<'r>| self.rw.session.is_constant(op) || self.rw.as_cast(op).is_some();
        maybe_dead.extend(op.operands().filter_map(Value::producer).filter(incidental));
    }

    /// Keeps what the attempt built, and gives it a turn.
    fn enqueue_created(&mut self, generation: usize) {
        for position in 0..self.rw.attempt.get_mut().created.len() {
            let op = self.rw.attempt.get_mut().created[position];
            op.walk(&mut |nested| self.push(nested, generation));
            self.push(op, generation);
        }
        self.rw.attempt.get_mut().keep();
    }

    fn keep_symbols(&mut self, root: Op<'r>) {
        for symbol in self.rw.attempt.get_mut().declared.drain(..) {
            let table = root.enclosing().find(|op| op.is_symbol_table()).or_else(|| root.enclosing().last());
            let table = table.expect("a matched op is inside another");
            let name = symbol.attr("sym_name").as_str().unwrap_or_default();
            if *self.declared.entry(table).or_default().entry(name).or_insert(symbol) != symbol {
                edit::erase(symbol);
            }
        }
    }

    /// Erases those of the ops that are dead or die with the others, and the casts and constants that do.
    fn erase_dead(&mut self, mut maybe_dead: Vec<Op<'r>>) {
        while let Some(op) = maybe_dead.iter().rev().copied().find(|op| op.is_dead()) {
            self.note_operands(op, &mut maybe_dead);
            self.erase(op, &mut maybe_dead);
        }
        maybe_dead.clear();
        self.scratch = maybe_dead;
    }

    fn erase(&mut self, op: Op<'r>, maybe_dead: &mut Vec<Op<'r>>) {
        let mut forget = |gone: Op<'r>| {
            let awaited = self.rw.awaited.get_mut();
            if !awaited.is_empty() {
                let waiting = gone.operands().filter_map(|operand| awaited.remove(&operand)).flatten();
                waiting.for_each(|op| self.worklist.wake(op));
            }
            if self.kind(gone).is_some() {
                self.worklist.forget(gone);
            }
            maybe_dead.retain(|&other| other != gone);
            if !self.declared.is_empty() {
                self.declared.remove(&gone).into_iter().flat_map(BTreeMap::into_values).for_each(edit::erase);
            }
        };
        op.walk(&mut forget);
        forget(op);
        edit::erase(op);
    }

    fn non_termination(&self, op: Op<'r>, generation: usize) -> Diagnostic {
        let mut names: Vec<String> = Vec::new();
        for rule in (0..LINEAGE).filter_map(|back| self.lineage[(generation + back) % LINEAGE]) {
            if !names.contains(&rule.to_string()) {
                names.push(rule.to_string());
            }
        }
        Diagnostic::at(
            op,
            format!("rewriting {} does not end: these rules keep firing: {}", op.name(), names.join(", ")),
        )
    }

    fn report_left(&mut self) {
        for op in self.worklist.take_left() {
            let Some(kind) = self.kind(op).cloned() else { continue };
            let message = match kind.legality.verdict(op, &self.rw) {
                Some(Verdict::Unsupported) => {
                    let message =
                        format!("operation '{}' of type {} is not supported", op.name(), op.signature());
                    self.messages.push(Diagnostic::at(op, message));
                    continue;
                }
                Some(Verdict::Illegal) => Diagnostic::at(
                    op,
                    format!("failed to legalize operation '{}' of type {}", op.name(), op.signature()),
                ),
                None if self.set.trace && !(kind.retyped && kind.patterns.is_empty()) => {
                    remark(op, format!("{}: no rule applies", op.name()))
                }
                _ => continue,
            };
            let message = self.explain(op, &kind, message);
            self.messages.push(message);
        }
    }

    /// Adds the reason why each candidate fails, by trying it once more.
    fn explain(&self, op: Op<'r>, kind: &Kind<'r>, mut message: Diagnostic) -> Diagnostic {
        let (mut rare_element, mut has_generated_rule) = (op.rare_element(&[]), false);
        for &(rule, pattern) in &kind.patterns {
            has_generated_rule |= rule.origin.is_some();
            let reason = match self.rw.try_pattern(op, rule, pattern) {
                Ok(Err(reason)) => {
                    rare_element.take_if(|_| reason.is_unnamed_element());
                    reason.to_string()
                }
                Ok(Ok(())) => "it applies only now that other ops have changed".to_owned(),
                Err(panic) => panic.message,
            };
            self.rw.attempt.borrow_mut().abandon();
            message = message.note(format!("{rule}: {reason}"));
        }
        for (rule, reason) in self.set.disabled.iter().filter(|(rule, _)| rule.root == op.name()) {
            message = message.note(format!("{rule}: {reason}"));
        }
        // The element type is tested last, so another reason can hide it.
        if let Some(element) = rare_element.filter(|_| has_generated_rule) {
            message = message.note(format!("a rule fires on the element type {element} only if it names it, or if its pass says `elements`"));
        }
        if message.notes.is_empty() { message.note("no rule has this op as its root") } else { message }
    }
}

fn remark(op: Op, message: String) -> Diagnostic {
    Diagnostic { severity: Severity::Remark, ..Diagnostic::at(op, message) }
}
