//! Syntax errors, and an escape without its reason.

downhaul_macros::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";

    pass syntax {
        def Arrow : (arith.negf $x) $x;
        def Reason : (arith.subi $x, _) terminates "" => $x;
        def End : (arith.mulf $x, 1.0) => $x
    }
}

fn main() {}
