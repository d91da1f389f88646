//! `downhaul opt` takes the flags of lit tests, and answers as mlir-opt does.

use crate::support::{Done, downhaul, finish, in_llvm};
use regex::Regex;
use std::{fs, process::Command};

const GOOD: &str = "\
#map = affine_map<(i) -> (i + 1)>
func.func @f(%a: index) -> index {
  %0 = affine.apply #map(%a)
  %1 = affine.apply #map(%a)
  return %1 : index
}
";

const BAD: &str = "func.func @g() { return %x : i32 }\n";

/// Downhaul's answer and mlir-opt's, which agree in exit code and standard output.
#[track_caller]
fn both(flags: &str, input: &str) -> [Done; 2] {
    let flags: Vec<_> = flags.split(' ').collect();
    let ours = downhaul(&[&["opt"], &flags[..]].concat(), input);
    let theirs = finish(Command::new(in_llvm("bin/mlir-opt")).args(&flags), input);
    assert_eq!((ours.code, &ours.stdout), (theirs.code, &theirs.stdout), "{flags:?}: {}", ours.stderr);
    [ours, theirs]
}

fn replaced(text: &str, pattern: &str, by: &str) -> String {
    Regex::new(pattern).unwrap().replace_all(text, by).into_owned()
}

#[test]
fn switches_in_each_spelling() {
    for flags in [
        "--mlir-disable-threading --verify-each --cse",
        "-mlir-disable-threading=true -verify-each=0 -cse -canonicalize",
        "--verify-each=false --verify-each=True -verify-each - -o -",
        "-mlir-print-local-scope -mlir-print-local-scope",
        "--mlir-print-local-scope --mlir-print-debuginfo",
        "--mlir-print-local-scope=1 --mlir-print-op-generic",
        "--mlir-print-local-scope=false --mlir-print-op-generic=0",
    ] {
        let [ours, _] = both(flags, GOOD);
        assert!(ours.output().contains("affine.apply"));
    }
    for flag in ["--verify-each=no", "--mlir-timing=no"] {
        downhaul(&["opt", flag], GOOD).fails(2, &["'no'"]);
    }
}

#[test]
fn dumps_surround_each_pass() {
    for more in ["-mlir-print-ir-after-all", "-mlir-print-local-scope"] {
        let [ours, theirs] = both(&format!("-cse -canonicalize -mlir-print-ir-before-all {more}"), GOOD);
        assert!(ours.stderr.contains("IR Dump Before canonicalize"));
        assert_eq!(ours.stderr, replaced(&theirs.stderr, r"\w+ \(([a-z]+)\) //-", "$1 //-"));
    }
}

#[test]
fn the_timing_table_has_the_same_layout() {
    let [ours, theirs] = both("-canonicalize -mlir-timing -mlir-disable-threading", GOOD)
        .map(|done| replaced(&done.stderr, r"[ \d]{2}\d\.\d%|\d\.\d{4}", "N"));
    assert_eq!(replaced(&ours, ".*Verifier\n", ""), theirs.replace("Canonicalizer", "canonicalize"));
}

#[test]
fn the_good_parts_of_a_split_file_are_printed() {
    for parts in [[GOOD, BAD, GOOD], [BAD, "", GOOD], [GOOD, BAD, BAD]] {
        let [ours, _] = both("-split-input-file -cse", &parts.join("// -----\n"));
        ours.fails(1, &["undeclared SSA value"]);
        assert!(ours.stdout.contains("func.func @f"));
    }
    let unmet = format!("{GOOD}// -----\n// expected-error@+1 {{{{never}}}}\n{GOOD}");
    both("-split-input-file -verify-diagnostics", &unmet)[0].fails(1, &["was not produced"]);
}

#[test]
fn a_failed_part_leaves_the_output_file_alone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "old").unwrap();
    let flags = ["opt", "--split-input-file", "-o", file.path().to_str().unwrap()];
    downhaul(&flags, &format!("{GOOD}// -----\n{BAD}")).fails(1, &["undeclared SSA value"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), "old");
}

#[test]
fn a_pass_of_one_letter_is_no_short_flag() {
    let rules = tempfile::NamedTempFile::new().unwrap();
    fs::write(&rules, "pass p { unsupported *; }").unwrap();
    downhaul(&["opt", "--rules", rules.path().to_str().unwrap(), "--p"], GOOD)
        .fails(1, &["is not supported"]);
}
