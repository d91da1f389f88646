//! Reads custom syntax, as its declaration lays it out.

mod hlo;
mod op;
mod symbol;
mod values;

pub(crate) use op::parse_op;
pub(super) use symbol::parameters;
pub(crate) use symbol::parse_symbol;

use super::kinds;
use crate::{
    Attr, Ir, Outcome,
    ffi::parser::{Parsed, Parser, Reported},
};
use downhaul_schema::{AttrKind, Attribute, OpForm, Syntax};

/// A list ends only after its last comma has been read, and that comma may belong to what follows.
#[derive(Clone, Copy, PartialEq)]
enum Comma {
    Due,
    Read,
    /// After an opening bracket, where the first optional item that is present has no comma.
    Needless,
}

struct Reader<'a> {
    parser: Parser<'a>,
    ir: Ir<'a>,
    comma: Comma,
    /// The op, the type or the attribute that is being read.
    subject: Subject<'a>,
    /// Empty for a type or an attribute.
    form: &'static OpForm,
    parts: op::Parts<'a>,
}

struct Subject<'a> {
    dialect: &'static str,
    is_op: bool,
    attributes: &'static [Attribute],
    values: Vec<(&'static str, Attr<'a>)>,
}

impl<'a> Subject<'a> {
    fn value(&self, name: &str) -> Attr<'a> {
        self.values.iter().find(|given| given.0 == name).map_or(Attr::ABSENT, |given| given.1)
    }

    fn kind_of(&self, name: &str) -> AttrKind {
        kinds::kind_of(self.attributes, name)
    }

    /// Whether its syntax may be missing outside an optional group.
    fn may_lack(&self, name: &str) -> bool {
        let declared = self.attributes.iter().find(|declared| declared.name == name);
        declared.is_some_and(|declared| declared.optional || !self.is_op && declared.default.is_some())
    }
}

impl<'a> Reader<'a> {
    fn new(parser: Parser<'a>, dialect: &'static str, form: &'static OpForm) -> Self {
        let subject = Subject { dialect, is_op: true, attributes: form.attributes, values: Vec::new() };
        Self {
            ir: Ir::new(parser.context()),
            parser,
            comma: Comma::Due,
            subject,
            form,
            parts: op::Parts::default(),
        }
    }

    fn pieces(&mut self, pieces: &[Syntax]) -> Parsed {
        // Groups such as `("," "pad" "=" $padding)?` come in any order.
        let has_key =
            |piece: &Syntax| matches!(piece, Syntax::Optional([Syntax::Token(","), Syntax::Token(_), ..]));
        let runs = pieces.chunk_by(|a, b| has_key(a) && has_key(b));
        runs.flat_map(|run| run.iter().flat_map(move |_| run)).try_for_each(|piece| self.piece(piece))
    }

    /// Reads a piece that is due.
    fn piece(&mut self, piece: &Syntax) -> Parsed {
        if self.attempt(piece)? {
            return Ok(());
        }
        match *piece {
            Syntax::Attr(name) | Syntax::QualifiedAttr(name) if self.subject.may_lack(name) => Ok(()),
            _ => self.missing(piece),
        }
    }

    /// Fails unless the piece may be empty.
    fn missing(&self, piece: &Syntax) -> Parsed {
        match *piece {
            Syntax::Token(token) | Syntax::Literal(token) => Err(self.expected(&format!("'{token}'"))),
            Syntax::Attr(name) | Syntax::QualifiedAttr(name) => {
                match self.subject.kind_of(name) {
                    AttrKind::Sequence(_) => Ok(()),
                    kind => Err(self
                        .expected(&format!("{} for '{name}'", kinds::describe(kind, self.subject.dialect)))),
                }
            }
            _ => self.needed_part(piece).map_or(Ok(()), |what| Err(self.expected(what))),
        }
    }

