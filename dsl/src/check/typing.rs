//! What a rule builds is valid for every type that it matches, and has the type of what it replaces.

use super::warn_if_cut_short;
use crate::{
    Error,
    model::{Fault, Flow, Frame, NodeId, Placed, Plan, Stop, Universe, World},
    sets::{Container, in_container},
    typed::Rule,
};
use std::collections::HashSet;

pub(super) fn check<'p>(plan: &'p Plan<'p>, messages: &mut Vec<Error>) {
    let mut reported = HashSet::new();
    for rule in plan.own_rules() {
        let Some(Fault { span, message }) = fault(plan, rule, messages) else { continue };
        let definition = &rule.it.definition;
        // The rows of a `foreach` tend to share their mistake.
        if reported.insert((span, definition.span)) {
            let is_in_view = definition.span.contains(span) && definition.instance.is_empty();
            let error = Error::new(span, message);
            messages.push(if is_in_view {
                error
            } else {
                error.note(definition.head(), format!("in the rule `{}`", definition.name))
            });
        }
    }
}

fn fault<'p>(plan: &'p Plan<'p>, rule: Placed<'p, Rule>, messages: &mut Vec<Error>) -> Option<Fault> {
    let run = |world: &mut World<'p>| {
        world.graph.types_attributes = true;
        let root = world.any_op(&rule.it.root)?;
        let mut frame = world.matches(rule, root, false)?;
        let fault = match replace(world, rule.it, root, &mut frame) {
            Err(Stop::Fault(mut fault)) => {
                let facts: Vec<_> =
                    world.settings.iter().filter_map(|(name, val)| world.fact(name, val)).collect();
                fault
                    .message
                    .extend((!facts.is_empty()).then(|| format!(" (where {})", facts.join(" and "))));
                Some(fault)
            }
            _ => None,
        };
        Some((fault, world.doubtful, std::mem::take(&mut world.passed)))
    };
    let mut worlds = plan.worlds(Universe::of_rule(rule.it), run);
    // A fault that rests on a guess counts only where nothing valid is ever built.
    let (mut suspects, mut passed) = (Vec::<Fault>::new(), HashSet::new());
    for (fault, doubtful, valid) in worlds.by_ref() {
        passed.extend(valid);
        match fault {
            Some(fault) if !doubtful => return Some(fault),
            Some(fault) if suspects.iter().all(|known| known.span != fault.span) => suspects.push(fault),
            _ => {}
        }
    }
    warn_if_cut_short(&worlds, rule.it.definition.head(), "the types", messages);
    suspects.into_iter().find(|fault| !passed.contains(&fault.span) && worlds.is_complete())
}

fn replace<'p>(world: &mut World<'p>, rule: &'p Rule, root: NodeId, frame: &mut Frame<'p>) -> Flow<'p, ()> {
    let replacement = world.rewrite(rule, frame)?;
    let results = world.graph.node(root).results.clone();
    let pairs = results.items().into_iter().flatten().zip(replacement.items().into_iter().flatten());
    for (old, new) in pairs {
        let [old, new] = [old, new].map(|value| {
            let ty = world.as_type(value);
            world.built_type(frame, ty)
        });
        // Where an op may broadcast, the driver casts a compatible tensor and refuses any other.
        let is_cast = |world: &mut World| {
            rule.root.laws.contains(&crate::ops::Law::Broadcasts)
                && world.is_in(new.shape, in_container(Container::Tensor))
        };
        if !(world.same(old.element, new.element) && (world.same(old.shape, new.shape) || is_cast(world))) {
            let [old, new] = world.examples([old, new]);
            let message = format!(
                "the replacement can have the type {new} where the result of `{}` has {old}",
                rule.root.name
            );
            return Err(Stop::Fault(Fault { span: rule.result, message }));
        }
    }
    world.passed.push(rule.result);
    Ok(())
}
