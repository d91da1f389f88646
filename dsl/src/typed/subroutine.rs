//! A `fn` with a signature, which is checked once and becomes one Rust function.

use super::{Expr, Kind, Routine, Var};
use crate::Span;
use std::{fmt, hash, ops::Deref, sync::Arc};

#[derive(Debug, PartialEq)]
pub struct Signature {
    /// The one at `spread` is a list of all the arguments that the others leave.
    pub parameters: Vec<Kind>,
    pub spread: Option<usize>,
    /// One, or else the items of a tuple.
    pub results: Vec<Kind>,
}

pub struct Subroutine {
    pub name: String,
    pub doc: Vec<String>,
    pub span: Span,
    /// What the `foreach` names around it stand for.
    pub instance: Vec<(String, String)>,
    /// Whether it stands in a pass or a dialect.
    pub is_nested: bool,
    pub signature: Arc<Signature>,
    pub routine: Routine,
    /// Whether it builds ops itself. Its closures belong to its callers.
    pub builds: bool,
    /// A built-in function that it calls and that only a `def` can.
    pub needs_rule: Option<&'static str>,
    /// The options and facts about the target that it or its callees ask for.
    pub settings: Vec<Expr>,
    /// Stands for each result in `relations`.
    pub results: Vec<Var>,
    /// Lets a caller infer the type of a literal that it passes, as ODS does for an op.
    pub relations: Vec<TypeRelation>,
    /// The dialect whose constant a literal becomes, for each parameter.
    pub dialects: Vec<Option<String>>,
    /// How many expressions it has and how deep they nest, with those of its callees.
    pub size: usize,
    pub depth: usize,
    pub elementwise: Option<Elementwise>,
}

impl Subroutine {
    pub(crate) fn parameter_name(&self, index: usize) -> Option<&str> {
        (index < self.signature.parameters.len()).then(|| self.routine.variables[index].name.as_str())
    }
}

/// The type of a parameter or result, in terms of the others.
pub struct TypeRelation {
    pub value: Var,
    pub ty: Expr,
    pub is_last_resort: bool,
}

/// The built-in functions whose pairing of elements a proof takes as given.
#[derive(Clone, Copy, PartialEq)]
pub enum Elementwise {
    Pointwise,
    Broadcasting,
}

/// Refers to a subroutine, and compares by identity.
#[derive(Clone)]
pub struct Callee(pub Arc<Subroutine>);

impl Deref for Callee {
    type Target = Subroutine;

    fn deref(&self) -> &Subroutine {
        &self.0
    }
}

impl PartialEq for Callee {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Callee {}

impl hash::Hash for Callee {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl fmt::Debug for Callee {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name)
    }
}
