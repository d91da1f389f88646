//! On the CPU these skip the holes of their input. A simulated GPU, which multiplies those too, is the judge.

use crate::{
    samples::{are_same, floats, reals, tensor},
    support::{downhaul, run},
};
use rayon::prelude::*;

/// For each spatial dimension: the input's size, the window's, the spread, the two paddings, and whether it is reversed.
type Sides = [(usize, usize, usize, [isize; 2], bool); 2];

/// The program, and the shapes of its arguments.
fn convolution(sides: Sides) -> (String, [[usize; 4]; 2]) {
    let counts = sides.map(|(size, window, spread, [low, high], _)| {
        ((size - 1) * spread + 2).strict_add_signed(low + high) - window
    });
    let shapes =
        [[2, sides[0].0, sides[1].0, 3], [5, 3, sides[0].1, sides[1].1], [2, 5, counts[0], counts[1]]];
    let [x, w, y] = shapes.map(|shape| tensor(&shape, "f32", false));
    let (spreads, pads, reversed) = (sides.map(|it| it.2), sides.map(|it| it.3), sides.map(|it| it.4));
    let program = format!(
        "func.func @main(%x: {x}, %w: {w}) -> {y} {{
            %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, f, 0, 1],
                window = {{pad = {pads:?}, lhs_dilate = {spreads:?}, reverse = {reversed:?}}}
                {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} : ({x}, {w}) -> {y}
            return %y : {y}
        }}"
    );
    (program, [shapes[0], shapes[1]])
}

#[test]
fn every_phase_meets_its_own_steps_of_the_window() {
    let cases: [Sides; 3] = [
        [(5, 4, 2, [2, 2], false), (4, 3, 2, [1, 2], true)],
        [(6, 2, 3, [-4, 3], true), (5, 3, 1, [0, -1], false)],
        [(1, 1, 4, [5, 0], false), (7, 5, 3, [-1, -2], false)],
    ];
    cases.par_iter().for_each(|&sides| {
        let (program, shapes) = convolution(sides);
        // One infinite weight spoils a whole filter by way of the holes. An infinite input spoils only its windows.
        let inputs = shapes.map(|shape| {
            let mut values = Vec::from_iter(reals("f32", &shape, 1).into_iter().map(f64::round));
            values[7] = f64::INFINITY;
            floats("f32", &shape, &values)
        });
        let [found, wanted] =
            [&[][..], &["--target=nvvm", "--simulate"]].map(|flags| run(&program, flags, &inputs, 1));
        assert!(are_same("f32", &found[0], &wanted[0]), "{program}");
    });
    let lowered = downhaul(&["opt", "--stablehlo-legalize-to-linalg"], &convolution(cases[0]).0).output();
    assert!(lowered.contains("tensor<2x2x2x2x3x5xf32>"), "a kernel of 2 × 2 taps for each phase:\n{lowered}");
}
