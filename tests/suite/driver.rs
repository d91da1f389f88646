//! The conversion driver, through `rules!` and through patterns written by hand.

use downhaul::{Diagnostics, prelude::*};
use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

downhaul::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";
    include "mlir/Dialect/Func/IR/FuncOps.td";
    include "mlir/Dialect/Math/IR/MathOps.td";

    helper refuse(built: value) -> value;
    helper explode(operand: value) -> value;

    pass ranked {
        def General : (arith.muli $x, $y)
            trusted "it marks which rule fired" => (arith.andi $x, $y);
        def Earlier : (arith.muli $x:i32, $y) benefit 2
            trusted "it marks which rule fired" => (arith.ori $x, $y);
        def Later : (arith.muli $x, 2) benefit 2 => (arith.addi $x, $x);
    }

    pass masks {
        def Widened : (arith.andi $x:i32, 255) => (arith.extui (arith.trunci $x):i8):i32;
    }

    pass fuse {
        def Fma : (arith.addf (arith.mulf $a, $b), $c)
            trusted "it marks which rule fired" => (math.fma $a, $b, $c);
    }

    pass widen {
        type Half : T if T == f16 => f32;
        def Negate : (arith.negf $x:T) if T == f16 => (arith.negf $x);
    }

    pass widen_functions {
        use widen;
        convert func.func, func.return;
    }

    pass gated {
        option doubles: bool = false;
        def Single : (math.absf $x:T) if T == f32
            trusted "it marks which rule fired" => $x;
        def Double : (math.absf $x:T) if doubles && T == f64
            trusted "it marks which rule fired" => $x;
    }

    pass half_done {
        def Refused : (arith.negf $x) => refuse((math.absf (math.sqrt $x)));
    }

    pass broken {
        def Explodes : (arith.negf $x) => explode((math.sqrt $x));
    }

    pass outline {
        def Call : (math.sqrt $x:f32) => {
            declare (func.func<sym_name = "root", function_type = type("(f32) -> f32"), sym_visibility = "private">);
            (func.call<callee = "root"> $x):f32
        };
    }

    // Enough rules on each root for the driver to index them.
    pass indexed {
        def Three : (arith.addi $x, 3)
            trusted "it marks which rule fired" => (arith.shli $x, 3);
        def MinusOne : (arith.addi $x, -1)
            trusted "it marks which rule fired" => (arith.shrsi $x, 1);
        def Nested : (arith.addi (arith.muli $x, 5), (arith.subi $y, 7))
            trusted "it marks which rule fired" => (arith.divsi $x, $y);
        def Bytes : (arith.addi $x:T, $y) if elem(T) == i8
            trusted "it marks which rule fired" => (arith.remsi $x, $y);
        def Short : (arith.addi $x:i16, $y)
            trusted "it marks which rule fired" => (arith.remui $x, $y);

        foreach (Name, Predicate, Op) in [(Eq, eq, arith.andi), (Ne, ne, arith.xori), (Lt, ult, arith.minui), (Gt, ugt, arith.maxui)] {
            def Name : (arith.cmpi<Predicate> $x:i1, $y)
                trusted "it marks which rule fired" => (Op $x, $y);
        }
    }
}

fn refuse<'r>(_: &Ir<'r>, _: Value<'r>) -> Outcome<Value<'r>> {
    Err(Mismatch::new("the helper refuses"))
}

fn explode<'r>(_: &Ir<'r>, _: Value<'r>) -> Outcome<Value<'r>> {
    panic!("the helper is broken")
}

fn set_of(pass: &Pass) -> PatternSet {
    pass.patterns("", &Target::default()).unwrap()
}

/// The module afterwards, with locations, which must be valid whether or not the conversion succeeded.
fn try_convert(set: &PatternSet, text: &str) -> (String, Result<(), Diagnostics>) {
    let context = downhaul::context();
    let mut module = downhaul::parse(&context, text, "in.mlir").unwrap();
    let outcome = set.apply(&mut module).map(drop);
    downhaul_driver::tools::verify(&module).unwrap();
    (downhaul_driver::tools::print(&module, false, true), outcome)
}

