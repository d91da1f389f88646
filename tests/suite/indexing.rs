//! Lists, subscripts and affine maps: what rules compute with them, and what the programs that they build do.

use crate::support::{f32_npy, npy, run, to_f32};
use downhaul::prelude::*;

downhaul::rules! {
    include "pointwise.haul";

    fn is_array(T: type, E: type) -> bool = is_tensor(T) && is_static(T) && elem(T) == E;

    dialect probe {
        op ask<list: ints>();
        op answer<value: any>();
        op take($rows:T, $indices:I) -> R if is_array(T, f32) && is_array(I, i32) && is_array(R, f32);
        op shuffle($x:T) -> R if is_array(T, f32) && is_array(R, f32);
        op transposed($x:T) -> R;
        op correlate($input:T, $kernel:K) -> R if all([T, K, R], |A| is_array(A, f32));
    }

    pass lists {
        option case: string = "";
        foreach (Name, Case, answer) in [
            (Arithmetic, "arithmetic", |xs| (2 * xs - 1 + xs) / [1, 2, 4] % 5),
            (Subscripts, "subscripts", |xs| [xs[xs[1]], xs[[2, 0]]..., [10, 20, 30][xs[1]]]),
            (Zipped, "zipped", |xs| [x * k for x, k in xs, range(len(xs))]),
            (Filtered, "filtered", |xs| [x + 1 for x in xs if x > 0]),
            (Position, "position", |xs| [position(7, xs)]),
            (Folded, "folded", |xs| [fold([x for x in xs], |a, b| a - b)]),
            (Reversed, "reversed", |xs| fold(xs, [], |so_far, x| [x, so_far...])),
        ] {
            def Name : (probe.ask<$list>) if case == Case => (probe.answer<answer($list)>);
        }
    }

    pass maps {
        option case: string = "";
        foreach (Name, Case, answer) in [
            (Named, "named", |_| affine_map(|i, j| [j, 2 * i - j + 1, 0])),
            (Permuted, "permuted", |xs| affine_map(len(xs), |d| d[xs])),
            (Divided, "divided", |xs| affine_map(1, |d| [d[0] / xs[0], d[0] % xs[0]])),
            (Symbols, "symbols", |xs| affine_map(len(xs), 1, |d, s| d * xs + s[0])),
            (Scaled, "scaled", |xs| affine_map(|i| [i * xs[0] * 4])),
            (Product, "product", |_| affine_map(|i, j| [i * j])),
        ] {
            def Name : (probe.ask<$list>) if case == Case => (probe.answer<answer($list)>);
        }
    }

    /// A generic that only transposes a matrix.
    pass recognize {
        def Transpose : (linalg.generic<indexing_maps = [$from, $to], _...> [$a], [_], |$x, _| (linalg.yield $x)):R
            if map_results($from) == map_dimensions($from)[[1, 0]] && $to == affine_map(|i, j| [i, j])
                && len(map_symbols($from)) == 0
            => (probe.transposed $a):R;
    }

    pass lower {
        def Take : (probe.take $rows, $indices):R => tabulate((tensor.empty):R, |$i|
            $rows[(arith.index_cast $indices[$i[0]]):index % dim($rows, 0), dim($rows, 1) - 1 - $i[1]]);

        def Shuffle : (probe.shuffle $x):R => rearrange((tensor.empty):R, $x, |i| [i[1], i[0]]);

        def Correlate : (probe.correlate $input, $kernel):R => (linalg.generic<
            indexing_maps = [affine_map(|i, k| [2 * i + k]), affine_map(|_, k| [k]), affine_map(|i, _| [i])],
            iterator_types = [attr("#linalg.iterator_type<parallel>"), attr("#linalg.iterator_type<reduction>")],
        > [$input, $kernel], [0.0:R], |$x:f32, $w:f32, $sum:f32| (linalg.yield fadd($sum, fmul($x, $w)))):R;
    }
}

fn applied(pass: &Pass, options: &str, text: &str) -> String {
    let context = downhaul::context();
    probe::DIALECT.register(&context);
    let mut module = downhaul::parse(&context, text, "in.mlir").unwrap();
    pass.patterns(options, &Target::default()).unwrap().apply(&mut module).unwrap();
    downhaul_driver::tools::print(&module, false, false)
}

/// The attribute that the pass answers with, if a rule matches.
fn answer(pass: &Pass, case: &str, list: &str) -> Option<String> {
    let text = format!("func.func @f() {{ \"probe.ask\"() {{list = array<i64{list}>}} : () -> () return }}");
    let printed = applied(pass, &format!("case={case}"), &text);
    let value = printed.split_once("value = ")?.1.split_once('}')?.0;
    Some(printed.lines().find_map(|line| line.strip_prefix("#map = ")).unwrap_or(value).to_owned())
}

