//! What expressions evaluate to, and what a path knows about those that are not known outright.

use super::{
    NodeId, Path, Ty, ValueId,
    exact::Holder,
    flags::Flags,
    instances::{Instances, Owner},
    numbers::Numbers,
    path::Unknown,
};
use crate::{
    arithmetic::satisfies,
    ops::EnumDef,
    sets::{ELEMENTS, MAX_RANK, SHAPES, Set, elements, members, select, shapes},
};
use rustc_hash::FxHashMap;
use std::{rc::Rc, sync::Arc};

/// An attribute is what it holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Val {
    Absent,
    Bool(bool),
    Int(i128),
    /// By its bits.
    Float(u64),
    /// A string or a case.
    Text(Rc<str>),
    /// An attribute as MLIR spells it.
    Spelt(Rc<str>),
    Type(Ty),
    Value(ValueId),
    Op(NodeId),
    Region(usize),
    /// An index into the closures of the frame.
    Closure(usize),
    List(Rc<[Val]>),
    Width(Unknown),
    Rank(Unknown),
    /// These are indices into the tables of `Facts`.
    Case(usize),
    Flags(usize),
    Symbol(usize),
}

impl Val {
    pub(super) fn list(items: impl IntoIterator<Item = Val>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub(crate) fn items(&self) -> Option<&[Val]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub(super) fn as_int(&self) -> Option<i128> {
        if let Self::Int(number) = *self { Some(number) } else { None }
    }

    fn is_plain(&self) -> bool {
        matches!(
            self,
            Self::Absent | Self::Bool(_) | Self::Int(_) | Self::Float(_) | Self::Text(_) | Self::Spelt(_)
        )
    }
}

struct Symbol {
    opaque: bool,
    /// Whether it is the answer to a question, rather than a part of the input.
    computed: bool,
    known: Option<Val>,
    excluded: Vec<Val>,
    range: (i128, i128),
}

#[derive(Default)]
pub(super) struct Facts {
    symbols: Vec<Symbol>,
    /// The alternative after the enum's cases is its absence.
    cases: Vec<(Unknown, Arc<EnumDef>)>,
    pub flags: Vec<Flags>,
    pub numbers: Numbers,
    pub instances: Instances,
    /// So that the same question gets the same answer.
    memo: FxHashMap<(String, Vec<Val>), Val>,
}

/// The comparison that says the same with its sides swapped.
pub(super) fn mirrored(operator: &str) -> String {
    operator.replace('<', "!").replace('>', "<").replace('!', ">")
}

impl Path<'_> {
    /// An unconstrained symbol. If it is `opaque`, some of its values may be impossible in truth.
    pub(super) fn symbol(&mut self, opaque: bool, may_be_absent: bool) -> Val {
        let excluded = if may_be_absent { Vec::new() } else { vec![Val::Absent] };
        self.facts.symbols.push(Symbol {
            opaque,
            computed: false,
            known: None,
            excluded,
            range: (i64::MIN.into(), i64::MAX.into()),
        });
        Val::Symbol(self.facts.symbols.len() - 1)
    }

    pub(super) fn any_case(&mut self, definition: &Arc<EnumDef>, may_be_absent: bool) -> Val {
        let count = definition.cases.len() + usize::from(may_be_absent);
        if definition.flags {
            return self.flags(definition, None);
        } else if !(1..Set::BITS as usize - 1).contains(&count) {
            return self.symbol(true, may_be_absent);
        }
        let unknown = self.unknown((1 << count) - 1, Set::MAX, false);
        self.facts.cases.push((unknown, definition.clone()));
        Val::Case(self.facts.cases.len() - 1)
    }

    /// The cases that it can still be; `None` is its absence.
    pub(crate) fn cases_at(&self, index: usize) -> Vec<Option<&str>> {
        let (unknown, definition) = &self.facts.cases[index];
        members(self.domain(*unknown))
            .map(|case| definition.cases.get(case).map(|(name, _)| name.trim_start_matches('_')))
            .collect()
    }

    pub(super) fn memo(
        &mut self,
        question: &str,
        about: &[Val],
        answer: impl FnOnce(&mut Self) -> Val,
    ) -> Val {
        let key = (question.to_owned(), about.iter().map(|val| self.known(val)).collect());
        if let Some(known) = self.facts.memo.get(&key) {
            return known.clone();
        }
        let found = answer(self);
        self.facts.memo.insert(key, found.clone());
        found
    }

