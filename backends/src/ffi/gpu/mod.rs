//! The GPU drivers, and what the simulator needs to run device code in this process.

mod cuda;
mod heap;
mod hip;
mod instrument;
mod threads;

pub(crate) use cuda::Cuda;
pub(crate) use heap::Heap;
pub(crate) use hip::Hip;
pub(crate) use instrument::ForeignCall;
pub(crate) use threads::{Access, Hardware, Object, Program, Thread};

use std::ffi::{CStr, c_char, c_void};

const WITHOUT_A_GPU: &str = "`downhaul run --simulate` needs no GPU";

/// A driver takes a pointer to each of a kernel's arguments, and only reads through them.
fn argument_pointers(arguments: &[u64]) -> Vec<*mut c_void> {
    arguments.iter().map(|argument| std::ptr::from_ref(argument).cast_mut().cast()).collect()
}

/// The text that a driver has written into this room.
fn written_text(room: &[u8]) -> String {
    CStr::from_bytes_until_nul(room).unwrap_or_default().to_string_lossy().into_owned()
}

/// A driver's description of an error, which may be null.
fn description(text: *const c_char) -> String {
    if text.is_null() {
        "unknown error".to_owned()
    } else {
        live!(CStr::from_ptr(text)).to_string_lossy().into_owned()
    }
}
