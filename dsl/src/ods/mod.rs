//! Reads op definitions from TableGen.

mod attribute;
mod catalog;
mod constraint;
pub(crate) mod cpp;
mod default;
mod definition;
mod dialect;
mod form;
mod format;
mod invariants;
pub(crate) mod records;
mod traits;
mod unchecked;
mod value;

pub(crate) use constraint::Constraint;
pub(crate) use dialect::remark_on_syntax;
pub(crate) use unchecked::unchecked;

use crate::{
    ops::{Derivation, Law, OpDef, Port, Relation, Slot},
    sets::{Class, USUAL, of_class},
    typed::Dialect,
};
use attribute::attribute;
use catalog::Catalog;
use constraint::Constraints;
use downhaul_schema::Definition;
use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};
use tblgen::record::Record;

/// What a TableGen file and its includes define.
pub(crate) struct Contents {
    pub ops: Vec<Arc<OpDef>>,
    pub definitions: Vec<&'static Definition>,
    /// The dialects that are not MLIR's, which registers its own.
    pub dialects: Vec<Dialect>,
    pub faults: Vec<records::Fault>,
    /// The included files that are not MLIR's, so that editing one triggers a rebuild.
    pub files: Vec<PathBuf>,
    pub patterns: Option<crate::import::Overlooked>,
}

/// `mlir` is the folder of MLIR's own files.
pub(crate) fn read(records: &records::Records, mlir: Option<&Path>) -> Contents {
    let (mut catalog, mut constraints, mut ops) =
        (Catalog::new(records), Constraints::new(&records.derived("TypeDef")), Vec::new());
    let is_own =
        |&dialect: &Record| mlir.is_none_or(|mlir| !records.location(dialect).file.path.starts_with(mlir));
    let own = records.derived("Dialect").into_iter().filter(is_own);
    let mut dialects: Vec<_> = own.map(|record| (record, catalog.dialect(record))).collect();
    for record in records.derived("Op") {
        let Some(def) = op(record, &mut constraints, &mut catalog) else { continue };
        ops.push(
            match dialects.iter_mut().find(|(own, _)| record.def_value("opDialect").ok() == Some(*own)) {
                Some((_, dialect)) => {
                    let declared = catalog.declared_op(record, def);
                    let def = declared.def.clone();
                    dialect.ops.push(declared);
                    def
                }
                None => Arc::new(def),
            },
        );
    }
    let definitions = records
        .derived("AttrOrTypeDef")
        .into_iter()
        .filter_map(|record| catalog.definition(record))
        .collect();
    let dialects =
        dialects.into_iter().map(|(_, dialect)| dialect).filter(|it| it.ops.len() + it.definitions.len() > 0);
    let files = records.files()[1..].iter().map(|file| file.path.clone());
    let files = files.filter(|path| mlir.is_none_or(|mlir| !path.starts_with(mlir))).collect();
    let patterns = crate::import::Overlooked::of(records, mlir);
    Contents { ops, definitions, dialects: dialects.collect(), faults: catalog.faults, files, patterns }
}

fn includes(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.trim_start().strip_prefix("include")?.split('"').nth(1))
}

/// The files beside this one that include both it and another of them that is not `known`.
pub(crate) fn files_around(path: &Path, known: &[PathBuf]) -> Vec<PathBuf> {
    let gathers = |file: &PathBuf| {
        let text = fs::read_to_string(file).unwrap_or_default();
        let included: Vec<_> = includes(&text)
            .filter_map(|name| Some(path.with_file_name(Path::new(name).file_name()?)))
            .collect();
        included.iter().any(|other| other == path)
            && included.iter().any(|other| other.is_file() && !known.contains(other))
    };
    let beside =
        fs::read_dir(path.with_file_name("")).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = beside
        .filter(|file| {
            file.extension().is_some_and(|ending| ending == "td") && file.is_file() && gathers(file)
        })
        .collect();
    found.sort();
    found
}

pub(crate) fn text<'a>(record: Record<'a>, field: &str) -> &'a str {
    record.str_value(field).unwrap_or_default().trim()
}

/// The named arguments of a DAG such as `(ins …)`, without the wrappers that only add documentation.
pub(crate) fn entries<'a>(op: Record<'a>, field: &str) -> Vec<(String, Record<'a>)> {
    let Ok(dag) = op.dag_value(field) else { return Vec::new() };
    let entry = |index| {
        let record: Record = dag.get(index)?.try_into().ok()?;
        let constraint =
            if record.subclass_of("OpVariable") { record.def_value("constraint").ok()? } else { record };
        Some((dag.name(index).map_or_else(|| format!("#{index}"), str::to_owned), constraint))
    };
    (0..dag.num_args()).filter_map(entry).collect()
}

