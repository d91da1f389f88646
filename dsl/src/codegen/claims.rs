//! The table from which a pass's claims of accuracy are measured.

use crate::{
    check,
    model::{
        Plan,
        claim::{Trial, trials},
    },
    typed::{Pass, Program},
};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

/// One `Claim` for each rule that says `within`.
pub(super) fn claims(program: &Program, pass: &Pass) -> Vec<TokenStream> {
    let budget = check::budget();
    let plan = Plan::new(program, pass, &budget);
    let claim = |rule| {
        let all = trials(&plan, rule);
        let (name, op, ulp) = (
            &rule.definition.name,
            &rule.root.name,
            Literal::f64_unsuffixed(rule.claims.within.unwrap_or_default()),
        );
        let signature = |trial: &Trial| format!("({}) -> {}", trial.operands.join(", "), trial.result);
        let (function, options, takes_scalars) = all
            .first()
            .map_or((&op[..], "", false), |first| (&first.function, &first.options, first.takes_scalars));
        let types = all.iter().filter(|trial| trial.options == options).map(signature);
        quote!(::downhaul::prelude::Claim { rule: #name, op: #op, function: #function, types: &[#(#types),*], takes_scalars: #takes_scalars, options: #options, ulp: #ulp })
    };
    pass.rules().filter(|rule| rule.claims.within.is_some()).map(claim).collect()
}
