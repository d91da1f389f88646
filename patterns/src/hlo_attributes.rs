//! What the verifier of the HLO dialects asks about attributes.

use downhaul::{dialect::AttrBody, prelude::*};
use std::collections::HashSet;

/// The mnemonic of an attribute of a declared dialect, or else a word for its kind.
pub(crate) fn kind_of<'r>(ir: &Ir<'r>, attribute: Attr<'r>) -> Outcome<String> {
    let kind = match (attribute.as_dialect_attr(), attribute.ty()) {
        _ if !attribute.is_present() => "absent",
        (Some(parts), _) => parts.mnemonic,
        (_, Some(ty)) if !ty.is_scalar() => "elements",
        (_, Some(ty)) if ty.is_float() => "float",
        (_, Some(_)) => "integer",
        _ if attribute == ir.unit(true) => "unit",
        _ if attribute.as_str().is_some() => "string",
        _ if attribute.as_symbol().is_some() => "symbol",
        _ if attribute.as_complex().is_some() => "complex",
        _ if attribute.entries().is_some() => "dictionary",
        _ if attribute.items().is_some() => "array",
        _ => "other",
    };
    Ok(kind.to_owned())
}

/// A field of a struct, whatever it holds. One that stands alone has an empty name, and so has the case of an enum.
pub(crate) fn field_value<'r>(ir: &Ir<'r>, attribute: Attr<'r>, name: &str) -> Outcome<Attr<'r>> {
    let case = attribute.as_case().filter(|_| name.is_empty()).map(|case| ir.string(case));
    Ok(case.or_else(|| Some(attribute.as_dialect_attr()?.field(name))).unwrap_or(Attr::ABSENT))
}

/// The type of a number, which may be complex.
pub(crate) fn number_type<'r>(_: &Ir<'r>, number: Attr<'r>) -> Outcome<Type<'r>> {
    match number.as_complex().and_then(|parts| parts.items()?.next()) {
        Some(part) => part.to_type()?.complex(),
        None => number.ty().ok_or(Mismatch::new("the value must be a number")),
    }
}

/// Whether the text spells a float type.
pub(crate) fn names_float(ir: &Ir, text: Attr) -> Outcome<bool> {
    let ty = text.as_str().and_then(|text| ir.parse_type(text).ok());
    Ok(ty.is_some_and(|ty| ty.is_float() && ty.is_scalar()))
}

/// A list of devices can be long, so this takes linear time.
pub(crate) fn are_distinct(_: &Ir, numbers: &[i64]) -> Outcome<bool> {
    let mut seen = HashSet::new();
    Ok(numbers.iter().all(|number| seen.insert(number)))
}

/// Whether it has the form `namespace.name`, with any number of further parts.
pub(crate) fn is_qualified_name(_: &Ir, name: &str) -> Outcome<bool> {
    let is_word = |word: &str, others: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
    };
    Ok(name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.split_once('.').is_some_and(|(first, rest)| {
            is_word(first, "_") && rest.split('.').all(|word| is_word(word, "_$"))
        }))
}

/// Whether the nearest module has this function, and it takes and gives what the op does.
/// The module is out of sight until MLIR verifies the uses of its symbols.
pub(crate) fn has_types_of<'r>(_: &Ir<'r>, call: Op<'r>, function: Attr<'r>) -> Outcome<bool> {
    let Some(module) = call.ancestors().find(|op| op.name() == "builtin.module") else { return Ok(true) };
    let name = function.as_symbol();
    let found = module.children().find(|op| op.attr("sym_name").as_str() == name);
    let signature = found.and_then(|found| found.attr("function_type").as_type()?.signature());
    Ok(signature == Some((call.operand_types().collect(), call.result_types().collect())))
}

/// For a convolution's input, kernel and output: the letters of the two dimensions that are not spatial, and the
/// names that the raw form has for the tensor and for those.
const SIDES: [([&str; 2], &str, [&str; 2]); 3] = [
    (["b", "f"], "input", ["batch", "feature"]),
    (["i", "o"], "kernel", ["input_feature", "output_feature"]),
    (["b", "f"], "output", ["batch", "feature"]),
];

/// The dimensions of a convolution's input (0), kernel (1) or output (2): the two that are not spatial, and then the rest.
pub(crate) fn convolution_dimensions<'r>(ir: &Ir<'r>, numbers: Attr<'r>, side: i64) -> Outcome<Vec<i64>> {
    let (letters, tensor, names) = at(&SIDES, side)?;
    if let Some(AttrBody::Layout(lists)) = numbers.as_dialect_attr().map(|parts| parts.body) {
        let is_whole = lists.iter().map(|&(separator, _)| separator).eq(["", "x", "->"]);
        ensure(is_whole, "dimension_numbers must have the form [b, 0, f]x[0, i, o]->[b, 0, f]")?;
        let items: Vec<_> = at(&lists, side)?.1.items().into_iter().flatten().collect();
        let lettered = letters.map(|letter| items.iter().position(|item| item.as_str() == Some(letter)));
        let spatial = (0..items.len().saturating_sub(2) as i64)
            .map(|number| items.iter().position(|item| item.as_int() == Some(number)));
        let positions = lettered.into_iter().chain(spatial).map(|position| Some(position? as i64));
        return positions.collect::<Option<_>>().ok_or(Mismatch::new(
            "each list of dimension_numbers must have its two letters and the numbers from 0 on, once each",
        ));
    }
    let text = numbers.to_string();
    let (start, fields) =
        text.split_once("raw ").ok_or(Mismatch::new("dimension_numbers lists no dimensions"))?;
    let raw = ir.parse_attr(&format!("{start}{fields}"))?;
    let mut dimensions = Vec::new();
    for name in names {
        dimensions.push(raw.field(&format!("{tensor}_{name}_dimension"))?.first().copied().unwrap_or(0));
    }
    dimensions.extend(raw.field(&format!("{tensor}_spatial_dimensions"))?);
    Ok(dimensions)
}
