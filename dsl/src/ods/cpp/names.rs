//! What the C++ names in a TableGen file stand for: its types, attributes, interfaces, enums and ops.

use super::simplify::call;
use crate::ods::{flatten_traits, records::Records, text};
use downhaul_schema::{BUILTIN_CLASSES, Class, Code, Function, intern, intern_list};
use std::collections::HashMap;
use tblgen::record::Record;

/// The starts of the names of MLIR's classes of types that have no `TypeDef`, and are no view of a builtin type.
const UNDEFINED_TYPES: [&str; 3] = ["quant::", "gpu::", "LLVM::LLVM"];

pub(in crate::ods) struct Names<'r> {
    definitions: Classes<'r>,
    /// A definition for each interface, trait and base class that it has.
    implementers: Classes<'r>,
    enums: Classes<'r>,
    /// The enums by the name of their class of integer attributes.
    enum_attrs: Classes<'r>,
    ops: Classes<'r>,
    /// The namespace of the file's own ops.
    pub(super) home: &'r str,
}

/// Records by the last part of a C++ name, each with the whole name.
#[derive(Default)]
struct Classes<'r>(HashMap<String, Vec<(String, Record<'r>)>>);

impl<'r> Classes<'r> {
    fn add(&mut self, namespace: &str, name: &str, record: Record<'r>) {
        let whole = plain(&format!("{namespace}::{name}")).to_owned();
        self.0.entry(last(&whole).to_owned()).or_default().push((whole, record));
    }

    /// What C++ finds under the name in this namespace. If the namespace isn't known, the name must be unambiguous.
    fn all(&self, name: &str, namespace: &str) -> Vec<&(String, Record<'r>)> {
        let candidates = || self.0.get(last(name)).into_iter().flatten();
        let called = |whole: &str| candidates().filter(|found| found.0 == whole).collect::<Vec<_>>();
        if plain(name) != name {
            return called(plain(name));
        }
        let mut scopes =
            std::iter::successors(Some(plain(namespace)), |inner| Some(inner.rsplit_once("::")?.0));
        let inner =
            scopes.find_map(|scope| Some(called(&format!("{scope}::{name}"))).filter(|all| !all.is_empty()));
        inner.unwrap_or_else(|| {
            let (exact, suffix) = (called(name), format!("::{name}"));
            let mut others = candidates().map(|found| &found.0).filter(|whole| whole.ends_with(&suffix));
            match others.next() {
                Some(only) if exact.is_empty() && !is_builtin(name) && others.all(|other| other == only) => {
                    called(only)
                }
                _ => exact,
            }
        })
    }

    fn one(&self, name: &str, namespace: &str) -> Option<Record<'r>> {
        self.all(name, namespace).first().map(|found| found.1)
    }
}

/// The name without the namespaces that ODS's snippets may take for granted.
pub(super) fn plain(name: &str) -> &str {
    let name = name.trim_start_matches("::");
    ["mlir::", "llvm::", "std::"].iter().find_map(|outer| name.strip_prefix(outer)).unwrap_or(name)
}

