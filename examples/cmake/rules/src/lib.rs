//! The rules of my-opt, as a library for C++.

use downhaul::prelude::*;

downhaul::include_rules!("rules.haul", tables);
downhaul::export!(my_rules, PASSES, DIALECTS);

fn is_odd(_: &Ir, constant: Attr) -> Outcome<bool> {
    Ok(constant.int()? % 2 != 0)
}
