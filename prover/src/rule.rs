//! From the cases of a rule to its verdict.

use crate::{
    Verdict,
    decide::{Outcome, decide},
    refinement::Refinement,
    solver::{CHECK, Solver},
};
use downhaul_dsl::cases::Case;
use sha2::{Digest, Sha256};
use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

/// Once a type has timed out, wider ones get this share of the time: enough to find a mistake, seldom a proof.
const SHARE_AFTER_TIME_OUT: u32 = 10;
/// After this many time-outs, the other cases count as timed out too.
const MAX_TIME_OUTS: usize = 8;

const MAX_REASONS: usize = 3;

/// The gap in a proof whose replacement has a loose flag that the source lacks.
fn added_flag(refinement: &Refinement) -> Option<String> {
    let (old, new) = (refinement.loose_flags(0), refinement.loose_flags(1));
    new.difference(&old).min().map(|flag| format!("it adds the flag `{flag}`"))
}

fn formulas(case: &Case) -> Result<Refinement<'_>, String> {
    let refinement = Refinement::of(case.lane.as_ref()?)?;
    added_flag(&refinement).filter(|_| refinement.is_trivial()).map_or(Ok(refinement), Err)
}

/// A hash of all that the verdict depends on, and whether it depends on a solver.
pub(crate) fn hash(cases: &[Case]) -> (String, bool) {
    let (mut hash, mut needs_solver) = (Sha256::new(), false);
    for case in cases {
        let formulas = formulas(case).map(|found| {
            needs_solver |= !found.is_trivial();
            let loose = [0, 1].map(|side| found.loose_flags(side).len());
            format!(
                "{} {loose:?} {}",
                found.lane.is_doubtful,
                found.script.search(&found.quick_goal(), CHECK)
            )
        });
        hash.update(format!("{} {} {}\n", case.types, case.is_scalar, formulas.unwrap_or_else(|gap| gap)));
    }
    (hexadecimal(hash), needs_solver)
}

pub(crate) fn hexadecimal(hash: Sha256) -> String {
    hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn widest(case: &Case) -> u32 {
    case.lane.iter().flat_map(|lane| &lane.terms).map(|term| term.element.width).max().unwrap_or(0)
}

/// The verdict on a rule with these cases. Fails only if the solver does, or if there is none where one is needed.
pub fn verdict(cases: &[Case], solver: Option<&Solver>, limit: Duration) -> Result<Verdict, String> {
    let mut order: Vec<_> = cases.iter().collect();
    order.sort_by_key(|case| widest(case));
    let (mut decided, mut gaps, mut time_outs) = (HashMap::new(), Vec::new(), 0);
    for case in order {
        let gap = match formulas(case) {
            Err(gap) => Some(gap),
            Ok(refinement) if refinement.is_trivial() => None,
            Ok(mut refinement) => {
                let key = (
                    refinement.script.search(&refinement.quick_goal(), CHECK),
                    refinement.lane.is_doubtful,
                    refinement.loose_flags(0).len(),
                );
                if !decided.contains_key(&key) {
                    let (solver, limit) = (
                        solver.ok_or("z3 is not installed")?,
                        if time_outs == 0 { limit } else { limit / SHARE_AFTER_TIME_OUT },
                    );
                    let outcome = if time_outs < MAX_TIME_OUTS {
                        decide(case, &mut refinement, solver, limit)?
                    } else {
                        Outcome::TimedOut
                    };
                    time_outs += usize::from(matches!(outcome, Outcome::TimedOut));
                    let gap = match outcome {
                        Outcome::Proved => added_flag(&refinement),
                        Outcome::TimedOut => Some("the solver timed out".to_owned()),
                        Outcome::Refuted(counterexample) => return Ok(Verdict::Refuted(counterexample)),
                        Outcome::Open(gap) => Some(gap),
                    };
                    decided.insert(key.clone(), gap);
                }
                decided[&key].clone()
            }
        };
        gaps.extend(gap.map(|gap| (case, gap)));
    }
    Ok(summary(cases, &gaps))
}

fn summary(cases: &[Case], gaps: &[(&Case, String)]) -> Verdict {
    let mut seen = HashSet::new();
    let all: Vec<_> =
        cases.iter().map(|case| case.types.as_str()).filter(|&types| seen.insert(types)).collect();
    let has_gap = |types: &str, scalar: bool| {
        gaps.iter().any(|(case, _)| case.types == types && (case.is_scalar || !scalar))
    };
    let (open, proved): (Vec<_>, Vec<_>) = all.iter().copied().partition(|types| has_gap(types, false));
    let on_scalars = |types: &&str| {
        cases.iter().any(|case| case.types == *types && case.is_scalar) && !has_gap(types, true)
    };
    let (scalars, open): (Vec<_>, Vec<_>) = open.into_iter().partition(on_scalars);
    let mut reasons: Vec<_> = gaps.iter().map(|(_, gap)| gap.as_str()).collect();
    reasons.sort_unstable();
    reasons.dedup();
    reasons.truncate(MAX_REASONS);
    let reasons = reasons.join("; ").replace(['\t', '\n', '\r'], " ");
    let list =
        |types: &[&str], before: &str| (!types.is_empty()).then(|| format!("{before}{}", types.join(", ")));
    let both = |first: Option<String>, second: Option<String>| {
        first.into_iter().chain(second).reduce(|a, b| format!("{a} and {b}"))
    };
    match both(list(&proved, ""), list(&scalars, "scalars of ")) {
        Some(types) => Verdict::Proved {
            types,
            rest: both(list(&open, ""), list(&scalars, "other shapes of "))
                .map(|rest| format!("{rest}: {reasons}")),
        },
        None => Verdict::NotProved(reasons),
    }
}
