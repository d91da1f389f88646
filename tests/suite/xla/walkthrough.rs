//! The walk-through of docs/xla.md, which adds asinh to the high-level ops.

use super::asinh::*;
use crate::support::{downhaul, in_repository};
use downhaul::{Pass, Target};
use std::fs;

const PROGRAM: &str = "func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %y = chlo.asinh %x : tensor<4xf32> -> tensor<4xf32>
    return %y : tensor<4xf32>
}";

fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

fn after(program: &str, passes: &[(&Pass, &str)]) -> String {
    let context = downhaul::context();
    let mut module = downhaul::parse(&context, program, "asinh.mlir").unwrap();
    for (pass, options) in passes {
        pass.patterns(options, &Target::default()).unwrap().apply(&mut module).unwrap();
    }
    module.as_operation().to_string()
}

#[test]
fn the_tested_table_is_the_librarys_with_the_manuals_change() {
    let manual = read("docs/xla.md");
    let change = manual.split_once("```diff\n").unwrap().1.split_once("```").unwrap().0;
    let side = |other: char| -> String {
        change
            .lines()
            .filter(|line| !line.starts_with(other))
            .map(|line| format!("{}\n", line.get(1..).unwrap_or("")))
            .collect()
    };
    let (table, before, after) = (read("patterns/rules/hlo/chlo_table.haul"), side('+'), side('-'));
    assert!(table.contains(&before), "the manual's change does not apply");
    assert_eq!(table.replace(&before, &after), read("tests/suite/xla/asinh/chlo_table.haul"));
    assert!(change.lines().filter(|line| line.starts_with(['+', '-'])).count() <= 10);
}

#[test]
fn asinh_is_gated_and_exported() {
    let gate = &chlo_legalize_to_high_level_mhlo::PASS;
    assert!(after(PROGRAM, &[(gate, "")]).contains("chlo.asinh"));
    assert!(after(PROGRAM, &[(gate, "enable-asinh")]).contains("mhlo.asinh"));
    let whole = after(PROGRAM, &[(gate, "preset=gpu")]);
    assert!(downhaul(&["compile", "-", "--emit=hlo"], &whole).output().contains("f32[4]{0} asinh("));

    let crossed = after(&whole, &[(&hlo_legalize_to_stablehlo::PASS, "")]);
    assert!(crossed.contains("stablehlo.custom_call @mhlo.asinh"), "{crossed}");
    assert_eq!(after(&crossed, &[(&stablehlo_legalize_to_hlo::PASS, "")]), whole);
}

#[test]
fn asinh_is_preserved_and_recomposed() {
    for (options, encoding) in [
        ("use-custom-call-encoding=true", "stablehlo.custom_call @mhlo.asinh"),
        ("use-custom-call-encoding=false", "stablehlo.composite \"chlo.asinh\""),
    ] {
        let encoded = after(PROGRAM, &[(&stablehlo_ext_chlo_preserve_high_level_ops::PASS, options)]);
        assert!(encoded.contains(encoding), "{encoded}");
        let recomposed = after(&encoded, &[(&stablehlo_ext_chlo_recompose_ops::PASS, "")]);
        assert_eq!(
            downhaul(&["opt", "-", "--symbol-dce"], &recomposed).output(),
            downhaul(&["opt", "-"], PROGRAM).output()
        );
    }
}
