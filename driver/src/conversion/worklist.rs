//! Which op is next. Users come before the ops that they use, so that a nested source sees its operands as written.
//!
//! An op that is rewritten on its first turn, as most are, never enters a hash table. That keeps the time for
//! each op the same in a function of any size.

use crate::{Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A new op that waits for its turn, or an op that no pattern applied to.
#[derive(Clone, Copy)]
struct State {
    waiting: bool,
    generation: usize,
}

/// Its lists can hold the handles of erased ops. Those are only compared, never followed.
#[derive(Default)]
pub(super) struct Worklist<'r> {
    /// The ops that were there at the start, and have not had a turn.
    originals: Vec<Op<'r>>,
    erased_originals: FxHashSet<Op<'r>>,
    /// The original that has its turn.
    current: Option<Op<'r>>,
    /// New and woken ops, which come first. One without a state has been erased.
    stack: Vec<Op<'r>>,
    left: Vec<Op<'r>>,
    states: FxHashMap<Op<'r>, State>,
}

impl<'r> Worklist<'r> {
    pub(super) fn push_original(&mut self, op: Op<'r>) {
        self.originals.push(op);
    }

    pub(super) fn push_new(&mut self, op: Op<'r>, generation: usize) {
        self.states.insert(op, State { waiting: true, generation });
        self.stack.push(op);
    }

    /// The next op, and how many rewrites led to it. The caller must leave or forget it.
    pub(super) fn pop(&mut self) -> Option<(Op<'r>, usize)> {
        while let Some(op) = self.stack.pop() {
            if let Some(state) = self.states.get_mut(&op).filter(|state| state.waiting) {
                state.waiting = false;
                return Some((op, state.generation));
            }
        }
        self.current = std::iter::from_fn(|| self.originals.pop())
            .find(|op| self.erased_originals.is_empty() || !self.erased_originals.remove(op));
        self.current.map(|op| (op, 0))
    }

    /// Notes that no pattern applied to the op.
    pub(super) fn leave(&mut self, op: Op<'r>, generation: usize) {
        self.current = None;
        self.states.insert(op, State { waiting: false, generation });
        self.left.push(op);
    }

    /// Must be called for an op of the worklist before it is erased.
    pub(super) fn forget(&mut self, op: Op<'r>) {
        if self.current.take_if(|current| *current == op).is_none() && self.states.remove(&op).is_none() {
            self.erased_originals.insert(op);
        }
    }

    /// Gives the op another turn, if it was left.
    pub(super) fn wake(&mut self, op: Op<'r>) {
        if let Some(state) = self.states.get_mut(&op).filter(|state| !state.waiting) {
            state.waiting = true;
            self.stack.push(op);
        }
    }

    /// Gives another turn to the ops that were left, and whose match can see `value` at this depth.
    pub(super) fn wake_users(&mut self, value: Value<'r>, depth: usize) {
        if self.left.is_empty() {
            return;
        }
        for user in value.users() {
            self.wake(user);
            if depth > 1 {
                user.results().for_each(|result| self.wake_users(result, depth - 1));
            }
        }
    }

    /// The ops that were left and still exist, each once, in the order of the program.
    pub(super) fn take_left(&mut self) -> Vec<Op<'r>> {
        let mut left = std::mem::take(&mut self.left);
        left.retain(|op| self.states.remove(op).is_some());
        left.reverse();
        left
    }

    pub(super) fn clear(&mut self) {
        self.originals.clear();
        self.erased_originals.clear();
        self.stack.clear();
        self.left.clear();
        self.states.clear();
    }
}
