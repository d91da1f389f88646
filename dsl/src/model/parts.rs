//! The operands, types and attributes of an op, as a rule asks for them.

use super::{Flow, Frame, NodeId, Path, Source, Stop, Val};
use crate::{
    ops::{AttrKind, Presence},
    sets::{Container, NO_NUMBER, in_container},
    typed::{Elements, Function},
};

impl<'p> Path<'p> {
    /// A question about an op.
    pub(super) fn part(
        &mut self,
        frame: &mut Frame<'p>,
        function: &Function,
        id: NodeId,
        arguments: &[Val],
    ) -> Flow<'p, Val> {
        let node = self.graph.node(id);
        let (operands, results) = (node.operands.clone(), node.results.clone());
        Ok(match (function, operands.items()) {
            (Function::ConstantLast | Function::EitherOrder, Some([left, right])) => {
                let is_constant = |value: &Val| matches!(*value, Val::Value(value) if self.graph.value(value).constant.as_ref().is_some_and(|constant| matches!(self.known(constant), Val::Int(_) | Val::Float(_))));
                let swapped = (is_constant(left) && !is_constant(right))
                    != (*function == Function::EitherOrder && frame.swaps());
                if swapped { Val::list([right.clone(), left.clone()]) } else { operands }
            }
            (Function::Operands | Function::ConstantLast | Function::EitherOrder, _) => operands,
            (Function::Group(index, _), _) if *index < node.groups.len() => node.groups[*index].clone(),
            (Function::Group(index, variadic), Some(all)) => {
                let open = variadic.iter().filter(|&&open| open).count();
                let size = |open_group: &bool| {
                    if *open_group { (all.len() + open).saturating_sub(variadic.len()) / open } else { 1 }
                };
                Val::list(
                    all.iter()
                        .skip(variadic[..*index].iter().map(size).sum())
                        .take(size(&variadic[*index]))
                        .cloned(),
                )
            }
            (Function::Regions, _) => node.regions.clone(),
            (Function::ResultTypes, _) => self.types_of(&results),
            (Function::ResultType(index), _) => {
                let types = self.types_of(&results);
                self.call(frame, &Function::At, &[types, Val::Int(*index as i128)])?
            }
            (Function::Attribute { name, .. }, _) => self.attribute(id, name),
            // The op stands for the dictionary of its attributes.
            (Function::AttributesExcept(names), _) if names.is_empty() => Val::Op(id),
            (Function::Is(name), _) => Val::Bool(node.def.name == *name),
            (Function::Lacks(names), _) => {
                let lacks = |name: &String| {
                    let found = self.attribute(id, name);
                    found.items().is_some_and(<[Val]>::is_empty)
                        || self.graph.assumes_defaults
                        || self.equal(&found, &Val::Absent)
                };
                if names.iter().all(lacks) {
                    Val::Absent
                } else {
                    return Err(Stop::Mismatch("the op has an attribute that the rule would lose"));
                }
            }
            (&Function::UnusedResult(index), _) => {
                let old = self.call(frame, &Function::At, &[results, Val::Int(index as i128)])?;
                // A proof compares the result with itself. For the checks it is gone.
                if self.is_exact() {
                    return Ok(old);
                }
                let ty = self.as_type(&old);
                let ty = self.built_type(frame, ty);
                Val::Value(self.graph.add_value(ty, Source::Opaque("a result that is not used".into())))
            }
            (&Function::UsualTypes(any_integer), _) => {
                let named =
                    arguments[1].items().into_iter().flatten().map(|ty| self.as_type(ty)).collect::<Vec<_>>();
                let unnamed = if any_integer { Elements::AnyInteger } else { Elements::Usual }.set();
                let usual =
                    named.into_iter().fold(unnamed | NO_NUMBER, |all, ty| all | self.domain(ty.element));
                for value in operands.items().into_iter().chain(results.items()).flatten() {
                    let element = self.as_type(value).element;
                    if !self.is_opaque(element) && !self.is_in(element, usual) {
                        return Err(Stop::Mismatch("the rule does not name this element type"));
                    }
                }
                Val::Absent
            }
            (Function::TensorsOfNumbers, _) => {
                for value in operands.items().into_iter().chain(results.items()).flatten() {
                    let ty = self.as_type(value);
                    let is_known = !self.is_opaque(ty.element);
                    if is_known
                        && self.is_in(ty.element, NO_NUMBER)
                        && self.is_in(ty.shape, in_container(Container::Tensor))
                    {
                        return Err(Stop::Mismatch("the proof does not cover this element type"));
                    }
                }
                Val::Absent
            }
            _ => self.opaque(&format!("{function:?}"), arguments),
        })
    }

    pub(crate) fn attribute_or_default(&mut self, node: NodeId, name: &str) -> Val {
        match self.attribute(node, name) {
            Val::Absent => self.default_of(node, name),
            found => found,
        }
    }

    /// What the attribute's default holds.
    pub(crate) fn default_of(&self, node: NodeId, name: &str) -> Val {
        let declared = self.graph.node(node).def.attributes.iter().find(|attribute| attribute.name == name);
        let Some((kind, Presence::Default(text))) = declared.map(|found| (&found.kind, &found.presence))
        else {
            return Val::Absent;
        };
        let number = text.split(' ').next().unwrap_or_default();
        let held = match kind {
            AttrKind::Bool => Some(Val::Bool(text == "true")),
            AttrKind::Int(_) => number.parse().ok().map(Val::Int),
            AttrKind::Float(_) => number.parse().ok().map(|number: f64| Val::Float(number.to_bits())),
            AttrKind::Str => Some(Val::Text(text.trim_matches('"').into())),
            AttrKind::Enum(definition) if definition.flags => {
                let is_none = |case: &(String, u64)| case.1 == 0 && definition.spell(case) == *text;
                definition.cases.iter().any(is_none).then_some(Val::Absent)
            }
            AttrKind::Enum(definition) => {
                let found = definition
                    .cases
                    .iter()
                    .zip(definition.names())
                    .find(|(case, _)| definition.spell(case) == *text);
                found.map(|(_, name)| Val::Text(name.into()))
            }
            _ => None,
        };
        held.unwrap_or_else(|| Val::Spelt(text.as_str().into()))
    }
}
