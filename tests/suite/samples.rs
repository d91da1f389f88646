//! Inputs of each element type, and what a sum of them may come to. `element` is MLIR's name of the type.

use crate::support::npy;
use half::{bf16, f16};

/// NumPy's name of the type, and the bytes of one number. A complex element is two numbers.
fn layout(element: &str) -> (&'static str, usize) {
    match element {
        "i1" => ("|b1", 1),
        "i8" => ("|i1", 1),
        "i32" => ("<i4", 4),
        "i64" => ("<i8", 8),
        "f16" => ("<f2", 2),
        "bf16" => ("|V2", 2),
        "f32" => ("<f4", 4),
        "f64" => ("<f8", 8),
        "complex<f32>" => ("<c8", 4),
        _ => panic!("no test uses {element}"),
    }
}

pub fn is_float(element: &str) -> bool {
    !element.starts_with('i')
}

fn numbers_in(element: &str, shape: &[usize]) -> usize {
    shape.iter().product::<usize>() * if element.starts_with("complex") { 2 } else { 1 }
}

/// `tensor<2x3xf32>`, or with `?` for each size.
pub fn tensor(shape: &[usize], element: &str, is_dynamic: bool) -> String {
    let size = |size: &usize| if is_dynamic { "?x".to_owned() } else { format!("{size}x") };
    format!("tensor<{}{element}>", shape.iter().map(size).collect::<String>())
}

fn encode(element: &str, value: f64) -> Vec<u8> {
    match element {
        "f16" => f16::from_f64(value).to_le_bytes().into(),
        "bf16" => bf16::from_f64(value).to_le_bytes().into(),
        "f64" => value.to_le_bytes().into(),
        _ => (value as f32).to_le_bytes().into(),
    }
}

/// The floats in a result's data.
pub fn decode(element: &str, data: &[u8]) -> Vec<f64> {
    let number = |bytes: &[u8]| match element {
        "f16" => f16::from_le_bytes(bytes.try_into().unwrap()).into(),
        "bf16" => bf16::from_le_bytes(bytes.try_into().unwrap()).into(),
        "f64" => f64::from_le_bytes(bytes.try_into().unwrap()),
        _ => f32::from_le_bytes(bytes.try_into().unwrap()).into(),
    };
    data.chunks(layout(element).1).map(number).collect()
}

/// The nearest float of the type.
pub fn rounded(element: &str, value: f64) -> f64 {
    decode(element, &encode(element, value))[0]
}

/// A `.npy` file that repeats these floats until it is full.
pub fn floats(element: &str, shape: &[usize], values: &[f64]) -> Vec<u8> {
    let pattern: Vec<_> = values.iter().flat_map(|&value| encode(element, value)).collect();
    let (descr, bytes) = layout(element);
    let count = numbers_in(element, shape);
    npy(descr, shape, &pattern.repeat(count.div_ceil(values.len().max(1)))[..count * bytes])
}

/// Floats of both signs that use all their digits. None is so small that a sum's rounding could hide it.
pub fn reals(element: &str, shape: &[usize], seed: u64) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut next = || (4.0 * random.f64() - 2.0).exp2() * if random.bool() { 1.0 } else { -1.0 };
    (0..numbers_in(element, shape)).map(|_| rounded(element, next())).collect()
}

/// A `.npy` file of numbers from the type's whole range. A quarter are edge values: the extremes, the neighbours of
/// zero, and for floats also both zeros, the infinities and NaN.
pub fn any_values(element: &str, shape: &[usize], seed: u64) -> Vec<u8> {
    let ((descr, bytes), mut random) = (layout(element), fastrand::Rng::with_seed(seed));
    let sign = 1_u64 << (8 * bytes - 1);
    let mut edges = vec![0, 1, sign - 1];
    if is_float(element) {
        let infinity =
            encode(element, f64::INFINITY).iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let least_normal = 1 << infinity.trailing_zeros();
        edges.extend([infinity, infinity - 1, least_normal, least_normal - 1]);
    }
    let number = |_| {
        let bits = match random.u8(..4) {
            _ if element == "i1" => random.u64(..2),
            0 => edges[random.usize(..edges.len())] | if random.bool() { sign } else { 0 },
            // Random bits alone would seldom give two floats near enough for their sum to round.
            1 | 2 if is_float(element) => return encode(element, 16.0 * random.f64() - 8.0),
            _ => random.u64(..),
        };
        bits.to_le_bytes()[..bytes].to_vec()
    };
    npy(descr, shape, &(0..numbers_in(element, shape)).flat_map(number).collect::<Vec<_>>())
}

