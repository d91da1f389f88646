//! A kernel for an elementwise nest whose inputs lie across its output. It goes tile by tile, so that it reads and
//! writes whole cache lines.

use super::{
    chip::Cpu,
    launch::Kernel,
    turned::{Crossing, SHORTEST, TILE, Window},
};
use crate::kernel::{cache::KernelCache, emit::Emitter, nest::Nest};
use downhaul_driver::prelude::*;

/// A smaller nest stays in the first cache level.
const FEWEST_POINTS: i64 = 1 << 12;

pub(super) struct TileTranspose {
    pub cache: KernelCache,
    pub chip: Cpu,
}

impl Pattern for TileTranspose {
    fn rule(&self) -> Rule {
        Rule::new("TileTranspose", "linalg.generic").names_symbols()
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        let nest = Nest::on_buffers(op, rw)?;
        nest.ensure_parallel()?;
        ensure(
            !nest.reduces.contains(&true) && nest.steps(nest.loops(false)) >= FEWEST_POINTS,
            "the op reduces, or is small",
        )?;
        let crossing = Crossing::of(&nest, |across| nest.steps([across]) >= SHORTEST)?;
        let Crossing { along, across, .. } = crossing;

        let outer =
            Vec::from_iter(nest.order().into_iter().filter(|number| ![across, along].contains(number)));
        let shared = |emit: Emitter<'_, 'r>| {
            let tiles =
                [emit.blocks(nest.size(emit, across)?, TILE)?, emit.blocks(nest.size(emit, along)?, TILE)?];
            Ok([&nest.sizes_of(emit, &outer)?[..], &tiles].concat())
        };
        let emit = Emitter::outside(rw);
        let cost = [emit.number(nest.cost().saturating_mul(TILE * TILE))?];
        let kernel = Kernel { ops: &[op], local: &[], shared: &shared(emit)?, cost: &cost };
        kernel.launch(rw, &self.cache, |emit, range| {
            let (tiles, sizes) = (crossing.tiles(emit, self.chip)?, shared(emit)?);
            emit.between(range, |step| {
                let ([], indices, [row, column]) = around(emit.split(step, &sizes)?)?;
                let window = Window {
                    rows: emit.block(row, nest.size(emit, across)?, TILE)?,
                    columns: emit.block(column, nest.size(emit, along)?, TILE)?,
                    point: &nest.point(emit, &outer, &indices)?,
                };
                tiles.fill(emit, window)?;
                tiles.apply(emit, window)
            })
        })
    }
}
