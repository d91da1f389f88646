//! Which attributes are values of each kind.

use super::{AttrBody, AttrKind, attribute::integers, defined};
use crate::Attr;
use downhaul_schema::{Attribute, Enumeration};
use std::ops::RangeInclusive;

/// The kind of the attribute of this name.
pub(super) fn kind_of(attributes: &[Attribute], name: &str) -> AttrKind {
    attributes.iter().find(|declared| declared.name == name).map_or(AttrKind::Any, |found| found.kind)
}

/// The values of a C++ integer.
pub(super) fn range_of(width: u32, is_signed: bool) -> RangeInclusive<i128> {
    if is_signed { -(1 << (width - 1))..=(1 << (width - 1)) - 1 } else { 0..=(1 << width) - 1 }
}

/// The number in a signless integer attribute of this width, which is at most 64.
pub(super) fn integer_of(value: Attr, is_signed: bool, width: u32) -> Option<i128> {
    let number = i128::from(value.as_int()?);
    Some(if is_signed { number } else { number & ((1 << width) - 1) })
}

/// The cases that an integer attribute stands for.
pub(super) fn case_names(enumeration: &Enumeration, value: Attr) -> Option<Vec<&'static str>> {
    let is_signless = value.ty()?.to_string() == format!("i{}", enumeration.width);
    enumeration.names_of(integer_of(value, false, enumeration.width).filter(|_| is_signless)? as u64)
}

/// The items of an array, but not those of dense elements.
pub(super) fn array(value: Attr) -> Option<Vec<Attr>> {
    value.items().filter(|_| value.is_array()).map(Vec::from_iter)
}

/// The items of a [`AttrKind::Sequence`].
pub(super) fn sequence(item: AttrKind, value: Attr) -> Option<Vec<Attr>> {
    let AttrKind::Integer(..) = item else { return array(value) };
    let ty = value.context()?.integer_type(64)?;
    let numbers = value.as_ints().filter(|_| value.is_i64_array())?;
    numbers.into_iter().map(|number| Attr::number(number.into(), ty)).collect()
}

/// Whether the value is stored as its kind says. `dialect` is that of the op, the type or the attribute that has it.
pub(super) fn holds(kind: AttrKind, dialect: &str, value: Attr) -> bool {
    let integer = |width| value.as_int().is_some() && value.ty().is_some_and(|ty| ty.width() == Ok(width));
    let dense = |shape: fn(&[i64]) -> bool| {
        value.ty().is_some_and(|ty| ty.shape().is_ok_and(|found| shape(&found))) && value.as_ints().is_some()
    };
    let body = |item, mnemonic| {
        let parts = Attr::as_dialect_attr(item)?;
        (parts.dialect == dialect && parts.mnemonic == mnemonic).then_some(parts.body)
    };
    let case = |item, mnemonic, cases: &[&str]| matches!(body(item, mnemonic), Some(AttrBody::Case(case)) if cases.contains(&case));
    match kind {
        AttrKind::Any => true,
        AttrKind::Bool => integer(1),
        AttrKind::I32 => integer(32),
        AttrKind::I64 => integer(64),
        AttrKind::String | AttrKind::SymbolName => value.is_string(),
        AttrKind::Symbol => value.as_symbol_path().is_some(),
        AttrKind::Type => value.as_type().is_some(),
        AttrKind::Elements => value.ty().is_some_and(|ty| !ty.is_scalar()),
        AttrKind::Dictionary => value.entries().is_some(),
        AttrKind::Ints => value.is_i64_array(),
        AttrKind::DenseInts => dense(|shape| shape.len() == 1),
        AttrKind::Bools => value.as_ints().is_some(),
        AttrKind::Pairs => dense(|shape| matches!(shape, [_, 2])),
        AttrKind::Enum(mnemonic, cases) => case(value, mnemonic, cases),
        AttrKind::Enums(mnemonic, cases) => {
            value.ty().is_none()
                && value.items().is_some_and(|mut items| items.all(|item| case(item, mnemonic, cases)))
        }
        AttrKind::Struct(mnemonic, declared) => match body(value, mnemonic) {
            Some(AttrBody::Fields(fields) | AttrBody::Layout(fields)) => {
                let is_declared =
                    |&(name, value): &(&str, Attr)| declared.contains(&name) && integers(value).is_some();
                declared.is_empty() || fields.iter().all(is_declared)
            }
            other => other == Some(AttrBody::Text("")),
        },
        AttrKind::Unit => value.is_unit(),
        AttrKind::UnitFlag => value.is_unit() || value.as_bool().is_some(),
        AttrKind::List => value.is_array(),
        // Its constraint says which types it may have.
        AttrKind::Untyped(_) => true,
        AttrKind::DenseArray(element) => value.is_dense_array_of(element),
        AttrKind::Keywords(enumeration) => case_names(enumeration, value).is_some(),
        AttrKind::Defined(definition) => defined::is_instance(value, definition),
        AttrKind::Integer(width, is_signed, stored) => {
            integer(stored.into())
                && integer_of(value, is_signed, stored)
                    .is_some_and(|number| range_of(width, is_signed).contains(&number))
        }
        AttrKind::Float(ty) => {
            value.as_float().is_some() && value.ty().is_some_and(|found| found.to_string() == ty)
        }
        AttrKind::Sequence(&[item, ..]) => sequence(item, value)
            .is_some_and(|items| items.into_iter().all(|found| holds(item, dialect, found))),
        AttrKind::Bracketed(&[item, ..]) => {
            array(value).is_some_and(|items| items.into_iter().all(|found| holds(item, dialect, found)))
        }
        AttrKind::Maybe(inner) | AttrKind::MaybeBare(inner) => {
            value.items().is_some_and(|items| items.len() <= 1)
                && holds(AttrKind::Bracketed(inner), dialect, value)
        }
        AttrKind::Labelled(_, &[inner, ..]) => holds(inner, dialect, value),
        AttrKind::OwnType => value.as_type().is_some(),
        AttrKind::Sequence([]) | AttrKind::Bracketed([]) | AttrKind::Labelled(_, []) => false,
    }
}

