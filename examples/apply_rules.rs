//! Four ways to use rules from Rust: on a melior module, together with other passes, beside a pattern that is
//! written by hand, and in a melior `PassManager`.

use downhaul::{library::arith_expand, prelude::*};
use melior::{
    ir::Module,
    pass::{PassManager, transform},
};

downhaul::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";

    helper is_power_of_two(constant: attr) -> bool;
    helper exponent_of(constant: attr) -> int;

    /// Replaces arithmetic with cheaper arithmetic.
    pass simplify {
        /// Lets x + 0.0 become x, although that is wrong for -0.0.
        option ignore_signed_zeros: bool = false assumes nsz;

        def AddZero : (arith.addf $x, 0.0) if ignore_signed_zeros => $x;
        def Shift : (arith.muli $x, (arith.constant<$factor>)) if is_power_of_two($factor)
            trusted "the helpers agree that the factor is 2 to the exponent" => (arith.shli $x, exponent_of($factor));
    }
}

fn is_power_of_two(_: &Ir, constant: Attr) -> Outcome<bool> {
    Ok(constant.as_int().is_some_and(|factor| factor > 0 && factor.count_ones() == 1))
}

fn exponent_of(_: &Ir, constant: Attr) -> Outcome<i64> {
    Ok(constant.int()?.trailing_zeros().into())
}

/// x - x is 0. The macro would write much the same.
struct SelfDifference;

impl Pattern for SelfDifference {
    fn rule(&self) -> Rule {
        Rule::new("SelfDifference", "arith.subi")
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        let [left, right] = exactly(op.operands())?;
        ensure(left == right, "the operands differ")?;
        rw.replace([rw.constant_like("arith.constant", 0, left)?])
    }
}

const PROGRAM: &str = "func.func @f(%x: f32, %n: i32) -> (f32, i32, i32, i32) {
  %zero = arith.constant 0.0 : f32
  %eight = arith.constant 8 : i32
  %sum = arith.addf %x, %zero : f32
  %product = arith.muli %eight, %n : i32
  %larger = arith.maxsi %product, %n : i32
  %nothing = arith.subi %n, %n : i32
  return %sum, %product, %larger, %nothing : f32, i32, i32, i32
}";

fn has(module: &Module, op: &str) -> bool {
    module.as_operation().to_string().contains(op)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (context, target) = (downhaul::context(), Target::default());
    let program = || downhaul::parse(&context, PROGRAM, "program.mlir");

    // One pass, with its options as on a command line.
    let mut module = program()?;
    simplify::PASS.patterns("", &target)?.apply(&mut module)?;
    assert!(has(&module, "arith.shli") && has(&module, "arith.addf"));

    // Several passes and a pattern by hand, in one run of the driver.
    let mut set = PatternSet::new();
    simplify::populate(&mut set, &simplify::Options { ignore_signed_zeros: true }, &target);
    arith_expand::populate(&mut set, &arith_expand::Options::default(), &target);
    set.add(SelfDifference);

    // That set, before one of MLIR's passes.
    let (mut module, manager) = (program()?, PassManager::new(&context));
    manager.add_pass(set.into_pass(&context, "simplify-and-expand"));
    manager.add_pass(transform::create_cse());
    manager.run(&mut module)?;
    assert!(!["arith.addf", "arith.muli", "arith.maxsi", "arith.subi"].iter().any(|op| has(&module, op)));
    print!("{}", module.as_operation());
    Ok(())
}
