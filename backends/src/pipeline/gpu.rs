//! The GPUs' pipelines.

use super::{
    Step::{self, Mlir, Rules},
    buffers::{FUSION, TO_BUFFERS},
    linalg::TO_LINALG,
    llvm::{TO_BLOCKS, TO_LLVM},
};
use downhaul_driver::TargetKind;
use downhaul_patterns::*;

const GPU_PREPARATION: &[Step] = &[Rules(&chlo_legalize_to_high_level_mhlo::PASS, "preset=gpu")];

const DEVICE_FUNCTIONS: &[Step] = &[Rules(&outline_device_functions::PASS, "")];

const GPU_KERNELS: &[Step] = &[
    Rules(&wrap_serial_kernels::PASS, ""),
    Mlir("convert-linalg-to-parallel-loops"),
    Rules(&launch_parallel_loops::PASS, ""),
    Mlir("canonicalize,gpu-launch-sink-index-computations,gpu-kernel-outlining,cse"),
    Rules(&convert_gpu_kernels::PASS, ""),
];

const NVVM_MATH: &[Step] = &[Rules(&convert_math_to_nvvm::PASS, "")];
const ROCM_MATH: &[Step] = &[Rules(&convert_math_to_rocdl::PASS, "")];

pub(super) fn steps(kind: TargetKind) -> Vec<&'static [Step]> {
    let math = if kind == TargetKind::Nvvm { NVVM_MATH } else { ROCM_MATH };
    vec![
        GPU_PREPARATION,
        TO_LINALG,
        FUSION,
        DEVICE_FUNCTIONS,
        TO_BUFFERS,
        GPU_KERNELS,
        TO_BLOCKS,
        math,
        TO_LLVM,
    ]
}
