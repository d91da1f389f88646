//! The guard of a rule, a legality statement or an op.

use super::{
    Elaborator,
    draft::Purpose,
    scope::{Binding, Closure, Origin, Scope, Term},
    source::At,
};
use crate::{
    Error,
    ast::{self, ExprKind},
    error::Result,
    typed::{Const, Expr, Kind, Step},
};

impl<'a> Elaborator<'a> {
    /// Each part of the guard becomes a test, or a condition on the whole rule if it needs no IR.
    pub(super) fn guard(&mut self, scope: Scope, guard: &'a ast::Expr) -> Result<()> {
        if let ExprKind::Binary("&&", left, right) = &guard.kind {
            return self.guard(scope, left).and_then(|()| self.guard(scope, right));
        } else if let ExprKind::Let(binding) = &guard.kind {
            return self.bind_in_guard(scope, binding);
        }
        let (before, term) = (self.draft.steps.len(), self.eval(scope, guard)?);
        // A call that gives nothing is there for what it requires.
        let is_call = matches!(guard.kind, ExprKind::Apply(_));
        if matches!(&term, Term::List(none) if none.is_empty())
            && (is_call || self.draft.steps.len() > before)
        {
            return Ok(());
        }
        let (condition, text) = (self.coerce(term, &Kind::Bool, guard.span)?, self.guard_text(scope, guard));
        if condition == Expr::Const(Const::Bool(true)) {
        } else if condition.is_setting() && self.draft.purpose != Purpose::Signature {
            self.draft.enabled.push((condition, text));
        } else {
            self.draft.steps.push(Step::Require(condition, format!("`{text}` does not hold")));
        }
        Ok(())
    }

    /// As written, but with the function that a `foreach` name stands for.
    fn guard_text(&self, scope: Scope, guard: &ast::Expr) -> String {
        let text = self.sources.one_line(guard.span);
        let ExprKind::Apply(apply) = &guard.kind else { return text };
        match self.scopes.find(scope, &apply.head.text) {
            Some((
                Binding::Term(
                    Term::Symbol(name) | Term::Closure(Closure { origin: Origin::Named(name, _), .. }),
                ),
                _,
            )) => text.replacen(&apply.head.text, &name, 1),
            _ => text,
        }
    }

    /// The names join those of the source, so the rest of the guard and the result see them.
    fn bind_in_guard(&mut self, scope: Scope, binding: &'a ast::Statement) -> Result<()> {
        for (ast::Parameter { name, ty, .. }, term, _) in self.statement(scope, binding)? {
            if self.scopes.defines(scope, &name.text) {
                let message = format!("`{}` is bound already; to compare with it, use `==`", name.text);
                return Err(Error::new(name.span, message));
            }
            let term = self.draft.named(&name.text, term);
            if name.text != "_" {
                self.bind_local(scope, &name.text, name.span, term.clone());
            }
            ty.iter().try_for_each(|ty| self.match_type(At { scope, depth: 0 }, ty, term.clone()))?;
        }
        Ok(())
    }
}
