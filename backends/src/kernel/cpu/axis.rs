//! Several loops of a nest that are counted through as one, such as all those along the rows of a product.

use crate::kernel::{
    emit::Emitter,
    nest::{Nest, UNKNOWN_STEPS},
};
use downhaul_driver::prelude::*;

/// LLVM would mask the lanes of a shorter one, and a load then waits until such stores have reached the cache.
const SHORTEST_VECTOR_LOOP: i64 = 4;

/// The first of some steps, and how many they are.
pub(super) type Span<'r> = [Value<'r>; 2];

pub(super) struct Axis<'n, 'r> {
    nest: &'n Nest<'r>,
    /// Outermost first.
    outer: Vec<usize>,
    pub innermost: usize,
}

impl<'n, 'r> Axis<'n, 'r> {
    /// `None` without loops.
    pub(super) fn new(nest: &'n Nest<'r>, mut loops: Vec<usize>) -> Option<Self> {
        Some(Self { nest, innermost: loops.pop()?, outer: loops })
    }

    pub(super) fn is_one_loop(&self) -> bool {
        self.outer.is_empty()
    }

    /// How many steps it has, or [`UNKNOWN_STEPS`].
    pub(super) fn steps(&self) -> i64 {
        self.nest.steps(self.outer.iter().copied().chain([self.innermost]))
    }

    /// The steps of the innermost loop, or [`UNKNOWN_STEPS`].
    fn run(&self) -> i64 {
        self.nest.steps([self.innermost])
    }

    /// The most steps up to `most` that are whole runs of the innermost loop, where that is so short.
    pub(super) fn whole_runs(&self, most: i64) -> i64 {
        self.steps().min(if self.run() <= most { most - most % self.run() } else { most })
    }

    fn sizes(&self, emit: Emitter<'_, 'r>) -> Outcome<Vec<Value<'r>>> {
        self.nest.sizes_of(emit, &[&self.outer[..], &[self.innermost]].concat())
    }

    pub(super) fn length(&self, emit: Emitter<'_, 'r>) -> Outcome<Value<'r>> {
        match self.steps() {
            UNKNOWN_STEPS => emit.product(&self.sizes(emit)?),
            steps => emit.number(steps),
        }
    }

    /// One of the blocks of this size that it is cut into.
    pub(super) fn block(&self, emit: Emitter<'_, 'r>, number: Value<'r>, size: i64) -> Outcome<Span<'r>> {
        emit.block(number, self.length(emit)?, size)
    }

    /// Moves the point to this step.
    pub(super) fn place(
        &self,
        emit: Emitter<'_, 'r>,
        step: Value<'r>,
        point: &mut [Value<'r>],
    ) -> Outcome<()> {
        let indices = emit.split(step, &self.sizes(emit)?)?;
        self.outer
            .iter()
            .chain([&self.innermost])
            .zip(indices)
            .for_each(|(&number, index)| point[number] = index);
        Ok(())
    }

    /// Builds `body` for each step of a block of this size, with the point there and the number of the step in the
    /// block. The innermost loop has no division, so that LLVM can vectorise it.
    pub(super) fn each(
        &self,
        emit: Emitter<'_, 'r>,
        ([start, count], size): (Span<'r>, i64),
        point: &[Value<'r>],
        body: impl FnOnce(&[Value<'r>], Value<'r>) -> Outcome<()>,
    ) -> Outcome<()> {
        let (mut point, run) = (point.to_vec(), self.run());
        let along_run = |[first, count]: Span<'r>| {
            self.place(emit, first, &mut point)?;
            let (index, done) = (point[self.innermost], emit.binary("arith.subi", first, start)?);
            let is_short = count.constant().as_int().is_some_and(|count| count < SHORTEST_VECTOR_LOOP);
            if is_short { emit.with_lanes(1)? } else { emit }.repeat(count, |step| {
                point[self.innermost] = emit.add(index, step)?;
                body(&point, emit.add(done, step)?)
            })
        };
        if self.is_one_loop() || self.steps() != UNKNOWN_STEPS && run % size == 0 {
            return along_run([start, count]);
        }
        if size % run == 0 {
            return emit.repeat(emit.divide(count, run)?[0], |number| {
                along_run([emit.add(start, emit.times(number, run)?)?, emit.number(run)?])
            });
        }
        let run = emit.binary("arith.maxui", self.nest.size(emit, self.innermost)?, emit.number(1)?)?;
        let end = emit.add(start, count)?;
        let runs = [emit.binary("arith.divui", start, run)?, emit.binary("arith.ceildivui", end, run)?];
        emit.between(runs, |number| {
            let begin = emit.binary("arith.muli", number, run)?;
            let first = emit.binary("arith.maxui", begin, start)?;
            let last = emit.binary("arith.minui", emit.add(begin, run)?, end)?;
            along_run([first, emit.binary("arith.subi", last, first)?])
        })
    }
}
