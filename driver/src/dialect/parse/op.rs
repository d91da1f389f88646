//! Reads the operands, types, regions and successors of an op, and puts the op together.

use super::{Comma, Reader};
use crate::{
    Attr, Block, Op, Region, Type, Value,
    dialect::{OpDeclaration, groups},
    ffi::{
        edit::{self, Prototypes},
        parser::{Operand, Parsed, Parser},
    },
};
use downhaul_schema::{Arity, Group, OPERAND_SEGMENTS, Place, RESULT_SEGMENTS, Syntax, Trait};

pub(crate) fn parse_op(declaration: &'static OpDeclaration, parser: Parser) -> Parsed {
    let mut reader = Reader::new(parser, declaration.dialect(), &declaration.form);
    reader.pieces(declaration.form.syntax)?;
    reader.finish()
}

/// Things of one sort, which the syntax gives either all at once or group by group.
pub(super) struct Lists<T> {
    all: Option<Vec<T>>,
    groups: Vec<Vec<T>>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { all: None, groups: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// One group, or else all.
    pub(super) fn of(&mut self, group: Option<usize>) -> &mut Vec<T> {
        let Some(group) = group else { return self.all.get_or_insert_default() };
        self.groups.resize_with(self.groups.len().max(group + 1), Vec::new);
        &mut self.groups[group]
    }

    fn flat(&self) -> Vec<T> {
        self.all.iter().chain(&self.groups).flatten().copied().collect()
    }

    fn sizes(&mut self, groups: &[Group]) -> Vec<i64> {
        (0..groups.len()).map(|group| self.of(Some(group)).len() as i64).collect()
    }

    /// Divides what was given all at once.
    fn divide(&mut self, groups: &[Group], recorded: Attr, what: &str) -> crate::Outcome<()> {
        if let Some(all) = self.all.take() {
            let ranges = groups::ranges(groups, all.len(), recorded, what)?;
            self.groups = ranges.into_iter().map(|range| all[range].to_vec()).collect();
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Parts<'a> {
    pub operands: Lists<Operand>,
    pub operand_types: Lists<Type<'a>>,
    pub result_types: Lists<Type<'a>>,
    pub regions: Lists<Region<'a>>,
    successors: Lists<Block<'a>>,
    /// The attribute, the field, and its value.
    pub fields: Vec<(&'static str, &'static str, Vec<i64>)>,
}

impl<'a> Parts<'a> {
    fn types(&mut self, place: Place) -> &mut Vec<Type<'a>> {
        match place {
            Place::OfOperand(group) => self.operand_types.of(Some(group)),
            Place::OfResult(group) => self.result_types.of(Some(group)),
            Place::OfOperands => self.operand_types.of(None),
            Place::OfResults => self.result_types.of(None),
        }
    }
}

fn arity(groups: &[Group], group: Option<usize>) -> Arity {
    group.map_or(Arity::Many, |group| groups[group].arity)
}

impl<'a> Reader<'a> {
    /// What the piece lacks if it is empty.
    pub(super) fn needed_part(&self, piece: &Syntax) -> Option<&'static str> {
        let (group, what) = match *piece {
            Syntax::OperandGroup(group) => (&self.form.operands[group], "an operand"),
            Syntax::RegionGroup(group) => (&self.form.regions[group], "'{' to begin a region"),
            Syntax::SuccessorGroup(group) => (&self.form.successors[group], "a block name"),
            Syntax::Types(place) | Syntax::QualifiedTypes(place) => (self.form.group_at(place)?, "a type"),
            _ => return None,
        };
        (group.arity == Arity::One).then_some(what)
    }

    /// The members of a group, as lists in round brackets if it has such.
    fn members<T>(
        &mut self,
        arity: Arity,
        mut member: impl FnMut(&mut Self) -> Parsed<Option<T>>,
    ) -> Parsed<Vec<Vec<T>>> {
        match arity {
            Arity::One | Arity::AtMostOne => Ok(vec![Vec::from_iter(member(self)?)]),
            Arity::Many => Ok(vec![self.series(member)?]),
            Arity::ManyLists(_) => self.series(|reader| {
                let required = |reader: &mut Self| member(reader)?.ok_or_else(|| reader.expected("')'"));
                (reader.parser.peek() == b'(').then(|| reader.delimited("(", ")", required)).transpose()
            }),
        }
    }

    pub(super) fn operands(&mut self, group: Option<usize>) -> Parsed<bool> {
        let arity = arity(self.form.operands, group);
        let lists = self.members(arity, |reader| reader.parser.operand())?;
        self.parts.operands.of(group).extend(lists.iter().flatten());
        let Arity::ManyLists(sizes) = arity else { return Ok(!lists.concat().is_empty()) };
        let lengths: Vec<_> = lists.iter().map(|list| list.len() as i64).collect();
        self.set(sizes, self.checked(self.ir.i32_array(&lengths))?);
        Ok(!lists.is_empty())
    }

    pub(super) fn successors(&mut self, group: Option<usize>) -> Parsed<bool> {
        let found =
            self.members(arity(self.form.successors, group), |reader| reader.parser.successor())?.concat();
        self.parts.successors.of(group).extend(&found);
        Ok(!found.is_empty())
    }

    pub(super) fn regions(&mut self, group: Option<usize>) -> Parsed<bool> {
        let region = |reader: &mut Self| (reader.parser.peek() == b'{').then(|| reader.region()).transpose();
        let found = self.members(arity(self.form.regions, group), region)?.concat();
        self.parts.regions.of(group).extend(&found);
        Ok(!found.is_empty())
    }

    /// A region, with the block and the terminator that its op implies.
    fn region(&mut self) -> Parsed<Region<'a>> {
        let (region, terminator) = (self.parser.region(&[])?, self.form.implicit_terminator());
        if terminator.is_some() || self.form.traits.contains(&Trait::SingleBlock) {
            let block = region
                .blocks()
                .last()
                .unwrap_or_else(|| edit::append_block(region, &[], self.parser.location()));
            if let Some(terminator) =
                terminator.filter(|_| !block.ops().last().is_some_and(Op::is_terminator))
            {
                self.append(block, terminator, &[], &[])?;
            }
        }
        Ok(region)
    }

