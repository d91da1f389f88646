//! The verifier of dialects that come from ODS: what it rejects, and what it tells MLIR's passes.

mod judged;
mod snippets;

use crate::{
    ods_syntax::Subject,
    support::{Done, downhaul, in_repository},
};
use std::fs;

mod compiled {
    downhaul::rules! { include "../dialects/Strict.td"; }
}

const STRICT: &str = "tests/dialects/Strict.td";

/// Runs a command, to which the name of a rule file that includes the dialect is added.
fn with_strict(arguments: &[&str], input: &str) -> Done {
    let rules = tempfile::NamedTempFile::new().unwrap();
    fs::write(&rules, format!("include {:?};", in_repository(STRICT))).unwrap();
    downhaul(&[arguments, &[rules.path().to_str().unwrap()]].concat(), input)
}

/// Each line is the body of a function, and after `=>` a part of the message if it is invalid.
#[track_caller]
fn assert_verdicts(cases: &str) {
    let compiled = Subject { context: downhaul_driver::tools::context(), dialects: Vec::new() };
    compiled.context.set_allow_unregistered_dialects(true);
    compiled::strict::DIALECT.register(&compiled.context);
    let interpreted = Subject::of(&in_repository(STRICT));
    for case in cases.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (body, wanted) = case.split_once(" => ").map_or((case, None), |parts| (parts.0, Some(parts.1)));
        let program = format!("func.func @f(%b: i1, %i: i32, %x: f32, %y: f64) {{\n{body}\nreturn\n}}");
        let verdict = interpreted.print(&program, true);
        assert_eq!(verdict, compiled.print(&program, true));
        match (verdict, wanted) {
            (Ok(_), None) => {}
            (Err(message), Some(wanted)) if message.contains(wanted) => {}
            (found, _) => panic!("{case}\n{found:?}"),
        }
    }
}

#[test]
fn constraints_reach_the_parameters_of_own_types() {
    assert_verdicts(
        r#"
        %0 = strict.pack %x, %x : f32  "test.use"(%0) : (!strict.box<f32, 2>) -> ()
        "strict.pack"(%i, %i) : (i32, i32) -> !strict.box<f32, 2> => operand #0 must be floating-point, but got 'i32'
        "strict.pack"(%x, %x) : (f32, f32) -> !strict.box<f32, 3> => result #0 must be pair
        "strict.pack"(%x, %x) : (f32, f32) -> f32 => result #0 must be pair
        "strict.pack"(%x, %x) : (f32, f32) -> !strict.box<f64, 2> => failed to verify that the box holds the items
        "strict.pack"(%x, %y) : (f32, f64) -> !strict.box<f32, 2> => all of {first, second} have same type
        "test.make"() : () -> !strict.box<i8, 2> => parameter 'content' failed to satisfy constraint: floating-point
        "#,
    );
}

#[test]
fn attributes_and_properties_are_confined() {
    assert_verdicts(
        r#"
        "strict.tune"() <{limit = -2 : i32, alignment = 16, axes = array<i64: -1, 3>, window = [9, 3]}> : () -> ()
        "strict.tune"() <{scales = dense<1.0> : tensor<2xf32>, shape = tensor<*xi1>, target = @a::@b}> : () -> ()
        "strict.tune"() <{mode = 1 : i32, steps = [-4, 7]}> : () -> ()
        "strict.tune"() <{mode = 1 : i32, limit = 0 : i32}> : () -> () => a fast op has no limit
        "strict.tune"() <{mode = 2 : i32}> : () -> () => attribute 'mode' failed to satisfy constraint
        "strict.tune"() <{limit = -3 : i32}> : () -> () => whose minimum value is -2
        "strict.tune"() <{limit = 9 : i32}> : () -> () => 'limit'
        "strict.tune"() <{limit = 1 : si32}> : () -> () => 'limit'
        "strict.tune"() <{alignment = 12}> : () -> () => 'alignment'
        "strict.tune"() <{axes = array<i64: 1, 1>}> : () -> () => 'axes'
        "strict.tune"() <{axes = array<i64: 2, 1>}> : () -> () => 'axes'
        "strict.tune"() <{window = [0]}> : () -> () => 'window'
        "strict.tune"() <{window = [0, 4]}> : () -> () => 'window'
        "strict.tune"() <{scales = dense<1.0> : tensor<3xf32>}> : () -> () => 'scales'
        "strict.tune"() <{shape = f32}> : () -> () => 'shape'
        "strict.tune"() <{steps = [0, -5]}> : () -> () => 'steps'
        "#,
    );
}

