//! Ops that would be invalid, and a replacement of another type.

downhaul_macros::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";

    pass types {
        def Constraint : (arith.muli $x, 2) => (arith.addf $x, $x);
        def Relation : (arith.sitofp $n) => (arith.addi $n, (arith.cmpi<eq> $n, $n));
        def Width : (arith.negf $x:T) => (arith.truncf (arith.extf $x):with_elem(T, f32)):T;
        def Literal : (arith.addi $x, $x) => (arith.shli $x, 2);
        def Replacement : (arith.cmpf<olt> $a, _) => $a;
    }
}

fn main() {}
