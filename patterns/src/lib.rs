//! Downhaul's rule library: one module for each dialect and pass in `rules/`, and the helpers that those call.

// Generated code names the crate that users depend on, which re-exports the driver.
extern crate downhaul_driver as downhaul;

mod constants;
mod indexing;
mod placement;
mod sizes;

use constants::*;
use indexing::*;
use placement::*;
use sizes::*;

downhaul_macros::include_rules!("../rules/library.haul");

/// Every dialect that the library declares.
pub static DIALECTS: [&downhaul::dialect::Dialect; 4] =
    [&chlo::DIALECT, &mhlo::DIALECT, &sdy::DIALECT, &stablehlo::DIALECT];

/// Every pass of the library.
pub static PASSES: &[&downhaul::Pass] = &[
    &arith_expand::PASS,
    &chlo_legalize_to_high_level_mhlo::PASS,
    &chlo_legalize_to_hlo::PASS,
    &chlo_legalize_to_stablehlo::PASS,
    &convert_arith_to_llvm::PASS,
    &convert_basic_math_to_llvm::PASS,
    &convert_gpu_kernels::PASS,
    &convert_math_to_llvm::PASS,
    &convert_math_to_nvvm::PASS,
    &convert_math_to_rocdl::PASS,
    &copy_in_kernels::PASS,
    &expand_atomics::PASS,
    &expand_bf16::PASS,
    &expand_complex::PASS,
    &expand_division::PASS,
    &expand_math::PASS,
    &expand_tanh::PASS,
    &expose_index_truncation::PASS,
    &flatten_elementwise::PASS,
    &hlo_legalize_to_stablehlo::PASS,
    &launch_parallel_loops::PASS,
    &outline_device_functions::PASS,
    &stablehlo_legalize_to_linalg::PASS,
    &store_booleans_as_bytes::PASS,
    &tosa_to_linalg::PASS,
    &wrap_serial_kernels::PASS,
];
