//! Reads op definitions from TableGen.

use crate::ops::{
    AttrDef, AttrKind, Derivation, EnumDef, IntsEncoding, OpDef, Port, Presence, Relation, Slot,
};
use heck::ToSnakeCase;
use std::{
    fs,
    path::{Path, PathBuf},
    rc::Rc,
};
use tblgen::{TableGenParser, record::Record};

pub(crate) fn read(path: &Path, folders: &[PathBuf]) -> Result<Vec<OpDef>, String> {
    let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let folders = path.parent().into_iter().chain(folders.iter().map(PathBuf::as_path));
    let parser = folders.fold(TableGenParser::new(), |parser, folder| {
        parser.add_include_directory(&folder.to_string_lossy())
    });
    let records = (parser.add_source(text.trim_start_matches('\u{feff}')).and_then(TableGenParser::parse))
        .map_err(|_| "TableGen's own message is above".to_owned())?;
    Ok(records.all_derived_definitions_if_defined("Op").filter_map(op).collect())
}

/// Adds the file and those of the user's own that it includes, so that editing one triggers a rebuild.
pub(crate) fn files_of(path: &Path, folders: &[PathBuf], files: &mut Vec<PathBuf>) {
    if files.iter().any(|known| known == path) {
        return;
    }
    files.push(path.to_owned());
    let own_folders =
        || path.parent().into_iter().chain(folders[..folders.len() - 1].iter().map(PathBuf::as_path));
    for line in fs::read_to_string(path).unwrap_or_default().lines() {
        let included = line.trim_start().strip_prefix("include").and_then(|rest| rest.split('"').nth(1));
        if let Some(found) =
            included.and_then(|name| own_folders().find_map(|folder| folder.join(name).canonicalize().ok()))
        {
            files_of(&found, folders, files);
        }
    }
}

fn text<'a>(record: Record<'a>, field: &str) -> &'a str {
    record.str_value(field).unwrap_or_default().trim()
}

/// The named arguments of a DAG such as `(ins …)`, without the wrappers that only add documentation.
fn entries<'a>(op: Record<'a>, field: &str) -> Vec<(String, Record<'a>)> {
    let Ok(dag) = op.dag_value(field) else { return Vec::new() };
    let entry = |index| {
        let record: Record = dag.get(index)?.try_into().ok()?;
        let constraint =
            if record.subclass_of("OpVariable") { record.def_value("constraint").ok()? } else { record };
        Some((dag.name(index).map_or_else(|| format!("#{index}"), str::to_owned), constraint))
    };
    (0..dag.num_args()).filter_map(entry).collect()
}

fn flatten_traits<'a>(holder: Record<'a>, traits: &mut Vec<Record<'a>>) {
    for item in holder.list_of_defs_value("traits").unwrap_or_default() {
        traits.push(item);
        if item.subclass_of("TraitList") {
            flatten_traits(item, traits);
        }
    }
}

