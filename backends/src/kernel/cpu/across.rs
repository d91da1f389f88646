//! A kernel for a reduction along rows, in which each lane of a vector takes a row of its own. The terms of a row then
//! come in order, as argmax needs, and short rows need no joining of lanes.

use super::{
    chip::Cpu,
    launch::Kernel,
    turned::{Crossing, TILE, Window},
};
use crate::kernel::{cache::KernelCache, emit::Emitter, nest::Nest, sums::TERMS};
use downhaul_driver::prelude::*;

/// A smaller nest is not worth the code.
const FEWEST_POINTS: i64 = 1 << 14;
/// How many times a tile is used, where a parallel loop does not change it.
const REUSES: i64 = 32;

pub(super) struct Across<'n, 'r> {
    crossing: Crossing<'n, 'r>,
    /// A parallel loop along which the tiles stay the same.
    reused: Option<usize>,
}

impl<'n, 'r> Across<'n, 'r> {
    pub(super) fn of(nest: &'n Nest<'r>) -> Outcome<Self> {
        let is_long = |&number: &usize| nest.sizes[number] != 1;
        let [across] = exactly(nest.loops(true).filter(is_long))?;
        ensure(nest.has_distinct_outputs(), "an output is not indexed by the parallel loops")?;
        let (crossing, terms) = (Crossing::of(nest, |number| number == across)?, nest.steps([across]));
        let is_reused = |&number: &usize| crossing.turned().all(|input| !input.has(number));
        let reused = nest.loops(false).filter(is_long).filter(is_reused).last();
        // LLVM does better with terms that may come in any order, unless it must join lanes often.
        let pays = nest.combiners.iter().any(Option::is_none) || reused.is_some() && terms <= TERMS;
        let is_large = nest.steps(0..nest.sizes.len()) >= FEWEST_POINTS && !nest.has_few_terms();
        ensure(pays && is_large && nest.plain_body().is_some(), "turning the rows does not pay")?;
        ensure(nest.sums().is_empty() || terms <= TERMS, "a long sum is added in blocks")?;
        Ok(Self { crossing, reused })
    }
}

pub(super) struct ReduceAcross {
    pub cache: KernelCache,
    pub chip: Cpu,
}

impl Pattern for ReduceAcross {
    fn rule(&self) -> Rule {
        Rule::new("ReduceAcross", "linalg.generic").names_symbols()
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        let nest = Nest::on_buffers(op, rw)?;
        nest.ensure_parallel()?;
        let Across { crossing, reused } = Across::of(&nest)?;
        let Crossing { along, across, .. } = crossing;
        let parallel = nest.order().into_iter().filter(|&number| number != across);
        let outer = Vec::from_iter(parallel.filter(|&it| it != along && Some(it) != reused));
        let uses = |emit: Emitter<'_, 'r>| reused.map_or(emit.number(1), |number| nest.size(emit, number));
        let shared = |emit: Emitter<'_, 'r>| {
            let blocks = [emit.blocks(uses(emit)?, REUSES)?, emit.blocks(nest.size(emit, along)?, TILE)?];
            Ok([&nest.sizes_of(emit, &outer)?[..], &blocks].concat())
        };
        let emit = Emitter::outside(rw);
        let results = TILE * nest.steps(reused).min(REUSES);
        let cost = [nest.size(emit, across)?, emit.number(nest.cost().saturating_mul(results))?];
        let kernel = Kernel { ops: &[op], local: &[], shared: &shared(emit)?, cost: &cost };
        kernel.launch(rw, &self.cache, |emit, range| {
            let (tiles, sizes, rolled) =
                (crossing.tiles(emit, self.chip)?, shared(emit)?, emit.unrolling(false)?);
            emit.between(range, |step| {
                let ([], indices, [group, column]) = around(emit.split(step, &sizes)?)?;
                let ([first, count], length) =
                    (emit.block(group, uses(emit)?, REUSES)?, nest.size(emit, across)?);
                let columns = emit.block(column, nest.size(emit, along)?, TILE)?;
                let mut point = nest.point(emit, &outer, &indices)?;
                rolled.repeat(emit.blocks(length, TILE)?, |row| {
                    let rows = emit.block(row, length, TILE)?;
                    tiles.fill(emit, Window { rows, columns, point: &point })?;
                    rolled.repeat(count, |index| {
                        if let Some(number) = reused {
                            point[number] = emit.add(first, index)?;
                        }
                        tiles.apply(emit, Window { rows, columns, point: &point })
                    })
                })
            })
        })
    }
}