    /// Reads the piece if it is next, and says whether it was.
    fn attempt(&mut self, piece: &Syntax) -> Parsed<bool> {
        use Syntax::*;
        match *piece {
            Token(",") if self.comma == Comma::Needless => self.comma = Comma::Due,
            Token(",") | Literal(",") if self.comma == Comma::Read => self.comma = Comma::Due,
            Literal("" | " " | "\n") => {}
            Optional(group) => self.optional(group)?,
            Anchored(then, anchor, otherwise) => return self.anchored(then, anchor, otherwise),
            Clauses(clauses) => return self.clauses(clauses),
            _ if self.comma == Comma::Read => return Err(self.after_comma()),
            Literal(token) => return Ok(self.parser.token(token)),
            Token(token) => {
                self.comma = if matches!(token, "(" | "[" | "{") { Comma::Needless } else { Comma::Due };
                return Ok(self.parser.token(token));
            }
            _ => {
                self.comma = Comma::Due;
                return self.content(piece);
            }
        }
        Ok(true)
    }

    fn content(&mut self, piece: &Syntax) -> Parsed<bool> {
        use Syntax::*;
        match *piece {
            Token(_) | Literal(_) | Optional(_) | Anchored(..) | Clauses(_) => return self.attempt(piece),
            Attr(name) | QualifiedAttr(name) => return self.named_value(name),
            Listed(items) => return self.listed(items),
            Keyed(items) => return self.keyed(items),
            Operands => return self.operands(None),
            OperandGroup(group) => return self.operands(Some(group)),
            Regions => return self.regions(None),
            RegionGroup(group) => return self.regions(Some(group)),
            Successors => return self.successors(None),
            SuccessorGroup(group) => return self.successors(Some(group)),
            Types(place) | QualifiedTypes(place) => return self.types_at(place),
            FunctionalType(inputs, results) => self.functional_type(inputs, results)?,
            Attributes => self.parser.attribute_dictionary()?,
            AttributesWithKeyword if self.parser.token("attributes") => self.keyword_dictionary()?,
            AttributesWithKeyword => return Ok(false),
            Properties => return self.properties(),
            Field(attribute, field) => self.field(attribute, field)?,
            SymbolOf(name) => {
                let symbol = self.parser.symbol().ok_or_else(|| self.expected("'@name'"))?;
                self.set(name, symbol);
            }
            Bare(name) => self.bare(name)?,
            Typed(name) => self.typed(name)?,
            Slices(starts, limits, strides) => self.slices([starts, limits, strides])?,
            FloatFormat(exponent, mantissa) => self.float_format([exponent, mantissa])?,
            Reduction(dimensions) => self.reduction(dimensions)?,
            Loop => self.r#loop()?,
            Signature | ShortTypes | SelectTypes | ComplexTypes | OperandTypes | ResultTypes
            | PairwiseTypes | TupleType => self.short_types(piece)?,
        }
        Ok(true)
    }

    /// A group of a `dialect` declaration.
    fn optional(&mut self, group: &[Syntax]) -> Parsed {
        let rest = match group {
            [Syntax::Token(","), rest @ ..] => {
                if self.comma == Comma::Due && self.parser.token(",") {
                    self.comma = Comma::Read;
                }
                if self.comma == Comma::Due {
                    return Ok(());
                }
                rest
            }
            _ => group,
        };
        let rest = match rest {
            [Syntax::Token(first), rest @ ..] if self.parser.token(first) => rest,
            [Syntax::Token(_), ..] => return Ok(()),
            _ => rest,
        };
        self.comma = Comma::Due;
        rest.iter().try_for_each(|piece| self.in_group(piece, false))
    }

    /// A group of ODS, which is there if its first piece is.
    fn anchored(&mut self, then: &[Syntax], anchor: usize, otherwise: &[Syntax]) -> Parsed<bool> {
        let first = then.iter().position(|piece| !piece.is_layout()).unwrap_or_default();
        let is_there = match then.get(first) {
            Some(piece) if self.comma != Comma::Read || *piece == Syntax::Literal(",") => {
                self.attempt(piece)?
            }
            _ => false,
        };
        let mut all = then.iter().chain(otherwise).enumerate();
        let due = if is_there { first + 1..then.len() } else { then.len()..then.len() + otherwise.len() };
        all.try_for_each(
            |(index, piece)| {
                if due.contains(&index) { self.in_group(piece, index == anchor) } else { Ok(()) }
            },
        )?;
        Ok(is_there || !otherwise.is_empty())
    }

