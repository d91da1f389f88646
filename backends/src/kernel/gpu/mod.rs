//! The schedules for GPUs. Each turns the nests of one kernel into a gpu.launch, which MLIR then outlines.

mod axis;
mod chip;
mod choices;
mod columns;
mod elementwise;
mod matrix;
mod merge;
mod registers;
mod rows;
mod teams;
mod threads;
mod tiles;
mod transpose;

pub(super) use chip::Gpu;
pub(super) use matrix::factors::read_inside_products;
pub(crate) use matrix::{Family, factors::widen_inside_products};
pub(crate) use merge::merge_equal;

use super::{emit::Emitter, fuse::Chip, fusion::Fusion, parallel::ParallelLoop};
use crate::{Machine, Result};
use downhaul_driver::prelude::*;
use melior::ir::Module;

type Launch = for<'r> fn(&Fusion<'r>, Emitter<'_, 'r>, &Gpu) -> Outcome<()>;

/// A kind of kernel, and the ways to run it. The first that applies does.
pub(super) type Kind = &'static [(&'static str, Launch)];

pub(super) const PRODUCTS: Kind = &[
    ("Attention", matrix::attention::launch),
    ("Matrices", matrix::product::launch),
    ("Tiles", tiles::launch),
];
pub(super) const REDUCTIONS: Kind =
    &[("Choices", choices::launch), ("Columns", columns::launch), ("Rows", rows::launch)];
pub(super) const ELEMENTWISE: Kind =
    &[("Transpose", transpose::launch), ("Elementwise", elementwise::launch)];
const EMPTY: Kind = &[("NoSteps", skip)];
pub(super) const KINDS: &[Kind] = &[EMPTY, PRODUCTS, REDUCTIONS, ELEMENTWISE];

/// Makes a launch of each linalg.generic whose maps only pick loops, together with those that are fused with it.
pub(crate) fn launch_linalg(module: &mut Module, machine: &Machine) -> Result<()> {
    super::apply(Schedule::all(KINDS, machine.target()), module)
}

/// Makes a launch of each outermost scf.parallel.
pub(crate) fn launch_parallel_loops(module: &mut Module, machine: &Machine) -> Result<()> {
    super::apply([LaunchParallel(Gpu::of(machine.target()))], module)
}

#[derive(Clone, Copy)]
pub(super) struct Schedule {
    name: &'static str,
    benefit: i64,
    launch: Launch,
    chip: Gpu,
}

impl Schedule {
    pub(super) fn all(kinds: &[Kind], target: &Target) -> Vec<Self> {
        let schedule = |(benefit, &(name, launch))| Self { name, benefit, launch, chip: Gpu::of(target) };
        (1..).zip(kinds.iter().copied().flatten().rev()).map(schedule).collect()
    }
}

fn ensure_on_host(op: Op) -> Outcome<()> {
    let is_nested = ["scf.parallel", "gpu.launch", "gpu.module"].into_iter().any(|outer| op.is_inside(outer));
    ensure(!is_nested, "the op already runs on one thread")
}

impl Pattern for Schedule {
    fn rule(&self) -> Rule {
        Rule::new(self.name, "linalg.generic").benefit(self.benefit)
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        ensure_on_host(op)?;
        let fusion = Fusion::ending_with(op, rw, |fusion| self.chip.can_run(fusion))?;
        ensure(fusion.members.iter().all(chip::has_scalar_elements), "an element is no scalar")?;
        (self.launch)(&fusion, Emitter::outside(rw), &self.chip)?;
        fusion.ops().into_iter().filter(|&member| member != op).try_for_each(|member| rw.absorb(member))?;
        rw.replace([])
    }
}

fn skip(fusion: &Fusion, _: Emitter, _: &Gpu) -> Outcome<()> {
    ensure(fusion.row_count() == 0 || fusion.row_length() == 0, "the loops may have steps")
}

/// Neighbouring threads take neighbouring steps of the last loop.
#[derive(Clone, Copy)]
pub(super) struct LaunchParallel(pub Gpu);

impl Pattern for LaunchParallel {
    fn rule(&self) -> Rule {
        Rule::new("LaunchParallel", "scf.parallel")
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        ensure_on_host(op)?;
        let (parallel, emit) = (ParallelLoop::of(op)?, Emitter::outside(rw));
        let counts = parallel.counts(emit)?;
        let total = emit.product(&counts)?;
        self.0.launch(emit, total, 1, |grid| {
            grid.each_item(emit, total, |flat| parallel.apply(emit, &emit.split(flat, &counts)?))
        })?;
        rw.replace([])
    }
}