/// Whether two results are the same bit for bit, except that one NaN is as good as another.
pub fn are_same(element: &str, found: &[u8], wanted: &[u8]) -> bool {
    let bits = |data| -> Vec<_> {
        decode(element, data).into_iter().map(|value| (!value.is_nan()).then_some(value.to_bits())).collect()
    };
    if is_float(element) { bits(found) == bits(wanted) } else { found == wanted }
}

/// Asserts that `found` is a sum of the terms in which no term goes through more than `roundings` roundings. Those
/// are in f32 at least, and the result is then rounded to its type.
#[track_caller]
pub fn assert_is_sum(element: &str, found: f64, terms: &[f64], roundings: usize, context: &str) {
    // Neumaier's summation is exact enough to judge even f64.
    let (sum, lost) = terms.iter().fold((0.0_f64, 0.0), |(sum, lost), &term| {
        let (large, small) = if sum.abs() > term.abs() { (sum, term) } else { (term, sum) };
        (sum + term, lost + (large - (sum + term) + small))
    });
    let unit = if element == "f64" { f64::EPSILON } else { f32::EPSILON.into() } / 2.0;
    let room = roundings as f64 * unit * terms.iter().map(|term| term.abs()).sum::<f64>();
    let [low, high] = [-room, room].map(|error| rounded(element, sum + lost + error));
    assert!((low..=high).contains(&found), "{found} is outside {low}..={high}: {context}");
}

/// For each element of the result of a reduction along these axes, the positions of the elements that go into it.
pub fn reduced_positions(shape: &[usize], axes: &[usize]) -> Vec<Vec<usize>> {
    let offsets = |is_reduced: bool| {
        let chosen = (0..shape.len()).filter(|axis| axes.contains(axis) == is_reduced);
        chosen.fold(vec![0], |so_far: Vec<usize>, axis| {
            let stride: usize = shape[axis + 1..].iter().product();
            so_far
                .iter()
                .flat_map(|start| (0..shape[axis]).map(move |index| start + index * stride))
                .collect()
        })
    };
    let within = offsets(true);
    offsets(false).iter().map(|start| within.iter().map(|offset| start + offset).collect()).collect()
}

/// A function of a tensor and an initial value that reduces with this op of StableHLO.
pub fn reduction(op: &str, element: &str, shape: &[usize], axes: &[usize], is_dynamic: bool) -> String {
    let kept: Vec<_> = (0..shape.len()).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis]).collect();
    let (input, output, scalar) =
        (tensor(shape, element, is_dynamic), tensor(&kept, element, is_dynamic), tensor(&[], element, false));
    format!(
        "func.func @main(%a: {input}, %start: {scalar}) -> {output} {{
            %r = stablehlo.reduce(%a init: %start) applies stablehlo.{op} across dimensions = {axes:?} : ({input}, {scalar}) -> {output}
            return %r : {output}
        }}"
    )
}

/// The greatest element of each row and its place, as JAX writes that if `direction` is `GT`.
pub fn argmax(shape: [usize; 2], direction: &str) -> String {
    let [rows, length] = shape;
    format!(
        "!all = tensor<{rows}x{length}xf32>  !at = tensor<{rows}x{length}xi32>  !f = tensor<f32>  !i = tensor<i32>  !b = tensor<i1>
        func.func @main(%x: !all) -> (tensor<{rows}xf32>, tensor<{rows}xi32>) {{
            %at = stablehlo.iota dim = 1 : !at
            %least = stablehlo.constant dense<0xFF800000> : !f
            %zero = stablehlo.constant dense<0> : !i
            %r:2 = stablehlo.reduce(%x init: %least), (%at init: %zero) across dimensions = [1]
                : (!all, !at, !f, !i) -> (tensor<{rows}xf32>, tensor<{rows}xi32>)
            reducer(%a: !f, %b: !f) (%i: !i, %j: !i) {{
                %wins = stablehlo.compare {direction}, %a, %b, FLOAT : (!f, !f) -> !b
                %is_nan = stablehlo.compare NE, %a, %a, FLOAT : (!f, !f) -> !b
                %keeps = stablehlo.or %wins, %is_nan : !b
                %ties = stablehlo.compare EQ, %a, %b, FLOAT : (!f, !f) -> !b
                %is_earlier = stablehlo.compare LT, %i, %j, SIGNED : (!i, !i) -> !b
                %wins_tie = stablehlo.and %ties, %is_earlier : !b
                %keeps_place = stablehlo.or %keeps, %wins_tie : !b
                %value = stablehlo.select %keeps, %a, %b : !b, !f
                %place = stablehlo.select %keeps_place, %i, %j : !b, !i
                stablehlo.return %value, %place : !f, !i
            }}
            return %r#0, %r#1 : tensor<{rows}xf32>, tensor<{rows}xi32>
        }}"
    )
}
