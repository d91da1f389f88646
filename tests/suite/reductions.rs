//! The types in which reductions and products compute. The expected values are XLA's.

use crate::support::{EVERY_TARGET, downhaul};

/// What `run` prints for a program without arguments, after each result's type. All targets must agree.
#[track_caller]
fn printed(program: &str) -> Vec<String> {
    let [on_cpu, on_gpus @ ..] =
        EVERY_TARGET.map(|flags| downhaul(&[&["run", "-"], flags].concat(), program).output());
    assert!(on_gpus.iter().all(|found| *found == on_cpu), "{on_cpu}\n{on_gpus:?}");
    on_cpu.lines().map(|line| line.split_once(" = ").unwrap().1.to_owned()).collect()
}

/// One function with a result for each case: the ops that compute `%r#`, and that value's element type. Each `#` becomes
/// the case's number.
fn together(cases: impl Iterator<Item = (String, &'static str)>) -> String {
    let (mut ops, mut names, mut types) = (String::new(), Vec::new(), Vec::new());
    for (number, (text, element)) in cases.enumerate() {
        ops += &text.replace('#', &number.to_string());
        names.push(format!("%r{number}"));
        types.push(format!("tensor<{element}>"));
    }
    let (names, types) = (names.join(", "), types.join(", "));
    format!("func.func @main() -> ({types}) {{\n{ops}\nreturn {names} : {types}\n}}")
}

#[test]
fn a_product_reads_each_operand_by_its_own_type_and_narrows_last() {
    let cases = [
        ("ui8", "200, 255", "ui8", "255, 1", "i32", "51255"),
        ("i8", "-1, 2", "ui8", "200, 255", "i32", "310"),
        ("i8", "-1, 2", "i8", "100, 3", "ui32", "4294967202"),
        ("ui32", "4294967295, 1", "ui16", "65535, 1", "ui64", "281470681677826"),
        ("ui16", "65535, 1", "f32", "2.0, 0.5", "f32", "131070.5"),
        ("i1", "true, true", "i1", "true, true", "i32", "2"),
        ("i1", "true, true", "i1", "true, true", "i1", "true"),
        ("i8", "1, -1", "i8", "1, 1", "i1", "false"),
        ("f32", "1.5, 2.5", "f32", "1.5, 2.5", "i32", "8"),
        ("f32", "1.5, -2.5", "f32", "100.5, 2.5", "ui8", "144"),
        ("complex<f64>", "(1000000001.0, 0.0), (-1.0e9, 0.0)", "f32", "1.0, 1.0", "f32", "1.0"),
    ];
    let wanted = cases.map(|case| case.5);
    for op in [
        "stablehlo.dot_general %a#, %b#, contracting_dims = [0] x [0]",
        "stablehlo.dot %a#, %b#",
        r#""mhlo.dot"(%a#, %b#)"#,
    ] {
        let program = together(cases.iter().map(|&(left, a, right, b, result, _)| {
            let text = format!(
                "%a# = stablehlo.constant dense<[{a}]> : tensor<2x{left}>
                %b# = stablehlo.constant dense<[{b}]> : tensor<2x{right}>
                %r# = {op} : (tensor<2x{left}>, tensor<2x{right}>) -> tensor<{result}>\n"
            );
            (text, result)
        }));
        assert_eq!(printed(&program), wanted, "{op}");
    }
}

#[test]
fn a_reduction_with_a_wider_body_extends_its_input_and_init_by_their_type() {
    let cases = [
        ("ui8", "200, 255", "128", "add", "ui32", "583"),
        ("ui8", "200, 1", "128", "maximum", "ui64", "200"),
        ("ui16", "65535, 1", "32768", "add", "i32", "98304"),
        ("i8", "-100, -100", "-1", "add", "i32", "-201"),
        ("f16", "2048.0, 1.0", "0.5", "add", "f32", "2049.5"),
    ];
    let program = together(cases.iter().map(|&(narrow, values, init, op, wide, _)| {
        let text = format!(
            "%x# = stablehlo.constant dense<[{values}]> : tensor<2x{narrow}>
            %init# = stablehlo.constant dense<{init}> : tensor<{narrow}>
            %r# = stablehlo.reduce(%x# init: %init#) across dimensions = [0]
                : (tensor<2x{narrow}>, tensor<{narrow}>) -> tensor<{wide}>
                reducer(%a: tensor<{wide}>, %b: tensor<{wide}>) {{
                    %c = stablehlo.{op} %a, %b : tensor<{wide}>
                    stablehlo.return %c : tensor<{wide}>
                }}\n"
        );
        (text, wide)
    }));
    assert_eq!(printed(&program), cases.map(|case| case.5));
}