fn op(record: Record) -> Option<OpDef> {
    let name = format!("{}.{}", text(record.def_value("opDialect").ok()?, "name"), text(record, "opName"));
    let (operands, attributes): (Vec<_>, Vec<_>) = entries(record, "arguments")
        .into_iter()
        .partition(|(_, constraint)| constraint.subclass_of("TypeConstraint"));
    let results = entries(record, "results");
    let ports = |entries: &[(String, Record)]| {
        let variadic = |record: &Record| {
            ["Variadic", "Optional", "VariadicRegion"].iter().any(|class| record.subclass_of(class))
        };
        entries.iter().map(|(name, record)| Port { name: name.clone(), variadic: variadic(record) }).collect()
    };
    let mut traits = Vec::new();
    flatten_traits(record, &mut traits);
    let has = |name| traits.iter().any(|item| item.name() == Ok(name));

    let mut op = OpDef {
        name,
        operands: ports(&operands),
        results: ports(&results),
        regions: ports(&entries(record, "regions")),
        attributes: attributes.into_iter().map(|(name, record)| attribute(name, record)).collect(),
        commutative: has("Commutative"),
        segmented: has("AttrSizedOperandSegments"),
        ..OpDef::default()
    };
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
            op.relate_all(
                &item
                    .list_of_strings_value("values")
                    .unwrap_or_default()
                    .into_iter()
                    .filter_map(named)
                    .collect::<Vec<_>>(),
            );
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

fn attribute(name: String, record: Record) -> AttrDef {
    let native = record.subclass_of("Property");
    let mut base = record;
    while let Ok(inner) = base.def_value("baseAttr")
        && !base.subclass_of("EnumAttr")
        && !base.subclass_of("EnumInfo")
        && !base.subclass_of("TypedArrayAttrBase")
    {
        base = inner;
    }
    let kind = attr_kind(base);
    let default = text(record, "defaultValue");
    let presence = match spell_default(&kind, default) {
        Some(spelling) => Presence::Default(spelling),
        None if native || !default.is_empty() || record.bit_value("isOptional") == Ok(true) => {
            Presence::Optional
        }
        None => Presence::Required,
    };
    AttrDef { name, kind, presence, native }
}

fn attr_kind(record: Record) -> AttrKind {
    if let Some(definition) = enumeration(record) {
        return AttrKind::Enum(definition);
    }
    let number = || fixed_type(record.def_value("valueType").ok()?);
    match text(record, "storageType").trim_start_matches("::").trim_start_matches("mlir::") {
        "UnitAttr" => AttrKind::Unit,
        "BoolAttr" => AttrKind::Bool,
        "IntegerAttr" => {
            number().map_or(AttrKind::Other, |ty| if ty == "i1" { AttrKind::Bool } else { AttrKind::Int(ty) })
        }
        "FloatAttr" => number().map_or(AttrKind::Other, AttrKind::Float),
        "StringAttr" => AttrKind::Str,
        "FlatSymbolRefAttr" | "SymbolRefAttr" => AttrKind::Symbol,
        "TypeAttr" => AttrKind::Type,
        "DenseI64ArrayAttr" => AttrKind::Ints(IntsEncoding::I64Array),
        "DenseI32ArrayAttr" => AttrKind::Ints(IntsEncoding::I32Array),
        "DenseIntElementsAttr" if record.name() == Ok("I64ElementsAttr") => {
            AttrKind::Ints(IntsEncoding::Tensor)
        }
        "ArrayAttr" => match record.def_value("elementAttr").map(attr_kind) {
            Ok(AttrKind::Int(ty)) if ty == "i64" => AttrKind::Ints(IntsEncoding::List),
            Ok(AttrKind::Enum(definition)) => AttrKind::Enums(definition),
            _ => AttrKind::Other,
        },
        _ => AttrKind::Other,
    }
}

fn enumeration(record: Record) -> Option<Rc<EnumDef>> {
    let info = if record.subclass_of("EnumInfo") { record } else { record.def_value("enum").ok()? };
    let spelling = if record.subclass_of("EnumAttr") {
        let (dialect, mnemonic) = (text(record.def_value("dialect").ok()?, "name"), text(record, "mnemonic"));
        let case = if text(record, "assemblyFormat").starts_with("`<`") { "<{name}>" } else { " {name}" };
        format!("#{dialect}<{mnemonic}{case}>")
    } else {
        format!("{{value}} : i{}", info.int_value("bitwidth").ok()?)
    };
    let case = |case: Record| Some((text(case, "str").to_owned(), case.int_value("value").ok()? as u64));
    let namespace = text(info, "cppNamespace").rsplit("::").next().unwrap_or_default();
    Some(Rc::new(EnumDef {
        name: format!("{namespace}_{}", text(info, "className")).to_snake_case(),
        spelling,
        flags: info.subclass_of("BitEnumBase"),
        cases: info.list_of_defs_value("enumerants").ok()?.into_iter().map(case).collect::<Option<_>>()?,
    }))
}

/// A default, which ODS gives as C++, as MLIR spells it.
fn spell_default(kind: &AttrKind, code: &str) -> Option<String> {
    match kind {
        AttrKind::Bool if ["true", "false"].contains(&code) => Some(code.to_owned()),
        AttrKind::Int(ty) => code.parse::<i64>().ok().map(|value| format!("{value} : {ty}")),
        AttrKind::Float(ty) => {
            code.trim_end_matches('f').parse::<f64>().ok().map(|value| format!("{value:?} : {ty}"))
        }
        AttrKind::Str if code.starts_with('"') => Some(code.to_owned()),
        AttrKind::Enum(definition) => {
            let symbol = code.rsplit("::").next()?.replace('_', "");
            let (name, value) = definition
                .cases
                .iter()
                .find(|(name, _)| name.replace('_', "").eq_ignore_ascii_case(&symbol))?;
            Some(definition.spelling.replace("{name}", name).replace("{value}", &value.to_string()))
        }
        _ => None,
    }
}
