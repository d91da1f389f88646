//! MLIR's lowering of scf.index_switch looks at only 32 bits of the index and of each case.

use super::sizes::{equal, index};
use crate::Result;
use downhaul_driver::{PatternSet, prelude::*};
use melior::ir::Module;

const NUMBERED: &str = "downhaul.numbered";

/// Has each switch choose by the position of the matching case, which is a small number.
pub(super) fn number_cases(module: &mut Module) -> Result<()> {
    let mut set = PatternSet::new();
    set.add(NumberCases);
    set.apply(module).map(drop)
}

struct NumberCases;

impl Pattern for NumberCases {
    fn rule(&self) -> Rule {
        Rule::new("NumberCases", "scf.index_switch")
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        ensure(!op.attr(NUMBERED).is_present(), "its cases are numbered already")?;
        let ([chosen], cases) = (exactly(op.operands())?, op.attr("cases").as_ints().unwrap_or_default());
        let (positions, mut found) = (Vec::from_iter(0..cases.len() as i64), index(rw, -1)?);
        for (&position, case) in positions.iter().zip(cases) {
            let operands = [equal(rw, chosen, index(rw, case)?)?, index(rw, position)?, found];
            found = rw.op("arith.select").operands(operands).result(found.ty())?;
        }
        let switch = rw
            .op("scf.index_switch")
            .attr("cases", rw.i64_array(&positions))
            .attrs(rw.dictionary([(NUMBERED, rw.unit(true))]));
        rw.replace(
            switch
                .operands([found])
                .regions(Vec::from_iter(op.regions()))
                .result_list(Vec::from_iter(op.result_types()))?,
        )
    }
}
