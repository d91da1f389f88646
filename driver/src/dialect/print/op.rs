//! Writes an op's operands, types, regions, successors and dictionaries.

use super::{Out, Parts, Spacing, Subject, Writer, faithful};
use crate::{
    Block, Ir, Op, Region, Type,
    dialect::{
        OpDeclaration,
        groups::{self, Groups},
    },
    ffi::printer::{OpPrinter, RegionParts},
};
use downhaul_schema::{Arity, OpForm, Place, Syntax, Trait};
use std::ops::Range;

/// Writes nothing, and says so, if the custom syntax would lose something.
pub(crate) fn print_op(declaration: &'static OpDeclaration, op: Op, printer: OpPrinter) -> bool {
    let (form, ir) = (&declaration.form, Ir::new(op.context()));
    let Ok(groups) = Groups::of(form, op) else { return false };
    let parts = OpParts { op, dialect: declaration.dialect(), form, groups };
    let subject =
        Subject { ir: &ir, syntax: form.syntax, attributes: form.attributes, parts: Parts::Op(&parts) };
    let chosen = subject.select();
    let Some(spelt) = faithful::spelt_attributes(&subject, &parts, &chosen) else { return false };
    let (out, op) = (Out::Mlir(printer.plain()), OpWriter { parts: &parts, printer, spelt: &spelt });
    out.text(declaration.name);
    Writer { subject: &subject, out: &out, spacing: Spacing::START, op: Some(op) }.write(&chosen);
    true
}

pub(super) struct OpParts<'a> {
    pub op: Op<'a>,
    pub dialect: &'static str,
    pub form: &'static OpForm,
    pub groups: Groups,
}

fn within<T>(all: impl Iterator<Item = T>, range: &Range<usize>) -> Vec<T> {
    all.take(range.end).skip(range.start).collect()
}

impl<'a> OpParts<'a> {
    pub(super) fn types(&self, place: Place) -> Vec<Type<'a>> {
        match place {
            Place::OfOperand(group) => within(self.op.operand_types(), &self.groups.operands[group]),
            Place::OfResult(group) => within(self.op.result_types(), &self.groups.results[group]),
            Place::OfOperands => self.op.operand_types().collect(),
            Place::OfResults => self.op.result_types().collect(),
        }
    }

    /// The regions of a group, or else all.
    pub(super) fn regions(&self, group: Option<usize>) -> Vec<Region<'a>> {
        within(self.op.regions(), group.map_or(&(0..usize::MAX), |group| &self.groups.regions[group]))
    }

    pub(super) fn successors(&self, group: Option<usize>) -> Vec<Block<'a>> {
        within(self.op.successors(), group.map_or(&(0..usize::MAX), |group| &self.groups.successors[group]))
    }

    /// The positions of each list in a group of lists, or `None` for another group.
    pub(super) fn lists(&self, place: Place) -> Option<Vec<Range<usize>>> {
        let Arity::ManyLists(sizes) = self.form.group_at(place)?.arity else { return None };
        groups::recorded_sizes(self.op.attr(sizes), self.types(place).len(), "operand")
            .ok()
            .map(groups::consecutive)
    }

    pub(super) fn has_content(&self, piece: &Syntax) -> bool {
        let has_values = |place| {
            self.lists(place).map_or_else(|| !self.types(place).is_empty(), |lists| !lists.is_empty())
        };
        match *piece {
            Syntax::Field(attribute, field) => {
                self.op.attr(attribute).field(field).is_ok_and(|items| !items.is_empty())
            }
            Syntax::Operands | Syntax::OperandTypes | Syntax::PairwiseTypes => self.op.operands().len() > 0,
            Syntax::ResultTypes => self.op.results().len() > 0,
            Syntax::OperandGroup(group) => has_values(Place::OfOperand(group)),
            Syntax::Types(place) | Syntax::QualifiedTypes(place) => has_values(place),
            Syntax::FunctionalType(inputs, results) => has_values(inputs) || has_values(results),
            Syntax::RegionGroup(group) if self.form.regions[group].arity == Arity::One => {
                self.regions(Some(group)).iter().any(|region| region.blocks().next().is_some())
            }
            Syntax::RegionGroup(group) => !self.groups.regions[group].is_empty(),
            Syntax::Regions => self.op.regions().len() > 0,
            Syntax::SuccessorGroup(group) => !self.groups.successors[group].is_empty(),
            Syntax::Successors => self.op.successors().len() > 0,
            _ => true,
        }
    }

    /// Whether the parser gives a region without blocks one.
    pub(super) fn implies_block(&self) -> bool {
        self.form.traits.contains(&Trait::SingleBlock) || self.form.implicit_terminator().is_some()
    }
}

