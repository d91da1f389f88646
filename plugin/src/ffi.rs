//! What MLIR's plugin loader and `shim/plugin.cpp` call.
#![allow(unsafe_code)]

use crate::load::{HLO, load};
use downhaul_driver::host::Exported;
use std::{
    ffi::{CStr, OsStr, c_char, c_void},
    os::unix::ffi::OsStrExt,
    path::Path,
    ptr::null,
};

downhaul_driver::__link_shared_mlir!();

unsafe extern "C" {
    fn dh_plugin_register_pass();
    fn dh_plugin_register_dialects(registry: *mut c_void);
}

/// MLIR's `PassPluginLibraryInfo` and `DialectPluginLibraryInfo`.
#[repr(C)]
struct PluginInfo<Register> {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: Register,
}

fn info<Register>(register: Register) -> PluginInfo<Register> {
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();
    PluginInfo { api_version: 1, name: c"Downhaul".as_ptr(), version, register }
}

#[unsafe(export_name = "mlirGetPassPluginInfo")]
extern "C" fn pass_plugin() -> PluginInfo<unsafe extern "C" fn()> {
    info(dh_plugin_register_pass)
}

#[unsafe(export_name = "mlirGetDialectPluginInfo")]
extern "C" fn dialect_plugin() -> PluginInfo<unsafe extern "C" fn(*mut c_void)> {
    info(dh_plugin_register_dialects)
}

fn path_of<'a>(path: *const c_char) -> &'a Path {
    // SAFETY: the shim passes a C string that outlives its call.
    Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes()))
}

#[unsafe(no_mangle)]
extern "C" fn dh_plugin_load(path: *const c_char) -> &'static Exported {
    &load(path_of(path)).exported
}

#[unsafe(no_mangle)]
extern "C" fn dh_plugin_errors(path: *const c_char) -> *const c_char {
    load(path_of(path)).errors.as_deref().map_or(null(), CStr::as_ptr)
}

#[unsafe(no_mangle)]
extern "C" fn dh_plugin_hlo() -> &'static Exported {
    &HLO
}