    /// Adds an op that the syntax implies, and gives its results.
    pub(super) fn append(
        &self,
        block: Block<'a>,
        name: &str,
        operands: &[Value<'a>],
        results: &[Type<'a>],
    ) -> Parsed<Vec<Value<'a>>> {
        let prototypes = Prototypes::default();
        let prototype =
            self.ir.context.op_name(name).and_then(|name| prototypes.add(name, self.ir.dictionary([])));
        let prototype = prototype.ok_or_else(|| self.parser.error(&format!("unknown op '{name}'")))?;
        let op = prototype.instantiate(self.parser.location(), results, operands, 0);
        edit::Place::end_of(block).insert(op);
        Ok(op.results().collect())
    }

    pub(super) fn types_at(&mut self, place: Place) -> Parsed<bool> {
        let group = self.form.group_at(place);
        let ty = |reader: &mut Self| match group.and_then(|group| group.definition) {
            Some(definition) if reader.is_stripped(definition) => match reader.stripped(definition)? {
                Some(found) => Ok(found.as_type()),
                None => reader.parser.optional_type(),
            },
            _ => reader.parser.optional_type(),
        };
        let lists = self.members(group.map_or(Arity::Many, |group| group.arity), ty)?;
        self.parts.types(place).extend(lists.iter().flatten());
        Ok(lists.len() > 1 || !lists.concat().is_empty())
    }

    pub(super) fn functional_type(&mut self, inputs: Place, results: Place) -> Parsed {
        let position = self.parser.position();
        let signature = self.parser.ty()?.signature();
        let signature = signature
            .ok_or_else(|| self.parser.error_at(position, "expected a function type, as in (A, B) -> R"))?;
        self.parts.types(inputs).extend(signature.0);
        self.parts.types(results).extend(signature.1);
        Ok(())
    }

    pub(super) fn keyword_dictionary(&mut self) -> Parsed {
        if self.parser.peek() == b'{' {
            self.parser.attribute_dictionary()
        } else {
            Err(self.expected("'{'"))
        }
    }

    /// `<{name = value}>`
    pub(super) fn properties(&mut self) -> Parsed<bool> {
        if !self.parser.token("<") {
            return Ok(false);
        }
        let entries = self.parser.attribute(None)?.entries().ok_or_else(|| self.expected("a dictionary"))?;
        for (name, value) in entries {
            let declared = self.form.attribute(name);
            self.set(
                declared.ok_or_else(|| self.parser.error(&format!("unknown property '{name}'")))?.name,
                value,
            );
        }
        self.expect(">").map(|()| true)
    }

    fn finish(mut self) -> Parsed {
        if self.comma == Comma::Read {
            return Err(self.after_comma());
        }
        self.gather_fields()?;
        self.add_attributes()?;
        if !self.form.inferences.is_empty() {
            self.infer_types()?;
        }
        self.check_operand_types()?;
        for (operand, ty) in self.parts.operands.flat().into_iter().zip(self.parts.operand_types.flat()) {
            self.parser.add_operand(operand, ty)?;
        }
        if self.form.attribute(RESULT_SEGMENTS).is_some() && self.parts.result_types.all.is_none() {
            let sizes = self.parts.result_types.sizes(self.form.results);
            self.parser.set_attribute(RESULT_SEGMENTS, self.checked(self.ir.i32_array(&sizes))?);
        }
        self.parts.result_types.flat().into_iter().for_each(|ty| self.parser.add_result(ty));
        self.parts.successors.flat().into_iter().for_each(|block| self.parser.add_successor(block));
        // A region in an optional group is there all the same, with nothing in it.
        for (index, group) in self.form.regions.iter().enumerate() {
            if group.arity == Arity::One
                && self.parts.regions.all.is_none()
                && self.parts.regions.of(Some(index)).is_empty()
            {
                self.parts.regions.of(Some(index)).push(self.parser.empty_region());
            }
        }
        self.parts.regions.flat().into_iter().for_each(|region| self.parser.add_region(region));
        Ok(())
    }

    fn add_attributes(&mut self) -> Parsed {
        for (name, value) in std::mem::take(&mut self.subject.values) {
            if self.parser.given(name).is_present() {
                return Err(self.parser.error_at_name(&format!("attribute '{name}' is given twice")));
            }
            self.parser.set_attribute(name, value);
        }
        if self.parts.operands.all.is_some() {
            return Ok(());
        }
        for group in self.form.operands {
            if let Arity::ManyLists(sizes) = group.arity {
                self.parser.set_attribute(sizes, self.parser.given(sizes).or(self.ir.context.i32_array(&[])));
            }
        }
        if self.form.attribute(OPERAND_SEGMENTS).is_some() {
            let sizes = self.parts.operands.sizes(self.form.operands);
            self.parser.set_attribute(OPERAND_SEGMENTS, self.checked(self.ir.i32_array(&sizes))?);
        }
        Ok(())
    }

    fn infer_types(&mut self) -> Parsed {
        let (form, Parts { operands, operand_types, result_types, .. }) = (self.form, &mut self.parts);
        let recorded = |name| groups::recorded(form, name, |name| self.parser.given(name));
        (operands.divide(form.operands, recorded(OPERAND_SEGMENTS), "operand"))
            .and_then(|()| operand_types.divide(form.operands, recorded(OPERAND_SEGMENTS), "operand type"))
            .and_then(|()| result_types.divide(form.results, recorded(RESULT_SEGMENTS), "result"))
            .map_err(|reason| self.parser.error_at_name(&reason.to_string()))?;
        for inference in form.inferences {
            let (types, attribute) =
                (|place| self.parts.types(place).clone(), |name: &str| self.parser.given(name));
            let source = groups::source_types(inference.from, &self.ir, types, attribute);
            let count = if let Place::OfOperand(group) = inference.to {
                self.parts.operands.of(Some(group)).len()
            } else {
                1
            };
            *self.parts.types(inference.to) = groups::inferred(inference, &self.ir, &source, count)
                .ok_or_else(|| {
                    let name = form.group_at(inference.to).map_or("", |group| group.name);
                    let from = source.first().map_or_else(String::new, |ty| format!(" from {ty}"));
                    self.parser.error_at_name(&format!("cannot infer the type of '{name}'{from}"))
                })?;
        }
        Ok(())
    }

    pub(super) fn check_operand_types(&mut self) -> Parsed {
        let Parts { operands, operand_types: types, .. } = &mut self.parts;
        let counts = match operands.all.is_none() && types.all.is_none() {
            true => {
                operands.sizes(self.form.operands).into_iter().zip(types.sizes(self.form.operands)).collect()
            }
            false => vec![(operands.flat().len() as i64, types.flat().len() as i64)],
        };
        counts.into_iter().find(|(operands, types)| operands != types).map_or(Ok(()), |(operands, types)| {
            Err(self.parser.error_at_name(&format!("has {operands} operands but {types} operand types")))
        })
    }
}
