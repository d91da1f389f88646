//! A `fn` with a signature: its body, which is elaborated once, and its calls.

use super::{
    Elaborator,
    call::{count, recursive, wrong_count},
    draft::{Draft, Purpose},
    eval::Argument,
    scope::{Binding, Closure, Origin, Scope, Term},
};
use crate::{
    Error, Span, ast,
    error::Result,
    load::{self, is_built_in},
    typed::{
        self, Binder, Body, Callee, Elementwise, Expr, Function, Kind, Signature, Step, Subroutine, Var,
    },
    visit::each_own_part,
};
use std::{collections::HashMap, sync::Arc};

#[derive(Default)]
pub(super) struct Subroutines<'a> {
    /// By definition and scope, since `foreach` defines a `fn` once for each row. `None` while its body is open.
    done: HashMap<(*const ast::Function, Scope), Option<Result<Callee>>>,
    /// Those of the user's files, which are checked whether they are called or not.
    pub defined: Vec<Closure<'a>>,
    /// Whether the functions of built-in files are expanded as if they had no signatures, and whether one was met.
    expands_built_ins: bool,
    met_built_in: bool,
}

impl<'a> Elaborator<'a> {
    /// Runs `action`, and if a call of a built-in file's function may be why it fails, once more with those expanded.
    /// They take whatever their bodies can use, as in the releases where they had no signatures.
    pub(super) fn leniently<T>(&mut self, action: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        self.subroutines.met_built_in = false;
        let strict = action(self);
        if strict.is_ok() || !self.subroutines.met_built_in {
            return strict;
        }
        self.subroutines.expands_built_ins = true;
        let lenient = action(self);
        self.subroutines.expands_built_ins = false;
        lenient.or(strict)
    }

    pub(super) fn check_uncalled(&mut self) {
        for closure in std::mem::take(&mut self.subroutines.defined) {
            self.draft = Draft::default();
            let outcome = self.subroutine(&closure, closure.function.body.span);
            self.report(outcome);
        }
    }

    fn subroutine(&mut self, closure: &Closure<'a>, call: Span) -> Result<Callee> {
        let (Origin::Named(name, span), Some(signature)) = (&closure.origin, &closure.function.signature)
        else {
            unreachable!("only a `fn` has a signature")
        };
        let key = (std::ptr::from_ref(closure.function), closure.scope);
        match self.subroutines.done.get(&key) {
            Some(Some(done)) => return done.clone(),
            Some(None) => return Err(recursive(name, call)),
            None => self.subroutines.done.insert(key, None),
        };
        let own = Draft { purpose: Purpose::Build, nesting: self.draft.nesting, ..Draft::default() };
        let caller = std::mem::replace(&mut self.draft, own);
        let lenient = std::mem::take(&mut self.subroutines.expands_built_ins);
        let done = self.subroutine_body(closure, name, *span, signature);
        (self.draft, self.subroutines.expands_built_ins) = (caller, lenient);
        self.subroutines.done.insert(key, Some(done.clone()));
        done
    }

    fn subroutine_body(
        &mut self,
        closure: &Closure<'a>,
        name: &str,
        span: Span,
        written: &ast::Signature,
    ) -> Result<Callee> {
        let (function, signature) = (closure.function, self.signature_of(written)?);
        let (scope, start) = (self.scopes.child(Some(closure.scope)), self.draft.nesting);
        for (ast::Parameter { name, .. }, kind) in function.parameters.iter().zip(&signature.parameters) {
            if self.scopes.defines(scope, &name.text) {
                return Err(Error::new(name.span, format!("parameter `{}` is listed twice", name.text)));
            }
            let var = self.draft.var(&name.text, kind.clone());
            self.draft.variables[var.0].named = true;
            self.scopes.bind(scope, &name.text, Binding::Term(self.draft.term(var)));
        }
        self.draft.inputs = signature.parameters.len();
        let result = self.eval(scope, &function.body)?;
        let outputs = self.outputs(result, &signature.results, result_span(&function.body))?;

        let results: Vec<_> =
            signature.results.iter().map(|kind| self.draft.var("result", kind.clone())).collect();
        for (&result, output) in results.iter().zip(&outputs) {
            if let (&Expr::Var(value), Kind::Value) = (output, &self.draft.variables[result.0].kind) {
                self.draft.hints.add(result, Expr::type_of(value));
                self.draft.hints.add(value, Expr::type_of(result));
            }
        }
        let parameters = || (0..signature.parameters.len()).map(Var);
        let is_value = |var: &Var| self.draft.variables[var.0].kind == Kind::Value;
        let values: Vec<_> = parameters().chain(results.iter().copied()).filter(is_value).collect();
        let others: Vec<_> = parameters().filter(|var| !is_value(var)).collect();
        let relations = self.draft.hints.relations(&values, &others, &self.ops);
        let dialects = parameters().map(|var| self.draft.hints.dialect_of(var)).collect();
        let Draft { builds, needs_rule, work: size, deepest, .. } = self.draft;
        let routine = self.finish(pack(outputs))?;

        let mut settings = Vec::new();
        each_own_part(&routine.steps, Some(&routine.output), &mut |part| {
            let read = match part {
                Expr::Call(Function::Call(callee), _) => &callee.settings[..],
                _ if part.reads_setting() => std::slice::from_ref(part),
                _ => &[],
            };
            for setting in read {
                if !settings.contains(setting) {
                    settings.push(setting.clone());
                }
            }
        });
        let place = self.places.get(&closure.scope).cloned().unwrap_or_default();
        Ok(Callee(Arc::new(Subroutine {
            name: name.to_owned(),
            doc: self.sources.doc(span),
            span,
            instance: place.instance,
            is_nested: place.is_nested,
            signature,
            routine,
            builds,
            needs_rule,
            settings,
            results,
            relations,
            dialects,
            size,
            depth: deepest.saturating_sub(start),
            elementwise: self.elementwise(name, span),
        })))
    }

