//! Rules that never fire, never stop, or leave an illegal op.

downhaul_macros::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";

    pass never {
        def Guard : (arith.negf $x) if target == cpu && target == rocm => $x;
        def Any : (arith.maxsi $a, _) benefit 2 => $a;
        def Equal : (arith.maxsi $a, $a) => $a;
    }

    pass cycle {
        def ToAdd : (arith.muli $x:i32, 2) => (arith.addi $x, $x);
        def ToMul : (arith.addi $x:i32, $x) => (arith.muli $x, 2);
    }

    pass gap {
        option widen: bool = false;
        illegal arith.negf;
        def Negate : (arith.negf $x:T) if widen || target != rocm || elem(T) != bf16 => (arith.subf -0.0, $x);
    }
}

fn main() {}
