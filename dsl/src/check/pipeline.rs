//! Coverage across a whole pipeline: what becomes of an op, and of all that it is rewritten into.

use crate::{
    Compiled,
    model::{NodeId, Plan, Source, Universe, World},
    sets::{Container, ELEMENTS, SCALAR, Set, USUAL, in_container},
    typed::Verdict,
};
use std::collections::{BTreeSet, HashMap, HashSet};

/// How many guesses, which are mostly about sizes, are varied for one op.
const GUESSES: usize = 8;

/// Each pass is known to cover every rank, so the low ones show all that an op can become.
fn universe() -> Universe {
    let usual = Universe::of(&[]);
    Universe { shapes: usual.shapes & crate::sets::shapes(|shape| shape.rank <= Some(2)), ..usual }
}

/// A target's passes.
pub struct Pipeline<'p> {
    /// `cpu`, `nvvm` or `rocm`.
    pub target: &'p str,
    /// The flag and the options of each pass.
    pub passes: &'p [(&'p str, &'p str)],
    /// Whether an op that no pass takes is in its final form, or is left to MLIR's own passes.
    pub may_remain: fn(&str) -> bool,
}

/// What can become of an op at one element type. More than one can hold, by its shapes and attributes.
#[derive(Clone, Default, PartialEq)]
pub struct Fate {
    /// It gets through.
    pub is_lowered: bool,
    /// A pass lists it, or what it becomes, as `unsupported`.
    pub is_unsupported: bool,
    /// The ops that are left with neither a rule nor such a listing.
    pub stuck: BTreeSet<String>,
}

/// An op, with the shapes and elements of each of its operands and results if their number is fixed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Instance {
    op: String,
    types: Vec<Option<(Set, Set)>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Outcome {
    Stays(Instance),
    Becomes(BTreeSet<Instance>),
    Unsupported,
    Illegal,
}

struct Follower<'p> {
    pipeline: &'p Pipeline<'p>,
    plans: &'p [Plan<'p>],
    known: HashMap<(usize, Instance), Fate>,
}

impl Compiled {
    /// For each op of these dialects, its fate at each element type that it takes. An op whose types are not
    /// known has one fate, under the name `any`.
    pub fn fates(&self, pipeline: &Pipeline, dialects: &[&str]) -> Vec<(&str, Vec<(&'static str, Fate)>)> {
        let (program, budget) = (&self.program, super::budget());
        let pass = |flag: &str| program.passes.iter().find(|pass| pass.name.replace('_', "-") == flag);
        let plans: Vec<_> = pipeline
            .passes
            .iter()
            .map_while(|(flag, _)| Some(Plan::new(program, pass(flag)?, &budget)))
            .collect();
        let mut follower = Follower { pipeline, plans: &plans, known: HashMap::new() };
        let fates = |def: &'_ std::sync::Arc<crate::ops::OpDef>| {
            let instances = plans.first().into_iter().flat_map(|plan| {
                plan.worlds(universe(), |world| {
                    let op = world.any_op(def)?;
                    let element = world.main_type(op).map(|ty| world.settle(ty.element, |_| 0));
                    Some((element.filter(|element| USUAL >> element & 1 == 1), instance(world, op)?))
                })
            });
            let mut by_element = std::collections::BTreeMap::<_, Fate>::new();
            for (element, instance) in instances {
                let (fate, all) = (follower.follow(0, instance), by_element.entry(element).or_default());
                (all.is_lowered, all.is_unsupported) =
                    (all.is_lowered | fate.is_lowered, all.is_unsupported | fate.is_unsupported);
                all.stuck.extend(fate.stuck);
            }
            by_element
                .into_iter()
                .map(|(element, fate)| (element.map_or("any", |element| ELEMENTS[element].name), fate))
                .collect()
        };
        let ops = || dialects.iter().flat_map(|dialect| program.ops.of_dialect(dialect));
        ops().map(|def| def.name.as_str()).zip(ops().map(fates)).collect()
    }
}

