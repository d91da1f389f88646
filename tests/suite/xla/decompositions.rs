//! The values that `--chlo-legalize-to-stablehlo` gives. Each program is decomposed before it is run, so that no op
//! takes the pipeline's way through math.

use crate::support::{downhaul, npy, run};
use std::f64::consts::{FRAC_PI_2, PI};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// Applies a CHLO op to tensors of one type, each given as its bytes.
fn decomposed(op: &str, element: &str, descr: &str, count: usize, operands: &[Vec<u8>]) -> Vec<u8> {
    let ty = format!("tensor<{count}x{element}>");
    let list = |item: &dyn Fn(usize) -> String| (0..operands.len()).map(item).collect::<Vec<_>>().join(", ");
    let program = format!(
        "func.func @main({}) -> {ty} {{\n %y = chlo.{op} {} : {} -> {ty}\n return %y : {ty}\n}}",
        list(&|index| format!("%x{index}: {ty}")),
        list(&|index| format!("%x{index}")),
        list(&|_| ty.clone()),
    );
    let program = downhaul(&["opt", "-", "--chlo-legalize-to-stablehlo"], &program).output();
    assert!(!program.contains("chlo.") && !program.contains("arith."), "{program}");
    let inputs: Vec<_> = operands.iter().map(|bytes| npy(descr, &[count], bytes)).collect();
    run(&program, &[], &inputs, 1).remove(0)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Float {
    F32,
    F64,
}

impl Float {
    fn bytes(self, values: &[f64]) -> Vec<u8> {
        let bytes = |&x: &f64| match self {
            Self::F32 => (x as f32).to_le_bytes().to_vec(),
            Self::F64 => x.to_le_bytes().to_vec(),
        };
        values.iter().flat_map(bytes).collect()
    }

    /// With `parts` 2, the operands and the result hold complex numbers, each as its two parts.
    fn apply(self, op: &str, parts: usize, operands: &[Vec<f64>]) -> Vec<f64> {
        let (element, descr) = match (self, parts) {
            (Self::F32, 1) => ("f32", "<f4"),
            (Self::F64, 1) => ("f64", "<f8"),
            (Self::F32, _) => ("complex<f32>", "<c8"),
            (Self::F64, _) => ("complex<f64>", "<c16"),
        };
        let bytes: Vec<_> = operands.iter().map(|values| self.bytes(values)).collect();
        let result = decomposed(op, element, descr, operands[0].len() / parts, &bytes);
        match self {
            Self::F32 => result.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect(),
            Self::F64 => result.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(),
        }
    }

    /// How many floats lie between the two. A zero, an infinity or NaN must be met exactly.
    fn distance(self, found: f64, wanted: f64) -> u64 {
        let bits = |x: f64| if self == Self::F32 { (x as f32).to_bits().into() } else { x.to_bits() };
        match (found.is_nan(), wanted.is_nan()) {
            (true, true) => 0,
            _ if found.is_finite() && wanted.is_finite() && wanted != 0.0 => {
                bits(found).abs_diff(bits(wanted))
            }
            _ if bits(found) == bits(wanted) => 0,
            _ => u64::MAX,
        }
    }

    /// Each row has the arguments and then the result.
    #[track_caller]
    fn check(self, op: &str, parts: usize, rows: &[Vec<f64>], ulps: u64) {
        let column = |at: usize| rows.iter().flat_map(|row| &row[at * parts..][..parts]).copied().collect();
        let mut operands: Vec<Vec<f64>> = (0..rows[0].len() / parts).map(column).collect();
        let wanted = operands.pop().unwrap();
        for (at, (found, wanted)) in self.apply(op, parts, &operands).into_iter().zip(wanted).enumerate() {
            assert!(
                self.distance(found, wanted) <= ulps,
                "{op} {self:?} {:?} gives {found:e}",
                rows[at / parts]
            );
        }
    }
}

/// Checks each op of a file of reference values, in both precisions.
fn check_table(table: &str, parts: usize, ulps: u64) {
    let lines: Vec<Vec<_>> = table.lines().skip(1).map(|line| line.split(' ').collect()).collect();
    for group in lines.chunk_by(|a, b| a[0] == b[0]) {
        let numbers = |line: &Vec<&str>| line[1..].iter().map(|number| number.parse().unwrap()).collect();
        let rows: Vec<_> = group.iter().map(numbers).collect();
        [Float::F32, Float::F64].iter().for_each(|float| float.check(group[0][0], parts, &rows, ulps));
    }
}

#[test]
fn elementary_functions_are_within_3_ulp_over_all_of_f32() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut arguments = vec![0.0, -0.0, 1.0, -1.0, 89.415985, -89.415985, f32::MAX, f32::INFINITY, f32::NAN];
    arguments.extend((0..2000).map(|_| f32::from_bits(random.u32(..))));
    arguments.extend((0..2000).map(|_| random.f32() * 6.0 - 3.0));
    type Reference = fn(f64) -> f64;
    let references: [(_, Reference); 8] = [
        ("acos", f64::acos),
        ("acosh", f64::acosh),
        ("asin", f64::asin),
        ("asinh", f64::asinh),
        ("atan", f64::atan),
        ("atanh", |x| (x.ln_1p() - (-x).ln_1p()) / 2.0),
        ("cosh", f64::cosh),
        ("sinh", f64::sinh),
    ];
    for (op, reference) in references {
        let row = |&x: &f32| vec![x.into(), (reference(x.into()) as f32).into()];
        Float::F32.check(op, 1, &arguments.iter().map(row).collect::<Vec<_>>(), 3);
    }
}

