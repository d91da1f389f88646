//! Reductions in which each lane of the CPU's vectors takes a row of its own.

use crate::{
    samples::{argmax, reduction, tensor},
    support::{downhaul, f32_npy, run, to_f32},
};
use rayon::prelude::*;

fn llvm(program: &str) -> String {
    downhaul(&["compile", "-", "--emit=llvm", "--chip=x86-64-v4"], program).output()
}

fn chosen_from(values: &[f32], count: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| values[random.usize(..values.len())]).collect()
}

#[test]
fn argmax_takes_the_first_nan_or_else_the_first_of_the_greatest() {
    let [rows, length] = [131, 150];
    let mut x = chosen_from(&[f32::NEG_INFINITY, -1.0, -0.0, 0.0], rows * length, 0);
    for (number, row) in x.chunks_mut(length).enumerate().filter(|(number, _)| number % 3 > 0) {
        row[number..].iter_mut().step_by(17).for_each(|it| *it = [2.0, f32::NAN][number % 3 - 1]);
    }
    let place = |row: &[f32]| {
        let greatest = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        row.iter().position(|it| it.is_nan()).or(row.iter().position(|&it| it == greatest)).unwrap() as i32
    };
    let program = argmax([rows, length], "GT");
    let found = run(&program, &["--threads=3"], &[f32_npy(&[rows, length], &x)], 2);
    assert_eq!(found[1], Vec::from_iter(x.chunks(length).map(place).flat_map(i32::to_le_bytes)));
    assert!(llvm(&program).contains("fcmp ogt <16 x float>"));
}

fn distances([left, right, depth]: [usize; 3], is_dynamic: bool) -> String {
    let [a, b, c] = [[left, depth], [right, depth], [left, right]].map(|it| tensor(&it, "f32", is_dynamic));
    format!(
        "func.func @main(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
            %r = linalg.generic {{iterator_types = [\"parallel\", \"parallel\", \"reduction\"], indexing_maps = [
                affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]}}
                ins(%a, %b : {a}, {b}) outs(%c : {c}) {{
            ^body(%x: f32, %y: f32, %sum: f32):
                %difference = arith.subf %x, %y : f32
                %size = math.absf %difference : f32
                %next = arith.addf %sum, %size : f32
                linalg.yield %next : f32
            }} -> {c}
            return %r : {c}
        }}"
    )
}

#[test]
fn distances_are_right_at_every_depth() {
    let cases = [([70, 67, 3], false), ([33, 130, 13], false), ([40, 70, 100], false), ([9, 20, 300], true)];
    cases.par_iter().for_each(|&(sizes @ [left, right, depth], is_dynamic)| {
        let shapes = [[left, depth], [right, depth], [left, right]];
        let values =
            [0, 1, 2].map(|at| chosen_from(&[-3.0, 0.0, 1.0, 7.0], shapes[at][0] * shapes[at][1], at as u64));
        let inputs = [0, 1, 2].map(|at| f32_npy(&shapes[at], &values[at]));
        let [a, b, mut wanted] = values;
        let pairs = a.chunks(depth).flat_map(|x| b.chunks(depth).map(move |y| x.iter().zip(y)));
        wanted
            .iter_mut()
            .zip(pairs)
            .for_each(|(sum, pair)| *sum += pair.map(|(x, y)| (x - y).abs()).sum::<f32>());
        let found = run(&distances(sizes, is_dynamic), &["--threads=3"], &inputs, 1);
        assert!(to_f32(&found[0]) == wanted, "{sizes:?}");
    });
    let code = llvm(&distances([64, 128, 48], false));
    assert!(code.contains("fsub <16 x float>") && !code.contains("llvm.vector.reduce"), "{code}");
}

#[test]
fn a_few_terms_are_written_out() {
    let (shape, x) = ([1001, 3], chosen_from(&[-3.0, 0.0, 1.0, 7.0], 3003, 0));
    let program = reduction("add", "f32", &shape, &[1], false);
    let found = run(&program, &[], &[f32_npy(&shape, &x), f32_npy(&[], &[0.5])], 1);
    assert!(to_f32(&found[0]).into_iter().eq(x.chunks(3).map(|row| 0.5 + row.iter().sum::<f32>())));
    assert!(llvm(&program).contains("load <48 x float>"));
}
