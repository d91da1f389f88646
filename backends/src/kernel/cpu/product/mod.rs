//! A kernel for a matrix product or a convolution, batched or not, in any layout.
//!
//! A step is a block of rows and a strip of columns, and a thread takes a few neighbouring strips together. It packs a
//! panel of the right factor, and multiplies the rows of one tile after the other with that, while their sums stay in
//! registers. Between two panels the sums wait on the stack. After the last one they go through the epilogue.

mod neighbours;
mod panels;
mod tiling;

pub(super) use tiling::Tiling;

use super::{axis::Span, chip::Cpu, launch::Kernel};
use crate::kernel::{
    buffers,
    cache::KernelCache,
    emit::{Emitter, Predicate},
    fusion::MARK,
    nest::{Nest, parts},
    sums::{empty_sum, two_sum},
};
use downhaul_driver::prelude::*;
use neighbours::{Epilogue, Fill, nest_before};
use panels::{Panel, Panels};
use tiling::PLAIN_PANELS;

/// The steps along the depth between two bursts of requests for the next panel.
const PREFETCH_STEPS: i64 = 16;

pub(super) struct TileProduct {
    pub cache: KernelCache,
    pub chip: Cpu,
}

impl Pattern for TileProduct {
    fn rule(&self) -> Rule {
        Rule::new("TileProduct", "linalg.generic").names_symbols()
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        ensure(!op.attr(MARK).is_present(), "the op shares a kernel with others")?;
        let last = Nest::on_buffers(op, rw)?;
        last.ensure_parallel()?;
        let before = nest_before(&last, rw).filter(|before| Tiling::of(before, &self.chip).is_some());
        let epilogue = before.as_ref().and_then(|product| Epilogue::of(last.clone(), product));
        let nest = before.filter(|_| epilogue.is_some()).unwrap_or(last);
        let tiling = Tiling::of(&nest, &self.chip).ok_or(Mismatch::new("the op is no matrix product"))?;
        let fill = nest_before(&nest, rw).and_then(|fill| Fill::of(fill, &nest));

        let ops =
            [fill.as_ref().map(|fill| fill.0.op), Some(nest.op), epilogue.as_ref().map(|it| it.nest.op)];
        let (ops, sums) = (Vec::from_iter(ops.into_iter().flatten()), buffers::root(nest.outputs[0].value));
        let is_overwritten = epilogue.as_ref().is_some_and(Epilogue::overwrites_sums);
        let is_local = ops.len() == 3
            && !is_overwritten
            && buffers::users_through_reshapes(sums).iter().all(|user| ops.contains(user));
        // A gradient's product is often transposed afterwards, and the tiles should lie as what is stored does.
        let stored = epilogue.as_ref().filter(|_| is_local).and_then(Epilogue::stored_loops);
        let tiling = stored.and_then(|loops| Tiling::along(&nest, &self.chip, loops)).unwrap_or(tiling);
        let product = Product { tiling: &tiling, fill, epilogue, stores_sums: !is_local && !is_overwritten };
        product.launch(rw, &self.cache, &ops, is_local.then_some(sums).as_slice())
    }
}

struct Product<'t, 'r> {
    tiling: &'t Tiling<'t, 'r>,
    fill: Option<Fill<'r>>,
    epilogue: Option<Epilogue<'r>>,
    stores_sums: bool,
}

/// A kernel's buffers on the stack.
struct Stack<'t, 'r> {
    panels: Panels<'t, 'r>,
    sums: Value<'r>,
    /// For long sums. `sums` then holds only the latest panels, and the error so far.
    totals: Option<Value<'r>>,
}

/// The rows of one tile, while they are multiplied with one panel.
#[derive(Clone, Copy)]
struct Band<'b, 'r> {
    rows: Span<'r>,
    /// Their first row among the sums.
    top: Value<'r>,
    /// How many tiles have been multiplied with the panel before.
    earlier_tiles: Value<'r>,
    panel: Panel<'r>,
    next_panel: Panel<'r>,
    /// Which panel it is along the depth, and whether that is the last.
    number: Value<'r>,
    is_last: Value<'r>,
    point: &'b [Value<'r>],
}