pub(crate) fn flatten_traits<'a>(holder: Record<'a>, traits: &mut Vec<Record<'a>>) {
    for item in holder.list_of_defs_value("traits").unwrap_or_default() {
        traits.push(item);
        if item.subclass_of("TraitList") {
            flatten_traits(item, traits);
        }
    }
}

fn op<'r>(record: Record<'r>, constraints: &mut Constraints, catalog: &mut Catalog<'r>) -> Option<OpDef> {
    let dialect = record.def_value("opDialect").ok()?;
    let name = format!("{}.{}", text(dialect, "name"), text(record, "opName"));
    let (operands, attributes): (Vec<_>, Vec<_>) = entries(record, "arguments")
        .into_iter()
        .partition(|(_, constraint)| constraint.subclass_of("TypeConstraint"));
    let results = entries(record, "results");
    let mut ports = |entries: &[(String, Record<'r>)]| {
        let variadic = |record: &Record| {
            ["Variadic", "Optional", "VariadicRegion"].iter().any(|class| record.subclass_of(class))
        };
        entries
            .iter()
            .map(|(name, record)| Port {
                name: name.clone(),
                variadic: variadic(record),
                constraint: constraints.of(*record),
                definition: catalog.definition_of(text(form::member(*record), "cppType")),
            })
            .collect()
    };
    let mut traits = Vec::new();
    flatten_traits(record, &mut traits);
    let has = |name: &str| traits.iter().any(|item| item.name() == Ok(name));

    let mut op = OpDef {
        laws: laws(&name, has),
        name,
        record: record.name().unwrap_or_default().to_owned(),
        summary: text(record, "summary").to_owned(),
        pure: has("NoMemoryEffect"),
        terminator: has("Terminator"),
        operands: ports(&operands),
        results: ports(&results),
        regions: ports(&entries(record, "regions")),
        attributes: attributes
            .into_iter()
            .map(|(name, record)| attribute(name, record, catalog.definition_of(text(record, "storageType"))))
            .collect(),
        commutative: has("Commutative"),
        segmented: has("AttrSizedOperandSegments"),
        ..OpDef::default()
    };
    // A constraint that admits any type says nothing for unsigned integers.
    let mut constraints = op.operands.iter().chain(&op.results).filter_map(|port| port.constraint.as_ref());
    op.takes_unsigned = constraints.any(|constraint| {
        constraint.admits.iter().any(|set| set & of_class(Class::Unsigned) != 0 && set & USUAL != USUAL)
    });
    let operand_slots = operands.iter().enumerate().map(|(index, entry)| (Slot::Operand(index), entry));
    let slots: Vec<_> = operand_slots
        .chain(results.iter().enumerate().map(|(index, entry)| (Slot::Result(index), entry)))
        .collect();
    let all: Vec<_> = slots.iter().map(|&(slot, _)| slot).collect();
    let named = |name: &str| slots.iter().find(|(_, entry)| entry.0 == name).map(|&(slot, _)| slot);

    for &(slot, (_, constraint)) in &slots {
        op.relations.extend(fixed_type(*constraint).map(|ty| Relation {
            to: slot,
            from: slot,
            how: Derivation::Fixed(ty),
        }));
    }
    if has("SameOperandsAndResultType") {
        op.relate_all(&all);
    } else if has("SameTypeOperands") {
        op.relate_all(&all[..operands.len()]);
    }
    for &item in &traits {
        if item.subclass_of("AllTypesMatch") {
            let names = item.list_of_strings_value("values").unwrap_or_default();
            let slots: Vec<_> = names.iter().copied().filter_map(named).collect();
            op.relate_all(&slots);
            if op.results.len() == 1 && slots.contains(&Slot::Result(0)) {
                let held =
                    (0..op.attributes.len()).filter(|&index| names.contains(&&*op.attributes[index].name));
                op.laws.extend(held.map(Law::Holds));
            }
        } else if item.subclass_of("TypesMatchWith")
            && let (Some(from), Some(to)) = (named(text(item, "lhs")), named(text(item, "rhs")))
        {
            let (forward, backward) = transformer(text(item, "transformer"));
            op.relations.extend(forward.map(|how| Relation { to, from, how }));
            op.relations.extend(backward.map(|how| Relation { to: from, from: to, how }));
        }
    }
    for (index, (_, constraint)) in results.iter().enumerate() {
        if constraint.name() == Ok("BoolLike") && has("Elementwise") {
            let how = Derivation::WithElement("i1".to_owned());
            op.relations.push(Relation { to: Slot::Result(index), from: Slot::Operand(0), how });
        }
    }
    Some(op)
}

