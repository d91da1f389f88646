//! Compiles the pass and the options that the host sees.

use std::{env, path::PathBuf, process::Command};

fn main() {
    println!("cargo:rerun-if-changed=shim");
    println!("cargo:rerun-if-changed=include");
    println!("cargo:rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let folder = env::var_os("MLIR_SYS_220_PREFIX").map(|prefix| PathBuf::from(prefix).join("bin"));
    let flags = Command::new(folder.unwrap_or_default().join("llvm-config")).arg("--cxxflags").output();
    let flags = flags.expect("MLIR 22 must be installed; see the README").stdout;

    let mut build = cc::Build::new();
    build.flags(String::from_utf8_lossy(&flags).split_whitespace());
    // It only hands over to Rust, so optimising it would gain nothing.
    build.cpp(true).opt_level(0).debug(false).warnings(false).define("NDEBUG", None).include("include");
    build.file("shim/plugin.cpp").compile("downhaul_plugin_shim");
}
