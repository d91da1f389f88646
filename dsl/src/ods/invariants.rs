//! What ODS demands of a type, an attribute, a region or an op, as code for the verifier.

use super::{
    catalog::Catalog,
    cpp::{Names, Subject, call, predicate},
    records::Records,
    text,
};
use downhaul_schema::{Code, Constraint, Function, intern, intern_one};
use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};
use tblgen::record::Record;

pub(super) struct Invariants<'r> {
    pub names: Rc<Names<'r>>,
    /// The interfaces of ops that have a verifier, by their names in C++.
    pub verified_interfaces: HashSet<&'r str>,
    /// By the id of the record. Many ops share their constraints.
    constraints: HashMap<u32, Option<&'static Constraint>>,
}

impl<'r> Invariants<'r> {
    pub(super) fn new(records: &'r Records) -> Self {
        let verified =
            records.derived("OpInterface").into_iter().filter(|&found| !text(found, "verify").is_empty());
        let verified_interfaces = verified.map(|found| text(found, "cppInterfaceName")).collect();
        Self { names: Rc::new(Names::new(records)), verified_interfaces, constraints: HashMap::new() }
    }
}

impl<'r> Catalog<'r> {
    /// The constraint of a type, an attribute, a property, a region or a successor. `None` admits all.
    pub(super) fn constraint(&mut self, record: Record<'r>) -> Option<&'static Constraint> {
        if let Some(&known) = self.invariants.constraints.get(&record.id()) {
            return known;
        }
        let subject = match record.subclass_of("Property") {
            true => Subject::Stored(text(record, "interfaceType")),
            false => Subject::Itself,
        };
        let mut code = self.test(record, subject)?;
        // MLIR refuses an attribute of another class before it asks the predicate.
        if record.subclass_of("Attr") && code.unknown().is_some() && !text(record, "storageType").is_empty() {
            let is_stored = self.translate(&format!("isa<{}>($_self)", text(record, "storageType")), subject);
            code = call(Function::And, &[code, is_stored]);
        }
        *self.invariants.constraints.entry(record.id()).or_insert(named(record, code))
    }

    /// The same for a parameter of a type or an attribute, which is stored as an attribute whatever it is.
    pub(super) fn parameter_constraint(&mut self, record: Record<'r>) -> Option<&'static Constraint> {
        match record.subclass_of("TypeConstraint") {
            true => named(record, self.test(record, Subject::Stored(text(record, "cppType")))?),
            false => self.constraint(record),
        }
    }

    /// That a parameter is of this C++ class of types or attributes.
    pub(super) fn class_constraint(&mut self, cpp: &str) -> Option<&'static Constraint> {
        let code = self.translate(&format!("isa<{cpp}>($_self)"), Subject::Stored(cpp));
        let class = intern(cpp.rsplit("::").next().unwrap_or(cpp));
        (code != Code::TRUE).then(|| intern_one(Constraint { name: class, summary: class, code }))
    }

    /// What a `PredOpTrait` demands of the op.
    pub(super) fn condition(&mut self, record: Record<'r>, op: Record<'r>) -> Option<&'static Constraint> {
        named(record, self.test(record, Subject::Op(op))?)
    }

    /// A snippet that gives a type or types, if all of it is understood.
    pub(super) fn code(&mut self, cpp: &str) -> Option<Code> {
        Some(self.translate(cpp, Subject::Itself)).filter(|code| code.unknown().is_none())
    }

    fn test(&mut self, record: Record<'r>, subject: Subject<'_, 'r>) -> Option<Code> {
        Some(match predicate(record.def_value("predicate").ok()?) {
            Some(cpp) => self.translate(&cpp, subject),
            None => Code::Unknown("a predicate that is too large"),
        })
    }
}

fn named(record: Record, code: Code) -> Option<&'static Constraint> {
    // The number in an anonymous record's name changes with every edit above it.
    let name = if record.anonymous() { "" } else { intern(record.name().unwrap_or_default()) };
    (code != Code::TRUE)
        .then(|| intern_one(Constraint { name, summary: intern(text(record, "summary")), code }))
}