    /// A piece of a group that is there. A unit attribute that decides on the group is not written.
    fn in_group(&mut self, piece: &Syntax, decides: bool) -> Parsed {
        match *piece {
            Syntax::Attr(name) | Syntax::QualifiedAttr(name) => match self.subject.kind_of(name) {
                AttrKind::Unit | AttrKind::UnitFlag if decides => self.set(name, self.ir.unit(true)),
                _ if !decides && !self.subject.is_op => self.piece(piece)?,
                _ if !self.attempt(piece)? => self.missing(piece)?,
                _ => {}
            },
            _ => self.piece(piece)?,
        }
        Ok(())
    }

    fn clauses(&mut self, clauses: &[&[Syntax]]) -> Parsed<bool> {
        let mut seen = Vec::new();
        'next: loop {
            for clause in clauses {
                let [keyword @ Syntax::Literal(word), rest @ ..] = clause else { continue };
                let position = self.parser.position();
                if !self.attempt(keyword)? {
                    continue;
                }
                if seen.contains(word) {
                    return Err(self
                        .parser
                        .error_at(position, &format!("`{word}` clause can appear at most once")));
                }
                seen.push(word);
                rest.iter().try_for_each(|piece| self.in_group(piece, rest.len() == 1))?;
                continue 'next;
            }
            return Ok(!seen.is_empty());
        }
    }

    /// Takes the next comma, or the one that a list has left.
    fn comma(&mut self) -> bool {
        std::mem::replace(&mut self.comma, Comma::Due) == Comma::Read || self.parser.token(",")
    }

    fn listed(&mut self, items: &[Syntax]) -> Parsed<bool> {
        let (mut has_any, mut has_comma) = (false, false);
        for item in items {
            has_comma = has_comma || has_any && self.comma();
            if (has_comma || !has_any) && self.attempt(item)? {
                (has_any, has_comma) = (true, false);
            }
        }
        if has_comma {
            self.comma = Comma::Read;
        }
        Ok(has_any)
    }

    fn keyed(&mut self, items: &[Syntax]) -> Parsed<bool> {
        let mut left: Vec<_> = items.iter().filter_map(|item| Some((item.value_name()?, item))).collect();
        let count = left.len();
        while !left.is_empty() && (left.len() == count || self.comma()) {
            let Some(index) = left.iter().position(|(name, _)| self.parser.token(name)) else {
                if left.len() == count && !self.parser.peek().is_ascii_alphabetic() {
                    break;
                }
                let names: Vec<_> = left.iter().map(|(name, _)| format!("'{name}'")).collect();
                return Err(self.expected(&format!("the name of a parameter: {}", names.join(" or "))));
            };
            self.expect("=")?;
            self.in_group(left.remove(index).1, false)?;
        }
        Ok(left.len() < count)
    }

    fn set(&mut self, name: &'static str, value: Attr<'a>) {
        self.subject.values.push((name, value));
    }

    fn checked<T>(&self, outcome: Outcome<T>) -> Parsed<T> {
        outcome.map_err(|reason| self.parser.error(&reason.to_string()))
    }

    fn expected(&self, what: &str) -> Reported {
        self.parser.error(&format!("expected {what}"))
    }

    fn after_comma(&self) -> Reported {
        self.parser.error("unexpected text after ','")
    }

    fn expect(&mut self, token: &str) -> Parsed {
        if self.parser.token(token) { Ok(()) } else { Err(self.expected(&format!("'{token}'"))) }
    }

    /// Items between commas, for as long as `item` finds one. A comma after the last is left for what follows.
    fn series<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<Option<T>>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while let Some(found) = item(self)? {
            items.push(found);
            if !self.comma() {
                return Ok(items);
            }
        }
        self.comma = if items.is_empty() { Comma::Due } else { Comma::Read };
        Ok(items)
    }

    fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.delimited("[", "]", item)
    }

    fn delimited<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.parser.token(close) {
            if !items.is_empty() && !self.parser.token(",") {
                return Err(self.expected(&format!("',' or '{close}'")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
