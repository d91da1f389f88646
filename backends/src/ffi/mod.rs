//! The only module that calls LLVM's and MLIR's C functions.
#![allow(unsafe_code)]

/// Calls an LLVM function whose only preconditions are that its handles are alive and its strings end in 0.
macro_rules! live {
    ($call:expr) => {{
        // SAFETY: each handle belongs to a value that is borrowed here, and each string is a `CStr`.
        unsafe { $call }
    }};
}

mod bf16;
mod build;
mod child;
mod edit;
mod fatal;
mod faults;
mod folds;
mod fusion;
mod generator;
mod guards;
mod hints;
mod instrument;
mod jit;
mod mlir;
mod module;
mod parts;
mod placement;
mod traps;
mod weights;

pub(crate) use build::Linkage;
pub(crate) use child::in_child;
pub(crate) use edit::{Editor, Inserter, block_of, edit, next_op, origin, record_origins, successors};
pub use fatal::on_fatal_error;
pub(crate) use folds::{canonicalize, seal, unseal};
pub(crate) use fusion::{
    Edge, elementwise_to_linalg, fuse_elementwise, pin_inits, unpin_inits, unshare_inits,
};
pub(crate) use generator::Generator;
pub(crate) use hints::LoopHint;
pub(crate) use instrument::ACCESS_CHECK;
pub(crate) use jit::{is_provided, load};
pub(crate) use mlir::{move_before, rename_symbols, retain, set_attr, set_symbol_attributes, translate};
pub(crate) use module::{Context, Function, Module};
pub(crate) use placement::{Placement, Start};
pub use traps::Traps;
pub(crate) use weights::{
    dense_like, in_context_of, is_resource, make_declaration, resource_over, set_value,
};

use llvm_sys::{core::*, error::*, prelude::LLVMMemoryBufferRef};
use std::ffi::{CStr, CString, c_char};

fn present<T>(raw: *mut T) -> Option<*mut T> {
    (!raw.is_null()).then_some(raw)
}

/// Copies a buffer that LLVM has made, and frees it.
fn take_bytes(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: the buffer has this many bytes, and they are copied before it goes.
    let bytes =
        unsafe { std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)) }
            .to_vec();
    live!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// Takes over a string that LLVM allocated.
fn message(raw: *mut c_char) -> String {
    if raw.is_null() {
        return String::new();
    }
    // SAFETY: the string ends in 0, comes from `malloc`, and is not used again.
    unsafe {
        let text = CStr::from_ptr(raw).to_string_lossy().into_owned();
        LLVMDisposeMessage(raw);
        text
    }
}

fn checked(error: LLVMErrorRef) -> crate::Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the error is consumed once, and its text is copied before it is disposed of.
    unsafe {
        let raw = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(raw).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(raw);
        Err(crate::failure(text))
    }
}
