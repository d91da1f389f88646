//! Zeros, infinities, NaN, subnormals and the ends of the integers.

use super::reference::{
    Element::{self, *},
    Number::{self, *},
    Tensor,
};
use crate::support::run;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

fn list(element: Element, numbers: impl Iterator<Item = Number>) -> Tensor {
    let data: Vec<_> = numbers.map(|number| element.convert(number)).collect();
    Tensor { element, shape: vec![data.len()], data }
}

fn singles(values: &[f64]) -> Tensor {
    list(Single, values.iter().map(|&value| Float(value)))
}

fn ints(element: Element, values: &[i128]) -> Tensor {
    list(element, values.iter().map(|&value| Int(value)))
}

/// Applies one op, given in generic form without its operands and types.
#[track_caller]
fn gives(op: &str, attributes: &str, operands: &[Tensor], wanted: Tensor) {
    let ty = |tensor: &Tensor| format!("tensor<{}x{}>", tensor.data.len(), tensor.element.name());
    let each = |text: &dyn Fn(usize) -> String| (0..operands.len()).map(text).collect::<Vec<_>>().join(", ");
    let (names, types) = (each(&|at| format!("%x{at}")), each(&|at| ty(&operands[at])));
    let (parameters, result) = (each(&|at| format!("%x{at}: {}", ty(&operands[at]))), ty(&wanted));
    let program = format!(
        "func.func @main({parameters}) -> {result} {{
           %y = \"{op}\"({names}) {{{attributes}}} : ({types}) -> {result}
           return %y : {result}
         }}"
    );
    let inputs: Vec<_> = operands.iter().map(Tensor::npy).collect();
    let found = wanted.element.decode(&run(&program, &[], &inputs, 1)[0]);
    assert_eq!(format!("{found:?}"), format!("{:?}", wanted.data), "{op}");
}

#[test]
fn expansions_are_exact_at_their_limits() {
    use std::f64::consts::FRAC_PI_2;
    const TINY: f64 = 1e-44;
    for (op, wanted) in [
        ("math.exp", [1.0, 1.0, 1.0, INF, 0.0]),
        ("math.expm1", [0.0, -0.0, TINY, INF, -1.0]),
        ("math.log1p", [0.0, -0.0, TINY, INF, NAN]),
        ("math.sinh", [0.0, -0.0, TINY, INF, -INF]),
        ("math.cosh", [1.0, 1.0, 1.0, INF, INF]),
        ("math.tanh", [0.0, -0.0, TINY, 1.0, -1.0]),
        ("math.asinh", [0.0, -0.0, TINY, INF, -INF]),
        ("math.acosh", [NAN, NAN, NAN, INF, NAN]),
        ("math.atanh", [0.0, -0.0, TINY, NAN, NAN]),
        ("math.sin", [0.0, -0.0, TINY, NAN, NAN]),
        ("math.cos", [1.0, 1.0, 1.0, NAN, NAN]),
        ("math.tan", [0.0, -0.0, TINY, NAN, NAN]),
        ("math.asin", [0.0, -0.0, TINY, NAN, NAN]),
        ("math.acos", [FRAC_PI_2, FRAC_PI_2, FRAC_PI_2, NAN, NAN]),
        ("math.atan", [0.0, -0.0, TINY, FRAC_PI_2, -FRAC_PI_2]),
        ("math.erf", [0.0, -0.0, 1.1e-44, 1.0, -1.0]),
        ("math.erfc", [1.0, 1.0, 1.0, 0.0, 2.0]),
        ("stablehlo.logistic", [0.5, 0.5, 0.5, 1.0, 0.0]),
    ] {
        gives(
            op,
            "",
            &[singles(&[0.0, -0.0, TINY, INF, -INF, NAN])],
            singles(&[&wanted[..], &[NAN]].concat()),
        );
    }
}

#[test]
fn atan2_tells_the_zeros_and_infinities_apart() {
    let edges = [0.0, -0.0, 1.0, -1.0, INF, -INF, NAN];
    let (y, x): (Vec<_>, Vec<_>) = edges.iter().flat_map(|&y| edges.map(|x| (y, x))).unzip();
    let wanted: Vec<_> = y.iter().zip(&x).map(|(y, &x)| y.atan2(x)).collect();
    gives("math.atan2", "", &[singles(&y), singles(&x)], singles(&wanted));
}

