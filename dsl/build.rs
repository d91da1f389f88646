//! Compiles the shim that runs TableGen, and records where MLIR's TableGen files are, so that rules can include them.

use std::{env, path::PathBuf, process::Command};

fn llvm_config(question: &str) -> String {
    let folder = env::var_os("TABLEGEN_220_PREFIX").map(|prefix| PathBuf::from(prefix).join("bin"));
    let output = Command::new(folder.unwrap_or_default().join("llvm-config")).arg(question).output();
    let output = output.expect("llvm-config of LLVM 22 must be on PATH; see the README");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    println!("cargo:rerun-if-changed=shim");
    println!("cargo:rerun-if-env-changed=TABLEGEN_220_PREFIX");
    let folder = match env::var_os("TABLEGEN_220_PREFIX") {
        Some(prefix) => PathBuf::from(prefix).join("include"),
        None => llvm_config("--includedir").into(),
    };
    println!("cargo:rustc-env=DOWNHAUL_MLIR_INCLUDE={}", folder.display());

    let mut build = cc::Build::new();
    for flag in llvm_config("--cxxflags").split_whitespace() {
        build.flag(flag);
    }
    build
        .cpp(true)
        .opt_level(1)
        .debug(false)
        .warnings(false)
        .file("shim/tablegen.cpp")
        .compile("downhaul_tablegen");
}
