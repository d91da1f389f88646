//! What ODS demands of an op, a type or an attribute.

use super::{catalog::Catalog, text};
use downhaul_schema::{Code, Constraint, Trait, intern};
use tblgen::record::Record;

/// What has been read so far.
#[derive(Default)]
pub(super) struct Invariants {}

impl<'r> Catalog<'r> {
    /// The constraint of a type, an attribute, a property, a region or a successor. `None` admits all.
    pub(super) fn constraint(&mut self, _: Record<'r>) -> Option<&'static Constraint> {
        let Invariants {} = self.invariants;
        None
    }

    /// That a parameter is of this C++ class of types or attributes.
    pub(super) fn class_constraint(&mut self, _cpp: &str) -> Option<&'static Constraint> {
        None
    }

    /// A snippet that gives a type or types, if all of it is understood.
    pub(super) fn code(&mut self, _cpp: &str) -> Option<Code> {
        None
    }

    /// The op's traits, and what must hold of it as a whole.
    pub(super) fn op_invariants(
        &mut self,
        _op: Record<'r>,
        traits: &[Record<'r>],
    ) -> (Vec<Trait>, Vec<&'static Constraint>) {
        const NAMED: [(&str, Trait); 4] = [
            ("NoMemoryEffect", Trait::Pure),
            ("Commutative", Trait::Commutative),
            ("Terminator", Trait::Terminator),
            ("SingleBlock", Trait::SingleBlock),
        ];
        let named = NAMED.into_iter().filter(|(name, _)| traits.iter().any(|found| found.name() == Ok(name)));
        let terminator = traits.iter().find_map(|&found| {
            let class = text(found, "trait")
                .split_once("SingleBlockImplicitTerminator<")?
                .1
                .strip_suffix(">::Impl")?;
            Some(Trait::ImplicitTerminator(intern(&self.op_of_class(class, _op)?)))
        });
        (named.map(|(_, found)| found).chain(terminator).collect(), Vec::new())
    }
}
