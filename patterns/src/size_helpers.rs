//! Helpers that the checks of sizes and the lowering of views need.

use downhaul::prelude::*;

/// A memref of the same rank and elements, whose sizes, strides and offset are all dynamic.
pub(crate) fn fully_dynamic<'r>(ir: &Ir<'r>, buffer: Type<'r>) -> Outcome<Type<'r>> {
    let dynamic = vec![Type::DYNAMIC; buffer.shape()?.len()];
    buffer.elem().memref(&dynamic, ir.strided_layout(&dynamic, Type::DYNAMIC), Attr::ABSENT)
}
