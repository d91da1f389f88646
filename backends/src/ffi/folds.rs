//! The C++ shim's limits on what MLIR folds. Each list is names with white space between them.

use super::mlir::text;
use melior::ir::Module;
use mlir_sys::{MlirModule, MlirStringRef};

unsafe extern "C" {
    fn dh_seal(module: MlirModule, dialects: MlirStringRef, exceptions: MlirStringRef);
    fn dh_unseal(module: MlirModule);
    fn dh_canonicalize(module: MlirModule, trusted: MlirStringRef);
}

/// Replaces each op of these dialects that only computes a value, but for the exceptions, with an opaque op.
/// An op on integers of an unusual width stays too.
pub(crate) fn seal(module: &mut Module, dialects: &str, exceptions: &str) {
    live!(dh_seal(module.to_raw(), text(dialects), text(exceptions)));
}

/// Undoes [`seal`].
pub(crate) fn unseal(module: &mut Module) {
    live!(dh_unseal(module.to_raw()));
}

/// As MLIR's canonicalizer, with only the patterns of these names.
pub(crate) fn canonicalize(module: &mut Module, patterns: &str) {
    live!(dh_canonicalize(module.to_raw(), text(patterns)));
}
