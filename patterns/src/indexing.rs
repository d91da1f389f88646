//! Helpers that compute the attributes of linalg.generic and of reshapes.

use downhaul::prelude::*;

const PARALLEL: &str = "#linalg.iterator_type<parallel>";
const REDUCTION: &str = "#linalg.iterator_type<reduction>";

/// The iterator types of this many parallel loops.
pub fn parallel_iterators<'r>(ir: &Ir<'r>, count: i64) -> Outcome<Attr<'r>> {
    Ok(ir.array(&vec![ir.attr(PARALLEL)?; count as usize]))
}

pub(crate) fn reducing_iterators<'r>(ir: &Ir<'r>, count: i64, reduced: &[i64]) -> Outcome<Attr<'r>> {
    let kind = |dimension| ir.attr(if reduced.contains(&dimension) { REDUCTION } else { PARALLEL });
    Ok(ir.array(&(0..count).map(kind).collect::<Outcome<Vec<_>>>()?))
}

/// The map from `count` loops to these among them.
pub(crate) fn projection<'r>(ir: &Ir<'r>, count: i64, loops: &[i64]) -> Outcome<Attr<'r>> {
    ir.projection(count as usize, &loops.iter().map(|&position| Some(position as usize)).collect::<Vec<_>>())
}

/// The map that reads each dimension of `operand` at one of the result's, or at 0 where it is repeated.
fn operand_map<'r>(
    ir: &Ir<'r>,
    operand: Type,
    dimensions: impl Iterator<Item = i64>,
    result: &[i64],
) -> Outcome<Attr<'r>> {
    let position =
        |(size, dimension)| Ok((size != 1 || at(result, dimension)? == 1).then_some(dimension as usize));
    let positions: Outcome<Vec<_>> = operand.shape()?.into_iter().zip(dimensions).map(position).collect();
    ir.projection(result.len(), &positions?)
}

/// The maps of the operands, and then the result's.
pub fn pointwise_maps<'r>(ir: &Ir<'r>, operands: &[Type<'r>], result: Type<'r>) -> Outcome<Attr<'r>> {
    let shape = result.shape()?;
    let identity = operand_map(ir, result, 0.., &shape)?;
    let map = |&operand: &Type| {
        if operand == result { Ok(identity) } else { operand_map(ir, operand, 0.., &shape) }
    };
    let maps: Outcome<Vec<_>> = operands.iter().map(map).chain([Ok(identity)]).collect();
    Ok(ir.array(&maps?))
}

/// As `pointwise_maps`, for one operand whose dimensions run along these of the result.
pub fn broadcast_maps<'r>(
    ir: &Ir<'r>,
    operand: Type<'r>,
    dimensions: &[i64],
    result: Type<'r>,
) -> Outcome<Attr<'r>> {
    let shape = result.shape()?;
    let input = operand_map(ir, operand, dimensions.iter().copied(), &shape)?;
    Ok(ir.array(&[input, operand_map(ir, result, 0.., &shape)?]))
}

/// The maps of one loop over buffers of rank 0 or 1.
pub(crate) fn loop_maps<'r>(ir: &Ir<'r>, buffers: &[Type<'r>]) -> Outcome<Attr<'r>> {
    let map = |buffer: &Type| ir.projection(1, if buffer.rank()? == 0 { &[] } else { &[Some(0)] });
    Ok(ir.array(&buffers.iter().map(map).collect::<Outcome<Vec<_>>>()?))
}

pub(crate) fn inverse_permutation(_: &Ir, permutation: &[i64]) -> Outcome<Vec<i64>> {
    let mut order: Vec<i64> = (0..permutation.len() as i64).collect();
    order.sort_by_key(|&position| permutation[position as usize]);
    Ok(order)
}

/// The reassociation that joins this many dimensions into one.
pub(crate) fn one_group<'r>(ir: &Ir<'r>, rank: i64) -> Outcome<Attr<'r>> {
    let group = ir.i64_list(&(0..rank).collect::<Vec<_>>())?;
    Ok(if rank == 0 { ir.array(&[]) } else { ir.array(&[group]) })
}

/// Whether a linalg.generic of several parallel loops goes through each of its buffers from start to end.
pub(crate) fn walks_in_order<'r>(ir: &Ir<'r>, generic: Op<'r>) -> Outcome<bool> {
    let iterators = generic.attr("iterator_types");
    let loops = iterators.items().map_or(0, |kinds| kinds.len());
    let identity = ir.projection(loops, &(0..loops).map(Some).collect::<Vec<_>>())?;
    let in_order =
        |(buffer, map): (Type, Attr)| buffer.rank() == Ok(0) || buffer.is_contiguous() && map == identity;
    let maps = generic.attr("indexing_maps").items().into_iter().flatten();
    let mut asks_position = false;
    generic.walk(&mut |op| asks_position |= ir.is(op, "linalg.index"));
    Ok(loops > 1
        && !asks_position
        && iterators == parallel_iterators(ir, loops as i64)?
        && generic.operand_types().zip(maps).all(in_order))
}
