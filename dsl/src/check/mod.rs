//! What must hold of rules beyond their being well formed.

mod coverage;
pub(crate) mod pipeline;
mod reachability;
mod termination;
mod typing;

pub(crate) use termination::ENDLESS;

use crate::{
    Error, Span,
    model::{Budget, Paths, Plan},
    typed::{Pass, Program},
};
use rayon::prelude::*;

/// The steps that all checks of one compilation may take together.
const BUDGET: usize = 400_000_000;

/// What a main thread has, which is enough for rules at every limit.
const STACK_BYTES: usize = 8 << 20;

pub(crate) fn budget() -> Budget {
    Budget::new(BUDGET)
}

/// Unless the program `is_whole`, rules with mistakes are missing from it, and would leave gaps in coverage.
pub(crate) fn check<'p>(
    program: &'p Program,
    passes: impl Iterator<Item = &'p Pass>,
    is_whole: bool,
) -> Vec<Error> {
    let (budget, passes) = (budget(), Vec::from_iter(passes));
    let check_pass = |&pass: &&Pass| {
        let (plan, mut messages) = (Plan::new(program, pass, &budget), Vec::new());
        typing::check(&plan, &mut messages);
        reachability::check(&plan, &mut messages);
        termination::check(&plan, &mut messages);
        if is_whole {
            coverage::check(&plan, &mut messages);
        }
        messages
    };
    let in_parallel = || passes.par_iter().with_max_len(1).flat_map_iter(check_pass).collect();
    if rayon::current_thread_index().is_some() {
        return in_parallel();
    }
    // Rayon's global pool has small stacks, and its threads would outlive a macro.
    let pool = || rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().ok();
    match (passes.len() > 1).then(pool).flatten() {
        Some(pool) => pool.install(in_parallel),
        None => passes.iter().flat_map(check_pass).collect(),
    }
}

fn warn_if_cut_short<F>(paths: &Paths<F>, span: Span, what: &str, messages: &mut Vec<Error>) {
    if paths.was_cut_short() {
        messages.push(Error::warning(
            span,
            format!("there are too many cases here to check {what} in all of them"),
        ));
    }
}
