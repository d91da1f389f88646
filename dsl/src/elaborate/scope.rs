//! What names stand for while a rule is elaborated.

use crate::{
    Error, Span, ast, mlir_text,
    typed::{Const, Expr, Helper, Kind},
};
use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    sync::Arc,
};

/// The value of an expression, as far as it is known at compile time.
#[derive(Clone)]
pub(super) enum Term<'a> {
    /// Something that exists at run time. A value is always a variable.
    Run(Expr, Kind),
    /// A name that its place gives a meaning: an op, an enum case, a target, a rule's name.
    Symbol(String),
    /// Names, or lists of names, of which a condition chooses one at run time.
    Either(Expr, Box<[Term<'a>; 2]>),
    /// A list of known length.
    List(Vec<Term<'a>>),
    Closure(Closure<'a>),
    Helper(Arc<Helper>),
}

#[derive(Clone)]
pub(super) struct Closure<'a> {
    pub function: &'a ast::Function,
    pub scope: Scope,
    pub origin: Origin,
}

#[derive(Clone)]
pub(super) enum Origin {
    /// A `fn`, with its name and where it stands.
    Named(String, Span),
    /// Written as `|…| …`.
    Anonymous,
}

impl Term<'_> {
    pub(super) const NOTHING: Self = Term::List(Vec::new());

    pub(super) fn constant(value: Const, kind: Kind) -> Self {
        Term::Run(Expr::Const(value), kind)
    }

    /// A type in MLIR's syntax.
    pub(super) fn spelt_type(text: String, span: Span) -> Result<Self, Error> {
        mlir_text::check_type(&text).map_err(|problem| Error::new(span, problem))?;
        Ok(Term::constant(Const::Type(text), Kind::Type))
    }

    pub(super) fn bool(value: bool) -> Self {
        Term::constant(Const::Bool(value), Kind::Bool)
    }

    pub(super) fn int(value: i128) -> Self {
        Term::constant(Const::Int(value), Kind::Int)
    }

    pub(super) fn kind(&self) -> Option<&Kind> {
        if let Term::Run(_, kind) = self { Some(kind) } else { None }
    }

    pub(super) fn as_const(&self) -> Option<&Const> {
        if let Term::Run(Expr::Const(value), _) = self { Some(value) } else { None }
    }

    pub(super) fn function_name(&self) -> Option<String> {
        match self {
            Term::Closure(Closure { origin: Origin::Named(name, _), .. }) => Some(name.clone()),
            Term::Helper(helper) => Some(helper.name.clone()),
            Term::Closure(_) | Term::Run(..) | Term::Symbol(_) | Term::Either(..) | Term::List(_) => None,
        }
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self.kind(), Some(Kind::Int | Kind::Float | Kind::Bool))
    }

    pub(super) fn is_list(&self) -> bool {
        matches!(self, Term::List(_) | Term::Run(_, Kind::List(_)))
    }

    /// The number of terms in it, itself included.
    pub(super) fn size(&self) -> usize {
        1 + match self {
            Term::List(items) => items.iter().map(Term::size).sum(),
            Term::Either(_, branches) => branches.iter().map(Term::size).sum(),
            Term::Run(..) | Term::Symbol(_) | Term::Closure(_) | Term::Helper(_) => 0,
        }
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Term::Run(_, kind) => kind.to_string(),
            Term::Symbol(name) => format!("the name `{name}`"),
            Term::Either(..) => "a choice of names that is made at run time".to_owned(),
            Term::List(items) if items.is_empty() => "nothing".to_owned(),
            Term::List(items) => format!("a list of {}", items.len()),
            Term::Closure(_) | Term::Helper(_) => "a function".to_owned(),
        }
    }
}

#[derive(Clone)]
pub(super) enum Binding<'a> {
    Term(Term<'a>),
    /// With where it stands, and the scope that its body sees.
    Function(&'a ast::Function, Span, Scope),
    /// Evaluated at each use: a `let` item, or the argument of a `fn` in a source.
    Lazy(&'a ast::Expr, Scope),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Scope(usize);

/// A binding, and where it is defined if leaving it unused deserves a warning.
type Entry<'a> = (Binding<'a>, Option<Span>);

#[derive(Default)]
pub(super) struct Scopes<'a> {
    all: Vec<(Option<Scope>, HashMap<String, Entry<'a>>)>,
    /// What each watched definition is called. One that `foreach` repeats counts as used if any row uses it.
    watched: HashMap<Span, String>,
    used: RefCell<HashSet<Span>>,
}

impl<'a> Scopes<'a> {
    pub(super) fn child(&mut self, parent: Option<Scope>) -> Scope {
        self.all.push((parent, HashMap::new()));
        Scope(self.all.len() - 1)
    }

    pub(super) fn bind(&mut self, scope: Scope, name: &str, binding: Binding<'a>) {
        self.all[scope.0].1.insert(name.to_owned(), (binding, None));
    }

    /// Asks for a warning if a name that has just been bound is never looked up.
    pub(super) fn watch(&mut self, scope: Scope, what: &str, name: &str, span: Span) {
        if let Some(entry) =
            self.all[scope.0].1.get_mut(name).filter(|_| !name.trim_start_matches('$').starts_with('_'))
        {
            entry.1 = Some(span);
            self.watched.entry(span).or_insert_with(|| format!("{what} `{name}`"));
        }
    }

    pub(super) fn unused(&self) -> impl Iterator<Item = Error> {
        let unused = self.watched.iter().filter(|(span, _)| !self.used.borrow().contains(span));
        unused.map(|(&span, what)| Error::warning(span, format!("{what} is never used")))
    }

    pub(super) fn defines(&self, scope: Scope, name: &str) -> bool {
        self.all[scope.0].1.contains_key(name)
    }

    fn chain(&self, scope: Scope) -> impl Iterator<Item = Scope> {
        std::iter::successors(Some(scope), |scope| self.all[scope.0].0)
    }

    pub(super) fn is_within(&self, inner: Scope, outer: Scope) -> bool {
        self.chain(inner).any(|scope| scope == outer)
    }

    /// The binding, and the scope that holds it.
    pub(super) fn find(&self, scope: Scope, name: &str) -> Option<(Binding<'a>, Scope)> {
        let ((binding, watched), owner) =
            self.chain(scope).find_map(|scope| Some((self.all[scope.0].1.get(name)?, scope)))?;
        self.used.borrow_mut().extend(watched);
        Some((binding.clone(), owner))
    }

    pub(super) fn names(&self, scope: Scope) -> impl Iterator<Item = &str> {
        self.chain(scope).flat_map(|scope| self.all[scope.0].1.keys().map(String::as_str))
    }
}
