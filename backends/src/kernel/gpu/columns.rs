//! A kernel for a reduction whose neighbours in memory go into different results, as in the sums of a matrix's columns
//! or the product of a row and a matrix. A block takes a strip of columns, and its threads take turns down the strip.

use super::{
    chip::Gpu,
    registers::Registers,
    rows::long_sums,
    teams::Combiners,
    threads::{Grid, barrier, neighbours, shared_array, summing_loop},
};
use crate::kernel::{
    emit::{Emitter, Predicate},
    fusion::{Fusion, Member},
    nest::{Access, UNKNOWN_STEPS, parts},
    sums::TERMS,
};
use downhaul_driver::prelude::*;

/// Fewer steps for each thread would not pay for the second kernel that joins the parts.
const FEWEST_TURNS_IN_PART: i64 = 32;

struct Columns<'f, 'r> {
    fusion: &'f Fusion<'r>,
    /// The place of the reduction among the members.
    position: usize,
    combiners: Combiners<'r>,
    sizes: Vec<Value<'r>>,
    /// The neighbouring results that a thread takes, and how many threads stand side by side.
    lanes: i64,
    across: i64,
    /// The blocks that share a strip.
    parts: i64,
}

pub(super) fn launch<'r>(fusion: &Fusion<'r>, emit: Emitter<'_, 'r>, chip: &Gpu) -> Outcome<()> {
    let [(position, member)] =
        exactly(fusion.members.iter().enumerate().filter(|(_, member)| member.sweeps()))?;
    let (nest, count, length) = (&member.nest, fusion.row_count(), fusion.row_length());
    let combiners = Combiners::of(nest).filter(|_| member.reduces() && nest.outputs.len() == 1);
    let combiners = combiners.ok_or(Mismatch::new("the op is no reduction to one result in any order"))?;
    let column = member.row_loops.iter().rev().flatten().copied().find(|&number| nest.sizes[number] != 1);
    let is_long = length >= chip.warp && (count < chip.many_rows || length >= chip.block);
    let column = column
        .filter(|&number| nest.sizes[number] >= chip.warp && is_long && count.max(length) != UNKNOWN_STEPS);
    let column = column.ok_or(Mismatch::new("the columns are few, short or of unknown size"))?;
    let is_streamed =
        |input: &&Access<'r>| input.has(column) && member.inner_loops.iter().any(|&number| input.has(number));
    let streams: Vec<_> = nest.inputs.iter().filter(is_streamed).collect();
    let lies_across = |input: &&Access<'r>| input.contiguous_loop() == Some(column);
    ensure(!streams.is_empty() && streams.iter().all(lies_across), "the terms of a result are neighbours")?;

    let lanes = Some(chip.lanes(streams))
        .filter(|lanes| nest.sizes[column] % lanes == 0 && chip.unrolls(&fusion.members));
    // A strip is as wide as a cache line, or half of that if there would be too few.
    let (lanes, widest) = lanes.map_or((1, chip.warp), |lanes| (lanes, 8));
    let across = if count / lanes / widest >= chip.enough_tiles { widest } else { widest / 2 };
    let strips = parts(count / lanes, across).max(1);
    let parts = (chip.enough_parts / strips)
        .min(length / (chip.block / across * FEWEST_TURNS_IN_PART))
        .clamp(1, TERMS);
    let kernel =
        Columns { fusion, position, combiners, sizes: fusion.row_sizes(emit)?, lanes, across, parts };

    let element = nest.outputs[0].value.ty().elem();
    let partials = (parts > 1).then(|| emit.allocate(&[parts, count], element)).transpose()?;
    let jobs = emit.number(strips * parts)?;
    chip.launch(emit, jobs, chip.block, |grid| {
        grid.each_batch(emit, jobs, 1, |job| {
            let [part, strip] = emit.divide(job, strips)?;
            kernel.sum_strip(emit, grid, [strip, part], |result, total| match partials {
                Some(partials) => emit.store(total, partials, &[part, result]),
                None => kernel.finish(emit, result, total),
            })
        })
    })?;
    let (Some(partials), count) = (partials, emit.number(count)?) else { return Ok(()) };
    chip.launch(emit, count, 1, |grid| {
        grid.each_item(emit, count, |result| {
            kernel.finish(emit, result, kernel.join(emit, partials, result)?)
        })
    })
}

