//! The tables of an op of the user's own dialect, by which the driver does without its C++.

use super::{
    catalog::Catalog,
    entries, fixed_type, flatten_traits,
    format::{self, Refusal},
    text,
};
use downhaul_schema::{
    Arity, AttrKind, Group, Inference, OPERAND_SEGMENTS, OpForm, Place, RESULT_SEGMENTS, Syntax, TypeSource,
    intern, intern_list,
};
use std::collections::HashSet;
use tblgen::record::Record;

/// The types of the values that make up a shaped one.
const EACH_ELEMENT: &str = "::llvm::SmallVector<::mlir::Type>(::llvm::cast<::mlir::ShapedType>($_self).getNumElements(), \
    ::llvm::cast<::mlir::ShapedType>($_self).getElementType())";

/// The constraint on each member of a group.
pub(super) fn member(record: Record) -> Record {
    let is_group = record.subclass_of("Variadic") || record.subclass_of("Optional");
    record.def_value("baseType").ok().filter(|_| is_group).unwrap_or(record)
}

impl<'r> Catalog<'r> {
    /// The op's form, and why it has only the generic syntax if C++ gives it another.
    pub(super) fn op_form(&mut self, op: Record<'r>, name: &str) -> (OpForm, Option<String>) {
        let mut traits = Vec::new();
        flatten_traits(op, &mut traits);
        let (operands, others): (Vec<_>, Vec<_>) = entries(op, "arguments")
            .into_iter()
            .partition(|(_, record)| record.subclass_of("TypeConstraint"));
        let (results, (mut attributes, are_known)): (_, (Vec<_>, Vec<_>)) = (
            entries(op, "results"),
            others
                .iter()
                .filter(|(name, _)| !name.starts_with('#'))
                .map(|(name, record)| self.op_attribute(name, *record))
                .unzip(),
        );
        for (trait_name, sizes) in
            [("AttrSizedOperandSegments", OPERAND_SEGMENTS), ("AttrSizedResultSegments", RESULT_SEGMENTS)]
        {
            if traits.iter().any(|found| found.name() == Ok(trait_name)) {
                attributes.push(AttrKind::DenseArray("i32").required(sizes));
            }
        }
        let (checked, conditions) = self.op_invariants(op, &traits);
        let form = OpForm {
            operands: self.groups(&operands),
            results: self.groups(&results),
            regions: self.groups(&entries(op, "regions")),
            successors: self.groups(&entries(op, "successors")),
            attributes: intern_list(attributes),
            traits: intern_list(checked),
            conditions: intern_list(conditions),
            ..OpForm::EMPTY
        };
        if let Some(problem) = ambiguity(&form, &traits) {
            self.fault(op, format!("`{name}` {problem}"));
        }
        let Ok(written) = op.str_value("assemblyFormat") else {
            return (
                form,
                (op.bit_value("hasCustomAssemblyFormat") == Ok(true))
                    .then(|| "hasCustomAssemblyFormat".to_owned()),
            );
        };
        let with_syntax = format::of_op(written, &form).and_then(|syntax| {
            let mut unknown = form.attributes.iter().zip(are_known).filter(|(_, is_known)| !is_known);
            if let Some((property, _)) =
                unknown.find(|(it, _)| has(syntax, &|piece| piece.value_name() == Some(it.name)))
            {
                return Err(Refusal::Cpp(format!("the parser of `{}`", property.name)));
            }
            let form = OpForm { syntax, ..form };
            check_complete(&form)?;
            Ok(OpForm { inferences: self.inferences(&form, &traits, &operands, &results)?, ..form })
        });
        match with_syntax {
            Ok(form) => (form, None),
            Err(Refusal::Cpp(reason)) => (form, Some(reason)),
            Err(Refusal::Malformed(problem)) => {
                self.fault(op, format!("the assemblyFormat of `{name}` {problem}"));
                (form, None)
            }
        }
    }

