//! Kernels for reductions, and for whatever is fused with them. A team of threads takes a row through all members.
//!
//! The threads take turns along the row, in the same way for each member. So a thread reads only those elements of an
//! intermediate row that it wrote itself. It can keep them in registers, and needs no barrier if they are in memory.

use super::{
    chip::Gpu,
    registers::Registers,
    teams::{Combiners, Team},
    threads::{barrier, neighbours, summing_loop},
};
use crate::kernel::{
    buffers,
    emit::{Emitter, Predicate},
    fusion::{Fusion, Member},
    nest::{Access, Nest, UNKNOWN_STEPS, parts},
    sums::TERMS,
};
use downhaul_driver::prelude::*;

struct Rows<'f, 'r> {
    fusion: &'f Fusion<'r>,
    chip: &'f Gpu,
    sizes: Vec<Value<'r>>,
    /// The neighbouring elements that a thread takes at a time.
    lanes: i64,
    /// Each temporary whose rows stay in registers, and the array for a thread's part of one.
    arrays: Vec<(Value<'r>, Value<'r>)>,
}

/// Gives the new elements of a reduction's outputs.
type Reduce<'d, 'f, 'r> = &'d dyn Fn(&Member<'r>, &Registers<'f, 'r>) -> Outcome<Vec<Value<'r>>>;

/// Whether there is more to it than elementwise nests of one shape.
pub(super) fn has_rows(fusion: &Fusion) -> bool {
    fusion.members.iter().any(|member| member.sweeps() || member.nest.reduces.contains(&true))
}

pub(super) fn can_run(fusion: &Fusion, chip: &Gpu) -> bool {
    let written = fusion.written();
    let takes_turns = |member: &Member| {
        let is_in_order = |access: &Access| {
            let in_row: Vec<_> = access.long_dimensions(fusion.shape.len()).collect();
            in_row.is_empty() || in_row.into_iter().eq(member.inner_loops.iter().copied().map(Some))
        };
        member.inner_loops.iter().all(|&number| member.nest.reduces[number] == member.reduces())
            && member
                .nest
                .accesses()
                .filter(|access| written.contains(&buffers::root(access.value)))
                .all(is_in_order)
    };
    // A member that could share out a long row is not to wait for one that cannot.
    let is_held_back =
        fusion.row_length() >= chip.warp && team_size(fusion, chip) == 1 && fusion.sweeps().count() > 1;
    fusion.members.iter().all(takes_turns) && !is_held_back
}

/// One thread goes through a row in order, so any body will do. It also does best where there are many rows, and
/// neighbours in memory belong to different ones.
fn team_size(fusion: &Fusion, chip: &Gpu) -> i64 {
    let (length, has_many_rows) = (fusion.row_length(), fusion.row_count() >= chip.many_rows);
    let can_be_shared = |member: &Member| {
        Combiners::of(&member.nest).is_some()
            && (!has_many_rows
                || member.nest.inputs.iter().any(|input| member.nest.reduces_neighbours(input)))
    };
    if length < chip.warp || !fusion.sweeps().filter(|member| member.reduces()).all(can_be_shared) {
        1
    } else if length >= chip.long_row && (length != UNKNOWN_STEPS || !has_many_rows) {
        chip.block
    } else {
        chip.warp
    }
}

/// As many as fill an access, if each member's innermost loop divides into those and keeps a warp at work.
fn lanes(fusion: &Fusion, chip: &Gpu) -> i64 {
    let along_row = fusion.sweeps().flat_map(|member| {
        member.nest.accesses().filter(|access| member.inner_loops.iter().any(|&number| access.has(number)))
    });
    let lanes = chip.lanes(along_row);
    let divides = |member: &Member| member.nest.steps(member.inner_loops.last().copied()) % lanes == 0;
    let fills = fusion.row_length() >= lanes * chip.warp;
    if fills && fusion.sweeps().all(|member| divides(member) && chip.unrolls([member])) { lanes } else { 1 }
}

/// The nest's outputs that a thread must sum in blocks, if it takes this many terms into each.
pub(super) fn long_sums(nest: &Nest, terms: i64) -> Vec<usize> {
    if terms > TERMS { nest.sums() } else { Vec::new() }
}

pub(super) fn launch<'r>(fusion: &Fusion<'r>, emit: Emitter<'_, 'r>, chip: &Gpu) -> Outcome<()> {
    ensure(has_rows(fusion), "the op does not reduce")?;
    let size = team_size(fusion, chip);
    let lanes = if size == 1 { 1 } else { lanes(fusion, chip) };
    let rows = Rows { fusion, chip, sizes: fusion.row_sizes(emit)?, lanes, arrays: Vec::new() };
    let is_split = size > 1
        && fusion.row_length() >= 2 * chip.shortest_part
        && (1..=chip.enough_parts / 2).contains(&fusion.row_count());
    match exactly(fusion.members.iter().enumerate().filter(|(_, member)| member.sweeps())) {
        Ok([(position, member)]) if is_split && member.reduces() => rows.launch_parts(emit, size, position),
        _ => rows.launch_whole(emit, size),
    }
}

