//! The signature of a `fn` or a closure.

use super::{Node, R};
use crate::{
    Error,
    ast::{Kind, KindForm, Parameter, Signature},
    error::Result,
};

pub(super) fn signature(written: Node) -> Result<(Vec<Parameter>, Signature)> {
    let (mut parts, mut names, mut parameters) = (written.parts(), Vec::new(), Vec::new());
    while let Some(declared) = parts.take(R::declared) {
        let mut parts = declared.parts();
        let name = parts.next().ident();
        let written = parts.take(R::data_kind).or_else(|| parts.take(R::function_kind)).ok_or_else(|| {
            let message = format!(
                "a function with a result kind needs one for each parameter, as in `{}: value`",
                name.text
            );
            Error::new(name.span, message)
        })?;
        let spread = parts.take(R::spread).is_some();
        parameters.push((kind(written), spread));
        names.push(Parameter { name, ty: None, spread });
    }
    Ok((names, Signature { parameters, result: Box::new(kind(parts.next())) }))
}

fn kind(written: Node) -> Kind {
    let (rule, span, mut parts) = (written.rule(), written.span(), written.parts());
    let first = parts.next();
    let form = match first.rule() {
        _ if rule == R::function_kind => {
            KindForm::Function(Signature { parameters: kinds(first), result: Box::new(kind(parts.next())) })
        }
        R::name => KindForm::Named(first.ident().text),
        R::kinds => KindForm::Tuple(kinds(first)),
        _ => KindForm::List(Box::new(kind(first))),
    };
    Kind { form, span }
}

fn kinds(written: Node) -> Vec<(Kind, bool)> {
    let mut parts = written.parts();
    std::iter::from_fn(|| Some((kind(parts.0.pop_front()?), parts.take(R::spread).is_some()))).collect()
}
