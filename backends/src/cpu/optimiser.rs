//! What LLVM does to a program for the CPU before it generates code.

use super::glue::Kernels;
use crate::{
    Result,
    ffi::{self, Generator},
};
use downhaul_driver::Op;
use melior::ir::Module;
use std::collections::HashSet;

/// What LLVM's `default<O3>` gains on kernels comes from these, in a third of its time.
const PASSES: [&str; 2] = [
    "function(instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),loop-vectorize)",
    "function(loop-unroll<O2;no-partial;no-runtime;no-peeling>,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)",
];

/// The steps that need the whole program. The launches call the function named `runner`.
pub(super) fn prepare(
    code: &mut ffi::Module,
    kernels: &Kernels,
    runner: &str,
    generator: &Generator,
) -> Result<()> {
    code.verify()?;
    generator.guard(code)?;
    generator.run(code, "function(dce,simplifycfg)")?;
    kernels.define(code, runner);
    generator.run(code, "deadargelim,globaldce")
}

/// The steps that take one function at a time.
#[derive(Clone, Copy)]
pub(super) struct Optimiser {
    mentions_bf16: bool,
}

impl Optimiser {
    pub(super) fn of(module: &Module) -> Self {
        let mut elements = HashSet::new();
        Op::of(module)
            .walk(&mut |op| elements.extend(op.result_types().chain(op.operand_types()).map(|ty| ty.elem())));
        Self { mentions_bf16: elements.iter().any(|ty| ty.is_bf16()) }
    }

    pub(super) fn run(self, code: &mut ffi::Module, generator: &Generator) -> Result<()> {
        // By default LLVM holds back from 512-bit registers.
        code.functions()
            .filter(|function| function.has_body())
            .for_each(|function| function.set_attribute("prefer-vector-width", "512"));
        if self.mentions_bf16 {
            code.move_bf16_as_integers();
            // InstCombine would follow a cast back to bf16 before it sees that another undoes it.
            generator.run(code, "function(instsimplify,dce)")?;
        }
        generator.optimise(code, &PASSES)?;
        if self.mentions_bf16 {
            code.link(generator.adopt(code.context().parse("bf16.ll", include_bytes!("bf16.ll"))?))?;
        }
        Ok(())
    }
}
