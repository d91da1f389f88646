//! Runs the `// RUN:` lines of each file in tests/passes, as LLVM's lit does.

use crate::support::{DOWNHAUL, files_in, finish};
use rayon::prelude::*;
use std::{env, fs, path::Path, process::Command};

fn failures(file: &Path) -> String {
    let (text, scratch) = (fs::read_to_string(file).unwrap(), tempfile::tempdir().unwrap());
    let tools = [Path::new(DOWNHAUL).with_file_name(""), crate::support::in_llvm("bin")];
    let path =
        env::join_paths(tools.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let lines: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("// RUN: ")).collect();
    assert!(!lines.is_empty(), "{} has no RUN line", file.display());
    let failure = |line: &str| {
        let script = line.replace("%s", r#""$SOURCE""#).replace("%t", r#""$SCRATCH"/t"#);
        let mut shell = Command::new("bash");
        shell
            .args(["-o", "pipefail", "-c", &script])
            .env("PATH", &path)
            .env("SOURCE", file)
            .env("SCRATCH", scratch.path());
        let done = finish(&mut shell, "");
        (done.code != 0).then(|| format!("{}: {line}\n{}{}\n", file.display(), done.stdout, done.stderr))
    };
    lines.into_iter().filter_map(failure).collect()
}

#[test]
fn pass_tests_hold() {
    let failures: String = files_in("tests/passes", "mlir").par_iter().map(|file| failures(file)).collect();
    assert!(failures.is_empty(), "{failures}");
}
