//! The values that ops, types and attributes hold. Each is stored as an attribute, whatever it is in C++.

use crate::{Constraint, Definition};
use std::fmt;

/// An inherent attribute or a property of an op, or a parameter of a type or an attribute.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub name: &'static str,
    pub kind: AttrKind,
    /// Whether it may be absent.
    pub optional: bool,
    /// The default, as MLIR spells the attribute. Unless `optional`, it is filled in where no value is given.
    pub default: Option<&'static str>,
    /// Whether the default is only the zero that C++ starts a property with. Custom syntax must still write it.
    pub is_zeroed: bool,
    pub constraint: Option<&'static Constraint>,
}

impl Attribute {
    pub const fn with_default(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub const fn zeroed(self) -> Self {
        Self { is_zeroed: true, ..self }
    }

    pub const fn with_constraint(self, constraint: &'static Constraint) -> Self {
        Self { constraint: Some(constraint), ..self }
    }

    /// Whether syntax can do without a value for it.
    pub fn may_be_left_out(&self) -> bool {
        self.optional || self.default.is_some()
    }
}

impl fmt::Debug for Attribute {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{:?}.{}({:?})",
            self.kind,
            if self.optional { "optional" } else { "required" },
            self.name
        )?;
        self.default.iter().try_for_each(|default| write!(out, ".with_default({default:?})"))?;
        out.write_str(if self.is_zeroed { ".zeroed()" } else { "" })?;
        self.constraint.iter().try_for_each(|constraint| write!(out, ".with_constraint({constraint:?})"))
    }
}

/// How a value is stored and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttrKind {
    // The kinds that a `dialect` declaration can name. The language reference gives each one's spelling.
    Any,
    Bool,
    I32,
    I64,
    String,
    Symbol,
    Type,
    Elements,
    Dictionary,
    Ints,
    DenseInts,
    Bools,
    Pairs,
    /// The mnemonic and the cases.
    Enum(&'static str, &'static [&'static str]),
    /// A list of cases.
    Enums(&'static str, &'static [&'static str]),
    /// The mnemonic and the fields.
    Struct(&'static str, &'static [&'static str]),

    // The kinds that only ODS has.
    Unit,
    /// A property that is `unit` or `false`, and is written `unit` or `unit_absent`.
    UnitFlag,
    /// An array of any attributes.
    List,
    /// An attribute that always has this type, and is written without it.
    Untyped(&'static str),
    /// A string that is written as `@name`.
    SymbolName,
    /// `array<ELEMENT: 1, 2>`, written as `[1, 2]`.
    DenseArray(&'static str),
    /// An integer attribute that is written as a case, or as flags.
    Keywords(&'static Enumeration),
    /// An attribute or a type of this definition, which may be written without its name.
    Defined(&'static Definition),
    /// A C++ integer of this width that is signed or not. It is stored as a signless integer of the last width.
    Integer(u32, bool, u32),
    /// A C++ float, stored as this type.
    Float(&'static str),
    /// Values of the one kind, between commas. Integers are stored as a dense array, and others as an array.
    Sequence(&'static [AttrKind]),
    /// Values of the one kind in square brackets, stored as an array.
    Bracketed(&'static [AttrKind]),
    /// `none` or `some<VALUE>` of the one kind, stored as an array of no value or one.
    Maybe(&'static [AttrKind]),
    /// The same, written `none` or `VALUE`.
    MaybeBare(&'static [AttrKind]),
    /// `keyword<VALUE>` of the one kind.
    Labelled(&'static str, &'static [AttrKind]),
    /// The type that follows an attribute after a colon.
    OwnType,
}

impl AttrKind {
    pub const fn required(self, name: &'static str) -> Attribute {
        Attribute { name, kind: self, optional: false, default: None, is_zeroed: false, constraint: None }
    }

    pub const fn optional(self, name: &'static str) -> Attribute {
        Attribute { optional: true, ..self.required(name) }
    }
}

/// An enum of ODS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Enumeration {
    pub name: &'static str,
    /// The width of the signless integer that stores it.
    pub width: u32,
    /// Each case's spelling and value.
    pub cases: &'static [(&'static str, u64)],
    /// If its cases combine as bits, what stands between them.
    pub separator: Option<&'static str>,
    /// Whether a case of several bits is printed in place of those, where all are set.
    pub prints_groups: bool,
    /// Whether several flags are written in quotes.
    pub quoted: bool,
}

impl Enumeration {
    /// The value of one case, or of flags with the separator between them.
    pub fn value_of(&self, text: &str) -> Option<u64> {
        let case = |name: &str| self.cases.iter().find(|case| case.0 == name).map(|case| case.1);
        match self.separator {
            None => case(text),
            Some(_) if text.is_empty() => Some(0),
            Some(separator) => {
                text.split(separator.trim()).try_fold(0, |all, name| Some(all | case(name.trim())?))
            }
        }
    }

    /// The cases that MLIR writes for the value, if it is valid.
    pub fn names_of(&self, value: u64) -> Option<Vec<&'static str>> {
        let exact = self.cases.iter().find(|case| case.1 == value).map(|case| vec![case.0]);
        match (self.separator, value) {
            (None, _) => return exact,
            (Some(_), 0) => return Some(exact.unwrap_or_default()),
            (Some(_), _) => {}
        }
        let (mut names, mut left, mut written) = (Vec::new(), value, 0);
        let is_group = |bits: u64| self.prints_groups && !bits.is_power_of_two();
        let groups = self.cases.iter().rev().filter(|case| is_group(case.1));
        for &(name, bits) in groups.chain(self.cases.iter().filter(|case| !is_group(case.1))) {
            if bits != 0 && left & bits == bits {
                names.push(name);
                written |= bits;
                left &= if is_group(bits) { !bits } else { u64::MAX };
            }
        }
        (written == value).then_some(names)
    }
}

/// Whether MLIR reads the text as one bare word.
pub fn is_keyword(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_$.".contains(c))
}
