//! The order of a nest's loops on a CPU, and the code for some of those loops.

use super::{launch::ensure_outermost, stages::Stages};
use crate::kernel::{
    emit::Emitter,
    nest::{Access, Nest},
};
use downhaul_driver::prelude::*;

/// Interleaving and stages make more code to compile and a longer remainder, so they take a loop of this many steps,
const LONG_STEPS: i64 = 128;
/// and this many points in the whole nest.
const LONG_POINTS: i64 = 1 << 14;
/// A reduction of up to this many terms and ops is written out, so that the loop around it gets the vectors.
const FEW_TERMS: i64 = 12;
const FEW_OPS: i64 = 192;
/// A product with up to this many rows is thin.
const FEW_ROWS: i64 = 8;

impl<'r> Nest<'r> {
    /// Fails unless threads can share out its parallel loops.
    pub(super) fn ensure_parallel(&self) -> Outcome<()> {
        ensure(self.has_distinct_outputs(), "an output is not indexed by the parallel loops")?;
        ensure_outermost(self.op)
    }

    /// The loops of more than one step, outermost first: parallel ones, then reductions. The loop that walks through
    /// the operands element by element comes last even if it is parallel.
    pub(super) fn order(&self) -> Vec<usize> {
        let innermost = self.innermost();
        let place = |number| self.outputs[0].used_loops().position(|other| other == number);
        // The few rows of a thin product each need a row of the other factor, which is then still in the cache.
        let is_thin = |number: usize| {
            innermost.is_some_and(|innermost| self.reduces[innermost])
                && !self.reduces[number]
                && self.steps([number]) <= FEW_ROWS
                && self.inputs.iter().any(|input| input.long_dimensions(0).count() > 1 && !input.has(number))
        };
        let mut order: Vec<_> = (0..self.sizes.len()).filter(|&number| self.sizes[number] != 1).collect();
        order.sort_by_key(|&number| {
            let reduces = self.reduces[number];
            (Some(number) == innermost && !reduces, reduces, is_thin(number), place(number))
        });
        order
    }

    /// The last loop of the operand with the most loops, unless a long reduction skips through fewer operands.
    fn innermost(&self) -> Option<usize> {
        let runs = |number: &usize| self.sizes[*number] != 1;
        let last_of = |access: &Access| access.used_loops().rfind(runs);
        let accesses = self.outputs.iter().chain(&self.inputs);
        let usual = last_of(accesses.rev().max_by_key(|access| access.used_loops().filter(runs).count())?);
        let reductions = self.loops(true).filter(|&number| self.steps([number]) > FEW_TERMS);
        let skipped = |&number: &usize| {
            self.accesses().filter(|access| access.has(number) && last_of(access) != Some(number)).count()
        };
        let is_walked = |&number: &usize| self.inputs.iter().any(|input| last_of(input) == Some(number));
        usual.into_iter().chain(reductions.filter(is_walked)).min_by_key(skipped)
    }

    /// Whether the innermost loop reduces, and all those that do are written out.
    pub(super) fn has_few_terms(&self) -> bool {
        let terms = self.steps(self.loops(true));
        self.order().pop().is_some_and(|innermost| self.reduces[innermost])
            && self.steps(self.loops(false)) >= LONG_STEPS
            && (1..=FEW_TERMS).contains(&terms)
            && terms.saturating_mul(self.cost()) <= FEW_OPS
    }

