//! Rules as the prover sees them: for each choice of element types, settings and enum cases, what one element
//! of the source is computed from, and what one of the replacement is.

mod trace;

pub use crate::{
    sets::{Class, Element},
    typed::Claims,
};

use crate::{
    Compiled, Span, check,
    model::{Placed, Plan},
    typed::Rule,
};

/// One rule.
pub struct Subject<'p> {
    /// The name of its pass.
    pub pass: &'p str,
    /// Its own name.
    pub name: &'p str,
    /// Where that stands.
    pub span: Span,
    /// What it says about itself.
    pub claims: &'p Claims,
    /// Why the rules of its pass need no proof.
    pub trusted_pass: Option<&'p str>,
    /// Whether its pass demands a proof.
    pub must_be_proved: bool,
    plan: &'p Plan<'p>,
    rule: Placed<'p, Rule>,
}

/// A rule at one choice of everything but the values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Case {
    /// The element types, such as `f32` or `i8 to i32`.
    pub types: String,
    /// Whether the matched op is one on scalars.
    pub is_scalar: bool,
    /// The computation, or why it cannot be followed.
    pub lane: Result<Lane, String>,
}

/// The computation of one element.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lane {
    /// The targets on which this is what the rule does.
    pub targets: Vec<&'static str>,
    /// What else has been decided about options and the target, in words.
    pub settings: Vec<String>,
    /// The fast-math flags that options add to the source.
    pub assumes: Vec<String>,
    /// Whether the rule's guard may exclude some inputs for reasons that are not known here.
    pub is_doubtful: bool,
    /// Each term comes after its operands.
    pub terms: Vec<Term>,
    /// For each result, the term of the source and that of the replacement.
    pub results: Vec<[usize; 2]>,
}

/// One value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// Its type.
    pub element: Element,
    /// Where it comes from.
    pub kind: TermKind,
}

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TermKind {
    /// An operand or a constant of the source.
    Input {
        /// What the rule calls it.
        name: String,
        /// What the rule's guard demands of it.
        limits: Limits,
    },
    /// An integer.
    Int(i128),
    /// The bits of an f64.
    Float(u64),
    /// The bits of another term.
    Cast(usize),
    /// What an op computes.
    Op(Operation),
}

/// The values that an input can have. Rules see an integer as an i64, and so do these.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Limits {
    /// Whether it is not zero.
    pub is_nonzero: bool,
    /// The least integer that it can be.
    pub least: Option<i128>,
    /// The greatest one.
    pub greatest: Option<i128>,
    /// The integers that it is not.
    pub excluded: Vec<i128>,
}

/// One result of an op.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    /// With its dialect.
    pub name: String,
    /// Those that it has.
    pub attributes: Vec<NamedAttribute>,
    /// Their terms.
    pub operands: Vec<usize>,
    /// Which result it is.
    pub result: usize,
    /// The types of all its results.
    pub result_types: Vec<Element>,
}

/// An attribute that an op has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NamedAttribute {
    /// As the op declares it.
    pub name: String,
    /// What it holds.
    pub value: Attribute,
    /// As MLIR spells it, with `{name}` or `{value}` where flags go.
    pub spelling: String,
}

/// What an attribute holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// An integer or a bool.
    Int(i128),
    /// A string or a case.
    Text(String),
    /// A number that is a term: one of the op's own element type, or an integer that the rule computes with.
    Term(usize),
    /// Flags, which are the same wherever their number is. Each has its name, its bit, and whether it is set.
    Flags(usize, Vec<(String, u64, Option<bool>)>),
    /// Anything else.
    Unknown,
}

impl Operation {
    /// The attribute of this name.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name).map(|attribute| &attribute.value)
    }
}

impl Subject<'_> {
    /// The name of the op that it matches.
    pub fn root(&self) -> &str {
        &self.rule.it.root.name
    }

    /// All its cases on integers and real floats, or why there are none. Ops for which `has_meaning` is false are
    /// followed only if the rules give them a `meaning`.
    pub fn cases(&self, has_meaning: fn(&str) -> bool) -> Result<Vec<Case>, String> {
        trace::cases(self.plan, self.rule, has_meaning)
    }
}

impl Compiled {
    /// What `action` makes of each rule, pass by pass and in the order written.
    pub fn map_rules<T>(&self, mut action: impl FnMut(&Subject) -> T) -> Vec<T> {
        let (budget, mut all) = (check::budget(), Vec::new());
        for pass in &self.program.passes {
            let plan = Plan::new(&self.program, pass, &budget);
            all.extend(pass.rules().map(|it| {
                action(&Subject {
                    pass: &pass.name,
                    name: &it.definition.name,
                    span: it.definition.head(),
                    claims: &it.claims,
                    trusted_pass: pass.trusted.as_deref(),
                    must_be_proved: pass.must_be_proved,
                    plan: &plan,
                    rule: Placed { it, context: 0 },
                })
            }));
        }
        all
    }
}