impl<'r> Product<'_, 'r> {
    fn launch(
        &self,
        rw: &Rewriter<'r>,
        cache: &KernelCache,
        ops: &[Op<'r>],
        local: &[Value<'r>],
    ) -> Outcome<Replaced> {
        let (tiling, &Tiling { nest, element, tile, block_rows, panel_strips, .. }) =
            (self.tiling, self.tiling);
        let shared = |emit: Emitter<'_, 'r>| {
            let blocks = [
                emit.blocks(tiling.rows.length(emit)?, block_rows)?,
                emit.blocks(tiling.columns.length(emit)?, tile[1])?,
            ];
            Ok([&nest.sizes_of(emit, &tiling.batch)?[..], &blocks].concat())
        };
        let emit = Emitter::outside(rw);
        let cost = [tiling.depth.length(emit)?, emit.number(block_rows * tile[1])?];
        Kernel { ops, local, shared: &shared(emit)?, cost: &cost }.launch(rw, cache, |emit, range| {
            let shape = [if tiling.has_one_panel() { tile[0] } else { block_rows }, panel_strips * tile[1]];
            let stack = Stack {
                panels: Panels::new(emit, tiling)?,
                sums: emit.scratch(&shape, element)?,
                totals: tiling.has_long_sums().then(|| emit.scratch(&shape, element)).transpose()?,
            };
            let sizes = shared(emit)?;
            let take_strips = |step| {
                let ([], batch, [block, strip]) = around(emit.split(step, &sizes)?)?;
                let mut count = emit.number(panel_strips)?;
                for [end, done] in [[range[1], step], [sizes[sizes.len() - 1], strip]] {
                    count = emit.binary("arith.minui", count, emit.binary("arith.subi", end, done)?)?;
                }
                let rows = tiling.rows.block(emit, block, block_rows)?;
                self.block(emit, &stack, rows, [strip, count], &nest.point(emit, &tiling.batch, &batch)?)?;
                Ok(vec![emit.add(step, count)?])
            };
            let unless_taken = |step, next: &[Value<'r>]| {
                emit.update_if(emit.compare(step, Predicate::Equal, next[0])?, next, || take_strips(step))
            };
            emit.fold(range, &range[..1], unless_taken).map(drop)
        })
    }

    fn block(
        &self,
        emit: Emitter<'_, 'r>,
        stack: &Stack<'_, 'r>,
        rows: Span<'r>,
        strips: Span<'r>,
        point: &[Value<'r>],
    ) -> Outcome<()> {
        let (tiling, rolled) = (self.tiling, emit.unrolling(false)?);
        // Without terms, one empty panel still leads to the epilogue.
        let panels = emit.binary(
            "arith.maxui",
            emit.blocks(tiling.depth.length(emit)?, tiling.panel_depth)?,
            emit.number(1)?,
        )?;
        rolled.repeat(panels, |number| {
            let panel = Panel { strips, depths: tiling.depth.block(emit, number, tiling.panel_depth)? };
            let is_last = emit.compare(emit.plus(number, 1)?, Predicate::Equal, panels)?;
            let if_last = |then: Value<'r>, otherwise| {
                emit.rw.op("arith.select").operands([is_last, then, otherwise]).result(then.ty())
            };
            let next_panel = Panel {
                strips: [if_last(emit.add(strips[0], strips[1])?, strips[0])?, strips[1]],
                depths: tiling.depth.block(
                    emit,
                    if_last(emit.number(0)?, emit.plus(number, 1)?)?,
                    tiling.panel_depth,
                )?,
            };
            stack.panels.pack_right(emit, panel, point)?;
            rolled.repeat(emit.blocks(rows[1], tiling.tile[0])?, |tile| {
                let [start, count] = emit.block(tile, rows[1], tiling.tile[0])?;
                let top = if tiling.has_one_panel() { emit.number(0)? } else { start };
                let (rows, earlier_tiles) =
                    ([emit.add(rows[0], start)?, count], emit.binary("arith.muli", tile, strips[1])?);
                let band = Band { rows, top, earlier_tiles, panel, next_panel, number, is_last, point };
                self.multiply(emit, stack, band)?;
                stack.totals.map_or(Ok(()), |totals| self.compensate(emit, [stack.sums, totals], band))?;
                emit.only_if(is_last, || self.finish(emit, stack.totals.unwrap_or(stack.sums), band))
            })
        })
    }

    fn add(&self, emit: Emitter<'_, 'r>, a: Value<'r>, b: Value<'r>) -> Outcome<Value<'r>> {
        emit.binary(if self.tiling.element.is_float() { "arith.addf" } else { "arith.addi" }, a, b)
    }

    fn multiply_add(&self, emit: Emitter<'_, 'r>, [a, b, sum]: [Value<'r>; 3]) -> Outcome<Value<'r>> {
        match self.tiling.element.is_float() {
            true if self.tiling.has_fma => emit.rw.op("math.fma").operands([a, b, sum]).result(sum.ty()),
            true => self.add(emit, sum, emit.binary("arith.mulf", a, b)?),
            false => self.add(emit, sum, emit.binary("arith.muli", a, b)?),
        }
    }

    /// Adds the band's products with each strip of the panel to its sums.
    fn multiply(&self, emit: Emitter<'_, 'r>, stack: &Stack<'_, 'r>, band: Band<'_, 'r>) -> Outcome<()> {
        let (&Tiling { element, tile, lanes, panel_depth, .. }, Panel { strips, depths }) =
            (self.tiling, band.panel);
        // Each sum is one register. LLVM would pass a row of three between blocks as single numbers.
        let (rw, rolled, vector) = (emit.rw, emit.unrolling(false)?, emit.vector_type(lanes, element)?);
        let in_row = tile[1] / lanes;
        let left = stack.panels.pack_left(emit, band.rows, depths, band.point)?;
        let zero = if element.is_float() {
            empty_sum(rw, vector)?
        } else {
            rw.constant("arith.constant", 0, vector)?
        };
        rolled.repeat(strips[1], |strip| {
            let one_step = |step, sums: &[Value<'r>]| {
                let right = stack.panels.right_row(emit, strip, step)?;
                let mut next = Vec::new();
                for (left, sums) in left(step)?.into_iter().zip(sums.chunks(right.len())) {
                    let left = rw.op("vector.broadcast").operands([left]).result(vector)?;
                    for (&right, &sum) in right.iter().zip(sums) {
                        next.push(self.multiply_add(emit, [left, right, sum])?);
                    }
                }
                Ok(next)
            };
            let earlier_bursts =
                emit.times(emit.add(band.earlier_tiles, strip)?, parts(panel_depth, PREFETCH_STEPS))?;
            let bursts = [emit.number(0)?, emit.blocks(depths[1], PREFETCH_STEPS)?];
            let mut sums = rolled.fold(bursts, &vec![zero; (tile[0] * in_row) as usize], |burst, sums| {
                stack.panels.prefetch(emit, band.next_panel, emit.add(earlier_bursts, burst)?, band.point)?;
                let [start, count] = emit.block(burst, depths[1], PREFETCH_STEPS)?;
                rolled.fold([start, emit.add(start, count)?], sums, one_step)
            })?;

            let first = emit.times(strip, tile[1])?;
            let rows = (0..tile[0]).map(|row| emit.plus(band.top, row)).collect::<Outcome<Vec<_>>>()?;
            let columns = (0..in_row).map(|it| emit.plus(first, it * lanes)).collect::<Outcome<Vec<_>>>()?;
            let places = || rows.iter().flat_map(|&row| columns.iter().map(move |&column| [row, column]));
            if !self.tiling.has_one_panel() {
                let with_earlier = |(place, &sum): ([_; 2], _)| {
                    self.add(emit, emit.load_lanes(lanes, stack.sums, &place)?, sum)
                };
                let is_later = emit.compare(band.number, Predicate::Greater, emit.number(0)?)?;
                sums = emit.update_if(is_later, &sums, || places().zip(&sums).map(with_earlier).collect())?;
            }
            places().zip(sums).try_for_each(|(place, sum)| emit.store_lanes(sum, stack.sums, &place))
        })
    }

    /// After each run of plain panels, moves the sums into the totals and leaves what that has rounded away.
    fn compensate(
        &self,
        emit: Emitter<'_, 'r>,
        [sums, totals]: [Value<'r>; 2],
        band: Band<'_, 'r>,
    ) -> Outcome<()> {
        let [runs, in_run] = emit.divide(band.number, PLAIN_PANELS)?;
        let ends_run = emit.compare(in_run, Predicate::Equal, emit.number(PLAIN_PANELS - 1)?)?;
        emit.only_if(emit.binary("arith.ori", ends_run, band.is_last)?, || {
            let is_later = emit.compare(runs, Predicate::Greater, emit.number(0)?)?;
            self.each_sum(emit, band, |_, place| {
                let nothing = [empty_sum(emit.rw, self.tiling.element)?];
                let before = emit.update_if(is_later, &nothing, || Ok(vec![emit.load(totals, &place)?]))?;
                let [total, error] = two_sum(emit.rw, before[0], emit.load(sums, &place)?)?;
                emit.store(total, totals, &place)?;
                emit.store(error, sums, &place)
            })
        })
    }

    fn finish(&self, emit: Emitter<'_, 'r>, sums: Value<'r>, band: Band<'_, 'r>) -> Outcome<()> {
        let output = &self.tiling.nest.outputs[0];
        self.each_sum(emit, band, |point, place| {
            let start =
                self.fill.as_ref().map_or_else(|| output.load(emit, point), |fill| fill.start(emit))?;
            let sum = self.add(emit, start, emit.load(sums, &place)?)?;
            if self.stores_sums {
                output.store(emit, sum, point)?;
            }
            self.epilogue.as_ref().map_or(Ok(()), |epilogue| epilogue.build(emit, point, sum))
        })
    }

    /// Builds something for each of the band's sums, with its point and its place on the stack.
    fn each_sum(
        &self,
        emit: Emitter<'_, 'r>,
        band: Band<'_, 'r>,
        body: impl FnOnce(&[Value<'r>], [Value<'r>; 2]) -> Outcome<()>,
    ) -> Outcome<()> {
        let (Tiling { rows, columns, tile: [_, width], lanes, .. }, strips) =
            (self.tiling, band.panel.strips);
        let (rolled, mut point) = (emit.unrolling(false)?, band.point.to_vec());
        rolled.repeat(band.rows[1], |row| {
            rows.place(emit, emit.add(band.rows[0], row)?, &mut point)?;
            rolled.repeat(strips[1], |strip| {
                let span = columns.block(emit, emit.add(strips[0], strip)?, *width)?;
                let vectors =
                    if columns.steps() % width == 0 { emit.interleaving(width / lanes)? } else { emit };
                columns.each(vectors, (span, *width), &point, |point, column| {
                    body(point, [emit.add(band.top, row)?, emit.add(emit.times(strip, *width)?, column)?])
                })
            })
        })
    }
}
