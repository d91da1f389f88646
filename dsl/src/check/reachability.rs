//! Each rule can fire: some op matches it, and neither is legal nor goes to another rule first.

use crate::{
    Error, Span,
    model::{Placed, Plan, Universe, World},
    typed::{Const, Expr, Function, Rule, Step, Verdict},
    visit::each_expr,
};
use std::collections::HashMap;

/// How many of the winners a message points at.
const MAX_NOTES: usize = 4;

/// The producers and literals that a rule's source names.
fn demands(rule: &Rule) -> Vec<String> {
    let demand = |step: &Step| match step {
        Step::Producer { def, .. } => Some(def.name.clone()),
        Step::Require(Expr::Call(Function::IsLiteral, of), _) => match of[1] {
            Expr::Const(Const::Bool(bit)) => Some(u8::from(bit).to_string()),
            Expr::Const(Const::Int(number)) => Some(number.to_string()),
            Expr::Const(Const::Float(number)) => Some(number.to_string()),
            _ => None,
        },
        _ => None,
    };
    rule.match_steps().iter().filter_map(demand).collect()
}

/// A Rust helper can refuse while the rule builds, and leave the op to the next rule.
fn may_refuse(rule: &Rule) -> bool {
    let mut found = false;
    let is_helper = |part: &Expr| matches!(part, Expr::Call(Function::Helper(_), _));
    each_expr(rule.build_steps(), &mut |expr| found |= expr.any(is_helper));
    found
}

pub(super) fn check<'p>(plan: &'p Plan<'p>, messages: &mut Vec<Error>) {
    // The rules so far on each op, by their first demand. One that demands more than another cannot hide it.
    let mut earlier = HashMap::<(&str, Option<String>), Vec<(Placed<Rule>, Vec<String>)>>::new();
    for &rule in &plan.rules {
        let (root, own) = (rule.it.root.name.as_str(), demands(rule.it));
        if rule.context == 0 {
            let keys = own.iter().cloned().map(Some).chain([None]);
            let rivals = keys.filter_map(|key| earlier.get(&(root, key))).flatten();
            let rivals = rivals.filter(|(_, theirs)| theirs.iter().all(|demand| own.contains(demand)));
            messages.extend(never_fires(plan, rule, &rivals.map(|&(rival, _)| rival).collect::<Vec<_>>()));
        }
        if !may_refuse(rule.it) {
            earlier.entry((root, own.first().cloned())).or_default().push((rule, own));
        }
    }
}

enum Fate<'p> {
    Fires,
    Legal(Span),
    Lost(&'p Rule),
}

fn never_fires<'p>(plan: &'p Plan<'p>, rule: Placed<'p, Rule>, rivals: &[Placed<'p, Rule>]) -> Option<Error> {
    let definition = &rule.it.definition;
    // A guard that is false in some rows of a `foreach` is how those rows go without the rule.
    let is_left_out = |rule: &Rule| {
        rule.definition.routine.enabled.iter().any(|(test, _)| *test == Expr::Const(Const::Bool(false)))
    };
    if is_left_out(rule.it)
        && plan.own_rules().any(|other| other.it.definition.span == definition.span && !is_left_out(other.it))
    {
        return None;
    }
    let run = |world: &mut World<'p>| {
        let root = world.any_op(&rule.it.root)?;
        world.matches(rule, root, false)?;
        Some(match world.verdict(root).filter(|statement| statement.verdict == Verdict::Legal) {
            Some(statement) => Fate::Legal(statement.span),
            None => rivals
                .iter()
                .find(|&&rival| world.matches(rival, root, true).is_some())
                .map_or(Fate::Fires, |rival| Fate::Lost(rival.it)),
        })
    };
    let (mut notes, usual) = (Vec::new(), Universe::of_rule(rule.it));
    for universe in [usual, Universe::WHOLE] {
        let mut worlds = plan.worlds(universe, run);
        for fate in worlds.by_ref() {
            let note = match fate {
                Fate::Fires => return None,
                Fate::Legal(span) => (span, "this makes the op legal, so no rule is tried".to_owned()),
                Fate::Lost(Rule { definition, benefit, .. }) => {
                    let why =
                        if *benefit > rule.it.benefit { "has a higher benefit" } else { "comes earlier" };
                    (definition.head(), format!("`{}` matches too, and {why}", definition.name))
                }
            };
            if notes.len() < MAX_NOTES && !notes.contains(&note) {
                notes.push(note);
            }
        }
        if !worlds.is_complete() {
            return None;
        } else if !notes.is_empty() {
            // Other rules leave it at most types that it does not speak of.
            break;
        }
    }
    let cause = if notes.is_empty() {
        "no op, option setting and target satisfy its source and guard"
    } else {
        "whatever it matches is taken first"
    };
    Some(Error {
        notes,
        ..Error::new(definition.head(), format!("the rule `{}` can never fire: {cause}", definition.name))
    })
}
