//! A dialect's own types and attributes, which are built from their parameters.

use super::{
    Elaborator,
    builtins::method,
    call::count,
    scope::{Scope, Term},
};
use crate::{
    Error, Span,
    ast::{self, ExprKind},
    error::Result,
    ops::AttrKind,
    parameters::range,
    typed::{Const, Expr, Function, Kind},
};
use downhaul_schema::{Attribute as Parameter, Definition};

/// Stands in for the element of a shaped type, so that its shape can be written and compared.
pub(super) const ANY_ELEMENT: &str = "i1";

/// What is written for one parameter.
#[derive(Clone, Copy)]
pub(super) enum Given<'a> {
    Written(&'a ast::Expr),
    /// It is absent, or at its default.
    LeftOut,
    /// `_`, `_...`, or no angle brackets at all.
    Anything,
}

pub(super) fn is_wildcard(expr: &ast::Expr) -> bool {
    matches!(&expr.kind, ExprKind::Name(name) if name == "_")
}

pub(super) fn kind_of(definition: &Definition) -> Kind {
    if definition.is_type { Kind::Type } else { Kind::ATTR }
}

/// One item for each of the definition's parameters.
pub(super) fn given<'a>(definition: &Definition, written: &'a ast::Instance) -> Result<Vec<Given<'a>>> {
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
    pub(super) fn shape_around(&mut self, shape: &ast::Ident) -> Result<Expr> {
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
                    Some(default) if check_range(parameter, &default, span).is_ok() => {
                        self.stored_parameter(parameter, default, span)?
                    }
                    // The driver fills in a default that is beyond the numbers of rules.
                    _ => Expr::Const(Const::Absent),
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

    pub(super) fn default(&self, parameter: &Parameter) -> Option<Term<'a>> {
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
