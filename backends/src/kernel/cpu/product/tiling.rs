//! The rows, columns and depth of a product, and the sizes that they are cut into.

use crate::kernel::{
    cpu::{axis::Axis, chip::Cpu, vectors::round_up},
    factors::{Factor, factors},
    nest::{Nest, UNKNOWN_STEPS, parts},
    sums::TERMS,
};
use downhaul_driver::prelude::*;

/// With two vectors for each of six rows, 4 of 16 registers are left for the operands.
const TILE_ROWS: [i64; 3] = [6, 5, 4];
/// Enough rows to make up for copying a panel. Their sums stay in the second cache level beside it.
const BLOCK_ROWS: i64 = 264;
/// Blocks shrink down to this many rows until the threads have `ENOUGH_STEPS` to share.
const FEWEST_BLOCK_ROWS: i64 = 48;
const ENOUGH_STEPS: i64 = 8;
/// The width of the strips that are multiplied with the same rows of the left factor, one after the other.
const PANEL_BYTES: i64 = 768;
/// The sum of more panels than this is compensated.
pub(super) const PLAIN_PANELS: i64 = 64;
/// Below this many rows or columns, a plain loop nest does as well.
const FEWEST: i64 = 4;
/// From this depth on, two or three columns get tiles all the same.
const SHALLOWEST_NARROW: i64 = 16;

pub(in crate::kernel::cpu) struct Tiling<'n, 'r> {
    pub(super) nest: &'n Nest<'r>,
    pub(super) left: Factor<'n, 'r>,
    pub(super) right: Factor<'n, 'r>,
    /// The parallel loops along which both factors vary, or neither.
    pub(super) batch: Vec<usize>,
    pub(super) rows: Axis<'n, 'r>,
    /// What lies side by side in the output, whichever factor it belongs to.
    pub(super) columns: Axis<'n, 'r>,
    pub(super) depth: Axis<'n, 'r>,
    pub(super) element: Type<'r>,
    pub(super) has_fma: bool,
    pub(super) lanes: i64,
    /// The rows and columns whose sums stay in registers. A strip has that many columns.
    pub(super) tile: [i64; 2],
    pub(super) block_rows: i64,
    pub(super) panel_strips: i64,
    pub(super) panel_depth: i64,
}

impl<'n, 'r> Tiling<'n, 'r> {
    /// `None` unless the nest is a product that is worth tiles.
    pub(in crate::kernel::cpu) fn of(nest: &'n Nest<'r>, chip: &Cpu) -> Option<Self> {
        let parallel = nest.outputs.first()?.used_loops().filter(|&number| nest.sizes[number] != 1);
        Self::along(nest, chip, parallel.collect())
    }

    /// For results that are stored with these loops along their dimensions.
    pub(super) fn along(nest: &'n Nest<'r>, chip: &Cpu, parallel: Vec<usize>) -> Option<Self> {
        let [mut left, mut right] = factors(nest).filter(|_| !nest.sizes.contains(&0))?;
        let element = nest.outputs[0].value.ty().elem();
        let bytes = element.width().ok().filter(|width| element.is_scalar() && [32, 64].contains(width))? / 8;

        let only_in = |own: &Factor, other: &Factor| {
            let (own, other) = (own.loops(), other.loops());
            Vec::from_iter(parallel.iter().copied().filter(|it| own.contains(it) && !other.contains(it)))
        };
        let (mut rows, mut columns) = (only_in(&left, &right), only_in(&right, &left));
        if rows.contains(parallel.iter().rfind(|it| rows.contains(it) || columns.contains(it))?) {
            (left, right, rows, columns) = (right, left, columns, rows);
        }
        let batch =
            Vec::from_iter(parallel.into_iter().filter(|it| !rows.contains(it) && !columns.contains(it)));
        let mut depth = Vec::from_iter(nest.loops(true).filter(|&number| nest.sizes[number] != 1));
        let (contiguous, in_left) = ([&left, &right].map(Factor::contiguous_loop), left.loops());
        depth.sort_by_key(|&it| {
            (contiguous.map(|its| its == Some(it)), in_left.iter().position(|&its| its == it))
        });
        let [rows, columns, depth] = [rows, columns, depth].map(|loops| Axis::new(nest, loops));
        let (rows, columns, depth) = (rows?, columns?, depth?);
        // With fewer columns, a plain nest fills its vectors only if it can walk along the depth of both factors.
        let is_deep = depth.steps() >= SHALLOWEST_NARROW && contiguous != [Some(depth.innermost); 2];
        let is_wide = rows.steps() >= FEWEST && (columns.steps() >= FEWEST || is_deep);
        (is_wide && nest.has_distinct_outputs()).then_some(())?;

        let lanes = chip.vector_bytes / bytes;
        let tile = [
            tile_rows(rows.steps()),
            round_up(columns.steps().min(chip.vector_registers / 8 * lanes), lanes),
        ];
        let strips = parts(columns.steps(), tile[1]);
        let block_rows =
            block_rows(rows.steps(), tile[0], strips.saturating_mul(nest.steps(batch.iter().copied())));
        let (panel_depth, has_fma) = (depth.whole_runs(TERMS), chip.has_fma);
        let panel_strips = strips.min(PANEL_BYTES / bytes / tile[1]);
        let mut tiling = Self {
            nest,
            left,
            right,
            batch,
            rows,
            columns,
            depth,
            element,
            has_fma,
            lanes,
            tile,
            block_rows,
            panel_strips,
            panel_depth,
        };
        if tiling.has_long_sums() {
            // The totals take as much of the stack again as the sums.
            tiling.panel_strips = parts(panel_strips, 2);
        }
        Some(tiling)
    }

    pub(super) fn has_one_panel(&self) -> bool {
        self.depth.steps() <= self.panel_depth
    }

    pub(super) fn has_long_sums(&self) -> bool {
        self.element.is_float() && parts(self.depth.steps(), self.panel_depth) > PLAIN_PANELS
    }
}

/// The highest tile that computes at most a fiftieth more rows than the best fit does.
fn tile_rows(rows: i64) -> i64 {
    let computed = |tile: i64| parts(rows, tile).saturating_mul(tile);
    let least = TILE_ROWS.into_iter().map(computed).min().unwrap_or(rows);
    TILE_ROWS.into_iter().find(|&tile| computed(tile) - least <= least / 50).unwrap_or(TILE_ROWS[0])
}

/// Blocks of like size. Each is shared out in this many steps.
fn block_rows(rows: i64, tile: i64, steps: i64) -> i64 {
    if rows == UNKNOWN_STEPS {
        return round_up(BLOCK_ROWS, tile);
    }
    let wanted = parts(ENOUGH_STEPS, steps).min(rows / FEWEST_BLOCK_ROWS);
    round_up(parts(rows, parts(rows, BLOCK_ROWS).max(wanted)), tile)
}