    /// The answer to a question that is not modelled.
    pub(super) fn opaque(&mut self, question: &str, about: &[Val]) -> Val {
        // A proof lets a list in the input be anything, so that a test of its items is not opaque.
        let is_item = ["Length", "at"].contains(&question) && self.is_exact() && !self.is_optimistic;
        if is_item && self.is_part_of_input(&about[0]) {
            // The solver is not told how a constant's items bear on its value, so it may not refute by them.
            if matches!(self.holder(&about[0]), Some(Holder::Value(_))) {
                (self.may_be_infeasible, self.proof_log.has_opaque_condition) = (true, true);
            }
            return self.memo(question, about, |path| path.symbol(false, false));
        }
        self.memo(question, about, Self::computed)
    }

    /// The result of some computation that is not followed.
    pub(super) fn computed(&mut self) -> Val {
        let symbol = self.symbol(true, true);
        self.facts.symbols.last_mut().into_iter().for_each(|new| new.computed = true);
        symbol
    }

    pub(crate) fn is_computed(&self, val: &Val) -> bool {
        matches!(*val, Val::Symbol(index) if self.facts.symbols[index].computed)
    }

    /// Whether it is something in the matched IR that can truly be anything.
    pub(crate) fn is_part_of_input(&self, val: &Val) -> bool {
        matches!(*val, Val::Symbol(index) if !self.facts.symbols[index].opaque)
            && self.origin_of(val).is_none()
    }

    pub(super) fn assume_present(&mut self, val: &Val) {
        if let (&Val::Symbol(index), false) = (val, self.is_surely_present(val)) {
            self.facts.symbols[index].excluded.push(Val::Absent);
        }
    }

    pub(crate) fn is_surely_present(&self, val: &Val) -> bool {
        match self.known(val) {
            Val::Symbol(index) => self.facts.symbols[index].excluded.contains(&Val::Absent),
            known => known != Val::Absent,
        }
    }

    /// The plainest form of it that is known without a new question.
    pub(crate) fn known(&self, val: &Val) -> Val {
        match *val {
            Val::Symbol(index) => match &self.facts.symbols[index].known {
                Some(other @ Val::Symbol(_)) => self.known(other),
                known => known.clone().unwrap_or(Val::Symbol(index)),
            },
            Val::Type(ty) => Val::Type(self.canonical(ty)),
            Val::Value(value) => Val::Value(self.graph.resolve(value)),
            Val::Case(index) => match self.cases_at(index)[..] {
                [only] => only.map_or(Val::Absent, |name| Val::Text(name.into())),
                _ => Val::Case(index),
            },
            ref other => other.clone(),
        }
    }

    /// As `known`, with a width or a case decided.
    pub(crate) fn concretized(&mut self, val: &Val) -> Val {
        match *val {
            Val::Width(element) => {
                let like = |first: usize| elements(|other| other.width == ELEMENTS[first].width);
                Val::Int(ELEMENTS[self.concretize(element, like)].width.into())
            }
            Val::Case(index) => {
                self.concretize(self.facts.cases[index].0, |_| 0);
                self.known(val)
            }
            _ => self.known(val),
        }
    }

    pub(super) fn decide(&mut self, symbol: &Val, value: Val) {
        if let Val::Symbol(index) = *symbol {
            self.facts.symbols[index].known = Some(value);
        }
    }

    /// Leaves an integer only the values in this range.
    pub(super) fn limit(&mut self, symbol: &Val, (least, greatest): (i128, i128)) {
        if let Val::Symbol(index) = *symbol {
            let (low, high) = self.facts.symbols[index].range;
            self.facts.symbols[index].range = (low.max(least), high.min(greatest));
        }
    }

