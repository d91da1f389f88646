//! Writes the pieces that a `dialect` declaration has for the syntax of StableHLO.

use super::{
    Writer,
    op::{OpParts, OpWriter, is_bare},
};
use crate::{
    Block, Op, Type, Value,
    dialect::{AttrBody, attribute_syntax::print_struct_body, can_apply},
    exactly,
    ffi::printer::RegionParts,
};
use downhaul_schema::Syntax;

const WITHOUT_ARGUMENTS: RegionParts =
    RegionParts { arguments: false, terminators: true, empty_block: false };

impl<'w, 'a> Writer<'w, 'a> {
    fn pieces(&mut self, pieces: &[Syntax]) {
        pieces.iter().for_each(|piece| self.piece(piece));
    }

    pub(super) fn hlo_piece(&self, writer: OpWriter<'w, 'a>, piece: &Syntax) {
        let (op, out) = (writer.parts.op, self.out);
        let ints = |name| op.attr(name).as_ints().unwrap_or_default();
        match *piece {
            Syntax::Field(attribute, field) => {
                out.text(&format!("{:?}", op.attr(attribute).field(field).unwrap_or_default()))
            }
            Syntax::SymbolOf(name) => self.symbol_name(op.attr(name)),
            Syntax::Bare(name) => out.text(&print_struct_body(op.attr(name))),
            Syntax::Typed(name) => out.attribute(op.attr(name)),
            Syntax::Slices(starts, limits, strides) => {
                out.text("[");
                out.separated(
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
            _ => match short_types(op, piece) {
                Some(types) => out.separated(types, |ty| out.ty(ty)),
                None => out.ty(op.signature()),
            },
        }
    }

    pub(super) fn reduction(
        &mut self,
        OpWriter { parts, printer, .. }: OpWriter<'w, 'a>,
        dimensions: &'static str,
    ) {
        let (op, out) = (parts.op, self.out);
        let count = op.operands().len() / 2;
        out.separated(op.operands().zip(op.operands().skip(count)).take(count), |(input, initial)| {
            out.text("(");
            printer.value(input);
            out.text(" init: ");
            printer.value(initial);
            out.text(")");
        });
        let applied = applied_op(parts);
        out.text(&applied.map_or_else(String::new, |applied| format!(" applies {}", applied.name())));
        out.text(" across dimensions =");
        self.pieces(&[Syntax::Attr(dimensions), Syntax::Attributes, Syntax::Token(":"), Syntax::Signature]);
        let Some(region) = op.regions().next().filter(|_| applied.is_none()) else { return };
        let arguments: Vec<_> = region.blocks().flat_map(|block| block.arguments()).collect();
        printer.newline();
        out.text(" reducer");
        for (&left, &right) in arguments.iter().zip(arguments.iter().skip(count)) {
            out.text("(");
            out.separated([left, right], |argument| printer.argument(argument));
            out.text(") ");
        }
        out.text(" ");
        printer.region(region, WITHOUT_ARGUMENTS);
    }

    pub(super) fn r#loop(&mut self, OpWriter { parts, printer, .. }: OpWriter<'w, 'a>) {
        let (op, out) = (parts.op, self.out);
        let arguments =
            op.regions().take(1).flat_map(|region| region.blocks()).flat_map(|block| block.arguments());
        out.text("(");
        out.separated(arguments.zip(op.operands()), |(argument, initial)| {
            printer.value(argument);
            out.text(" = ");
            printer.value(initial);
        });
        out.text(")");
        if op.operands().len() > 0 {
            self.pieces(&[Syntax::Token(":"), Syntax::PairwiseTypes]);
        }
        if op.attrs().entries().is_some_and(|entries| !entries.is_empty()) {
            self.pieces(&[Syntax::Token("attributes"), Syntax::Attributes]);
        }
        printer.newline();
        for (keyword, region) in ["cond ", " do "].into_iter().zip(op.regions()) {
            out.text(keyword);
            printer.region(region, WITHOUT_ARGUMENTS);
        }
    }
}

/// Whether a piece says all that it stands for.
pub(super) fn is_complete(op: Op, piece: &Syntax) -> bool {
    let has_operand_types = |block: Block| block.arguments().map(Value::ty).eq(op.operand_types());
    match *piece {
        Syntax::Bare(name) => !matches!(op.attr(name).as_dialect_attr().map(|parts| parts.body),
            Some(AttrBody::Fields(fields)) if !fields.is_empty()),
        Syntax::Typed(name) => op.result_types().eq(op.attr(name).ty()),
        Syntax::Loop => {
            op.operand_types().eq(op.result_types())
                && op.regions().flat_map(|region| region.blocks()).all(has_operand_types)
        }
        _ => true,
    }
}

/// The types to write, if they determine the others.
fn short_types<'a>(op: Op<'a>, piece: &Syntax) -> Option<Vec<Type<'a>>> {
    let (operands, results): (Vec<_>, Vec<_>) = (op.operand_types().collect(), op.result_types().collect());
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

/// The one op of a reducer that `applies` would build again exactly.
fn applied_op<'a>(parts: &OpParts<'a>) -> Option<Op<'a>> {
    let [input, scalar] = exactly(parts.op.operand_types()).ok()?;
    let [applied, terminator] = exactly(parts.op.children()).ok()?;
    let exact = can_apply(parts.dialect, applied.name())
        && input.elem() == scalar.elem()
        && applied.operands().eq(applied.block()?.arguments())
        && applied.operand_types().chain(applied.result_types()).eq([scalar; 3])
        && terminator.operands().eq(applied.results())
        && terminator.name().strip_suffix(".return") == Some(parts.dialect);
    (exact && is_bare(applied) && is_bare(terminator)).then_some(applied)
}
