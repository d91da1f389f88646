//! Turns loop nests over buffers into kernels: functions over a range of steps, which the runtime can hand to
//! threads. Their innermost loops are scalar and in a form that LLVM vectorises, except in matrix products.
//! MLIR outlines only for OpenMP's runtime and for GPUs.

mod across;
mod axis;
mod blocks;
mod chip;
mod flatten;
mod launch;
mod loops;
mod parallel;
mod prefetch;
mod product;
mod rows;
mod schedule;
mod single;
mod split;
mod stages;
mod transpose;
mod turned;
mod vectors;

pub(super) use chip::Cpu;
pub(super) use flatten::Flatten;

use super::{apply, cache::KernelCache};
use crate::{Machine, Result};
use melior::ir::Module;

/// Makes a register-tiled kernel of each matrix product.
pub(crate) fn tile_products(module: &mut Module, machine: &Machine) -> Result<()> {
    apply([product::TileProduct { cache: KernelCache::default(), chip: Cpu::of(machine) }], module)
}

/// Makes one kernel of each group of linalg.generic ops that fusion has marked.
pub(crate) fn outline_fusions(module: &mut Module, machine: &Machine) -> Result<()> {
    apply([rows::OutlineFusion { cache: KernelCache::default(), chip: Cpu::of(machine) }], module)
}

/// Makes a kernel of each reduction whose terms threads must share out.
pub(crate) fn split_reductions(module: &mut Module, machine: &Machine) -> Result<()> {
    apply([split::SplitReduction { cache: KernelCache::default(), chip: Cpu::of(machine) }], module)
}

/// Makes a tiled kernel of each elementwise op whose inputs lie across its output, and of such reductions.
pub(crate) fn tile_transposes(module: &mut Module, machine: &Machine) -> Result<()> {
    let chip = Cpu::of(machine);
    apply([transpose::TileTranspose { cache: KernelCache::default(), chip }], module)?;
    apply([across::ReduceAcross { cache: KernelCache::default(), chip }], module)
}

/// Makes one loop of each linalg.generic that goes through its buffers in order.
pub(crate) fn flatten(module: &mut Module) -> Result<()> {
    apply([Flatten], module)
}

/// Makes a kernel of each linalg.generic whose maps only pick loops.
pub(crate) fn outline_generics(module: &mut Module, machine: &Machine) -> Result<()> {
    apply([single::OutlineGeneric { cache: KernelCache::default(), chip: Cpu::of(machine) }], module)
}

/// Makes a kernel of each large scf.parallel.
pub(crate) fn outline_parallel_loops(module: &mut Module) -> Result<()> {
    apply([parallel::OutlineParallel::default()], module)
}
