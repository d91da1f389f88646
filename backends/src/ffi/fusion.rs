//! The transformations of linalg in the C++ shim.

use melior::ir::Module;
use mlir_sys::MlirModule;

unsafe extern "C" {
    fn dh_elementwise_to_linalg(module: MlirModule);
    fn dh_fuse_elementwise(module: MlirModule);
    fn dh_pin_inits(module: MlirModule);
    fn dh_unpin_inits(module: MlirModule);
    fn dh_unshare_inits(module: MlirModule);
}

/// Wraps each elementwise op on tensors in a linalg.generic.
pub(crate) fn elementwise_to_linalg(module: &mut Module) {
    live!(dh_elementwise_to_linalg(module.to_raw()));
}

/// Fuses each elementwise linalg.generic into its user, unless that would compute an element more than once.
pub(crate) fn fuse_elementwise(module: &mut Module) {
    live!(dh_fuse_elementwise(module.to_raw()));
}

/// Gives each linalg op empty or filled initial tensors of its own.
pub(crate) fn unshare_inits(module: &mut Module) {
    live!(dh_unshare_inits(module.to_raw()));
}

/// Makes each linalg.generic read the inits that it may not overwrite whole. MLIR's fusion and bufferization drop the
/// contents of an init that the body does not read.
pub(crate) fn pin_inits(module: &mut Module) {
    live!(dh_pin_inits(module.to_raw()));
}

/// Removes the reads that `pin_inits` has added.
pub(crate) fn unpin_inits(module: &mut Module) {
    live!(dh_unpin_inits(module.to_raw()));
}
