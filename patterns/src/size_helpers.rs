//! Helpers that tell which dimensions of an op's operands and results belong together.

use downhaul::prelude::*;

fn items(array: Attr) -> Outcome<impl ExactSizeIterator<Item = Attr>> {
    array.items().ok_or(Mismatch::new("the attribute is no array"))
}

/// For each dimension of an expand_shape's result, the dimension of the source that it is a part of.
pub(crate) fn source_dimensions(_: &Ir, reassociation: Attr) -> Outcome<Vec<i64>> {
    let mut sources = Vec::new();
    for (source, group) in (0..).zip(items(reassociation)?) {
        sources.extend(items(group)?.map(|_| source));
    }
    Ok(sources)
}

/// A memref of the same rank and elements, whose sizes, strides and offset are all dynamic.
pub(crate) fn fully_dynamic<'r>(ir: &Ir<'r>, buffer: Type<'r>) -> Outcome<Type<'r>> {
    let dynamic = vec![Type::DYNAMIC; buffer.shape()?.len()];
    buffer.elem().memref(&dynamic, ir.strided_layout(&dynamic, Type::DYNAMIC), Attr::ABSENT)
}

pub(crate) fn loop_count(_: &Ir, iterators: Attr) -> Outcome<i64> {
    Ok(items(iterators)?.len() as i64)
}

/// Each operand of a linalg.generic and dimension of it that the loop indexes. Maps that compute indices are left out.
fn indexed_by(maps: Attr, number: i64) -> Outcome<(Vec<i64>, Vec<i64>)> {
    let places = (0..).zip(items(maps)?).flat_map(|(operand, map)| {
        let loops = map.as_projection().map(|(_, loops)| loops).unwrap_or_default();
        let dimensions = (0..).zip(loops).filter(move |&(_, found)| found == Some(number as usize));
        dimensions.map(move |(dimension, _)| (operand, dimension))
    });
    Ok(places.unzip())
}

pub(crate) fn operands_along(_: &Ir, maps: Attr, number: i64) -> Outcome<Vec<i64>> {
    Ok(indexed_by(maps, number)?.0)
}

pub(crate) fn dimensions_along(_: &Ir, maps: Attr, number: i64) -> Outcome<Vec<i64>> {
    Ok(indexed_by(maps, number)?.1)
}

/// Whether the op has an element type that a rule fires on only if it names it.
pub(crate) fn has_rare_elements(_: &Ir, op: Op) -> Outcome<bool> {
    Ok(op.usual_types(&[]).is_err())
}

pub(crate) fn has_dynamic_operand(_: &Ir, op: Op) -> Outcome<bool> {
    Ok(!op.operand_types().all(Type::is_static))
}
