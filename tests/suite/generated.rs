//! What is checked in for review is what the library gives today. `scripts/refresh` writes it.

use crate::support::{DOWNHAUL, finish, in_repository, library};
use downhaul::TargetKind;
use downhaul_dsl::{Pipeline, Support};
use std::{env, fs, process::Command};

const DIALECTS: [&str; 7] = ["stablehlo", "mhlo", "chlo", "tosa", "math", "arith", "complex"];
/// They change nothing at the elements of the table, but their helpers hide that.
const EMULATING_PASSES: [&str; 3] =
    ["hlo-widen-elements", "tosa-widen-elements", "store-elements-as-integers"];
/// The passes about ops or elements that the prover has no meanings for. generated/tests.txt has a verdict on each rule.
const ONLY_TESTED: [&str; 9] = [
    "hlo_decompose_structured",
    "hlo_erase_wrappers",
    "hlo_structured_to_linalg",
    "hlo_widen_elements",
    "store_elements_as_integers",
    "tosa_fold_shapes",
    "tosa_structured_to_linalg",
    "tosa_widen_elements",
    "unbox_scalars",
];
/// Such rules in other passes.
const ONLY_TESTED_RULES: [(&str, &str); 4] = [
    ("chlo_legalize_to_stablehlo", "AsinAcosKernel"),
    ("hlo_layout_to_linalg", "SetDimensionSize"),
    ("number_switch_cases", "Branch"),
    ("stablehlo_legalize_to_linalg", "Annotation"),
];
const INTRODUCTION: &str = "# Ops by target

Which element types of each op reach LLVM. `scripts/refresh` writes this page by following every op through the rules
of each target's pipeline, and a test fails if one is neither lowered nor listed as `unsupported`.