impl<'f, 'r> Rows<'f, 'r> {
    /// Gives each row to a team of this size.
    fn launch_whole(mut self, emit: Emitter<'_, 'r>, size: i64) -> Outcome<()> {
        let (chip, jobs, lanes) = (self.chip, emit.product(&self.sizes)?, self.lanes);
        let own = |length: i64| if length == 1 { 0 } else { parts(length, size * lanes) * lanes };
        let temporaries =
            self.fusion.temporaries_within(chip.row_registers, |length, bits| own(length) * parts(bits, 32));
        chip.launch(emit, jobs, size, |grid| {
            for temporary in temporaries.iter().filter(|temporary| temporary.length > 1) {
                let array = emit.scratch(&[own(temporary.length)], temporary.allocation.ty().elem())?;
                self.arrays.push((temporary.allocation, array));
            }
            Team::each_job(emit, grid, size, jobs, |team| {
                let stride = emit.number(size)?;
                self.run(emit, team, &|member, registers| {
                    let old = registers.outputs(emit, member)?;
                    let sweep = |initial: &[_]| {
                        self.sweep(emit, team, member, registers, [team.rank, stride], initial)
                    };
                    let Some(combiners) = Combiners::of(&member.nest).filter(|_| size > 1) else {
                        return sweep(&old);
                    };
                    let own = sweep(&combiners.neutral(emit)?)?;
                    combiners.join(emit, &old, &team.share(emit, chip, &combiners, own)?)
                })
            })
        })
    }

    /// For a few long rows, and one reduction at this position among the members. A first kernel gives each part of a
    /// row to a team of this size, and a second one joins the parts.
    fn launch_parts(self, emit: Emitter<'_, 'r>, size: i64, position: usize) -> Outcome<()> {
        let (chip, member) = (self.chip, &self.fusion.members[position]);
        let combiners = Combiners::of(&member.nest).ok_or(Mismatch::new("the terms must come in order"))?;
        let length = emit.product(&member.nest.sizes_of(emit, &member.inner_loops)?)?;
        let parts = emit.binary("arith.divui", length, emit.number(chip.shortest_part)?)?;
        let parts =
            emit.binary("arith.minui", parts, emit.number(chip.enough_parts / self.fusion.row_count())?)?;
        let (parts, rows) = (emit.binary("arith.maxui", parts, emit.number(1)?)?, emit.product(&self.sizes)?);
        let allocate = |output: &Access<'r>| emit.allocate(&[chip.enough_parts], output.value.ty().elem());
        let partials = member.nest.outputs.iter().map(allocate).collect::<Outcome<Vec<_>>>()?;

        let jobs = emit.product(&[rows, parts])?;
        chip.launch(emit, jobs, size, |grid| {
            Team::each_job(emit, grid, size, jobs, |team| {
                let [row, part] = exactly(emit.split(team.job, &[rows, parts])?)?;
                let mut registers = Registers::new(emit.split(row, &self.sizes)?);
                registers.run(emit, &self.fusion.members[..position])?;
                let turns = [emit.add(emit.times(part, size)?, team.rank)?, emit.times(parts, size)?];
                let own = self.sweep(emit, team, member, &registers, turns, &combiners.neutral(emit)?)?;
                let mut totals = team.share(emit, chip, &combiners, own)?.into_iter().zip(&partials);
                team.once(emit, || {
                    totals.try_for_each(|(total, &array)| emit.store(total, array, &[team.job]))
                })
            })
        })?;
        chip.launch(emit, rows, chip.warp, |grid| {
            Team::each_job(emit, grid, chip.warp, rows, |team| {
                self.run(emit, team, &|member, registers| {
                    let range = [team.rank, team.end(emit, parts)?, emit.number(team.size)?];
                    let sums = long_sums(&member.nest, chip.enough_parts / team.size);
                    let own =
                        summing_loop(emit, range, &sums, 1, &combiners.neutral(emit)?, |part, totals| {
                            let job = emit.add(emit.product(&[team.job, parts])?, part)?;
                            let terms: Outcome<Vec<_>> =
                                partials.iter().map(|&array| emit.load(array, &[job])).collect();
                            combiners.join(emit, totals, &terms?)
                        })?;
                    combiners.join(
                        emit,
                        &registers.outputs(emit, member)?,
                        &team.share(emit, chip, &combiners, own)?,
                    )
                })
            })
        })
    }