    /// Lets the first of two integers that have turned out equal stand for both.
    pub(super) fn unify(&mut self, a: &Val, b: &Val) {
        let (Val::Symbol(kept), Val::Symbol(other)) = (self.known(a), self.known(b)) else { return };
        if kept == other {
            return;
        }
        let Symbol { range, ref excluded, .. } = self.facts.symbols[other];
        let mut more = excluded.clone();
        more.retain(|it| !self.facts.symbols[kept].excluded.contains(it));
        self.facts.symbols[kept].excluded.extend(more);
        self.limit(&Val::Symbol(kept), range);
        self.facts.symbols[other].known = Some(Val::Symbol(kept));
        let (low, high) = self.facts.symbols[kept].range;
        if high - low < self.excluded_within(kept, low, high) {
            self.mark_infeasible();
        }
    }

    pub(super) fn is_opaque_symbol(&self, index: usize) -> bool {
        self.facts.symbols[index].opaque
    }

    pub(crate) fn truth(&mut self, val: &Val) -> bool {
        let holds = self.equal(val, &Val::Bool(true));
        if let (Val::Symbol(index), false) = (val.clone(), self.is_optimistic && self.may_be_infeasible) {
            self.facts.symbols[index].known.get_or_insert(Val::Bool(holds));
        }
        holds
    }

    /// The outcome of a test that is not modelled.
    pub(super) fn opaque_test(&mut self, question: &str, about: &[Val]) -> bool {
        let answer = self.opaque(question, about);
        self.truth(&answer)
    }

