//! A dialect's own types and attributes. Such a type is an element that is no number, and such an attribute a symbol.
//! Beside each, a path keeps which definitions it can be of, and the parameters that have been asked for.

use super::{Path, Ty, Val, path::Unknown};
use crate::sets::{NO_NUMBER, SCALAR};
use downhaul_schema::Definition;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    /// The root of its class.
    Element(Unknown),
    /// The index of its symbol.
    Attribute(usize),
}

#[derive(Clone, Default)]
pub(super) struct Instance {
    /// The definitions that it can be of, if they are few, and else those that it is not of.
    pub among: Option<Vec<&'static Definition>>,
    pub not: Vec<&'static Definition>,
    /// Each is made when it is first asked for.
    pub parameters: FxHashMap<usize, Val>,
    /// Whether something that is not modelled, such as a text, decides the parameters.
    pub is_opaque: bool,
    /// How many types or attributes it is a parameter of, one inside the other.
    pub depth: usize,
}

#[derive(Default)]
pub(super) struct Instances {
    pub of: FxHashMap<Owner, Instance>,
    /// What each element that has been asked about is represented by.
    pub represented: FxHashMap<Unknown, Option<Unknown>>,
    /// The names of the parameters that have been made, which number those that repeat.
    pub names: Vec<&'static str>,
}

/// What their definitions and parameters say about two elements.
#[derive(PartialEq)]
pub(super) enum Likeness {
    Same,
    Different,
    /// They are the same only if they are numbers.
    OnlyAsNumbers,
    Open,
}

impl Instance {
    pub(super) fn definition(&self) -> Option<&'static Definition> {
        if let Some(&[only]) = self.among.as_deref() { Some(only) } else { None }
    }

    fn admits(&self, definition: &Definition) -> bool {
        !self.not.contains(&definition) && self.among.as_ref().is_none_or(|all| all.contains(&definition))
    }

    /// The definitions that both can be of, if they are few.
    fn common(&self, other: &Self) -> Option<Vec<&'static Definition>> {
        let all = self.among.as_ref().or(other.among.as_ref())?;
        Some(all.iter().copied().filter(|it| self.admits(it) && other.admits(it)).collect())
    }
}

