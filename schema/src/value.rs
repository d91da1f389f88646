//! The values that ops, types and attributes hold. Each is stored as an attribute, whatever it is in C++.

use crate::{Constraint, Definition};

/// An inherent attribute or a property of an op, or a parameter of a type or an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub name: &'static str,
    pub kind: AttrKind,
    /// Whether it may be absent, as one with a default may.
    pub optional: bool,
    /// The default, as MLIR spells the attribute.
    pub default: Option<&'static str>,
    pub constraint: Option<&'static Constraint>,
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
    /// The same in square brackets.
    Bracketed(&'static [AttrKind]),
    /// `none` or `some<VALUE>` of the one kind, stored as an array of no value or one.
    Maybe(&'static [AttrKind]),
    /// The type that follows an attribute after a colon.
    OwnType,
}

impl AttrKind {
    pub const fn required(self, name: &'static str) -> Attribute {
        Attribute { name, kind: self, optional: false, default: None, constraint: None }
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
    /// Whether it is written in quotes.
    pub quoted: bool,
}
