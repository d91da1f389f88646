//! What must hold of rules beyond their being well formed.

mod coverage;
pub(crate) mod pipeline;
mod reachability;
mod termination;
mod typing;

use crate::{
    Error, Span,
    model::{Plan, Worlds},
    typed::{Pass, Program},
};
use std::cell::Cell;

/// The steps that all checks of one compilation may take together.
const BUDGET: usize = 400_000_000;

pub(crate) fn budget() -> Cell<usize> {
    Cell::new(BUDGET)
}

/// Unless the program `is_whole`, rules with mistakes are missing from it, and would leave gaps in coverage.
pub(crate) fn check<'p>(
    program: &'p Program,
    passes: impl Iterator<Item = &'p Pass>,
    is_whole: bool,
) -> Vec<Error> {
    let (budget, mut messages) = (budget(), Vec::new());
    for pass in passes {
        let plan = Plan::new(program, pass, &budget);
        typing::check(&plan, &mut messages);
        reachability::check(&plan, &mut messages);
        termination::check(&plan, &mut messages);
        if is_whole {
            coverage::check(&plan, &mut messages);
        }
    }
    messages
}

fn warn_if_cut_short<F>(worlds: &Worlds<F>, span: Span, what: &str, messages: &mut Vec<Error>) {
    if worlds.was_cut_short() {
        messages.push(Error::warning(
            span,
            format!("there are too many cases here to check {what} in all of them"),
        ));
    }
}
