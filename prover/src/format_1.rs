//! Verdict files of format 1. The prover that wrote them overlooked parts of rules, so their verdicts are not believed.
//! But the hash on each line says which formulas the solver answered. Where a rule still comes down to one of those,
//! the answer serves.

use crate::{
    nan,
    permissions::loose_flags,
    refinement::{Reading, Refinement},
    store::hexadecimal,
};
use downhaul_dsl::cases::{Case, Condition, Element, Lane, Quantity, TermKind};
use sha2::{Digest, Sha256};
use std::collections::{HashMap, HashSet};

pub(crate) const HEADER: &str = "# downhaul verdicts, format 1";

/// The fields after the hash and the name of each line, by that hash.
#[derive(Default)]
pub(crate) struct Verdicts(HashMap<String, Vec<String>>);

/// For each formula of one rule, whether it was proved, or else why not.
#[derive(Default)]
pub(crate) struct Answers(HashMap<String, Result<(), String>>);

/// A case as format 1 saw it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct View<'c> {
    types: &'c str,
    is_scalar: bool,
    lane: Result<Lane, String>,
}

/// The lane without the limits on its constants, which counted only for scalars.
fn without_limits(lane: &Lane) -> Lane {
    let is_limit = |condition: &Condition| {
        matches!(*condition, Condition::Compare(_, Quantity::Read(term), _)
        if matches!(lane.terms[term].kind, TermKind::Input { .. }))
    };
    let conditions: Vec<_> =
        lane.conditions.iter().filter(|(condition, _)| !is_limit(condition)).cloned().collect();
    Lane {
        is_over_approximate: lane.is_over_approximate || conditions.len() < lane.conditions.len(),
        conditions,
        ..lane.clone()
    }
}

/// The lane with integers in place of the numbers that it only moves.
fn on_integers(lane: &Lane) -> Option<Lane> {
    let (mut lane, integer) = (nan::only_moves(lane).then(|| lane.clone())?, Element::named("i64")?);
    lane.terms.iter_mut().filter(|term| !term.element.is_int()).for_each(|term| term.element = integer);
    lane.conditions.clear();
    Some(lane)
}

impl<'c> View<'c> {
    fn of(case: &'c Case) -> Self {
        let is_scalar = case.is_scalar();
        let lane = case.lane.clone().map(|lane| if is_scalar { lane } else { without_limits(&lane) });
        Self { types: &case.types, is_scalar, lane }
    }

    fn refinement(&self) -> Result<Refinement<'_>, String> {
        Refinement::of(self.lane.as_ref()?, Reading::Format1)
    }
}

/// An optional attribute that a rule left out made all its cases over-approximate, as the flag says.
fn hash(views: &[(&View, Result<Refinement, String>)], is_over_approximate: bool) -> String {
    let mut hash = Sha256::new();
    for (View { types, is_scalar, .. }, refinement) in views {
        let formula = refinement.as_ref().map_or_else(String::clone, |found| {
            let loose = [0, 1].map(|side| loose_flags(found, side).len());
            format!("{} {loose:?} {}", is_over_approximate || found.lane.is_over_approximate, found.formula())
        });
        hash.update(format!("{types} {is_scalar} {formula}\n"));
    }
    hexadecimal(hash)
}

impl Verdicts {
    pub(crate) fn read<'t>(lines: impl Iterator<Item = &'t str>) -> Self {
        let entry = |line: &str| {
            let mut fields = line.split('\t').map(str::to_owned);
            Some((fields.next()?, fields.skip(1).collect()))
        };
        Self(lines.filter(|line| !line.starts_with('#')).filter_map(entry).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What the file says about the formulas of a rule with these cases on real numbers.
    pub(crate) fn about(&self, real_cases: &[Case]) -> Answers {
        let mut seen = HashSet::new();
        let views: Vec<_> =
            real_cases.iter().map(View::of).filter(|view| seen.insert(view.clone())).collect();
        let views: Vec<_> = views.iter().map(|view| (view, view.refinement())).collect();
        let fields = [false, true]
            .into_iter()
            .find_map(|is_over_approximate| self.0.get(&hash(&views, is_over_approximate)));
        let (proved, reason) = match fields.map_or(&[][..], Vec::as_slice) {
            [verdict, types] if verdict == "proved" => (types.as_str(), None),
            [verdict, types, rest] if verdict == "proved" => {
                (types.as_str(), Some(rest.split_once(": ").map_or("", |it| it.1)))
            }
            [verdict, reason] if verdict == "not proved" => ("", Some(reason.as_str())),
            _ => return Answers::default(),
        };
        let (whole, scalars) = proved.split_once("scalars of ").unwrap_or((proved, ""));
        let lists = |list: &str, types: &str| {
            list.trim_end_matches(" and ").split(", ").any(|listed| listed == types)
        };
        let answer =
            |view: &View| match lists(whole, view.types) || view.is_scalar && lists(scalars, view.types) {
                true => Some(Ok(())),
                // A line that neither lists each type nor says why not has been cut short.
                false => reason.filter(|reason| !reason.is_empty()).map(|reason| Err(reason.to_owned())),
            };
        let mut answers = Answers::default();
        for (view, refinement) in &views {
            let Some(answer) = answer(view) else { return Answers::default() };
            if let Ok(refinement) = refinement {
                let known = answers.0.entry(refinement.formula()).or_insert_with(|| answer.clone());
                *known = known.clone().or(answer);
            }
        }
        answers
    }
}

impl Answers {
    pub(crate) fn answer(&self, lane: &Lane) -> Option<Result<(), String>> {
        (!self.0.is_empty()).then_some(())?;
        let answer =
            |lane: &Lane| self.0.get(&Refinement::of(lane, Reading::Format1).ok()?.formula()).cloned();
        answer(lane).or_else(|| answer(&without_limits(lane))).or_else(|| answer(&on_integers(lane)?))
    }
}
