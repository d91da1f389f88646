//! An unused helper, option and binding, in a crate that denies warnings.
#![deny(warnings)]

downhaul_macros::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";

    fn twice($x) = (arith.addf $x, $x);

    pass unused {
        option idle: bool = false;
        def Zero : (arith.muli $x, 0) => 0;
    }
}

fn main() {}
