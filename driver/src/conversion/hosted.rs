//! A set inside another compiler: as a pass of its pass manager, or one pattern at a time under its own driver.

use super::{PatternSet, Session, legality::Verdict, schedule};
use crate::{Diagnostic, Mismatch, Op, Outcome, Rewriter, Value};
use smallvec::SmallVec;
use std::mem::take;

/// What a pattern did, and what is left for the host's rewriter to do.
pub(crate) struct Change<'r> {
    /// They stand in front of the root already.
    pub created: Vec<Op<'r>>,
    /// New symbols, in no block yet.
    pub declared: Vec<Op<'r>>,
    /// To be erased with the root.
    pub absorbed: Vec<Op<'r>>,
    pub replacement: SmallVec<[Value<'r>; 2]>,
}

impl PatternSet {
    /// Converts the inside of an op, and sees nothing around it: the host's other threads may be at work there.
    pub(crate) fn apply_inside(&self, top: Op) -> Vec<Diagnostic> {
        top.confine(|| schedule::run(self, top, &[top]).1)
    }

    pub(crate) fn converts_types(&self) -> bool {
        !self.type_rules.is_empty()
            || !self.retyped.is_empty()
            || self.rules().any(|rule| rule.converts_types)
    }

    /// A rewriter for [`PatternSet::apply_one`]. Unless a rule names symbols, it serves any op of the context.
    pub(crate) fn rewriter<'r>(&'r self, op: Op<'r>) -> Rewriter<'r> {
        Rewriter::new(Session::new(op.ancestors().last().unwrap_or(op), self), op)
    }

    /// Tries the pattern of this number, in a set that converts no types. Only a success leaves a trace in the IR.
    pub(crate) fn apply_one<'r>(
        &'r self,
        number: usize,
        op: Op<'r>,
        rw: &Rewriter<'r>,
    ) -> Result<Outcome<Change<'r>>, Diagnostic> {
        let (rule, pattern) = &self.patterns[number];
        if op.block().is_none() {
            return Ok(Err(Mismatch::new("the op is in no block")));
        }
        let legality = self.legality.about(rule.root);
        if legality.any(true) && legality.verdict(op, rw) == Some(Verdict::Legal) {
            return Ok(Err(Mismatch::new("the op is legal")));
        }
        if let Err(reason) = rw.try_pattern(op, rule, &**pattern)? {
            return Ok(Err(reason));
        }
        let mut attempt = rw.attempt.borrow_mut();
        if !attempt.declared.is_empty() && !op.ancestors().any(Op::is_symbol_table) {
            attempt.abandon();
            let message = format!("rule {rule} declares a symbol, which takes a driver with Reach::Module");
            return Err(Diagnostic::at(op, message));
        }
        let change = Change {
            created: take(&mut attempt.created),
            declared: take(&mut attempt.declared),
            absorbed: take(&mut attempt.absorbed),
            replacement: take(&mut attempt.replacement),
        };
        attempt.keep();
        Ok(Ok(change))
    }
}
