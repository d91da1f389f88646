//! The values that code computes with. Where a function gives `None`, only C++ knows.

use crate::{Attr, Block, Op, Region, Type, Value};
use downhaul_schema::Class;
use std::{cmp::Ordering, rc::Rc};

#[derive(Clone)]
pub(in crate::dialect) enum Datum<'a> {
    Null,
    Number(i64),
    Real(f64),
    List(Rc<[Self]>),
    Type(Type<'a>),
    /// One that is present.
    Attr(Attr<'a>),
    Value(Value<'a>),
    Op(Op<'a>),
    Region(Region<'a>),
    Block(Block<'a>),
}

impl From<bool> for Datum<'_> {
    fn from(truth: bool) -> Self {
        Self::Number(truth.into())
    }
}

impl<'a> From<Attr<'a>> for Datum<'a> {
    fn from(attr: Attr<'a>) -> Self {
        attr.present().map_or(Self::Null, Self::Attr)
    }
}

impl<'a> FromIterator<Self> for Datum<'a> {
    fn from_iter<T: IntoIterator<Item = Self>>(items: T) -> Self {
        Self::List(items.into_iter().collect())
    }
}

impl<'a> Datum<'a> {
    pub(super) fn text(text: &str) -> Self {
        text.bytes().map(|byte| Self::Number(byte.into())).collect()
    }

    pub(super) fn truth(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Number(value) => *value != 0,
            Self::Real(value) => *value != 0.0,
            Self::List(optional) => !optional.is_empty(),
            Self::Type(_)
            | Self::Attr(_)
            | Self::Value(_)
            | Self::Op(_)
            | Self::Region(_)
            | Self::Block(_) => true,
        }
    }

    pub(super) fn number(&self) -> Option<i64> {
        if let Self::Number(value) = *self { Some(value) } else { None }
    }

    pub(super) fn ty(&self) -> Option<Type<'a>> {
        if let Self::Type(ty) = *self { Some(ty) } else { None }
    }

    pub(super) fn attr(&self) -> Option<Attr<'a>> {
        if let Self::Attr(attr) = *self { Some(attr) } else { None }
    }

    pub(super) fn op(&self) -> Option<Op<'a>> {
        if let Self::Op(op) = *self { Some(op) } else { None }
    }

    /// Itself if it is a type, and else its type.
    pub(super) fn typed(&self) -> Option<Type<'a>> {
        match *self {
            Self::Type(ty) => Some(ty),
            Self::Attr(attr) => attr.stated_type(),
            Self::Value(value) => Some(value.ty()),
            Self::Op(op) if op.results().len() == 1 => op.result_types().next(),
            _ => None,
        }
    }

    pub(super) fn items(&self) -> Option<Rc<[Self]>> {
        Some(match *self {
            Self::List(ref items) => items.clone(),
            Self::Region(region) => region.blocks().map(Self::Block).collect(),
            Self::Block(block) => block.ops().map(Self::Op).collect(),
            Self::Attr(attr) if attr.isa("ArrayAttr")? => attr.items()?.map(Self::from).collect(),
            Self::Attr(attr) if attr.isa("StringAttr")? => return Self::text(attr.as_str()?).items(),
            Self::Attr(attr) => match attr.dense_integers() {
                Some(integers) => integers.into_iter().map(Self::Number).collect(),
                None => attr.dense_floats()?.into_iter().map(Self::Real).collect(),
            },
            Self::Type(tuple) => tuple.members()?.into_iter().map(Self::Type).collect(),
            Self::Null | Self::Number(_) | Self::Real(_) | Self::Value(_) | Self::Op(_) => return None,
        })
    }

    pub(super) fn each<T>(&self, convert: impl Fn(&Self) -> Option<T>) -> Option<Vec<T>> {
        self.items()?.iter().map(convert).collect()
    }

    /// The order of two numbers; `Some(None)` if one is not a number.
    pub(super) fn order(&self, other: &Self) -> Option<Option<Ordering>> {
        Some(match (self, other) {
            // C++ may have made the negative one unsigned.
            (&Self::Number(a), &Self::Number(b))
                if (i32::MIN.into()..0).contains(&a.min(b)) && a.max(b) > i32::MAX.into() =>
            {
                return None;
            }
            (Self::Number(a), Self::Number(b)) => a.partial_cmp(b),
            (Self::Real(a), Self::Real(b)) => a.partial_cmp(b),
            (Self::Real(a), &Self::Number(b)) => a.partial_cmp(&(b as f64)),
            (&Self::Number(a), Self::Real(b)) => (a as f64).partial_cmp(b),
            _ => return None,
        })
    }

    pub(super) fn equals(&self, other: &Self) -> Option<bool> {
        Some(match (self, other) {
            (Self::Null, other) | (other, Self::Null) if other.number().is_none() => !other.truth(),
            (Self::List(a), Self::List(b)) if a.len() != b.len() => false,
            (Self::List(a), Self::List(b)) => return all(a.iter().zip(b.iter()).map(|(a, b)| a.equals(b))),
            (Self::Type(a), Self::Type(b)) => a == b,
            (Self::Attr(a), Self::Attr(b)) => a == b,
            (Self::Value(a), Self::Value(b)) => a == b,
            (Self::Op(a), Self::Op(b)) => a == b,
            (Self::Block(a), Self::Block(b)) => a == b,
            _ => self.order(other)? == Some(Ordering::Equal),
        })
    }

    /// The name of its class, which for what is kept as text is made of the text's first word.
    pub(super) fn class(&self) -> Option<(&'a str, &'a str)> {
        let word = |(dialect, text): (&'a str, &'a [u8])| {
            let length =
                text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte)).count();
            Some((dialect, std::str::from_utf8(&text[..length]).ok()?))
        };
        let registered = match *self {
            Self::Type(ty) => match ty.opaque_parts() {
                Some(parts) => return word(parts),
                None => ty.class(),
            },
            Self::Attr(attr) => match (attr.as_opaque(), attr.as_dialect_attr()) {
                (Some((dialect, text)), _) => return word((dialect, text.as_bytes())),
                (_, Some(parts)) => return Some((parts.dialect, parts.mnemonic)),
                (None, None) => attr.class()?,
            },
            Self::Op(op) => op.name(),
            _ => return None,
        };
        registered.trim_start_matches("downhaul.").split_once('.')
    }

    pub(super) fn isa(&self, class: Class) -> Option<bool> {
        let integer = |width: Option<u32>, signed| {
            let parts = self.ty()?.integer_parts();
            Some(parts.is_some_and(|parts| parts.1 == signed && width.is_none_or(|width| width == parts.0)))
        };
        match (class, self) {
            (_, Self::Null) => Some(false),
            (Class::I(width), _) => integer(Some(width), None),
            (Class::Si(width), _) => integer(Some(width), Some(true)),
            (Class::Ui(width), _) => integer(Some(width), Some(false)),
            (Class::AnyI, _) => integer(None, None),
            (Class::AnySi, _) => integer(None, Some(true)),
            (Class::AnyUi, _) => integer(None, Some(false)),
            (Class::Builtin(class), Self::Type(ty)) => ty.isa(class),
            (Class::Builtin(class), _) => self.attr()?.isa(class),
            (Class::Called(name), _) => Some(name.split_once('.') == Some(self.class()?)),
            (Class::NotBuiltin, _) => Some(self.class()?.0 != "builtin"),
        }
    }
}

/// False if one is, though others are unknown.
pub(super) fn all(truths: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut whole = Some(true);
    for truth in truths {
        match truth {
            Some(false) => return truth,
            Some(true) => {}
            None => whole = None,
        }
    }
    whole
}

/// True if one is, though others are unknown.
pub(super) fn any(truths: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    all(truths.map(|truth| Some(!truth?))).map(|none| !none)
}