    pub(crate) fn equal(&mut self, a: &Val, b: &Val) -> bool {
        let is_opaque = |val: &Val| matches!(*val, Val::Symbol(index) if self.facts.symbols[index].opaque);
        if self.assumes_if_opaque(a != b && (is_opaque(a) || is_opaque(b))) {
            return true;
        }
        match (self.known(a), self.known(b)) {
            (a, b) if a == b => true,
            (Val::Value(a), b) | (b, Val::Value(a)) if !b.is_plain() => {
                let b = self.as_value(&b);
                self.same_value(a, b)
            }
            (Val::Type(a), b) | (b, Val::Type(a)) if !b.is_plain() => {
                let b = self.as_type(&b);
                self.same_type(a, b)
            }
            (a @ (Val::Width(_) | Val::Rank(_)), b) | (b, a @ (Val::Width(_) | Val::Rank(_))) => {
                self.compare("==", &a, &b)
            }
            (Val::List(a), Val::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| self.equal(a, b))
            }
            (Val::Flags(a), Val::Flags(b)) => self.same_flags(a, b),
            (Val::Case(index), other) | (other, Val::Case(index)) if !matches!(other, Val::Symbol(_)) => {
                self.is_case(index, &other)
            }
            // The text says something about the parameters that is not followed.
            (Val::Symbol(index), text @ Val::Spelt(_)) | (text @ Val::Spelt(_), Val::Symbol(index))
                if self.instance(Owner::Attribute(index)).is_some() =>
            {
                self.opaque_test("==", &[Val::Symbol(index), text])
            }
            (Val::Symbol(index), plain) | (plain, Val::Symbol(index)) if plain.is_plain() => {
                self.symbol_is(index, plain)
            }
            (Val::Absent, _) | (_, Val::Absent) => false,
            (a, b)
                if a.is_plain()
                    && b.is_plain()
                    && matches!(a, Val::Spelt(_)) == matches!(b, Val::Spelt(_)) =>
            {
                false
            }
            (a, b) if self.are_open_numbers(&a, &b) => {
                let is_same = self.compare("==", &a, &b);
                if is_same && self.is_parameter(&a) && self.is_parameter(&b) {
                    self.unify(&a, &b);
                }
                is_same
            }
            (Val::Symbol(a), Val::Symbol(b)) => self
                .same_attribute_instance(a, b)
                .unwrap_or_else(|| self.opaque_test("==", &[a, b].map(Val::Symbol))),
            (a, b) => self.opaque_test("==", &[a, b]),
        }
    }

    fn is_case(&mut self, index: usize, other: &Val) -> bool {
        let (unknown, definition) = self.facts.cases[index].clone();
        let set = match self.concretized(other) {
            Val::Text(name) => select(&definition.cases, |(case, _)| case.trim_start_matches('_') == &*name),
            Val::Absent => 1 << definition.cases.len(),
            other => return self.opaque_test("==", &[Val::Case(index), other]),
        };
        self.is_in(unknown, set)
    }

    fn symbol_is(&mut self, index: usize, plain: Val) -> bool {
        let Symbol { excluded, range: (low, high), .. } = &self.facts.symbols[index];
        let (possible, certain) = match plain {
            Val::Int(number) => ((*low..=*high).contains(&number), self.has_one_value(&Val::Symbol(index))),
            _ => (true, false),
        };
        if !possible || excluded.contains(&plain) {
            return false;
        }
        let is = certain || self.fork();
        let symbol = &mut self.facts.symbols[index];
        if is {
            symbol.known = Some(plain)
        } else {
            symbol.excluded.push(plain)
        }
        is
    }

    /// Whether its range and what it is not leave a symbol just one integer.
    pub(super) fn has_one_value(&self, symbol: &Val) -> bool {
        let Val::Symbol(index) = *symbol else { return false };
        let (low, high) = self.facts.symbols[index].range;
        high - low == self.excluded_within(index, low, high)
    }

    fn excluded_within(&self, index: usize, low: i128, high: i128) -> i128 {
        let excluded = self.facts.symbols[index].excluded.iter();
        excluded.filter(|val| matches!(val, Val::Int(number) if (low..=high).contains(number))).count()
            as i128
    }

    /// `==`, `<`, `<=`, `>` or `>=` on numbers.
    pub(super) fn compare(&mut self, operator: &str, a: &Val, b: &Val) -> bool {
        if self.are_open_numbers(a, b)
            && let Some(answer) = self.compare_open(operator, a, b)
        {
            return answer;
        }
        let holds = |found: u32, limit: i128| satisfies(operator, i128::from(found).cmp(&limit));
        match (self.known(a), self.known(b)) {
            (Val::Int(a), Val::Int(b)) => satisfies(operator, a.cmp(&b)),
            (Val::Float(a), Val::Float(b)) => f64::from_bits(a)
                .partial_cmp(&f64::from_bits(b))
                .is_some_and(|order| satisfies(operator, order)),
            (Val::Width(a), Val::Width(b)) | (Val::Rank(a), Val::Rank(b)) if self.root(a) == self.root(b) => {
                operator.contains('=')
            }
            (Val::Width(element), Val::Int(limit)) => {
                self.is_in(element, elements(|found| holds(found.width, limit)))
            }
            (Val::Rank(shape), Val::Int(limit)) if limit < MAX_RANK.into() => {
                self.is_in(shape, shapes(|found| found.rank.is_some_and(|rank| holds(rank, limit))))
            }
            (Val::Symbol(index), Val::Int(limit)) if operator != "==" => {
                self.symbol_compares(index, operator, limit)
            }
            (a @ Val::Int(_), b) if !matches!(b, Val::Symbol(_)) || operator != "==" => {
                matches!(b, Val::Width(_) | Val::Rank(_) | Val::Symbol(_))
                    && self.compare(&mirrored(operator), &b, &a)
            }
            (a, b @ Val::Width(_)) => {
                let b = self.concretized(&b);
                self.compare(operator, &a, &b)
            }
            (Val::Rank(a), Val::Rank(b)) => {
                let rank = self.concretize(b, |first| shapes(|other| other.rank == SHAPES[first].rank));
                self.is_in(a, shapes(|found| satisfies(operator, found.rank.cmp(&SHAPES[rank].rank))))
            }
            (a, b) => self.opaque_test(operator, &[a, b]),
        }
    }

    fn symbol_compares(&mut self, index: usize, operator: &str, limit: i128) -> bool {
        let Symbol { range: (low, high), opaque, .. } = self.facts.symbols[index];
        if self.assumes_if_opaque(opaque) {
            return true;
        }
        // The greatest number on the lower side.
        let cut = if matches!(operator, "<" | ">=") { limit - 1 } else { limit };
        let sides = [(low, high.min(cut)), (low.max(cut + 1), high)];
        let [has_lower, has_upper] =
            sides.map(|(low, high)| high - low >= self.excluded_within(index, low, high));
        let is_upper = has_upper && (!has_lower || self.fork());
        self.facts.symbols[index].range = sides[usize::from(is_upper)];
        is_upper == operator.starts_with('>')
    }

    /// The range of a number, and what a number or string is not.
    pub(crate) fn bounds(&self, index: usize) -> ((i128, i128), &[Val]) {
        (self.facts.symbols[index].range, &self.facts.symbols[index].excluded)
    }
}
