//! The passes that take a program from tensors to the LLVM dialect.

mod buffers;
mod cpu;
mod gpu;
mod inline;
mod linalg;
mod llvm;

pub(crate) use inline::inline;

use crate::{Machine, Result, failure};
use downhaul_driver::{Pass, TargetKind, tools};
use melior::ir::Module;

enum Step {
    /// A pass of the rule library, with its options.
    Rules(&'static Pass, &'static str),
    /// MLIR's own passes.
    Mlir(&'static str),
    /// A structural step that MLIR has no pass for.
    Own(fn(&mut Module) -> Result<()>),
    /// One that depends on the chip.
    ForMachine(fn(&mut Module, &Machine) -> Result<()>),
}

use Step::{ForMachine, Mlir, Own, Rules};

/// Splits a program for a GPU into kernels, and functions of the host that only launch them.
pub(crate) fn to_kernels(module: &mut Module, machine: &Machine) -> Result<()> {
    run(gpu::to_kernels(), module, machine)
}

/// To the LLVM dialect: a program for the CPU, or the kernels of one for a GPU.
pub(crate) fn lower(module: &mut Module, machine: &Machine) -> Result<()> {
    let kind = machine.target().kind();
    run(if kind == TargetKind::Cpu { cpu::steps() } else { gpu::to_llvm(kind) }, module, machine)
}

/// The library's passes in a target's pipeline, in order, each with its options.
pub fn rule_passes(kind: TargetKind) -> Vec<(&'static Pass, &'static str)> {
    let steps =
        if kind == TargetKind::Cpu { cpu::steps() } else { [gpu::to_kernels(), gpu::to_llvm(kind)].concat() };
    let rules = |step: &Step| if let &Rules(pass, options) = step { Some((pass, options)) } else { None };
    steps.into_iter().flatten().filter_map(rules).collect()
}

fn run(steps: Vec<&[Step]>, module: &mut Module, machine: &Machine) -> Result<()> {
    for step in steps.into_iter().flatten() {
        match step {
            Rules(pass, options) => {
                let set =
                    pass.patterns(options, machine.target()).map_err(|error| failure(error.to_string()))?;
                set.apply(module)?;
            }
            Mlir(passes) => drop(tools::run_pipeline(module, passes, "")?),
            Own(step) => step(module)?,
            ForMachine(step) => step(module, machine)?,
        }
    }
    tools::verify(module)
}
