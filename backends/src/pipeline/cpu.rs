//! The CPU's pipeline.

use super::{
    Step::{self, Mlir, Own, Rules},
    buffers::{FUSION, TO_BUFFERS},
    linalg::TO_LINALG,
    llvm::{TO_BLOCKS, TO_LLVM},
};
use crate::cpu;
use downhaul_patterns::*;

const CPU_KERNELS: &[Step] = &[
    Rules(&expand_math::PASS, ""),
    Rules(&arith_expand::PASS, ""),
    Rules(&expand_bf16::PASS, "only-in-kernels"),
    Mlir("convert-linalg-to-parallel-loops,cse"),
    Own(cpu::outline_kernels),
];

const CPU_MATH: &[Step] = &[Rules(&convert_math_to_llvm::PASS, "")];

pub(super) fn steps() -> Vec<&'static [Step]> {
    vec![TO_LINALG, FUSION, TO_BUFFERS, CPU_KERNELS, TO_BLOCKS, CPU_MATH, TO_LLVM]
}