#[test]
fn special_functions_meet_reference_values() {
    check_table(include_str!("special_values.txt"), 1, 4);
}

#[test]
fn gamma_and_zeta_functions_meet_reference_values_at_extreme_arguments() {
    check_table(include_str!("extreme_values.txt"), 1, 4);
}

#[test]
fn f32_keeps_its_accuracy_at_the_zeros_on_the_negative_axis() {
    for line in include_str!("negative_zeros.txt").lines().skip(1) {
        let (op, numbers) = line.split_once(' ').unwrap();
        Float::F32.check(op, 1, &[numbers.split(' ').map(|number| number.parse().unwrap()).collect()], 1);
    }
}

#[test]
fn a_subnormal_angle_keeps_a_part_of_sinh_finite() {
    let angle = f64::from(f32::from_bits(1));
    Float::F32.check("sinh", 2, &[vec![186.0, angle, INF, 186.0_f64.cosh() * angle]], 3);
}

#[test]
fn complex_functions_meet_reference_values() {
    check_table(include_str!("complex_values.txt"), 2, 3);
}

#[test]
fn poles_and_limits_are_exact() {
    let limits: [(_, &[[f64; 2]]); 6] = [
        ("erf", &[[-0.0, -0.0], [INF, 1.0], [-40.0, -1.0], [NAN, NAN]]),
        ("erfc", &[[0.0, 1.0], [INF, 0.0], [-INF, 2.0], [NAN, NAN]]),
        ("erf_inv", &[[-0.0, -0.0], [1.0, INF], [-1.0, -INF], [1.5, NAN], [NAN, NAN]]),
        ("bessel_i1e", &[[-0.0, -0.0], [INF, 0.0], [-INF, -0.0], [NAN, NAN]]),
        ("lgamma", &[[1.0, 0.0], [2.0, 0.0], [-0.0, INF], [-3.0, INF], [INF, INF], [-INF, INF], [NAN, NAN]]),
        ("digamma", &[[0.0, NAN], [-2.0, NAN], [INF, INF], [-INF, NAN], [NAN, NAN]]),
    ];
    for (op, rows) in limits {
        Float::F32.check(op, 1, &rows.iter().map(|row| row.to_vec()).collect::<Vec<_>>(), 0);
    }
    let zeta = [
        [1.0, 2.0, INF],
        [0.5, 2.0, NAN],
        [2.0, -1.0, INF],
        [3.0, 0.0, NAN],
        [2.5, -0.5, NAN],
        [2.0, INF, 0.0],
    ];
    Float::F32.check("zeta", 1, &zeta.map(Vec::from), 0);
}

#[test]
fn the_sign_of_zero_chooses_the_side_of_a_branch_cut() {
    let (acosh, atanh) = (2.0_f64.acosh(), 0.5_f64.atanh());
    let cases = [
        (
            "asin",
            [[2.0, 0.0, FRAC_PI_2, acosh], [2.0, -0.0, FRAC_PI_2, -acosh], [-INF, 1.0, -FRAC_PI_2, INF]],
        ),
        ("acosh", [[-2.0, 0.0, acosh, PI], [-2.0, -0.0, acosh, -PI], [NAN, INF, INF, NAN]]),
        ("atanh", [[2.0, 0.0, atanh, FRAC_PI_2], [2.0, -0.0, atanh, -FRAC_PI_2], [-1.0, 0.0, -INF, 0.0]]),
        ("sinh", [[INF, 0.0, INF, 0.0], [-1000.0, -0.0, -INF, -0.0], [-0.0, 0.0, -0.0, 0.0]]),
    ];
    for (op, rows) in cases {
        Float::F64.check(op, 2, &rows.map(Vec::from), 2);
    }
}

#[test]
fn next_after_steps_by_one_float() {
    let tiny = f32::from_bits(1);
    let values = [0.0, -0.0, tiny, -tiny, 1.0, -2.5, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let row = |x: f32, y: f32| {
        let step = |order| [x.next_up(), y, x.next_down()][(order as i8 + 1) as usize];
        [x, y, x.partial_cmp(&y).map_or(f32::NAN, step)].map(f64::from).to_vec()
    };
    let rows: Vec<_> = values.iter().flat_map(|&x| values.map(|y| row(x, y))).collect();
    Float::F32.check("next_after", 1, &rows, 0);
}

#[test]
fn mulhi_is_the_high_half_of_every_product_of_bytes() {
    let pairs = || (0..=u16::MAX).map(u16::to_le_bytes);
    let operands = [0, 1].map(|side| pairs().map(|pair| pair[side]).collect());
    let signed = pairs().map(|[a, b]| ((i16::from(a as i8) * i16::from(b as i8)) >> 8) as u8);
    assert!(signed.eq(decomposed("mulhi", "i8", "|i1", 1 << 16, &operands)));
    let unsigned = pairs().map(|[a, b]| ((u16::from(a) * u16::from(b)) >> 8) as u8);
    assert!(unsigned.eq(decomposed("mulhi", "ui8", "|u1", 1 << 16, &operands)));
}
