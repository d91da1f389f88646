//! A part of a nest's body: the ops that some of its values are computed by.

use super::{emit::Emitter, nest::Nest};
use downhaul_driver::prelude::*;
use std::collections::{HashMap, HashSet};

pub(super) struct Expression<'r> {
    results: Vec<Value<'r>>,
    /// In the order of the body.
    pub ops: Vec<Op<'r>>,
    /// The body's arguments that it needs, each with the number of its operand.
    arguments: Vec<(usize, Value<'r>)>,
    /// The loops along which it varies.
    pub loops: Vec<usize>,
}

pub(super) fn is_read(op: Op) -> bool {
    matches!(op.name(), "memref.load" | "tensor.extract")
}

/// Whether the op may run at another time, and more than once.
pub(super) fn can_be_repeated(op: Op) -> bool {
    op.regions().len() == 0 && (op.is_pure() || is_read(op))
}

impl<'r> Nest<'r> {
    /// The op of the body that gives this value, if it has this name.
    pub(super) fn inner(&self, value: Value<'r>, name: &str) -> Option<Op<'r>> {
        value.producer().filter(|op| op.name() == name && op.parent() == Some(self.op))
    }

    /// The number of the loop whose index the value is.
    pub(super) fn loop_of(&self, value: Value<'r>) -> Option<usize> {
        usize::try_from(self.inner(value, "linalg.index")?.attr("dim").as_int()?).ok()
    }

    /// The body's arguments and what it yields, if it has no regions and no effect but to read.
    pub(super) fn plain_body(&self) -> Option<(Vec<Value<'r>>, Vec<Value<'r>>)> {
        let (block, last) = self.body.body().ok()?;
        let is_plain = |op: Op<'r>| op == last || can_be_repeated(op);
        block.ops().all(is_plain).then(|| (block.arguments().collect(), last.operands().collect()))
    }
}

impl<'r> Expression<'r> {
    /// It starts from the `given` values. `None` if it needs an output's element that is not among them.
    pub(super) fn of(nest: &Nest<'r>, results: &[Value<'r>], given: &[Value<'r>]) -> Option<Self> {
        let (arguments, _) = nest.plain_body()?;
        let (mut wanted, mut ops) = (HashSet::from_iter(results.iter().copied()), Vec::new());
        let is_wanted = |wanted: &HashSet<Value<'r>>, value: Value<'r>| {
            wanted.contains(&value) && !given.contains(&value)
        };
        for op in Vec::from_iter(nest.op.children()).into_iter().rev() {
            if op.results().any(|result| is_wanted(&wanted, result)) {
                wanted.extend(op.operands());
                ops.push(op);
            }
        }
        ops.reverse();
        let arguments: Vec<_> =
            arguments.into_iter().enumerate().filter(|&(_, argument)| is_wanted(&wanted, argument)).collect();
        let mut loops = Vec::new();
        for &(number, _) in &arguments {
            loops.extend(nest.inputs.get(number)?.used_loops());
        }
        loops.extend(ops.iter().filter_map(|op| nest.loop_of(op.results().next()?)));
        Some(Self { results: results.to_vec(), ops, arguments, loops })
    }

    /// The numbers of the inputs that it reads.
    pub(super) fn inputs(&self) -> impl Iterator<Item = usize> {
        self.arguments.iter().map(|&(number, _)| number)
    }

    /// Builds it at this point of the loops, with its inputs from memory.
    pub(super) fn at(
        &self,
        emit: Emitter<'_, 'r>,
        nest: &Nest<'r>,
        point: &[Value<'r>],
    ) -> Outcome<Vec<Value<'r>>> {
        let elements = self.inputs().map(|number| nest.inputs[number].load(emit, point));
        self.build(emit, nest, point, &elements.collect::<Outcome<Vec<_>>>()?, Vec::new())
    }

    /// Builds it for an element of each of its inputs. `known` pairs each given value with what stands for it.
    pub(super) fn build(
        &self,
        emit: Emitter<'_, 'r>,
        nest: &Nest<'r>,
        point: &[Value<'r>],
        elements: &[Value<'r>],
        known: Vec<(Value<'r>, Value<'r>)>,
    ) -> Outcome<Vec<Value<'r>>> {
        let find = |known: &HashMap<_, _>, value| known.get(&value).copied().unwrap_or(emit.here(value));
        let mut known = HashMap::from_iter(known);
        known.extend(self.arguments.iter().map(|&(_, argument)| argument).zip(elements.iter().copied()));
        for &op in &self.ops {
            let results = match op.results().next().and_then(|result| nest.loop_of(result)) {
                Some(number) => vec![point[number]],
                None => {
                    emit.rw.copy_with(op, &Vec::from_iter(op.operands().map(|value| find(&known, value))))?
                }
            };
            known.extend(op.results().zip(results));
        }
        Ok(self.results.iter().map(|&value| find(&known, value)).collect())
    }
}