/// None if a helper chooses one of its element types.
fn instance(world: &mut World, node: NodeId) -> Option<Instance> {
    let (def, mut types) = (world.graph.node(node).def.clone(), Vec::new());
    // MLIR's own passes take the ops of these dialects from tensors to scalars.
    let tensors =
        if ["arith", "math"].contains(&def.dialect()) { in_container(Container::Tensor) } else { 0 };
    for (found, ports) in world.types_of_op(node).into_iter().zip([&def.operands, &def.results]) {
        let is_fixed = ports.iter().all(|port| !port.variadic) && found.len() == ports.len();
        for ty in (0..ports.len()).map(|index| found.get(index).filter(|_| is_fixed)) {
            if ty.is_some_and(|ty| world.is_vague(ty.element)) {
                return None;
            }
            let usual = universe().shapes;
            let shapes = |set: Set| if set & tensors == 0 { set } else { set & !tensors | SCALAR };
            types.push(ty.map(|ty| {
                (
                    shapes(world.domain(ty.shape) & if world.is_vague(ty.shape) { usual } else { Set::MAX }),
                    world.domain(ty.element),
                )
            }));
        }
    }
    Some(Instance { op: def.name.clone(), types })
}

impl Follower<'_> {
    fn follow(&mut self, stage: usize, op: Instance) -> Fate {
        let (lowered, stuck) = (
            Fate { is_lowered: true, ..Fate::default() },
            Fate { stuck: [op.op.clone()].into(), ..Fate::default() },
        );
        let takes =
            |plan: &Plan| !plan.rules_on(&op.op).is_empty() || plan.statements_on(&op.op).next().is_some();
        let Some(stage) = (stage..self.plans.len()).find(|&stage| takes(&self.plans[stage])) else {
            return if (self.pipeline.may_remain)(&op.op) { lowered } else { stuck };
        };
        if let Some(known) = self.known.get(&(stage, op.clone())) {
            return known.clone();
        }
        // Rewriting is known to end, so an op that comes up again adds nothing.
        self.known.insert((stage, op.clone()), lowered.clone());
        let (mut fate, outcomes) = (Fate::default(), self.outcomes(stage, &op));
        fate.is_lowered = outcomes.is_empty();
        for outcome in outcomes {
            let parts = match outcome {
                Outcome::Stays(same) => vec![self.follow(stage + 1, same)],
                Outcome::Becomes(all) => all.into_iter().map(|part| self.follow(stage, part)).collect(),
                Outcome::Unsupported => vec![Fate { is_unsupported: true, ..Fate::default() }],
                Outcome::Illegal => vec![stuck.clone()],
            };
            fate.is_lowered |= parts.iter().all(|part| part.is_lowered);
            fate.is_unsupported |= parts.iter().any(|part| part.is_unsupported);
            fate.stuck.extend(parts.into_iter().flat_map(|part| part.stuck));
        }
        self.known.insert((stage, op), fate.clone());
        fate
    }

    fn outcomes(&self, stage: usize, op: &Instance) -> Vec<Outcome> {
        let plan = &self.plans[stage];
        let run = |world: &mut World| {
            world.set_up(self.pipeline.target, self.pipeline.passes[stage].1);
            world.graph.assumes_defaults = true;
            let node = world.op_with(plan.program.ops.get(&op.op)?, |world, position| {
                let (shapes, elements) = (*op.types.get(position)?).filter(|&(shapes, _)| shapes != 0)?;
                let ty = world.new_type(shapes, elements, false);
                Some(world.graph.add_value(ty, Source::Unknown))
            })?;
            let verdict = world.verdict(node).map(|statement| statement.verdict);
            let winner = if verdict == Some(Verdict::Legal) { None } else { world.winner(node) };
            if let Some((rule, mut frame)) = winner {
                world.rewrite(rule.it, &mut frame).ok()?;
                return Some(Outcome::Becomes(
                    world.built.clone().into_iter().filter_map(|built| instance(world, built)).collect(),
                ));
            }
            match verdict {
                Some(Verdict::Unsupported) => Some(Outcome::Unsupported),
                Some(Verdict::Illegal) => (!world.doubtful).then_some(Outcome::Illegal),
                _ => instance(world, node).map(Outcome::Stays),
            }
        };
        plan.worlds(universe(), run).with_guesses(GUESSES).collect::<HashSet<_>>().into_iter().collect()
    }
}
