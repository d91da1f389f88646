//! Expressions of the rule language, as the importer puts them together.

use crate::ops::OpDef;
use std::sync::Arc;

/// A variable of one rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Id(pub usize);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expr {
    /// A literal, a type or a name.
    Text(String),
    Var(Id),
    TypeOf(Id),
    /// The place in a source that binds a variable, with whatever it must match.
    Bind(Id),
    Call(String, Vec<Expr>),
    /// A dialect's own type or attribute, with its parameters.
    Own(String, Vec<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    Not(Box<Expr>),
    List(Vec<Expr>),
    Index(Box<[Expr; 2]>),
    Spread(Box<Expr>),
    Typed(Box<[Expr; 2]>),
    Closure(Id, Box<Expr>),
    /// A pattern of variables, and their value.
    Let(Box<[Expr; 2]>),
    Dag(Dag),
}

#[derive(Clone, Debug)]
pub(super) struct Dag {
    pub def: Arc<OpDef>,
    pub attributes: Vec<(String, Expr)>,
    pub operands: Vec<Expr>,
    /// Whether the rule takes the operands in either order, where DRR takes them only in this one.
    pub commutes: bool,
}

/// No two ops are the same one.
impl PartialEq for Dag {
    fn eq(&self, _: &Self) -> bool {
        false
    }
}

pub(super) fn text(text: impl ToString) -> Expr {
    Expr::Text(text.to_string())
}

pub(super) fn float(value: f64) -> Expr {
    text(format!("{value:?}"))
}

pub(super) fn quoted(content: &str) -> Expr {
    text(format!("\"{}\"", content.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")))
}

pub(super) fn call(name: &str, arguments: impl Into<Vec<Expr>>) -> Expr {
    Expr::Call(name.to_owned(), arguments.into())
}

pub(super) fn binary(operator: &'static str, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, Box::new([left, right]))
}

pub(super) fn equal(left: Expr, right: Expr) -> Expr {
    match (&left, &right) {
        _ if left == right => text(true),
        (Expr::Text(_), _) => binary("==", right, left),
        _ => binary("==", left, right),
    }
}

pub(super) fn not(condition: Expr) -> Expr {
    match condition {
        Expr::Not(inner) => *inner,
        Expr::Binary("==", sides) => Expr::Binary("!=", sides),
        Expr::Binary("!=", sides) => Expr::Binary("==", sides),
        other if other.is("true") || other.is("false") => text(other.is("false")),
        other => Expr::Not(Box::new(other)),
    }
}

/// The distinct parts of a chain of `&&` or `||`, without those that decide nothing.
fn parts(operator: &'static str, neutral: &str, items: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
    let (mut found, mut waiting) = (Vec::new(), Vec::from_iter(items));
    waiting.reverse();
    while let Some(item) = waiting.pop() {
        match item {
            Expr::Binary(own, sides) if own == operator => waiting.extend(sides.into_iter().rev()),
            _ if item.is(neutral) || found.contains(&item) => {}
            _ => found.push(item),
        }
    }
    found
}

pub(super) fn conjuncts(items: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
    let all = parts("&&", "true", items);
    let holds = |name: &str, of: &[Expr]| all.contains(&call(name, of));
    let is_implied = |item: &Expr| match item {
        Expr::Call(name, of) if name == "is_ranked" => holds("is_static", of),
        Expr::Not(inner) => {
            matches!(&**inner, Expr::Call(name, of) if name == "is_scalar" && holds("is_tensor", of))
        }
        _ => false,
    };
    all.iter().filter(|item| !is_implied(item)).cloned().collect()
}

pub(super) fn and(items: impl IntoIterator<Item = Expr>) -> Expr {
    let items = conjuncts(items);
    if items.iter().any(|item| item.is("false")) {
        return text(false);
    }
    items.into_iter().reduce(|left, right| binary("&&", left, right)).unwrap_or_else(|| text(true))
}

/// Neighbours that compare one thing with constants become one `in`.
pub(super) fn or(items: impl IntoIterator<Item = Expr>) -> Expr {
    let choices = |test: &Expr| match test {
        Expr::Binary("==", sides) if matches!(sides[1], Expr::Text(_)) => {
            Some((sides[0].clone(), vec![sides[1].clone()]))
        }
        Expr::Binary("in", sides) => match &sides[1] {
            Expr::List(items) => Some((sides[0].clone(), items.clone())),
            _ => None,
        },
        _ => None,
    };
    let mut merged = Vec::new();
    for item in parts("||", "false", items) {
        match (merged.last().and_then(choices), choices(&item)) {
            _ if item.is("true") => return item,
            (Some((subject, first)), Some((same, second))) if subject == same => {
                merged.pop();
                merged.push(binary("in", subject, Expr::List([first, second].concat())));
            }
            _ => merged.push(item),
        }
    }
    merged.into_iter().reduce(|left, right| binary("||", left, right)).unwrap_or_else(|| text(false))
}

impl Expr {
    pub(super) fn is(&self, wanted: &str) -> bool {
        matches!(self, Self::Text(text) if text == wanted)
    }

    pub(super) fn typed(self, ty: Self) -> Self {
        Self::Typed(Box::new([self, ty]))
    }

    pub(super) fn at(self, index: Self) -> Self {
        Self::Index(Box::new([self, index]))
    }

    /// As items of another list.
    pub(super) fn spread(self) -> Vec<Self> {
        if let Self::List(items) = self { items } else { vec![Self::Spread(Box::new(self))] }
    }

    pub(super) fn type_of(self) -> Self {
        match self {
            Self::Var(id) => Self::TypeOf(id),
            other => call("type_of", [other]),
        }
    }

    /// The type whose elements this one is, if it is written so.
    pub(super) fn container(&self) -> Option<&Self> {
        match self {
            Self::Call(name, of) if name == "elem" => of.first(),
            _ => None,
        }
    }

    pub(super) fn children(&self) -> Vec<&Self> {
        match self {
            Self::Text(_) | Self::Var(_) | Self::TypeOf(_) | Self::Bind(_) => Vec::new(),
            Self::Call(_, items) | Self::Own(_, items) | Self::List(items) => items.iter().collect(),
            Self::Binary(_, pair) | Self::Index(pair) | Self::Typed(pair) | Self::Let(pair) => {
                pair.iter().collect()
            }
            Self::Not(inner) | Self::Spread(inner) | Self::Closure(_, inner) => vec![inner],
            Self::Dag(dag) => dag.attributes.iter().map(|(_, value)| value).chain(&dag.operands).collect(),
        }
    }

    pub(super) fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }
}
