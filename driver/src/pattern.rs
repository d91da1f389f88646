//! The trait that every rule implements.

use crate::{Op, Rewriter};
use std::{borrow::Cow, fmt};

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
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub(crate) name: &'static str,
    pub(crate) root: &'static str,
    pub(crate) benefit: i64,
    pub(crate) depth: usize,
    pub(crate) converts_types: bool,
    pub(crate) names_symbols: bool,
    origin: Option<&'static Origin>,
}

/// Where the rules of a pass were written.
#[derive(Debug)]
pub struct Origin {
    /// The name of the file.
    pub file: &'static str,
    /// `Rule:line` for each rule, so that moving rules changes a single line of generated code.
    pub lines: &'static str,
}

impl Rule {
    /// A rule of benefit 1 for the ops called `root`.
    pub const fn new(name: &'static str, root: &'static str) -> Self {
        Self { name, root, benefit: 1, depth: 1, converts_types: false, names_symbols: false, origin: None }
    }

    /// The highest benefit is tried first.
    pub const fn benefit(self, benefit: i64) -> Self {
        Self { benefit, ..self }
    }

    /// How many levels of operands the match looks at, so that it is tried again when one of them changes.
    pub const fn depth(self, depth: usize) -> Self {
        Self { depth, ..self }
    }

    /// Whatever the rule builds is built at the types that the set's type rules give.
    pub const fn converts_types(self) -> Self {
        Self { converts_types: true, ..self }
    }

    /// The rule calls [`Rewriter::fresh_symbol`], so functions must be converted one after another.
    pub const fn names_symbols(self) -> Self {
        Self { names_symbols: true, ..self }
    }

    /// Gives messages the rule's file and line.
    pub const fn origin(self, origin: &'static Origin) -> Self {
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
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Mismatch {}
