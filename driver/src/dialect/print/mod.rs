//! Writes custom syntax, as its declaration lays it out. MLIR asks for that of an op only once it is verified.
//!
//! `select` chooses among the optional pieces, `faithful` decides whether they would be read back as the same op, and
//! the rest write them.

mod faithful;
mod hlo;
mod op;
mod select;
mod values;

pub(crate) use op::print_op;

use super::{attribute_syntax::print_attribute, kinds};
use crate::{Attr, Ir, Type, ffi::printer::Printer};
use downhaul_schema::{AttrKind, Attribute, Definition, Syntax};
use select::Chosen;
use std::cell::RefCell;

/// Writes what follows the dialect's name in an attribute, or in the type that a type attribute holds.
pub(crate) fn print_symbol(symbol: Attr, printer: Printer) {
    match symbol.defined_parts().zip(symbol.context()) {
        Some(((definition, values), context)) => {
            printer.text(definition.mnemonic);
            write_parameters(
                &Out::Mlir(printer),
                &Subject::of_parameters(&Ir::new(context), definition, values),
            );
        }
        None => printer.text(&print_attribute(symbol)),
    }
}

/// What follows the mnemonic, unless the syntax is C++.
pub(super) fn parameters_as_text<'a>(
    ir: &Ir<'a>,
    definition: &Definition,
    values: &[Attr<'a>],
) -> Option<String> {
    definition.syntax?;
    let text = RefCell::default();
    write_parameters(&Out::Text(&text), &Subject::of_parameters(ir, definition, values));
    Some(text.into_inner())
}

fn write_parameters(out: &Out, subject: &Subject) {
    Writer { subject, out, spacing: Spacing::START, op: None }.write(&subject.select());
}

/// Where text goes. Only MLIR's printer knows of aliases.
enum Out<'t> {
    Mlir(Printer),
    Text(&'t RefCell<String>),
}

impl Out<'_> {
    fn text(&self, piece: &str) {
        match self {
            Self::Mlir(printer) => printer.text(piece),
            Self::Text(text) => text.borrow_mut().push_str(piece),
        }
    }

    fn ty(&self, ty: Type) {
        match self {
            Self::Mlir(printer) => printer.ty(ty),
            Self::Text(_) => self.text(&ty.to_string()),
        }
    }

    fn attribute(&self, value: Attr) {
        match self {
            Self::Mlir(printer) => printer.attribute(value),
            Self::Text(_) => self.text(&value.to_string()),
        }
    }

    fn attribute_without_type(&self, value: Attr) {
        match self {
            Self::Mlir(printer) => printer.attribute_without_type(value),
            Self::Text(_) => {
                let (text, ty) = (value.to_string(), value.own_type().map(|ty| format!(" : {ty}")));
                self.text(text.strip_suffix(&ty.unwrap_or_default()).unwrap_or(&text));
            }
        }
    }

    fn separated<T>(&self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.text(if index == 0 { "" } else { ", " });
            write(item);
        }
    }
}

/// The op, the type or the attribute that is being written.
struct Subject<'s, 'a> {
    ir: &'s Ir<'a>,
    syntax: &'static [Syntax],
    attributes: &'static [Attribute],
    parts: Parts<'s, 'a>,
}

enum Parts<'s, 'a> {
    Op(&'s op::OpParts<'a>),
    Parameters(&'s [Attr<'a>]),
}

impl<'s, 'a> Subject<'s, 'a> {
    fn of_parameters(ir: &'s Ir<'a>, definition: &Definition, values: &'s [Attr<'a>]) -> Self {
        let syntax = definition.syntax.unwrap_or_default();
        Self { ir, syntax, attributes: definition.parameters, parts: Parts::Parameters(values) }
    }

    fn value(&self, name: &str) -> Attr<'a> {
        match self.parts {
            Parts::Op(parts) => parts.op.attr(name),
            Parts::Parameters(values) => {
                let found = self.attributes.iter().zip(values).find(|(parameter, _)| parameter.name == name);
                found.map_or(Attr::ABSENT, |(_, &value)| value)
            }
        }
    }

    fn kind_of(&self, name: &str) -> AttrKind {
        kinds::kind_of(self.attributes, name)
    }

    fn has_default_value(&self, declared: &Attribute) -> bool {
        declared
            .default
            .filter(|_| !declared.is_zeroed)
            .is_some_and(|default| self.ir.attr(default) == Ok(self.value(declared.name)))
    }

    /// Whether the value is there, and is not the default.
    fn is_set(&self, name: &str) -> bool {
        let declared = self.attributes.iter().find(|declared| declared.name == name);
        self.value(name).is_present() && !declared.is_some_and(|declared| self.has_default_value(declared))
    }
}

