//! Names, arity, attributes, cases and result counts: all in one run.

downhaul_macros::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";

    pass names {
        option enable_twice: bool = false;

        def OpName : (arith.adf $x, $x) => $x;
        def Variable : (arith.negf $x) => $y;
        def Setting : (arith.negf $x) if enable_twise => $x;
        def Machine : (arith.negf $x) if target == cuda => $x;
        def Function : (arith.negf $x) if is_flaot($x) => $x;
        def Operands : (arith.negf $x, $y) => $x;
        def Attribute : (arith.negf<fastmth = $flags> $x) => $x;
        def Missing : (arith.maxsi $a, $b) => (arith.select (arith.cmpi $a, $b), $a, $b);
        def Case : (arith.maxsi $a, $b) => (arith.select (arith.cmpi<ogt> $a, $b), $a, $b);
        def Results : (arith.addui_extended $a, $b) => (arith.addi $a, $b);
        def Inference : (arith.negf $x) => (arith.truncf (arith.extf $x));
        use absent;
    }
}

fn main() {}
