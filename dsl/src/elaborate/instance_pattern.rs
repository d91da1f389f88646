//! A dialect's own type or attribute as a pattern, or as a test.

use super::{
    Elaborator,
    builtins::method,
    coerce::content,
    instance::{ANY_ELEMENT, Given, given, is_wildcard, kind_of},
    scope::{Binding, Scope, Term},
    source::At,
};
use crate::{
    Error, Span,
    ast::{self, ExprKind},
    error::Result,
    ops::AttrKind,
    typed::{Const, Expr, Function, Kind, Step},
};
use downhaul_schema::Definition;

/// Whether it leaves a parameter open, so that it stands for many types or attributes.
fn is_open(written: &ast::Instance) -> bool {
    let leaves_open = |value: &ast::Expr| match &value.kind {
        ExprKind::Instance(inner) => is_open(inner),
        _ => is_wildcard(value.without_spread().0),
    };
    written.parameters.as_ref().is_none_or(|list| list.iter().any(|(_, value)| leaves_open(value)))
}

/// The type or attribute with open parameters that the expression is.
pub(super) fn open_instance(expr: &ast::Expr) -> Option<&ast::Instance> {
    if let ExprKind::Instance(written) = &expr.kind { is_open(written).then_some(written) } else { None }
}

impl<'a> Elaborator<'a> {
    /// What a parameter holds. One that may be absent stays an attribute, unless a pattern `needs_content`.
    fn parameter(
        &mut self,
        (definition, index): (&'static Definition, usize),
        of: &Expr,
        needs_content: bool,
        span: Span,
    ) -> Result<Term<'a>> {
        let parameter = &definition.parameters[index];
        let stored = Expr::call(Function::Parameter(definition, index), [of.clone()]);
        let kind = self.ops.parameter_kind(parameter.kind);
        if parameter.optional && !needs_content {
            return Ok(Term::Run(stored, Kind::Attr(kind)));
        }
        let Some(item) = self.ops.item_kind(parameter.kind) else {
            return self.content_of(stored, kind, span);
        };
        let read = |this: &mut Self, mut items: Vec<Term<'a>>| {
            let stored = this.coerce(items.remove(0), &Kind::ATTR, span)?;
            this.content_of(stored, item.clone(), span)
        };
        let items = Term::Run(method("items", [stored]), Kind::ATTR.list());
        match item {
            AttrKind::Other | AttrKind::Ints(_) => Ok(items),
            _ => self.map_with(vec![items], read, span, span),
        }
    }

    fn content_of(&mut self, stored: Expr, kind: AttrKind, span: Span) -> Result<Term<'a>> {
        // Floats are compared as attributes, so that the two zeros differ.
        let held = content(&kind).filter(|held| *held != Kind::Float);
        let attribute = Term::Run(stored, Kind::Attr(kind));
        held.map_or(Ok(attribute.clone()), |held| Ok(Term::Run(self.coerce(attribute, &held, span)?, held)))
    }

    /// The part of the subject that is to be an instance, and the tests that it is one, the shape's first.
    fn instance_tests(
        &mut self,
        definition: &'static Definition,
        written: &ast::Instance,
        subject: Term<'a>,
    ) -> Result<(Expr, Vec<Expr>)> {
        let span = written.name.span;
        if !definition.is_type
            && !matches!(subject.kind(), Some(Kind::Attr(AttrKind::Other | AttrKind::Enum(_))))
        {
            let found = subject.describe();
            let found = if found == Kind::ATTR.to_string() { "an attribute of another kind" } else { &found };
            return Err(Error::new(span, format!("`{}` cannot match {found}", written.name.text)));
        }
        let (mut whole, mut tests) = (self.coerce(subject, &kind_of(definition), span)?, Vec::new());
        if let Some(shape) = &written.shape {
            let any_element = Expr::Const(Const::Type(ANY_ELEMENT.to_owned()));
            let shapes = [method("with_elem", [whole.clone(), any_element]), self.shape_around(shape)?];
            tests.push(Expr::call(Function::Operator("=="), shapes));
            whole = method("elem", [whole]);
        }
        tests.push(Expr::call(Function::IsInstance(definition), [whole.clone()]));
        Ok((whole, tests))
    }

    /// The test that a parameter which a pattern leaves out is absent, or at its default.
    fn is_left_out(&mut self, place: (&'static Definition, usize), of: &Expr, span: Span) -> Result<Expr> {
        let found = self.parameter(place, of, false, span)?;
        match self.default(&place.0.parameters[place.1]) {
            Some(default) if !found.is_list() => self.equal((found, span), (default, span)),
            default => {
                let stored = Expr::call(Function::Parameter(place.0, place.1), [of.clone()]);
                let default =
                    default.and_then(|default| default.as_const().cloned()).unwrap_or(Const::Absent);
                Ok(Expr::call(Function::Operator("=="), [stored, Expr::Const(default)]))
            }
        }
    }

    pub(super) fn match_instance(
        &mut self,
        at: At,
        written: &'a ast::Instance,
        subject: Term<'a>,
        span: Span,
    ) -> Result<()> {
        let definition = self.definition_of(written)?;
        let given = given(definition, written)?;
        if let (Some(cases), &[Given::Written(case)]) = (self.ops.enumeration_in(definition), &given[..])
            && subject.kind() == Some(&Kind::Attr(AttrKind::Enum(cases)))
        {
            return self.pattern(at, case, subject);
        }
        let subject = self.draft.share(definition.mnemonic, subject);
        let (whole, tests) = self.instance_tests(definition, written, subject)?;
        let what = if definition.is_type { "a type" } else { "an attribute" };
        let reason = format!("{what} is not `{}`", self.sources.one_line(span));
        self.draft.steps.extend(tests.into_iter().map(|test| Step::Require(test, reason.clone())));
        for (index, item) in given.into_iter().enumerate() {
            let (place, name) = ((definition, index), definition.parameters[index].name);
            match item {
                Given::Anything => {}
                Given::LeftOut => {
                    let test = self.is_left_out(place, &whole, span)?;
                    self.draft.steps.push(Step::Require(test, reason.clone()));
                }
                Given::Written(pattern) => {
                    let is_variable = matches!(&pattern.kind, ExprKind::Name(name) if name.starts_with('$'));
                    let found = self.parameter(place, &whole, !is_variable, pattern.span)?;
                    let before = self.draft.steps.len();
                    self.pattern(at, pattern, found)?;
                    if let [Step::Require(_, reason)] = &mut self.draft.steps[before..]
                        && !matches!(pattern.kind, ExprKind::Instance(_))
                    {
                        let wanted = self.sources.one_line(pattern.span);
                        *reason = format!("the `{name}` of a `{}` is not `{wanted}`", written.name.text);
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether the subject is one of the types or attributes that an open instance stands for. It binds nothing.
    pub(super) fn is_among(
        &mut self,
        scope: Scope,
        written: &'a ast::Instance,
        subject: Term<'a>,
    ) -> Result<Expr> {
        let (definition, span) = (self.definition_of(written)?, written.name.span);
        let subject = self.draft.share(definition.mnemonic, subject);
        let (whole, mut tests) = self.instance_tests(definition, written, subject)?;
        let (more, steps) = self.nested(|this| {
            let mut more = Vec::new();
            for (index, item) in given(definition, written)?.into_iter().enumerate() {
                let (place, parameter) = ((definition, index), &definition.parameters[index]);
                let value = match item {
                    Given::Anything => continue,
                    Given::LeftOut => {
                        more.push(this.is_left_out(place, &whole, span)?);
                        continue;
                    }
                    Given::Written(value) => value,
                };
                let stored = Expr::call(Function::Parameter(definition, index), [whole.clone()]);
                more.extend(parameter.optional.then(|| method("present", [stored])));
                let (test, steps) = this.nested(|this| {
                    let found = this.parameter(place, &whole, true, value.span)?;
                    match open_instance(value) {
                        Some(inner) => this.deeper(value.span, |this| this.is_among(scope, inner, found)),
                        None => {
                            let wanted = this.eval(scope, value)?;
                            this.equal((found, value.span), (wanted, value.span))
                        }
                    }
                })?;
                let so_far = this.provided(std::mem::take(&mut more), test, steps, span)?;
                more.push(so_far);
            }
            Ok(more)
        })?;
        match more.into_iter().reduce(both) {
            Some(test) => self.provided(tests, test, steps, span),
            None => Ok(tests.drain(..).reduce(both).unwrap_or(Expr::Const(Const::Bool(true)))),
        }
    }

    /// The conjunction of some conditions and a test, whose steps run only if those hold.
    fn provided(&mut self, conditions: Vec<Expr>, test: Expr, steps: Vec<Step>, span: Span) -> Result<Expr> {
        let Some(condition) = conditions.into_iter().reduce(both) else {
            self.draft.steps.extend(steps);
            return Ok(test);
        };
        if steps.is_empty() {
            return Ok(both(condition, test));
        }
        let branches = [(Term::Run(test, Kind::Bool), steps), (Term::bool(false), Vec::new())];
        let chosen = self.choose(condition, branches, span)?;
        self.coerce(chosen, &Kind::Bool, span)
    }

    /// If the pattern calls a `fn` whose body is an instance: that body, and a scope in which its parameters are the
    /// call's patterns.
    pub(super) fn instance_behind(
        &mut self,
        scope: Scope,
        apply: &'a ast::Apply,
    ) -> Option<(&'a ast::Expr, Scope)> {
        let (Binding::Function(function, _, outer), _) = self.scopes.find(scope, &apply.head.text)? else {
            return None;
        };
        if !matches!(function.body.kind, ExprKind::Instance(_))
            || function.signature.is_some()
            || function.parameters.len() != apply.arguments.len()
        {
            return None;
        }
        let body = self.scopes.child(Some(outer));
        for (parameter, argument) in function.parameters.iter().zip(&apply.arguments) {
            self.scopes.bind(body, &parameter.name.text, Binding::Lazy(argument, scope));
        }
        Some((&function.body, body))
    }
}

fn both(a: Expr, b: Expr) -> Expr {
    Expr::call(Function::Operator("&&"), [a, b])
}
