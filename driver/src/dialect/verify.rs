//! Checks an op against its declaration. MLIR then checks the traits that it has a verifier for.

use super::{
    OpDeclaration,
    evaluate::{Datum, rejects},
    groups::{Groups, recorded_sizes},
    kinds,
};
use crate::{Attr, Ir, Mismatch, Op, Outcome, Value, ensure};
use downhaul_schema::{
    Arity, AttrKind, Attribute, Constraint, Definition, Group, ONE, OPERAND_SEGMENTS, OpForm,
    RESULT_SEGMENTS, Trait,
};
use std::ops::Range;

pub(crate) fn verify(declaration: &OpDeclaration, op: Op) -> Outcome<()> {
    let (form, ir) = (&declaration.form, Ir::new(op.context()));
    for declared in form.attributes {
        let value = op.attr(declared.name);
        let may_lack = || match declared.name {
            OPERAND_SEGMENTS => op.operands().len() == 0,
            RESULT_SEGMENTS => op.results().len() == 0,
            _ => false,
        };
        if value.is_present() || !may_lack() {
            check_value(declared, "attribute", declaration.dialect(), value, &ir)?;
        }
    }
    ensure(op.successors().len() == 0 || !form.successors.is_empty(), "takes no successors")?;
    if !has_nothing_to_group(form, op) {
        check_groups(form, op, &ir)?;
    }
    form.traits.iter().try_for_each(|&found| check_trait(found, form, op))?;
    let Some(verify) = declaration.verify else { return Ok(()) };
    verify(op, &ir)
        .map_err(|reason| Mismatch::new(format!("of type {} is invalid: {reason}", op.signature())))
}

/// Checks the parameters of a type or an attribute, once the defaults are filled in.
pub(super) fn parameters<'r>(definition: &Definition, values: &[Attr<'r>], ir: &Ir<'r>) -> Outcome<()> {
    let mut pairs = definition.parameters.iter().zip(values);
    pairs.try_for_each(|(declared, &value)| check_value(declared, "parameter", definition.dialect, value, ir))
}

fn check_value<'r>(
    declared: &Attribute,
    what: &str,
    dialect: &str,
    value: Attr<'r>,
    ir: &Ir<'r>,
) -> Outcome<()> {
    let name = declared.name;
    let problem = match declared.constraint {
        _ if !value.is_present() && declared.optional => return Ok(()),
        _ if !value.is_present() => format!("requires {what} '{name}'"),
        Some(constraint) if rejects(constraint, ir, value.into(), None) => {
            format!("{what} '{name}' failed to satisfy constraint: {}", summary(constraint))
        }
        // ODS has a constraint for this, and a `dialect` declaration has none.
        None if declared.kind == AttrKind::Symbol && value.as_symbol().is_none() => {
            format!("{what} '{name}' must be a symbol, not {value}")
        }
        _ if kinds::holds(declared.kind, dialect, value) => return Ok(()),
        _ => format!("{what} '{name}' must be {}, not {value}", kinds::describe(declared.kind, dialect)),
    };
    Err(Mismatch::new(problem))
}

fn summary(constraint: &Constraint) -> &'static str {
    if constraint.summary.is_empty() { constraint.name } else { constraint.summary }
}

/// Whether the counts are right and say all, as for most ops of a `dialect` declaration.
fn has_nothing_to_group(form: &OpForm, op: Op) -> bool {
    let fits = |groups: &[Group], count| groups.len() == count && groups.iter().all(|group| *group == ONE);
    fits(form.operands, op.operands().len())
        && fits(form.results, op.results().len())
        && fits(form.regions, op.regions().len())
        && form.successors.is_empty()
        && form.conditions.is_empty()
}

