//! The kernel for one product or convolution. Each wave has a quarter of the tile.

use super::{
    Contraction, DEEPEST_PLAIN_SUM, Family, main_product,
    operands::Operand,
    pipeline::{Pipeline, Totals},
    results::Results,
};
use crate::kernel::{emit::Emitter, fusion::Fusion, gpu::chip::Gpu, nest::parts};
use downhaul_driver::prelude::*;

/// The rows and columns of a tile, and the bytes of its depth, largest first. Three stages of each fit in the 48 KB
/// that a kernel can declare.
const SHAPES: [([i64; 2], i64); 7] = [
    ([128, 128], 64),
    ([128, 64], 64),
    ([64, 128], 64),
    ([64, 64], 128),
    ([64, 32], 128),
    ([32, 64], 128),
    ([32, 32], 128),
];

/// The largest tile whose totals fit the registers, that is not half empty, and that leaves enough blocks.
fn shape(contraction: &Contraction, is_long: bool, chip: &Gpu) -> ([i64; 2], i64) {
    let family = contraction.instruction.family;
    let is_copied = family == Family::Mma && (0..2).all(|side| contraction.chunks_of(side).is_some());
    // Whatever is not copied asynchronously waits in registers too.
    let most_totals = if is_long {
        32
    } else if is_copied {
        128
    } else {
        64
    };
    let lengths = [0, 1].map(|side| contraction.steps(&contraction.sides[side]));
    let suits = |&&(sides, _): &&([i64; 2], i64)| {
        let tiles = [0, 1].map(|side| parts(lengths[side], sides[side]));
        let blocks = tiles.into_iter().fold(contraction.steps(&contraction.batch), i64::saturating_mul);
        sides[0] * sides[1] <= most_totals * chip.block
            && (0..2).all(|side| lengths[side] > sides[side] / 2 || sides[side] == 32)
            && blocks >= chip.enough_tiles
    };
    *SHAPES.iter().find(suits).unwrap_or(&SHAPES[SHAPES.len() - 1])
}

pub(in crate::kernel::gpu) fn launch<'r>(
    fusion: &Fusion<'r>,
    emit: Emitter<'_, 'r>,
    chip: &Gpu,
) -> Outcome<()> {
    let (position, contraction) = main_product(fusion, chip)?;
    let (instruction, axes) = (contraction.instruction, contraction.axes(emit)?);
    let (chip, is_long) = (instruction.on(chip), contraction.steps(&contraction.depth) > DEEPEST_PLAIN_SUM);
    let (sides, depth_bytes) = shape(&contraction, is_long, &chip);
    let (part, depth) = (sides.map(|side| side / 2), depth_bytes / instruction.element.bytes());

    let left = Operand::new(&contraction, 0, [sides[0], depth], 0);
    let right = Operand::new(&contraction, 1, [sides[1], depth], left.tile.end());
    let stages = if instruction.family == Family::Mma { 3 } else { 2 };
    let pipeline = Pipeline { stages, stage_bytes: right.tile.end() };
    let results = Results::new(fusion, position, &contraction, [sides, part], &chip);

    let counts =
        [axes.batch.length, axes.sides[0].tiles(emit, sides[0])?, axes.sides[1].tiles(emit, sides[1])?];
    instruction.launch(emit, &chip, counts, pipeline.bytes().max(results.bytes()), |block, [row, column]| {
        let corner = [emit.times(row, sides[0])?, emit.times(column, sides[1])?];
        let [down, across] = emit.divide(block.wave, 2)?;
        let origin = [emit.times(down, part[0])?, emit.times(across, part[1])?];
        let fetch = |step: Value<'r>, stage: Value<'r>| -> Outcome<Vec<_>> {
            let start = emit.times(step, depth)?;
            let first = left.fetch(emit, block, &axes, [corner[0], start], stage)?;
            Ok([first, right.fetch(emit, block, &axes, [corner[1], start], stage)?].concat())
        };
        let (zeros, steps) = (instruction.zeros(emit, part)?, axes.depth.tiles(emit, depth)?);
        let totals = Totals { initial: &zeros, terms: is_long.then_some(1) };
        let totals = pipeline.run(emit, block, steps, &fetch, totals, |_, stage, totals| {
            block.multiply(emit, [(&left.tile, stage), (&right.tile, stage)], origin, part, totals)
        })?;
        results.finish(emit, block, &axes, [corner, origin], &totals)
    })
}
