//! The numbers that stand for the values of a dialect's own types, as `meaning`s say.

use crate::{
    error::either,
    model::{NodeId, Path, Ty, Val, parameters::WIDTHS, path::Unknown},
    ops::OpDef,
    sets::{Element, NO_NUMBER, SCALAR, elements},
    typed::Expr,
};
use downhaul_schema::Definition;

/// How many types may stand for each other in a chain.
const MAX_STEPS: usize = 4;

impl Path<'_> {
    /// The type with the element that represents its own, or else the type itself.
    pub(crate) fn represent(&mut self, ty: Ty) -> Ty {
        let program = self.plan.program;
        if program.representations.is_empty()
            || self.is_opaque(ty.element)
            || !self.is_in(ty.element, NO_NUMBER)
        {
            return ty;
        }
        let element = self.root(ty.element);
        let found = self.facts.instances.represented.get(&element).copied().unwrap_or_else(|| {
            let scalar = self.element_of(ty);
            let found = self.representation(scalar);
            if let (Err(reason), Some(definition)) = (&found, self.definition_of(element)) {
                self.proof_log
                    .unrepresented
                    .get_or_insert_with(|| format!("`{}` {reason}", definition.name()));
            }
            found.ok()
        });
        self.facts.instances.represented.insert(element, found);
        Ty { element: found.unwrap_or(element), ..ty }
    }

    /// Fails with the end of a sentence about the type.
    fn representation(&mut self, mut ty: Ty) -> Result<Unknown, String> {
        let program = self.plan.program;
        for _ in 0..MAX_STEPS {
            let mut meanings = program.representations.iter();
            let Some(next) = meanings.find_map(|(_, routine)| self.query(routine, 0, Val::Type(ty)).ok())
            else {
                let has_some = self.definition_of(ty.element).is_some_and(|it| self.has_representation(it));
                return Err(
                    if has_some { "has no `meaning` with these parameters" } else { NO_MEANING }.to_owned()
                );
            };
            ty = self.as_type(&next);
            if self.is_opaque(ty.element) && self.domain(ty.element) & !elements(Element::is_int) == 0 {
                let widths = either(WIDTHS.map(|width| width.to_string()));
                return Err(format!("is followed only where its representation has {widths} bits"));
            } else if self.is_opaque(ty.element) || !self.is_in(ty.shape, SCALAR) {
                return Err("has a representation that is no single number of a known type".to_owned());
            } else if !self.is_in(ty.element, NO_NUMBER) {
                return Ok(ty.element);
            }
        }
        Err(format!("does not come down to a number in {MAX_STEPS} `meaning`s"))
    }

    pub(crate) fn has_representation(&self, definition: &Definition) -> bool {
        self.plan.program.representations.iter().any(|&(of, _)| of == definition)
    }

    /// Whether a `meaning` that builds the op gives it own types, and not their representations.
    pub(in crate::model) fn keeps_own_types(&self, def: &OpDef) -> bool {
        let mut meanings = self.plan.program.meanings.iter().filter(|meaning| meaning.root.name == def.name);
        let names_type = |part: &Expr| part.definition().is_some_and(|it| it.is_type);
        def.takes_own_types() || meanings.any(|meaning| meaning.definition.routine.any(names_type))
    }

    /// The types of the ops that have been matched, the root's first.
    pub(crate) fn matched_types(&mut self) -> Vec<Ty> {
        let matched =
            (0..self.graph.nodes.len()).map(NodeId).filter(|&op| self.graph.node(op).others.is_none());
        matched.collect::<Vec<_>>().into_iter().flat_map(|op| self.types_of_op(op).concat()).collect()
    }
}

/// What is said of a type without a representation.
pub(crate) const NO_MEANING: &str = "has no `meaning` that says which number represents it";
