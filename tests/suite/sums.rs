//! Long sums of floats must not stall or drift, on any target.

use crate::{
    samples::{assert_is_sum, decode, floats, reals, reduced_positions, reduction, rounded, tensor},
    support::{EVERY_TARGET, run},
};
use rayon::prelude::*;

/// A block of 128 terms, and the few additions that join lanes, threads and blocks.
const ROUNDINGS: usize = 150;
/// The vendors share their kernels for sums, and simulating long ones is slow.
const CPU_AND_GPU: [&[&str]; 2] = [EVERY_TARGET[0], EVERY_TARGET[1]];

/// Asserts that each number of the first result is the sum of `count` times `term`.
#[track_caller]
fn sums_copies(program: &str, inputs: &[Vec<u8>], element: &str, count: usize, term: f64) {
    for flags in CPU_AND_GPU {
        let mut found = decode(element, &run(program, flags, inputs, 1)[0]);
        found.dedup();
        assert!(!found.is_empty());
        for sum in found {
            assert_is_sum(element, sum, &[count as f64 * term], ROUNDINGS, &format!("{flags:?}\n{program}"));
        }
    }
}

/// Equal terms round the same way each time, so the error of a running sum grows with their number.
#[test]
fn equal_terms_do_not_drift_along_any_axes() {
    let cases: [(_, &[usize], &[usize]); 9] = [
        ("f32", &[600_001], &[0]),
        ("f32", &[100_003, 3], &[0]),
        ("f32", &[2, 50_001, 3], &[1]),
        ("f32", &[100_003, 3], &[0, 1]),
        ("f32", &[20_001, 2, 3], &[0, 2]),
        ("f32", &[300, 200, 2], &[0, 1]),
        ("f64", &[50_001, 2], &[0]),
        ("complex<f32>", &[2, 50_001], &[1]),
        ("complex<f32>", &[50_001, 2], &[0]),
    ];
    cases.par_iter().for_each(|&(element, shape, axes)| {
        let inputs = [floats(element, shape, &[0.1]), floats(element, &[], &[0.0])];
        let count = axes.iter().map(|&axis| shape[axis]).product();
        for is_dynamic in [false, true] {
            let program = reduction("add", element, shape, axes, is_dynamic);
            sums_copies(&program, &inputs, element, count, rounded(element, 0.1));
        }
    });
}

#[test]
fn blocks_take_each_element_and_the_init_once() {
    let cases: [(_, &[usize], &[usize]); 6] = [
        ("f32", &[3, 2049], &[1]),
        ("f32", &[129, 2100], &[0]),
        ("f64", &[131, 2, 70], &[0, 2]),
        ("f64", &[3, 257, 5], &[0, 1]),
        ("bf16", &[1000, 3], &[0]),
        ("f16", &[2, 5000], &[1]),
    ];
    cases.par_iter().for_each(|&(element, shape, axes)| {
        let (values, init) = (reals(element, shape, 1), 5.5);
        let inputs = [floats(element, shape, &values), floats(element, &[], &[init])];
        let rows = reduced_positions(shape, axes);
        for (flags, is_dynamic) in CPU_AND_GPU.into_iter().flat_map(|flags| [(flags, false), (flags, true)]) {
            // A simulated warp for each of so many results would take long.
            if !flags.is_empty() && rows.len() > 100 {
                continue;
            }
            let program = reduction("add", element, shape, axes, is_dynamic);
            let found = decode(element, &run(&program, flags, &inputs, 1)[0]);
            assert_eq!(found.len(), rows.len());
            for (sum, row) in found.into_iter().zip(&rows) {
                let terms: Vec<_> = row.iter().map(|&at| values[at]).chain([init]).collect();
                assert_is_sum(element, sum, &terms, ROUNDINGS, &format!("{flags:?}\n{program}"));
            }
        }
    });
}

#[test]
fn blocks_keep_zeros_infinities_and_what_a_large_total_cannot_hold() {
    const LENGTH: usize = 8192;
    let (huge, large) = (f64::from(f32::MAX) / 2000.0, 2_f64.powi(35));
    // The term, the init and their sum. A whole block is less than half of `large`'s last place.
    let cases = [
        (-0.0, -0.0, -0.0),
        (-0.0, 0.0, 0.0),
        (1.0, f64::NEG_INFINITY, f64::NEG_INFINITY),
        (huge, 0.0, f64::INFINITY),
        (1.0, large, large + LENGTH as f64),
    ];
    [([LENGTH, 2], 0), ([2, LENGTH], 1)].par_iter().for_each(|(shape, axis)| {
        let program = reduction("add", "f32", shape, &[*axis], true);
        for (flags, (term, init, wanted)) in
            CPU_AND_GPU.into_iter().flat_map(|flags| cases.map(|case| (flags, case)))
        {
            let found =
                run(&program, flags, &[floats("f32", shape, &[term]), floats("f32", &[], &[init])], 1);
            assert_eq!(
                found[0],
                (wanted as f32).to_le_bytes().repeat(2),
                "{flags:?} {term} {init}\n{program}"
            );
        }
    });
}

