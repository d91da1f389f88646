//! A nest whose body adds one product to a total, as two factors that can be computed apart. Whatever has been fused
//! into a factor, such as a cast or the patches of a convolution, is its prologue.

use super::{
    emit::Emitter,
    expression::{Expression, is_read},
    nest::{Access, Nest},
};
use downhaul_driver::prelude::*;

pub(super) struct Factor<'n, 'r> {
    nest: &'n Nest<'r>,
    expression: Expression<'r>,
}

/// The two factors, if the body yields just `total + a * b`.
pub(super) fn factors<'n, 'r>(nest: &'n Nest<'r>) -> Option<[Factor<'n, 'r>; 2]> {
    let (arguments, results) = nest.plain_body()?;
    let (total, [result]) = (*arguments.last().filter(|total| total.has_one_use())?, exactly(results).ok()?);
    let operands = |value: Value<'r>, names: [&str; 2]| {
        exactly::<_, 2>(names.into_iter().find_map(|name| nest.inner(value, name))?.operands()).ok()
    };
    let [x, y] = operands(result, ["arith.addf", "arith.addi"])?;
    let term = [[x, y], [y, x]].into_iter().find(|&[old, _]| old == total)?[1];
    let [left, right] = operands(term, ["arith.mulf", "arith.muli"])?;
    Some([Factor::of(nest, left)?, Factor::of(nest, right)?])
}

impl<'n, 'r> Factor<'n, 'r> {
    fn of(nest: &'n Nest<'r>, value: Value<'r>) -> Option<Self> {
        Some(Self { nest, expression: Expression::of(nest, &[value], &[])? })
    }

    fn accesses(&self) -> impl Iterator<Item = &'n Access<'r>> {
        self.expression.inputs().map(|number| &self.nest.inputs[number])
    }

    /// The loops of more than one step along which it varies.
    pub(super) fn loops(&self) -> Vec<usize> {
        self.expression.loops.iter().copied().filter(|&number| self.nest.sizes[number] != 1).collect()
    }

    /// The loop along which it reads neighbours in memory.
    pub(super) fn contiguous_loop(&self) -> Option<usize> {
        let largest = self.accesses().max_by_key(|access| access.long_dimensions(0).count());
        largest.and_then(Access::contiguous_loop).or_else(|| {
            let read = self.expression.ops.iter().rfind(|&&op| is_read(op))?;
            let indices = Vec::from_iter(read.operands().skip(1));
            indices.into_iter().rev().find_map(|index| Self::of(self.nest, index)?.loops().into_iter().max())
        })
    }

    /// The operand in memory, if the factor is read from just one.
    pub(super) fn source(&self) -> Option<&'n Access<'r>> {
        let [access] = exactly(self.accesses()).ok()?;
        Some(access).filter(|access| access.value.ty().is_memref())
    }

    /// Whether its elements lie in memory as they are multiplied.
    pub(super) fn is_stored(&self) -> bool {
        self.expression.ops.is_empty() && self.source().is_some()
    }

    /// Builds its element at this point of the loops.
    pub(super) fn element(&self, emit: Emitter<'_, 'r>, point: &[Value<'r>]) -> Outcome<Value<'r>> {
        exactly(self.expression.at(emit, self.nest, point)?).map(|[element]| element)
    }
}
