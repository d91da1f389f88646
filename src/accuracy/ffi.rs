//! Calls reference.cpp.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char};

unsafe extern "C" {
    fn dh_reference(
        name: *const c_char,
        is_complex: bool,
        is_double: bool,
        x: *const f64,
        y: *const f64,
        count: usize,
        out: *mut [f64; 2],
    ) -> bool;
}

/// For each number of `x`, or each part of one: the f64 nearest to the function's value, and what that leaves out in
/// units of its last place. `y` has the second arguments.
pub(super) fn reference(
    name: &str,
    is_complex: bool,
    is_double: bool,
    x: &[f64],
    y: &[f64],
) -> Option<Vec<[f64; 2]>> {
    let (name, count) = (CString::new(name).ok()?, x.len().min(y.len()));
    let mut values = vec![[0.0; 2]; count];
    // SAFETY: the name ends in 0, and the function reads `count` numbers of each list and writes as many pairs.
    unsafe {
        dh_reference(name.as_ptr(), is_complex, is_double, x.as_ptr(), y.as_ptr(), count, values.as_mut_ptr())
    }
    .then_some(values)
}
