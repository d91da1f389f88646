//! The kinds that signatures and helpers state.

use super::{Elaborator, call::second_spread};
use crate::{
    Error, Span,
    ast::{self, KindForm},
    error::Result,
    typed::{Kind, Signature},
};
use std::sync::Arc;

/// The kinds that a helper can take and give.
pub(crate) const PLAIN_KINDS: [(&str, Kind); 9] = [
    ("value", Kind::Value),
    ("type", Kind::Type),
    ("attr", Kind::ATTR),
    ("region", Kind::Region),
    ("op", Kind::Op),
    ("bool", Kind::Bool),
    ("int", Kind::Int),
    ("float", Kind::Float),
    ("string", Kind::Str),
];

impl Elaborator<'_> {
    pub(super) fn signature_of(&self, written: &ast::Signature) -> Result<Arc<Signature>> {
        let (mut parameters, mut spread) = (Vec::new(), None);
        for (kind, spreads) in &written.parameters {
            parameters.push(match &kind.form {
                _ if *spreads && spread.replace(parameters.len()).is_some() => {
                    return Err(second_spread(kind.span));
                }
                _ if *spreads => self.item_kind(kind)?.list(),
                KindForm::Function(signature) => Kind::Function(self.closure_signature(signature)?),
                KindForm::Named(_) | KindForm::List(_) | KindForm::Tuple(_) => self.data_kind(kind)?,
            });
        }
        let results = match &written.result.form {
            KindForm::Tuple(items) => {
                let item = |(kind, spreads): &(ast::Kind, bool)| match spreads {
                    true => {
                        Err(Error::new(kind.span, "a result cannot end in `...`; a list is written `[KIND]`"))
                    }
                    false => self.data_kind(kind),
                };
                items.iter().map(item).collect::<Result<_>>()?
            }
            KindForm::Named(_) | KindForm::List(_) | KindForm::Function(_) => {
                vec![self.data_kind(&written.result)?]
            }
        };
        Ok(Arc::new(Signature { parameters, spread, results }))
    }

    pub(super) fn closure_signature(&self, written: &ast::Signature) -> Result<Arc<Signature>> {
        match written.parameters.iter().find(|(kind, _)| matches!(kind.form, KindForm::Function(_))) {
            Some((inner, _)) => Err(Error::new(inner.span, "a closure cannot take another closure")),
            None => self.signature_of(written),
        }
    }

    fn data_kind(&self, written: &ast::Kind) -> Result<Kind> {
        match &written.form {
            KindForm::Named(name) => self.named_kind(name, written.span),
            KindForm::List(item) => self.item_kind(item).map(Kind::list),
            KindForm::Tuple(_) => Err(Error::new(written.span, "only a result can be a tuple")),
            KindForm::Function(_) => Err(Error::new(written.span, "only a parameter can be a function")),
        }
    }

    fn item_kind(&self, written: &ast::Kind) -> Result<Kind> {
        match &written.form {
            KindForm::Named(name) => self.named_kind(name, written.span),
            KindForm::List(_) | KindForm::Tuple(_) | KindForm::Function(_) => Err(Error::new(
                written.span,
                "the items of a list are of a plain kind, such as `value` or `int`",
            )),
        }
    }

    fn named_kind(&self, name: &str, span: Span) -> Result<Kind> {
        let known = || PLAIN_KINDS.into_iter().chain([("affine", Kind::Affine)]);
        let Some((op, attribute)) = name.rsplit_once('.') else {
            let found = known().find(|(known, _)| *known == name).map(|(_, kind)| kind);
            return found.ok_or_else(|| Error::unknown(span, "kind", name, known().map(|(known, _)| known)));
        };
        let op = self.op(op, span)?;
        let found = op.attributes.iter().find(|known| known.name == attribute).ok_or_else(|| {
            let names = op.attributes.iter().map(|known| &known.name);
            Error::unknown(span, &format!("attribute of `{}`:", op.name), attribute, names)
        })?;
        Ok(Kind::Attr(found.kind.clone()))
    }
}