impl<'f, 'r> Columns<'f, 'r> {
    fn member(&self) -> &'f Member<'r> {
        &self.fusion.members[self.position]
    }

    /// One thread for each result of the strip gets its number, and its total over this part.
    fn sum_strip(
        &self,
        emit: Emitter<'_, 'r>,
        grid: Grid<'r>,
        [strip, part]: [Value<'r>; 2],
        take: impl FnOnce(Value<'r>, Value<'r>) -> Outcome<()>,
    ) -> Outcome<()> {
        let (member, count) = (self.member(), self.fusion.row_count());
        let (nest, width, ranks) = (&member.nest, self.across * self.lanes, grid.threads / self.across);
        let ([rank, place], left) = (emit.divide(grid.thread, self.across)?, emit.times(strip, width)?);
        let place = emit.times(place, self.lanes)?;
        // Past the last results, those are summed again.
        let first = emit.binary("arith.minui", emit.add(left, place)?, emit.number(count - self.lanes)?)?;
        let long = self.fusion.shape.iter().rposition(|&size| size != 1).map_or(0, |last| last + 1);
        let mut lanes = Vec::new();
        for mut row in neighbours(emit, first, self.lanes, &self.sizes[..long])? {
            row.resize(self.sizes.len(), emit.number(0)?);
            let mut registers = Registers::new(row);
            registers.run(emit, &self.fusion.members[..self.position])?;
            lanes.push(registers);
        }

        let (sizes, stride) = (nest.sizes_of(emit, &member.inner_loops)?, ranks * self.parts);
        let range = [emit.add(emit.times(part, ranks)?, rank)?, emit.product(&sizes)?, emit.number(stride)?];
        let is_long = !long_sums(nest, member.steps_in_row() / stride).is_empty();
        let sums = Vec::from_iter((0..lanes.len()).filter(|_| is_long));
        let neutral = self.combiners.neutral(emit)?.repeat(lanes.len());
        let totals = summing_loop(emit, range, &sums, 1, &neutral, |step, totals| {
            let (inner, mut loaded) = (emit.split(step, &sizes)?, Vec::new());
            for (registers, &total) in lanes.iter().zip(totals) {
                let point = member.point(emit, &registers.row, &inner)?;
                let terms = nest.inputs.iter().map(|input| registers.read(emit, input, &point));
                loaded.push((terms.chain([Ok(total)]).collect::<Outcome<Vec<_>>>()?, point));
            }
            loaded.iter().map(|(elements, point)| at(&nest.apply(emit, point, elements)?, 0)).collect()
        })?;

        let array = shared_array(emit, 0, &[ranks, width], neutral[0].ty())?;
        (0..)
            .zip(totals)
            .try_for_each(|(lane, total)| emit.store(total, array, &[rank, emit.plus(place, lane)?]))?;
        barrier(emit)?;
        let (result, end) = (emit.add(left, grid.thread)?, emit.plus(left, width)?);
        let end = emit.binary("arith.minui", end, emit.number(count)?)?;
        emit.only_if(emit.compare(result, Predicate::Less, end)?, || {
            take(result, self.join(emit, array, grid.thread)?)
        })?;
        barrier(emit)
    }

    /// The total of one column of an array of partial totals.
    fn join(&self, emit: Emitter<'_, 'r>, array: Value<'r>, column: Value<'r>) -> Outcome<Value<'r>> {
        let range = [emit.number(0)?, emit.number(array.ty().shape()?[0])?];
        let totals = emit.fold(range, &self.combiners.neutral(emit)?, |line, total| {
            self.combiners.join(emit, total, &[emit.load(array, &[line, column])?])
        });
        at(&totals?, 0)
    }

    fn finish(&self, emit: Emitter<'_, 'r>, result: Value<'r>, total: Value<'r>) -> Outcome<()> {
        let (member, mut registers) = (self.member(), Registers::new(emit.split(result, &self.sizes)?));
        registers.run(emit, &self.fusion.members[..self.position])?;
        registers.write(member, self.combiners.join(emit, &registers.outputs(emit, member)?, &[total])?);
        registers.run(emit, &self.fusion.members[self.position + 1..])?;
        registers.store(emit, self.fusion.is_stored())
    }
}
