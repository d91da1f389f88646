//! Builds in front of ops that stay as they are, which no pattern can do without matching its own output.

use super::{PatternSet, Session};
use crate::{Op, Outcome, Rewriter};
use melior::ir::Module;

/// Calls `build` for each op of this name. What it builds stands in front of the op, unless it fails.
pub fn prepend(
    module: &mut Module,
    name: &'static str,
    build: impl for<'r> Fn(Op<'r>, &Rewriter<'r>) -> Outcome<()>,
) {
    let (top, set) = (Op::of(module), PatternSet::new());
    let (rw, mut ops) = (Rewriter::new(Session::new(top, &set), top), Vec::new());
    top.walk(&mut |op| ops.extend(rw.is(op, name).then_some(op)));
    for op in ops {
        rw.aim(op, false);
        match build(op, &rw) {
            Ok(()) => rw.attempt.borrow_mut().keep(),
            Err(_) => rw.attempt.borrow_mut().abandon(),
        }
    }
}