#[track_caller]
fn convert(set: &PatternSet, text: &str) -> String {
    let (converted, outcome) = try_convert(set, text);
    outcome.unwrap();
    converted
}

/// A function of `%x` and `%y` that returns `%r`. The ops start on line 2.
fn function(ty: &str, ops: &[&str]) -> String {
    let body: String = ops.iter().map(|op| format!("{op} : {ty}\n")).collect();
    format!("func.func @f(%x: {ty}, %y: {ty}) -> {ty} {{\n{body}return %r : {ty}\n}}\n")
}

/// The names of the ops that have results, in order.
fn names(text: &str) -> Vec<&str> {
    let definitions = text.lines().filter(|line| line.trim_start().starts_with('%'));
    definitions.filter_map(|line| line.split_whitespace().nth(2)).collect()
}

#[test]
fn the_highest_benefit_wins_and_then_the_earlier_rule() {
    let winner = |ty, operands: &str| {
        let text = function(ty, &["%two = arith.constant 2", &format!("%r = arith.muli {operands}")]);
        names(&convert(&set_of(&ranked::PASS), &text)).pop().unwrap().to_owned()
    };
    assert_eq!(winner("i64", "%x, %y"), "arith.andi");
    assert_eq!(winner("i64", "%two, %x"), "arith.addi");
    assert_eq!(winner("i32", "%x, %two"), "arith.ori");
}

#[test]
fn a_literal_is_compared_with_the_value_of_a_constant_that_is_written_in_another_type() {
    for (constant, matches) in [("255 : i64", true), ("255 : i32", true), ("-1 : i8", false)] {
        let mask = format!("%m = llvm.mlir.constant({constant})");
        let converted = convert(&set_of(&masks::PASS), &function("i32", &[&mask, "%r = arith.andi %x, %m"]));
        assert_eq!(converted.contains("arith.trunci"), matches, "{constant}");
    }
}

#[test]
fn matched_ops_go_only_when_they_are_dead() {
    let [product, sum] = ["%p = arith.mulf %x, %y", "%s = arith.addf %y, %p"];
    let fused = |last| {
        convert(&set_of(&fuse::PASS), &function("f32", &["%idle = arith.negf %x", product, sum, last]))
    };
    assert_eq!(names(&fused("%r = arith.subf %s, %x")), ["arith.negf", "math.fma", "arith.subf"]);
    assert_eq!(
        names(&fused("%r = arith.subf %s, %p")),
        ["arith.negf", "arith.mulf", "math.fma", "arith.subf"]
    );
}