/// What [`holds`] demands.
pub(super) fn describe(kind: AttrKind, dialect: &str) -> String {
    let of_one = |kinds: &[AttrKind]| String::from_iter(kinds.iter().map(|&kind| describe(kind, dialect)));
    match kind {
        AttrKind::Any => "an attribute",
        AttrKind::Bool => "true or false",
        AttrKind::I32 => "an i32",
        AttrKind::I64 => "an i64",
        AttrKind::String | AttrKind::SymbolName => "a string",
        AttrKind::Symbol => "a symbol",
        AttrKind::Type | AttrKind::OwnType => "a type",
        AttrKind::Elements => "dense elements",
        AttrKind::Dictionary => "a dictionary",
        AttrKind::Ints => "array<i64: …>",
        AttrKind::DenseInts => "dense<[…]> : tensor<Nxi64>",
        AttrKind::Bools => "array<i1: …>",
        AttrKind::Pairs => "dense<[…]> : tensor<Nx2xi64>",
        AttrKind::Enum(mnemonic, cases) => return format!("#{dialect}<{mnemonic} {}>", cases.join("|")),
        AttrKind::Enums(mnemonic, cases) => {
            return format!("a list of #{dialect}<{mnemonic} {}>", cases.join("|"));
        }
        AttrKind::Struct(mnemonic, fields) => return format!("#{dialect}.{mnemonic}<{}>", fields.join(", ")),
        AttrKind::Unit => "`unit`",
        AttrKind::UnitFlag => "`unit` or `unit_absent`",
        AttrKind::List => "an array",
        AttrKind::Untyped(ty) | AttrKind::Float(ty) => return format!("a value of type {ty}"),
        AttrKind::DenseArray(element) => return format!("an array of {element}"),
        AttrKind::Keywords(enumeration) => {
            let cases: Vec<_> = enumeration.cases.iter().map(|case| case.0).collect();
            return format!("one of {}", cases.join(", "));
        }
        AttrKind::Defined(definition) => return definition.name(),
        AttrKind::Integer(width, is_signed, _) => {
            let range = range_of(width, is_signed);
            return format!("an integer from {} to {}", range.start(), range.end());
        }
        AttrKind::Sequence(item) | AttrKind::Bracketed(item) => {
            return format!("a list, each item {}", of_one(item));
        }
        AttrKind::Maybe(inner) | AttrKind::MaybeBare(inner) => {
            return format!("`none`, or {}", of_one(inner));
        }
        AttrKind::Labelled(label, inner) => return format!("{label}<…> with {}", of_one(inner)),
    }
    .to_owned()
}
