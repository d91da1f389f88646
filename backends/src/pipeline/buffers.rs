//! From tensors to buffers.

use super::Step::{self, Mlir, Own, Rules};
use crate::{Result, ffi, signature};
use downhaul_driver::{Op, tools};
use downhaul_patterns::fill_large_splats;
use melior::ir::Module;

/// Ends with one linalg.generic for each group of fused ops.
pub(super) const FUSION: &[Step] =
    &[Own(fuse), Rules(&fill_large_splats::PASS, ""), Mlir("cse"), Own(unshare_inits)];

pub(super) const BUFFERIZE: &str =
    "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map}";

fn fuse(module: &mut Module) -> Result<()> {
    ffi::pin_inits(module);
    ffi::fuse_elementwise(module);
    Ok(())
}

fn unshare_inits(module: &mut Module) -> Result<()> {
    ffi::unshare_inits(module);
    Ok(())
}

/// Must follow bufferization.
pub(super) fn unpin_inits(module: &mut Module) -> Result<()> {
    ffi::unpin_inits(module);
    Ok(())
}

/// A program without tensors manages its own memory, and is left as it is.
pub(super) fn bufferize(module: &mut Module) -> Result<()> {
    let mut has_tensors = false;
    Op::of(module).walk(&mut |op| {
        let (inputs, results) = signature::types_of(op);
        has_tensors |= op.result_types().chain(inputs).chain(results).any(|ty| ty.is_tensor());
    });
    if has_tensors {
        signature::protect_arguments(module);
        let passes = format!("{BUFFERIZE},buffer-deallocation-pipeline,convert-bufferization-to-memref");
        tools::run_pipeline(module, &passes, "")?;
    }
    Ok(())
}