#[test]
fn new_ops_keep_the_location_of_the_root() {
    let text = "func.func @f(%x: f32) -> f32 {
        %p = arith.mulf %x, %x : f32 loc(\"model.py\":3:1)
        %r = arith.addf %p, %x : f32 loc(\"model.py\":7:9)
        return %r : f32
    }";
    let converted = convert(&set_of(&fuse::PASS), text);
    let alias = converted.lines().find_map(|line| line.strip_suffix(" = loc(\"model.py\":7:9)")).unwrap();
    assert!(converted.contains(&format!("math.fma %arg0, %arg0, %arg0 : f32 loc({alias})")), "{converted}");
}

#[test]
fn casts_stand_only_where_converted_ops_meet_others() {
    const CAST: &str = "builtin.unrealized_conversion_cast";
    let text = function("f16", &["%a = arith.negf %x", "%b = arith.negf %a", "%r = arith.negf %b"]);
    assert_eq!(
        names(&convert(&set_of(&widen::PASS), &text)),
        [CAST, "arith.negf", "arith.negf", "arith.negf", CAST]
    );

    let whole = convert(&set_of(&widen_functions::PASS), &text);
    assert_eq!(names(&whole), ["arith.negf"; 3]);
    assert!(!whole.contains("f16"), "{whole}");
}

#[test]
fn a_partial_conversion_keeps_what_a_full_one_reports() {
    let text = function("f32", &["%a = math.absf %x", "%r = math.sqrt %a"]);
    let mut set = set_of(&gated::PASS);
    set.illegal(&["math.absf"]);
    assert_eq!(names(&convert(&set, &text)), ["math.sqrt"]);

    set.illegal(&["*"]);
    set.legal(&["func"]);
    let Diagnostics(errors) = try_convert(&set, &text).1.unwrap_err();
    assert_eq!(errors.len(), 1);
    assert!(
        errors[0].message.starts_with("failed to legalize operation 'math.sqrt'"),
        "{}",
        errors[0].message
    );
    assert_eq!(errors[0].notes[0].message, "no rule has this op as its root");
}

#[test]
fn a_legal_op_is_not_rewritten() {
    let mut set = set_of(&gated::PASS);
    set.illegal(&["math"]);
    set.legal(&["math.absf"]);
    assert_eq!(names(&convert(&set, &function("f32", &["%r = math.absf %x"]))), ["math.absf"]);
}

#[test]
fn an_illegal_op_is_reported_with_the_reason_of_each_rule() {
    let mut set = set_of(&gated::PASS);
    set.illegal(&["math.absf"]);
    let Diagnostics(errors) = try_convert(&set, &function("f64", &["%r = math.absf %x"])).1.unwrap_err();
    assert_eq!(errors[0].position.as_ref().unwrap().to_string(), "in.mlir:2:6");
    let [single, double] = &errors[0].notes[..] else { panic!("{errors:?}") };
    assert!(single.message.starts_with("Single") && single.message.ends_with("`T == f32` does not hold"));
    assert!(double.message.starts_with("Double") && double.message.ends_with("it needs `doubles`"));
}

#[test]
fn a_trace_names_the_element_type_that_a_rule_skips() {
    let notes = |pass, ty, ops: &[&str]| {
        let (context, mut set) = (downhaul::context(), set_of(pass));
        set.trace(true);
        let remarks =
            set.apply(&mut downhaul::parse(&context, &function(ty, ops), "in.mlir").unwrap()).unwrap();
        remarks.iter().map(ToString::to_string).collect::<String>()
    };
    let unnamed = |element| format!("the rule does not name the element type {element}");
    assert!(notes(&ranked::PASS, "vector<2xi128>", &["%r = arith.muli %x, %y"]).contains(&unnamed("i128")));
    // In the second order of its operands.
    let fused = notes(&fuse::PASS, "f8E5M2", &["%p = arith.mulf %x, %y", "%r = arith.addf %x, %p"]);
    assert!(fused.contains(&unnamed("f8E5M2")) && !fused.contains("only if"), "{fused}");
    // The index leaves out every rule, and each fails an earlier test.
    let hidden = "a rule fires on the element type i4 only if it names it";
    assert!(notes(&indexed::PASS, "i4", &["%r = arith.addi %x, %y"]).contains(hidden));
    assert!(!notes(&indexed::PASS, "i64", &["%r = arith.addi %x, %y"]).contains("element type"));
}

#[test]
fn a_match_that_fails_after_building_leaves_the_module_as_it_was() {
    let text = function("f32", &["%r = arith.negf %x"]);
    assert_eq!(convert(&set_of(&half_done::PASS), &text), convert(&PatternSet::new(), &text));
}

#[test]
fn a_panic_in_a_helper_becomes_a_diagnostic() {
    let (left, outcome) = try_convert(&set_of(&broken::PASS), &function("f32", &["%r = arith.negf %x"]));
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains("in.mlir:2:6") && message.contains("rule Explodes"), "{message}");
    assert!(message.contains("panicked on arith.negf: the helper is broken"), "{message}");
    assert_eq!(names(&left), ["arith.negf"]);
}

/// Replaces one op of one result by another of the same operands, and counts its tries.
struct Rename {
    rule: Rule,
    to: &'static str,
    tries: Arc<AtomicUsize>,
}

impl Pattern for Rename {
    fn rule(&self) -> Rule {
        self.rule.clone()
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        self.tries.fetch_add(1, Relaxed);
        rw.replace([rw.op(self.to).operands(op.operands().collect::<Vec<_>>()).result(op.result_type(0)?)?])
    }
}

