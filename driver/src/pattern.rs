//! The trait that every rule implements.

use crate::{
    Enum, Literal, Op, Rewriter, Type,
    conversion::{Need, Wanted},
};
use std::{borrow::Cow, fmt};

const UNNAMED_ELEMENT: &str = "the rule does not name the element type";

/// A rewrite of one kind of op. The macros generate these; one can also be written by hand.
pub trait Pattern: Send + Sync {
    /// What the driver needs to know beforehand.
    fn rule(&self) -> Rule;

    /// Matches `op` and builds its replacement, ending with [`Rewriter::replace`]. On a mismatch,
    /// whatever was built is removed again.
    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced>;
}

/// A value, or the reason why a rule does not apply.
pub type Outcome<T> = Result<T, Mismatch>;

/// Why a rule does not apply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch(Cow<'static, str>);

/// The sign that a pattern called [`Rewriter::replace`].
pub struct Replaced(pub(crate) ());

/// The name, root and rank of a pattern.
///
/// The `needs_` methods repeat simple tests of the match, which the driver makes once for all rules of the
/// root. It tries a rule only if these hold. A `path` lists operand numbers from the root to a value; the empty
/// one stands for the root and its first result.
#[derive(Clone)]
pub struct Rule {
    pub(crate) name: &'static str,
    pub(crate) root: &'static str,
    pub(crate) benefit: i64,
    pub(crate) depth: usize,
    pub(crate) converts_types: bool,
    pub(crate) names_symbols: bool,
    pub(crate) needs: Vec<Need>,
    pub(crate) origin: Option<&'static Origin>,
}

/// Where the rules of a pass were written.
#[derive(Debug)]
#[doc(hidden)]
pub struct Origin {
    /// The name of the file.
    pub file: &'static str,
    /// `Rule:line` for each rule. The copy for review has none, so that moving a rule does not change it.
    pub lines: &'static str,
}

impl Origin {
    pub const fn new(file: &'static str, lines: &'static str) -> Self {
        Self { file, lines }
    }
}

impl Rule {
    /// In a path, either operand of a commutative op.
    #[doc(hidden)]
    pub const EITHER: usize = usize::MAX;

    /// A rule of benefit 1 for the ops called `root`.
    pub fn new(name: &'static str, root: &'static str) -> Self {
        Self {
            name,
            root,
            benefit: 1,
            depth: 1,
            converts_types: false,
            names_symbols: false,
            needs: Vec::new(),
            origin: None,
        }
    }

    /// The highest benefit is tried first.
    pub fn benefit(self, benefit: i64) -> Self {
        Self { benefit, ..self }
    }

    /// How many levels of operands the match looks at, so that it is tried again when one of them changes.
    pub fn depth(self, depth: usize) -> Self {
        Self { depth, ..self }
    }

    /// Whatever the rule builds is built at the types that the set's type rules give.
    pub fn converts_types(self) -> Self {
        Self { converts_types: true, ..self }
    }

    /// The rule calls [`Rewriter::fresh_symbol`], so functions must be converted one after another.
    pub fn names_symbols(self) -> Self {
        Self { names_symbols: true, ..self }
    }

    /// The value comes from an op of this name.
    #[doc(hidden)]
    pub fn needs_producer(self, path: &'static [usize], name: &'static str) -> Self {
        self.needs(path, Wanted::Producer(name))
    }

    /// The value is a constant for which [`Rewriter::is_literal`] holds.
    #[doc(hidden)]
    pub fn needs_literal(self, path: &'static [usize], literal: impl Into<Literal>) -> Self {
        self.needs(path, Wanted::Literal(literal.into()))
    }

    /// The value has the type that MLIR spells this way.
    #[doc(hidden)]
    pub fn needs_type(self, path: &'static [usize], spelling: &'static str) -> Self {
        self.needs(path, Wanted::Type(spelling))
    }

    /// The value has this element type.
    #[doc(hidden)]
    pub fn needs_element(self, path: &'static [usize], spelling: &'static str) -> Self {
        self.needs(path, Wanted::Element(spelling))
    }

    /// An attribute of the value's producer is this case of an enum.
    #[doc(hidden)]
    pub fn needs_case(
        self,
        path: &'static [usize],
        attribute: &'static str,
        of: &'static Enum,
        case: &'static str,
    ) -> Self {
        self.needs(path, Wanted::Case(attribute, of, case))
    }

    /// An attribute of the value's producer is this integer.
    #[doc(hidden)]
    pub fn needs_int(self, path: &'static [usize], attribute: &'static str, value: i64) -> Self {
        self.needs(path, Wanted::Int(attribute, value))
    }

    /// An attribute of the value's producer is this string or symbol.
    #[doc(hidden)]
    pub fn needs_text(self, path: &'static [usize], attribute: &'static str, text: &'static str) -> Self {
        self.needs(path, Wanted::Text(attribute, text))
    }

    fn needs(mut self, path: &'static [usize], wanted: Wanted) -> Self {
        self.needs.push(Need { path, wanted });
        self
    }

    /// Gives messages the rule's file and line.
    #[doc(hidden)]
    pub fn origin(self, origin: &'static Origin) -> Self {
        Self { origin: Some(origin), ..self }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name)?;
        let Some(Origin { file, lines }) = self.origin else { return Ok(()) };
        match lines.split(' ').find_map(|entry| entry.strip_prefix(self.name)?.strip_prefix(':')) {
            Some(line) => write!(out, " ({file}:{line})"),
            None => write!(out, " ({file})"),
        }
    }
}

impl Mismatch {
    /// A mismatch for this reason.
    pub fn new(reason: impl Into<Cow<'static, str>>) -> Self {
        Self(reason.into())
    }

    /// The rule is skipped because of an element type such as i4.
    #[cold]
    pub(crate) fn unnamed_element(element: Type) -> Self {
        Self::new(format!("{UNNAMED_ELEMENT} {element}"))
    }

    pub(crate) fn is_unnamed_element(&self) -> bool {
        matches!(&self.0, Cow::Owned(reason) if reason.starts_with(UNNAMED_ELEMENT))
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Mismatch {}
