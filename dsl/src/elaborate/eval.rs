//! Evaluates names, literals, lists and blocks, and hands the other expressions on.

use super::{
    Elaborator,
    scope::{Binding, Closure, Origin, Scope, Term},
    source::At,
};
use crate::{
    Error, Span,
    ast::{self, ExprKind, Statement},
    error::Result,
    mlir_text::FLOATS,
    ops::OpDef,
    parse::misplaced_let,
    typed::{Const, Expr, Function, Kind, Routine},
};
use std::sync::Arc;

/// How deep expressions and calls may nest.
const MAX_NESTING: usize = 200;
/// How many expressions one rule, and all rules together, may expand to.
const MAX_RULE_WORK: usize = 100_000;
const MAX_WORK: usize = 10_000_000;

/// An argument, and whether it is a run-time list whose items are the arguments.
#[derive(Clone)]
pub(super) struct Argument<'a> {
    pub term: Term<'a>,
    pub span: Span,
    pub spread: bool,
}

fn is_scalar_type(name: &str) -> bool {
    let sized = |prefix| {
        name.strip_prefix(prefix).is_some_and(|width: &str| width.parse::<u16>().is_ok_and(|width| width > 0))
    };
    ["i", "ui", "si"].into_iter().any(sized) || name == "index" || FLOATS.contains(&name)
}