fn check_groups<'r>(form: &OpForm, op: Op<'r>, ir: &Ir<'r>) -> Outcome<()> {
    let groups = Groups::of(form, op)?;
    for (group, range) in form.operands.iter().zip(&groups.operands) {
        if let Arity::ManyLists(sizes) = group.arity {
            recorded_sizes(op.attr(sizes), range.len(), &format!("'{}' operand", group.name))?;
        }
    }
    check_types(form.operands, &groups.operands, op.operands(), "operand", ir)?;
    check_types(form.results, &groups.results, op.results(), "result", ir)?;
    let is_broken = |condition: &&&Constraint| rejects(condition, ir, Datum::Op(op), Some((form, &groups)));
    if let Some(condition) = form.conditions.iter().find(is_broken) {
        return Err(Mismatch::new(format!("failed to verify that {}", summary(condition))));
    }
    let region = rejected(form.regions, &groups.regions, op.regions().map(Datum::Region), ir);
    let successor = || rejected(form.successors, &groups.successors, op.successors().map(Datum::Block), ir);
    match region.map(|found| ("region", found)).or_else(|| Some(("successor", successor()?))) {
        Some((what, (index, group, summary))) => {
            let name = group.name;
            Err(Mismatch::new(format!("{what} #{index} ('{name}') failed to verify constraint: {summary}")))
        }
        None => Ok(()),
    }
}

fn check_types<'r>(
    groups: &[Group],
    ranges: &[Range<usize>],
    values: impl Iterator<Item = Value<'r>> + Clone,
    what: &str,
    ir: &Ir<'r>,
) -> Outcome<()> {
    let types = values.map(Value::ty);
    let Some((index, group, summary)) = rejected(groups, ranges, types.clone().map(Datum::Type), ir) else {
        return Ok(());
    };
    let variadic = if matches!(group.arity, Arity::One | Arity::AtMostOne) { "" } else { "variadic of " };
    let found: String = types.skip(index).take(1).map(|ty| ty.to_string()).collect();
    Err(Mismatch::new(format!("{what} #{index} must be {variadic}{summary}, but got '{found}'")))
}

/// The position of the first member that its group's constraint rejects, the group, and the constraint's summary.
fn rejected<'g, 'r>(
    groups: &'g [Group],
    ranges: &[Range<usize>],
    members: impl Iterator<Item = Datum<'r>>,
    ir: &Ir<'r>,
) -> Option<(usize, &'g Group, &'static str)> {
    groups.iter().find(|group| group.constraint.is_some())?;
    let owners =
        groups.iter().zip(ranges).flat_map(|(group, range)| range.clone().map(move |index| (index, group)));
    owners.zip(members).find_map(|((index, group), member)| {
        let constraint = group.constraint.filter(|constraint| rejects(constraint, ir, member, None))?;
        Some((index, group, summary(constraint)))
    })
}

fn check_trait(found: Trait, form: &OpForm, op: Op) -> Outcome<()> {
    use Trait::*;
    let problem = match found {
        OneBlockEach => {
            return ensure(
                op.regions().all(|region| region.body().is_ok()),
                "requires one block in each region",
            );
        }
        SingleBlock => op.regions().enumerate().find_map(|(index, region)| {
            if region.blocks().nth(1).is_some() {
                return Some(format!("expects region #{index} to have 0 or 1 blocks"));
            }
            let is_empty = region.blocks().next()?.ops().next().is_none();
            (is_empty && !form.traits.contains(&Native("NoTerminator")))
                .then(|| "expects a non-empty block".to_owned())
        }),
        ImplicitTerminator(name) => {
            let mut lasts = op.regions().filter_map(|region| region.blocks().next()?.ops().last());
            let other = lasts.find(|last| last.name() != name);
            other.map(|last| format!("expects regions to end with '{name}', found '{}'", last.name()))
        }
        ParentIn(names) if op.enclosing().next().is_none_or(|parent| !names.contains(&parent.name())) => {
            Some(format!(
                "expects parent op {}'{}'",
                if names.len() > 1 { "to be one of " } else { "" },
                names.join(", ")
            ))
        }
        ParentIn(_) | Pure | Commutative | Terminator | Constant | LooksOutside | Native(_)
        | Unchecked(_) => None,
    };
    problem.map_or(Ok(()), |problem| Err(Mismatch::new(problem)))
}
