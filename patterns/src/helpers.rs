//! The maps and iterator types of linalg.generic, for rule files that declare these as helpers. `pointwise.haul` has
//! functions of the same names, and needs no Rust.

use downhaul::prelude::*;

const PARALLEL: &str = "#linalg.iterator_type<parallel>";

/// The iterator types of this many parallel loops.
pub fn parallel_iterators<'r>(ir: &Ir<'r>, count: i64) -> Outcome<Attr<'r>> {
    Ok(ir.array(&vec![ir.attr(PARALLEL)?; count as usize]))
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
