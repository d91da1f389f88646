//! Keeps a thread inside one op while other threads may change what is around it.
//!
//! Handles cannot leave their thread, and nothing inside an isolated op refers to a value outside it. So the only ways
//! out lead through that op itself, to its parent or its neighbour, and those two ask here.

use super::Op;
use std::{cell::Cell, ffi::c_void, ptr::null_mut};

thread_local! {
    static BOUNDARY: Cell<*mut c_void> = const { Cell::new(null_mut()) };
}

/// Puts the earlier boundary back, also after a panic.
struct Restore(*mut c_void);

impl Drop for Restore {
    fn drop(&mut self) {
        BOUNDARY.set(self.0);
    }
}

impl Op<'_> {
    /// Whether it shares no value with the ops around it.
    pub(crate) fn is_self_contained(self) -> bool {
        self.is_isolated() && self.operands().len() == 0 && self.results().len() == 0
    }

    /// Runs `action` as if this op, which `is_self_contained`, were inside no other.
    pub(crate) fn confine<T>(self, action: impl FnOnce() -> T) -> T {
        let _restore = Restore(BOUNDARY.replace(self.raw.ptr));
        action()
    }

    pub(super) fn is_boundary(self) -> bool {
        BOUNDARY.get() == self.raw.ptr
    }
}
