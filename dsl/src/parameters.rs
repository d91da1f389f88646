//! The parameters of a dialect's own types and attributes, as rules see them.

use crate::{
    ops::{AttrKind, EnumDef, IntsEncoding, OpDef, Ops},
    sets::Element,
    typed::{Expr, Function},
};
use downhaul_schema::{AttrKind as Stored, Definition};
use heck::ToSnakeCase;
use std::sync::Arc;

impl Ops {
    /// How a parameter of this kind holds a value of the language.
    pub(crate) fn parameter_kind(&self, stored: Stored) -> AttrKind {
        let int = |width: u32| AttrKind::Int(format!("i{width}"));
        match stored {
            Stored::Unit => AttrKind::Unit,
            Stored::Bool | Stored::Untyped("i1") => AttrKind::Bool,
            Stored::I32 => int(32),
            Stored::I64 => int(64),
            Stored::Integer(_, _, width) => int(width),
            Stored::Float(ty) => AttrKind::Float(ty.to_owned()),
            Stored::Untyped(ty) if crate::mlir_text::FLOATS.contains(&ty) => AttrKind::Float(ty.to_owned()),
            Stored::Untyped(ty) if Element::named(ty).is_some_and(|it| it.is_int()) => {
                AttrKind::Int(ty.to_owned())
            }
            Stored::String | Stored::SymbolName => AttrKind::Str,
            Stored::Symbol => AttrKind::Symbol,
            Stored::Type | Stored::OwnType | Stored::Defined(Definition { is_type: true, .. }) => {
                AttrKind::Type
            }
            Stored::Defined(definition) => {
                self.enumeration_in(definition).map_or(AttrKind::Other, AttrKind::Enum)
            }
            Stored::Keywords(enumeration) => AttrKind::Enum(Arc::new(EnumDef {
                name: enumeration.name.to_snake_case(),
                spelling: format!("{{value}} : i{}", enumeration.width),
                flags: enumeration.separator.is_some(),
                cases: enumeration.cases.iter().map(|&(name, value)| (name.to_owned(), value)).collect(),
            })),
            Stored::DenseArray("i32") => AttrKind::Ints(IntsEncoding::I32Array),
            Stored::Ints | Stored::DenseArray("i64") | Stored::Sequence([Stored::Integer(..)]) => {
                AttrKind::Ints(IntsEncoding::I64Array)
            }
            Stored::DenseInts => AttrKind::Ints(IntsEncoding::Tensor),
            Stored::Any
            | Stored::Elements
            | Stored::Dictionary
            | Stored::Bools
            | Stored::Pairs
            | Stored::Enum(..)
            | Stored::Enums(..)
            | Stored::Struct(..)
            | Stored::Untyped(_)
            | Stored::DenseArray(_)
            | Stored::Sequence(_)
            | Stored::Bracketed(_)
            | Stored::List
            | Stored::UnitFlag
            | Stored::Labelled(..)
            | Stored::Maybe(_)
            | Stored::MaybeBare(_) => AttrKind::Other,
        }
    }

    /// The kind of the items, if the parameter is stored as an array of attributes.
    pub(crate) fn item_kind(&self, stored: Stored) -> Option<AttrKind> {
        let item = match stored {
            Stored::Sequence(&[item]) => item,
            Stored::List => Stored::Any,
            _ => return None,
        };
        (self.parameter_kind(stored) == AttrKind::Other).then(|| self.parameter_kind(item))
    }

    /// The enum that the attribute only wraps, if ops take it as that enum.
    pub(crate) fn enumeration_in(&self, definition: &Definition) -> Option<Arc<EnumDef>> {
        let mut attributes = self.of_dialect(definition.dialect).flat_map(|op| &op.attributes);
        attributes.find_map(|attribute| match &attribute.kind {
            AttrKind::Enum(cases) if attribute.definition == Some(definition) => Some(cases.clone()),
            _ => None,
        })
    }
}

/// The least and the greatest number that an integer parameter holds, as rules read it.
pub(crate) fn range(stored: Stored) -> (i128, i128) {
    match stored {
        Stored::Integer(width @ 1..64, false, _) => (0, (1 << width) - 1),
        Stored::Integer(64, false, _) => (0, i64::MAX.into()),
        Stored::Integer(width @ 1..64, true, _) => (-1 << (width - 1), (1 << (width - 1)) - 1),
        Stored::I32 => (i32::MIN.into(), i32::MAX.into()),
        Stored::Untyped(ty) => match Element::named(ty) {
            Some(it) if it.is_int() => range(Stored::Integer(it.width, it.is_signed(), it.width)),
            _ => range(Stored::I64),
        },
        _ => (i64::MIN.into(), i64::MAX.into()),
    }
}

impl OpDef {
    /// Whether ODS names a dialect's own type for one of its operands or results.
    pub(crate) fn takes_own_types(&self) -> bool {
        let mut constraints =
            self.operands.iter().chain(&self.results).filter_map(|port| port.constraint.as_ref());
        constraints.any(|constraint| !constraint.own_types.is_empty())
    }
}

impl Expr {
    /// The definition that it tests for or builds.
    pub(crate) fn definition(&self) -> Option<&'static Definition> {
        match *self {
            Expr::Call(Function::IsInstance(definition) | Function::Instantiate(definition), _) => {
                Some(definition)
            }
            _ => None,
        }
    }
}
