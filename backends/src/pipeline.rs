//! The passes that take a program from tensors to the LLVM dialect.

use crate::{Machine, Result, cpu, failure, signature};
use downhaul_driver::{Op, Pass, PatternSet, TargetKind, tools};
use downhaul_patterns::*;
use melior::ir::Module;

enum Step {
    /// A pass of the rule library, with its options.
    Rules(&'static Pass, &'static str),
    /// MLIR's own passes.
    Mlir(&'static str),
    /// A structural step that MLIR has no pass for.
    Own(fn(&mut Module) -> Result<()>),
}

use Step::{Mlir, Own, Rules};

const GPU_PREPARATION: &[Step] = &[Rules(&chlo_legalize_to_high_level_mhlo::PASS, "preset=gpu")];

/// Ends with one linalg.generic for each group of fused ops.
const TO_LINALG: &[Step] = &[
    Rules(&stablehlo_legalize_to_linalg::PASS, ""),
    Rules(&tosa_to_linalg::PASS, ""),
    Own(reject_unlowered),
    Rules(&expose_index_truncation::PASS, ""),
    Mlir("convert-elementwise-to-linalg,linalg-fuse-elementwise-ops,cse"),
    Rules(&expand_complex::PASS, ""),
    Rules(&expand_atomics::PASS, ""),
];

const TO_BUFFERS: &[Step] =
    &[Own(bufferize), Rules(&copy_in_kernels::PASS, ""), Rules(&flatten_elementwise::PASS, "")];

const CPU_KERNELS: &[Step] = &[
    Rules(&expand_math::PASS, ""),
    Rules(&arith_expand::PASS, ""),
    Rules(&expand_bf16::PASS, "only-in-kernels"),
    Mlir("convert-linalg-to-parallel-loops,cse"),
    Own(cpu::outline_kernels),
];

const DEVICE_FUNCTIONS: &[Step] = &[Rules(&outline_device_functions::PASS, "")];

const GPU_KERNELS: &[Step] = &[
    Rules(&wrap_serial_kernels::PASS, ""),
    Mlir("convert-linalg-to-parallel-loops"),
    Rules(&launch_parallel_loops::PASS, ""),
    Mlir("canonicalize,gpu-launch-sink-index-computations,gpu-kernel-outlining,cse"),
    Rules(&convert_gpu_kernels::PASS, ""),
];

const TO_BLOCKS: &[Step] =
    &[Mlir("convert-vector-to-scf,expand-strided-metadata,lower-affine,convert-scf-to-cf")];

const CPU_MATH: &[Step] = &[Rules(&convert_math_to_llvm::PASS, "")];
const NVVM_MATH: &[Step] = &[Rules(&convert_math_to_nvvm::PASS, "")];
const ROCM_MATH: &[Step] = &[Rules(&convert_math_to_rocdl::PASS, "")];

const TO_LLVM: &[Step] = &[
    Rules(&convert_arith_to_llvm::PASS, ""),
    Mlir("convert-vector-to-llvm,convert-complex-to-llvm,finalize-memref-to-llvm,convert-index-to-llvm"),
    Mlir("convert-func-to-llvm,convert-cf-to-llvm,convert-ub-to-llvm"),
    // Some of MLIR's conversions build arith ops.
    Rules(&convert_arith_to_llvm::PASS, ""),
    Mlir("reconcile-unrealized-casts"),
    Rules(&store_booleans_as_bytes::PASS, ""),
];

fn steps(kind: TargetKind) -> Vec<&'static [Step]> {
    let math = match kind {
        TargetKind::Nvvm => NVVM_MATH,
        TargetKind::Rocm => ROCM_MATH,
        _ => return vec![TO_LINALG, TO_BUFFERS, CPU_KERNELS, TO_BLOCKS, CPU_MATH, TO_LLVM],
    };
    vec![GPU_PREPARATION, TO_LINALG, DEVICE_FUNCTIONS, TO_BUFFERS, GPU_KERNELS, TO_BLOCKS, math, TO_LLVM]
}

/// Lets ops fuse across calls, and drops the private functions that are left unused.
pub(crate) fn inline(module: &mut Module) -> Result<()> {
    // By default the inliner also canonicalizes, which must wait for `expose_index_truncation`.
    tools::run_pipeline(module, "inline{default-pipeline=},symbol-dce", "").map(drop)
}

pub(crate) fn lower(module: &mut Module, machine: &Machine) -> Result<()> {
    for step in steps(machine.target().kind()).into_iter().flatten() {
        match step {
            Rules(pass, options) => {
                let set =
                    pass.patterns(options, machine.target()).map_err(|error| failure(error.to_string()))?;
                set.apply(module)?;
            }
            Mlir(passes) => drop(tools::run_pipeline(module, passes, "")?),
            Own(step) => step(module)?,
        }
    }
    tools::verify(module)
}

/// Names what cannot be compiled while it still looks as the user wrote it.
fn reject_unlowered(module: &mut Module) -> Result<()> {
    let mut set = PatternSet::new();
    set.illegal(&["tosa", "shape", "sparse_tensor", "quant"]);
    set.illegal_if(&["*"], |op: Op, _| {
        Ok(op.result_types().chain(op.operand_types()).any(|ty| ty.is_tensor() && !ty.is_ranked()))
    });
    set.apply(module).map(drop)
}

/// A program without tensors manages its own memory, and is left as it is.
fn bufferize(module: &mut Module) -> Result<()> {
    const PASSES: &str = "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},\
        buffer-deallocation-pipeline,convert-bufferization-to-memref";
    let mut has_tensors = false;
    Op::of(module).walk(&mut |op| {
        let (inputs, results) = signature::types_of(op);
        has_tensors |= op.result_types().chain(inputs).chain(results).any(|ty| ty.is_tensor());
    });
    if has_tensors {
        signature::protect_arguments(module);
        tools::run_pipeline(module, PASSES, "")?;
    }
    Ok(())
}
