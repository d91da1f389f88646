//! Rust helpers that are missing or have another signature.

downhaul_macros::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";

    helper is_cheap(x: value) -> bool;
    helper is_small(x: value) -> bool;
    helper is_absent(x: value) -> bool;

    pass helpers {
        def One : (arith.muli $x, 1) if is_cheap($x) && is_small($x) && is_absent($x) => $x;
    }
}

use downhaul::prelude::*;

fn is_cheap(_: &Ir, _: Type) -> Outcome<bool> {
    Ok(true)
}

fn is_small(_: &Ir, _: Value) -> bool {
    true
}

fn main() {}
