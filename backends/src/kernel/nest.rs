//! A linalg.generic as a nest of loops: their sizes, the operands' maps, and the body.

use super::{buffers, emit::Emitter, parallel};
use downhaul_driver::prelude::*;
use downhaul_patterns::combiners::{Combiner, combiners, reducing_loops};

/// Stands for a number of steps that is known only at run time: more than any other, and odd.
pub(super) const UNKNOWN_STEPS: i64 = i64::MAX;

/// How many parts of this size it takes to cover some steps, which may be [`UNKNOWN_STEPS`].
pub(super) fn parts(steps: i64, size: i64) -> i64 {
    steps / size + i64::from(steps % size > 0)
}

/// An operand, and for each of its dimensions the loop that runs along it; `None` stays at 0.
#[derive(Clone)]
pub(super) struct Access<'r> {
    pub value: Value<'r>,
    pub loops: Vec<Option<usize>>,
    /// Whether its elements matter. Those of a reduction's output do, since without steps they stay as they were.
    pub is_read: bool,
}

/// Its operands are tensors while fusion is decided, and buffers when it is scheduled.
#[derive(Clone)]
pub(super) struct Nest<'r> {
    pub op: Op<'r>,
    pub body: Region<'r>,
    pub inputs: Vec<Access<'r>>,
    pub outputs: Vec<Access<'r>>,
    /// For each loop, its size or [`Type::DYNAMIC`].
    pub sizes: Vec<i64>,
    pub reduces: Vec<bool>,
    /// For each output, the op that joins two of its partial results, if its terms may come in any order.
    pub combiners: Vec<Option<&'static Combiner>>,
}

/// A memref and the indices of one element.
pub(super) type Place<'r> = (Value<'r>, Vec<Value<'r>>);

impl<'r> Access<'r> {
    pub(super) fn has(&self, number: usize) -> bool {
        self.loops.contains(&Some(number))
    }

    /// The loops that run along it, outermost dimension first.
    pub(super) fn used_loops(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.loops.iter().flatten().copied()
    }

    /// As `loops`, from this dimension on, and without the dimensions of size 1.
    pub(super) fn long_dimensions(&self, first: usize) -> impl Iterator<Item = Option<usize>> {
        let dimensions = self.loops.iter().zip(self.value.ty().shape().unwrap_or_default()).skip(first);
        dimensions.filter(|&(_, size)| size != 1).map(|(&number, _)| number)
    }

    /// The loop along which neighbours in its memory lie.
    pub(super) fn contiguous_loop(&self) -> Option<usize> {
        self.long_dimensions(0).last()?
    }

