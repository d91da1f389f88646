//! Long loop bodies, which the CPU runs in stages, against the same ops in Rust. No bit may differ.

use crate::support::{downhaul, f32_npy, run, to_f32};
use std::fmt::Write;

/// `%v0` to `%v4`: an element, one of a transposed operand, its column, a constant, and what the first output held.
const GIVEN: usize = 5;

/// Its text, in which `#` is its own number and `A` and `B` its operands, and its meaning.
type Kind = (&'static str, fn(f32, f32) -> f32);

const KINDS: &[Kind] = &[
    ("%v# = arith.addf A, B : f32", |a, b| a + b),
    ("%v# = arith.subf A, B : f32", |a, b| a - b),
    ("%v# = math.fma A, %v3, B : f32", |a, b| a.mul_add(0.375, b)),
    (
        "%less# = arith.cmpf olt, A, B : f32  %n# = arith.negf A : f32  %v# = arith.select %less#, %n#, A : f32",
        |a, b| if a < b { -a } else { a },
    ),
    (
        "%a# = arith.extf A : f32 to f64  %b# = arith.extf B : f32 to f64  %d# = math.fma %b#, %b#, %one : f64
         %q# = arith.divf %a#, %d# : f64  %v# = arith.truncf %q# : f64 to f32",
        |a, b| (f64::from(a) / f64::from(b).mul_add(b.into(), 1.0)) as f32,
    ),
];

/// Each step works on the one before it, and on a recent or a given value.
struct Body(Vec<(Kind, usize)>);

impl Body {
    fn random(steps: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let step = |own: usize| {
            let other =
                if random.bool() { random.usize(..GIVEN) } else { random.usize(own - GIVEN..own - 1) };
            (KINDS[random.usize(..KINDS.len())], other)
        };
        Self((GIVEN..GIVEN + steps).map(step).collect())
    }

    /// The values that it yields: the last, and one from halfway.
    fn results(&self) -> [usize; 2] {
        [GIVEN + self.0.len() - 1, GIVEN + self.0.len() / 2]
    }

    fn evaluate(&self, given: [f32; GIVEN]) -> [f32; 2] {
        let mut values = given.to_vec();
        for &((_, meaning), other) in &self.0 {
            values.push(meaning(values[values.len() - 1], values[other]));
        }
        self.results().map(|number| values[number])
    }

    fn program(&self, rows: &str, columns: &str) -> String {
        let mut ops = String::new();
        for (own, ((text, _), other)) in (GIVEN..).zip(&self.0) {
            let text = text.replace('A', &format!("%v{}", own - 1)).replace('B', &format!("%v{other}"));
            writeln!(ops, "{}", text.replace('#', &own.to_string())).unwrap();
        }
        let (ty, turned) = (format!("tensor<{rows}x{columns}xf32>"), format!("tensor<{columns}x{rows}xf32>"));
        let (same, [last, halfway]) = ("affine_map<(i, j) -> (i, j)>", self.results());
        format!(
            "func.func @main(%x: {ty}, %y: {turned}, %z: {ty}) -> ({ty}, {ty}) {{
              %one = arith.constant 1.0 : f64
              %r:2 = linalg.generic {{indexing_maps = [{same}, affine_map<(i, j) -> (j, i)>, {same}, {same}],
                                      iterator_types = [\"parallel\", \"parallel\"]}}
                  ins(%x, %y : {ty}, {turned}) outs(%z, %z : {ty}, {ty}) {{
              ^bb0(%v0: f32, %v1: f32, %v4: f32, %unused: f32):
                %column = linalg.index 1 : index
                %number = arith.index_cast %column : index to i32
                %v2 = arith.sitofp %number : i32 to f32
                %v3 = arith.constant 0.375 : f32
                {ops}
                linalg.yield %v{last}, %v{halfway} : f32, f32
              }} -> ({ty}, {ty})
              return %r#0, %r#1 : {ty}, {ty}
            }}"
        )
    }
}

#[test]
fn stages_change_no_bit_at_any_edge_of_a_strip() {
    for (seed, (steps, rows, columns, is_dynamic)) in (0..).zip([
        (30, 64, 512, false),
        (40, 130, 129, false),
        (90, 9, 2309, false),
        (60, 3, 257, true),
        (25, 2, 1, true),
    ]) {
        let body = Body::random(steps, seed);
        let [height, width] =
            [rows, columns].map(|size| if is_dynamic { "?".into() } else { size.to_string() });
        let program = body.program(&height, &width);
        let code = downhaul(&["compile", "-", "--emit=mlir"], &program).output();
        assert!(code.matches("{loop_annotation").count() > 1, "there is one stage in:\n{program}");

        let mut random = fastrand::Rng::with_seed(seed);
        let [x, y, z] = [(); 3].map(|()| (0..rows * columns).map(|_| random.f32() - 0.5).collect::<Vec<_>>());
        let inputs =
            [f32_npy(&[rows, columns], &x), f32_npy(&[columns, rows], &y), f32_npy(&[rows, columns], &z)];
        let found: Vec<_> =
            run(&program, &["--threads=3"], &inputs, 2).iter().map(|data| to_f32(data)).collect();
        for at in 0..rows * columns {
            let (row, column) = (at / columns, at % columns);
            let wanted = body.evaluate([x[at], y[column * rows + row], column as f32, 0.375, z[at]]);
            assert!(wanted[0].is_finite());
            assert_eq!([found[0][at], found[1][at]], wanted, "at {row}, {column} of:\n{program}");
        }
    }
}

#[test]
fn a_sum_down_the_columns_keeps_its_total_between_stages() {
    let (rows, columns) = (70, 300);
    let program = "func.func @main(%x: tensor<70x300xf32>) -> tensor<300xf32> {
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      %y = stablehlo.tanh %x : tensor<70x300xf32>
      %r = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [0]
        : (tensor<70x300xf32>, tensor<f32>) -> tensor<300xf32>
      return %r : tensor<300xf32>
    }";
    let code = downhaul(&["compile", "-", "--emit=mlir"], program).output();
    assert!(code.matches("{loop_annotation").count() > 1, "{code}");
    let mut random = fastrand::Rng::with_seed(7);
    let x: Vec<_> = (0..rows * columns).map(|_| 3.0 * random.f32()).collect();
    let found = to_f32(&run(program, &[], &[f32_npy(&[rows, columns], &x)], 1)[0]);
    for column in 0..columns {
        let wanted: f32 = x[column..].iter().step_by(columns).map(|x| x.tanh()).sum();
        assert!((found[column] - wanted).abs() < 1e-3, "column {column} is {}, not {wanted}", found[column]);
    }
}

#[test]
fn f32_fills_its_registers_beside_f64() {
    let program = "func.func @main(%x: tensor<64x1024xf32>) -> tensor<64x1024xf32> {
      %y = chlo.erfc %x : tensor<64x1024xf32> -> tensor<64x1024xf32>
      return %y : tensor<64x1024xf32>
    }";
    for (chip, lanes) in [("x86-64-v3", 8), ("x86-64-v4", 16), ("neoverse-n1", 4)] {
        let code = downhaul(&["compile", "-", "--emit=llvm", "--chip", chip], program).output();
        assert!(code.contains(&format!("fpext <{lanes} x float>")), "{code}");
        assert!(!code.contains(&format!("<{} x float>", lanes / 2)), "{code}");
    }
}