#[test]
fn endless_rewriting_stops_and_names_its_rules() {
    let mut set = PatternSet::new();
    set.add(Rename { rule: Rule::new("Up", "math.floor"), to: "math.ceil", tries: Arc::default() });
    set.add(Rename { rule: Rule::new("Down", "math.ceil"), to: "math.floor", tries: Arc::default() });
    let message = try_convert(&set, &function("f32", &["%r = math.floor %x"])).1.unwrap_err().to_string();
    assert!(["does not end", "Up", "Down"].iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn only_rules_whose_needs_are_met_are_tried() {
    let (mut set, tries) = (PatternSet::new(), Arc::<AtomicUsize>::default());
    for value in 0..200 {
        let rule = Rule::new("ByConstant", "arith.addi").needs_literal(&[Rule::EITHER], value);
        set.add(Rename {
            rule,
            to: if value == 199 { "arith.xori" } else { "arith.ori" },
            tries: tries.clone(),
        });
    }
    let ops = ["%c = arith.constant 199", "%s = arith.addi %x, %y", "%r = arith.addi %c, %s"];
    assert_eq!(names(&convert(&set, &function("i32", &ops))), ["arith.constant", "arith.addi", "arith.xori"]);
    assert_eq!(tries.load(Relaxed), 1);
}

#[test]
fn indexed_rules_fire_as_they_would_one_by_one() {
    let set = set_of(&indexed::PASS);
    let last = |ty, ops: &[&str]| names(&convert(&set, &function(ty, ops))).pop().unwrap().to_owned();
    let plus =
        |constant, ty| last(ty, &[&format!("%c = arith.constant {constant}"), "%r = arith.addi %c, %x"]);
    assert_eq!(plus("3", "i64"), "arith.shli");
    assert_eq!(plus("dense<3>", "vector<4xi8>"), "arith.shli");
    assert_eq!(plus("255", "i8"), "arith.shrsi");
    assert_eq!(plus("255", "i32"), "arith.addi");
    assert_eq!(plus("dense<4>", "tensor<2xi8>"), "arith.remsi");
    assert_eq!(plus("4", "i16"), "arith.remui");

    let nested = |difference| {
        let constants = ["%five = arith.constant 5", "%seven = arith.constant 7"];
        last(
            "i32",
            &[&constants[..], &["%p = arith.muli %five, %x", difference, "%r = arith.addi %d, %p"]].concat(),
        )
    };
    assert_eq!(nested("%d = arith.subi %y, %seven"), "arith.divsi");
    assert_eq!(nested("%d = arith.subi %seven, %y"), "arith.addi");
    assert_eq!(last("i1", &["%r = arith.cmpi ult, %x, %y"]), "arith.minui");
    assert_eq!(last("i1", &["%r = arith.cmpi sle, %x, %y"]), "arith.cmpi");
}

#[test]
fn an_op_gets_another_turn_when_its_operand_changes() {
    let mut set = set_of(&fuse::PASS);
    set.add(Rename { rule: Rule::new("Multiply", "arith.divf"), to: "arith.mulf", tries: Arc::default() });
    let text = function("f32", &["%q = arith.divf %x, %y", "%r = arith.addf %q, %x"]);
    assert_eq!(names(&convert(&set, &text)), ["math.fma"]);
}

#[test]
fn the_output_is_the_same_for_any_number_of_threads() {
    let step = |step: usize| match step % 3 {
        0 => format!("%{} = arith.mulf %{step}, %0 : f32\n", step + 1),
        1 => format!("%{} = arith.addf %{step}, %0 : f32\n", step + 1),
        _ => format!("%{} = math.sqrt %{step} : f32\n", step + 1),
    };
    let body: String = (0..300).map(step).collect();
    let text: String = (0..70)
        .map(|n| format!("func.func @f{n}(%0: f32) -> f32 {{\n{body}return %300 : f32\n}}\n"))
        .collect();
    let mut set = set_of(&fuse::PASS);
    outline::populate(&mut set, &outline::Options::default(), &Target::default());
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| convert(&set, &text))
    });
    assert_eq!((one.matches("math.fma").count(), one.matches("func.func private @root").count()), (7000, 1));
    assert!(one == two && one == seven);
}
