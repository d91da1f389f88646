//! The nests around a product that its kernel takes in: the one that gives the sums their start, and an elementwise
//! one that uses them, which is the epilogue.

use crate::kernel::{
    buffers,
    emit::Emitter,
    fusion::MARK,
    nest::{Access, Nest},
};
use downhaul_driver::prelude::*;
use std::iter::successors;

/// The nest that touches memory last before this one, unless it shares a kernel with others.
pub(super) fn nest_before<'r>(nest: &Nest<'r>, ir: &Ir<'r>) -> Option<Nest<'r>> {
    let op = successors(nest.op.previous(), |op| op.previous()).find(|&op| buffers::touches_memory(op))?;
    Nest::on_buffers(op, ir).ok().filter(|_| !op.attr(MARK).is_present())
}

/// Whether each of the nest's loops has a dimension of its own in the operand, and each dimension a loop.
fn covers(nest: &Nest, access: &Access) -> bool {
    let mut along = Vec::from_iter(access.long_dimensions(0));
    along.sort_unstable();
    along.into_iter().eq((0..nest.sizes.len()).filter(|&number| nest.sizes[number] != 1).map(Some))
}

fn only_reads(nest: &Nest) -> bool {
    !nest.reduces.contains(&true) && nest.plain_body().is_some()
}

/// Gives each sum of a product the same start.
pub(super) struct Fill<'r>(pub Nest<'r>);

impl<'r> Fill<'r> {
    pub(super) fn of(nest: Nest<'r>, product: &Nest<'r>) -> Option<Self> {
        let ([], [output], sums) = (&nest.inputs[..], &nest.outputs[..], &product.outputs[0]) else {
            return None;
        };
        let is_uniform =
            !output.is_read && nest.op.children().all(|op| op.is_pure() || op.name() == "linalg.yield");
        let is_all_summed = sums.long_dimensions(0).all(|it| it.is_some())
            && sums.long_dimensions(0).count()
                == product.loops(false).filter(|&it| product.sizes[it] != 1).count();
        let root = buffers::root(sums.value);
        let is_read_once = buffers::used_from_outside(product.op)
            .into_iter()
            .filter(|&it| buffers::root(it) == root)
            .count()
            == 1;
        let is_fill = is_uniform && only_reads(&nest) && !nest.asks_for_position() && covers(&nest, output);
        (is_fill && output.value == sums.value && is_all_summed && is_read_once).then_some(Self(nest))
    }

    pub(super) fn start(&self, emit: Emitter<'_, 'r>) -> Outcome<Value<'r>> {
        let unread = emit.rw.constant("arith.constant", 0, self.0.outputs[0].value.ty().elem())?;
        exactly(self.0.apply(emit, &[], &[unread])?).map(|[start]| start)
    }
}

pub(super) struct Epilogue<'r> {
    pub nest: Nest<'r>,
    /// The allocation of the product's sums.
    sums: Value<'r>,
    /// Its loops, and those of the product that they run with.
    loops: [Vec<usize>; 2],
}

impl<'r> Epilogue<'r> {
    /// `None` unless each step can run as soon as the one sum that it reads is complete.
    pub(super) fn of(nest: Nest<'r>, product: &Nest<'r>) -> Option<Self> {
        let output = product.outputs[0].clone();
        let sums = buffers::root(output.value);
        let reads_sums = |access: &&Access<'r>| buffers::root(access.value) == sums;
        let first = nest.accesses().filter(reads_sums).find(|access| access.is_read)?;
        let loops = [first, &output].map(|access| access.long_dimensions(0).collect::<Option<Vec<_>>>());
        let loops = [loops[0].clone()?, loops[1].clone()?];
        let is_aligned = |access: &Access<'r>| {
            access.value.ty().is_static()
                && buffers::is_whole_allocation(access.value)
                && access.long_dimensions(0).eq(first.long_dimensions(0))
        };
        let has_same_steps = covers(&nest, first)
            && buffers::is_whole_allocation(output.value)
            && loops[0].iter().map(|&it| nest.sizes[it]).eq(loops[1].iter().map(|&it| product.sizes[it]))
            && nest.accesses().filter(reads_sums).all(is_aligned);

        // All that either nest reads at other positions than it writes.
        let mut elsewhere = buffers::used_from_outside(product.op);
        elsewhere.remove(product.inputs.len());
        elsewhere.extend(buffers::used_from_outside(nest.op).split_off(nest.op.operands().len()));
        let is_untouched = |written: Value<'r>| {
            let is_other = |&read: &Value<'r>| {
                !read.ty().is_memref()
                    || buffers::root(read) != written && buffers::is_apart(buffers::root(read), written)
            };
            buffers::is_allocation(written) && elsewhere.iter().all(is_other)
        };
        let is_known = |it: &Access<'r>| {
            !it.value.ty().is_memref() || reads_sums(&it) || buffers::is_apart(buffers::root(it.value), sums)
        };
        let can_run_early = only_reads(&nest)
            && nest.has_distinct_outputs()
            && nest.accesses().all(is_known)
            && nest.outputs.iter().chain([&output]).all(|it| is_untouched(buffers::root(it.value)));
        (has_same_steps && can_run_early).then_some(Self { nest, sums, loops })
    }

    pub(super) fn overwrites_sums(&self) -> bool {
        self.nest.outputs.iter().any(|output| buffers::root(output.value) == self.sums)
    }

    /// The product's loops along the dimensions of the first output.
    pub(super) fn stored_loops(&self) -> Option<Vec<usize>> {
        let of_product =
            |own: Option<usize>| Some(self.loops[1][self.loops[0].iter().position(|&it| Some(it) == own)?]);
        let loops: Vec<_> = self.nest.outputs[0].long_dimensions(0).map(of_product).collect::<Option<_>>()?;
        (loops.len() == self.loops[1].len()).then_some(loops)
    }

    /// Builds the step that uses the sum at this point of the product.
    pub(super) fn build(
        &self,
        emit: Emitter<'_, 'r>,
        product_point: &[Value<'r>],
        sum: Value<'r>,
    ) -> Outcome<()> {
        let indices = Vec::from_iter(self.loops[1].iter().map(|&number| product_point[number]));
        let point = self.nest.point(emit, &self.loops[0], &indices)?;
        let element = |access: &Access<'r>| {
            if buffers::root(access.value) == self.sums { Ok(sum) } else { access.load(emit, &point) }
        };
        let results = self.nest.apply(
            emit,
            &point,
            &self.nest.accesses().map(element).collect::<Outcome<Vec<_>>>()?,
        )?;
        self.nest
            .outputs
            .iter()
            .zip(results)
            .try_for_each(|(output, result)| output.store(emit, result, &point))
    }
}
