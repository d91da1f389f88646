//! Whether results are used, and whether ops have effects.

use crate::{Ir, Op, Outcome, Region, Rewriter, Value, at, ensure};

/// What a rule can ask these questions about.
#[doc(hidden)]
pub trait Subject<'r>: Copy {
    /// The values that stand for it.
    fn values(self) -> impl Iterator<Item = Value<'r>>;
    /// Whether it reads, writes, allocates or frees memory, or does not say.
    fn has_effects(self) -> bool;
}

impl<'r> Subject<'r> for Value<'r> {
    fn values(self) -> impl Iterator<Item = Value<'r>> {
        std::iter::once(self)
    }

    fn has_effects(self) -> bool {
        self.producer().is_some_and(Op::has_effects)
    }
}

impl<'r> Subject<'r> for Op<'r> {
    fn values(self) -> impl Iterator<Item = Value<'r>> {
        self.results()
    }

    fn has_effects(self) -> bool {
        !self.is_pure()
    }
}

impl<'r> Subject<'r> for Region<'r> {
    fn values(self) -> impl Iterator<Item = Value<'r>> {
        self.blocks().flat_map(|block| block.arguments())
    }

    fn has_effects(self) -> bool {
        self.blocks().flat_map(|block| block.ops()).any(Op::has_effects)
    }
}

impl<'r> Ir<'r> {
    /// See [`Subject::has_effects`].
    #[doc(hidden)]
    pub fn has_effects(&self, subject: impl Subject<'r>) -> bool {
        subject.has_effects()
    }
}

impl<'r> Rewriter<'r> {
    /// Whether nothing uses its values. If something does, the matched op gets another turn once that is erased.
    #[doc(hidden)]
    pub fn is_unused(&self, subject: impl Subject<'r>) -> bool {
        let Some(used) = subject.values().find(|value| value.users().next().is_some()) else { return true };
        let mut awaited = self.awaited.borrow_mut();
        let waiting = awaited.entry(used).or_default();
        if waiting.last() != Some(&self.root()) {
            waiting.push(self.root());
        }
        false
    }

    /// As [`Rewriter::is_unused`], for one result.
    #[doc(hidden)]
    pub fn is_result_unused(&self, op: Op<'r>, index: i64) -> Outcome<bool> {
        Ok(self.is_unused(at(&Vec::from_iter(op.results()), index)?))
    }

    /// What stands in a replacement for a result that nothing uses. It is erased with the op.
    #[doc(hidden)]
    pub fn unused_result(&self, op: Op<'r>, index: usize) -> Outcome<Value<'r>> {
        ensure(self.is_result_unused(op, index as i64)?, "the result is used")?;
        let stand_in = self.op("builtin.unrealized_conversion_cast").result(op.result_type(index)?)?;
        self.attempt.borrow_mut().matched.extend(stand_in.producer());
        Ok(stand_in)
    }
}
