//! Compiles the C++ shim, which steers MLIR's fusion and folding and LLVM's loops and passes, and the runtime that an
//! object file carries.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

fn main() {
    println!("cargo:rerun-if-changed=shim");
    println!("cargo:rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let prefix = env::var_os("LLVM_SYS_221_PREFIX").map_or_else(installed_prefix, PathBuf::from);
    println!("cargo:rustc-env=DOWNHAUL_LLVM_PREFIX={}", prefix.display());
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").warnings(false).define("NDEBUG", None).include(prefix.join("include"));
    build
        .opt_level(1)
        .debug(false)
        .files(["shim/folds.cpp", "shim/fusion.cpp", "shim/gate.cpp", "shim/hints.cpp"])
        .compile("downhaul_backends_shim");
    ["x86_64", "aarch64"].into_iter().for_each(|architecture| compile_runtime(&prefix, architecture));
}

/// To bitcode, which only LLVM's own clang is sure to write as this LLVM reads it.
fn compile_runtime(prefix: &Path, architecture: &str) {
    let [sources, out] =
        ["DEP_DOWNHAUL_RUNTIME_SOURCES", "OUT_DIR"].map(|name| PathBuf::from(env::var_os(name).expect(name)));
    println!("cargo:rerun-if-changed={}", sources.display());
    let status = Command::new(prefix.join("bin/clang"))
        .args(["-std=c11", "-O2", "-ffreestanding", "-fPIC", "-fno-ident", "-emit-llvm", "-c"])
        .arg(format!("--target={architecture}-unknown-linux-gnu"))
        .arg(sources.join("library.c"))
        .arg("-o")
        .arg(out.join(format!("{architecture}.bc")))
        .status();
    assert!(status.expect("clang 22 must be installed; see docs/installation.md").success());
}

fn installed_prefix() -> PathBuf {
    let output = Command::new("llvm-config").arg("--prefix").output();
    String::from_utf8_lossy(&output.expect("LLVM 22 must be installed; see the README").stdout).trim().into()
}
