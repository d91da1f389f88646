//! A list of integers takes the encoding of its place: `array<…>`, `dense<…>`, `[…]`, or a constant's value.

use super::{Elaborator, builtins::method, coerce::holds_ints, scope::Term};
use crate::{
    Span,
    error::Result,
    ops::{AttrKind, IntsEncoding, Law, OpDef, is_constant},
    typed::{Const, Expr, Function, Kind},
};

const ENCODINGS: [(IntsEncoding, &str); 4] = [
    (IntsEncoding::I64Array, "as i64 array"),
    (IntsEncoding::I32Array, "as i32 array"),
    (IntsEncoding::List, "as i64 list"),
    (IntsEncoding::Tensor, "as i64 tensor"),
];

/// An attribute of any encoding, in this one. Fails for the text of what is no list of integers.
pub(super) fn recoded(attr: Expr, wanted: IntsEncoding) -> std::result::Result<Expr, String> {
    match &attr {
        Expr::Const(Const::Attr(text)) => match AttrKind::Ints(wanted).check_text(text) {
            Ok(()) => return Ok(attr),
            Err(_) if ENCODINGS.iter().any(|&(other, _)| AttrKind::Ints(other).check_text(text).is_ok()) => {}
            Err(problem) => return Err(problem),
        },
        Expr::Call(Function::IfElse, parts) => {
            let [then, otherwise] = [1, 2].map(|at| recoded(parts[at].clone(), wanted));
            return Ok(Expr::call(Function::IfElse, [parts[0].clone(), then?, otherwise?]));
        }
        Expr::Const(_) => return Ok(attr),
        Expr::Var(_) | Expr::Call(..) => {}
    }
    let (_, name) = ENCODINGS.into_iter().find(|&(known, _)| known == wanted).expect("each is listed");
    Ok(method(name, [attr]))
}

/// Whether the op is a constant whose attribute can be no list, because it has the type of the result.
fn holds_elements(def: &OpDef) -> bool {
    is_constant(def)
        && (def.laws.contains(&Law::Holds(0)) || ["stablehlo", "mhlo", "tosa"].contains(&def.dialect()))
}

impl<'a> Elaborator<'a> {
    /// The value of a constant op and its type, if it is given as a list of integers. The default is a tensor of i64.
    pub(super) fn integer_elements(
        &mut self,
        def: &OpDef,
        value: &Term<'a>,
        ty: Option<&Term<'a>>,
        span: Span,
    ) -> Result<Option<[Expr; 2]>> {
        let is_list = match value {
            Term::List(items) => items.iter().all(|item| item.kind() == Some(&Kind::Int)),
            Term::Run(_, Kind::Attr(AttrKind::Ints(IntsEncoding::Tensor))) => ty.is_some(),
            other => holds_ints(other),
        };
        if !(is_list && holds_elements(def)) {
            return Ok(None);
        }
        let numbers = Term::Run(self.coerce(value.clone(), &Kind::Int.list(), span)?, Kind::Int.list());
        let numbers = self.draft.share("numbers", numbers);
        let numbers = self.coerce(numbers, &Kind::Int.list(), span)?;
        let ty = match ty {
            Some(written) => self.item(written.clone(), Term::int(0), span)?,
            None => {
                let shape = Expr::call(Function::List, [Expr::call(Function::Length, [numbers.clone()])]);
                Term::Run(method("tensor", [Expr::Const(Const::Type("i64".to_owned())), shape]), Kind::Type)
            }
        };
        let ty = self.draft.share("type", ty);
        let ty = self.coerce(ty, &Kind::Type, span)?;
        Ok(Some([method("integer elements", [numbers, ty.clone()]), ty]))
    }

    /// The lists among a matched op's other attributes that a new op has in another encoding.
    pub(super) fn recoded_entries(&self, dictionary: &Expr, def: &OpDef) -> Vec<(String, Expr)> {
        let Expr::Var(var) = dictionary else { return Vec::new() };
        let entries = self.draft.lists_among.get(var).into_iter().flatten();
        let recode = |(name, encoding): &(String, IntsEncoding)| {
            let found = def.attributes.iter().find(|attribute| attribute.name == *name)?;
            let AttrKind::Ints(wanted) = found.kind else { return None };
            let entry = method("entry", [dictionary.clone(), Expr::Const(Const::Str(name.clone()))]);
            Some((name.clone(), recoded(entry, wanted).ok().filter(|_| wanted != *encoding)?))
        };
        entries.filter_map(recode).collect()
    }
}
