//! The functions that need all their arguments. Where C++ would be undefined, the value is unknown.

use super::datum::{Datum, any};
use crate::{Attr, Ir, Type};
use downhaul_schema::{AttrKind, Function};
use std::cmp::Ordering;

/// The longest list that code may make from a number.
const MAX_REPEATS: usize = 1 << 16;

pub(super) fn apply<'a>(function: Function, arguments: &[Datum<'a>], ir: &Ir<'a>) -> Option<Datum<'a>> {
    use Function::*;
    let at = |index: usize| arguments.get(index);
    let position = |index| usize::try_from(at(index)?.number()?).ok();
    let (first, second) = (at(0).unwrap_or(&Datum::Null), at(1).unwrap_or(&Datum::Null));
    let integer = |operation: fn(i64, i64) -> Option<i64>| {
        operation(first.number()?, second.number()?).map(Datum::Number)
    };
    let types = |list: Vec<Type<'a>>| list.into_iter().map(Datum::Type).collect();
    Some(match function {
        And | Or | Choose | Every(_) | Map(_) => return None,
        Not => (!first.truth()).into(),
        Equal => first.equals(second)?.into(),
        Less => first.order(second)?.is_some_and(Ordering::is_lt).into(),
        AtMost => first.order(second)?.is_some_and(Ordering::is_le).into(),
        Add => integer(i64::checked_add)?,
        Subtract => match (first, second) {
            (Datum::Number(0), Datum::Real(negated)) => Datum::Real(-negated),
            _ => integer(i64::checked_sub)?,
        },
        Multiply => integer(i64::checked_mul)?,
        Divide => integer(i64::checked_div)?,
        Remainder => integer(i64::checked_rem)?,
        BitAnd => integer(|a, b| Some(a & b))?,
        BitOr => integer(|a, b| Some(a | b))?,
        ShiftLeft => integer(|a, b| a.checked_mul(2_i64.checked_pow(b.try_into().ok()?)?))?,
        ShiftRight => integer(|a, b| a.checked_shr(b.try_into().ok()?))?,

        MakeList => arguments.iter().cloned().collect(),
        Length => Datum::Number(first.items()?.len() as i64),
        At => first.items()?.get(position(1)?)?.clone(),
        Sublist => Datum::List(first.items()?.get(position(1)?..position(2)?)?.into()),
        Replace => {
            let mut items = first.items()?.to_vec();
            *items.get_mut(position(1)?)? = at(2)?.clone();
            Datum::List(items.into())
        }
        Repeat => {
            std::iter::repeat_n(second.clone(), position(0).filter(|&count| count <= MAX_REPEATS)?).collect()
        }
        Contains => any(first.items()?.iter().map(|item| item.equals(second)))?.into(),
        Product => {
            let sizes = first.each(|size| size.number().filter(|&size| size >= 0))?;
            Datum::Number(sizes.into_iter().try_fold(1, i64::checked_mul)?)
        }
        IsSorted => first.each(Datum::number)?.is_sorted().into(),
        FirstRepeat => {
            let items = first.each(Datum::number)?;
            Datum::Number(items.windows(2).position(|pair| pair[0] == pair[1]).unwrap_or(items.len()) as i64)
        }

        Isa(classes) => any(classes.iter().map(|&class| first.isa(class)))?.into(),
        GetClass => {
            first.class().map(|(dialect, name)| [dialect, name].into_iter().map(Datum::text).collect())?
        }
        GetType | GetTypes => match first {
            Datum::List(_) => types(first.each(Datum::typed)?),
            Datum::Type(_) => Datum::List(first.items().filter(|_| function == GetTypes)?),
            _ => Datum::Type(first.typed()?),
        },
        GetElementType => Datum::Type(first.typed()?.element_type()?),
        GetElementOrSelf(own) => match first.typed()? {
            ty if any(own.iter().map(|&class| Datum::Type(ty).isa(class)))? => return None,
            ty if ty.has_rank().is_some() => Datum::Type(ty.element_type()?),
            ty => Datum::Type(ty),
        },
        HasRank => first.ty()?.has_rank()?.into(),
        GetShape => first.typed()?.sizes()?.into_iter().map(Datum::Number).collect(),
        GetScalableDims => first.ty()?.scalable_dimensions()?.into_iter().map(Datum::from).collect(),
        GetWidth => Datum::Number(first.ty()?.scalar_width()?.into()),
        GetEncoding => first.ty().filter(|ty| ty.is_tensor() && ty.is_ranked())?.encoding().into(),
        GetMemorySpace => first.ty()?.memory_space()?.into(),
        GetLayout => first.ty()?.layout()?.into(),
        IsIdentity => first.attr()?.is_identity_layout()?.into(),
        IsStrided => first.ty()?.is_strided()?.into(),
        GetInputs => types(first.ty()?.signature()?.0),
        GetResults => match first {
            Datum::Op(op) => op.results().map(Datum::Value).collect(),
            _ => types(first.ty()?.signature()?.1),
        },
        GetFlattenedTypes => types(flattened(first.ty()?.members()?)?),
        GetParameter(definition, index) => {
            let parameters = first.ty().map(Type::to_attr).or(first.attr())?.parameters(definition).ok()?;
            Datum::from(*parameters.get(index)?)
        }
        GetOperands => first.op()?.operands().map(Datum::Value).collect(),
        GetRegions => first.op()?.regions().map(Datum::Region).collect(),
        GetParent => first.op()?.parent().map(Datum::Op)?,
        GetArguments => match *first {
            Datum::Block(block) => block.arguments().map(Datum::Value).collect(),
            Datum::Region(region) => {
                region.blocks().take(1).flat_map(|block| block.arguments()).map(Datum::Value).collect()
            }
            _ => return None,
        },

        Unwrap => match *first {
            Datum::Attr(attr) => unwrapped(attr)?,
            Datum::Null | Datum::Number(_) | Datum::Real(_) | Datum::List(_) => first.clone(),
            _ => return None,
        },
        SignExtend => Datum::Number(first.number().or_else(|| first.attr()?.bits(true))?),
        ZeroExtend => {
            Datum::Number(first.number().filter(|&value| value >= 0).or_else(|| first.attr()?.bits(false))?)
        }

        MakeInteger => {
            let signed = *[None, Some(true), Some(false)].get(position(1)?)?;
            Datum::Type(ir.context.integer_type_of(position(0)?.try_into().ok()?, signed)?)
        }
        MakeComplex => Datum::Type(first.ty()?.in_complex()?),
        MakeVector => {
            let scalable = at(2)?.each(|item| Some(item.truth()))?;
            Datum::Type(second.ty()?.in_vector(&first.each(Datum::number)?, scalable)?)
        }
        MakeTensor => {
            let sizes = if let Datum::Null = first { None } else { Some(first.each(Datum::number)?) };
            Datum::Type(second.ty()?.in_tensor(sizes.as_deref(), Attr::ABSENT)?)
        }
        MakeMemRef => {
            Datum::Type(second.ty()?.in_memref(&first.each(Datum::number)?, Attr::ABSENT, Attr::ABSENT)?)
        }
        MakeTuple => Datum::Type(ir.context.tuple_of(&first.each(Datum::ty)?)),
        MakeFunction => Datum::Type(ir.function_type(&first.each(Datum::ty)?, &second.each(Datum::ty)?)),
        CloneWith => Datum::Type(arguments.iter().skip(1).try_fold(first.ty()?, changed)?),
        MakeDefined(definition) => {
            let parameters = definition.parameters.iter().zip(arguments);
            let stored: Option<Vec<_>> =
                parameters.map(|(declared, value)| stored(declared.kind, value, ir)).collect();
            Datum::Type(crate::dialect::defined::instance(ir, definition, &stored?).ok()?.as_type()?)
        }
    })
}

