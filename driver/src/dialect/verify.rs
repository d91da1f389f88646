//! Checks an op against its declaration.

use super::{AttrBody, AttrKind, Count, OpDeclaration, Syntax, attribute::integers};
use crate::{Attr, Ir, Mismatch, Op, Outcome, ensure};

pub(crate) fn verify(declaration: &OpDeclaration, op: Op) -> Outcome<()> {
    check_count(declaration.operands, op.operands().len(), "operand")?;
    check_count(declaration.results, op.results().len(), "result")?;
    check_count(declaration.regions, op.regions().len(), "region")?;
    ensure(!op.has_successors(), "takes no successors")?;
    ensure(op.regions().all(|region| region.body().is_ok()), "requires one block in each region")?;
    for declared in declaration.attributes {
        let (name, value) = (declared.name, op.attr(declared.name));
        if !value.is_present() && !declared.optional {
            return Err(Mismatch::new(format!("requires attribute '{name}'")));
        }
        if value.is_present() && !holds(declared.kind, declaration.dialect(), value) {
            let expected = describe(declared.kind, declaration.dialect());
            return Err(Mismatch::new(format!("attribute '{name}' must be {expected}, not {value}")));
        }
    }
    for piece in declaration.syntax {
        if let Syntax::Bare(name) = *piece
            && let Some(parts) = op.attr(name).as_dialect_attr()
            && matches!(parts.body, AttrBody::Fields(fields) if !fields.is_empty())
        {
            return Err(Mismatch::new(format!(
                "attribute '{name}' must have the form [a, b]x[c, d]->[e, f]"
            )));
        }
    }
    (declaration.verify)(op, &Ir::new(op.context()))
        .map_err(|reason| Mismatch::new(format!("of type {} is invalid: {reason}", op.signature())))
}

fn check_count(count: Count, found: usize, what: &str) -> Outcome<()> {
    let (bound, wanted) = match count {
        Count::Exactly(wanted) if found != wanted => ("", wanted),
        Count::AtLeast(wanted) if found < wanted => ("at least ", wanted),
        _ => return Ok(()),
    };
    let plural = if wanted == 1 { "" } else { "s" };
    Err(Mismatch::new(format!("expected {bound}{wanted} {what}{plural}, but found {found}")))
}

fn holds(kind: AttrKind, dialect: &str, value: Attr) -> bool {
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
        AttrKind::String => value.as_str().is_some(),
        AttrKind::Symbol => value.as_symbol().is_some(),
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
    }
}

fn describe(kind: AttrKind, dialect: &str) -> String {
    match kind {
        AttrKind::Any => "an attribute",
        AttrKind::Bool => "true or false",
        AttrKind::I32 => "an i32",
        AttrKind::I64 => "an i64",
        AttrKind::String => "a string",
        AttrKind::Symbol => "a symbol",
        AttrKind::Type => "a type",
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
    }
    .to_owned()
}
