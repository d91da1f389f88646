//! Helpers for the CPU's kernels.

use downhaul::prelude::*;

/// Whether all that a reducing linalg.generic does with one of its outputs is to combine it with a term, by this op.
pub(crate) fn accumulates<'r>(ir: &Ir<'r>, op: Op<'r>) -> Outcome<bool> {
    let Some(generic) = op.parent().filter(|&parent| ir.is(parent, "linalg.generic")) else {
        return Ok(false);
    };
    let reduction = ir.attr("#linalg.iterator_type<reduction>")?;
    let reduces =
        generic.attr("iterator_types").items().is_some_and(|mut kinds| kinds.any(|kind| kind == reduction));
    let ([body], [result]) = (exactly(generic.regions())?, exactly(op.results())?);
    let (block, last) = body.body()?;
    let so_far = block.arguments().skip(block.arguments().len() - last.operands().len());
    let is_step = |(old, new): (Value<'r>, Value<'r>)| {
        new == result && new.has_one_use() && old.has_one_use() && op.operands().any(|operand| operand == old)
    };
    Ok(reduces && so_far.zip(last.operands()).any(is_step))
}

/// Whether a linalg.generic of several parallel loops goes through each of its buffers from start to end.
pub(crate) fn walks_in_order<'r>(ir: &Ir<'r>, generic: Op<'r>) -> Outcome<bool> {
    let iterators: Vec<_> = generic.attr("iterator_types").items().into_iter().flatten().collect();
    let (loops, parallel) = (iterators.len(), ir.attr("#linalg.iterator_type<parallel>")?);
    let identity = ir.projection(loops, &(0..loops).map(Some).collect::<Vec<_>>())?;
    let in_order =
        |(buffer, map): (Type, Attr)| buffer.rank() == Ok(0) || buffer.is_contiguous() && map == identity;
    let maps = generic.attr("indexing_maps").items().into_iter().flatten();
    let mut asks_position = false;
    generic.walk(&mut |op| asks_position |= ir.is(op, "linalg.index"));
    Ok(loops > 1
        && !asks_position
        && iterators.iter().all(|&kind| kind == parallel)
        && generic.operand_types().zip(maps).all(in_order))
}
