//! Calls between functions.

use crate::Result;
use downhaul_driver::tools;
use melior::ir::Module;

/// Lets ops fuse across calls, and drops the private functions that are left unused.
pub(crate) fn inline(module: &mut Module) -> Result<()> {
    // By default the inliner also canonicalizes, which must wait for `expose_index_truncation`.
    tools::run_pipeline(module, "inline{default-pipeline=},symbol-dce", "").map(drop)
}
