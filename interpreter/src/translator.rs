//! What is shared while one program is turned into closures.

use crate::machine::{Routine, code};
use downhaul_driver::{Enum, dynamic::Helper};
use downhaul_dsl::{
    Compiled, Error, Span,
    ops::EnumDef,
    typed::{self, Callee},
};
use std::{collections::HashMap, sync::Arc};

pub(crate) type Translated<T> = Result<T, Error>;

/// The driver takes names and tables for the life of the process, as generated code has them.
pub(crate) fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// The driver recognises a text by its address, so there is one copy of each.
pub(crate) use downhaul_schema::intern;

pub(crate) fn intern_all(texts: &[String]) -> &'static [&'static str] {
    Vec::from_iter(texts.iter().map(|text| intern(text))).leak()
}

pub(crate) struct Translator<'t> {
    pub compiled: &'t Compiled,
    helpers: &'t [Helper],
    /// The definition that is being translated.
    pub place: Span,
    /// Whether that is a rule, which has a rewriter.
    pub in_rule: bool,
    enums: HashMap<*const EnumDef, &'static Enum>,
    /// Each is translated once for rules and once for the rest, where fewer helpers can be called.
    subroutines: HashMap<(Callee, bool), &'static Routine>,
}

impl<'t> Translator<'t> {
    pub(crate) fn new(compiled: &'t Compiled, helpers: &'t [Helper]) -> Self {
        let place = Span { file: 0, start: 0, end: 0 };
        Self { compiled, helpers, place, in_rule: false, enums: HashMap::new(), subroutines: HashMap::new() }
    }

    pub(crate) fn unknown(&self, what: impl std::fmt::Debug) -> Error {
        Error::new(self.place, format!("the interpreter has no case for {what:?}"))
    }

    pub(crate) fn routine(&mut self, routine: &typed::Routine) -> Translated<Routine> {
        let (steps, output) = (self.steps(&routine.steps, &routine.variables)?, self.expr(&routine.output)?);
        Ok(Routine {
            variables: routine.variables.len(),
            body: code(move |m| m.perform(&steps).and_then(|()| output(m))),
        })
    }

    pub(crate) fn subroutine(&mut self, callee: &Callee) -> Translated<&'static Routine> {
        let key = (callee.clone(), self.in_rule);
        if let Some(known) = self.subroutines.get(&key) {
            return Ok(known);
        }
        let routine = leak(self.routine(&callee.routine)?);
        self.subroutines.insert(key, routine);
        Ok(routine)
    }

    pub(crate) fn enumeration(&mut self, definition: &Arc<EnumDef>) -> &'static Enum {
        self.enums.entry(Arc::as_ptr(definition)).or_insert_with(|| {
            let cases = Vec::from_iter(definition.cases.iter().map(|(name, value)| (intern(name), *value)));
            leak(Enum {
                spelling: intern(&definition.spelling),
                flags: definition.flags,
                cases: cases.leak(),
            })
        })
    }

    pub(crate) fn helper(&self, wanted: &typed::Helper) -> Translated<&'t Helper> {
        let (name, signature) = (&wanted.name, wanted.signature());
        let problem =
            match self.helpers.iter().find(|found| found.name == name && found.signature == signature) {
                Some(found) if self.in_rule || !found.needs_rewriter => return Ok(found),
                Some(_) => {
                    format!("interpreted rules can call the library's helper `{name}` only in a `def`")
                }
                None if self.helpers.iter().any(|found| found.name == name) => {
                    format!(
                        "the library's helper `{name}` has other kinds, so these rules cannot be interpreted"
                    )
                }
                None => format!(
                    "the helper `{name}` is a Rust function of your own, so these rules cannot be interpreted"
                ),
            };
        let declared = self.compiled.helpers().iter().find(|(known, _)| known == name);
        let advice = "build a crate that has the helper and takes the rules with `include_rules!`";
        Err(Error {
            notes: vec![(self.place, "this calls it".to_owned())],
            ..Error::new(declared.map_or(self.place, |&(_, span)| span), format!("{problem}; {advice}"))
        })
    }
}
