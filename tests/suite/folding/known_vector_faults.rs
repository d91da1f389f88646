//! Ops of the vector dialect that MLIR 22 gets wrong when left to itself.

use super::known_faults::{float, gives, int};
use crate::support::downhaul;

#[test]
fn a_row_is_chosen_by_a_constant() {
    let ops = "%two = arith.constant 2 : index
        %one = arith.constant 1 : index
        %row = arith.subi %two, %one : index
        %rows = vector.broadcast %x0 : f32 to vector<2x4xf32>
        %lanes = vector.broadcast %x1 : f32 to vector<4xf32>
        %changed = vector.insert %lanes, %rows[%one] : vector<4xf32> into vector<2x4xf32>
        %doubled = arith.addf %changed, %changed : vector<2x4xf32>
        %result = vector.extract %doubled[%row, %x2] : f32 from vector<2x4xf32>";
    gives(ops, &[float("f32", 1.0), float("f32", 3.0), int("index", 2)], float("f32", 6.0));
    let chosen_late = "func.func @main(%rows: vector<2x4xf32>, %row: index) -> vector<4xf32> {
      %lanes = vector.extract %rows[%row] : vector<4xf32> from vector<2x4xf32>
      return %lanes : vector<4xf32>
    }";
    downhaul(&["compile", "-"], chosen_late).fails(1, &["<stdin>:2:", "needs a constant position"]);
}

#[test]
fn a_write_at_the_origin_keeps_the_other_elements() {
    for (mask, row) in [("", 1), (", %mask", 0)] {
        let ops = format!(
            "%old = tensor.from_elements %x0, %x0, %x0, %x0 : tensor<2x2xf32>
             %lanes = arith.constant dense<4.0> : vector<2xf32>
             %mask = vector.create_mask %x2 : vector<2xi1>
             %new = vector.transfer_write %lanes, %old[%first, %first]{mask} : vector<2xf32>, tensor<2x2xf32>
             %kept = tensor.extract %new[%x1, %x2] : tensor<2x2xf32>
             %before = tensor.extract %old[%first, %x1] : tensor<2x2xf32>
             %result = arith.addf %kept, %before : f32"
        );
        gives(&ops, &[float("f32", 1.5), int("index", row), int("index", 1)], float("f32", 3.0));
    }
}

#[test]
fn lanes_that_are_masked_off_do_not_count() {
    let kinds = ["add", "mul", "maximumf", "minimumf", "maxnumf", "minnumf"];
    for (kind, lane) in kinds.into_iter().zip([-0.0, 3.0, -5.0, f64::INFINITY, -5.0, 5.0]) {
        let ops = format!(
            "%lanes = vector.broadcast %x0 : f32 to vector<4xf32>
             %mask = vector.create_mask %x1 : vector<4xi1>
             %result = vector.mask %mask {{ vector.reduction <{kind}>, %lanes : vector<4xf32> into f32 }} : vector<4xi1> -> f32"
        );
        gives(&ops, &[float("f32", lane), int("index", 1)], float("f32", lane));
    }
}

#[test]
fn a_sum_of_negative_zeros_is_negative() {
    let ops = "%lanes = vector.broadcast %x0 : f32 to vector<4xf32>
        %result = vector.reduction <add>, %lanes : vector<4xf32> into f32";
    gives(ops, &[float("f32", -0.0)], float("f32", -0.0));
}

#[test]
fn a_mask_sees_all_bits_of_its_size() {
    let ops = "%mask = vector.create_mask %x0 : vector<4xi1>
        %ones = arith.extui %mask : vector<4xi1> to vector<4xi32>
        %result = vector.reduction <add>, %ones : vector<4xi32> into i32";
    for (size, wanted) in [(3, 3), ((1 << 32) + 1, 4), (2 - (1 << 32), 0)] {
        gives(ops, &[int("index", size)], int("i32", wanted));
    }
}
