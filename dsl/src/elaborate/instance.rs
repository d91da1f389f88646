//! A dialect's own types and attributes, which are matched and built by their parameters.

use super::{
    Elaborator,
    builtins::method,
    call::count,
    coerce::content,
    scope::{Binding, Scope, Term},
    source::At,
};
use crate::{
    Error, Span,
    ast::{self, ExprKind},
    error::Result,
    ops::AttrKind,
    parameters::range,
    typed::{Const, Expr, Function, Kind, Step},
};
use downhaul_schema::{Attribute as Parameter, Definition};

/// Stands in for the element of a shaped type, so that its shape can be written and compared.
const ANY_ELEMENT: &str = "i1";

/// What is written for one parameter.
#[derive(Clone, Copy)]
enum Given<'a> {
    Written(&'a ast::Expr),
    /// It is absent, or at its default.
    LeftOut,
    /// `_`, `_...`, or no angle brackets at all.
    Anything,
}

fn is_wildcard(expr: &ast::Expr) -> bool {
    matches!(&expr.kind, ExprKind::Name(name) if name == "_")
}

fn kind_of(definition: &Definition) -> Kind {
    if definition.is_type { Kind::Type } else { Kind::ATTR }
}

/// One item for each of the definition's parameters.
fn given<'a>(definition: &Definition, written: &'a ast::Instance) -> Result<Vec<Given<'a>>> {
    let (parameters, title) = (definition.parameters, &written.name);
    let Some(list) = &written.parameters else { return Ok(vec![Given::Anything; parameters.len()]) };
    if definition.syntax.is_none() {
        let message = format!(
            "only C++ knows the syntax of `{0}`, so rules cannot reach its parameters; match a bare `{0}`, or write it whole as text in `{1}(\"…\")`",
            title.text,
            if definition.is_type { "type" } else { "attr" }
        );
        return Err(Error::new(title.span, message));
    }
    let names = || parameters.iter().map(|parameter| parameter.name);
    let listed = || names().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    let (mut found, mut others) = (vec![None; parameters.len()], Given::LeftOut);
    for (position, (name, value)) in list.iter().enumerate() {
        let index = match (name, value.without_spread()) {
            (None, (inner, true)) if is_wildcard(inner) => {
                others = Given::Anything;
                continue;
            }
            (_, (_, true)) => {
                return Err(Error::new(value.span, "only `_...` can stand for several parameters"));
            }
            (Some(name), _) => names().position(|known| known == name.text).ok_or_else(|| {
                Error::unknown(name.span, &format!("parameter of `{}`:", title.text), &name.text, names())
            })?,
            (None, _) if position < parameters.len() => position,
            (None, _) => {
                let names = if parameters.is_empty() { String::new() } else { format!(": {}", listed()) };
                let message = format!("`{}` has {}{names}", title.text, count(parameters.len(), "parameter"));
                return Err(Error::new(value.span, message));
            }
        };
        let item = if is_wildcard(value) { Given::Anything } else { Given::Written(value) };
        if found[index].replace(item).is_some() {
            return Err(Error::new(
                value.span,
                format!("parameter `{}` is given twice", parameters[index].name),
            ));
        }
    }
    let complete = |(found, parameter): (Option<Given<'a>>, &Parameter)| match found.unwrap_or(others) {
        Given::LeftOut if !parameter.may_be_left_out() => Err(Error::new(
            title.span,
            format!("`{}` needs its parameter `{}`; it has {}", title.text, parameter.name, listed()),
        )),
        item => Ok(item),
    };
    found.into_iter().zip(parameters).map(complete).collect()
}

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
    pub(super) fn definition_of(&mut self, written: &ast::Instance) -> Result<&'static Definition> {
        let ast::Ident { text, span } = &written.name;
        let definition = self.ops.definition(text).ok_or_else(|| {
            let (what, as_text) =
                if text.starts_with('!') { ("type", "type") } else { ("attribute", "attr") };
            let known = self.ops.definitions().map(|found| found.name());
            let mut error = Error::unknown(*span, what, text, known.filter(|name| name[..1] == text[..1]));
            error.message +=
                &format!("; one that no included `.td` file defines is written `{as_text}(\"…\")`");
            error
        })?;
        if written.shape.is_some() && !definition.is_type {
            return Err(Error::new(
                *span,
                format!("`{text}` is an attribute, so it cannot be an element type"),
            ));
        } else if !self.named_definitions.contains(&definition) {
            self.named_definitions.push(definition);
        }
        Ok(definition)
    }

    /// The shaped type that is written around an instance, with another element.
    fn shape_around(&mut self, shape: &ast::Ident) -> Result<Expr> {
        let ty = Term::spelt_type(format!("{}{ANY_ELEMENT}>", shape.text), shape.span)?;
        self.coerce(ty, &Kind::Type, shape.span)
    }

    pub(super) fn instance(
        &mut self,
        scope: Scope,
        written: &'a ast::Instance,
        span: Span,
    ) -> Result<Term<'a>> {
        let definition = self.definition_of(written)?;
        let given = given(definition, written)?;
        if let (Some(cases), &[Given::Written(case)]) = (self.ops.enumeration_in(definition), &given[..]) {
            let kind = Kind::Attr(AttrKind::Enum(cases));
            return Ok(Term::Run(self.eval_as(scope, case, &kind)?, kind));
        }
        let mut arguments = Vec::new();
        for (parameter, item) in definition.parameters.iter().zip(given) {
            arguments.push(match item {
                Given::Written(value) => {
                    let term = self.eval(scope, value)?;
                    self.stored_parameter(parameter, term, value.span)?
                }
                Given::Anything if !parameter.may_be_left_out() || written.parameters.is_some() => {
                    let message = format!(
                        "to build `{}`, its parameter `{}` needs a value",
                        written.name.text, parameter.name
                    );
                    return Err(Error::new(span, message));
                }
                Given::LeftOut | Given::Anything => match self.default(parameter) {
                    Some(default) => self.stored_parameter(parameter, default, span)?,
                    None => Expr::Const(Const::Absent),
                },
            });
        }
        let made = match (definition.syntax, definition.is_type) {
            (Some(_), _) => Expr::Call(Function::Instantiate(definition), arguments),
            (None, true) => Expr::Const(Const::Type(definition.name())),
            (None, false) => Expr::Const(Const::Attr(definition.name())),
        };
        Ok(match &written.shape {
            Some(shape) => Term::Run(method("with_elem", [self.shape_around(shape)?, made]), Kind::Type),
            None => Term::Run(made, kind_of(definition)),
        })
    }

    fn default(&self, parameter: &Parameter) -> Option<Term<'a>> {
        let text = parameter.default?;
        let number = text.split(' ').next().and_then(|number| number.parse().ok());
        Some(match (self.ops.parameter_kind(parameter.kind), number) {
            (AttrKind::Int(_), Some(number)) => Term::int(number),
            (AttrKind::Bool, _) => Term::bool(text == "true"),
            (AttrKind::Str, _) => Term::constant(Const::Str(text.trim_matches('"').to_owned()), Kind::Str),
            _ => Term::constant(Const::Attr(text.to_owned()), Kind::ATTR),
        })
    }

    /// The attribute in which the parameter holds the term.
    fn stored_parameter(&mut self, parameter: &Parameter, term: Term<'a>, span: Span) -> Result<Expr> {
        check_range(parameter, &term, span)?;
        let (Some(item), true) = (self.ops.item_kind(parameter.kind), term.is_list()) else {
            let kind = self.ops.parameter_kind(parameter.kind);
            // A number of no stated type, such as a constant's, is stored at the parameter's.
            let term = match (&kind, term) {
                (AttrKind::Int(_) | AttrKind::Float(_), any @ Term::Run(_, Kind::Attr(AttrKind::Other)))
                    if any.as_const().is_none() =>
                {
                    let held = if matches!(kind, AttrKind::Int(_)) { Kind::Int } else { Kind::Float };
                    Term::Run(self.coerce(any, &held, span)?, held)
                }
                (_, term) => term,
            };
            return self.coerce(term, &Kind::Attr(kind), span);
        };
        let store = |this: &mut Self, mut items: Vec<Term<'a>>| {
            Ok(Term::Run(this.coerce(items.remove(0), &Kind::Attr(item.clone()), span)?, Kind::ATTR))
        };
        let items = self.map_with(vec![term], store, span, span)?;
        Ok(Expr::call(Function::Array, [self.coerce(items, &Kind::ATTR.list(), span)?]))
    }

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

fn check_range(parameter: &Parameter, term: &Term, span: Span) -> Result<()> {
    let (least, greatest) = range(parameter.kind);
    match (term.as_const(), parameter.kind) {
        (Some(&Const::Int(number)), downhaul_schema::AttrKind::Integer(..))
            if !(least..=greatest).contains(&number) =>
        {
            let name = parameter.name;
            Err(Error::new(span, format!("the parameter `{name}` holds {least} to {greatest}, not {number}")))
        }
        _ => Ok(()),
    }
}
