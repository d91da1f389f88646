//! A kernel for a reduction that only chooses among its terms, such as argmax. Each thread of a team takes a stretch of
//! the row, and the stretches are joined in their order. So ties and NaNs go the way they do on one thread.

use super::{
    chip::Gpu,
    registers::Registers,
    teams::{Combiners, Team, can_shuffle},
    threads::{barrier, counting_loop, neighbours, select},
};
use crate::kernel::{
    emit::{Emitter, Predicate},
    expression::Expression,
    fusion::Fusion,
    nest::{Nest, UNKNOWN_STEPS},
};
use downhaul_driver::prelude::*;
use std::cmp::Ordering;

/// The cases to try grow by a factor of up to 64 with each output.
const MOST_OUTPUTS: usize = 2;

/// When an output keeps its total, rather than take its term.
enum Condition {
    Constant(bool),
    /// Compares two of an output's total and term; `true` stands for the term. It holds for these outcomes: equal,
    /// greater, less and unordered, from the lowest bit up.
    Compare {
        output: usize,
        operands: [bool; 2],
        outcomes: u8,
    },
    Both(fn(bool, bool) -> bool, Box<[Condition; 2]>),
}

/// Each output of the body is its total or a term, and comparisons of the two say which.
struct Choice<'r> {
    totals: Vec<Value<'r>>,
    terms: Vec<Value<'r>>,
    results: Vec<Value<'r>>,
}

/// A value in its order, or NaN, and the number of the term that it comes from.
type Sample = (Option<u8>, u8);

impl Condition {
    fn holds(&self, pair: [&[Sample]; 2]) -> bool {
        match self {
            &Self::Constant(holds) => holds,
            &Self::Compare { output, operands, outcomes } => {
                let [a, b] = operands.map(|is_term| pair[usize::from(is_term)][output].0);
                let bit = match a.zip(b).map(|(a, b)| a.cmp(&b)) {
                    Some(Ordering::Equal) => 0,
                    Some(Ordering::Greater) => 1,
                    Some(Ordering::Less) => 2,
                    None => 3,
                };
                outcomes >> bit & 1 == 1
            }
            Self::Both(join, parts) => join(parts[0].holds(pair), parts[1].holds(pair)),
        }
    }
}

impl<'r> Choice<'r> {
    /// `None` unless the choice is associative.
    fn of(nest: &Nest<'r>) -> Option<Self> {
        let (mut totals, results) = nest.plain_body()?;
        let (totals, mut terms, mut selects) = (totals.split_off(nest.inputs.len()), Vec::new(), Vec::new());
        (totals.len() <= MOST_OUTPUTS && totals.iter().all(|total| can_shuffle(total.ty()))).then_some(())?;
        for (&result, &total) in results.iter().zip(&totals) {
            let [condition, first, second] = exactly(nest.inner(result, "arith.select")?.operands()).ok()?;
            let term = if first == total { second } else { (second == total).then_some(first)? };
            // In a join each output has a term of its own.
            (!terms.contains(&term)).then(|| terms.push(term))?;
            selects.push((condition, first == total));
        }
        let choice = Self { totals, terms, results };
        let (mut signs, mut budget) = (vec![None; selects.len()], 64);
        let parse =
            |(condition, keeps)| Some((choice.condition(nest, condition, &mut signs, &mut budget)?, keeps));
        let conditions: Vec<_> = selects.into_iter().map(parse).collect::<Option<_>>()?;
        choice.is_associative(&conditions).then_some(choice)
    }

    /// `signs` has, for each output of integers, whether it is compared as signed. `budget` counts the ops down.
    fn condition(
        &self,
        nest: &Nest<'r>,
        value: Value<'r>,
        signs: &mut [Option<bool>],
        budget: &mut u8,
    ) -> Option<Condition> {
        /// The outcomes for each predicate of arith.cmpf and arith.cmpi.
        const OF_FLOATS: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 8, 15];
        const OF_INTEGERS: [u8; 10] = [1, 6, 4, 5, 2, 3, 4, 5, 2, 3];
        *budget = budget.checked_sub(1)?;
        if let Some(number) = value.constant().as_int() {
            return Some(Condition::Constant(number != 0));
        }
        let op = value.producer().filter(|op| op.parent() == Some(nest.op))?;
        let [a, b] = exactly(op.operands()).ok()?;
        let join: fn(bool, bool) -> bool = match op.name() {
            "arith.andi" => |a, b| a && b,
            "arith.ori" => |a, b| a || b,
            "arith.xori" => |a, b| a != b,
            name @ ("arith.cmpf" | "arith.cmpi") => {
                let has = |output: usize, value| value == self.totals[output] || value == self.terms[output];
                let output = (0..self.totals.len()).find(|&output| has(output, a) && has(output, b))?;
                let predicate = usize::try_from(op.attr("predicate").as_int()?).ok()?;
                let outcomes = *if name == "arith.cmpf" {
                    OF_FLOATS.get(predicate)
                } else {
                    OF_INTEGERS.get(predicate)
                }?;
                if name == "arith.cmpi" && predicate >= 2 {
                    (*signs[output].get_or_insert(predicate < 6) == (predicate < 6)).then_some(())?;
                }
                return Some(Condition::Compare {
                    output,
                    operands: [a, b].map(|it| it == self.terms[output]),
                    outcomes,
                });
            }
            _ => return None,
        };
        let parts = [self.condition(nest, a, signs, budget)?, self.condition(nest, b, signs, budget)?];
        Some(Condition::Both(join, Box::new(parts)))
    }

    /// Only the order of three terms matters, so three numbers and NaN cover every case.
    fn is_associative(&self, conditions: &[(Condition, bool)]) -> bool {
        let join = |total: &[Sample], term: &[Sample]| -> Vec<_> {
            let keeps = conditions.iter().map(|(condition, keeps)| condition.holds([total, term]) == *keeps);
            keeps
                .enumerate()
                .map(|(output, keeps)| if keeps { total[output] } else { term[output] })
                .collect()
        };
        let counts =
            Vec::from_iter(self.totals.iter().map(|total| if total.ty().is_float() { 4_usize } else { 3 }));
        (0..counts.iter().product::<usize>().pow(3)).all(|mut case| {
            let [a, b, c] = [0, 1, 2].map(|origin| {
                Vec::from_iter(counts.iter().map(|count| {
                    let digit = case % count;
                    case /= count;
                    ((digit < 3).then_some(digit as u8), origin)
                }))
            });
            join(&join(&a, &b), &c) == join(&a, &join(&b, &c))
        })
    }
}