#[test]
fn narrow_sums_and_products_are_rounded_once() {
    let program = "func.func @main(%x: tensor<4096x3xbf16>, %y: tensor<4096x3xf16>, %one: tensor<3xf16>)
        -> (tensor<3xbf16>, tensor<3xf16>, tensor<3xf16>) {
        %zero = stablehlo.constant dense<0.0> : tensor<bf16>
        %unit = stablehlo.constant dense<1.0> : tensor<f16>
        %r:2 = stablehlo.reduce(%x init: %zero), (%y init: %unit) across dimensions = [0]
            : (tensor<4096x3xbf16>, tensor<4096x3xf16>, tensor<bf16>, tensor<f16>) -> (tensor<3xbf16>, tensor<3xf16>)
            reducer(%a: tensor<bf16>, %b: tensor<bf16>) (%c: tensor<f16>, %d: tensor<f16>) {
                %sum = stablehlo.add %b, %a : tensor<bf16>
                %product = stablehlo.multiply %c, %d : tensor<f16>
                stablehlo.return %sum, %product : tensor<bf16>, tensor<f16>
            }
        %own = linalg.reduce { arith.addf } ins(%y : tensor<4096x3xf16>) outs(%one : tensor<3xf16>) dimensions = [0]
        return %r#0, %r#1, %own : tensor<3xbf16>, tensor<3xf16>, tensor<3xf16>
    }";
    let factor = 1.0 + 2_f64.powi(-10);
    let inputs = [
        floats("bf16", &[4096, 3], &[1.0]),
        floats("f16", &[4096, 3], &[factor]),
        floats("f16", &[3], &[4.0]),
    ];
    for flags in EVERY_TARGET {
        let results = run(program, flags, &inputs, 3);
        assert_eq!(decode("bf16", &results[0]), [4096.0; 3], "{flags:?}");
        assert_eq!(decode("f16", &results[2]), [4104.0; 3], "{flags:?}");
        for product in decode("f16", &results[1]) {
            assert_is_sum("f16", product, &[factor.powi(4096)], 4096, &format!("{flags:?}"));
        }
    }
}

#[test]
fn a_sum_beside_another_result_does_not_drift() {
    for (shape, axis) in [([50_001, 2], 0), ([2, 50_001], 1)] {
        let ty = tensor(&shape, "f32", false);
        let program = format!(
            "func.func @main(%x: {ty}) -> tensor<2xf32> {{
                %zero = stablehlo.constant dense<0.0> : tensor<f32>
                %place = stablehlo.iota dim = {axis} : {ty}
                %r:2 = stablehlo.reduce(%place init: %zero), (%x init: %zero) across dimensions = [{axis}]
                    : ({ty}, {ty}, tensor<f32>, tensor<f32>) -> (tensor<2xf32>, tensor<2xf32>)
                    reducer(%a: tensor<f32>, %b: tensor<f32>) (%c: tensor<f32>, %d: tensor<f32>) {{
                        %last = stablehlo.maximum %a, %b : tensor<f32>
                        %sum = stablehlo.add %c, %d : tensor<f32>
                        stablehlo.return %last, %sum : tensor<f32>, tensor<f32>
                    }}
                %mean = stablehlo.divide %r#1, %r#0 : tensor<2xf32>
                return %mean : tensor<2xf32>
            }}"
        );
        sums_copies(
            &program,
            &[floats("f32", &shape, &[0.1])],
            "f32",
            50_001,
            rounded("f32", 0.1) / 50_000.0,
        );
    }
}

#[test]
fn a_sum_in_a_fused_row_does_not_drift() {
    let (all, each) = ("tensor<8x16001x2xf32>", "tensor<8x2xf32>");
    let program = format!(
        "func.func @main(%x: {all}) -> {each} {{
            %zero = stablehlo.constant dense<0.0> : tensor<f32>
            %size = stablehlo.abs %x : {all}
            %sum = stablehlo.reduce(%size init: %zero) applies stablehlo.add across dimensions = [1] : ({all}, tensor<f32>) -> {each}
            %r = stablehlo.add %sum, %sum : {each}
            return %r : {each}
        }}"
    );
    sums_copies(&program, &[floats("f32", &[8, 16_001, 2], &[-0.1])], "f32", 2 * 16_001, rounded("f32", 0.1));
}

fn product(rows: usize, depth: usize, columns: usize, is_dynamic: bool) -> String {
    let [a, b, c] =
        [[rows, depth], [depth, columns], [rows, columns]].map(|shape| tensor(&shape, "f32", is_dynamic));
    format!(
        "func.func @main(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
            %r = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
            return %r : {c}
        }}"
    )
}

/// Asserts that a product with equal terms and an init gives exactly this in each element.
#[track_caller]
fn multiplies_to(flags: &[&str], [rows, depth, columns]: [usize; 3], [term, init, wanted]: [f64; 3]) {
    let inputs = [([rows, depth], term), ([depth, columns], 1.0), ([rows, columns], init)]
        .map(|(shape, value)| floats("f32", &shape, &[value]));
    for is_dynamic in [false, true] {
        let program = product(rows, depth, columns, is_dynamic);
        let found = run(&program, flags, &inputs, 1).remove(0);
        assert!(found == (wanted as f32).to_le_bytes().repeat(rows * columns), "{flags:?}\n{program}");
    }
}

#[test]
fn long_products_lose_nothing_beside_a_large_total() {
    // The last place of each init is worth more than twice the terms of a panel, or of a block on a GPU.
    let cases =
        [(0, [7, 1 << 18, 5], 41), (0, [1, 1 << 18, 3], 41), (1, [16, 1024, 17], 33), (1, [1, 4096, 3], 35)];
    cases.par_iter().for_each(|&(target, sizes, exponent)| {
        let init = 2_f64.powi(exponent);
        multiplies_to(EVERY_TARGET[target], sizes, [1.0, init, init + sizes[1] as f64]);
    });
}

#[test]
fn a_tiled_product_keeps_negative_zero() {
    CPU_AND_GPU.par_iter().for_each(|flags| multiplies_to(flags, [16, 130, 16], [-0.0; 3]));
}