impl<'a> Elaborator<'a> {
    pub(super) fn eval(&mut self, scope: Scope, expr: &'a ast::Expr) -> Result<Term<'a>> {
        let term = self.deeper(expr.span, |this| this.eval_kind(scope, expr))?;
        self.spend(term.size(), expr.span)?;
        self.draft.scope = Some(scope);
        Ok(term)
    }

    pub(super) fn deeper<T>(&mut self, span: Span, action: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach_depth(1, span)?;
        self.spend(1, span)?;
        self.draft.nesting += 1;
        let result = action(self);
        self.draft.nesting -= 1;
        result
    }

    /// Notes something that nests `more` levels below the expression under evaluation.
    pub(super) fn reach_depth(&mut self, more: usize, span: Span) -> Result<()> {
        let depth = self.draft.nesting + more;
        self.draft.deepest = self.draft.deepest.max(depth);
        if depth > MAX_NESTING {
            let message = format!("definitions nest more than {MAX_NESTING} deep; does one refer to itself?");
            return Err(Error::new(span, message));
        }
        Ok(())
    }

    pub(super) fn spend(&mut self, amount: usize, span: Span) -> Result<()> {
        self.draft.work = self.draft.work.saturating_add(amount);
        if self.draft.work > MAX_RULE_WORK {
            return Err(Error::new(span, format!("this expands to more than {MAX_RULE_WORK} expressions")));
        }
        self.work += amount;
        if self.work > MAX_WORK {
            let everything = Span { file: 0, start: 0, end: 0 };
            return Err(Error::new(
                everything,
                format!("the rules expand to more than {MAX_WORK} expressions in all"),
            ));
        }
        Ok(())
    }

    pub(super) fn eval_as(&mut self, scope: Scope, expr: &'a ast::Expr, kind: &Kind) -> Result<Expr> {
        let term = self.eval(scope, expr)?;
        self.coerce(term, kind, expr.span)
    }

    fn eval_kind(&mut self, scope: Scope, expr: &'a ast::Expr) -> Result<Term<'a>> {
        let span = expr.span;
        Ok(match &expr.kind {
            ExprKind::Name(name) => self.lookup(scope, name, span)?,
            ExprKind::Int(value) => Term::int(*value),
            ExprKind::Float(value) => Term::constant(Const::Float(*value), Kind::Float),
            ExprKind::Str(text) => Term::constant(Const::Str(text.clone()), Kind::Str),
            ExprKind::MlirType(text) => Term::spelt_type(text.clone(), span)?,
            ExprKind::Instance(written) => self.instance(scope, written, span)?,
            ExprKind::List(items) => {
                let items = self.arguments(scope, items)?;
                self.list(items)?
            }
            ExprKind::Apply(apply) => self.apply(scope, apply, None, span)?,
            ExprKind::Typed(inner, ty) => match &inner.kind {
                ExprKind::Apply(apply) if self.names_op(scope, &apply.head) => {
                    self.apply(scope, apply, Some(ty), span)?
                }
                _ => {
                    let ty = self.eval_as(scope, ty, &Kind::Type)?;
                    let term = self.eval(scope, inner)?;
                    self.with_type(term, ty, inner.span)?
                }
            },
            ExprKind::Index(list, index) => {
                let term = self.eval(scope, list)?;
                let index = Argument { term: Term::int(*index as i128), span, spread: false };
                self.subscript(term, vec![index], span)?
            }
            ExprKind::Subscript(whole, indices) => {
                let (term, indices) = (self.eval(scope, whole)?, self.arguments(scope, indices)?);
                self.subscript(term, indices, span)?
            }
            ExprKind::Not(operand) => Term::Run(not(self.eval_as(scope, operand, &Kind::Bool)?), Kind::Bool),
            ExprKind::Negate(operand) => {
                let operand = self.eval(scope, operand)?;
                self.arithmetic("*", Term::int(-1), operand, span)?
            }
            ExprKind::Complement(operand) => {
                let operand = self.eval(scope, operand)?;
                let bits = if operand.as_const().is_some() || operand.is_list() {
                    operand
                } else {
                    Term::Run(self.coerce(operand, &Kind::Int, span)?, Kind::Int)
                };
                self.arithmetic("^", bits, Term::int(-1), span)?
            }
            ExprKind::Let(_) => return Err(misplaced_let(span)),
            ExprKind::Binary(operator, left, right) => self.binary(scope, operator, left, right)?,
            ExprKind::Closure(function) if function.signature.is_some() => {
                self.declared_closure(scope, function, span)?
            }
            ExprKind::Closure(function) => {
                Term::Closure(Closure { function, scope, origin: Origin::Anonymous })
            }
            ExprKind::Comprehension(comprehension) => self.comprehension(scope, comprehension, span)?,
            ExprKind::If(condition, then, otherwise) => {
                self.conditional(scope, condition, then, otherwise.as_deref())?
            }
            ExprKind::Block(statements) => self.block(scope, statements)?,
            ExprKind::Named(..) => {
                return Err(Error::new(span, "`@` names a value in a source; here, use `let`"));
            }
            ExprKind::Spread(_) => {
                return Err(Error::new(span, "`...` belongs in a list or among arguments"));
            }
        })
    }

    pub(super) fn lookup(&mut self, scope: Scope, name: &str, span: Span) -> Result<Term<'a>> {
        if let Some((binding, _)) = self.scopes.find(scope, name) {
            return match binding {
                Binding::Term(term) => Ok(term),
                Binding::Lazy(expr, scope) => self.eval(scope, expr),
                Binding::Function(function, span, scope) => Ok(Term::Closure(Closure {
                    function,
                    scope,
                    origin: Origin::Named(name.to_owned(), span),
                })),
            };
        }
        let float = |value| Term::constant(Const::Float(value), Kind::Float);
        Ok(match name {
            "true" | "false" => Term::bool(name == "true"),
            "inf" => float(f64::INFINITY),
            "nan" => float(f64::NAN),
            "target" => Term::Run(Expr::call(Function::Target, []), Kind::Target),
            "target.chip" => Term::Run(Expr::call(Function::Chip, []), Kind::Str),
            "root" if self.draft.has_root => self.draft.term(Routine::INPUT),
            _ if is_scalar_type(name) => Term::constant(Const::Type(name.to_owned()), Kind::Type),
            _ if name.starts_with('$') => {
                return Err(Error::unknown(
                    span,
                    "variable",
                    name,
                    self.scopes.names(scope).filter(|name| name.starts_with('$')),
                ));
            }
            _ => Term::Symbol(
                name.split('.').map(|part| self.filled_in(scope, part)).collect::<Vec<_>>().join("."),
            ),
        })
    }

    /// One part of `Hlo.add` or `mhlo.Name`, where `foreach` has given the capitalised name a meaning.
    fn filled_in(&self, scope: Scope, part: &str) -> String {
        match self.scopes.find(scope, part) {
            Some((Binding::Term(term), _)) if part.starts_with(char::is_uppercase) => self.spelling(&term),
            _ => None,
        }
        .unwrap_or_else(|| part.to_owned())
    }

    fn names_op(&mut self, scope: Scope, head: &ast::Ident) -> bool {
        matches!(self.lookup(scope, &head.text, head.span), Ok(Term::Symbol(name)) if name.contains('.'))
    }

    pub(super) fn op(&self, name: &str, span: Span) -> Result<Arc<OpDef>> {
        self.ops.get(name).cloned().ok_or_else(|| match name.split_once('.') {
            Some((dialect, _)) if self.ops.of_dialect(dialect).next().is_none() => {
                let mut error = Error::unknown(span, "op", name, self.ops.names());
                error.message += &format!(" (no included file defines the dialect `{dialect}`)");
                error
            }
            _ => Error::unknown(span, "op", name, self.ops.names()),
        })
    }

    /// The text of a name, string, integer or type that is known at compile time.
    pub(super) fn spelling(&self, term: &Term) -> Option<String> {
        match term {
            Term::Symbol(text) | Term::Run(Expr::Const(Const::Str(text) | Const::Type(text)), _) => {
                Some(text.clone())
            }
            Term::Run(Expr::Const(Const::Int(value)), _) => Some(value.to_string()),
            Term::Run(Expr::Const(Const::Float(value)), _) => Some(format!("{value:?}")),
            Term::Run(Expr::Const(Const::Bool(value)), _) => Some(value.to_string()),
            _ => None,
        }
    }

    /// Evaluates arguments in order. A list of known length with `...` gives its items.
    pub(super) fn arguments(&mut self, scope: Scope, exprs: &'a [ast::Expr]) -> Result<Vec<Argument<'a>>> {
        let mut arguments = Vec::new();
        for expr in exprs {
            let ((inner, spread), span) = (expr.without_spread(), expr.span);
            match self.eval(scope, inner)? {
                Term::List(items) if spread => {
                    arguments.extend(items.into_iter().map(|term| Argument { term, span, spread: false }))
                }
                term if spread && !term.is_list() => {
                    return Err(Error::new(span, format!("`...` needs a list, not {}", term.describe())));
                }
                term => arguments.push(Argument { term, span, spread }),
            }
        }
        Ok(arguments)
    }

    pub(super) fn list(&mut self, items: Vec<Argument<'a>>) -> Result<Term<'a>> {
        let Some(Kind::List(item)) =
            items.iter().find(|item| item.spread).and_then(|item| item.term.kind()).cloned()
        else {
            return Ok(Term::List(items.into_iter().map(|item| item.term).collect()));
        };
        Ok(Term::Run(self.joined(items, &item)?, Kind::List(item)))
    }

    /// One run-time list of the items.
    pub(super) fn joined(&mut self, items: Vec<Argument<'a>>, kind: &Kind) -> Result<Expr> {
        let mut parts = Vec::new();
        for Argument { term, span, spread } in items {
            if spread {
                parts.push(self.coerce(term, &kind.clone().list(), span)?);
                continue;
            }
            let item = self.coerce(term, kind, span)?;
            match parts.last_mut() {
                Some(Expr::Call(Function::List, items)) => items.push(item),
                _ => parts.push(Expr::call(Function::List, [item])),
            }
        }
        Ok(if parts.len() > 1 {
            Expr::Call(Function::Concat, parts)
        } else {
            parts.pop().unwrap_or(Expr::call(Function::List, []))
        })
    }

    /// Exactly `count` arguments, of which one run-time list may give any number.
    pub(super) fn flatten(
        &mut self,
        mut arguments: Vec<Argument<'a>>,
        count: usize,
    ) -> Option<Vec<Argument<'a>>> {
        if let Some(at) = arguments.iter().position(|argument| argument.spread) {
            let Argument { term: Term::Run(list, Kind::List(item)), span, .. } = arguments.remove(at) else {
                return None;
            };
            let items = self.draft.unpack(list, &item, "item", count.checked_sub(arguments.len())?, None);
            arguments.splice(at..at, items.into_iter().map(|term| Argument { term, span, spread: false }));
        }
        (arguments.len() == count && arguments.iter().all(|argument| !argument.spread)).then_some(arguments)
    }

    pub(super) fn item(&mut self, list: Term<'a>, index: Term<'a>, span: Span) -> Result<Term<'a>> {
        if let (Term::List(items), Some(&Const::Int(index))) = (&list, index.as_const()) {
            let item = usize::try_from(index).ok().and_then(|index| items.get(index));
            return item
                .cloned()
                .ok_or_else(|| Error::new(span, format!("there is no item {index} in {}", list.describe())));
        }
        let (list, item) = self.any_list(list, span)?;
        let index = self.coerce(index, &Kind::Int, span)?;
        Ok(self.draft.computed("item", Expr::call(Function::At, [list, index]), item))
    }

    fn with_type(&mut self, term: Term<'a>, ty: Expr, span: Span) -> Result<Term<'a>> {
        let value = self.value(term, span)?;
        self.draft.hints.add_written(value, ty);
        Ok(self.draft.term(value))
    }

    fn block(&mut self, outer: Scope, statements: &'a [Statement]) -> Result<Term<'a>> {
        let (mut scope, mut last) = (self.scopes.child(Some(outer)), Term::NOTHING);
        for statement in statements {
            if let Statement::Expr(expr) = statement {
                last = self.eval(scope, expr)?;
                continue;
            }
            last = Term::NOTHING;
            for (name, mut term, span) in self.statement(scope, statement)? {
                if let Some(ty) = &name.ty {
                    let ty = self.eval_as(scope, ty, &Kind::Type)?;
                    term = self.with_type(term, ty, span)?;
                }
                // A closure that was made earlier must go on seeing the old meaning.
                if self.scopes.find(scope, &name.name.text).is_some() {
                    scope = self.scopes.child(Some(scope));
                }
                self.bind_local(scope, &name.name.text, name.name.span, term);
            }
        }
        Ok(last)
    }

    /// Runs a statement. Gives each name that it binds, with its term and where that is written.
    pub(super) fn statement(
        &mut self,
        scope: Scope,
        statement: &'a Statement,
    ) -> Result<Vec<(&'a ast::Parameter, Term<'a>, Span)>> {
        let (names, arguments, span) = match statement {
            Statement::Expr(expr) => return self.eval(scope, expr).map(|_| Vec::new()),
            Statement::Declare(expr) => return self.declare(scope, expr).map(|()| Vec::new()),
            Statement::Match(pattern, expr) => {
                let subject = self.eval(scope, expr)?;
                return self.pattern(At { scope, depth: 0 }, pattern, subject).map(|()| Vec::new());
            }
            Statement::Let(name, expr) => {
                let argument = Argument { term: self.eval(scope, expr)?, span: expr.span, spread: false };
                (std::slice::from_ref(name), vec![argument], expr.span)
            }
            Statement::Unpack(names, expr) => {
                let term = self.eval(scope, expr)?;
                (&names[..], self.items(term, expr.span)?, expr.span)
            }
        };
        let terms = self
            .distribute(names, arguments)
            .ok_or_else(|| Error::new(span, format!("expected {} items here", names.len())))??;
        Ok(names.iter().zip(terms).map(|(name, term)| (name, term, span)).collect())
    }

    /// A list as arguments.
    pub(super) fn items(&mut self, list: Term<'a>, span: Span) -> Result<Vec<Argument<'a>>> {
        Ok(match list {
            Term::List(items) => {
                items.into_iter().map(|term| Argument { term, span, spread: false }).collect()
            }
            other => {
                let (list, item) = self.any_list(other, span)?;
                vec![Argument { term: Term::Run(list, item.list()), span, spread: true }]
            }
        })
    }
}

pub(super) fn not(condition: Expr) -> Expr {
    match condition {
        Expr::Const(Const::Bool(value)) => Expr::Const(Const::Bool(!value)),
        Expr::Call(Function::Operator("=="), operands) => Expr::Call(Function::Operator("!="), operands),
        Expr::Call(Function::Not, mut operand) => operand.remove(0),
        other => Expr::call(Function::Not, [other]),
    }
}
