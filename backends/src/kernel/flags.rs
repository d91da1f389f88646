//! Ways into the schedules from the command line.

use super::{
    cpu::Flatten,
    gpu::{ELEMENTWISE, Gpu, KINDS, LaunchParallel, PRODUCTS, REDUCTIONS, Schedule},
};
use downhaul_driver::{OptionError, Pass, Pattern, PatternSet};

/// The passes that `downhaul opt` has beside those of the rule library.
pub static PASSES: &[&Pass] = &[
    &Pass {
        flag: "flatten-elementwise",
        summary: "Makes one loop of a linalg.generic that walks all its buffers in order, so that short rows vectorise too.",
        populate: &|set, _, _| add(set, &[Flatten]),
        ..Pass::PLAIN
    },
    &Pass {
        flag: "launch-contractions",
        summary: "Turns each wide matrix product on buffers into a GPU launch that stages both inputs through shared memory.",
        populate: &|set, _, target| add(set, &Schedule::all(&[PRODUCTS], target)),
        ..Pass::PLAIN
    },
    &Pass {
        flag: "launch-elementwise",
        summary: "Turns each linalg.generic of parallel loops on buffers into a GPU launch with 128-bit accesses.",
        populate: &|set, _, target| add(set, &Schedule::all(&[ELEMENTWISE], target)),
        ..Pass::PLAIN
    },
    &Pass {
        flag: "launch-linalg",
        summary: "Turns each linalg.generic on buffers into a GPU launch, unless its maps do more than pick loops.",
        populate: &|set, _, target| add(set, &Schedule::all(KINDS, target)),
        ..Pass::PLAIN
    },
    &Pass {
        flag: "launch-parallel-loops",
        summary: "Turns each outermost scf.parallel into a GPU launch.",
        populate: &|set, _, target| add(set, &[LaunchParallel(Gpu::of(target))]),
        ..Pass::PLAIN
    },
    &Pass {
        flag: "launch-reductions",
        summary: "Turns each reduction on buffers, such as a sum of rows or columns or an argmax, into GPU launches.",
        populate: &|set, _, target| add(set, &Schedule::all(&[REDUCTIONS], target)),
        ..Pass::PLAIN
    },
];

fn add(set: &mut PatternSet, patterns: &[impl Pattern + Copy + 'static]) -> Result<(), OptionError> {
    set.local(|set| patterns.iter().for_each(|&pattern| set.add(pattern)));
    Ok(())
}
