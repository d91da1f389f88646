//! A warning points into the macro's call, or into the rule file.

downhaul_macros::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";

    pass inline {
        option idle: bool = false;
    }
}

downhaul_macros::include_rules!("warnings_shown.haul");

compile_error!("trybuild compares the messages only of a build that fails");

fn main() {}
