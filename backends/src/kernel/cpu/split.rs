//! A kernel for a reduction with few results, such as a whole sum, the sums of columns or a product with one row.
//! Threads share out the terms instead, so that each reads one stretch of memory. A second nest joins their totals.

use super::{chip::Cpu, launch::Kernel, loops::Loop, schedule::Schedule};
use crate::kernel::{
    cache::KernelCache,
    emit::Emitter,
    fusion::MARK,
    nest::{Access, Nest, UNKNOWN_STEPS, parts},
};
use downhaul_driver::prelude::*;
use downhaul_patterns::{combiners::Combiner, helpers::parallel_iterators};
use downhaul_runtime::load::PARALLEL_WORK;
use std::collections::VecDeque;

/// With more results than this the threads have enough rows, or else wide enough strips of them.
const MOST_ROWS: i64 = 7;
const MOST_COLUMNS: i64 = 1 << 14;
/// A part has at least this many terms for each total that it writes. Their number depends only on the sizes, and so
/// do the results.
const FEWEST_TERMS: i64 = 64;
const MOST_PARTS: i64 = 32;

pub(super) struct SplitReduction {
    pub cache: KernelCache,
    pub chip: Cpu,
}

impl Pattern for SplitReduction {
    fn rule(&self) -> Rule {
        Rule::new("SplitReduction", "linalg.generic").names_symbols()
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        ensure(!op.attr(MARK).is_present(), "the op shares a kernel with others")?;
        let (nest, emit) = (Nest::on_buffers(op, rw)?, Emitter::outside(rw));
        nest.ensure_parallel()?;
        let is_wide = |output: &Access| {
            !output.value.ty().is_complex() && output.value.ty().width().is_ok_and(|it| it >= 32)
        };
        let combiners =
            nest.combiners.iter().zip(&nest.outputs).map(|(&it, output)| it.filter(|_| is_wide(output)));
        let combiners: Vec<_> =
            combiners.collect::<Option<_>>().ok_or(Mismatch::new("the terms must come in order"))?;

        let order = nest.order();
        let cut = order
            .iter()
            .copied()
            .find(|&number| nest.reduces[number])
            .ok_or(Mismatch::new("the op has one term"))?;
        let (innermost, [results, terms]) =
            (order[order.len() - 1], [false, true].map(|it| nest.steps(nest.loops(it))));
        let work = results.saturating_mul(terms).saturating_mul(nest.cost());
        let most_results = if nest.reduces[innermost] { MOST_ROWS } else { MOST_COLUMNS };
        ensure(
            terms != UNKNOWN_STEPS && results <= most_results && work >= PARALLEL_WORK,
            "sharing the terms does not pay",
        )?;
        let most_parts = (terms / FEWEST_TERMS).min(MOST_PARTS).min(nest.sizes[cut]);
        ensure(most_parts > 1, "the op has few terms")?;
        let length = parts(nest.sizes[cut], most_parts);
        let parts = parts(nest.sizes[cut], length);

        // One part, with a further loop that picks its totals.
        let (mut part, parallel) =
            (nest.clone(), Vec::from_iter(order.iter().copied().filter(|&it| !nest.reduces[it])));
        let shape =
            Vec::from_iter([parts].into_iter().chain(parallel.iter().map(|&number| nest.sizes[number])));
        for output in &mut part.outputs {
            output.value = emit.allocate(&shape, output.value.ty().elem())?;
            output.loops = [nest.sizes.len()].iter().chain(&parallel).copied().map(Some).collect();
        }
        part.sizes[cut] = length;
        part.sizes.push(1);
        part.reduces.push(false);

        let totals = Vec::from_iter(part.outputs.iter().map(|output| output.value));
        let kernel = Kernel {
            ops: &[op],
            local: &[],
            shared: &[emit.number(parts)?],
            cost: &[emit.number(work / parts)?],
        };
        kernel.call(rw, &self.cache, &totals, |emit, range| {
            let schedule = Schedule::plan(&part, emit, self.chip, nest.sizes[innermost])?;
            emit.between(range, |number| {
                let mut point = part.point(emit, &[nest.sizes.len()], &[number])?;
                start_totals(&part, emit, &combiners, &parallel, &mut point)?;
                let [start, count] = emit.block(number, nest.size(emit, cut)?, length)?;
                let own = |whole: Loop<'r>| {
                    if whole.number == cut { Loop { start: Some(start), count, ..whole } } else { whole }
                };
                schedule.build(
                    emit,
                    &Vec::from_iter(nest.whole(emit, &order)?.into_iter().map(own)),
                    &mut point,
                )
            })
        })?;
        join(rw, &nest, &combiners, &parallel, &totals)?;
        rw.replace([])
    }
}

fn start_totals<'r>(
    part: &Nest<'r>,
    emit: Emitter<'_, 'r>,
    combiners: &[&Combiner],
    loops: &[usize],
    point: &mut [Value<'r>],
) -> Outcome<()> {
    let Some((&outer, inner)) = loops.split_first() else {
        return part.outputs.iter().zip(combiners).try_for_each(|(output, combiner)| {
            output.store(emit, combiner.neutral(emit.rw, output.value.ty().elem())?, point)
        });
    };
    emit.repeat(part.size(emit, outer)?, |index| {
        point[outer] = index;
        start_totals(part, emit, combiners, inner, point)
    })
}

/// Builds the linalg.generic that takes the totals of all parts into the nest's outputs. It joins them in pairs, and the
/// start last, so that a large start does not round each of them away.
fn join<'r>(
    rw: &Rewriter<'r>,
    nest: &Nest<'r>,
    combiners: &[&Combiner],
    parallel: &[usize],
    totals: &[Value<'r>],
) -> Outcome<()> {
    let emit = Emitter::outside(rw);
    let map = |output: &Access| {
        let renumbered = |number: &Option<usize>| parallel.iter().position(|&it| Some(it) == *number);
        rw.projection(parallel.len(), &Vec::from_iter(output.loops.iter().map(renumbered)))
    };
    let body = rw.region(Vec::from_iter(totals.iter().map(|buffer| buffer.ty().elem())), |starts| {
        let index = |number| {
            rw.op("linalg.index").attr("dim", rw.literal(number, rw.ty("i64")?)?).result(rw.ty("index")?)
        };
        let indices = (0..parallel.len() as i64).map(index).collect::<Outcome<Vec<_>>>()?;
        let total = |((combiner, &buffer), start): ((&&Combiner, &Value<'r>), _)| {
            let load = |part| emit.load(buffer, &[&[emit.number(part)?], &indices[..]].concat());
            let mut waiting =
                (0..at(&buffer.ty().shape()?, 0)?).map(load).collect::<Outcome<VecDeque<_>>>()?;
            while let Some(first) = waiting.pop_front() {
                match waiting.pop_front() {
                    Some(second) => waiting.push_back(emit.binary(combiner.op, first, second)?),
                    None => return emit.binary(combiner.op, start, first),
                }
            }
            Ok(start)
        };
        let results = combiners.iter().zip(totals).zip(starts).map(total).collect::<Outcome<Vec<_>>>()?;
        rw.op("linalg.yield").operands(results).finish()
    })?;
    (rw.op("linalg.generic")
        .attr("indexing_maps", rw.array(&nest.outputs.iter().map(map).collect::<Outcome<Vec<_>>>()?)))
    .attr("iterator_types", parallel_iterators(rw, parallel.len() as i64)?)
    .segment([])
    .segment(Vec::from_iter(nest.outputs.iter().map(|output| output.value)))
    .region(body)
    .finish()
}
