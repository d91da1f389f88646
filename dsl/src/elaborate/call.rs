//! Applies a `fn`, a closure, a Rust helper or a matched region.

use super::{
    Elaborator,
    eval::Argument,
    scope::{Binding, Closure, Origin, Scope, Term},
};
use crate::{
    Error, Span, ast,
    error::Result,
    load::is_built_in,
    typed::{Const, Elementwise, Expr, Function, Group, Helper, Kind, Step, Var},
};
use std::sync::Arc;

pub(super) fn count(number: usize, what: &str) -> String {
    format!("{number} {what}{}", if number == 1 { "" } else { "s" })
}

pub(super) fn wrong_count(span: Span, name: &str, wanted: usize, what: &str, found: usize) -> Error {
    Error::new(span, format!("`{name}` takes {}, not {found}", count(wanted, what)))
}

pub(super) fn second_spread(span: Span) -> Error {
    Error::new(span, "only one item of a list can end in `...`")
}

impl<'a> Elaborator<'a> {
    pub(super) fn apply(
        &mut self,
        scope: Scope,
        apply: &'a ast::Apply,
        ty: Option<&'a ast::Expr>,
        span: Span,
    ) -> Result<Term<'a>> {
        let head = &apply.head;
        let callee = self.lookup(scope, &head.text, head.span)?;
        if let Term::Symbol(name) = &callee
            && name.contains('.')
            && name != "target.has"
        {
            let op = self.op(name, head.span)?;
            return self.build(scope, op, apply, ty, false, span);
        }
        if let Some((_, first)) = apply.attributes.first() {
            return Err(Error::new(
                first.span,
                format!("`{}` is no op, so it takes no attributes", head.text),
            ));
        }
        let arguments = self.arguments(scope, &apply.arguments)?;
        self.draft.scope = Some(scope);
        self.call(callee, head, arguments, span)
    }

    /// Applies a function that was given as an argument.
    pub(super) fn invoke(&mut self, function: &Argument<'a>, terms: Vec<Term<'a>>) -> Result<Term<'a>> {
        let span = function.span;
        let arguments = terms.into_iter().map(|term| Argument { term, span, spread: false }).collect();
        let written = self.sources.text(span);
        let text = if written.starts_with('|') { "the closure" } else { written }.to_owned();
        self.deeper(span, |this| {
            this.call(function.term.clone(), &ast::Ident { text, span }, arguments, span)
        })
    }

    fn call(
        &mut self,
        callee: Term<'a>,
        head: &ast::Ident,
        arguments: Vec<Argument<'a>>,
        span: Span,
    ) -> Result<Term<'a>> {
        match callee {
            Term::Closure(closure) => {
                let (parameters, found) = (&closure.function.parameters, arguments.len());
                let terms = self.distribute(parameters, arguments);
                let terms = terms
                    .ok_or_else(|| wrong_count(span, &head.text, parameters.len(), "argument", found))??;
                self.enter(&closure, &head.text, terms, span)
            }
            Term::Helper(helper) => self.helper(helper, arguments, span),
            Term::Run(region, Kind::Region) => {
                self.check_may_build(span)?;
                let arguments = self.joined(arguments, &Kind::Value)?;
                Ok(self.draft.computed(
                    "yielded",
                    Expr::call(Function::Inline, [region, arguments]),
                    Kind::Value.list(),
                ))
            }
            Term::Symbol(name) if !arguments.is_empty() || name == head.text => {
                self.builtin(&name, head.span, arguments, span)
            }
            // A name in brackets.
            term if arguments.is_empty() => Ok(term),
            other => Err(Error::new(
                head.span,
                format!("`{}` is {}, which cannot be applied", head.text, other.describe()),
            )),
        }
    }

    fn helper(&mut self, helper: Arc<Helper>, arguments: Vec<Argument<'a>>, span: Span) -> Result<Term<'a>> {
        let arguments = self.coerce_all(&helper.name, &helper.parameters, arguments, span)?;
        let (name, kind) = (helper.name.clone(), helper.result.clone());
        Ok(self.draft.computed(&name, Expr::Call(Function::Helper(helper), arguments), kind))
    }

    pub(super) fn coerce_all(
        &mut self,
        name: &str,
        kinds: &[Kind],
        arguments: Vec<Argument<'a>>,
        span: Span,
    ) -> Result<Vec<Expr>> {
        let found = arguments.len();
        let arguments = self
            .flatten(arguments, kinds.len())
            .ok_or_else(|| wrong_count(span, name, kinds.len(), "argument", found))?;
        arguments
            .into_iter()
            .zip(kinds)
            .map(|(argument, kind)| self.coerce(argument.term, kind, argument.span))
            .collect()
    }

    /// One term for each parameter, or `None` if the counts do not fit.
    pub(super) fn distribute(
        &mut self,
        parameters: &[ast::Parameter],
        mut arguments: Vec<Argument<'a>>,
    ) -> Option<Result<Vec<Term<'a>>>> {
        let terms = |arguments: Vec<Argument<'a>>| arguments.into_iter().map(|argument| argument.term);
        let Some(at) = parameters.iter().position(|parameter| parameter.spread) else {
            return Some(Ok(terms(self.flatten(arguments, parameters.len())?).collect()));
        };
        if let Some(second) = parameters[at + 1..].iter().find(|parameter| parameter.spread) {
            return Some(Err(second_spread(second.name.span)));
        }
        if let [Argument { term: Term::Run(list, Kind::List(item)), spread: true, .. }] = &arguments[..]
            && parameters.len() > 1
        {
            return Some(Ok(self.draft.unpack(list.clone(), item, "item", parameters.len(), Some(at))));
        }
        let after = arguments
            .split_off((arguments.len() + at + 1).checked_sub(parameters.len()).filter(|&end| end >= at)?);
        let middle = arguments.split_off(at);
        if arguments.iter().chain(&after).any(|argument| argument.spread) {
            return None;
        }
        Some(self.list(middle).map(|middle| terms(arguments).chain([middle]).chain(terms(after)).collect()))
    }

    /// Evaluates the body of a `fn` or closure, and marks its steps so that generated code can have the same call.
    pub(super) fn enter(
        &mut self,
        closure: &Closure<'a>,
        called: &str,
        terms: Vec<Term<'a>>,
        span: Span,
    ) -> Result<Term<'a>> {
        let (caller, function) = (self.draft.frame, closure.function);
        let (name, frame, doc) = match &closure.origin {
            Origin::Named(name, _)
                if self.draft.open_calls.iter().any(|&open| std::ptr::eq(open, function)) =>
            {
                return Err(Error::new(
                    span,
                    format!("`{name}` calls itself, and a `fn` cannot be recursive"),
                ));
            }
            Origin::Named(name, place) => {
                self.draft.frames += 1;
                (name.as_str(), self.draft.frames, self.sources.doc(*place))
            }
            Origin::Frame(frame) => (called, *frame, Vec::new()),
        };
        let is_fn = matches!(closure.origin, Origin::Named(..));
        // Numbers are written into the steps, so no other call could share a function made of them.
        let is_shareable = !terms.iter().any(holds_number);

        let (scope, mut parameters, mut first) = (self.scopes.child(Some(closure.scope)), Vec::new(), None);
        for (parameter, term) in function.parameters.iter().zip(terms) {
            let text = &parameter.name.text;
            let term = match term {
                // As a variable, it lets calls that differ only in a string share one Rust function.
                Term::Run(Expr::Const(Const::Str(string)), _) if is_fn => {
                    let var = self.draft.var(text, Kind::Str);
                    self.draft.variables[var.0].text = Some((frame, string));
                    self.draft.term(var)
                }
                term if is_fn || frame != caller => self.draft.share(text, term),
                term => self.draft.named(text, term),
            };
            term.vars(&mut |var| parameters.push((var, text.clone())));
            first.get_or_insert_with(|| term.clone());
            self.scopes.bind(scope, text, Binding::Term(term));
        }

        // A closure belongs to the code that wrote it, which may well be inside another call of the same `fn`.
        let open_calls = if is_fn { None } else { Some(std::mem::take(&mut self.draft.open_calls)) };
        self.draft.open_calls.push(function);
        let first_inner = Var(self.draft.variables.len());
        self.draft.frame = frame;
        let (result, steps) = self.nested(|this| this.eval(scope, &function.body)).map_err(|error| {
            if is_fn && error.notes.len() < 4 {
                error.note(span, format!("in this call of `{name}`"))
            } else {
                error
            }
        })?;
        self.draft.frame = caller;
        self.draft.open_calls.pop();
        if let Some(open_calls) = open_calls {
            self.draft.open_calls = open_calls;
        }
        let is_its_own = |inner: &Closure| matches!(inner.origin, Origin::Frame(written) if written >= frame);
        if is_fn && holds_closure(&result, &is_its_own) {
            return Err(Error::new(span, format!("`{name}` returns a closure, which a `fn` cannot do")));
        }

        let mut outputs = Vec::new();
        result.vars(&mut |var| {
            if var >= first_inner && self.draft.variables[var.0].text.is_none() && !outputs.contains(&var) {
                outputs.push(var);
            }
        });
        let worth_a_function = steps.iter().filter(|step| !matches!(step, Step::Let(..))).count() > 1
            || steps.iter().any(|step| matches!(step, Step::If { .. } | Step::Loop { .. }));
        let grouped =
            if is_fn { is_shareable && worth_a_function } else { frame != caller && !steps.is_empty() };
        // A closure that was made during the call may use any of its variables, which a Rust function would hide.
        if !grouped || holds_closure(&result, &|inner| inner.scope >= scope) {
            self.draft.steps.extend(steps);
            return Ok(result);
        }
        let elementwise = match self.elementwise(&closure.origin).zip(first) {
            Some((kind, result)) => Some((kind, self.coerce(result, &Kind::Type, span)?)),
            None => None,
        };
        let group = Group { name: name.to_owned(), frame, doc, parameters, steps, outputs, elementwise };
        self.draft.steps.push(if is_fn { Step::Call(group) } else { Step::Callback(group) });
        Ok(result)
    }

    /// Which of the built-in functions that proofs take as given it is, if any.
    fn elementwise(&self, function: &Origin) -> Option<Elementwise> {
        let (kind, place) = match function {
            Origin::Named(name, place) if name == "pointwise" => (Elementwise::Pointwise, place),
            Origin::Named(name, place) if name == "broadcasting" => (Elementwise::Broadcasting, place),
            _ => return None,
        };
        let files = &self.sources.files;
        let has_its_parts = ["sizes.haul", "numbers.haul"]
            .iter()
            .all(|part| files.iter().any(|file| is_built_in(file, part)));
        (is_built_in(&files[place.file], "pointwise.haul") && has_its_parts).then_some(kind)
    }
}

fn holds_closure(term: &Term, test: &impl Fn(&Closure) -> bool) -> bool {
    match term {
        Term::Closure(closure) => test(closure),
        Term::List(items) => items.iter().any(|item| holds_closure(item, test)),
        _ => false,
    }
}

fn holds_number(term: &Term) -> bool {
    match term {
        Term::List(items) => items.iter().any(holds_number),
        other => matches!(other.as_const(), Some(Const::Int(_) | Const::Float(_))),
    }
}
