//! The figures of a CPU that its kernels are shaped by.

use super::{across::Across, product::Tiling};
use crate::{
    Machine,
    kernel::{
        fuse::{Chip, Costs},
        fusion::Fusion,
        nest::Nest,
    },
};
use downhaul_driver::Feature;

#[derive(Clone, Copy)]
pub(in crate::kernel) struct Cpu {
    pub vector_registers: i64,
    pub vector_bytes: i64,
    pub has_fma: bool,
    /// The vectors in one step of a stage. More would spill.
    pub side_by_side: i64,
    /// A stage of `n` cycles is taken to lose as much time as handing on `n² / patience` values.
    pub patience: i64,
}

impl Cpu {
    pub(in crate::kernel) fn of(machine: &Machine) -> Self {
        let (vector_registers, vector_bytes) = machine.vector_registers();
        let (side_by_side, patience) = if vector_registers < 32 { (2, 350) } else { (4, 512) };
        let has_fma = machine.target().has(Feature::Fma);
        Self { vector_registers, vector_bytes, has_fma, side_by_side, patience }
    }
}

impl Chip for Cpu {
    fn costs(&self) -> Costs {
        Costs {
            hides_arithmetic: false,
            // Shorter rows do not fill vectors, and longer ones leave the cache.
            shortest_row: 16,
            longest_row: 1 << 16,
            enough_rows: 8,
            longest_lone_row: 1 << 15,
            has_fast_elementwise_rows: true,
        }
    }

    fn packs_factors(&self, nest: &Nest) -> bool {
        Tiling::of(nest, self).is_some()
    }

    /// Threads share out the rows, and each member keeps the loop that LLVM would vectorise.
    fn can_run(&self, fusion: &Fusion) -> bool {
        !fusion.shape.is_empty()
            && fusion.sweeps().all(|member| {
                member.nest.order().pop().is_some_and(|innermost| member.inner_loops.contains(&innermost))
                    && Tiling::of(&member.nest, self).is_none()
                    && Across::of(&member.nest).is_err()
            })
    }
}