`ints` is i8, i16, i32 and i64, `unsigned` the same four without a sign, `floats` f16, bf16, f32 and f64, and `complex`
both complex types. A `*` means that some shapes, attributes or combinations of types are refused. The type is that of
the first operand that is no condition. [The library](library.md) says what the ops compute.
[Narrow and quantized elements](element-types.md), and with them `uniform_quantize` and `uniform_dequantize`, have their own page.
Although `custom_call` is listed as unsupported, [some targets of it](structured-ops.md#custom-calls) compile.
";

#[test]
fn the_expansion_is_current() {
    downhaul::assert_expansion_is_current(
        in_repository("patterns/rules/library.haul"),
        in_repository("generated"),
    );
    downhaul::assert_expansion_is_current(
        in_repository("dsl/library/hlo.haul"),
        in_repository("generated/dialects"),
    );
}

#[test]
fn the_saved_verdicts_need_no_solver_and_account_for_every_rule() {
    let (cache, mut command) = (tempfile::tempdir().unwrap(), Command::new(DOWNHAUL));
    command.env("XDG_CACHE_HOME", cache.path()).env("DOWNHAUL_SOLVER", "no-solver");
    let done =
        finish(command.args(["prove", "--by-pass"]).arg(in_repository("patterns/rules/library.haul")), "");
    assert_eq!(done.stderr, "", "the library has warnings");
    let report = done.output();
    let mut unaccounted = Vec::new();
    for (pass, rules) in
        report.strip_prefix("pass ").unwrap().split("\npass ").filter_map(|it| it.split_once('\n'))
    {
        let unproved =
            rules.lines().filter_map(|line| Some((pass, line.trim().split_once(": not proved: ")?.0)));
        unaccounted.extend(
            unproved.filter(|rule| !ONLY_TESTED.contains(&pass) && !ONLY_TESTED_RULES.contains(rule)),
        );
    }
    assert!(unaccounted.is_empty(), "neither proved, bounded nor trusted: {unaccounted:#?}");
    assert!(
        report == fs::read_to_string(in_repository("generated/proofs.txt")).unwrap(),
        "run scripts/refresh"
    );
}

/// The LLVM dialects, the structure that MLIR's own passes and the back ends lower, and the end of a body, which goes
/// with the op around it.
fn may_remain(op: &str) -> bool {
    let dialects = [
        "llvm",
        "nvvm",
        "rocdl",
        "linalg",
        "tensor",
        "bufferization",
        "memref",
        "vector",
        "scf",
        "cf",
        "func",
        "gpu",
        "ub",
    ];
    let parts = [
        "complex.create",
        "complex.re",
        "complex.im",
        "complex.constant",
        "complex.bitcast",
        "builtin.unrealized_conversion_cast",
    ];
    dialects.contains(&op.split('.').next().unwrap())
        || parts.contains(&op)
        || op.ends_with("hlo.return")
        || op == "tosa.yield"
}

fn cell(support_by_element: &[(&str, Support)]) -> String {
    let lowered = support_by_element.iter().filter(|(_, support)| support.is_lowered);
    let mut text = lowered
        .map(|(element, support)| format!("{element}{}", if support.is_unsupported { "*" } else { "" }))
        .collect::<Vec<_>>()
        .join(", ");
    for (group, members) in [
        ("unsigned", "ui8 ui16 ui32 ui64"),
        ("ints", "i8 i16 i32 i64"),
        ("floats", "f16 bf16 f32 f64"),
        ("complex", "complex<f32> complex<f64>"),
    ] {
        for mark in ["*", ""] {
            text =
                text.replace(&(members.replace(' ', &format!("{mark}, ")) + mark), &format!("{group}{mark}"));
        }
    }
    text
}

#[test]
fn every_op_reaches_llvm_on_every_target_or_is_listed_as_unsupported() {
    let library = library();
    let targets = [TargetKind::Cpu, TargetKind::Nvvm, TargetKind::Rocm].map(|kind| {
        let passes: Vec<_> = downhaul_backends::rule_passes(kind)
            .into_iter()
            .map(|(pass, options)| (pass.flag, options))
            .filter(|(flag, _)| !EMULATING_PASSES.contains(flag))
            .collect();
        library.support_by_element(
            &Pipeline { target: &kind.to_string(), passes: &passes, may_remain },
            &DIALECTS,
        )
    });
    let gaps = targets.iter().flatten().flat_map(|(op, support_by_element)| {
        support_by_element.iter().map(move |(element, support)| (op, element, &support.stuck))
    });
    let gaps: Vec<_> = gaps
        .filter(|(.., stuck)| !stuck.is_empty())
        .map(|(op, element, stuck)| format!("{op} on {element} leaves {stuck:?}"))
        .collect();
    assert!(gaps.is_empty(), "{}", gaps.join("\n"));

    let mut page = INTRODUCTION.to_owned();
    for dialect in DIALECTS {
        let ops = targets[0].iter().enumerate().filter_map(|(index, (op, _))| {
            Some((
                op.strip_prefix(dialect)?.strip_prefix('.').filter(|op| !op.starts_with("uniform_"))?,
                targets.each_ref().map(|all| cell(&all[index].1)),
            ))
        });
        let (refused, lowered): (Vec<_>, Vec<_>) =
            ops.partition(|(_, cells)| cells.iter().all(String::is_empty));
        page += &format!("\n## {dialect}\n\n| op | CPU | NVVM | ROCm |\n|---|---|---|---|\n");
        for (op, [cpu, nvvm, rocm]) in lowered {
            let [nvvm, rocm] =
                [nvvm, rocm].map(|cell| if cell == cpu { "the same".to_owned() } else { cell });
            page += &format!("| `{op}` | {cpu} | {nvvm} | {rocm} |\n");
        }
        page.extend(
            refused
                .iter()
                .map(|(op, _)| format!("`{op}`"))
                .reduce(|a, b| format!("{a}, {b}"))
                .map(|ops| format!("\nUnsupported: {ops}.\n")),
        );
    }
    let path = in_repository("docs/ops.md");
    if env::var_os("DOWNHAUL_REFRESH").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(page == fs::read_to_string(path).unwrap(), "run scripts/refresh");
}
