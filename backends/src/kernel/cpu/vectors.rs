//! Explicit vectors, in buffers on the stack.

use crate::kernel::{emit::Emitter, nest::parts};
use downhaul_driver::prelude::*;

pub(super) fn round_up(number: i64, multiple: i64) -> i64 {
    parts(number, multiple) * multiple
}

impl<'r> Emitter<'_, 'r> {
    pub(super) fn load_lanes(
        self,
        lanes: i64,
        buffer: Value<'r>,
        indices: &[Value<'r>],
    ) -> Outcome<Value<'r>> {
        let ty = self.vector_type(lanes, buffer.ty().elem())?;
        self.rw.op("vector.load").operands([buffer]).operands(indices).result(ty)
    }

    pub(super) fn store_lanes(
        self,
        vector: Value<'r>,
        buffer: Value<'r>,
        indices: &[Value<'r>],
    ) -> Outcome<()> {
        self.rw.op("vector.store").operands([vector, buffer]).operands(indices).finish()
    }

    /// A matrix on the stack. If some lanes are read before they are written, it starts as zeros: they take part in the
    /// arithmetic, so they must hold ordinary numbers.
    pub(super) fn matrix(self, shape: [i64; 2], element: Type<'r>, has_gaps: bool) -> Outcome<Value<'r>> {
        let buffer = self.scratch(&shape, element)?;
        if has_gaps {
            let zero = self.rw.constant("arith.constant", 0, element)?;
            let [rows, columns] = shape.map(|size| self.number(size));
            self.unrolling(false)?.repeat(rows?, |row| {
                self.repeat(columns?, |column| self.store(zero, buffer, &[row, column]))
            })?;
        }
        Ok(buffer)
    }
}

/// Writes lines as the columns of a matrix, a square of vectors at a time.
#[derive(Clone, Copy)]
pub(super) struct Transposer<'r> {
    /// As many lines as a vector has lanes.
    staging: Value<'r>,
    lanes: i64,
}

impl<'r> Transposer<'r> {
    /// For lines of up to this length. `lanes` is a power of two.
    pub(super) fn new(emit: Emitter<'_, 'r>, lanes: i64, length: i64, element: Type<'r>) -> Outcome<Self> {
        Ok(Self { staging: emit.matrix([lanes, round_up(length, lanes)], element, true)?, lanes })
    }

    /// Puts element `k` of line `n` into column `n` and row `first_row + k` of the matrix, which must have room for
    /// whole squares. `copy` builds the loop over a line: it gets the line's number, and a function that takes each
    /// element with its `k`.
    pub(super) fn write(
        self,
        emit: Emitter<'_, 'r>,
        [lines, length]: [Value<'r>; 2],
        (matrix, first_row): (Value<'r>, Value<'r>),
        copy: impl FnOnce(Value<'r>, &dyn Fn(Value<'r>, Value<'r>) -> Outcome<()>) -> Outcome<()>,
    ) -> Outcome<()> {
        let (Self { staging, lanes }, rolled) = (self, emit.unrolling(false)?);
        rolled.repeat(emit.blocks(lines, lanes)?, |group| {
            let [first, count] = emit.block(group, lines, lanes)?;
            rolled.repeat(count, |line| {
                copy(emit.add(first, line)?, &|element, step| emit.store(element, staging, &[line, step]))
            })?;
            rolled.repeat(emit.blocks(length, lanes)?, |square| {
                let start = emit.times(square, lanes)?;
                let load = |line| emit.load_lanes(lanes, staging, &[emit.number(line)?, start]);
                let turned = transposed(emit.rw, (0..lanes).map(load).collect::<Outcome<_>>()?)?;
                let top = emit.add(first_row, start)?;
                (0..)
                    .zip(turned)
                    .try_for_each(|(row, it)| emit.store_lanes(it, matrix, &[emit.plus(top, row)?, first]))
            })
        })
    }
}

/// Each round interleaves the first half of the vectors with the second.
fn transposed<'r>(rw: &Rewriter<'r>, mut vectors: Vec<Value<'r>>) -> Outcome<Vec<Value<'r>>> {
    let lanes = vectors.len() as i64;
    let masks = [0, lanes / 2].map(|first| {
        rw.i64_array(&Vec::from_iter((0..lanes).map(|lane| first + lane / 2 + lane % 2 * lanes)))
    });
    for _ in 0..lanes.ilog2() {
        let (upper, lower) = vectors.split_at(vectors.len() / 2);
        let interleaved = upper.iter().zip(lower).flat_map(|(&a, &b)| {
            masks.map(|mask| rw.op("vector.shuffle").attr("mask", mask).operands([a, b]).result(a.ty()))
        });
        vectors = interleaved.collect::<Outcome<_>>()?;
    }
    Ok(vectors)
}