/// Tuples can share their members, so a short text can have very many.
fn flattened(mut pending: Vec<Type>) -> Option<Vec<Type>> {
    let mut leaves = Vec::new();
    for _ in 0..MAX_REPEATS {
        let Some(last) = pending.pop() else {
            leaves.reverse();
            return Some(leaves);
        };
        match last.members() {
            Some(members) => pending.extend(members),
            None => leaves.push(last),
        }
    }
    None
}

fn unwrapped(attr: Attr) -> Option<Datum> {
    let integer = || attr.bits(attr.stated_type()?.integer_parts().is_none_or(|parts| parts.0 != 1));
    (attr.as_type().map(Datum::Type))
        .or_else(|| integer().filter(|&value| value >= 0).map(Datum::Number))
        .or_else(|| attr.as_float().map(Datum::Real))
        .or_else(|| attr.as_symbol().map(Datum::text))
        .or_else(|| Datum::Attr(attr).items().map(Datum::List))
}

/// The shaped type with another shape or another element type.
fn changed<'a>(ty: Type<'a>, change: &Datum<'a>) -> Option<Type<'a>> {
    ty.has_rank()?;
    let (sizes, element) = match *change {
        Datum::Null => return Some(ty),
        Datum::Type(element) => return ty.with_elem(element).ok().filter(|new| new.has_rank().is_some()),
        _ => (change.each(Datum::number)?, ty.element_type()?),
    };
    if let Some(scalable) = ty.scalable_dimensions() {
        element.in_vector(&sizes, scalable)
    } else if ty.is_tensor() {
        element.in_tensor(Some(&sizes), ty.encoding())
    } else {
        let layout = ty.layout().filter(|_| !ty.is_contiguous()).unwrap_or(Attr::ABSENT);
        element.in_memref(&sizes, layout, ty.memory_space()?)
    }
}

/// The attribute in which a parameter of this kind keeps the value.
fn stored<'a>(kind: AttrKind, value: &Datum<'a>, ir: &Ir<'a>) -> Option<Attr<'a>> {
    let integer = |width: u32| ir.literal(value.number()?, ir.int_type(width.into()).ok()?).ok();
    match (kind, value) {
        (_, Datum::Attr(attr)) => Some(*attr),
        (_, Datum::Type(ty)) => Some(ty.to_attr()),
        (AttrKind::Bool, _) => integer(1),
        (AttrKind::Integer(_, _, width), _) => integer(width),
        (AttrKind::Keywords(enumeration), _) => integer(enumeration.width),
        _ => None,
    }
}