#[test]
fn the_structure_is_as_the_traits_say() {
    assert_verdicts(
        r#"
        "strict.split"() <{sizes = array<i32>}> : () -> ()
        "strict.split"(%b, %i) <{operandSegmentSizes = array<i32: 1, 1>, sizes = array<i32: 0, 1>}> : (i1, i32) -> ()
        "strict.split"(%i) <{sizes = array<i32: 1>}> : (i32) -> () => operandSegmentSizes
        "strict.split"(%i) <{operandSegmentSizes = array<i32: 0, 1>, sizes = array<i32: 2>}> : (i32) -> () => 'rows'
        "strict.split"(%b) <{operandSegmentSizes = array<i32: 0, 1>, sizes = array<i32: 1>}> : (i1) -> () => variadic of
        "strict.scope"() ({ "strict.end"() : () -> () }) : () -> ()
        "strict.scope"() ({}) : () -> () => region #0 ('body') failed to verify constraint: region with 1 blocks
        "strict.scope"() ({ ^a(%z: i1): "strict.end"() : () -> () }) : () -> () => should have no arguments
        "strict.scope"() ({ "test.end"(%i) : (i32) -> () }) : () -> () => defined outside the region
        "strict.scope"() ({ "strict.leave"() : () -> () "test.end"() : () -> () }) : () -> () => must be the last
        "strict.loop"() ({ "strict.leave"() : () -> () }) : () -> () => expects regions to end with 'strict.end'
        "strict.loop"() ({ ^a: }) : () -> () => expects a non-empty block
        "strict.loop"() ({ "strict.end"() : () -> () ^a: "strict.end"() : () -> () }) : () -> () => 0 or 1 blocks
        "strict.end"() : () -> () ^a: => expects parent op to be one of 'strict.scope, strict.loop'
        "strict.graph"() ({ %0 = arith.addi %1, %1 : i32  %1 = arith.addi %0, %0 : i32 }) : () -> ()
        "strict.graph"() ({ "strict.name"() <{sym_name = "a"}> : () -> () func.func private @b() }) : () -> ()
        "strict.graph"() ({ "strict.name"() <{sym_name = "a"}> : () -> () func.func private @a() }) : () -> () => redefinition
        "strict.name"() <{sym_name = "a"}> : () -> () => must have the SymbolTable trait
        "strict.jump"(%i)[^a] : (i32) -> () ^a(%0: i32):
        "strict.jump"()[^a] : () -> () ^a(%0: i32, %1: i32): => successor #0 ('to') failed to verify constraint
        "#,
    );
}

#[test]
fn unknown_cpp_rejects_nothing_and_is_listed() {
    assert_verdicts(
        r#"
        "strict.guess"(%i) : (i32) -> ()
        "strict.guess"(%x) : (f32) -> () => must be odd integer
        "#,
    );
    assert_eq!(with_strict(&["check"], "").output(), "");
    assert_eq!(
        with_strict(&["check", "--unchecked"], "").output(),
        "constraint `Strict_Odd` (odd integer): isOddEnough($_self)\n    strict.guess\n\
         trait `Lucky`\n    strict.guess\n\
         verifier `hasVerifier`\n    strict.guess\n"
    );
}

#[test]
fn mlirs_passes_keep_what_they_cannot_see_through() {
    let program = r#"
        func.func private @jumps(%a: i32) -> i32 {
          "strict.jump"(%a)[^next] : (i32) -> ()
        ^next(%b: i32):
          return %b : i32
        }
        func.func private @leaves() { "strict.leave"() : () -> () }
        func.func @main(%m: memref<f32>) -> (i32, i32) {
          %two = "strict.constant"() <{value = 2 : i32}> : () -> i32
          %four = arith.addi %two, %two : i32
          %power = "strict.power"() <{exponent = 3}> : () -> i32
          %twice = arith.addi %power, %power : i32
          "strict.loop"() ({ "strict.end"() : () -> () }) : () -> ()
          "strict.loop"() ({ "strict.store"(%m) : (memref<f32>) -> () "strict.end"() : () -> () }) : () -> ()
          "strict.graph"() ({ "strict.name"() <{sym_name = "a"}> : () -> () }) : () -> ()
          call @leaves() : () -> ()
          %passed = call @jumps(%twice) : (i32) -> i32
          return %four, %passed : i32, i32
        }"#;
    let output =
        with_strict(&["opt", "-", "--inline", "--canonicalize", "--cse", "--rules"], program).output();
    for (text, count) in [
        ("arith.constant 4", 1),
        ("arith.addi", 1),
        ("strict.loop", 1),
        ("strict.store", 1),
        ("strict.name", 1),
        ("call @leaves", 1),
        ("@jumps", 0),
        ("^bb1(%", 1),
    ] {
        assert_eq!(output.matches(text).count(), count, "{text}\n{output}");
    }
}
