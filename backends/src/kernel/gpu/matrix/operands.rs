//! Brings a factor's tiles to shared memory.

use super::{
    Block,
    contraction::{Axes, Contraction, Factor},
    instructions::Family,
    memory::{CHUNK_BYTES, Tile, global_address, intrinsic, load, vector_of},
};
use crate::kernel::{emit::Emitter, expression::Expression, gpu::threads::select};
use downhaul_driver::prelude::*;

/// A chunk that is in registers, and where it goes in shared memory.
pub(super) type Delivery<'r> = (Value<'r>, Value<'r>);

pub(super) struct Operand<'c, 'r> {
    contraction: &'c Contraction<'r>,
    side: usize,
    pub tile: Tile,
    /// Whether each chunk of the tile is one in the factor's own memory too.
    is_contiguous: bool,
}

impl<'r> Contraction<'r> {
    /// `None` if the factor must be read element by element, and else whether its chunks lie along the depth.
    pub(super) fn chunks_of(&self, side: usize) -> Option<bool> {
        let innermost = self.factors[side].contiguous_loop(&self.nest, self.instruction.element.chunk())?;
        let ends = |loops: &[usize]| loops.last() == Some(&innermost);
        (ends(&self.depth) || ends(&self.sides[side])).then(|| ends(&self.depth))
    }
}

impl<'c, 'r> Operand<'c, 'r> {
    /// Its tile has this shape, and starts at this byte of a stage.
    pub(super) fn new(contraction: &'c Contraction<'r>, side: usize, shape: [i64; 2], start: i64) -> Self {
        let (nest, chunks) = (&contraction.nest, contraction.chunks_of(side));
        let input = contraction.factors[side].input(nest);
        let lies_along_depth =
            chunks.unwrap_or_else(|| input.is_none_or(|input| nest.reduces_neighbours(&nest.inputs[input])));
        let tile =
            Tile { start, shape, element_bytes: contraction.instruction.element.bytes(), lies_along_depth };
        Self { contraction, side, tile, is_contiguous: chunks.is_some() }
    }

    fn factor(&self) -> &'c Factor<'r> {
        &self.contraction.factors[self.side]
    }

    /// Starts to fetch the tile that begins at these places along the side and the depth. It has zeros past the depth,
    /// and past the side it repeats the last elements. What is not copied asynchronously is returned.
    pub(super) fn fetch(
        &self,
        emit: Emitter<'_, 'r>,
        block: &Block<'r>,
        axes: &Axes<'r>,
        mut firsts: [Value<'r>; 2],
        stage: Value<'r>,
    ) -> Outcome<Vec<Delivery<'r>>> {
        let (tile, chunk) = (&self.tile, self.contraction.instruction.element.chunk());
        let lines_at_once = block.grid.threads / tile.chunks_in_line();
        let [line, within] = emit.divide(block.grid.thread, tile.chunks_in_line())?;
        let own = tile.by_lines([line, emit.times(within, chunk)?]);
        let (mut point, mut deliveries) = (self.contraction.nest.point(emit, &[], &[])?, Vec::new());
        axes.batch.place(emit, block.batch, &mut point)?;
        let along = [&axes.sides[self.side], &axes.depth];
        // If whole tiles cover the depth, the block tests it once, and LLVM drops the bounds of each chunk.
        let is_even = self.contraction.steps(&axes.depth.loops) % tile.shape[1] == 0;
        let has_tile = is_even.then(|| axes.depth.contains(emit, firsts[1])).transpose()?;
        if is_even {
            firsts[1] =
                emit.binary("arith.minui", firsts[1], emit.plus(axes.depth.length, -tile.shape[1])?)?;
        }
        // Moves the point to the start of a run, and tells whether that is within the depth.
        let locate = |place: [Value<'r>; 2], runs: [i64; 2], point: &mut [Value<'r>]| {
            (0..2).try_for_each(|axis| along[axis].place_run(emit, place[axis], runs[axis], point))?;
            has_tile.map_or_else(|| axes.depth.contains(emit, place[1]), Ok)
        };
        for lines in (0..tile.by_lines(tile.shape)[0]).step_by(lines_at_once as usize) {
            let to = tile.address(emit, stage, own, tile.by_lines([lines, 0]))?;
            let place = |within: i64| -> Outcome<_> {
                let beyond = tile.by_lines([lines, within]);
                let [side, depth] =
                    [0, 1].map(|axis| emit.plus(emit.add(firsts[axis], own[axis])?, beyond[axis]));
                Ok([side?, depth?])
            };
            if self.is_contiguous {
                let found = locate(place(0)?, tile.by_lines([1, chunk]), &mut point)?;
                deliveries.extend(self.copy(emit, &point, found, to)?.map(|chunk| (chunk, to)));
                continue;
            }
            let mut elements = Vec::new();
            for within in 0..chunk {
                let is_inside = locate(place(within)?, [1, 1], &mut point)?;
                let (values, is_kept) = self.evaluate(emit, &point, &[self.factor().source], is_inside)?;
                let zero = emit.rw.constant("arith.constant", 0.0, values[0].ty())?;
                elements.push(select(emit, is_kept, values[0], zero)?);
            }
            deliveries.push((vector_of(emit, &elements)?, to));
        }
        Ok(deliveries)
    }

    /// Some values of the body at this point, and whether the factor is its source there rather than zero.
    fn evaluate(
        &self,
        emit: Emitter<'_, 'r>,
        point: &[Value<'r>],
        values: &[Value<'r>],
        is_inside: Value<'r>,
    ) -> Outcome<(Vec<Value<'r>>, Value<'r>)> {
        let nest = &self.contraction.nest;
        let expression = Expression::of(nest, &[values, &self.factor().conditions].concat(), &[]);
        let mut found =
            expression.ok_or(Mismatch::new("a factor depends on the total"))?.at(emit, nest, point)?;
        let conditions = found.split_off(values.len());
        let is_kept =
            conditions.into_iter().try_fold(is_inside, |all, one| emit.binary("arith.andi", all, one))?;
        Ok((found, is_kept))
    }

    /// Starts a copy of the chunk at this point, or else loads it.
    fn copy(
        &self,
        emit: Emitter<'_, 'r>,
        point: &[Value<'r>],
        is_inside: Value<'r>,
        to: Value<'r>,
    ) -> Outcome<Option<Value<'r>>> {
        let (rw, nest) = (emit.rw, &self.contraction.nest);
        let operands = Vec::from_iter(self.factor().read(nest).into_iter().flat_map(Op::operands));
        let (operands, is_kept) = self.evaluate(emit, point, &operands, is_inside)?;
        let (buffer, indices) = match self.factor().input(nest) {
            Some(input) => nest.inputs[input].element(emit, point)?,
            None => (operands[0], operands[1..].to_vec()),
        };
        let (from, word) = (global_address(emit, buffer, &indices)?, rw.ty("i32")?);
        if self.contraction.instruction.family != Family::Mma {
            let chunk = load(emit, from, rw.ty("vector<4xi32>")?, CHUNK_BYTES)?;
            return select(emit, is_kept, chunk, rw.constant("arith.constant", 0, chunk.ty())?).map(Some);
        }
        let [all, none] = [CHUNK_BYTES, 0].map(|bytes| rw.constant("arith.constant", bytes, word));
        let bytes = select(emit, is_kept, all?, none?)?;
        intrinsic(emit, "llvm.nvvm.cp.async.cg.shared.global.16.s", &[to, from, bytes])
            .finish()
            .map(|()| None)
    }
}
