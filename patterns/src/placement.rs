//! Helpers that tell where an op stands and where it can run.

use downhaul::prelude::*;

pub(crate) fn is_inside(_: &Ir, op: Op, ancestor: &str) -> Outcome<bool> {
    Ok(op.ancestors().any(|outer| outer.name() == ancestor))
}

/// Whether a function of the host computes only on scalars, vectors and memory that it is given.
pub(crate) fn needs_no_host(_: &Ir, function: Op) -> Outcome<bool> {
    const OF_HOST: [&str; 7] =
        ["func.call", "linalg.", "gpu.", "scf.parallel", "memref.alloc", "memref.copy", "memref.get_global"];
    let mut needs_host = function.children().next().is_none();
    function.walk(&mut |op| {
        needs_host |= OF_HOST.iter().any(|prefix| op.name().starts_with(prefix))
            || op.operand_types().chain(op.result_types()).any(Type::is_tensor);
    });
    Ok(!needs_host && function.parent().is_some_and(|module| module.name() == "builtin.module"))
}

pub(crate) fn copy<'r>(rw: &Rewriter<'r>, op: Op<'r>) -> Outcome<Vec<Value<'r>>> {
    rw.copy(op)
}
