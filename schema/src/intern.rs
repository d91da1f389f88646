//! Gives tables that are made at run time the lifetime of constants. Equal ones share their memory, so an editor that
//! reads a file again and again does not grow.

use std::{
    any::{Any, TypeId},
    collections::{BTreeMap, HashSet},
    hash::Hash,
    sync::{Mutex, PoisonError},
};

fn shared<T: ?Sized + Eq + Hash + Sync + 'static>(value: Box<T>) -> &'static T {
    static SETS: Mutex<BTreeMap<TypeId, Box<dyn Any + Send>>> = Mutex::new(BTreeMap::new());
    let mut sets = SETS.lock().unwrap_or_else(PoisonError::into_inner);
    let set = sets.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(HashSet::<&'static T>::new()));
    let set: &mut HashSet<&'static T> = set.downcast_mut().expect("each set is under the id of its type");
    set.get(&*value).copied().unwrap_or_else(|| {
        let kept = &*Box::leak(value);
        set.insert(kept);
        kept
    })
}

pub fn intern(text: &str) -> &'static str {
    shared(text.into())
}

pub fn intern_one<T: Eq + Hash + Sync + 'static>(value: T) -> &'static T {
    shared(Box::new(value))
}

pub fn intern_list<T: Eq + Hash + Sync + 'static>(items: impl IntoIterator<Item = T>) -> &'static [T] {
    shared(items.into_iter().collect())
}