    /// Takes the team's row through all members. Each of its threads computes what has one element for the row.
    fn run(&self, emit: Emitter<'_, 'r>, team: Team<'r>, reduce: Reduce<'_, 'f, 'r>) -> Outcome<()> {
        let (fusion, mut registers) = (self.fusion, Registers::new(emit.split(team.job, &self.sizes)?));
        for member in &fusion.members {
            if member.reduces() {
                registers.write(member, reduce(member, &registers)?);
            } else if member.sweeps() {
                self.sweep(emit, team, member, &registers, [team.rank, emit.number(team.size)?], &[])?;
            } else {
                registers.run(emit, std::slice::from_ref(member))?;
            }
        }
        // An element that each thread has loaded for a later member must not change before the last has it.
        if team.size > 1
            && fusion.members.len() > 1
            && fusion.written().into_iter().any(|buffer| fusion.updates(buffer))
        {
            barrier(emit)?;
        }
        team.once(emit, || registers.store(emit, fusion.is_stored()))
    }

    fn array(&self, access: &Access<'r>) -> Option<Value<'r>> {
        let buffer = buffers::whole(access.value);
        self.arrays.iter().find_map(|&(allocation, array)| (allocation == buffer).then_some(array))
    }

    /// Builds a thread's turns along the row. Each is a chunk of lanes; `start` is the first, and `stride` the distance
    /// to the next. A reduction goes on from `initial`, and gives the thread's totals.
    fn sweep(
        &self,
        emit: Emitter<'_, 'r>,
        team: Team<'r>,
        member: &Member<'r>,
        registers: &Registers<'_, 'r>,
        [start, stride]: [Value<'r>; 2],
        initial: &[Value<'r>],
    ) -> Outcome<Vec<Value<'r>>> {
        let sizes = member.nest.sizes_of(emit, &member.inner_loops)?;
        let end =
            team.end(emit, emit.binary("arith.divui", emit.product(&sizes)?, emit.number(self.lanes)?)?)?;
        let take = |chunk, turn, totals: &[Value<'r>]| {
            let lanes = neighbours(emit, emit.times(chunk, self.lanes)?, self.lanes, &sizes)?;
            let points: Outcome<Vec<_>> =
                lanes.iter().map(|inner| member.point(emit, &registers.row, inner)).collect();
            self.take_turn(emit, member, registers, &points?, turn, totals)
        };
        if member.nest.accesses().all(|access| self.array(access).is_none()) {
            let sums = long_sums(&member.nest, member.steps_in_row() / team.size);
            let unused = emit.number(0)?;
            return summing_loop(emit, [start, end, stride], &sums, self.lanes, initial, |chunk, totals| {
                take(chunk, unused, totals)
            });
        }
        // An array becomes registers if its indices are constants. It is shorter than a block of a sum.
        let count = emit.number(parts(member.steps_in_row(), team.size * self.lanes))?;
        emit.unrolling(self.chip.unrolls([member]))?.fold(
            [emit.number(0)?, count],
            initial,
            |turn, totals| {
                let chunk = emit.add(start, emit.product(&[turn, stride])?)?;
                emit.update_if(emit.compare(chunk, Predicate::Less, end)?, totals, || {
                    take(chunk, turn, totals)
                })
            },
        )
    }

    /// Builds the member at a point for each lane. All loads come first and all stores last, for LLVM to join them.
    fn take_turn(
        &self,
        emit: Emitter<'_, 'r>,
        member: &Member<'r>,
        registers: &Registers<'_, 'r>,
        points: &[Vec<Value<'r>>],
        turn: Value<'r>,
        totals: &[Value<'r>],
    ) -> Outcome<Vec<Value<'r>>> {
        let (nest, slot) =
            (&member.nest, |lane: usize| emit.plus(emit.times(turn, self.lanes)?, lane as i64));
        let mut loaded = Vec::new();
        for (lane, point) in points.iter().enumerate() {
            let read = |access: &Access<'r>| match self.array(access) {
                Some(array) => emit.load(array, &[slot(lane)?]),
                None => registers.read(emit, access, point),
            };
            let operands = nest.accesses().take(nest.inputs.len() + nest.outputs.len() - totals.len());
            loaded.push(operands.map(read).collect::<Outcome<Vec<_>>>()?);
        }
        let mut lanes = points.iter().zip(&loaded);
        if member.reduces() {
            return lanes.try_fold(totals.to_vec(), |totals, (point, terms)| {
                nest.apply(emit, point, &[&terms[..], &totals].concat())
            });
        }
        let results =
            lanes.map(|(point, elements)| nest.apply(emit, point, elements)).collect::<Outcome<Vec<_>>>()?;
        for (number, output) in nest.outputs.iter().enumerate() {
            for (lane, (point, values)) in points.iter().zip(&results).enumerate() {
                match self.array(output) {
                    Some(array) => emit.store(values[number], array, &[slot(lane)?])?,
                    None => output.store(emit, values[number], point)?,
                }
            }
        }
        Ok(Vec::new())
    }
}
