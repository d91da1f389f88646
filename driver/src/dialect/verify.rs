//! Checks an op against its declaration.

use super::{AttrBody, OpDeclaration, groups::Groups, kinds};
use crate::{Attr, Ir, Mismatch, Op, Outcome, ensure};
use downhaul_schema::{Attribute, Definition, Syntax, Trait};

pub(crate) fn verify(declaration: &OpDeclaration, op: Op) -> Outcome<()> {
    let form = &declaration.form;
    for declared in form.attributes {
        check_value(declared, "attribute", declaration.dialect(), op.attr(declared.name))?;
    }
    ensure(op.successors().len() == 0 || !form.successors.is_empty(), "takes no successors")?;
    Groups::of(form, op)?;
    if form.traits.contains(&Trait::OneBlockEach) {
        ensure(op.regions().all(|region| region.body().is_ok()), "requires one block in each region")?;
    }
    for piece in form.syntax {
        if let Syntax::Bare(name) = *piece
            && let Some(parts) = op.attr(name).as_dialect_attr()
            && matches!(parts.body, AttrBody::Fields(fields) if !fields.is_empty())
        {
            return Err(Mismatch::new(format!(
                "attribute '{name}' must have the form [a, b]x[c, d]->[e, f]"
            )));
        }
    }
    let Some(verify) = declaration.verify else { return Ok(()) };
    verify(op, &Ir::new(op.context()))
        .map_err(|reason| Mismatch::new(format!("of type {} is invalid: {reason}", op.signature())))
}

/// Checks the parameters of a type or an attribute, once the defaults are filled in.
pub(super) fn parameters(definition: &Definition, values: &[Attr]) -> Outcome<()> {
    let mut pairs = definition.parameters.iter().zip(values);
    pairs.try_for_each(|(declared, &value)| check_value(declared, "parameter", definition.dialect, value))
}

fn check_value(declared: &Attribute, what: &str, dialect: &str, value: Attr) -> Outcome<()> {
    let name = declared.name;
    if !value.is_present() && !declared.optional {
        return Err(Mismatch::new(format!("requires {what} '{name}'")));
    }
    if value.is_present() && !kinds::holds(declared.kind, dialect, value) {
        let expected = kinds::describe(declared.kind, dialect);
        return Err(Mismatch::new(format!("{what} '{name}' must be {expected}, not {value}")));
    }
    Ok(())
}