impl Path<'_> {
    pub(crate) fn owner(&self, val: &Val) -> Option<Owner> {
        match self.known(val) {
            Val::Type(ty) => Some(Owner::Element(ty.element)),
            Val::Symbol(index) => Some(Owner::Attribute(index)),
            _ => None,
        }
    }

    pub(super) fn instance(&self, owner: Owner) -> Option<&Instance> {
        self.facts.instances.of.get(&owner)
    }

    pub(super) fn instance_mut(&mut self, owner: Owner) -> &mut Instance {
        self.facts.instances.of.entry(owner).or_default()
    }

    /// The definition that the element surely is of.
    pub(crate) fn definition_of(&self, element: Unknown) -> Option<&'static Definition> {
        self.instance(Owner::Element(self.root(element)))?
            .definition()
            .filter(|_| self.domain(element) == NO_NUMBER)
    }

    /// Whether the element, if it is no number, is of one of some definitions, of which the rules name one.
    pub(super) fn is_own_type(&self, ty: Ty) -> bool {
        let among = self.instance(Owner::Element(self.root(ty.element))).and_then(|it| it.among.as_ref());
        among.is_some_and(|all| all.iter().any(|it| self.is_named(it)))
    }

    /// As `definition_of`, after a choice among those that it can be of.
    pub(crate) fn choose_definition(&mut self, element: Unknown) -> Option<&'static Definition> {
        let owner = Owner::Element(self.root(element));
        let among = self.instance(owner)?.among.clone()?;
        self.is_in(element, NO_NUMBER).then(|| among.into_iter().find(|&it| self.is_of(owner, it)))?
    }

    /// Whether the rules take instances of it apart or build them. Other definitions only give names to messages.
    pub(crate) fn is_named(&self, definition: &Definition) -> bool {
        self.plan.program.named_definitions.contains(&definition)
    }

    pub(super) fn definitions_called(&self, names: &[String]) -> Option<Vec<&'static Definition>> {
        let all = names.iter().map(|name| self.plan.program.ops.definition(name));
        all.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    }

    fn is_of(&mut self, owner: Owner, definition: &'static Definition) -> bool {
        let instance = self.instance_mut(owner);
        if !instance.admits(definition) || instance.definition().is_some() {
            return instance.admits(definition);
        }
        let is = self.fork();
        let instance = self.instance_mut(owner);
        match &mut instance.among {
            among if is => *among = Some(vec![definition]),
            Some(among) => among.retain(|&other| other != definition),
            None => instance.not.push(definition),
        }
        is
    }

    pub(super) fn is_instance(&mut self, definition: &'static Definition, val: &Val) -> bool {
        if definition.is_type {
            let ty = self.as_type(val);
            return self.is_in(ty.element, NO_NUMBER)
                && self.is_in(ty.shape, SCALAR)
                && (self.assumes_if_opaque(self.is_opaque(ty.element))
                    || self.is_of(Owner::Element(self.root(ty.element)), definition));
        }
        match self.known(val) {
            Val::Symbol(index) => {
                let owner = Owner::Attribute(index);
                let is_opaque =
                    self.is_opaque_symbol(index) && self.instance(owner).is_none_or(|it| it.is_opaque);
                if self.assumes_if_opaque(is_opaque) {
                    return true;
                }
                self.instance_mut(owner).is_opaque |= is_opaque;
                !self.equal(val, &Val::Absent) && self.is_of(owner, definition)
            }
            Val::Absent | Val::Bool(_) | Val::Int(_) | Val::Float(_) | Val::List(_) | Val::Type(_) => false,
            other => self.opaque_test(&definition.name(), &[other]),
        }
    }

    /// Whether a constraint that names these types admits the element, if that is no number.
    pub(super) fn is_among(&mut self, element: Unknown, names: &[String]) -> bool {
        let Some(all) = self.definitions_called(names).filter(|_| !self.is_opaque(element)) else {
            return true;
        };
        let owner = Owner::Element(self.root(element));
        let is_in_doubt = match self.instance(owner).and_then(|it| it.among.as_ref()) {
            Some(among) => among.iter().any(|it| !all.contains(it)),
            None => all.iter().any(|it| self.is_named(it)),
        };
        !is_in_doubt || !self.is_in(element, NO_NUMBER) || all.into_iter().any(|it| self.is_of(owner, it))
    }

    /// Notes the definition that the text of a type names.
    pub(super) fn note_spelling(&mut self, ty: Ty, text: &str) {
        let owner = Owner::Element(self.root(ty.element));
        let name = text.split('<').next().unwrap_or(text).trim();
        if let (Some(definition), None) = (self.plan.program.ops.definition(name), self.instance(owner)) {
            *self.instance_mut(owner) =
                Instance { among: Some(vec![definition]), is_opaque: true, ..Instance::default() };
        }
    }

    /// Both are roots.
    pub(super) fn likeness(&mut self, a: Unknown, b: Unknown) -> Likeness {
        if self.facts.instances.of.is_empty() {
            return Likeness::Open;
        } else if self.holds_within(a, b) || self.holds_within(b, a) {
            return Likeness::Different;
        }
        let [Some(first), Some(second)] = [a, b].map(|it| self.instance(Owner::Element(it))) else {
            return Likeness::Open;
        };
        if first.common(second).is_some_and(|common| common.is_empty()) {
            return Likeness::OnlyAsNumbers;
        }
        let (Some(definition), Some(_)) = (self.definition_of(a), self.definition_of(b)) else {
            return Likeness::Open;
        };
        let pair =
            |index| Some((first.parameters.get(&index)?.clone(), second.parameters.get(&index)?.clone()));
        let pairs: Vec<_> = (0..definition.parameters.len()).filter_map(pair).collect();
        match pairs.iter().all(|(a, b)| self.same_parameter(a, b)) {
            false => Likeness::Different,
            true if pairs.len() == definition.parameters.len() && definition.syntax.is_some() => {
                Likeness::Same
            }
            true => Likeness::Open,
        }
    }

    /// Whether the second element is in a parameter of the first.
    fn holds_within(&self, outer: Unknown, inner: Unknown) -> bool {
        let mut parameters =
            self.instance(Owner::Element(outer)).into_iter().flat_map(|it| it.parameters.values());
        parameters.any(|parameter| {
            matches!(self.known(parameter), Val::Type(ty) if ty.element == inner || self.holds_within(ty.element, inner))
        })
    }

    fn same_parameter(&mut self, a: &Val, b: &Val) -> bool {
        if !self.is_exact() {
            return self.equal(a, b);
        }
        // A proof may not assume this: the two types would then share the parameter.
        let was_optimistic = std::mem::take(&mut self.is_optimistic);
        let is_same = self.is_equal(a, b);
        self.is_optimistic = was_optimistic;
        is_same
    }

    /// Gives the first root what is known of the second, which has joined its class.
    pub(super) fn merge_instances(&mut self, a: Unknown, b: Unknown) {
        let Some(second) = self.facts.instances.of.remove(&Owner::Element(b)) else { return };
        let first = self.instance_mut(Owner::Element(a));
        match first.common(&second) {
            Some(common) if common.is_empty() => return,
            common => first.among = common,
        }
        first.not.extend(second.not);
        (first.is_opaque, first.depth) = (first.is_opaque || second.is_opaque, first.depth.max(second.depth));
        for (index, parameter) in second.parameters {
            first.parameters.entry(index).or_insert(parameter);
        }
    }

    /// Whether two elements that were taken to differ have turned out to be one type.
    pub(super) fn are_one_instance(&self, a: Unknown, b: Unknown) -> bool {
        let definition =
            self.definition_of(a).filter(|&it| it.syntax.is_some() && self.definition_of(b) == Some(it));
        let parameter = |of, index| {
            Some(self.known(self.instance(Owner::Element(self.root(of)))?.parameters.get(&index)?))
        };
        definition.is_some_and(|definition| {
            (0..definition.parameters.len())
                .all(|at| parameter(a, at).is_some_and(|it| Some(it) == parameter(b, at)))
        })
    }

    /// `==` on two symbols, if both are attributes of known definitions.
    pub(super) fn same_attribute_instance(&mut self, a: usize, b: usize) -> Option<bool> {
        let [first, second] = [a, b].map(|it| self.instance(Owner::Attribute(it))?.definition());
        let (definition, symbols) =
            (first.filter(|it| it.syntax.is_some() && second.is_some())?, [a, b].map(Val::Symbol));
        let is_absent = symbols.each_ref().map(|it| self.equal(it, &Val::Absent));
        Some(match is_absent {
            [false, false] => {
                first == second
                    && (0..definition.parameters.len()).all(|index| {
                        let [a, b] = symbols.each_ref().map(|it| self.parameter(definition, index, it));
                        self.same_parameter(&a, &b)
                    })
            }
            [a, b] => a && b,
        })
    }
}