#[test]
fn lists_of_unknown_length() {
    for (case, list, expected) in [
        ("arithmetic", ": 3, 5, -7", Some("[3, 2, 0]")),
        ("subscripts", ": 5, 2, 9", Some("[9, 9, 5, 30]")),
        ("zipped", ": 4, 5, 6", Some("[0, 5, 12]")),
        ("filtered", ": 4, -5, 0, 6", Some("[5, 7]")),
        ("filtered", "", Some("[]")),
        ("position", ": 1, 7, 7", Some("[1]")),
        ("folded", ": 10, 3, 2", Some("[5]")),
        ("reversed", ": 1, 2, 3", Some("[3, 2, 1]")),
        ("reversed", "", Some("[]")),
        // These have no answer.
        ("arithmetic", ": 3, 5", None),
        ("arithmetic", ": 3, 5, 7, 9", None),
        ("arithmetic", ": 3, 5, 9223372036854775807", None),
        ("subscripts", ": 5, 3, 9", None),
        ("subscripts", ": 5, -1, 9", None),
        ("position", ": 1, 2", None),
        ("folded", "", None),
    ] {
        assert_eq!(answer(&lists::PASS, case, list).as_deref(), expected, "{case} of{list}");
    }
}

#[test]
fn affine_maps_are_built() {
    for (case, list, expected) in [
        ("named", "", Some("(d0, d1) -> (d1, d0 * 2 - d1 + 1, 0)")),
        ("permuted", ": 2, 0, 1", Some("(d0, d1, d2) -> (d2, d0, d1)")),
        ("scaled", ": 3", Some("(d0) -> (d0 * 12)")),
        ("permuted", "", Some("() -> ()")),
        ("divided", ": 4", Some("(d0) -> (d0 floordiv 4, d0 mod 4)")),
        ("symbols", ": 2, 3", Some("(d0, d1)[s0] -> (d0 * 2 + s0, d1 * 3 + s0)")),
        // These are not affine, overflow, or name a dimension that the map lacks.
        ("product", "", None),
        ("scaled", ": 9223372036854775807", None),
        ("divided", ": 0", None),
        ("permuted", ": 0, 2", None),
    ] {
        let expected = expected.map(|map| format!("affine_map<{map}>"));
        assert_eq!(answer(&maps::PASS, case, list), expected, "{case} of{list}");
    }
}

#[test]
fn affine_maps_are_matched() {
    let is_recognized = |from: &str, to: &str| {
        let text = format!(
            "func.func @f(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {{
               %r = linalg.generic {{
                 indexing_maps = [affine_map<(i, j) -> ({from})>, affine_map<(i, j) -> ({to})>],
                 iterator_types = [\"parallel\", \"parallel\"]
               }} ins(%a : tensor<2x2xf32>) outs(%a : tensor<2x2xf32>) {{
                 ^bb0(%x: f32, %old: f32): linalg.yield %x : f32
               }} -> tensor<2x2xf32>
               return %r : tensor<2x2xf32>
             }}"
        );
        applied(&recognize::PASS, "", &text).contains("probe.transposed")
    };
    assert!(is_recognized("j, i", "i, j"));
    assert!(!is_recognized("i, j", "i, j") && !is_recognized("j, i", "j, i"));
}

/// Lowers one op on arguments of these types, and runs it.
fn result_of(op: &str, types: &[&str], result: &str, inputs: &[Vec<u8>]) -> Vec<f32> {
    let list =
        |each: fn((usize, &&str)) -> String| Vec::from_iter(types.iter().enumerate().map(each)).join(", ");
    let text = format!(
        "func.func @main({}) -> {result} {{ %r = \"probe.{op}\"({}) : ({}) -> {result} return %r : {result} }}",
        list(|(index, ty)| format!("%x{index}: {ty}")),
        list(|(index, _)| format!("%x{index}")),
        types.join(", "),
    );
    to_f32(&run(&applied(&lower::PASS, "", &text), &[], inputs, 1)[0])
}

#[test]
fn programs_read_the_positions_that_the_rules_name() {
    let (numbers, matrix) = ([1., 2., 3., 4., 5., 6., 7.], "tensor<3x2xf32>");
    let rows = f32_npy(&[3, 2], &numbers[..6]);
    let indices = npy("<i4", &[2], &[2_i32, 4].map(i32::to_le_bytes).concat());
    assert_eq!(
        result_of("take", &[matrix, "tensor<2xi32>"], "tensor<2x2xf32>", &[rows.clone(), indices]),
        [6., 5., 4., 3.]
    );
    assert_eq!(result_of("shuffle", &[matrix], "tensor<2x3xf32>", &[rows]), [1., 3., 5., 2., 4., 6.]);
    let inputs = [f32_npy(&[7], &numbers), f32_npy(&[3], &[100., 10., 1.])];
    assert_eq!(
        result_of("correlate", &["tensor<7xf32>", "tensor<3xf32>"], "tensor<3xf32>", &inputs),
        [123., 345., 567.]
    );
}
