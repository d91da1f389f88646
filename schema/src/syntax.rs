//! The custom syntax of an op, a type or an attribute.

use crate::Code;

/// One piece of custom syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    // What a `dialect` declaration and ODS both have.
    Operands,
    Attr(&'static str),
    Attributes,

    // The rest of a `dialect` declaration. The language reference gives each one's spelling.
    /// A keyword or punctuation. A comma is left out where nothing precedes it.
    Token(&'static str),
    Optional(&'static [Syntax]),
    /// The attribute and its field.
    Field(&'static str, &'static str),
    SymbolOf(&'static str),
    Bare(&'static str),
    Signature,
    ShortTypes,
    SelectTypes,
    ComplexTypes,
    OperandTypes,
    ResultTypes,
    PairwiseTypes,
    TupleType,
    /// An attribute whose type is the result's.
    Typed(&'static str),
    /// The starts, limits and strides.
    Slices(&'static str, &'static str, &'static str),
    /// The bits of exponent and mantissa.
    FloatFormat(&'static str, &'static str),
    /// The reduced dimensions.
    Reduction(&'static str),
    Loop,

    // The rest of ODS's `assemblyFormat`. A number is that of a group.
    /// A keyword or punctuation; or else `""`, `" "` or `"\n"`, which only change the layout.
    Literal(&'static str),
    OperandGroup(usize),
    RegionGroup(usize),
    SuccessorGroup(usize),
    Regions,
    Successors,
    Types(Place),
    QualifiedTypes(Place),
    FunctionalType(Place, Place),
    QualifiedAttr(&'static str),
    AttributesWithKeyword,
    Properties,
    /// `(THEN) : (ELSE)?`: the first pieces, the number of the anchor among all pieces, and the other pieces.
    Anchored(&'static [Syntax], usize, &'static [Syntax]),
    /// `oilist`: clauses in any order, each of which starts with a literal.
    Clauses(&'static [&'static [Syntax]]),
    /// `params`: values between commas, of which optional ones may be left out.
    Listed(&'static [Syntax]),
    /// `struct`: `name = value` between commas, in any order.
    Keyed(&'static [Syntax]),
}

impl Syntax {
    /// The attribute or the parameter, if that is all that the piece is.
    pub fn value_name(&self) -> Option<&'static str> {
        if let Self::Attr(name) | Self::QualifiedAttr(name) = *self { Some(name) } else { None }
    }

    /// Whether the piece gives the types of exactly these values.
    pub fn mentions(&self, place: Place) -> bool {
        use Syntax::*;
        match *self {
            Types(found) | QualifiedTypes(found) => found == place,
            FunctionalType(inputs, results) => inputs == place || results == place,
            Signature | ShortTypes | SelectTypes | ComplexTypes | PairwiseTypes | TupleType
            | Reduction(_) | Loop => {
                matches!(place, Place::OfOperands | Place::OfResults)
            }
            OperandTypes => place == Place::OfOperands,
            ResultTypes | Typed(_) => place == Place::OfResults,
            Optional(pieces) => pieces.iter().any(|piece| piece.mentions(place)),
            Anchored(then, _, otherwise) => then.iter().chain(otherwise).any(|piece| piece.mentions(place)),
            Clauses(clauses) => clauses.iter().copied().flatten().any(|piece| piece.mentions(place)),
            _ => false,
        }
    }

    /// Whether it only changes the white space.
    pub fn is_layout(&self) -> bool {
        matches!(self, Self::Literal("" | " " | "\n"))
    }
}

/// Values whose types are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    OfOperand(usize),
    OfResult(usize),
    OfOperands,
    OfResults,
}

/// Where a group gets the types that the syntax leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inference {
    pub to: Place,
    pub from: TypeSource,
    /// What turns the source's type, as `$_self`, into the type or the types of the group. `None` keeps it.
    pub code: Option<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeSource {
    /// Always this type, as MLIR spells it.
    Spelt(&'static str),
    /// The code builds the type from nothing.
    Built,
    /// The type of the group's first member.
    FirstOf(Place),
    /// The types of all its members.
    EachOf(Place),
    /// The type of an attribute's value.
    ValueOf(&'static str),
}