    /// What a body gives, as one expression for each of the results. If there are none, it is dropped.
    fn outputs(&mut self, given: Term<'a>, kinds: &[Kind], span: Span) -> Result<Vec<Expr>> {
        let terms = match (given, kinds) {
            (_, []) => Vec::new(),
            (Term::List(items), [Kind::Value]) if items.len() == 1 => items,
            (single, [_]) => vec![single],
            (several, _) => {
                let (items, found) = (self.items(several.clone(), span).ok(), several.describe());
                let wrong =
                    || Error::new(span, format!("expected {}, found {found}", count(kinds.len(), "result")));
                let items = items.and_then(|items| self.flatten(items, kinds.len())).ok_or_else(wrong)?;
                items.into_iter().map(|item| item.term).collect()
            }
        };
        terms.into_iter().zip(kinds).map(|(term, kind)| self.coerce_for_good(term, kind, span)).collect()
    }

    /// Which of the built-in functions that proofs take as given it is, if any.
    fn elementwise(&self, name: &str, place: Span) -> Option<Elementwise> {
        let kind = match name {
            "pointwise" => Elementwise::Pointwise,
            "broadcasting" => Elementwise::Broadcasting,
            _ => return None,
        };
        let files = &self.sources.files;
        let has_its_parts = ["sizes.haul", "numbers.haul"]
            .iter()
            .all(|part| files.iter().any(|file| is_built_in(file, part)));
        (is_built_in(&files[place.file], "pointwise.haul") && has_its_parts).then_some(kind)
    }

