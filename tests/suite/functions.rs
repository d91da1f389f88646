//! Functions with signatures, and private names: their generated code must compile, and do what the rules say.

use crate::support::{DOWNHAUL, downhaul, finish, in_pass, in_repository, library_files};
use downhaul::{TargetKind, prelude::*};
use regex::Regex;
use std::{fs, process::Command};

downhaul::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";
    include "inputs/left.haul";
    include "inputs/right.haul";

    dialect calls {
        op f($x:T) -> T;
    }

    fn both($a: value, $b: value) -> (value, value, int) = [(arith.addi $a, $b), (arith.muli $a, $b), width($a)];

    pass tuples {
        def Tuple : (calls.f $x:i32) => {
            let [$sum, $product, bits] = both($x, $x);
            (arith.subi (arith.subi $sum, $product), bits)
        };
    }

    fn repeated(count: int, $x: value, step: fn(value) -> value) -> value =
        fold(range(count), $x, |$so_far, _| step($so_far));
    fn squared($x: value) -> value = (arith.muli $x, $x);
    fn forwarded($x: value, step: fn(value) -> value) -> value = repeated(1, $x, step);
    fn spread($x: value, join: fn(value...) -> value) -> value = join($x, squared($x), $x);
    fn total($terms: value...) -> value = fold($terms, |$sum, $term| (arith.addi $sum, $term));

    pass closures {
        def Captures : (calls.f $x:i8) => repeated(2, $x, |$y| (arith.subi $y, $x));
        def Named : (calls.f $x:i16) => forwarded($x, squared);
        def Spread : (calls.f $x:i32) => spread($x, |$first, $others...| (arith.subi total($others...), $first));
        def Stated : (calls.f $x:i64) => {
            let shifted = |$y: value, by: int| -> value { (arith.shli $y, by) };
            shifted(shifted($x, 1), 2)
        };
    }

    fn chosen($test: value, $a: value, $b: value) -> value = (arith.select $test, $a, $b);
    fn compared(how: arith.cmpf.predicate, $a: value, $b: value) -> value = (arith.cmpf<how> $a, $b);

    pass literals {
        def Clamp : (calls.f $x:T) if is_float(T) => chosen(compared(ult, $x, 1), 0.5, $x);
    }

    fn for_target($x: value) -> value = if target == cpu { (arith.addi $x, $x) } else { squared($x) };

    pass settings {
        option times: int = 1;
        fn often($x: value) -> value = repeated(times, $x, for_target);
        def Often : (calls.f $x:i32) => often($x);
    }

    pass rows {
        foreach (Name, T, Op) in [(Narrow, i8, arith.addi), (Wide, i64, arith.muli)] {
            fn doubled($x: value) -> value = (Op $x, $x);
            def Name : (calls.f $x:T) => doubled($x);
        }
    }

    fn half_width(T: type) -> int = 64 / (width(T) - 8);

    pass partial {
        def Partial : (calls.f $x:T) if T in [i8, i16] => (arith.addi squared($x), half_width(T));
    }

    private fn step($x: value) -> value = (arith.subi $x, 3);

    pass scoped {
        def Scoped : (calls.f $x:i32) => step(right(left($x)));
    }
}

/// The lines that the pass makes of a `calls.f` on this type, without the results' names, `arith.` and that type.
fn lowered_for(target: &Target, pass: &Pass, options: &str, ty: &str) -> Vec<String> {
    let context = downhaul::context();
    calls::DIALECT.register(&context);
    let text = format!(
        "func.func @f(%x: {ty}) -> {ty} {{ %r = \"calls.f\"(%x) : ({ty}) -> {ty} return %r : {ty} }}"
    );
    let mut module = downhaul::parse(&context, &text, "in.mlir").unwrap();
    pass.patterns(options, target).unwrap().apply(&mut module).unwrap();
    let printed = downhaul_driver::tools::print(&module, false, false).replace("%arg0", "%x");
    let ops = printed.lines().filter_map(|line| Some(line.split_once(" = ")?.1));
    ops.map(|op| op.trim_start_matches("arith.").trim_end_matches(&format!(" : {ty}")).to_owned()).collect()
}

fn lowered(pass: &Pass, ty: &str) -> Vec<String> {
    lowered_for(&Target::default(), pass, "", ty)
}

