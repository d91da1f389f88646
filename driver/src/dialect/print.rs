//! Writes an op's custom syntax, as its declaration lays it out. MLIR asks for it only once the op is verified.

use super::{AttrKind, OpDeclaration, Syntax, attribute_syntax::print_struct_body};
use crate::{Attr, Op, Type, exactly, ffi::syntax::Printer};

pub(crate) fn print(declaration: &'static OpDeclaration, op: Op, out: Printer) {
    Writer { declaration, op, out, last: "" }.pieces(declaration.syntax);
}

struct Writer<'a> {
    declaration: &'static OpDeclaration,
    op: Op<'a>,
    out: Printer,
    /// The token just written, which decides on the space before the next piece.
    last: &'static str,
}

impl<'a> Writer<'a> {
    fn pieces(&mut self, pieces: &[Syntax]) {
        pieces.iter().for_each(|piece| self.piece(piece));
    }

    fn piece(&mut self, piece: &Syntax) {
        let after_opening = matches!(self.last, "(" | "[" | "{" | "<");
        match *piece {
            Syntax::Token(",") if after_opening => {}
            Syntax::Token(token) => {
                let attached = matches!(token, "," | ")" | "]" | "}" | ">")
                    || token == "(" && !matches!(self.last, "->" | "=" | ":");
                self.out.text(if attached || after_opening { "" } else { " " });
                self.out.text(token);
                self.last = token;
            }
            Syntax::Optional(group) if group.iter().any(|piece| self.has_content(piece)) => {
                self.pieces(group)
            }
            Syntax::Optional(_) => {}
            Syntax::Attributes => self.out.attribute_dictionary(self.op, &self.spelt_out()),
            Syntax::Reduction(dimensions) => self.reduction(dimensions),
            Syntax::Loop => self.r#loop(),
            Syntax::Operands if !self.has_content(piece) => {}
            _ => {
                self.out.text(if after_opening { "" } else { " " });
                self.last = "";
                self.content(piece);
            }
        }
    }

    fn spelt_out(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        self.declaration.syntax.iter().for_each(|piece| piece.attributes(&mut names));
        names
    }

    fn has_content(&self, piece: &Syntax) -> bool {
        match *piece {
            Syntax::Token(_) => false,
            Syntax::Attr(name) | Syntax::Symbol(name) | Syntax::Bare(name) => self.op.attr(name).is_present(),
            Syntax::Field(attribute, field) => {
                self.op.attr(attribute).field(field).is_ok_and(|items| !items.is_empty())
            }
            Syntax::Operands | Syntax::OperandTypes | Syntax::PairwiseTypes => self.op.operands().len() > 0,
            Syntax::ResultTypes => self.op.results().len() > 0,
            _ => true,
        }
    }

    fn content(&self, piece: &Syntax) {
        let Self { op, out, .. } = *self;
        let ints = |name| op.attr(name).as_ints().unwrap_or_default();
        match *piece {
            Syntax::Operands => self.separated(op.operands(), |operand| out.value(operand)),
            Syntax::Attr(name) => self.attribute(self.declaration.kind_of(name), op.attr(name)),
            Syntax::Field(attribute, field) => {
                out.text(&format!("{:?}", op.attr(attribute).field(field).unwrap_or_default()))
            }
            Syntax::Symbol(name) => out.symbol(op.attr(name).as_str().unwrap_or_default()),
            Syntax::Bare(name) => out.text(&print_struct_body(op.attr(name))),
            Syntax::Typed(name) => out.attribute(op.attr(name)),
            Syntax::Slices(starts, limits, strides) => {
                out.text("[");
                self.separated(
                    ints(starts).into_iter().zip(ints(limits)).zip(ints(strides)),
                    |((start, limit), stride)| {
                        out.text(&if stride == 1 {
                            format!("{start}:{limit}")
                        } else {
                            format!("{start}:{limit}:{stride}")
                        });
                    },
                );
                out.text("]");
            }
            Syntax::FloatFormat(exponent, mantissa) => {
                let bits = |name| op.attr(name).as_int().unwrap_or_default();
                out.text(&format!("e{}m{}", bits(exponent), bits(mantissa)));
            }
            _ => match self.short_types(piece) {
                Some(types) => self.separated(types, |ty| out.ty(ty)),
                None => out.signature(op),
            },
        }
    }

