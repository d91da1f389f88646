//! Transposes, sums of columns, argmax, slices, masks, and the width of indices.

use super::{agrees_with_cpu, compile, launches, unary};
use crate::samples::{any_values, argmax, floats, reduction, tensor};
use rayon::prelude::*;

fn ptx(program: &str) -> String {
    compile(program, &["--target=nvvm"]).0
}

#[test]
fn transposes_go_through_shared_memory() {
    let cases = [
        ("f32", [2, 70, 33], false),
        ("i8", [1, 17, 40], true),
        ("i1", [3, 33, 16], false),
        ("f64", [1, 65, 65], false),
    ];
    cases.par_iter().for_each(|&(element, shape @ [batch, rows, columns], is_dynamic)| {
        let turned = [columns, batch, rows];
        let [from, to] = [shape, turned].map(|shape| tensor(&shape, element, is_dynamic));
        let program = format!(
            "func.func @main(%a: {from}, %b: {from}, %c: {to}) -> {to} {{
                %x = stablehlo.transpose %a, dims = [2, 0, 1] : ({from}) -> {to}
                %y = stablehlo.transpose %b, dims = [2, 0, 1] : ({from}) -> {to}
                %most = stablehlo.maximum %x, %c : {to}
                %least = stablehlo.minimum %most, %y : {to}
                return %least : {to}
            }}"
        );
        let inputs =
            [(shape, 1), (shape, 2), (turned, 3)].map(|(shape, seed)| any_values(element, &shape, seed));
        agrees_with_cpu(&program, &inputs, &[element]);
        assert!(ptx(&program).contains("ld.shared"), "{program}");
    });
}

#[test]
fn columns_are_summed_in_strips() {
    // The shape and the axes; then the kernels, and whether they load 128 bits at a time.
    let cases: [(&[usize], &[usize], _, _); 3] =
        [(&[70, 44], &[0], 1, true), (&[5, 3, 9, 37], &[0, 2], 1, false), (&[4100, 36, 1], &[0], 2, true)];
    cases.par_iter().for_each(|&(shape, axes, kernels, is_wide)| {
        let program = reduction("add", "i32", shape, axes, false);
        agrees_with_cpu(&program, &[any_values("i32", shape, 1), any_values("i32", &[], 2)], &["i32"]);
        let (ptx, plan) = compile(&program, &["--target=nvvm"]);
        assert_eq!((launches(&plan).len(), ptx.contains("ld.global.nc.v4")), (kernels, is_wide), "{shape:?}");
        assert!(ptx.contains("st.shared") && !ptx.contains("shfl"), "{ptx}");
    });
}

#[test]
fn argmax_is_shared_out_and_keeps_its_ties() {
    // Each row has a usual value, and another at every 13th place from some point on.
    let rows = [(1.0, 2.0), (1.0, f64::NAN), (-0.0, 0.0), (f64::NEG_INFINITY, f64::NEG_INFINITY), (3.0, 2.0)];
    [45, 260, 2052].par_iter().for_each(|&length| {
        let value =
            |(usual, odd), at: usize| if at > length / 2 && at.is_multiple_of(13) { odd } else { usual };
        let values: Vec<_> =
            rows.into_iter().flat_map(|row| (0..length).map(move |at| value(row, at))).collect();
        let program = argmax([rows.len(), length], "GT");
        agrees_with_cpu(&program, &[floats("f32", &[rows.len(), length], &values)], &["f32", "i32"]);
        assert!(ptx(&program).contains("shfl"));
    });
    // To keep the total wherever it differs from the term is not associative.
    assert!(!ptx(&argmax([5, 260], "NE")).contains("shfl"));
}

#[test]
fn small_tensors_are_counted_in_32_bits() {
    let broadcast = |rows: usize| {
        let to = format!("tensor<{rows}x1001xf32>");
        ptx(&format!(
            "func.func @main(%x: tensor<1001xf32>) -> {to} {{
                %y = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<1001xf32>) -> {to}
                return %y : {to}
            }}"
        ))
    };
    let divides_in_64_bits = |ptx: String| ptx.contains("mul.hi.u64");
    assert!(!divides_in_64_bits(broadcast(1 << 10)) && divides_in_64_bits(broadcast(1 << 23)));
    assert!(!ptx(&unary("arith.negf %x", "tensor<4096x4096xf32>")).contains("nounroll"));
}

#[test]
fn slices_are_read_and_written_128_bits_at_a_time() {
    let program = "!y = tensor<2x8x3x16xbf16>  !z = tensor<4x16x144xbf16>
    func.func @main(%x: tensor<2x8x144xbf16>, %w: tensor<2x16x144xbf16>) -> (!y, !z) {
        %part = stablehlo.slice %x [0:2, 0:8, 48:96] : (tensor<2x8x144xbf16>) -> tensor<2x8x48xbf16>
        %y = stablehlo.reshape %part : (tensor<2x8x48xbf16>) -> !y
        %z = stablehlo.concatenate %w, %w, dim = 0 : (tensor<2x16x144xbf16>, tensor<2x16x144xbf16>) -> !z
        return %y, %z : !y, !z
    }";
    let inputs = [[2, 8, 144], [2, 16, 144]].map(|shape| any_values("bf16", &shape, 1));
    agrees_with_cpu(program, &inputs, &["bf16"; 2]);
    let ptx = ptx(program);
    assert!(
        ptx.lines().filter(|line| line.contains(".global.")).all(|line| line.contains(".v4.b32")),
        "{ptx}"
    );
}

#[test]
fn a_mask_is_computed_where_it_is_used() {
    let program = "!x = tensor<3x40x40xf32>  !at = tensor<40x40xi32>  !mask = tensor<3x40x40xi1>
    func.func @main(%x: !x, %y: !x) -> !x {
        %row = stablehlo.iota dim = 0 : !at
        %column = stablehlo.iota dim = 1 : !at
        %below = stablehlo.compare GE, %row, %column, SIGNED : (!at, !at) -> tensor<40x40xi1>
        %mask = stablehlo.broadcast_in_dim %below, dims = [1, 2] : (tensor<40x40xi1>) -> !mask
        %z = stablehlo.select %mask, %x, %y : !mask, !x
        return %z : !x
    }";
    assert_eq!(launches(&compile(program, &["--target=nvvm"]).1).len(), 1);
}
