//! What LLVM does to a program for the CPU before it generates code.

use super::glue::Kernels;
use crate::{
    Machine, Result,
    ffi::{self, Generator},
};
use downhaul_driver::Op;
use melior::ir::Module;
use std::{
    collections::HashSet,
    sync::atomic::{AtomicBool, Ordering},
};

/// What LLVM's `default<O3>` gains on kernels comes from these, in a third of its time.
const PASSES: [&str; 2] = [
    "function(instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),loop-vectorize)",
    "function(loop-unroll<O2;no-partial;no-runtime;no-peeling>,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)",
];

/// Runs `work`. The first time, another thread has LLVM compile something meanwhile, so that loading LLVM's code
/// and filling its tables is done before the program needs them.
pub(super) fn while_warming_up<T>(machine: &Machine, work: impl FnOnce() -> T) -> T {
    static IS_WARM: AtomicBool = AtomicBool::new(false);
    let warm_up = || {
        let (llvm, generator) = (machine.context(), machine.generator()?);
        let mut code = generator.adopt(llvm.parse("warm_up.ll", include_bytes!("warm_up.ll"))?);
        generator.guard(&mut code)?;
        Optimiser { mentions_bf16: false }.run(&mut code, &generator)?;
        generator.object(&code)
    };
    rayon::in_place_scope(|scope| {
        if rayon::current_num_threads() > 1 && !IS_WARM.swap(true, Ordering::Relaxed) {
            // What fails here fails again for the program, which reports it.
            scope.spawn(|_| drop(warm_up()));
        }
        work()
    })
}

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
