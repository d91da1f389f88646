//! Rule text as it is written.

use crate::{
    Span,
    typed::{Claims, Verdict},
};

#[derive(Clone)]
pub(crate) struct Ident {
    pub text: String,
    pub span: Span,
}

/// `A # B`: names joined into one, after `foreach` has filled them in.
pub(crate) type Pasted = Vec<Ident>;

pub(crate) struct Item {
    pub kind: ItemKind,
    pub span: Span,
    /// Whether only its own file sees the name that it defines.
    pub is_private: bool,
}

pub(crate) enum ItemKind {
    Include(Ident),
    Function(Ident, Function),
    Constant(Ident, Expr),
    /// With the words after `is`.
    Helper(Ident, Vec<Field>, KindName, Vec<Ident>),
    Foreach(Foreach),
    Pass(Pasted, Vec<Item>),
    Dialect(Ident, Vec<Item>),
    /// With its default, and the flags that it assumes when it is on.
    Option(Pasted, OptionType, Expr, Vec<Ident>),
    Preset(Ident, Vec<(Pasted, Expr)>),
    Use(Ident, Vec<(Pasted, Expr)>),
    Legality {
        verdict: Verdict,
        subjects: Vec<Expr>,
        guard: Option<Expr>,
    },
    Convert(Vec<Expr>),
    Rule(Rule),
    TypeRule(Rule),
    Meaning(Rule),
    Trusted(String),
    Proved,
    Elements(Ident),
    Op(Op),
    Enum(Ident, Vec<Ident>),
    Struct(Ident, Vec<Ident>),
}

pub(crate) struct Foreach {
    pub names: Vec<Ident>,
    /// Whether the names stand in brackets, so that each row is taken apart.
    pub unpacks: bool,
    pub rows: Expr,
    pub items: Vec<Item>,
}

pub(crate) enum OptionType {
    Named(Ident),
    Choices(Vec<Ident>),
}

pub(crate) struct Field {
    pub name: Ident,
    pub kind: KindName,
    pub optional: bool,
}

pub(crate) struct KindName {
    pub name: Ident,
    pub is_list: bool,
}

pub(crate) struct Rule {
    pub name: Pasted,
    pub source: Expr,
    pub guard: Option<Expr>,
    pub benefit: Option<Expr>,
    pub claims: Claims,
    pub result: Expr,
}

pub(crate) struct Op {
    pub name: Pasted,
    pub attributes: Vec<Field>,
    pub inputs: Vec<Parameter>,
    pub results: Option<Expr>,
    pub traits: Vec<Ident>,
    pub guard: Option<Expr>,
    /// What only the verifier tests.
    pub requirements: Option<Expr>,
    pub syntax: Vec<Piece>,
}

pub(crate) enum Piece {
    Token(Ident),
    Optional(Vec<Piece>, Span),
    /// An attribute, or one field of it.
    Attribute(Ident, Option<Ident>),
    Directive(Ident, Vec<Ident>),
}

pub(crate) struct Function {
    pub parameters: Vec<Parameter>,
    pub signature: Option<Signature>,
    pub body: Expr,
}

/// The kinds of a function's parameters and result.
pub(crate) struct Signature {
    /// Each with whether it ends in `...`.
    pub parameters: Vec<(Kind, bool)>,
    pub result: Box<Kind>,
}

pub(crate) struct Kind {
    pub form: KindForm,
    pub span: Span,
}

pub(crate) enum KindForm {
    /// `value`, or an op's attribute as in `arith.cmpf.predicate`.
    Named(String),
    List(Box<Kind>),
    Tuple(Vec<(Kind, bool)>),
    Function(Signature),
}

pub(crate) struct Parameter {
    pub name: Ident,
    pub ty: Option<Expr>,
    pub spread: bool,
}

pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub(crate) enum ExprKind {
    /// A bare or dotted name, a `$variable` with its sign, or `*`.
    Name(String),
    Int(i128),
    Float(f64),
    Str(String),
    MlirType(String),
    Instance(Box<Instance>),
    List(Vec<Expr>),
    /// `(head<attributes> arguments)`, or `head(arguments)`.
    Apply(Box<Apply>),
    /// `$name @ pattern`
    Named(Ident, Box<Expr>),
    Typed(Box<Expr>, Box<Expr>),
    Index(Box<Expr>, usize),
    /// Any other `a[…]` than one with a literal.
    Subscript(Box<Expr>, Vec<Expr>),
    Comprehension(Box<Comprehension>),
    Spread(Box<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Complement(Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Closure(Box<Function>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    Block(Vec<Statement>),
    /// A `let` among the conditions of a guard.
    Let(Box<Statement>),
}

pub(crate) struct Apply {
    pub head: Ident,
    pub attributes: Vec<(Option<Ident>, Expr)>,
    pub arguments: Vec<Expr>,
}

/// `!dialect.type<parameters>` or `#dialect.attribute<parameters>`.
pub(crate) struct Instance {
    pub name: Ident,
    /// `None` without the angle brackets.
    pub parameters: Option<Vec<(Option<Ident>, Expr)>>,
    /// If it is the element of a shaped type, the text before it, such as `tensor<4x`.
    pub shape: Option<Ident>,
}

/// `[ITEM for NAMES in LISTS if FILTER]`, with the item and the filter as functions of the names.
pub(crate) struct Comprehension {
    pub item: Function,
    pub lists: Vec<Expr>,
    pub filter: Option<Function>,
}

pub(crate) enum Statement {
    Let(Parameter, Expr),
    Unpack(Vec<Parameter>, Expr),
    /// `let !dialect.type<patterns> = value`
    Match(Expr, Expr),
    Declare(Expr),
    Expr(Expr),
}

impl Expr {
    /// The expression without its `:Type`, and that type.
    pub(crate) fn without_type(&self) -> (&Expr, Option<&Expr>) {
        match &self.kind {
            ExprKind::Typed(inner, ty) => (inner, Some(ty)),
            _ => (self, None),
        }
    }

    /// The expression without its `...`, and whether it had one.
    pub(crate) fn without_spread(&self) -> (&Expr, bool) {
        match &self.kind {
            ExprKind::Spread(inner) => (inner, true),
            _ => (self, false),
        }
    }

    /// The items of a list; anything else as the only item.
    pub(crate) fn items(&self) -> &[Expr] {
        match &self.kind {
            ExprKind::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }
}