#[test]
fn integer_division_never_traps() {
    let operands = [ints(Signed(8), &[7, -128, -7]), ints(Signed(8), &[0, -1, 2])];
    gives("stablehlo.divide", "", &operands, ints(Signed(8), &[-1, -128, -3]));
    gives("stablehlo.remainder", "", &operands, ints(Signed(8), &[7, 0, -1]));
}

#[test]
fn reduce_precision_rounds_to_even_and_flushes() {
    let tie = 1.0 + 0.5_f64.powi(11);
    let given = singles(&[tie, tie + 0.5_f64.powi(10), 65519.0, 65520.0, -1e-5, NAN]);
    let wanted = singles(&[1.0, 1.0 + 0.5_f64.powi(9), 65504.0, INF, -0.0, NAN]);
    gives(
        "stablehlo.reduce_precision",
        "exponent_bits = 5 : i32, mantissa_bits = 10 : i32",
        &[given],
        wanted,
    );
}

#[test]
fn tosa_rounds_and_saturates() {
    let word = |values: &[i128]| ints(Signed(32), values);
    let byte = |values: &[i128]| ints(Signed(8), values);
    gives("tosa.cast", "", &[singles(&[0.5, 1.5, -2.5, 300.0, -INF])], byte(&[0, 2, -2, 127, -128]));
    gives(
        "tosa.arithmetic_right_shift",
        "round = true",
        &[word(&[5, 5, -5]), word(&[0, 1, 1])],
        word(&[5, 3, -2]),
    );
    gives("tosa.mul", "", &[word(&[1 << 30, 3, -3]), word(&[8, 2, 2]), byte(&[4])], word(&[1 << 29, 0, 0]));
    gives("tosa.mul", "", &[byte(&[-128, 127]), byte(&[-128]), byte(&[0])], word(&[16384, -16256]));
    gives("tosa.negate", "", &[byte(&[-128, 5, 127]), byte(&[-3]), byte(&[4])], byte(&[127, -4, -126]));
}

#[test]
fn tosa_keeps_or_ignores_nan() {
    let (given, bounds) = ([singles(&[NAN, -5.0, 0.5, INF])], "min_val = 0.0 : f32, max_val = 1.0 : f32");
    gives("tosa.clamp", bounds, &given, singles(&[NAN, 0.0, 0.5, 1.0]));
    gives(
        "tosa.clamp",
        &format!("{bounds}, nan_mode = #tosa.nan_mode<IGNORE>"),
        &given,
        singles(&[0.0, 0.0, 0.5, 1.0]),
    );
}

#[test]
fn tosa_tables_look_up_and_interpolate() {
    let table = |element, entries: i128| list(element, (0..entries).map(|at| Int(127 - at)));
    gives(
        "tosa.table",
        "",
        &[ints(Signed(8), &[-128, 0, 127]), table(Signed(8), 256)],
        ints(Signed(8), &[127, -1, -128]),
    );
    let wanted = ints(Signed(32), &[127 * 128, -129 * 128 - 64, -384 * 128 - 127]);
    gives("tosa.table", "", &[ints(Signed(16), &[-32768, 64, 32767]), table(Signed(16), 513)], wanted);
}

#[test]
fn a_bitcast_puts_the_lowest_part_first() {
    let program = "func.func @main(%x: tensor<2xi32>) -> (tensor<2x4xi8>, tensor<i64>) {
      %parts = stablehlo.bitcast_convert %x : (tensor<2xi32>) -> tensor<2x4xi8>
      %whole = stablehlo.bitcast_convert %x : (tensor<2xi32>) -> tensor<i64>
      return %parts, %whole : tensor<2x4xi8>, tensor<i64>
    }";
    let found = run(program, &[], &[ints(Signed(32), &[0x8403_0201, 0x0807_0605]).npy()], 2);
    assert_eq!(found, [[1, 2, 3, 0x84, 5, 6, 7, 8]; 2]);
}
