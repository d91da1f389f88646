//! Functions at zero and at the ends of a type's range, where a formula or a vendor's library can go wrong.

use crate::support::{EVERY_TARGET, npy, run};

/// Applies an op on every target, to numbers that it converts from f64 and back. A complex number is a
/// pair of them.
#[track_caller]
fn results(op: &str, element: &str, operands: &[&[f64]]) -> [Vec<f64>; 3] {
    let (wide, descr, parts) =
        if element.starts_with("complex") { ("complex<f64>", "<c16", 2) } else { ("f64", "<f8", 1) };
    let count = operands[0].len() / parts;
    let [wide, narrow] = [wide, element].map(|element| format!("tensor<{count}x{element}>"));
    let each = |text: &dyn Fn(usize) -> String, between| {
        (0..operands.len()).map(text).collect::<Vec<_>>().join(between)
    };
    let program = format!(
        "func.func @main({}) -> {wide} {{
            {}
            %y = \"{op}\"({}) : ({}) -> {narrow}
            %r = stablehlo.convert %y : ({narrow}) -> {wide}
            return %r : {wide}
        }}",
        each(&|i| format!("%a{i}: {wide}"), ", "),
        each(&|i| format!("%x{i} = stablehlo.convert %a{i} : ({wide}) -> {narrow}"), "\n"),
        each(&|i| format!("%x{i}"), ", "),
        each(&|_| narrow.clone(), ", "),
    );
    let file =
        |values: &&[f64]| npy(descr, &[count], &Vec::from_iter(values.iter().flat_map(|x| x.to_le_bytes())));
    let inputs: Vec<_> = operands.iter().map(file).collect();
    EVERY_TARGET.map(|flags| {
        run(&program, flags, &inputs, 1)[0]
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f64::from_le_bytes(bytes))
            .collect()
    })
}

#[track_caller]
fn gives(op: &str, element: &str, operands: &[&[f64]], wanted: &[f64]) {
    // The text tells the two zeros apart.
    for found in results(op, element, operands) {
        assert_eq!(format!("{found:?}"), format!("{wanted:?}"), "{op} of {element}");
    }
}

#[test]
fn functions_through_the_origin_keep_the_sign_of_zero() {
    for op in ["stablehlo.exponential_minus_one", "stablehlo.log_plus_one", "stablehlo.tanh", "chlo.sinh"] {
        for element in ["f16", "bf16", "f32", "f64"] {
            gives(op, element, &[&[-0.0, 0.0]], &[-0.0, 0.0]);
        }
    }
}

#[test]
fn a_huge_exponent_is_even() {
    let exponents = [2f64.powi(63), 2f64.powi(64), -(2f64.powi(63)), 2f64.powi(53) - 1.0];
    gives(
        "stablehlo.power",
        "f64",
        &[&[-1.0, -3.0, -0.0, -1.0], &exponents],
        &[1.0, f64::INFINITY, f64::INFINITY, -1.0],
    );
}

/// The largest power of two of each complex type's parts, and the least.
const RANGES: [(&str, f64, f64); 2] = [
    ("complex<f32>", f32::from_bits(0x7f00_0000) as f64, f32::from_bits(1) as f64),
    ("complex<f64>", f64::from_bits(0x7fe << 52), f64::from_bits(1)),
];

#[test]
fn a_complex_quotient_neither_overflows_nor_underflows_on_the_way() {
    for (element, huge, least) in RANGES {
        let dividends = [huge, huge, huge, huge, 4.0, 0.0, 5.0 * least, 0.0];
        let divisors = [huge, huge, 2.0, 2.0, huge, huge, 2.0 * least, least];
        let wanted = [1.0, 0.0, huge / 2.0, 0.0, 2.0 / huge, -2.0 / huge, 2.0, -1.0];
        gives("stablehlo.divide", element, &[&dividends, &divisors], &wanted);
    }
}

#[test]
fn the_sign_of_a_huge_or_tiny_complex_number_has_length_one() {
    for (element, huge, least) in RANGES {
        for found in results("stablehlo.sign", element, &[&[1.5 * huge, 1.5 * huge, least, least]]) {
            assert!(found.iter().all(|part| (part - 0.5_f64.sqrt()).abs() < 2e-7), "{element}: {found:?}");
        }
    }
}