    fn groups(&mut self, entries: &[(String, Record<'r>)]) -> &'static [Group] {
        intern_list(entries.iter().map(|(name, record)| {
            let is = |class| record.subclass_of(class);
            let arity = match () {
                () if is("VariadicOfVariadic") => Arity::ManyLists(intern(text(*record, "segmentAttrName"))),
                () if is("Variadic") || is("VariadicRegion") || is("VariadicSuccessor") => Arity::Many,
                () if is("Optional") => Arity::AtMostOne,
                () => Arity::One,
            };
            let name = if name.starts_with('#') { "" } else { intern(name) };
            let (constraint, definition) =
                (self.constraint(member(*record)), self.definition_of(text(member(*record), "cppType")));
            Group { name, arity, constraint, definition }
        }))
    }

    /// How each type that the syntax leaves out follows from the others.
    fn inferences(
        &mut self,
        form: &OpForm,
        traits: &[Record<'r>],
        operands: &[(String, Record<'r>)],
        results: &[(String, Record<'r>)],
    ) -> Result<&'static [Inference], Refusal> {
        let is_written = |place| form.syntax.iter().any(|piece| piece.mentions(place));
        let of_operands = operands
            .iter()
            .enumerate()
            .map(|(at, (_, record))| (Place::OfOperand(at), Place::OfOperands, *record));
        let of_results = results
            .iter()
            .enumerate()
            .map(|(at, (_, record))| (Place::OfResult(at), Place::OfResults, *record));
        let mut left: Vec<_> = of_operands
            .chain(of_results)
            .filter(|&(place, all, _)| !is_written(place) && !is_written(all))
            .collect();
        let (candidates, mut chosen) =
            (if left.is_empty() { Vec::new() } else { self.relations(form, traits) }, Vec::new());
        while let Some(&(first, ..)) = left.first() {
            let is_left = |place| left.iter().any(|found| found.0 == place);
            let is_ready = |candidate: &&Inference| match candidate.from {
                TypeSource::FirstOf(source) | TypeSource::EachOf(source) => {
                    is_left(candidate.to) && !is_left(source)
                }
                TypeSource::Spelt(_) | TypeSource::Built | TypeSource::ValueOf(_) => is_left(candidate.to),
            };
            let next = candidates.iter().find(is_ready).copied().or_else(|| {
                left.iter().find_map(|&(to, _, record)| {
                    let is_counted =
                        matches!(to, Place::OfOperand(_)) || form.group_at(to)?.arity == Arity::One;
                    self.built(to, member(record)).filter(|_| is_counted)
                })
            });
            let name = form.group_at(first).map_or("", |group| group.name);
            let next = next.ok_or_else(|| Refusal::Cpp(format!("the type of `{name}`")))?;
            left.retain(|found| found.0 != next.to);
            chosen.push(next);
        }
        Ok(intern_list(chosen))
    }

    fn built(&mut self, to: Place, constraint: Record<'r>) -> Option<Inference> {
        if let Some(ty) = fixed_type(constraint) {
            return Some(Inference { to, from: TypeSource::Spelt(intern(&ty)), code: None });
        }
        let builder = Some(text(constraint, "builderCall")).filter(|cpp| !cpp.is_empty())?;
        Some(Inference { to, from: TypeSource::Built, code: Some(self.code(builder)?) })
    }

    /// Every way in which a trait derives one type from another. Those from a group that is always there come first.
    fn relations(&mut self, form: &OpForm, traits: &[Record<'r>]) -> Vec<Inference> {
        let operands = || (0..form.operands.len()).map(Place::OfOperand);
        let all = || operands().chain((0..form.results.len()).map(Place::OfResult));
        let named =
            |name: &str| all().find(|&place| form.group_at(place).is_some_and(|group| group.name == name));
        let arity = |place| form.group_at(place).map_or(Arity::One, |group| group.arity);
        let source = |name: &str| named(name).map(Ok).or_else(|| form.attribute(name).map(|it| Err(it.name)));
        let is_list = |place| matches!(arity(place), Arity::Many | Arity::ManyLists(_));
        let mut relations = Vec::new();
        let mut relate = |to: Place, from: Result<Place, &'static str>, is_each: bool, code| {
            let from = match from {
                Ok(place) if is_each && is_list(place) => TypeSource::EachOf(place),
                // Nothing else says how many results there are.
                _ if matches!(to, Place::OfResult(_))
                    && arity(to) != Arity::One
                    && Option::is_none(&code) =>
                {
                    return;
                }
                Ok(place) => TypeSource::FirstOf(place),
                Err(attribute) => TypeSource::ValueOf(attribute),
            };
            relations.push(Inference { to, from, code });
        };
        for &found in traits {
            let same: Vec<_> = match found.name() {
                Ok("SameOperandsAndResultType") => all().map(Ok).collect(),
                Ok("SameTypeOperands") => operands().map(Ok).collect(),
                _ if found.subclass_of("AllTypesMatch") => found
                    .list_of_strings_value("values")
                    .unwrap_or_default()
                    .into_iter()
                    .filter_map(source)
                    .collect(),
                _ => Vec::new(),
            };
            for to in same.iter().filter_map(|place| place.ok()) {
                let is_each = found.subclass_of("AllTypesMatch") && is_list(to);
                same.iter().for_each(|&from| relate(to, from, is_each, None));
            }
            let (from, to, transformer) = match () {
                () if found.subclass_of("TypesMatchWith") => ("lhs", "rhs", text(found, "transformer")),
                () if found.subclass_of("ShapedTypeMatchesElementCountAndTypes") => {
                    ("shaped", "elements", EACH_ELEMENT)
                }
                () => continue,
            };
            if let (Some(from), Some(to)) = (source(text(found, from)), named(text(found, to))) {
                match transformer {
                    "$_self" => relate(to, from, true, None),
                    cpp => self.code(cpp).into_iter().for_each(|code| relate(to, from, true, Some(code))),
                }
            }
        }
        relations.sort_by_key(
            |relation| matches!(relation.from, TypeSource::FirstOf(place) if arity(place) != Arity::One),
        );
        relations
    }
}

/// Why the op's parts could not be told apart, as mlir-tblgen would find too.
fn ambiguity(form: &OpForm, traits: &[Record]) -> Option<String> {
    let has = |name: String| traits.iter().any(|found| found.name() == Ok(&name));
    for (groups, what) in [(form.operands, "Operand"), (form.results, "Result")] {
        let (sized, same) = (format!("AttrSized{what}Segments"), format!("SameVariadic{what}Size"));
        let problem =
            format!("has several variadic {}s, but neither {sized} nor {same}", what.to_lowercase());
        if groups.iter().filter(|group| group.arity != Arity::One).count() > 1 && !has(sized) && !has(same) {
            return Some(problem);
        }
    }
    let groups = [form.operands, form.results, form.regions, form.successors].into_iter().flatten();
    let (mut names, mut seen) =
        (groups.map(|group| group.name).chain(form.attributes.iter().map(|it| it.name)), HashSet::new());
    names
        .find(|name| !name.is_empty() && !seen.insert(*name))
        .map(|name| format!("has two parts called `{name}`"))
}

/// Whether some piece, at any depth, passes the test.
fn has(pieces: &[Syntax], test: &dyn Fn(&Syntax) -> bool) -> bool {
    pieces.iter().any(|piece| match *piece {
        Syntax::Anchored(then, _, otherwise) => has(then, test) || has(otherwise, test),
        Syntax::Clauses(clauses) => clauses.iter().any(|clause| has(clause, test)),
        _ => test(piece),
    })
}

/// Fails unless each operand, region and successor has exactly one place in the syntax, and no type has two.
fn check_complete(form: &OpForm) -> Result<(), Refusal> {
    let is_there = |wanted: Syntax| has(form.syntax, &|piece| *piece == wanted);
    let check = |groups: &[Group], all: Syntax, one: fn(usize) -> Syntax| {
        let wrong = (0..groups.len()).find(|&group| is_there(all) == is_there(one(group)));
        let problem = if is_there(all) { "names twice" } else { "lacks" };
        wrong.map_or(Ok(()), |group| Err(Refusal::Malformed(format!("{problem} `${}`", groups[group].name))))
    };
    check(form.operands, Syntax::Operands, Syntax::OperandGroup)?;
    check(form.regions, Syntax::Regions, Syntax::RegionGroup)?;
    check(form.successors, Syntax::Successors, Syntax::SuccessorGroup)?;
    let is_typed = |place| form.syntax.iter().any(|piece| piece.mentions(place));
    let is_twice =
        |all, one: fn(usize) -> Place, count| is_typed(all) && (0..count).any(|group| is_typed(one(group)));
    if is_twice(Place::OfOperands, Place::OfOperand, form.operands.len())
        || is_twice(Place::OfResults, Place::OfResult, form.results.len())
    {
        return Err(Refusal::Malformed("gives one type twice".to_owned()));
    }
    Ok(())
}
