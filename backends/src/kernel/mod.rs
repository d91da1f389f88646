//! The kernel layer: what a kernel computes is described once, and each target has only a schedule for it.
//!
//! | part | modules |
//! |---|---|
//! | the description | `nest` (loops, maps and body), `fusion` (the nests of one kernel), `expression`, `product`, `factors`, `parallel`, `buffers` |
//! | which nests share a kernel | `fuse`, with the cost model in `fuse::cost` |
//! | the schedules | `cpu` and `gpu`, each with its chip's figures in `chip`; `flags` makes passes of some |
//! | what both build with | `emit`, `sums`, `cache` |

mod buffers;
mod cache;
pub(crate) mod cpu;
mod emit;
mod expression;
mod factors;
mod flags;
mod fuse;
mod fusion;
pub(crate) mod gpu;
mod nest;
mod parallel;
mod product;
mod sums;

pub use flags::PASSES;

use crate::{Machine, Result};
use downhaul_driver::{Op, Pattern, PatternSet, TargetKind};
use fuse::Chip;
use melior::ir::Module;

fn apply(patterns: impl IntoIterator<Item = impl Pattern + 'static>, module: &mut Module) -> Result<()> {
    let mut set = PatternSet::new();
    set.local(|set| patterns.into_iter().for_each(|pattern| set.add(pattern)));
    set.apply(module).map(drop)
}

fn chip_of(machine: &Machine) -> Box<dyn Chip> {
    match machine.target().kind() {
        TargetKind::Cpu => Box::new(cpu::Cpu::of(machine)),
        _ => Box::new(gpu::Gpu::of(machine.target())),
    }
}

/// The first half of fusion: moves elementwise ops into the bodies of their users.
pub(crate) fn fuse_elements(module: &mut Module, machine: &Machine) -> Result<()> {
    fuse::elements(module, &*chip_of(machine));
    if machine.target().kind() != TargetKind::Cpu {
        gpu::read_inside_products(module, &gpu::Gpu::of(machine.target()));
    }
    Ok(())
}

/// The second half: gathers and marks the ops that go through each row together.
pub(crate) fn fuse_rows(module: &mut Module, machine: &Machine) -> Result<()> {
    fuse::rows(module, &*chip_of(machine));
    Ok(())
}

/// Whether the op shares its kernel with others.
pub(crate) fn is_fused(op: Op) -> bool {
    op.attr(fusion::MARK).is_present()
}
