//! Poison that a replacement adds. The machine computes some number for it, so the results do not show it.

use super::{
    defined::{Values, keeps_promises},
    inputs::Domain,
    program::{Attribute, Operation, Program, list},
};
use std::collections::HashSet;

/// The flags that give poison where they do not hold.
const PROMISES: [&str; 5] = ["nsw", "nuw", "isExact", "nnan", "ninf"];

/// Whether poison in an element of any operand reaches a result. With several results, it reaches each.
fn passes_poison_on(op: &Operation) -> bool {
    ["arith", "math", "index"].contains(&op.dialect()) && op.mnemonic() != "select"
}

fn can_give_poison(op: &Operation) -> bool {
    op.flags().next().is_some() || op.operands.iter().any(|(_, domain)| *domain != Domain::Any)
}

/// The replacement with only the promises and the ranges of shifts whose poison is certain to reach a result. `None`
/// if there are none.
pub(super) fn sources(mut program: Program) -> Option<Program> {
    let mut reaching: HashSet<_> = program.results.iter().copied().collect();
    let mut counted = HashSet::new();
    for op in program.body.iter().rev().filter(|op| passes_poison_on(op)) {
        if op.results.iter().any(|result| reaching.contains(result)) {
            reaching.extend(op.operands.iter().map(|&(value, _)| value));
            counted.insert(op.results[0]);
        }
    }
    program.edit(&|op| {
        let counts = op.results.first().is_some_and(|result| counted.contains(result));
        for (_, attribute) in &mut op.attributes {
            if let Attribute::Flags(flags, _) = attribute {
                flags.retain(|flag| counts && PROMISES.contains(&flag.as_str()));
            }
        }
        // A division by zero stops the program.
        let others = op.operands.iter_mut().filter(|(_, domain)| !counts || *domain == Domain::NonZero);
        others.for_each(|(_, domain)| *domain = Domain::Any);
    });
    program.body.iter().any(can_give_poison).then_some(program)
}

/// Why a result of such a program is poison, if one is.
pub(super) fn cause(program: &Program, values: &Values) -> Option<String> {
    let op = program.body.iter().find(|op| can_give_poison(op) && !keeps_promises(program, op, values))?;
    let is_in_range = op.operands.iter().all(|(value, domain)| domain.holds(&values[value].numbers));
    let fault = match is_in_range {
        true => format!("breaks a promise of its flags ({})", list(op.flags()).replace("isExact", "exact")),
        false => "shifts by its width or more".to_owned(),
    };
    Some(format!("the result is poison: `{}` {fault}", op.name))
}