#[derive(Clone, Copy)]
pub(super) struct OpWriter<'w, 'a> {
    pub parts: &'w OpParts<'a>,
    pub printer: OpPrinter,
    /// The attributes that need no place in a dictionary.
    pub spelt: &'w [&'static str],
}

impl<'w, 'a> Writer<'w, 'a> {
    pub(super) fn part(&self, op: OpWriter<'w, 'a>, piece: &Syntax) {
        let (OpWriter { parts, printer, .. }, out) = (op, self.out);
        match *piece {
            Syntax::Operands => out.separated(parts.op.operands(), |operand| printer.value(operand)),
            Syntax::OperandGroup(group) => {
                let operands = within(parts.op.operands(), &parts.groups.operands[group]);
                self.members(parts, Place::OfOperand(group), &operands, |operand| printer.value(operand));
            }
            Syntax::Types(place) | Syntax::QualifiedTypes(place) => {
                let group = parts.form.group_at(place).filter(|group| group.arity == Arity::One);
                let definition =
                    group.and_then(|group| group.definition).filter(|_| matches!(piece, Syntax::Types(_)));
                self.members(parts, place, &parts.types(place), |ty| match definition {
                    Some(definition) => self.stripped(definition, ty.to_attr()),
                    None => out.ty(ty),
                });
            }
            Syntax::FunctionalType(inputs, results) => {
                self.functional_type(&parts.types(inputs), &parts.types(results))
            }
            Syntax::Regions => out.separated(parts.regions(None), |region| write_region(op, region)),
            Syntax::RegionGroup(group) => {
                out.separated(parts.regions(Some(group)), |region| write_region(op, region))
            }
            Syntax::Successors => out.separated(parts.successors(None), |block| printer.successor(block)),
            Syntax::SuccessorGroup(group) => {
                out.separated(parts.successors(Some(group)), |block| printer.successor(block))
            }
            Syntax::Attributes | Syntax::AttributesWithKeyword => self.dictionary(op, piece),
            Syntax::Properties => {
                let left = parts.form.attributes.iter().filter(|declared| !op.spelt.contains(&declared.name));
                let left = self
                    .subject
                    .ir
                    .dictionary(left.map(|declared| (declared.name, parts.op.attr(declared.name))));
                if left.entries().is_some_and(|entries| !entries.is_empty()) {
                    out.text(" <");
                    out.attribute(left);
                    out.text(">");
                }
            }
            _ => self.hlo_piece(op, piece),
        }
    }

    fn members<T: Copy>(&self, parts: &OpParts, place: Place, members: &[T], write: impl Fn(T)) {
        let Some(lists) = parts.lists(place) else {
            return self.out.separated(members.iter().copied(), write);
        };
        self.out.separated(lists, |list| {
            self.out.text("(");
            self.out.separated(members[list].iter().copied(), &write);
            self.out.text(")");
        });
    }

    /// A function type has no alias, so MLIR's own printing of one serves.
    pub(super) fn functional_type(&self, inputs: &[Type<'a>], results: &[Type<'a>]) {
        self.out.ty(self.subject.ir.function_type(inputs, results));
    }

    fn dictionary(&self, op: OpWriter, piece: &Syntax) {
        let (form, mut elided) = (op.parts.form, op.spelt.to_vec());
        if form.syntax.contains(&Syntax::Properties) {
            elided.extend(form.attributes.iter().map(|declared| declared.name));
        }
        if *piece == Syntax::AttributesWithKeyword
            && op
                .parts
                .op
                .attrs()
                .entries()
                .is_some_and(|entries| entries.iter().any(|entry| !elided.contains(&entry.0)))
        {
            self.out.text(" attributes");
        }
        op.printer.attribute_dictionary(op.parts.op, &elided);
    }
}

fn write_region(op: OpWriter, region: Region) {
    let implied = op.parts.form.implicit_terminator();
    let is_implied = |last: Op| {
        Some(last.name()) == implied && is_bare(last) && last.operands().len() + last.results().len() == 0
    };
    let terminators = !region.body().is_ok_and(|(_, last)| is_implied(last));
    op.printer
        .region(region, RegionParts { arguments: true, terminators, empty_block: !op.parts.implies_block() });
}

/// Whether the op has no attributes, regions or successors.
pub(super) fn is_bare(op: Op) -> bool {
    op.regions().len() + op.successors().len() == 0
        && op.attrs().entries().is_some_and(|entries| entries.is_empty())
}