pub(super) fn last(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

pub(super) fn is_builtin(class: &str) -> bool {
    BUILTIN_CLASSES.split(' ').any(|known| known == plain(class))
}

pub(super) fn isa(classes: impl IntoIterator<Item = Class>, value: Code) -> Code {
    match intern_list(classes) {
        [] => Code::FALSE,
        classes => call(Function::Isa(classes), &[value]),
    }
}

impl<'r> Names<'r> {
    pub(in crate::ods) fn new(records: &'r Records) -> Self {
        let [mut definitions, mut implementers, mut enums, mut enum_attrs, mut ops] =
            std::array::from_fn(|_| Classes::default());
        for record in
            records.derived("AttrOrTypeDef").into_iter().filter(|&found| dialect(found) != "builtin")
        {
            definitions.add("", text(record, "cppType"), record);
            if !["Type", "Attribute"].contains(&plain(text(record, "cppBaseClassName"))) {
                implementers.add("", text(record, "cppBaseClassName"), record);
            }
            let mut traits = Vec::new();
            flatten_traits(record, &mut traits);
            while let Some(item) = traits.pop() {
                let field = if item.has_field("cppInterfaceName") { "cppInterfaceName" } else { "trait" };
                implementers.add(text(item, "cppNamespace"), text(item, field), record);
                traits.extend(item.list_of_defs_value("baseInterfaces").unwrap_or_default());
            }
        }
        for record in records.derived("EnumInfo") {
            enums.add(text(record, "cppNamespace"), text(record, "className"), record);
            if record.bit_value("genSpecializedAttr") == Ok(true) {
                enum_attrs.add(
                    text(record, "cppNamespace"),
                    text(record, "specializedAttrClassName"),
                    record,
                );
            }
        }
        for record in records.derived("Op") {
            let name = record.name().unwrap_or_default();
            ops.add(text(record, "cppNamespace"), name.split_once('_').map_or(name, |parts| parts.1), record);
        }
        let newest = records.derived("Op").into_iter().max_by_key(|op| op.id());
        let home = newest.map_or("", |op| text(op, "cppNamespace"));
        Self { definitions, implementers, enums, enum_attrs, ops, home }
    }

    pub(super) fn definition(&self, class: &str, namespace: &str) -> Option<Record<'r>> {
        self.definitions.one(class, namespace)
    }

    pub(super) fn is_enum(&self, class: &str, namespace: &str) -> bool {
        self.enums.one(class, namespace).is_some()
    }

    pub(super) fn is_enum_attr(&self, class: &str, namespace: &str) -> bool {
        self.enum_attrs.one(class, namespace).is_some()
    }

    /// The value of `Enum::Case`.
    pub(super) fn case(&self, path: &str, namespace: &str) -> Option<i64> {
        let (class, symbol) = path.rsplit_once("::")?;
        let cases = self.enums.one(class, namespace)?.list_of_defs_value("enumerants").ok()?;
        cases.into_iter().find(|&case| text(case, "symbol") == symbol)?.int_value("value").ok()
    }

    /// The full name of the op of this class.
    pub(in crate::ods) fn op(&self, class: &str, namespace: &str) -> Option<&'static str> {
        match (self.ops.one(class, namespace), plain(class)) {
            (Some(op), _) => Some(intern(&format!(
                "{}.{}",
                text(op.def_value("opDialect").ok()?, "name"),
                text(op, "opName")
            ))),
            (None, "ModuleOp") => Some("builtin.module"),
            (None, "func::FuncOp") => Some("func.func"),
            (None, _) => None,
        }
    }

    /// The file's own types that are `ShapedType`s.
    pub(in crate::ods) fn shaped(&self) -> &'static [Class] {
        intern_list(self.implementers.all("::mlir::ShapedType", "").iter().flat_map(|found| called(found.1)))
    }

    /// Whether `value` is of the class, or has the interface or trait. `unknown` stands for what only C++ knows.
    pub(super) fn test(&self, class: &str, namespace: &str, value: Code, unknown: Code) -> Code {
        use Function::{And, Not, Or};
        if let Some(definition) = self.definition(class, namespace) {
            return if text(definition, "mnemonic").is_empty() {
                unknown
            } else {
                isa(called(definition), value)
            };
        } else if let Some(enumeration) = self.enum_attrs.one(class, namespace) {
            return is_case(enumeration, value).unwrap_or(unknown);
        } else if let Some(op) = self.op(class, namespace) {
            return isa([Class::Called(op)], value);
        }
        let implementers = self.implementers.all(class, namespace);
        let known = implementers.iter().flat_map(|found| called(found.1));
        let other = call(And, &[isa([Class::NotBuiltin], value), unknown]);
        match implementers.first() {
            _ if ["Type", "Attribute"].contains(&plain(class)) => Code::TRUE,
            _ if is_builtin(class) => {
                isa([Class::Builtin(intern(plain(class)))].into_iter().chain(known), value)
            }
            Some((whole, first)) if plain(text(*first, "cppBaseClassName")) == whole => {
                call(Or, &[isa(known, value), other])
            }
            // C++ can attach an interface to the types of other dialects, but a dialect's own list theirs.
            Some((whole, first)) => {
                let home = whole.rsplit_once("::").map_or("?", |parts| parts.0);
                let siblings = self.definitions.0.values().flatten().filter(|(name, record)| {
                    name.strip_suffix(last(name)) == Some(&format!("{home}::"))
                        && !implementers.iter().any(|found| found.1 == *record)
                });
                let mut siblings: Vec<_> =
                    siblings.filter(|found| is_type(found.1) == is_type(*first)).collect();
                siblings.sort_by_key(|found| &found.0);
                let is_sibling = isa(siblings.iter().flat_map(|found| called(found.1)), value);
                call(Or, &[isa(known, value), call(And, &[call(Not, &[is_sibling]), unknown])])
            }
            None if class.ends_with("Type")
                && UNDEFINED_TYPES.iter().any(|start| plain(class).starts_with(start)) =>
            {
                other
            }
            None => unknown,
        }
    }
}

fn is_type(definition: Record) -> bool {
    definition.subclass_of("TypeDef")
}

pub(super) fn dialect<'r>(definition: Record<'r>) -> &'r str {
    definition.def_value("dialect").map_or("", |dialect| text(dialect, "name"))
}

/// The names of a definition's instances. If MLIR has the dialect itself, it may know them by another than the mnemonic.
fn called(definition: Record) -> Vec<Class> {
    let registered = text(definition, if is_type(definition) { "typeName" } else { "attrName" });
    let mut names =
        vec![format!("{}.{}", dialect(definition), text(definition, "mnemonic")), registered.to_owned()];
    names.dedup();
    names.iter().filter(|name| !name.is_empty()).map(|name| Class::Called(intern(name))).collect()
}

/// Whether the value is an integer attribute that holds a case of the enum, or a set of its flags.
fn is_case(enumeration: Record, value: Code) -> Option<Code> {
    use Function::*;
    let width = u32::try_from(enumeration.int_value("bitwidth").ok()?).ok()?;
    let cases = enumeration.list_of_defs_value("enumerants").ok()?;
    let cases: Vec<_> = cases.into_iter().map(|case| case.int_value("value").ok()).collect::<Option<_>>()?;
    let bits = call(if width < 64 { ZeroExtend } else { SignExtend }, &[value]);
    let is_known = if enumeration.subclass_of("BitEnumBase") {
        let others = cases.iter().fold(-1, |others, case| others & !case);
        call(Not, &[call(BitAnd, &[bits, Code::Number(others)])])
    } else {
        let mask = if width < 64 { !(-1 << width) } else { -1 };
        let cases: Vec<_> = cases.iter().map(|case| Code::Number(case & mask)).collect();
        call(Contains, &[call(MakeList, &cases), bits])
    };
    let is_integer = isa([Class::Builtin("IntegerAttr")], value);
    Some(call(And, &[is_integer, isa([Class::I(width)], call(GetType, &[value])), is_known]))
}
