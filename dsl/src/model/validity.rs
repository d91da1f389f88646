//! Whether MLIR's verifier accepts an op's types, as far as ODS or its declaration tells.

use super::{NodeId, Path, Stop, Ty, Val};
use crate::{
    ods::Constraint,
    ops::{Derivation, Law, OpDef, Port, Slot},
    sets::{self, Class, Container, SCALAR, element, in_container, of_class},
};

/// The types of each port. One whose values are not known has none.
fn distribute(ports: &[Port], types: Option<Vec<Ty>>) -> Vec<Vec<Ty>> {
    let open = ports.iter().filter(|port| port.variadic).count();
    let extra =
        types.as_ref().and_then(|types| (types.len() + open).checked_sub(ports.len())).filter(|_| open <= 1);
    let mut types = types.filter(|_| extra.is_some()).unwrap_or_default().into_iter();
    ports
        .iter()
        .map(|port| types.by_ref().take(if port.variadic { extra.unwrap_or(0) } else { 1 }).collect())
        .collect()
}

impl Path<'_> {
    fn types_in(&mut self, list: &Val) -> Option<Vec<Ty>> {
        Some(list.items()?.iter().map(|item| self.as_type(item)).collect())
    }

    /// Runs a test, and assumes that its opaque parts pass. The path does not come to depend on them.
    pub(super) fn optimistically(
        &mut self,
        test: impl FnOnce(&mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        let outer =
            (std::mem::take(&mut self.may_be_infeasible), std::mem::replace(&mut self.is_optimistic, true));
        let skips_unification = std::mem::take(&mut self.skips_unification);
        let outcome =
            test(self).or_else(|problem| if self.may_be_infeasible { Ok(()) } else { Err(problem) });
        ((self.may_be_infeasible, self.is_optimistic), self.skips_unification) = (outer, skips_unification);
        outcome
    }

    /// Says what is wrong, if anything is.
    pub(super) fn validate(&mut self, id: NodeId) -> Result<(), String> {
        let node = self.graph.node(id);
        let (def, operands, results, groups) =
            (node.def.clone(), node.operands.clone(), node.results.clone(), node.groups.clone());
        if let Some(signature) = self.plan.program.signatures.get(&def.name) {
            return match self.query(signature, 0, Val::Op(id)) {
                Err(Stop::Mismatch(reason)) => {
                    Err(reason.to_owned() + &self.describe_constant(id).unwrap_or_default())
                }
                _ => Ok(()),
            };
        }
        let operands = match groups.len() == def.operands.len() && def.segmented {
            true => groups.iter().map(|group| self.types_in(group).unwrap_or_default()).collect(),
            false => distribute(&def.operands, self.types_in(&operands)),
        };
        let results = distribute(&def.results, self.types_in(&results));
        let at = |slot| match slot {
            Slot::Operand(index) => (&operands[index], &def.operands[index], "operand"),
            Slot::Result(index) => (&results[index], &def.results[index], "result"),
        };
        // Relations go first, since they leave fewer types to ask about.
        for relation in &def.relations {
            let ((to, port, what), (from, origin, _)) = (at(relation.to), at(relation.from));
            for (&ty, &from) in to.iter().zip(from.iter().cycle()) {
                match self.derive(&relation.how, from) {
                    Some(wanted) if self.same_type(wanted, ty) => {}
                    Some(wanted) if relation.how == Derivation::Same => {
                        let [wanted, found] = self.examples([wanted, ty]);
                        return Err(format!(
                            "`{}` and `{}` must have one type, but can be {wanted} and {found}",
                            origin.name, port.name
                        ));
                    }
                    Some(wanted) => {
                        let [wanted, found] = self.examples([wanted, ty]);
                        return Err(format!(
                            "its {what} `{}` must be {wanted}, but can be {found}",
                            port.name
                        ));
                    }
                    None => {
                        return Err(format!(
                            "the type of its {what} `{}` cannot follow from that of `{}`",
                            port.name, origin.name
                        ));
                    }
                }
            }
        }
        for slot in (0..operands.len()).map(Slot::Operand).chain((0..results.len()).map(Slot::Result)) {
            let (types, Port { name, constraint: Some(constraint), .. }, what) = at(slot) else { continue };
            if let Some(&ty) = types.iter().find(|&&ty| !self.admits(constraint, ty)) {
                return Err(format!(
                    "its {what} `{name}` must be {}, but can be {}",
                    constraint.summary,
                    self.examples([ty])[0]
                ));
            }
        }
        self.check_laws(&def, &operands.concat(), &results.concat())
    }

    fn derive(&mut self, how: &Derivation, from: Ty) -> Option<Ty> {
        match how {
            Derivation::Same => Some(from),
            Derivation::Element => Some(self.element_of(from)),
            Derivation::Real => {
                self.is_in(from.element, of_class(Class::Complex)).then(|| self.real(from).ok())?
            }
            Derivation::Complex => self.complex(from).ok(),
            Derivation::WithElement(name) => Some(Ty { element: self.spelt_type(name).element, ..from }),
            Derivation::Fixed(name) => Some(self.spelt_type(name)),
        }
    }

    fn admits(&mut self, constraint: &Constraint, ty: Ty) -> bool {
        let elements = self.domain(ty.element);
        let like = |first: usize| {
            sets::select(&constraint.admits, |set| (set ^ constraint.admits[first]) & elements == 0)
        };
        let shape = self.concretize(ty.shape, like);
        self.is_in(ty.element, constraint.admits[shape]) && self.is_among(ty.element, &constraint.own_types)
    }

    fn check_laws(&mut self, def: &OpDef, operands: &[Ty], results: &[Ty]) -> Result<(), String> {
        let all = [operands, results].concat();
        let (Some(&first), Some(&result)) = (all.first(), results.first()) else { return Ok(()) };
        for &law in &def.laws {
            let (holds, demand) = match law {
                // `check_attributes` sees to these.
                Law::Holds(_) | Law::HoldsParts | Law::HoldsNumbers => continue,
                Law::SameShape => (
                    all.iter().all(|&ty| self.shapes_agree(first, ty)),
                    "one shape for its operands and results",
                ),
                Law::SameElement => (
                    all.iter().all(|ty| self.same(first.element, ty.element)),
                    "one element type for its operands and results",
                ),
                Law::SameOperandElement => (
                    operands.iter().all(|ty| self.same(first.element, ty.element)),
                    "one element type for its operands",
                ),
                Law::Product => {
                    let widens = |path: &mut Self| {
                        [first, result].iter().all(|ty| path.is_in(ty.element, of_class(Class::Signless)))
                            && path.compare(">", &Val::Width(result.element), &Val::Width(first.element))
                    };
                    let alike = all.iter().take(2).all(|ty| self.same(first.element, ty.element));
                    (
                        alike && (self.same(first.element, result.element) || widens(self)),
                        "factors of its result's element type, or narrower integers",
                    )
                }
                Law::ElementOf(some) => {
                    let mut some = some.iter().filter_map(|&index| operands.get(index));
                    (
                        some.all(|ty| self.same(result.element, ty.element)),
                        "operands of its result's element type",
                    )
                }
                Law::Elementwise => {
                    let shaped = operands.iter().filter(|ty| self.same(result.shape, ty.shape)).count();
                    let fits = |path: &mut Self, ty: &Ty| {
                        path.same(result.shape, ty.shape) || path.is_in(ty.shape, SCALAR)
                    };
                    (
                        (shaped > 0 || operands.is_empty()) && all.iter().all(|ty| fits(self, ty)),
                        "operands of its result's shape",
                    )
                }
                Law::Broadcasts => {
                    let is_plain = operands.iter().all(|ty| self.same(first.shape, ty.shape));
                    (
                        !is_plain || self.shapes_agree(first, result),
                        "a result of the shape that its operands share",
                    )
                }
                Law::Width(order) => {
                    let demand = match order {
                        ">" => "a result wider than its operand",
                        "<" => "a result narrower than its operand",
                        _ => "a result as wide as its operand",
                    };
                    (self.compare(order, &Val::Width(result.element), &Val::Width(first.element)), demand)
                }
                Law::OneIndex => {
                    let [from, to] = [first, result].map(|ty| self.is_in(ty.element, element("index")));
                    (from != to, "index on exactly one side")
                }
                Law::ComplexInTensor => {
                    let is_complex = self.is_in(result.element, of_class(Class::Complex));
                    (
                        !is_complex || self.is_in(result.shape, in_container(Container::Tensor)),
                        "a tensor to hold complex numbers",
                    )
                }
            };
            if !holds {
                return Err(format!(
                    "it needs {demand}, but can have the type {}",
                    self.signature(operands, results)
                ));
            }
        }
        Ok(())
    }
}
