//! Flags as sets, and a choice between names whose enum is not known yet.

use super::{Elaborator, scope::Term};
use crate::{
    Error, Span,
    error::Result,
    ops::AttrKind,
    typed::{Expr, Function, Kind, SetOperator},
};

/// Whether it consists of names, so that only its place can say what kind it has.
pub(super) fn is_names(term: &Term) -> bool {
    match term {
        Term::Symbol(_) | Term::Either(..) => true,
        Term::List(items) => !items.is_empty() && items.iter().all(|item| matches!(item, Term::Symbol(_))),
        Term::Run(..) | Term::Closure(_) | Term::Helper(_) => false,
    }
}

impl<'a> Elaborator<'a> {
    /// `&`, `|` or `-`, if one side is flags. The result is of the first such side's enum.
    pub(super) fn flag_arithmetic(
        &mut self,
        operator: &str,
        sides: [&Term<'a>; 2],
        span: Span,
    ) -> Result<Option<Term<'a>>> {
        let definition = sides.iter().find_map(|side| match side.kind() {
            Some(Kind::Attr(AttrKind::Enum(definition))) if definition.flags => Some(definition.clone()),
            _ => None,
        });
        let Some(definition) = definition else { return Ok(None) };
        let operator = match operator {
            "&" => SetOperator::Intersection,
            "|" => SetOperator::Union,
            "-" => SetOperator::Difference,
            _ => {
                return Err(Error::new(
                    span,
                    format!("flags are combined by `&`, `|` and `-`, not `{operator}`"),
                ));
            }
        };
        let kind = Kind::Attr(AttrKind::Enum(definition.clone()));
        let [a, b] = sides.map(|side| self.coerce(side.clone(), &kind, span));
        Ok(Some(Term::Run(Expr::call(Function::CombineFlags(definition, operator), [a?, b?]), kind)))
    }
}
