//! What the verifier of the HLO dialects asks about types and regions.

use downhaul::prelude::*;
use std::collections::HashSet;

/// The extent of a dimension that has neither a size nor a bound.
const UNBOUNDED: i64 = -1;

pub(crate) fn operand_types<'r>(_: &Ir<'r>, of: Op<'r>) -> Outcome<Vec<Type<'r>>> {
    Ok(of.operand_types().collect())
}

pub(crate) fn result_types<'r>(_: &Ir<'r>, of: Op<'r>) -> Outcome<Vec<Type<'r>>> {
    Ok(of.result_types().collect())
}

fn is_standard(ty: Type) -> bool {
    let Ok(width) = ty.width() else { return false };
    if ty.is_complex() {
        matches!(width, 64 | 128) && ty.is_usual()
    } else if ty.is_float() {
        matches!(width, 4 | 6 | 8 | 16 | 32 | 64)
    } else {
        let is_boolean = width == 1 && !ty.is_unsigned();
        (is_boolean || matches!(width, 2 | 4 | 8 | 16 | 32 | 64)) && !ty.is_index() && !ty.is_signed()
    }
}

/// Whether the specification has the element type, quantized ones aside.
pub(crate) fn has_standard_elements(_: &Ir, ty: Type) -> Outcome<bool> {
    Ok(is_standard(ty))
}

/// Whether each operand and result is a static tensor of standard elements without an encoding, as most are.
pub(crate) fn has_plain_types(_: &Ir, of: Op) -> Outcome<bool> {
    let is_plain =
        |ty: Type| ty.is_tensor() && ty.is_static() && !ty.encoding().is_present() && is_standard(ty);
    let mut last = None;
    Ok(of.operand_types().chain(of.result_types()).all(|ty| last.replace(ty) == Some(ty) || is_plain(ty)))
}

/// What `#stablehlo.bounds<?, 4>` or `#stablehlo.type_extensions<bounds = [?, 4]>` lists.
fn bounds(encoding: Attr) -> Option<Vec<Option<i64>>> {
    let parts = encoding.as_dialect_attr().filter(|parts| parts.dialect.ends_with("hlo"))?;
    match (parts.mnemonic, &parts.body) {
        ("bounds", downhaul::dialect::AttrBody::Fields(fields)) => {
            Some(fields.iter().map(|(_, bound)| bound.as_int()).collect())
        }
        ("type_extensions", _) => {
            let list = parts.field("bounds");
            let known = list.as_ints().map(|bounds| bounds.into_iter().map(Some).collect());
            known.or_else(|| Some(list.items()?.map(Attr::as_int).collect()))
        }
        _ => None,
    }
}

/// For each dimension its size; or -1 if that is dynamic, and `-2 - bound` if it also has a bound.
pub(crate) fn extents(_: &Ir, ty: Type) -> Outcome<Vec<i64>> {
    let shape = ty.shape()?;
    let bounds = bounds(ty.encoding()).unwrap_or_else(|| vec![None; shape.len()]);
    ensure(bounds.len() == shape.len(), "a tensor with bounds must have one, or a `?`, for each dimension")?;
    let extent = |(size, bound): (i64, Option<i64>)| match bound {
        None => Ok(size.max(UNBOUNDED)),
        Some(_) if size >= 0 => Err(Mismatch::new("a dimension whose size is static cannot have a bound")),
        Some(..0) => Err(Mismatch::new("a bound cannot be negative")),
        Some(bound) => Ok((-2_i64).saturating_sub(bound)),
    };
    shape.into_iter().zip(bounds).map(extent).collect()
}

/// What follows the dot in a type of StableHLO or MHLO.
fn own_text(ty: Type) -> Option<String> {
    let text = (ty.is_scalar() && ty.members().is_none()).then(|| ty.to_string())?;
    let (dialect, rest) = text.strip_prefix('!')?.split_once('.')?;
    dialect.ends_with("hlo").then(|| rest.to_owned())
}

pub(crate) fn is_token(_: &Ir, ty: Type) -> Outcome<bool> {
    Ok(own_text(ty).is_some_and(|text| text == "token"))
}

pub(crate) fn is_future(_: &Ir, ty: Type) -> Outcome<bool> {
    Ok(own_text(ty).is_some_and(|text| text.starts_with("future<")))
}

pub(crate) fn is_tuple(_: &Ir, ty: Type) -> Outcome<bool> {
    Ok(ty.members().is_some())
}

/// The types in a tuple or a future; none for any other type.
pub(crate) fn members<'r>(ir: &Ir<'r>, ty: Type<'r>) -> Outcome<Vec<Type<'r>>> {
    let tuple = match own_text(ty).as_deref().and_then(|text| text.strip_prefix("future")) {
        Some(types) => ir.parse_type(&format!("tuple{types}"))?,
        None => ty,
    };
    Ok(tuple.members().unwrap_or_default())
}

/// The distinct types that are left when all tuples are taken apart.
pub(crate) fn leaves<'r>(_: &Ir<'r>, types: &[Type<'r>]) -> Outcome<Vec<Type<'r>>> {
    let (mut open, mut seen, mut leaves) = (types.to_vec(), HashSet::new(), Vec::new());
    while let Some(ty) = open.pop() {
        match ty.members() {
            _ if !seen.insert(ty) => {}
            Some(members) => open.extend(members),
            None => leaves.push(ty),
        }
    }
    Ok(leaves)
}

pub(crate) fn is_quantized(_: &Ir, ty: Type) -> Outcome<bool> {
    Ok(ty.quantization().is_some())
}

/// The dimension along which the scales differ, or -1 if there is none.
pub(crate) fn quantized_dimension(_: &Ir, ty: Type) -> Outcome<i64> {
    Ok(ty.quantization().and_then(|found| found.dimension).unwrap_or(-1))
}

/// The element type itself, unless it is quantized.
pub(crate) fn storage_type<'r>(_: &Ir<'r>, ty: Type<'r>) -> Outcome<Type<'r>> {
    Ok(ty.quantization().map_or(ty.elem(), |found| found.storage))
}

/// The element type itself, unless it is quantized.
pub(crate) fn expressed_type<'r>(_: &Ir<'r>, ty: Type<'r>) -> Outcome<Type<'r>> {
    Ok(ty.quantization().map_or(ty.elem(), |found| found.expressed))
}

pub(crate) fn storage_range(_: &Ir, ty: Type) -> Outcome<Vec<i64>> {
    Ok(ty.quantization().map(|found| found.range.to_vec()).unwrap_or_default())
}

pub(crate) fn scales(_: &Ir, ty: Type) -> Outcome<Vec<f64>> {
    Ok(ty.quantization().map(|found| found.scales).unwrap_or_default())
}

pub(crate) fn zero_points(_: &Ir, ty: Type) -> Outcome<Vec<i64>> {
    Ok(ty.quantization().map(|found| found.zero_points).unwrap_or_default())
}

/// Whether the region ends in the `return` of StableHLO or MHLO. A conversion may leave one in the other's op.
pub(crate) fn ends_in_return(_: &Ir, region: Region) -> Outcome<bool> {
    Ok(region.body()?.1.name().ends_with("hlo.return"))
}

/// The names of the ops in the region, without their dialects.
pub(crate) fn mnemonics_in(_: &Ir, region: Region) -> Outcome<Vec<String>> {
    let mnemonic = |op: Op| op.name().split_once('.').map_or("", |(_, rest)| rest).to_owned();
    Ok(region.body()?.0.ops().map(mnemonic).collect())
}
