//! The verifier of the HLO dialects, and the parts of the language that it is written in.

use crate::support::{Done, downhaul, in_repository};
use std::fs;

/// Verifies and prints a function with these parameters and this op.
fn opt(parameters: &str, op: &str, flags: &[&str]) -> Done {
    downhaul(&[&["opt", "-"], flags].concat(), &format!("func.func @f({parameters}) {{\n{op}\nreturn\n}}"))
}

#[test]
fn verdicts_are_those_of_jaxlib() {
    let examples = fs::read_to_string(in_repository("tests/stored/hlo_verdicts.mlir")).unwrap();
    downhaul(&["opt", "-", "--split-input-file", "--verify-diagnostics"], &examples).output();
}

#[test]
fn a_comparison_must_fit_its_elements() {
    let compare = |element: &str, kind: &str| {
        let ty = format!("tensor<{element}>");
        opt(
            &format!("%a: {ty}"),
            &format!("stablehlo.compare EQ, %a, %a, {kind} : ({ty}, {ty}) -> tensor<i1>"),
            &[],
        )
    };
    compare("f32", "TOTALORDER").output();
    compare("complex<f32>", "TOTALORDER").fails(1, &["TOTALORDER compares only floats"]);
    compare("ui8", "SIGNED").fails(1, &["SIGNED compares only signed integers"]);
}

#[test]
fn other_spellings_are_read() {
    let printed = |parameters, op| opt(parameters, op, &[]).output();
    let convolution = "stablehlo.convolution(%a, %a) dim_numbers = [b, 0, f]x[o, 0, i]->[b, 0, f], \
        window = {reverse = [1], stride = [2]} {feature_group_count = 1, batch_group_count = 1} \
        : (tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xf32>";
    assert!(printed("%a: tensor<1x1x1xf32>", convolution).contains("{stride = [2], reverse = [true]}"));
    let constant =
        "stablehlo.constant() <{value = dense<1> : tensor<i8>}> : () -> tensor<!quant.uniform<i8:f32, 0.5>>";
    assert!(printed("", constant).contains("() -> tensor<!quant.uniform<i8:f32, 5.000000e-01>>"));
    assert!(printed("", "stablehlo.optimization_barrier()").contains("stablehlo.optimization_barrier()"));
}

#[test]
fn only_a_commutative_op_is_applied() {
    let reduce = |before: &str, after: &str| {
        let types = "(tensor<2xf32>, tensor<f32>) -> tensor<f32>";
        let op = format!("stablehlo.reduce(%a init: %b) {before} across dimensions = [0] : {types} {after}");
        opt("%a: tensor<2xf32>, %b: tensor<f32>", &op, &[])
    };
    reduce("applies stablehlo.subtract", "").fails(1, &["commutative binary op"]);
    let body = "reducer(%x: tensor<f32>, %y: tensor<f32>) { \
        %z = stablehlo.subtract %x, %y : tensor<f32> stablehlo.return %z : tensor<f32> }";
    assert!(reduce("", body).output().contains("reducer"));
}

#[test]
fn a_dialect_words_its_own_requirements() {
    let folder = tempfile::tempdir().unwrap();
    let rules = folder.path().join("toy.haul");
    let dialect = r#"dialect toy {
      op halve($operand:T) -> T is quantizable if require(is_float(T), "it takes floats")
        requires require(!present(encoding(T)), "it takes no encoding");
    }"#;
    fs::write(&rules, dialect).unwrap();
    let halve = |ty: &str| {
        let op = format!(r#""toy.halve"(%a) : ({ty}) -> {ty}"#);
        opt(&format!("%a: {ty}"), &op, &["--rules", rules.to_str().unwrap()])
    };
    halve("tensor<2xf32>").output();
    halve("tensor<2x!quant.uniform<i8:f32, 0.5>>").output();
    halve("tensor<2xi8>").fails(1, &["is invalid: it takes floats"]);
    halve("tensor<2xf32, 1>").fails(1, &["is invalid: it takes no encoding"]);
}
