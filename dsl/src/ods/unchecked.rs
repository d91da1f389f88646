//! Lists what the verifier of a user's dialect leaves to C++.

use crate::typed::Dialect;
use downhaul_schema::{Constraint, Trait};
use std::collections::{BTreeMap, BTreeSet};

const WIDTH: usize = 100;

/// Each constraint, trait and verifier once, and under it the ops, types and attributes that have it.
pub(crate) fn unchecked(dialect: &Dialect) -> String {
    let mut users = BTreeMap::<String, BTreeSet<String>>::new();
    for op in &dialect.ops {
        let form = &op.form;
        let groups = [form.operands, form.results, form.regions, form.successors].into_iter().flatten();
        let constraints = (groups.filter_map(|group| group.constraint))
            .chain(form.attributes.iter().filter_map(|attribute| attribute.constraint))
            .chain(form.conditions.iter().copied());
        let traits = form.traits.iter().filter_map(|found| match found {
            Trait::Unchecked(field @ ("hasVerifier" | "hasRegionVerifier")) => {
                Some(format!("verifier `{field}`"))
            }
            Trait::Unchecked(name) => Some(format!("trait `{name}`")),
            _ => None,
        });
        for heading in constraints.filter_map(heading).chain(traits) {
            users.entry(heading).or_default().insert(op.def.name.clone());
        }
    }
    for definition in &dialect.definitions {
        for heading in definition.parameters.iter().filter_map(|parameter| heading(parameter.constraint?)) {
            users.entry(heading).or_default().insert(definition.name());
        }
    }
    users.into_iter().map(|(heading, names)| format!("{heading}\n{}", indented(&names))).collect()
}

fn heading(constraint: &Constraint) -> Option<String> {
    let name = if constraint.name.is_empty() { String::new() } else { format!(" `{}`", constraint.name) };
    let summary = constraint.summary.split_whitespace().collect::<Vec<_>>().join(" ");
    let summary = if summary.is_empty() { summary } else { format!(" ({summary})") };
    Some(format!("constraint{name}{summary}: {}", constraint.code.unknown()?))
}

fn indented(names: &BTreeSet<String>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for name in names {
        match lines.last_mut() {
            Some(line) if line.len() + name.len() < WIDTH => *line += &format!(" {name}"),
            _ => lines.push(format!("    {name}")),
        }
    }
    lines.join("\n") + "\n"
}