    /// `spans` are those of the arguments as they were written.
    pub(super) fn call_declared(
        &mut self,
        closure: &Closure<'a>,
        terms: Vec<Term<'a>>,
        spans: Vec<Span>,
        span: Span,
    ) -> Result<Term<'a>> {
        let callee = self.subroutine(closure, span)?;
        let is_shared = self.origins[callee.span.file] == load::Origin::Shared;
        self.subroutines.met_built_in |= is_shared;
        if !(is_shared && self.subroutines.expands_built_ins) {
            return self.call_subroutine(callee, terms, spans, span);
        }
        // Expanding these would cost the rule its proof.
        if callee.elementwise.is_some()
            && let Ok((result, steps)) =
                self.nested(|this| this.call_subroutine(callee, terms.clone(), spans, span))
        {
            self.draft.steps.extend(steps);
            return Ok(result);
        }
        self.expand_call(closure, terms, span)
    }

    fn call_subroutine(
        &mut self,
        callee: Callee,
        terms: Vec<Term<'a>>,
        spans: Vec<Span>,
        span: Span,
    ) -> Result<Term<'a>> {
        self.reach_depth(callee.depth, span)?;
        self.spend(callee.size, span)?;
        let in_callee = |error: Error| error.note(callee.span, format!("`{}` is defined here", callee.name));
        if callee.builds {
            self.check_may_build(span).map_err(in_callee)?;
        }
        callee
            .needs_rule
            .into_iter()
            .try_for_each(|function| self.need_rule(function, span))
            .map_err(in_callee)?;

        let spans = if spans.len() == terms.len() { spans } else { vec![span; terms.len()] };
        let mut arguments = Vec::new();
        for (index, (term, span)) in terms.into_iter().zip(spans).enumerate() {
            let parameter = &callee.routine.variables[index];
            let argument = self.coerce_for_good(term, &parameter.kind, span)?;
            if let Expr::Var(var) = argument {
                callee.dialects[index].iter().for_each(|dialect| self.draft.hints.used_by(var, dialect));
            }
            arguments.push(argument);
        }
        let takes_closure = callee.signature.parameters.iter().any(|kind| matches!(kind, Kind::Function(_)));
        let is_ordered = callee.builds || callee.needs_rule.is_some() || takes_closure;
        let call = Expr::Call(Function::Call(callee.clone()), arguments.clone());
        let results = self.call_results(&callee.name, call, &callee.signature, is_ordered);

        let actual = |var: Var| match callee.results.iter().position(|&result| result == var) {
            Some(index) => {
                if let Term::Run(result, _) = &results[index] {
                    Some(result.clone())
                } else {
                    None
                }
            }
            None => arguments.get(var.0).cloned(),
        };
        for relation in &callee.relations {
            let Some(Expr::Var(value)) = actual(relation.value) else { continue };
            let ty = relation
                .ty
                .substitute(&mut |part| if let Expr::Var(var) = part { actual(*var) } else { None });
            if relation.is_last_resort {
                self.draft.hints.add_fallback(value, ty);
            } else {
                self.draft.hints.add(value, ty);
            }
        }
        Ok(unpack(results))
    }

    /// Calls a closure of known kinds: a parameter of the enclosing `fn`, or one that states them.
    pub(super) fn call_parameter(
        &mut self,
        closure: Expr,
        signature: Arc<Signature>,
        head: &ast::Ident,
        arguments: Vec<Argument<'a>>,
        span: Span,
    ) -> Result<Term<'a>> {
        let (wanted, found) = (signature.parameters.len(), arguments.len());
        let terms = self.distribute_among(wanted, signature.spread, arguments);
        let terms = terms.ok_or_else(|| wrong_count(span, &head.text, wanted, "argument", found))??;
        let mut arguments = vec![closure];
        for (term, kind) in terms.into_iter().zip(&signature.parameters) {
            arguments.push(self.coerce_for_good(term, kind, span)?);
        }
        let call = Expr::Call(Function::Invoke(signature.clone()), arguments);
        Ok(unpack(self.call_results(&head.text, call, &signature, true)))
    }

    /// A call that `is_ordered` may build, and so happens here and once.
    fn call_results(
        &mut self,
        name: &str,
        call: Expr,
        signature: &Signature,
        is_ordered: bool,
    ) -> Vec<Term<'a>> {
        let vars = match &signature.results[..] {
            [kind] if !is_ordered => return vec![self.draft.computed(name, call, kind.clone())],
            [kind] => vec![self.draft.store(name, call, kind.clone())],
            [] => {
                self.draft.steps.push(Step::Check(call));
                Vec::new()
            }
            kinds => {
                let vars: Vec<_> = kinds.iter().map(|kind| self.draft.var(name, kind.clone())).collect();
                self.draft.steps.push(Step::Unpack(Binder { vars: vars.clone(), spread: None }, call));
                vars
            }
        };
        vars.into_iter().map(|var| self.draft.term(var)).collect()
    }

    /// A closure that states its kinds is elaborated here, once, and not at each call.
    pub(super) fn declared_closure(
        &mut self,
        scope: Scope,
        function: &'a ast::Function,
        span: Span,
    ) -> Result<Term<'a>> {
        let signature =
            self.closure_signature(function.signature.as_ref().expect("the caller has looked"))?;
        let closure = self.closure(
            Term::Closure(Closure { function, scope, origin: Origin::Anonymous }),
            &signature,
            span,
        )?;
        Ok(Term::Run(closure, Kind::Function(signature)))
    }

    /// Anything that can be called, as the closure that a parameter takes.
    pub(super) fn closure(
        &mut self,
        function: Term<'a>,
        signature: &Arc<Signature>,
        span: Span,
    ) -> Result<Expr> {
        if matches!(&function, Term::List(_))
            || function.kind().is_some_and(|kind| !matches!(kind, Kind::Function(_) | Kind::Region))
        {
            return Err(self.mismatch(&function, "a function", span));
        }
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for (index, kind) in signature.parameters.iter().enumerate() {
            let spread = signature.spread == Some(index);
            let var = self.draft.var(if spread { "elements" } else { "argument" }, kind.clone());
            parameters.push(var);
            arguments.push(Argument { term: self.draft.term(var), span, spread });
        }
        let (outputs, steps) = self.nested(|this| {
            let result = this.invoke_with(&Argument { term: function, span, spread: false }, arguments)?;
            this.outputs(result, &signature.results, span)
        })?;
        let closure = self.draft.var("closure", Kind::Function(signature.clone()));
        let body = Body { steps, outputs: vec![pack(outputs)] };
        self.draft.steps.push(Step::Closure(typed::Closure { closure, parameters, body, span }));
        Ok(Expr::Var(closure))
    }
}

/// One result as it is, and any other number as a list.
fn pack(mut results: Vec<Expr>) -> Expr {
    if results.len() == 1 { results.remove(0) } else { Expr::Call(Function::Tuple, results) }
}

fn unpack(mut results: Vec<Term>) -> Term {
    if results.len() == 1 { results.remove(0) } else { Term::List(results) }
}

/// The last expression of a block, which is what gives its value.
fn result_span(body: &ast::Expr) -> Span {
    match &body.kind {
        ast::ExprKind::Block(statements) => match statements.last() {
            Some(ast::Statement::Expr(last)) => result_span(last),
            _ => body.span,
        },
        _ => body.span,
    }
}