    /// A contiguous operand with at most one dimension.
    pub(super) fn flat_view(&self, emit: Emitter<'_, 'r>) -> Outcome<Value<'r>> {
        let (rw, ty) = (emit.rw, self.value.ty());
        if self.loops.len() < 2 {
            return Ok(self.value);
        }
        let all = rw.array(&[rw.i64_list(&Vec::from_iter(0..ty.rank()?))?]);
        let flat = ty.with_shape(&[if ty.is_static() { ty.count()? } else { Type::DYNAMIC }])?;
        rw.op("memref.collapse_shape").attr("reassociation", all).operands([self.value]).result(flat)
    }

    /// Where its element is at this point of the loops.
    pub(super) fn element(&self, emit: Emitter<'_, 'r>, point: &[Value<'r>]) -> Outcome<Place<'r>> {
        let index =
            |number: &Option<usize>| number.map_or_else(|| emit.number(0), |number| Ok(point[number]));
        let indices = self.loops.iter().map(index).collect::<Outcome<Vec<_>>>()?;
        let root = buffers::root(self.value);
        let Some(buffer) = emit.rows.iter().find(|buffer| buffer.allocation == root) else {
            return Ok((emit.here(self.value), indices));
        };
        let mut within_row = indices.into_iter().zip(self.value.ty().shape()?).skip(buffer.row_rank);
        let flat = within_row
            .try_fold(emit.number(0)?, |flat, (index, size)| emit.add(emit.times(flat, size)?, index));
        Ok((buffer.row, vec![flat?]))
    }

    pub(super) fn load(&self, emit: Emitter<'_, 'r>, point: &[Value<'r>]) -> Outcome<Value<'r>> {
        if !self.value.ty().is_memref() {
            return Ok(emit.here(self.value));
        }
        let (buffer, indices) = self.element(emit, point)?;
        emit.load(buffer, &indices)
    }

    pub(super) fn store(&self, emit: Emitter<'_, 'r>, value: Value<'r>, point: &[Value<'r>]) -> Outcome<()> {
        let (buffer, indices) = self.element(emit, point)?;
        emit.store(value, buffer, &indices)
    }
}

impl<'r> Nest<'r> {
    /// Fails unless each map only picks loops, and no output varies along a reduction.
    pub(super) fn of(op: Op<'r>, ir: &Ir<'r>) -> Outcome<Self> {
        ensure(ir.is(op, "linalg.generic"), "the op is no linalg.generic")?;
        let ([body], reduces) = (exactly(op.regions())?, reducing_loops(ir, op)?);
        let (maps, input_count) = (op.attr("indexing_maps").attr_items()?, op.group(0, &[true, true])?.len());
        let (mut sizes, mut inputs) = (vec![None; reduces.len()], Vec::new());
        for ((value, map), argument) in op.operands().zip(maps).zip(body.body()?.0.arguments()) {
            let (_, loops) = map.as_projection().ok_or(Mismatch::new("a map computes its indices"))?;
            for (&number, size) in loops.iter().zip(value.ty().shape()?) {
                if let Some(number) = number {
                    // A static size is greater than the mark of a dynamic one.
                    sizes[number] = sizes[number].max(Some(size));
                }
            }
            let is_total = inputs.len() >= input_count && reduces.contains(&true);
            inputs.push(Access { value, loops, is_read: is_total || argument.users().next().is_some() });
        }
        let sizes: Vec<_> =
            sizes.into_iter().collect::<Option<_>>().ok_or(Mismatch::new("a loop has no size"))?;
        let outputs = inputs.split_off(input_count);
        ensure(
            outputs.iter().flat_map(Access::used_loops).all(|number| !reduces[number] || sizes[number] == 1),
            "an output varies along a reduction",
        )?;
        let mut has_nested_index = false;
        op.walk(&mut |inner| has_nested_index |= ir.is(inner, "linalg.index") && inner.parent() != Some(op));
        ensure(!has_nested_index, "a nested region asks for the position")?;
        Ok(Self { op, body, inputs, outputs, sizes, reduces, combiners: combiners(ir, op)? })
    }

    /// As [`Nest::of`], for an op that is ready to be scheduled.
    pub(super) fn on_buffers(op: Op<'r>, ir: &Ir<'r>) -> Outcome<Self> {
        ensure(!op.operand_types().any(Type::is_tensor), "the op works on tensors")?;
        Self::of(op, ir)
    }

    /// Whether it has outputs, and each parallel step has elements of its own in them.
    pub(super) fn has_distinct_outputs(&self) -> bool {
        let is_distinct =
            |output: &Access| self.loops(false).all(|number| self.sizes[number] == 1 || output.has(number));
        !self.outputs.is_empty() && self.outputs.iter().all(is_distinct)
    }

    /// The inputs and then the outputs, as the body takes them.
    pub(super) fn accesses(&self) -> impl DoubleEndedIterator<Item = &Access<'r>> {
        self.inputs.iter().chain(&self.outputs)
    }

    /// The loops that reduce, or else the parallel ones.
    pub(super) fn loops(&self, reducing: bool) -> impl Iterator<Item = usize> {
        (0..self.reduces.len()).filter(move |&number| self.reduces[number] == reducing)
    }

    /// Whether these loops, outermost first, go through the operand's memory from its start to its end.
    pub(super) fn walks_in_order(&self, access: &Access, loops: impl Iterator<Item = usize>) -> bool {
        let long_loops = loops.filter(|&number| self.sizes[number] != 1).map(Some);
        access.value.ty().is_contiguous() && access.long_dimensions(0).eq(long_loops)
    }

    /// Whether neighbours in the operand's memory go into the same total.
    pub(super) fn reduces_neighbours(&self, access: &Access) -> bool {
        access.used_loops().next_back().is_some_and(|last| self.reduces[last])
    }

    pub(super) fn asks_for_position(&self) -> bool {
        self.op.children().any(|op| op.name() == "linalg.index")
    }

    /// How many steps these loops take together, or [`UNKNOWN_STEPS`].
    pub(super) fn steps(&self, loops: impl IntoIterator<Item = usize>) -> i64 {
        let size = |number: usize| Some(self.sizes[number]).filter(|&size| size != Type::DYNAMIC);
        loops.into_iter().map(|number| size(number).unwrap_or(UNKNOWN_STEPS)).fold(1, i64::saturating_mul)
    }

    pub(super) fn size(&self, emit: Emitter<'_, 'r>, number: usize) -> Outcome<Value<'r>> {
        if self.sizes[number] != Type::DYNAMIC {
            return emit.number(self.sizes[number]);
        }
        let place = |access: &Access<'r>| {
            Some((access.value, access.loops.iter().position(|&at| at == Some(number))?))
        };
        let (buffer, dimension) = (self.outputs.iter().chain(&self.inputs))
            .find_map(place)
            .expect("an operand gave the loop its size");
        let dimension = emit.number(dimension as i64)?;
        emit.rw.op("memref.dim").operands([emit.here(buffer), dimension]).result(dimension.ty())
    }

    pub(super) fn sizes_of(&self, emit: Emitter<'_, 'r>, loops: &[usize]) -> Outcome<Vec<Value<'r>>> {
        loops.iter().map(|&number| self.size(emit, number)).collect()
    }

    /// Roughly how many ops one point of the loops runs.
    pub(super) fn cost(&self) -> i64 {
        parallel::cost(self.op).saturating_add(self.op.operands().len() as i64)
    }

    /// The outputs that are sums of floats.
    pub(super) fn sums(&self) -> Vec<usize> {
        (0..self.outputs.len())
            .filter(|&output| self.combiners[output].is_some_and(Combiner::is_sum))
            .collect()
    }

    /// The point at which these loops have these indices, and the others 0.
    pub(super) fn point(
        &self,
        emit: Emitter<'_, 'r>,
        loops: &[usize],
        indices: &[Value<'r>],
    ) -> Outcome<Vec<Value<'r>>> {
        let mut point = vec![emit.number(0)?; self.sizes.len()];
        loops.iter().zip(indices).for_each(|(&number, &index)| point[number] = index);
        Ok(point)
    }

    /// Builds the body at this point, for an element of each operand. Returns the outputs' new elements.
    pub(super) fn apply(
        &self,
        emit: Emitter<'_, 'r>,
        point: &[Value<'r>],
        elements: &[Value<'r>],
    ) -> Outcome<Vec<Value<'r>>> {
        let mut substitutes = emit.inside.to_vec();
        for op in self.op.children().filter(|&op| emit.rw.is(op, "linalg.index")) {
            substitutes.extend(op.results().zip([at(point, op.attr("dim").int()?)?]));
        }
        emit.rw.inline_with(self.body, elements, &substitutes)
    }
}