    /// Builds these loops, each a number and a range, at a point of the others.
    pub(super) fn build(
        &self,
        emit: Emitter<'_, 'r>,
        loops: &[Loop<'r>],
        point: &mut [Value<'r>],
        stages: Option<&Stages<'r>>,
    ) -> Outcome<()> {
        if let (Some(stages), [innermost]) = (stages, loops) {
            return stages.build(self, emit, innermost, point);
        }
        if loops.iter().any(|inner| !self.reduces[inner.number]) {
            return self.tuned(emit, loops)?.repeat(loops[0].count, |step| {
                point[loops[0].number] = loops[0].index(emit, step)?;
                self.build(emit, &loops[1..], point, stages)
            });
        }
        // The loops that are left all reduce, so the outputs can stay in registers.
        self.update_outputs(emit, point, |point, before| self.accumulate(emit, loops, point, before))
    }

    /// Stores what `update` makes of the outputs' elements at this point.
    pub(super) fn update_outputs(
        &self,
        emit: Emitter<'_, 'r>,
        point: &mut [Value<'r>],
        update: impl FnOnce(&mut [Value<'r>], &[Value<'r>]) -> Outcome<Vec<Value<'r>>>,
    ) -> Outcome<()> {
        let before: Outcome<Vec<_>> = self.outputs.iter().map(|output| output.load(emit, point)).collect();
        let places: Outcome<Vec<_>> = self.outputs.iter().map(|output| output.element(emit, point)).collect();
        update(point, &before?)?
            .into_iter()
            .zip(places?)
            .try_for_each(|(value, (buffer, indices))| emit.store(value, buffer, &indices))
    }

    /// Whether this loop runs enough to be worth more code.
    pub(super) fn is_long(&self, number: usize) -> bool {
        let at_least = |size: i64| if size == Type::DYNAMIC { LONG_POINTS } else { size };
        let points = self.sizes.iter().fold(1, |all: i64, &size| all.saturating_mul(at_least(size)));
        at_least(self.sizes[number]) >= LONG_STEPS && points >= LONG_POINTS
    }

    /// The emitter for the first of these loops. LLVM works on one vector at a time if the body is long, and the
    /// core then waits on each op of a polynomial in turn.
    fn tuned<'e>(&self, emit: Emitter<'e, 'r>, loops: &[Loop<'r>]) -> Outcome<Emitter<'e, 'r>> {
        let [innermost] = loops else { return Ok(emit) };
        let is_long = self.is_long(innermost.number);
        match self.cost() {
            16..160 if is_long => emit.interleaving(4),
            160..400 if is_long => emit.interleaving(2),
            _ => Ok(emit),
        }
    }

    /// Builds these loops, which all reduce, on values in registers.
    pub(super) fn accumulate(
        &self,
        emit: Emitter<'_, 'r>,
        loops: &[Loop<'r>],
        point: &mut [Value<'r>],
        so_far: &[Value<'r>],
    ) -> Outcome<Vec<Value<'r>>> {
        if let Some((outer, inner)) = loops.split_first() {
            if let Some(count) = outer.count.constant().as_int().filter(|_| self.has_few_terms()) {
                return (0..count).try_fold(so_far.to_vec(), |so_far, step| {
                    point[outer.number] = outer.index(emit, emit.number(step)?)?;
                    self.accumulate(emit, inner, point, &so_far)
                });
            }
            return self.tuned(emit, loops)?.fold([emit.number(0)?, outer.count], so_far, |step, so_far| {
                point[outer.number] = outer.index(emit, step)?;
                self.accumulate(emit, inner, point, so_far)
            });
        }
        let elements: Outcome<Vec<_>> = self.inputs.iter().map(|input| input.load(emit, point)).collect();
        self.apply(emit, point, &[&elements?[..], so_far].concat())
    }

    /// These loops, each over its whole size.
    pub(super) fn whole(&self, emit: Emitter<'_, 'r>, loops: &[usize]) -> Outcome<Vec<Loop<'r>>> {
        loops
            .iter()
            .map(|&number| Ok(Loop { number, start: None, count: self.size(emit, number)? }))
            .collect()
    }
}

/// Some steps of one loop of a nest.
#[derive(Clone, Copy)]
pub(super) struct Loop<'r> {
    pub number: usize,
    pub start: Option<Value<'r>>,
    pub count: Value<'r>,
}

impl<'r> Loop<'r> {
    pub(super) fn index(&self, emit: Emitter<'_, 'r>, step: Value<'r>) -> Outcome<Value<'r>> {
        self.start.map_or(Ok(step), |start| emit.add(start, step))
    }
}
