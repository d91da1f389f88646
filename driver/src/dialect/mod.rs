//! Dialects declared in a rule file. The macros generate these tables, and MLIR then parses, prints and
//! verifies the ops from them.

mod attribute;
mod attribute_syntax;
mod parse;
mod print;
mod verify;

#[doc(hidden)]
pub use attribute::{AttrBody, DialectAttr};
pub(crate) use attribute_syntax::{parse_attribute, print_attribute};
pub(crate) use parse::parse;
pub(crate) use print::print;
pub(crate) use verify::verify;

use crate::{Ir, Op, Outcome};
use std::panic::RefUnwindSafe;

/// A declared dialect, which the macros generate as `DIALECT`.
pub struct Dialect {
    /// The prefix of its ops.
    pub name: &'static str,
    /// Its ops.
    #[doc(hidden)]
    pub ops: &'static [OpDeclaration],
}

impl Dialect {
    /// Makes the dialect known to a context, unless that has one of the same name. If a signature calls a helper
    /// that is not local, this turns the context's threads off.
    pub fn register(&'static self, context: &melior::Context) {
        if self.ops.iter().any(|op| op.traits.contains(&Trait::LooksOutside)) {
            context.enable_multi_threading(false);
        }
        crate::ffi::dialect::register(context, self);
    }
}

/// One op of a declared dialect.
#[doc(hidden)]
pub struct OpDeclaration {
    /// The full name.
    pub name: &'static str,
    /// How many operands it takes.
    pub operands: Count,
    /// How many results it has.
    pub results: Count,
    /// How many regions it has.
    pub regions: Count,
    /// Its inherent attributes.
    pub attributes: &'static [Attribute],
    /// What MLIR's passes may assume.
    pub traits: &'static [Trait],
    /// Its custom syntax; if empty, it has only the generic form.
    pub syntax: &'static [Syntax],
    /// Checks the types and the guard, once the counts and attributes are right.
    pub verify: &'static Verify,
}

type Verify = dyn for<'r> Fn(Op<'r>, &Ir<'r>) -> Outcome<()> + Sync + RefUnwindSafe;

/// How many operands, results or regions there are.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Count {
    Exactly(usize),
    AtLeast(usize),
}

/// An inherent attribute.
#[doc(hidden)]
pub struct Attribute {
    pub name: &'static str,
    pub kind: AttrKind,
    pub optional: bool,
}

/// What an attribute holds. The language reference gives each one's spelling.
#[derive(Clone, Copy)]
#[doc(hidden)]
#[non_exhaustive]
pub enum AttrKind {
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
}

/// A property of an op that MLIR's passes use.
#[derive(Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
#[non_exhaustive]
pub enum Trait {
    Pure,
    Commutative,
    Terminator,
    Constant,
    /// Its verifier calls a helper that is not local.
    LooksOutside,
}

/// One piece of an op's custom syntax. The language reference gives each one's spelling.
#[doc(hidden)]
#[non_exhaustive]
pub enum Syntax {
    Token(&'static str),
    Optional(&'static [Syntax]),
    Operands,
    Attr(&'static str),
    /// The attribute and its field.
    Field(&'static str, &'static str),
    Symbol(&'static str),
    Bare(&'static str),
    Attributes,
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
}

#[doc(hidden)]
impl AttrKind {
    pub const fn required(self, name: &'static str) -> Attribute {
        Attribute { name, kind: self, optional: false }
    }

    pub const fn optional(self, name: &'static str) -> Attribute {
        Attribute { name, kind: self, optional: true }
    }
}

/// Writes a method that sets each of these fields, for the tables of generated code.
macro_rules! setters {
    ($($method:ident($field:ident: $ty:ty)),*) => {$(
        pub const fn $method(self, $field: $ty) -> Self {
            Self { $field, ..self }
        }
    )*};
}

impl OpDeclaration {
    /// An op that has nothing yet, not even a name.
    pub const fn new(verify: &'static Verify) -> Self {
        let none = Count::Exactly(0);
        Self {
            name: "",
            operands: none,
            results: none,
            regions: none,
            attributes: &[],
            traits: &[],
            syntax: &[],
            verify,
        }
    }

    setters!(
        named(name: &'static str),
        operands(operands: Count),
        results(results: Count),
        regions(regions: Count),
        attributes(attributes: &'static [Attribute]),
        traits(traits: &'static [Trait]),
        syntax(syntax: &'static [Syntax])
    );

    fn dialect(&self) -> &'static str {
        self.name.split('.').next().unwrap_or(self.name)
    }

    fn kind_of(&self, attribute: &str) -> AttrKind {
        self.attributes
            .iter()
            .find(|declared| declared.name == attribute)
            .map_or(AttrKind::Any, |found| found.kind)
    }
}

impl Syntax {
    /// Adds the attributes that this piece spells out.
    fn attributes(&self, names: &mut Vec<&'static str>) {
        use Syntax::*;
        match *self {
            Attr(name) | Field(name, _) | Symbol(name) | Bare(name) | Typed(name) | Reduction(name) => {
                names.push(name)
            }
            Slices(starts, limits, strides) => names.extend([starts, limits, strides]),
            FloatFormat(exponent, mantissa) => names.extend([exponent, mantissa]),
            Optional(group) => group.iter().for_each(|piece| piece.attributes(names)),
            _ => {}
        }
    }
}