/// What the op's traits say, and what the C++ verifiers of the scalar ops add to that.
fn laws(op: &str, has: impl Fn(&str) -> bool) -> Vec<Law> {
    const TRAITS: [(&str, Law); 5] = [
        ("SameOperandsAndResultShape", Law::SameShape),
        ("SameOperandsAndResultElementType", Law::SameElement),
        ("SameOperandsElementType", Law::SameOperandElement),
        ("Elementwise", Law::Elementwise),
        ("ResultsBroadcastableShape", Law::Broadcasts),
    ];
    let verified: &[Law] = match op {
        "arith.extf" | "arith.extsi" | "arith.extui" | "llvm.fpext" | "llvm.sext" | "llvm.zext" => {
            &[Law::SameShape, Law::Width(">")]
        }
        "arith.truncf" | "arith.trunci" | "llvm.fptrunc" | "llvm.trunc" => &[Law::SameShape, Law::Width("<")],
        "llvm.sitofp" | "llvm.uitofp" | "llvm.fptosi" | "llvm.fptoui" => &[Law::SameShape],
        "arith.bitcast" => &[Law::Width("==")],
        "arith.index_cast" | "arith.index_castui" => &[Law::OneIndex],
        "arith.constant" => &[Law::ComplexInTensor],
        "tosa.const" => &[Law::Holds(0)],
        "complex.constant" => &[Law::HoldsParts],
        "llvm.mlir.constant" => &[Law::HoldsNumbers],
        "llvm.select" => &[Law::Elementwise],
        "llvm.intr.abs" | "llvm.intr.ctlz" | "llvm.intr.cttz" | "tosa.clamp" | "tosa.sigmoid"
        | "tosa.tanh" | "tosa.erf" => &[Law::SameShape, Law::SameElement],
        "tosa.select" => &[Law::ElementOf(&[1, 2])],
        "tosa.mul" => &[Law::Product],
        "tosa.negate" => &[Law::ElementOf(&[0, 1, 2])],
        _ => &[],
    };
    TRAITS
        .into_iter()
        .filter_map(|(name, law)| has(name).then_some(law))
        .chain(verified.iter().copied())
        .collect()
}

/// What the C++ of a `TypesMatchWith` does, and what undoes it, for the forms that MLIR's dialects use.
fn transformer(code: &str) -> (Option<Derivation>, Option<Derivation>) {
    let gets_element =
        code.ends_with("($_self).getElementType()") || code.ends_with("getElementTypeOrSelf($_self)");
    match code {
        "$_self" => (Some(Derivation::Same), Some(Derivation::Same)),
        _ if code.ends_with("getI1SameShape($_self)") => {
            (Some(Derivation::WithElement("i1".to_owned())), None)
        }
        _ if gets_element && code.contains("ComplexType") => {
            (Some(Derivation::Real), Some(Derivation::Complex))
        }
        _ if gets_element => (Some(Derivation::Element), None),
        _ => (None, None),
    }
}

/// The one type that a constraint admits.
fn fixed_type(constraint: Record) -> Option<String> {
    if constraint.subclass_of("Variadic") || constraint.subclass_of("Optional") {
        return fixed_type(constraint.def_value("baseType").ok()?);
    }
    let sized = [("I", "i"), ("UI", "ui"), ("SI", "si"), ("F", "f")]
        .into_iter()
        .find(|(class, _)| constraint.subclass_of(class));
    if let Some((_, prefix)) = sized {
        return Some(format!("{prefix}{}", constraint.int_value("bitwidth").ok()?));
    }
    if constraint.subclass_of("TypeDef") && constraint.dag_value("parameters").ok()?.num_args() == 0 {
        let dialect = text(constraint.def_value("dialect").ok()?, "name");
        return Some(format!("!{dialect}.{}", constraint.str_value("mnemonic").ok()?));
    }
    ["Index", "BF16"].into_iter().find(|&name| constraint.name() == Ok(name)).map(str::to_lowercase)
}
