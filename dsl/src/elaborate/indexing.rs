//! Index notation: subscripts, arithmetic on positions, and affine maps.

use super::{
    Elaborator,
    builtins::method,
    eval::Argument,
    scope::{Closure, Term},
};
use crate::{
    Error, Span,
    arithmetic::is_bitwise,
    error::Result,
    ops::AttrKind,
    typed::{Const, Expr, Kind},
};

/// The op that each operator builds on values. Division rounds towards zero, as it does on numbers.
const INDEX_OPS: [(&str, &str); 5] = [
    ("+", "arith.addi"),
    ("-", "arith.subi"),
    ("*", "arith.muli"),
    ("/", "arith.divsi"),
    ("%", "arith.remsi"),
];

fn index_type() -> Expr {
    Expr::Const(Const::Type("index".to_owned()))
}

fn is_sequence(term: &Term) -> bool {
    term.is_list() || matches!(term.kind(), Some(Kind::Attr(AttrKind::Ints(_))))
}

/// Whether arithmetic on it is that of positions rather than of plain numbers.
pub(super) fn is_index_like(term: &Term) -> bool {
    is_sequence(term) || matches!(term.kind(), Some(Kind::Value | Kind::Affine))
}

impl<'a> Elaborator<'a> {
    /// An element of a tensor, an item of a list, or the items at a list of indices.
    pub(super) fn subscript(
        &mut self,
        whole: Term<'a>,
        mut indices: Vec<Argument<'a>>,
        span: Span,
    ) -> Result<Term<'a>> {
        let is_one = matches!(indices[..], [Argument { spread: false, .. }]);
        if whole.kind() == Some(&Kind::Value) {
            let position = if is_one && is_sequence(&indices[0].term) {
                indices.remove(0).term
            } else {
                self.list(indices)?
            };
            return self.element(whole, position, span);
        } else if !is_one {
            return Err(Error::new(span, "a list takes one index, or one list of indices"));
        }
        match indices.remove(0).term {
            several if is_sequence(&several) => {
                let whole = self.draft.share("items", whole);
                self.map_with(
                    vec![several],
                    |this, mut index| this.item(whole.clone(), index.remove(0), span),
                    span,
                    span,
                )
            }
            index => self.item(whole, index, span),
        }
    }

    fn element(&mut self, tensor: Term<'a>, position: Term<'a>, span: Span) -> Result<Term<'a>> {
        let ty = method("elem", [self.coerce(tensor.clone(), &Kind::Type, span)?]);
        let position = match position {
            Term::List(indices) => Term::List(
                indices.into_iter().map(|index| self.index_value(index, span)).collect::<Result<_>>()?,
            ),
            other => Term::Run(self.coerce(other, &Kind::Value.list(), span)?, Kind::Value.list()),
        };
        let operands = [tensor, position].map(|term| Argument { term, span, spread: false });
        self.build_plain("tensor.extract", operands.into(), ty, span)
    }

    /// A value as it is, and an integer as a constant of type `index`.
    pub(super) fn index_value(&mut self, term: Term<'a>, span: Span) -> Result<Term<'a>> {
        if term.kind() == Some(&Kind::Value) {
            return Ok(term);
        }
        let number = Term::Run(self.coerce(term, &Kind::Int, span)?, Kind::Int);
        let value = self.value(number, span)?;
        self.draft.hints.add_written(value, index_type());
        Ok(self.draft.term(value))
    }

    /// Arithmetic on lists, item by item, on values of type `index`, and on affine expressions.
    pub(super) fn index_arithmetic(
        &mut self,
        operator: &'static str,
        a: Term<'a>,
        b: Term<'a>,
        span: Span,
    ) -> Result<Term<'a>> {
        if is_sequence(&a) || is_sequence(&b) {
            let sides =
                [a, b].map(|side| if is_sequence(&side) { side } else { self.draft.share("operand", side) });
            let apply = |this: &mut Self, mut items: Vec<Term<'a>>| {
                let [a, b] =
                    sides.clone().map(|side| if is_sequence(&side) { items.remove(0) } else { side });
                this.deeper(span, |this| this.arithmetic(operator, a, b, span))
            };
            let lists =
                self.side_by_side(sides.iter().filter(|side| is_sequence(side)).cloned().collect(), span)?;
            return self.map_with(lists, apply, span, span);
        }
        if is_bitwise(operator) {
            let message =
                format!("`{operator}` takes integers or flags; `constant_value` gives a constant's number");
            return Err(Error::new(span, message));
        } else if [&a, &b].iter().any(|side| side.kind() == Some(&Kind::Affine)) {
            let sides = [self.coerce(a, &Kind::Affine, span)?, self.coerce(b, &Kind::Affine, span)?];
            return Ok(Term::Run(method(&format!("affine {operator}"), sides), Kind::Affine));
        }
        let (_, op) = INDEX_OPS
            .into_iter()
            .find(|&(known, _)| known == operator)
            .ok_or_else(|| Error::new(span, format!("`{operator}` takes numbers, not values")))?;
        self.check_may_build(span).map_err(|_| {
            Error::new(span, "arithmetic on a value builds an op, which a guard cannot; `constant_value` gives a constant's number")
        })?;
        let sides = [self.index_value(a, span)?, self.index_value(b, span)?];
        self.build_plain(
            op,
            sides.map(|term| Argument { term, span, spread: false }).into(),
            index_type(),
            span,
        )
    }

    /// `affine_map(|i, j| …)`, `affine_map(COUNT, |dimensions| …)` or `affine_map(COUNT, COUNT, |dimensions, symbols| …)`
    pub(super) fn affine_map(&mut self, mut arguments: Vec<Argument<'a>>, span: Span) -> Result<Term<'a>> {
        let function = arguments.pop().filter(|_| arguments.len() <= 2).ok_or_else(|| {
            Error::new(
                span,
                "expected the number of dimensions and a function, as in `affine_map(2, |d| [d[1], d[0]])`",
            )
        })?;
        let mut counts = [0, 0].map(|none| Expr::Const(Const::Int(none)));
        let mut inputs = Vec::new();
        for ((argument, count), what) in arguments.into_iter().zip(&mut counts).zip(["dimensions", "symbols"])
        {
            let number = Term::Run(self.coerce(argument.term, &Kind::Int, argument.span)?, Kind::Int);
            let number = self.draft.share("count", number);
            *count = self.coerce(number, &Kind::Int, span)?;
            inputs.push(Term::Run(method(&format!("affine {what}"), [count.clone()]), Kind::Affine.list()));
        }
        if inputs.is_empty() {
            let Term::Closure(Closure { function: written, .. }) = &function.term else {
                return Err(self.mismatch(
                    &function.term,
                    "a closure with a parameter for each dimension",
                    function.span,
                ));
            };
            let count = written.parameters.len();
            counts[0] = Expr::Const(Const::Int(count as i128));
            inputs = self.draft.unpack(
                method("affine dimensions", [counts[0].clone()]),
                &Kind::Affine,
                "d",
                count,
                None,
            );
        }
        let results = self.invoke(&function, inputs)?;
        let ([dimensions, symbols], results) =
            (counts, self.coerce(results, &Kind::Affine.list(), function.span)?);
        Ok(Term::Run(method("affine map", [dimensions, symbols, results]), Kind::ATTR))
    }
}
