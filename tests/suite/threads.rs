//! What a pattern can see of other functions, and when the driver may use threads.

use downhaul::{
    melior::{ir::Module, pass::PassManager},
    prelude::*,
};
use std::sync::{Arc, Mutex};

downhaul::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";
    include "mlir/Dialect/Math/IR/MathOps.td";
    include "mlir/Dialect/SCF/IR/SCFOps.td";

    helper roots_in_sight() -> int;
    helper roots_nearby() -> int is local;

    dialect wary {
        op look() if in_module(root);
    }

    helper in_module(op: op) -> bool;

    pass count_everywhere {
        def Count : (math.ctpop _:i32) trusted "it records what the helper sees" => roots_in_sight();
    }

    pass count_through_use {
        use count_everywhere;
        illegal math.ctpop:T if T == i32;
    }

    pass count_nearby {
        def Count : (math.ctpop _:i32) trusted "it records what the helper sees" => roots_nearby();
    }

    pass take_yielded {
        def Take : (math.absi (scf.if _, | | (scf.yield $x), _)[0]) trusted "it takes a value out of a region" => $x;
    }
}

/// Enough functions of enough ops for the driver to use threads.
const FUNCTIONS: usize = 24;
const FILLERS: usize = 900;

/// Each function starts with the one op that the rules rewrite.
fn large_module() -> String {
    let fillers: String = (0..FILLERS).map(|n| format!("%{} = arith.addi %{n}, %x : i32\n", n + 1)).collect();
    let function = |n| {
        format!(
            "func.func @f{n}(%x: i32) -> i32 {{\n%0 = math.ctpop %x : i32\n{fillers}return %{FILLERS} : i32\n}}\n"
        )
    };
    (0..FUNCTIONS).map(function).collect()
}

/// How many `math.ctpop` are left in all the IR that the op leads to.
fn count_from(op: Op) -> i64 {
    let (top, mut count) = (op.ancestors().last().unwrap(), 0);
    for start in std::iter::successors(Some(top), |op| op.previous()) {
        start.walk(&mut |op| count += i64::from(op.name() == "math.ctpop"));
    }
    count
}

fn roots_in_sight(rw: &Rewriter) -> Outcome<i64> {
    Ok(count_from(rw.root()))
}

fn in_module(_: &Ir, op: Op) -> Outcome<bool> {
    Ok(op.ancestors().any(|outer| outer.name() == "builtin.module"))
}

use roots_in_sight as roots_nearby;

fn apply_on(threads: usize, set: &PatternSet, text: &str, inspect: impl FnOnce(&Module) + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        let context = downhaul::context();
        let mut module = downhaul::parse(&context, text, "in.mlir").unwrap();
        set.apply(&mut module).unwrap();
        downhaul_driver::tools::verify(&module).unwrap();
        inspect(&module);
    });
}

/// The constant that each function has been given.
fn counts(pass: &Pass, threads: usize) -> Vec<i64> {
    let (set, mut counts) = (pass.patterns("", &Target::default()).unwrap(), Vec::new());
    apply_on(threads, &set, &large_module(), |module| {
        Op::of(module).walk(&mut |op| counts.extend(op.attr("value").as_int()));
    });
    counts
}

fn countdown() -> Vec<i64> {
    (1..=FUNCTIONS as i64).rev().collect()
}

/// Records how many ops are around each op of this name, and rewrites nothing.
struct Probe(&'static str, Arc<Mutex<Vec<usize>>>);

impl Pattern for Probe {
    fn rule(&self) -> Rule {
        Rule::new("Probe", self.0).benefit(i64::MAX)
    }

    fn rewrite<'r>(&self, op: Op<'r>, _: &Rewriter<'r>) -> Outcome<Replaced> {
        self.1.lock().unwrap().push(op.ancestors().count());
        Err(Mismatch::new("it only looks"))
    }
}

#[test]
fn a_helper_that_looks_into_other_functions_sees_them_converted_in_order() {
    assert_eq!(counts(&count_everywhere::PASS, 6), countdown());
    assert_eq!(counts(&count_through_use::PASS, 6), countdown());
}

#[test]
fn a_local_helper_cannot_leave_its_function() {
    for threads in [1, 6] {
        assert_eq!(counts(&count_nearby::PASS, threads), [1; FUNCTIONS]);
    }
}

#[test]
fn a_legality_test_that_is_not_local_makes_the_set_serial() {
    let (mut set, seen) =
        (count_nearby::PASS.patterns("", &Target::default()).unwrap(), Arc::new(Mutex::new(vec![])));
    let record = seen.clone();
    set.legal_if(&["math.ctpop"], move |op, _| {
        record.lock().unwrap().push(count_from(op));
        Ok(false)
    });
    apply_on(6, &set, &large_module(), |_| ());
    assert_eq!(*seen.lock().unwrap(), countdown());
}

#[test]
fn the_passes_of_the_library_are_local() {
    let looks_outside = |pass: &&&Pass| {
        let (mut set, depths) = (pass.patterns("", &Target::default()).unwrap(), Arc::<Mutex<_>>::default());
        set.local(|set| set.add(Probe("llvm.return", depths.clone())));
        apply_on(1, &set, "llvm.func @f() {\nllvm.return\n}", |_| ());
        *depths.lock().unwrap() != [1]
    };
    let serial: Vec<_> =
        downhaul_patterns::PASSES.iter().filter(looks_outside).map(|pass| pass.flag).collect();
    assert_eq!(serial, ["outline-device-functions"], "each of the others needs `is local` on its helpers");
}

#[test]
fn a_nested_pass_of_a_pass_manager_stays_inside_its_module() {
    let (context, mut set, depths) = (downhaul::context(), PatternSet::new(), Arc::<Mutex<_>>::default());
    set.add(Probe("func.return", depths.clone()));
    let text = "module { func.func @f() {\nreturn\n} }\n".repeat(4);
    let mut module = downhaul::parse(&context, &text, "in.mlir").unwrap();
    let manager = PassManager::new(&context);
    manager.nested_under("builtin.module").add_pass(set.into_pass(&context, "probe"));
    manager.run(&mut module).unwrap();
    assert_eq!(*depths.lock().unwrap(), [2; 4]);
}

#[test]
fn a_verifier_sees_beyond_its_function_only_without_threads() {
    let (context, text) = (downhaul::context(), "func.func @f() {\n\"wary.look\"() : () -> ()\nreturn\n}");
    wary::DIALECT.register(&context);
    downhaul::parse(&context, text, "in.mlir").unwrap();
    context.enable_multi_threading(true);
    let message = downhaul::parse(&context, text, "in.mlir").unwrap_err().to_string();
    assert!(message.contains("`in_module(root)` does not hold"), "{message}");
}

#[test]
fn a_value_does_not_leave_the_region_of_an_operand() {
    let set = take_yielded::PASS.patterns("", &Target::default()).unwrap();
    for (yielded, is_rewritten) in [("%x", true), ("%inner", false)] {
        let text = format!(
            "func.func @f(%c: i1, %x: i32) -> i32 {{
              %0 = scf.if %c -> i32 {{
                %inner = arith.muli %x, %x : i32
                scf.yield {yielded} : i32
              }} else {{
                scf.yield %x : i32
              }}
              %1 = math.absi %0 : i32
              return %1 : i32
            }}"
        );
        apply_on(1, &set, &text, |module| {
            assert_eq!(
                !downhaul_driver::tools::print(module, false, false).contains("math.absi"),
                is_rewritten
            );
        });
    }
}
