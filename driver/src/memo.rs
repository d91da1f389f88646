//! Answers that are worked out once and then asked for at every match.

use rustc_hash::{FxBuildHasher, FxHashMap};
use std::{
    cell::{Cell, RefCell},
    hash::{BuildHasher, Hash},
};

const RECENT: usize = 64;

/// Identifies a string literal by where it lies, so that finding what it stands for reads no text.
pub(crate) fn address(text: &'static str) -> usize {
    text.as_ptr() as usize ^ text.len().rotate_right(16)
}

pub(crate) struct Memo<K, V> {
    /// Each key has one place here, so that finding it takes one comparison.
    recent: [Cell<Option<(K, V)>>; RECENT],
    all: RefCell<FxHashMap<K, V>>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self { recent: std::array::from_fn(|_| Cell::new(None)), all: RefCell::default() }
    }
}

impl<K: Copy + Eq + Hash, V: Copy> Memo<K, V> {
    #[inline]
    pub(crate) fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let place = &self.recent[FxBuildHasher.hash_one(key) as usize % RECENT];
        match place.get() {
            Some((known, value)) if known == key => value,
            _ => self.recall(place, key, compute),
        }
    }

    #[cold]
    #[inline(never)]
    fn recall(&self, place: &Cell<Option<(K, V)>>, key: K, compute: impl FnOnce() -> V) -> V {
        let known = self.all.borrow().get(&key).copied();
        let value = known.unwrap_or_else(|| {
            let value = compute();
            self.all.borrow_mut().insert(key, value);
            value
        });
        place.set(Some((key, value)));
        value
    }
}
