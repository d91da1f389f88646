//! The transformations of linalg in the C++ shim.

use melior::ir::Module;
use mlir_sys::MlirModule;

unsafe extern "C" {
    fn dh_fuse_elementwise(module: MlirModule);
    fn dh_unshare_inits(module: MlirModule);
}

/// Fuses each elementwise linalg.generic into its user, unless that would compute an element more than once.
pub(crate) fn fuse_elementwise(module: &mut Module) {
    live!(dh_fuse_elementwise(module.to_raw()));
}

/// Gives each linalg op empty or filled initial tensors of its own.
pub(crate) fn unshare_inits(module: &mut Module) {
    live!(dh_unshare_inits(module.to_raw()));
}
