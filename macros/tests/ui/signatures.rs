//! A mistake in a function with a signature is reported once, in the function, and one in a call at the argument.

downhaul_macros::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";

    fn bits($x: value) -> int = $x;
    fn negated($x: value) -> value = (arith.negf $x);

    pass signatures {
        def First : (arith.addf $x, $x) if bits($x) > 8 => $x;
        def Second : (arith.subf $x, $x) if bits($x) > 8 => $x;
        def Argument : (arith.mulf $x, $x) => negated("x");
    }
}

fn main() {}
