//! Records where MLIR's TableGen files are, so that rules can include them.

use std::{env, path::PathBuf, process::Command};

fn main() {
    println!("cargo:rerun-if-env-changed=TABLEGEN_220_PREFIX");
    let folder = match env::var_os("TABLEGEN_220_PREFIX") {
        Some(prefix) => PathBuf::from(prefix).join("include"),
        None => {
            let output = Command::new("llvm-config").arg("--includedir").output();
            let output = output.expect("llvm-config of LLVM 22 must be on PATH; see the README");
            String::from_utf8_lossy(&output.stdout).trim().into()
        }
    };
    println!("cargo:rustc-env=DOWNHAUL_MLIR_INCLUDE={}", folder.display());
}
