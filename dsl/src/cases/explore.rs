//! Runs a rule in every world, and makes a case of each one in which it fires.

use super::{Case, Class, NO_NUMBERS, Shapes, Vocabulary, trace::Tracer};
use crate::{
    model::{NodeId, Placed, Plan, Ty, Universe, World},
    ops::is_constant,
    sets::{self, Container, ELEMENTS, NO_NUMBER, SCALAR, in_container, of_class, shapes},
    typed::{Const, Expr, Rule},
    visit::Reach,
};
use std::collections::HashSet;

const MAX_CASES: usize = 20_000;

pub(super) fn cases<'p>(
    places: &[(&'p Plan<'p>, Placed<'p, Rule>)],
    universe: Universe,
    vocabulary: Vocabulary,
) -> Result<Vec<Case>, String> {
    let (plan, rule) = places[0];
    let root = &rule.it.root;
    if !((vocabulary.has_meaning)(&root.name)
        || is_constant(root)
        || plan.program.meanings.iter().any(|meaning| meaning.root.name == root.name))
    {
        return Err(format!("`{}` has no meaning", root.name));
    } else if let Some(name) = unknown_type(rule.it) {
        return Err(format!("it names {name}, which has no meaning"));
    }
    let (mut seen, mut cases) = (HashSet::new(), Vec::new());
    for &(plan, rule) in places {
        let mut worlds = plan.worlds(universe, |world| case(world, rule, vocabulary)).with_guesses(MAX_CASES);
        while let Some(case) = worlds.next().filter(|_| !worlds.is_sample() && cases.len() < MAX_CASES) {
            cases.extend(seen.insert(case.clone()).then_some(case));
        }
        if !worlds.is_complete() || cases.len() == MAX_CASES {
            return Err("it has too many cases".to_owned());
        }
    }
    if cases.is_empty() { Err("it never fires".to_owned()) } else { Ok(cases) }
}

/// A type that the rule fires on because it names it, and that no world has.
fn unknown_type(rule: &Rule) -> Option<&str> {
    let mut found = None;
    Reach::of(rule.match_steps()).each_part(&mut |part| match part {
        Expr::Const(Const::Type(name)) if sets::classify(name).2 == 0 => found = Some(name.as_str()),
        _ => {}
    });
    found
}

fn case<'p>(world: &mut World<'p>, rule: Placed<'p, Rule>, vocabulary: Vocabulary) -> Option<Case> {
    world.ledger.commutes = Some(vocabulary.commutes);
    let op = world.any_op(&rule.it.root)?;
    let frame = world.matches(rule, op, false);
    let has_opaque_guard = world.doubtful;
    let fired = frame.and_then(|mut frame| world.rewrite(rule.it, &mut frame).ok().map(|new| (frame, new)));
    // Most guesses in a result are about sizes, on which no element depends.
    let is_doubtful = has_opaque_guard || world.doubtful && world.ledger.is_unsure;
    let invalid = world.ledger.invalid.take();
    if fired.is_none() && world.ledger.gap.is_none() || invalid.is_some() && !world.universe.is_whole {
        return None;
    }
    // Producers were matched after their users, and come first here.
    let is_matched = |&node: &NodeId| world.graph.node(node).others.is_none();
    let matched: Vec<_> = (0..world.graph.nodes.len()).rev().map(NodeId).filter(is_matched).collect();
    let types: Vec<_> = matched.iter().flat_map(|&node| world.types_of_op(node).concat()).collect();
    let label = label(world, rule.it, &types, matched.len());
    let invalid = invalid.filter(|_| is_unchecked(world, &matched, &types));
    let (lane, gap) = match fired {
        Some((frame, replacement)) => {
            Tracer::new(world, vocabulary, rule, &frame).lane(op, &replacement, is_doubtful)
        }
        None => (Err(world.ledger.gap.take()?), None),
    };
    Some(Case { types: label, shapes: shapes_of(world, &types), lane, gap: invalid.or(gap) })
}

/// Decides the element types, and names them.
fn label(world: &mut World, rule: &Rule, types: &[Ty], ops: usize) -> String {
    let elements: Vec<_> = types.iter().map(|ty| ELEMENTS[world.settle(ty.element, |_| 0)]).collect();
    if elements.iter().any(|element| element.class == Class::Other) {
        return NO_NUMBERS.to_owned();
    }
    // A condition or the result of a comparison says nothing new.
    let is_cast =
        elements.len() == 2 * ops && !rule.root.relations.iter().any(|relation| relation.to != relation.from);
    let mut names: Vec<_> =
        elements.iter().map(|element| element.name).filter(|&name| is_cast || name != "i1").collect();
    if !is_cast {
        let mut seen = HashSet::new();
        names.retain(|&name| seen.insert(name));
    }
    names.dedup();
    if names.is_empty() { "i1".to_owned() } else { names.join(if is_cast { " to " } else { " with " }) }
}

/// Whether the types are beyond those that the checks range over. On those, they have reported any invalid op.
fn is_unchecked(world: &mut World, matched: &[NodeId], types: &[Ty]) -> bool {
    let takes_unsigned = matched.iter().all(|&node| world.graph.node(node).def.takes_unsigned);
    let elements = NO_NUMBER | if takes_unsigned { 0 } else { of_class(Class::Unsigned) };
    types
        .iter()
        .any(|ty| world.is_in(ty.element, elements) || world.is_in(ty.shape, in_container(Container::Memref)))
}

fn shapes_of(world: &World, types: &[Ty]) -> Vec<Shapes> {
    let memrefs = in_container(Container::Memref);
    let statics = shapes(|shape| shape.is_static) & !memrefs;
    // Each kind needs all values within its shapes or those before, and one within its own.
    let kinds = [
        (Shapes::Scalar, SCALAR),
        (Shapes::Static, statics & !SCALAR),
        (Shapes::Dynamic, shapes(|shape| !shape.is_static) & !memrefs),
        (Shapes::Memref, memrefs),
    ];
    let domains = || types.iter().map(|ty| world.domain(ty.shape));
    let (mut allowed, mut found) = (0, Vec::new());
    for (kind, own) in kinds {
        allowed |= own;
        let is_possible =
            domains().all(|domain| domain & allowed != 0) && domains().any(|domain| domain & own != 0);
        found.extend(is_possible.then_some(kind));
    }
    if found.is_empty() { vec![Shapes::Scalar] } else { found }
}