pub(super) fn launch<'r>(fusion: &Fusion<'r>, emit: Emitter<'_, 'r>, chip: &Gpu) -> Outcome<()> {
    let [(position, member)] =
        exactly(fusion.members.iter().enumerate().filter(|(_, member)| member.sweeps()))?;
    let (nest, length) = (&member.nest, fusion.row_length());
    let has_few_rows = fusion.row_count() < chip.many_rows;
    let is_shared =
        length >= chip.warp && (has_few_rows || nest.inputs.iter().any(|it| nest.reduces_neighbours(it)));
    ensure(member.reduces() && is_shared && Combiners::of(nest).is_none(), "the op is for another schedule")?;
    let parts = Choice::of(nest).filter(|_| chip.unrolls([member])).and_then(|choice| {
        let given = [&choice.totals[..], &choice.terms].concat();
        Some((
            Expression::of(nest, &choice.terms, &[])?,
            Expression::of(nest, &choice.results, &given)?,
            given,
        ))
    });
    let (terms, results, given) = parts.ok_or(Mismatch::new("the body is no associative choice"))?;
    let join = |left: &[Value<'r>], right: &[Value<'r>]| {
        let known = given.iter().copied().zip([left, right].concat()).collect();
        results.build(emit, nest, &[], &[], known)
    };

    let size = if length >= chip.long_row && (length != UNKNOWN_STEPS || has_few_rows) {
        chip.block
    } else {
        chip.warp
    };
    let lanes = chip.lanes(&nest.inputs);
    let lanes = if nest.steps(member.inner_loops.last().copied()) % lanes == 0 && length >= lanes * size {
        lanes
    } else {
        1
    };
    let (row_sizes, sizes) = (fusion.row_sizes(emit)?, nest.sizes_of(emit, &member.inner_loops)?);
    let (jobs, chunks) =
        (emit.product(&row_sizes)?, emit.binary("arith.divui", emit.product(&sizes)?, emit.number(lanes)?)?);
    let turns = emit.binary("arith.ceildivui", chunks, emit.number(size)?)?;
    chip.launch(emit, jobs, size, |grid| {
        Team::each_job(emit, grid, size, jobs, |team| {
            let mut registers = Registers::new(emit.split(team.job, &row_sizes)?);
            registers.run(emit, &fusion.members[..position])?;
            // Past the end the last chunk is taken again, which changes no choice.
            let of_turn = |turn: Value<'r>| -> Outcome<Vec<Value<'r>>> {
                let chunk = emit.clamp(emit.add(emit.product(&[team.rank, turns])?, turn)?, chunks)?;
                let mut loaded = Vec::new();
                for inner in neighbours(emit, emit.times(chunk, lanes)?, lanes, &sizes)? {
                    let point = member.point(emit, &registers.row, &inner)?;
                    let elements =
                        terms.inputs().map(|input| registers.read(emit, &nest.inputs[input], &point));
                    loaded.push((elements.collect::<Outcome<Vec<_>>>()?, point));
                }
                let all = loaded
                    .iter()
                    .map(|(elements, point)| terms.build(emit, nest, point, elements, Vec::new()));
                all.reduce(|left, right| join(&left?, &right?))
                    .unwrap_or(Err(Mismatch::new("a chunk has no lanes")))
            };
            let (old, [zero, one]) = (registers.outputs(emit, member)?, [emit.number(0)?, emit.number(1)?]);
            let totals = emit.update_if(emit.compare(chunks, Predicate::Greater, zero)?, &old, || {
                let own = counting_loop(emit, [one, turns, one], &of_turn(zero)?, |turn, so_far| {
                    join(so_far, &of_turn(turn)?)
                })?;
                let in_order = |distance: i64, own: &[Value<'r>], other: &[Value<'r>]| {
                    let bit = emit.binary("arith.andi", team.rank, emit.number(distance)?)?;
                    let is_first = emit.compare(bit, Predicate::Equal, zero)?;
                    let pick = |a: &[Value<'r>], b: &[Value<'r>]| -> Outcome<Vec<_>> {
                        a.iter().zip(b).map(|(&a, &b)| select(emit, is_first, a, b)).collect()
                    };
                    join(&pick(own, other)?, &pick(other, own)?)
                };
                join(&old, &team.share_by(emit, chip, &in_order, own)?)
            })?;
            registers.write(member, totals);
            registers.run(emit, &fusion.members[position + 1..])?;
            // An element that each thread has loaded must not change before the last has it.
            if fusion.written().into_iter().any(|buffer| fusion.updates(buffer)) {
                barrier(emit)?;
            }
            team.once(emit, || registers.store(emit, fusion.is_stored()))
        })
    })
}