#[test]
fn a_tuple_gives_each_of_its_results() {
    assert_eq!(
        lowered(&tuples::PASS, "i32"),
        ["addi %x, %x", "muli %x, %x", "subi %0, %1", "constant 32", "subi %2, %c32_i32"]
    );
}

#[test]
fn a_closure_builds_its_ops_at_each_call() {
    assert_eq!(lowered(&closures::PASS, "i8"), ["subi %x, %x", "subi %0, %x"]);
    assert_eq!(lowered(&closures::PASS, "i16"), ["muli %x, %x"]);
    assert_eq!(lowered(&closures::PASS, "i32"), ["muli %x, %x", "addi %0, %x", "subi %1, %x"]);
    assert_eq!(
        lowered(&closures::PASS, "i64"),
        ["constant 1", "shli %x, %c1_i64", "constant 2", "shli %0, %c2_i64"]
    );
}

#[test]
fn a_literal_gets_the_type_that_the_function_needs() {
    assert_eq!(
        lowered(&literals::PASS, "f16"),
        ["constant 1.000000e+00", "cmpf ult, %x, %cst", "constant 5.000000e-01", "select %0, %cst_0, %x"]
    );
    let on_tensors = lowered(&literals::PASS, "tensor<2xf64>");
    assert_eq!(
        [&on_tensors[0], &on_tensors[2]],
        ["constant dense<1.000000e+00>", "constant dense<5.000000e-01>"]
    );
}

#[test]
fn a_function_sees_the_options_and_the_target() {
    let gpu = Target::new(TargetKind::Nvvm, "sm_80", &[]);
    assert_eq!(lowered(&settings::PASS, "i32"), ["addi %x, %x"]);
    assert_eq!(lowered_for(&gpu, &settings::PASS, "times=2", "i32"), ["muli %x, %x", "muli %0, %0"]);
}

#[test]
fn each_row_of_a_foreach_has_its_own_function() {
    assert_eq!(lowered(&rows::PASS, "i8"), ["addi %x, %x"]);
    assert_eq!(lowered(&rows::PASS, "i64"), ["muli %x, %x"]);
}

#[test]
fn a_function_without_an_answer_undoes_its_rule() {
    assert_eq!(lowered(&partial::PASS, "i16"), ["muli %x, %x", "constant 8", "addi %0, %c8_i16"]);
    assert_eq!(lowered(&partial::PASS, "i8"), ["\"calls.f\"(%x) : (i8) -> i8"]);
}

#[test]
fn private_functions_of_one_name_stay_apart() {
    assert_eq!(
        lowered(&scoped::PASS, "i32"),
        [
            "constant 1",
            "addi %x, %c1_i32",
            "constant 2",
            "muli %0, %c2_i32",
            "constant 3",
            "subi %1, %c3_i32"
        ]
    );
}

#[test]
fn passes_share_one_rust_function() {
    let rule = "def Negate : (arith.negf $x) => from_zero($x);";
    let text = format!(
        "{}pass q {{ {rule} }}\nfn from_zero($x: value) -> value = (arith.subf -0.0, $x);",
        in_pass(rule)
    );
    assert_eq!(downhaul(&["expand", "-"], &text).output().matches("fn from_zero").count(), 1);
}

#[test]
fn each_function_of_the_library_has_a_signature() {
    let (heading, mut count) = (Regex::new(r"(?m)^ *(private )?fn [^=]*").unwrap(), 0);
    for path in library_files() {
        for found in heading.find_iter(&fs::read_to_string(&path).unwrap()) {
            assert!(found.as_str().contains(") -> "), "{}: {}", path.display(), found.as_str());
            count += 1;
        }
    }
    assert!(count > 100);
}

/// As ordinary files, the built-in ones have no call expanded that does not fit its signature.
#[test]
fn the_library_keeps_to_the_signatures_of_the_built_in_files() {
    let (mut command, copies) = (Command::new(DOWNHAUL), tempfile::tempdir().unwrap());
    for name in ["numbers.haul", "pointwise.haul", "sizes.haul"] {
        std::fs::copy(in_repository("dsl/library").join(name), copies.path().join(name)).unwrap();
    }
    command.env("DOWNHAUL_INCLUDE_PATH", copies.path());
    let done = finish(command.arg("check").arg(in_repository("patterns/rules/library.haul")), "");
    assert_eq!((done.code, &done.stderr[..]), (0, ""));
}