    /// The types to write, if they determine the others.
    fn short_types(&self, piece: &Syntax) -> Option<Vec<Type<'a>>> {
        let (operands, results): (Vec<_>, Vec<_>) =
            (self.op.operand_types().collect(), self.op.result_types().collect());
        let all = |types: &[Type], wanted: Type| types.iter().all(|&ty| ty == wanted);
        match (piece, &operands[..], &results[..]) {
            (Syntax::OperandTypes | Syntax::PairwiseTypes, ..) => Some(operands),
            (Syntax::ResultTypes, ..) => Some(results),
            (Syntax::TupleType, _, &[ty]) if ty.members().as_ref() == Some(&operands) => Some(results),
            (Syntax::ShortTypes, _, &[ty]) if all(&operands, ty) => Some(results),
            (Syntax::ComplexTypes, _, &[ty]) if all(&operands, ty.real().ok()?) => Some(results),
            (Syntax::SelectTypes, &[condition, a, b], &[ty]) if all(&[a, b], ty) => Some(vec![condition, ty]),
            _ => None,
        }
    }

    fn attribute(&self, kind: AttrKind, value: Attr) {
        let ints = || value.as_ints().unwrap_or_default();
        let case = |item: Attr| item.as_case().unwrap_or_default().to_owned();
        self.out.text(&match kind {
            AttrKind::I32 | AttrKind::I64 => value.as_int().unwrap_or_default().to_string(),
            AttrKind::Ints | AttrKind::DenseInts => format!("{:?}", ints()),
            AttrKind::Bools => format!("{:?}", ints().into_iter().map(|bit| bit != 0).collect::<Vec<_>>()),
            AttrKind::Pairs => format!("{:?}", ints().chunks(2).collect::<Vec<_>>()),
            AttrKind::Enum(..) => case(value),
            AttrKind::Enums(..) => {
                format!("[{}]", value.items().into_iter().flatten().map(case).collect::<Vec<_>>().join(", "))
            }
            AttrKind::Struct(..) => format!("<{}>", print_struct_body(value)),
            _ => return self.out.attribute(value),
        });
    }

    fn separated<T>(&self, items: impl IntoIterator<Item = T>, write: impl Fn(T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.out.text(if index == 0 { "" } else { ", " });
            write(item);
        }
    }

    fn reduction(&mut self, dimensions: &'static str) {
        let Self { op, out, .. } = *self;
        let count = op.operands().len() / 2;
        self.separated(op.operands().zip(op.operands().skip(count)).take(count), |(input, initial)| {
            out.text("(");
            out.value(input);
            out.text(" init: ");
            out.value(initial);
            out.text(")");
        });
        let applied = self.applied_op();
        out.text(&applied.map_or_else(String::new, |applied| format!(" applies {}", applied.name())));
        out.text(" across dimensions =");
        self.pieces(&[Syntax::Attr(dimensions), Syntax::Attributes, Syntax::Token(":"), Syntax::Signature]);
        let Some(region) = op.regions().next().filter(|_| applied.is_none()) else { return };
        let arguments: Vec<_> = region.blocks().flat_map(|block| block.arguments()).collect();
        out.newline();
        out.text(" reducer");
        for (&left, &right) in arguments.iter().zip(arguments.iter().skip(count)) {
            out.text("(");
            self.separated([left, right], |argument| out.argument(argument));
            out.text(") ");
        }
        out.text(" ");
        out.region(region, false);
    }

    /// The one op of a reducer that `applies` would build again exactly.
    fn applied_op(&self) -> Option<Op<'a>> {
        let [_, scalar] = exactly(self.op.operand_types()).ok()?;
        let [applied, terminator] = exactly(self.op.children()).ok()?;
        let plain = |op: Op| {
            op.regions().len() == 0 && op.attrs().entries().is_some_and(|entries| entries.is_empty())
        };
        let exact = applied.operands().eq(applied.block()?.arguments())
            && applied.operand_types().chain(applied.result_types()).eq([scalar; 3])
            && terminator.operands().eq(applied.results())
            && terminator.name().strip_suffix(".return") == Some(self.declaration.dialect());
        (exact && plain(applied) && plain(terminator)).then_some(applied)
    }

    fn r#loop(&mut self) {
        let Self { op, out, .. } = *self;
        let arguments =
            op.regions().take(1).flat_map(|region| region.blocks()).flat_map(|block| block.arguments());
        out.text("(");
        self.separated(arguments.zip(op.operands()), |(argument, initial)| {
            out.value(argument);
            out.text(" = ");
            out.value(initial);
        });
        out.text(")");
        self.piece(&Syntax::Optional(&[Syntax::Token(":"), Syntax::PairwiseTypes]));
        if op.attrs().entries().is_some_and(|entries| !entries.is_empty()) {
            self.pieces(&[Syntax::Token("attributes"), Syntax::Attributes]);
        }
        out.newline();
        for (keyword, region) in ["cond ", " do "].into_iter().zip(op.regions()) {
            out.text(keyword);
            out.region(region, false);
        }
    }
}
