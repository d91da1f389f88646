//! From tensors to buffers.

use super::Step::{self, Own};
use crate::{Result, ffi, signature};
use downhaul_driver::{Op, tools};
use melior::ir::Module;

/// Ends with one linalg.generic for each group of fused ops.
pub(super) const FUSION: &[Step] = &[Own(fuse)];

fn fuse(module: &mut Module) -> Result<()> {
    ffi::fuse_elementwise(module);
    tools::run_pipeline(module, "cse", "")?;
    ffi::unshare_inits(module);
    Ok(())
}

/// A program without tensors manages its own memory, and is left as it is.
pub(super) fn bufferize(module: &mut Module) -> Result<()> {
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
