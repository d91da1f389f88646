//! Splits a conversion into the functions that can be converted apart, and gathers what they leave.

use super::{PatternSet, worker::Worker};
use crate::{
    Diagnostic, Op, Severity,
    ffi::edit::{self, Exclusive, Place},
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// Below this many ops, loading every dialect for the threads costs more than the threads gain.
const PARALLEL_OPS: usize = 20_000;

/// What a worker leaves, in a form that can change threads.
struct WorkerOutput<'r> {
    messages: Vec<Diagnostic>,
    /// Each symbol table, and a new symbol for it.
    symbols: Vec<(Exclusive<'r>, Exclusive<'r>)>,
}

impl<'r> WorkerOutput<'r> {
    fn of(worker: &mut Worker<'r>) -> Self {
        let symbols = (worker.declared.drain())
            .flat_map(|(table, symbols)| {
                symbols.into_values().map(move |op| (Exclusive::new(table), Exclusive::new(op)))
            })
            .collect();
        Self { messages: std::mem::take(&mut worker.messages), symbols }
    }
}

/// Converts the inside of each anchor. Returns whether that succeeded, and the messages.
pub(super) fn run<'r>(set: &'r PatternSet, module: Op<'r>, anchors: &[Op<'r>]) -> (bool, Vec<Diagnostic>) {
    let mut worker = Worker::new(set, module);
    let mut units = Vec::new();
    for &anchor in anchors {
        if anchor.is_symbol_table() {
            worker.convert(anchor, true);
            units.extend(anchor.children().filter(|op| op.is_isolated()));
        } else {
            units.push(anchor);
        }
    }

    let mut outputs = vec![WorkerOutput::of(&mut worker)];
    // The boundary stands without threads too, so that what a pattern sees does not depend on them.
    let are_apart = !set.looks_outside && units.iter().all(|unit| unit.is_self_contained());
    if are_apart && is_worth_threads(set, module, &units) {
        module.context().load_all_dialects();
        let mut units: Vec<_> = units.into_iter().map(Exclusive::new).collect();
        let share = units.len().div_ceil(4 * rayon::current_num_threads());
        outputs.par_extend(units.par_drain(..).chunks(share).map(|share| {
            let share: Vec<_> = share.into_iter().map(Exclusive::get).collect();
            let mut worker = Worker::new(set, share[0]);
            share.into_iter().for_each(|unit| unit.confine(|| worker.convert(unit, false)));
            WorkerOutput::of(&mut worker)
        }));
    } else {
        for unit in units {
            if are_apart { unit.confine(|| worker.convert(unit, false)) } else { worker.convert(unit, false) }
        }
        outputs.push(WorkerOutput::of(&mut worker));
    }

    let (messages, symbols): (Vec<_>, Vec<_>) =
        outputs.into_iter().map(|all| (all.messages, all.symbols)).unzip();
    let mut messages = messages.concat();
    messages.extend(insert_symbols(module, symbols.into_iter().flatten()));
    (messages.iter().all(|message| message.severity != Severity::Error), messages)
}

fn is_worth_threads(set: &PatternSet, module: Op, units: &[Op]) -> bool {
    units.len() > 1
        && module.context().is_threaded()
        && !set.patterns.iter().any(|(rule, _)| rule.names_symbols)
        && rayon::current_num_threads() > 1
        && units.iter().flat_map(|unit| unit.children()).nth(PARALLEL_OPS).is_some()
}

/// Puts new declarations at the start of their tables and new definitions at the end, in the order of their
/// names, whichever thread made them. A table outside `top` is not ours to change, which is an error.
fn insert_symbols<'r>(
    top: Op<'r>,
    symbols: impl Iterator<Item = (Exclusive<'r>, Exclusive<'r>)>,
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let name = |op: Op<'r>| op.attr("sym_name").as_str().unwrap_or_default();
    let mut tables = rustc_hash::FxHashMap::<Op, (FxHashSet<&str>, BTreeMap<&str, Op>)>::default();
    for (table, symbol) in symbols.map(|(table, symbol)| (table.get(), symbol.get())) {
        if !(table.is_symbol_table() && (table == top || table.enclosing().any(|outer| outer == top))) {
            let message = format!(
                "a rule declares @{}, so the pass must run on a module, not on {}",
                name(symbol),
                top.name()
            );
            errors.push(Diagnostic::at(symbol, message));
            edit::erase(symbol);
            continue;
        }
        let (taken, new) =
            tables.entry(table).or_insert_with(|| (table.children().map(name).collect(), BTreeMap::new()));
        if taken.insert(name(symbol)) {
            new.insert(name(symbol), symbol);
        } else {
            edit::erase(symbol);
        }
    }
    for (table, (_, new)) in tables {
        let block =
            table.regions().flat_map(|region| region.blocks()).next().expect("the table held the matched op");
        let start = Place { block, before: block.ops().next() };
        let end = Place { block, before: block.ops().last().filter(|op| op.is_terminator()) };
        for symbol in new.into_values() {
            if symbol.children().next().is_some() { end } else { start }.insert(symbol);
        }
    }
    errors
}
