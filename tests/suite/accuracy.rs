//! Claims of accuracy are measured, and false ones are caught.

use crate::support::downhaul;
use downhaul::Tool;
use std::fs;

downhaul::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";
    include "mlir/Dialect/Math/IR/MathOps.td";

    pass cancels {
        def Expm1 : (math.expm1 $x:f32) within 2 ulp => (arith.subf (math.exp $x), 1.0);
    }

    pass loses_a_sign {
        def Sqrt : (math.sqrt $x:f16) within 1 ulp => (arith.truncf (math.sqrt (arith.addf (arith.extf $x):f32, 0.0))):f16;
    }

    pass several_ops {
        def Square : (math.exp (arith.addf $x, $x)) within 9 ulp => (arith.mulf (math.exp $x), (math.exp $x));
    }
}

#[test]
fn the_librarys_claims_hold_on_all_16_bit_inputs_and_on_samples() {
    let report = downhaul(&["accuracy"], "").output();
    for measured in
        ["math.tanh f16: ", "math.tanh bf16: ", "math.tanh f32: ", "complex<f32>: ", "on all 65536 inputs"]
    {
        assert!(report.contains(measured), "{report}");
    }
}

#[test]
#[should_panic(expected = "the claim is false: math.expm1 f32")]
fn cancellation_is_caught() {
    Tool::new().pass(&cancels::PASS).assert_accuracy();
}

#[test]
#[should_panic(expected = "inf ulp at (-0.0)")]
fn a_wrong_sign_of_zero_is_caught() {
    Tool::new().pass(&loses_a_sign::PASS).assert_accuracy();
}

#[test]
#[should_panic(expected = "its source must be one op")]
fn a_claim_that_cannot_be_measured_does_not_pass() {
    Tool::new().pass(&several_ops::PASS).assert_accuracy();
}

#[test]
fn a_function_can_be_chosen_and_plotted() {
    let folder = tempfile::tempdir().unwrap();
    let report =
        downhaul(&["accuracy", "math.tanh", "--type=f32", "--plot", folder.path().to_str().unwrap()], "")
            .output();
    assert!(report.lines().all(|line| line.starts_with("math.tanh f32: ")), "{report}");
    let plot = fs::read_to_string(fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path()).unwrap();
    assert!(plot.starts_with("<svg") && plot.contains("2 ulp"), "{plot}");
    downhaul(&["accuracy", "tanhh"], "").fails(2, &["did you mean `tanh`?"]);
}
