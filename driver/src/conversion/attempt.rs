//! One try of one pattern: what it looked at and built, so that it can be taken back.

use crate::{Diagnostic, Mismatch, Op, Outcome, Pattern, Region, Rewriter, Rule, Value, ensure, ffi::edit};
use smallvec::SmallVec;
use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
};

#[derive(Default)]
pub(crate) struct Attempt<'r> {
    /// The ops below the root that the source matched.
    pub matched: Vec<Op<'r>>,
    /// The ops without results that go together with the root.
    pub absorbed: Vec<Op<'r>>,
    /// The new ops in blocks that existed before.
    pub created: Vec<Op<'r>>,
    /// New symbols, in no block yet.
    pub declared: Vec<Op<'r>>,
    /// Regions in the making; an op that takes one leaves it empty.
    pub regions: Vec<Region<'r>>,
    pub replacement: SmallVec<[Value<'r>; 2]>,
    /// For each commutative op in the order met, whether its operands are swapped.
    swaps: Vec<bool>,
    choices_made: usize,
}

impl<'r> Attempt<'r> {
    /// Whether to swap the operands of the next commutative op.
    pub(crate) fn choose(&mut self) -> bool {
        if self.choices_made == self.swaps.len() {
            self.swaps.push(false);
        }
        self.choices_made += 1;
        self.swaps[self.choices_made - 1]
    }

    /// Removes what was built, and moves on to the next order of operands. False if all have been tried.
    pub(super) fn undo(&mut self) -> bool {
        if !(self.created.is_empty() && self.declared.is_empty() && self.regions.is_empty()) {
            self.created.append(&mut self.declared);
            edit::discard(&self.created, &self.regions);
            self.created.clear();
            self.regions.clear();
        }
        self.matched.clear();
        self.absorbed.clear();
        self.swaps.truncate(std::mem::take(&mut self.choices_made));
        while self.swaps.pop_if(|swapped| *swapped).is_some() {}
        self.swaps.last_mut().map(|last| *last = true).is_some()
    }

    /// Removes what was built, and tries no other order.
    pub(super) fn abandon(&mut self) {
        self.undo();
        self.swaps.clear();
    }

    /// Forgets an attempt whose ops stay.
    pub(super) fn keep(&mut self) {
        edit::discard(&[], &self.regions);
        self.regions.clear();
        self.matched.clear();
        self.created.clear();
        self.swaps.clear();
        self.choices_made = 0;
    }

    /// Fails if erasing the root would leave a use without its value, or a value has left its region.
    pub(super) fn check(&self, root: Op<'r>) -> Outcome<()> {
        let unused = self.regions.iter().any(|region| region.blocks().next().is_some());
        ensure(!unused, "the rule built a region and gave it to no op")?;
        let of_root = |value: &Value| value.producer() == Some(root);
        ensure(!self.replacement.iter().any(of_root), "the rule replaces the op with itself")?;
        if self.absorbed.is_empty() && self.matched.iter().chain([&root]).all(|op| op.regions().len() == 0) {
            return Ok(());
        }
        let is_beside = |op: Op<'r>| self.matched.contains(&op) && root.ancestors().all(|outer| outer != op);
        let is_closed = |op: Op<'r>| op == root || self.absorbed.contains(&op) || is_beside(op);
        let within = |op: Op<'r>| is_closed(op) || op.ancestors().any(is_closed);
        let inner = |value: Value<'r>| value.block().and_then(|block| block.parent()).is_some_and(within);
        let mut escapes = self.replacement.iter().copied().any(inner);
        for &op in self.created.iter().chain(&self.declared) {
            escapes |= op.operands().any(inner);
            op.walk(&mut |nested| escapes |= nested.operands().any(inner));
        }
        ensure(!escapes, "the rule uses a value from inside an op that it matches")
    }
}

impl<'r> Rewriter<'r> {
    /// Tries the pattern with each order of commutative operands. A success is left to be kept or undone.
    pub(super) fn try_pattern(
        &self,
        op: Op<'r>,
        rule: &Rule,
        pattern: &dyn Pattern,
    ) -> Result<Outcome<()>, Diagnostic> {
        let mut first_reason = None;
        loop {
            self.set_root(op, rule.converts_types);
            let outcome = catch_unwind(AssertUnwindSafe(|| pattern.rewrite(op, self))).map_err(|panic| {
                self.attempt.borrow_mut().abandon();
                Diagnostic::at(op, format!("rule {rule} panicked on {}: {}", op.name(), panic_text(&*panic)))
            })?;
            let mut attempt = self.attempt.borrow_mut();
            let Err(reason) = outcome.and_then(|_| attempt.check(op)) else { return Ok(Ok(())) };
            // An order that fails only for its element type got further than any other.
            let reason: Mismatch =
                first_reason.take().filter(|_| !reason.is_unnamed_element()).unwrap_or(reason);
            if !attempt.undo() {
                return Ok(Err(reason));
            }
            first_reason = Some(reason);
        }
    }
}

pub(crate) fn panic_text(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
