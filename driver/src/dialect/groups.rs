//! How an op's operands and results divide into groups, and the types that follow from others.

use super::evaluate;
use crate::{Attr, Ir, Mismatch, Op, Outcome, Type};
use downhaul_schema::{
    Arity, Group, Inference, OPERAND_SEGMENTS, OpForm, Place, RESULT_SEGMENTS, TypeSource,
};
use std::ops::Range;

/// The positions of each group's members among `count` things of this name. `recorded` has the sizes, if the op records
/// them; otherwise the groups of variable size share equally.
pub(super) fn ranges(
    groups: &[Group],
    count: usize,
    recorded: Attr,
    what: &str,
) -> Outcome<Vec<Range<usize>>> {
    let sizes = match recorded.present() {
        Some(recorded) => recorded_sizes(recorded, count, what)?,
        None => shared_sizes(groups, count, what)?,
    };
    if sizes.len() != groups.len() {
        let (wanted, found) = (groups.len(), sizes.len());
        return Err(Mismatch::new(format!(
            "must record the sizes of {wanted} groups of {what}s, not of {found}"
        )));
    }
    for (index, (group, &size)) in groups.iter().zip(&sizes).enumerate() {
        let wanted = match group.arity {
            Arity::One if size != 1 => "1 element",
            Arity::AtMostOne if size > 1 => "0 or 1 element",
            _ => continue,
        };
        return Err(Mismatch::new(format!("{what} group #{index} requires {wanted}, but found {size}")));
    }
    Ok(consecutive(sizes))
}

/// The sizes in an `array<i32>`, which must add up to `count`.
pub(super) fn recorded_sizes(recorded: Attr, count: usize, what: &str) -> Outcome<Vec<usize>> {
    let listed = recorded.as_ints().filter(|_| recorded.is_dense_array_of("i32"));
    let sizes: Option<Vec<_>> =
        listed.and_then(|sizes| sizes.into_iter().map(|size| size.try_into().ok()).collect());
    sizes.filter(|sizes| sizes.iter().sum::<usize>() == count).ok_or_else(|| {
        Mismatch::new(format!("has {count} {what}s, which does not match the recorded sizes {recorded}"))
    })
}

fn shared_sizes(groups: &[Group], count: usize, what: &str) -> Outcome<Vec<usize>> {
    let fixed = groups.iter().filter(|group| group.arity == Arity::One).count();
    let (variable, plural) = (groups.len() - fixed, if fixed == 1 { "" } else { "s" });
    let share = match count.checked_sub(fixed) {
        Some(0) => 0,
        Some(rest) if variable > 0 && rest % variable == 0 => rest / variable,
        Some(rest) if variable > 0 => {
            return Err(Mismatch::new(format!("has {rest} {what}s for {variable} groups of equal size")));
        }
        _ => {
            let bound = if variable > 0 { "at least " } else { "" };
            return Err(Mismatch::new(format!("expected {bound}{fixed} {what}{plural}, but found {count}")));
        }
    };
    Ok(groups.iter().map(|group| if group.arity == Arity::One { 1 } else { share }).collect())
}

pub(super) fn consecutive(sizes: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    sizes.into_iter().scan(0, |start, size| Some(std::mem::replace(start, *start + size)..*start)).collect()
}

/// The attribute of this name, if the form declares it. A discardable one does not count.
pub(super) fn recorded<'r>(form: &OpForm, name: &str, attribute: impl Fn(&str) -> Attr<'r>) -> Attr<'r> {
    form.attribute(name).map_or(Attr::ABSENT, |_| attribute(name))
}

/// The positions of each group of an op.
pub(super) struct Groups {
    pub operands: Vec<Range<usize>>,
    pub results: Vec<Range<usize>>,
    pub regions: Vec<Range<usize>>,
    pub successors: Vec<Range<usize>>,
}

impl Groups {
    pub(super) fn of(form: &OpForm, op: Op) -> Outcome<Self> {
        let sizes = |name| recorded(form, name, |name| op.attr(name));
        Ok(Self {
            operands: ranges(form.operands, op.operands().len(), sizes(OPERAND_SEGMENTS), "operand")?,
            results: ranges(form.results, op.results().len(), sizes(RESULT_SEGMENTS), "result")?,
            regions: ranges(form.regions, op.regions().len(), Attr::ABSENT, "region")?,
            successors: ranges(form.successors, op.successors().len(), Attr::ABSENT, "successor")?,
        })
    }
}

/// The types from which an inference starts. That of a plain string is `none`.
pub(super) fn source_types<'r>(
    from: TypeSource,
    ir: &Ir<'r>,
    types: impl FnOnce(Place) -> Vec<Type<'r>>,
    attribute: impl FnOnce(&str) -> Attr<'r>,
) -> Vec<Type<'r>> {
    match from {
        TypeSource::Spelt(_) | TypeSource::Built => Vec::new(),
        TypeSource::FirstOf(place) | TypeSource::EachOf(place) => types(place),
        TypeSource::ValueOf(name) => {
            let value = attribute(name);
            Vec::from_iter(value.own_type().or_else(|| ir.ty("none").ok().filter(|_| value.is_string())))
        }
    }
}

/// The types of a group of `count` members that follow from those of the inference's source.
pub(super) fn inferred<'r>(
    inference: &Inference,
    ir: &Ir<'r>,
    source: &[Type<'r>],
    count: usize,
) -> Option<Vec<Type<'r>>> {
    let source = match inference.from {
        TypeSource::EachOf(_) => source,
        _ if count == 0 => return Some(Vec::new()),
        TypeSource::Spelt(ty) => &[ir.ty(ty).ok()?],
        TypeSource::Built => &[],
        TypeSource::FirstOf(_) | TypeSource::ValueOf(_) => source.get(..1)?,
    };
    let types =
        inference.code.map_or_else(|| Some(source.to_vec()), |code| evaluate::types(code, ir, source))?;
    match (inference.from, &types[..]) {
        (from, &[one]) if !matches!(from, TypeSource::EachOf(_)) => Some(vec![one; count]),
        _ => Some(types),
    }
}
