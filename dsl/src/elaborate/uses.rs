//! What follows from passes that use each other.

use crate::{
    Error,
    typed::{Member, Pass, Use},
};
use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use std::collections::HashSet;

/// Passes that use others twice over can multiply without end.
const MAX_USES: usize = 1000;

fn uses(pass: &Pass) -> impl Iterator<Item = &Use> {
    pass.members.iter().filter_map(|member| if let Member::Use(used) = member { Some(used) } else { None })
}

/// Finds the passes that convert types. One whose uses go in a circle or are too many loses them, so that whatever
/// follows uses later comes to an end.
pub(super) fn follow_uses(passes: &mut [Pass]) -> Vec<Error> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = passes.iter().map(|_| graph.add_node(())).collect();
    for (pass, &user) in passes.iter().zip(&nodes) {
        graph.extend_with_edges(uses(pass).map(|used| (user, nodes[used.index])));
    }
    // How many uses each pass has in all; `None` after a mistake. A pass comes after those that it uses.
    let (mut totals, mut errors) = (vec![None; passes.len()], Vec::new());
    for group in kosaraju_scc(&graph) {
        let circle: HashSet<_> = group.iter().map(|node| node.index()).collect();
        for index in group.iter().map(|node| node.index()) {
            let pass = &passes[index];
            let circular = uses(pass).filter(|used| circle.contains(&used.index));
            errors.extend(
                circular.map(|used| Error::new(used.span, format!("pass `{}` uses itself", used.pass))),
            );
            let total: Option<usize> = uses(pass).map(|used| Some(1 + totals[used.index]?)).sum();
            if total > Some(MAX_USES) {
                let message = format!(
                    "pass `{}` uses more than {MAX_USES} passes, directly or through others",
                    pass.name
                );
                errors.push(Error::new(pass.span, message));
            }
            totals[index] = total.filter(|&total| total <= MAX_USES);

            let converts_types = uses(pass).any(|used| passes[used.index].converts_types)
                || pass.members.iter().any(|member| matches!(member, Member::TypeRule(_)));
            let is_local = pass.members.iter().all(|member| match member {
                Member::Rule(rule) => rule.definition.routine.is_local(),
                Member::Legality { test, .. } => test.is_local(),
                Member::Use(used) => passes[used.index].is_local,
                // A type leads to no op.
                Member::TypeRule(_) | Member::ConvertInPlace(_) => true,
            });
            (passes[index].converts_types, passes[index].is_local) = (converts_types, is_local);
            passes[index]
                .members
                .retain(|member| totals[index].is_some() || !matches!(member, Member::Use(_)));
        }
    }
    errors
}
