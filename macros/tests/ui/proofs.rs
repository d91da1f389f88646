//! A rule that changes the result, and one that cannot be proved where it must be.

downhaul_macros::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";

    helper cheaper(x: value) -> value;

    pass refuted {
        def AddZero : (arith.addf $x, 0.0) => $x;
    }

    pass demanding {
        proved;
        def Opaque : (arith.negf $x) => cheaper($x);
    }
}

fn cheaper<'r>(_: &downhaul::Ir<'r>, x: downhaul::Value<'r>) -> downhaul::Outcome<downhaul::Value<'r>> {
    Ok(x)
}

fn main() {}