/// What decides on the space before the next piece.
#[derive(Clone, Copy)]
struct Spacing {
    /// The token of a `dialect` declaration that was just written.
    token: &'static str,
    /// As in MLIR's generated printers, for the pieces of ODS.
    wants_space: bool,
    after_punctuation: bool,
}

impl Spacing {
    const START: Self = Self { token: "", wants_space: true, after_punctuation: false };

    fn is_after_opening(self) -> bool {
        matches!(self.token, "(" | "[" | "{" | "<")
    }

    /// Steps over a piece, and says whether a space precedes it.
    fn pass(&mut self, piece: &Syntax) -> bool {
        let before = *self;
        match *piece {
            Syntax::Token(token) => {
                self.token = token;
                let attached = matches!(token, "," | ")" | "]" | "}" | ">")
                    || token == "(" && !matches!(before.token, "->" | "=" | ":");
                !attached && !before.is_after_opening()
            }
            Syntax::Literal("\n") => false,
            Syntax::Literal(space @ ("" | " ")) => {
                (self.wants_space, self.after_punctuation) = (false, space.is_empty());
                !space.is_empty()
            }
            Syntax::Literal(text) => {
                self.wants_space = !matches!(text, "<" | "(" | "{" | "[");
                self.after_punctuation = !downhaul_schema::is_keyword(text);
                let attached = if before.after_punctuation { ">)}]," } else { "<>(){}[]," };
                before.wants_space && !(text.len() == 1 && attached.contains(text))
            }
            Syntax::Attributes | Syntax::AttributesWithKeyword | Syntax::Properties => {
                self.after_punctuation = false;
                false
            }
            // MLIR decides on the spaces before it knows which groups are there.
            Syntax::Anchored(then, _, otherwise) => {
                then.iter().chain(otherwise).for_each(|piece| _ = self.pass(piece));
                false
            }
            Syntax::Clauses(clauses) => {
                clauses.iter().copied().flatten().for_each(|piece| _ = self.pass(piece));
                false
            }
            _ => {
                *self = Self::START;
                !before.is_after_opening() && (before.wants_space || !before.after_punctuation)
            }
        }
    }
}

struct Writer<'w, 'a> {
    subject: &'w Subject<'w, 'a>,
    out: &'w Out<'w>,
    spacing: Spacing,
    op: Option<op::OpWriter<'w, 'a>>,
}

impl Writer<'_, '_> {
    fn write(&mut self, chosen: &[Chosen]) {
        for choice in chosen {
            match *choice {
                Chosen::Written(piece) => self.piece(piece),
                Chosen::Passed(piece) => _ = self.spacing.pass(piece),
                Chosen::Implied(_) | Chosen::Absent(_) => {}
            }
        }
    }

    fn piece(&mut self, piece: &Syntax) {
        match (*piece, self.op) {
            (Syntax::Token(","), _) if self.spacing.is_after_opening() => return,
            (Syntax::Reduction(dimensions), Some(op)) => return self.reduction(op, dimensions),
            (Syntax::Loop, Some(op)) => return self.r#loop(op),
            _ => {}
        }
        if self.spacing.pass(piece) {
            self.out.text(" ");
        }
        match (*piece, self.op) {
            (Syntax::Literal("\n"), Some(op)) => op.printer.newline(),
            _ if piece.is_layout() => {}
            (Syntax::Token(text) | Syntax::Literal(text), _) => self.out.text(text),
            (Syntax::Attr(_) | Syntax::QualifiedAttr(_), _) => self.named_value(piece),
            (Syntax::Listed(items), _) => {
                self.out.separated(self.subject.set_among(items), |item| self.named_value(item))
            }
            (Syntax::Keyed(items), _) => self.out.separated(self.subject.set_among(items), |item| {
                self.out.text(&format!("{} = ", item.value_name().unwrap_or_default()));
                self.named_value(item);
            }),
            (_, Some(op)) => self.part(op, piece),
            (_, None) => unreachable!("the syntax of a type or an attribute has a piece that only ops have"),
        }
    }
}
