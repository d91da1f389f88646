//! The types, attributes and enums of a TableGen file, by the names that C++ has for them.

use super::{
    invariants::Invariants,
    records::{Fault, Records},
    text,
};
use downhaul_schema::{Definition, Enumeration, intern, intern_list, intern_one};
use std::collections::HashMap;
use tblgen::record::Record;

/// Turns the records of one file into tables. The other modules add to its methods.
pub(super) struct Catalog<'r> {
    pub records: &'r Records,
    /// Each `TypeDef`, `AttrDef`, enum and interface of types or attributes, with its C++ class.
    classes: Vec<(String, Record<'r>)>,
    /// By the id of the record. `None` also stands for one that is being read, which breaks a cycle.
    pub definitions: HashMap<u32, Option<&'static Definition>>,
    pub invariants: Invariants<'r>,
    pub faults: Vec<Fault>,
}

/// A C++ name without white space, `const`, and the namespaces of MLIR and LLVM.
pub(super) fn plain_class(cpp: &str) -> String {
    let cpp: String = cpp.trim().trim_start_matches("const ").split_whitespace().collect();
    let without = |name: &str| {
        name.trim_start_matches("::").trim_start_matches("mlir::").trim_start_matches("llvm::").to_owned()
    };
    cpp.trim_end_matches('&').split_inclusive(['<', ',']).map(without).collect()
}

impl<'r> Catalog<'r> {
    pub(super) fn new(records: &'r Records) -> Self {
        let typed = ["AttrOrTypeDef", "EnumInfo"].into_iter().flat_map(|class| records.derived(class));
        let interfaces =
            ["TypeInterface", "AttrInterface"].into_iter().flat_map(|class| records.derived(class));
        // Each of these repeats the name of an interface.
        let interfaces = interfaces.filter(|record| !record.subclass_of("DeclareInterfaceMethods"));
        let interface =
            |record| format!("{}::{}", text(record, "cppNamespace"), text(record, "cppInterfaceName"));
        let classes = (typed.map(|record| (plain_class(text(record, "cppType")), record)))
            .chain(interfaces.map(|record| (plain_class(&interface(record)), record)))
            .collect();
        Self {
            records,
            classes,
            definitions: HashMap::new(),
            invariants: Invariants::new(records),
            faults: Vec::new(),
        }
    }

    /// The record of a C++ class. A name may leave out outer namespaces, if that is no cause for doubt.
    pub(super) fn class(&self, cpp: &str) -> Option<Record<'r>> {
        let (name, mut classes) = (plain_class(cpp), self.classes.iter());
        let ends_so = |class: &str| class.strip_suffix(&name).is_some_and(|outer| outer.ends_with("::"));
        classes.find(|(class, _)| *class == name).map(|&(_, record)| record).or_else(|| {
            // MLIR's builtin classes come first.
            let is_builtin = cpp.trim_start_matches("::").starts_with("mlir::") && !name.contains("::");
            let mut found = self.classes.iter().filter(|(class, _)| !is_builtin && ends_so(class));
            found.next().filter(|_| found.next().is_none()).map(|&(_, record)| record)
        })
    }

    /// The definition of a C++ class of types or attributes.
    pub(super) fn definition_of(&mut self, cpp: &str) -> Option<&'static Definition> {
        self.class(cpp)
            .filter(|record| record.subclass_of("AttrOrTypeDef"))
            .and_then(|record| self.definition(record))
    }

    pub(super) fn fault(&mut self, record: Record, message: String) {
        self.faults.push(Fault { place: self.records.location(record), message });
    }
}

/// The enum of an `EnumInfo` record.
pub(super) fn enumeration(info: Record) -> Option<&'static Enumeration> {
    let case =
        |case: Record| Some((intern(case.str_value("str").ok()?), case.int_value("value").ok()? as u64));
    let width =
        u32::try_from(info.int_value("bitwidth").ok()?).ok().filter(|width| (1..=64).contains(width))?;
    let cases: Vec<_> =
        info.list_of_defs_value("enumerants").ok()?.into_iter().map(case).collect::<Option<_>>()?;
    Some(intern_one(Enumeration {
        name: intern(text(info, "className")),
        width,
        cases: intern_list(cases.into_iter().map(|(name, value)| (name, value & u64::MAX >> (64 - width)))),
        separator: info.str_value("separator").ok().filter(|_| info.subclass_of("BitEnumBase")).map(intern),
        prints_groups: info.bit_value("printBitEnumPrimaryGroups") == Ok(true),
        quoted: info.bit_value("printBitEnumQuoted") == Ok(true),
    }))
}
