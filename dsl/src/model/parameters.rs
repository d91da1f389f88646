//! The parameters of a dialect's own types and attributes, and the integer types whose widths they give.

use super::{
    Flow, Path, Stop, Ty, Val,
    exact::Origin,
    instances::{Instance, Owner},
    types::all_shapes,
};
use crate::{
    ops::AttrKind,
    parameters::range,
    sets::{Class, NO_NUMBER, SCALAR, elements},
};
use downhaul_schema::{AttrKind as Stored, Attribute as Parameter, Definition};

/// The widths that a parameter is followed at, unless a rule demands another.
pub(super) const WIDTHS: [u32; 4] = [8, 16, 32, 64];

/// A type that lies deeper inside others is opaque, so that a rule which unwraps types has few cases.
const MAX_DEPTH: usize = 2;

impl<'p> Path<'p> {
    pub(super) fn parameter(&mut self, definition: &'static Definition, index: usize, of: &Val) -> Val {
        let (of, is_opaque) = match definition.is_type {
            true => {
                let ty = self.as_type(of);
                (Val::Type(ty), self.is_opaque(ty.element))
            }
            false => (of.clone(), false),
        };
        let declared = &definition.parameters[index];
        let known =
            |path: &Self, owner| path.instance(owner).is_some_and(|it| it.definition() == Some(definition));
        let Some(owner) = self.owner(&of).filter(|&owner| known(self, owner)) else {
            return self.opaque(declared.name, &[of]);
        };
        let instance = self.instance_mut(owner);
        if let Some(found) = instance.parameters.get(&index) {
            return found.clone();
        }
        let depth = instance.depth + 1;
        let made = if is_opaque || instance.is_opaque {
            self.computed()
        } else {
            self.any_parameter(declared, depth)
        };
        self.instance_mut(owner).parameters.insert(index, made.clone());
        made
    }

    fn any_parameter(&mut self, declared: &Parameter, depth: usize) -> Val {
        if declared.optional && self.fork() {
            return Val::Absent;
        }
        let made = match self.plan.program.ops.parameter_kind(declared.kind) {
            AttrKind::Int(_) => {
                let symbol =
                    if self.is_exact() { self.input(declared, None) } else { self.integer_parameter() };
                self.limit(&symbol, range(declared.kind));
                symbol
            }
            AttrKind::Float(ty) if self.is_exact() => {
                let ty = self.spelt_type(&ty);
                self.input(declared, Some(ty))
            }
            AttrKind::Unit if self.fork() => Val::Absent,
            AttrKind::Unit => Val::Bool(true),
            AttrKind::Bool => Val::Bool(self.fork()),
            AttrKind::Enum(cases) => self.any_case(&cases, false),
            AttrKind::Type if matches!(declared.kind, Stored::Defined(_)) => {
                Val::Type(self.new_type(SCALAR, NO_NUMBER, false))
            }
            // The table of elements is a sample, and a proof must speak of the others too.
            AttrKind::Type if depth > MAX_DEPTH || self.is_exact() && self.fork() => {
                Val::Type(self.opaque_type())
            }
            AttrKind::Type => {
                Val::Type(self.new_type(self.universe.shapes & all_shapes(), self.universe.elements, false))
            }
            AttrKind::Float(_) | AttrKind::Str | AttrKind::Symbol => self.symbol(false, false),
            AttrKind::Other if matches!(declared.kind, Stored::Defined(_)) => self.symbol(false, false),
            AttrKind::Other | AttrKind::Ints(_) | AttrKind::Enums(_) => self.symbol(!self.is_exact(), false),
        };
        match (self.owner(&made), declared.kind) {
            (Some(owner), Stored::Defined(definition)) => {
                *self.instance_mut(owner) =
                    Instance { among: Some(vec![definition]), depth, ..Instance::default() };
            }
            (Some(owner @ Owner::Element(_)), _) => self.instance_mut(owner).depth = depth,
            _ => {}
        }
        made
    }

    /// A parameter that a proof ranges over. It is an integer unless it has a type.
    fn input(&mut self, declared: &Parameter, float: Option<Ty>) -> Val {
        let names = &mut self.facts.instances.names;
        names.push(declared.name);
        let name = match names.iter().filter(|&&name| name == declared.name).count() {
            1 => declared.name.to_owned(),
            count => format!("{}_{count}", declared.name),
        };
        self.derived(Origin::Parameter { name, float })
    }

    pub(super) fn instantiate(
        &mut self,
        definition: &'static Definition,
        arguments: &[Val],
    ) -> Flow<'p, Val> {
        let stored =
            definition.parameters.iter().zip(arguments).map(|(declared, it)| self.stored_in(declared, it));
        let parameters = stored.collect::<Flow<Vec<_>>>()?;
        Ok(self.memo(&definition.name(), &parameters, |path| {
            let made = match definition.is_type {
                true => Val::Type(path.new_type(SCALAR, NO_NUMBER, false)),
                false => path.symbol(false, false),
            };
            let parameters = parameters.iter().cloned().enumerate().collect();
            let instance = Instance { among: Some(vec![definition]), parameters, ..Instance::default() };
            path.facts.instances.of.extend(path.owner(&made).map(|owner| (owner, instance)));
            made
        }))
    }

    /// What the parameter holds once it is given this, unless it cannot hold that.
    fn stored_in(&mut self, declared: &Parameter, given: &Val) -> Flow<'p, Val> {
        if self.is_computed(given) {
            return Ok(given.clone());
        } else if self.equal(given, &Val::Absent) {
            return match declared.default {
                Some(_) => Ok(self.computed()),
                None if declared.optional => Ok(Val::Absent),
                None => Err(Stop::Mismatch("a parameter is absent")),
            };
        }
        match declared.kind {
            Stored::Integer(_, _, 64) => {
                let number = self.integer_in(given)?;
                let (least, greatest) = range(declared.kind);
                let fits = self.is_computed(&number)
                    || (least == i64::MIN.into() || self.has_order(">=", &number, least))
                        && (greatest == i64::MAX.into() || self.has_order("<=", &number, greatest));
                if fits { Ok(number) } else { Err(Stop::Mismatch("a number does not fit its parameter")) }
            }
            Stored::Defined(inner) if self.plan.program.ops.enumeration_in(inner).is_none() => {
                match self.is_instance(inner, given) {
                    true => Ok(given.clone()),
                    false => Err(Stop::Mismatch("a parameter is of another definition")),
                }
            }
            _ => Ok(given.clone()),
        }
    }

    /// The integer that an attribute of i64 holds.
    fn integer_in(&mut self, attribute: &Val) -> Flow<'p, Val> {
        let number = match self.origin_of(attribute) {
            Some(Origin::Stored { number, .. }) => Some(number.clone()),
            _ if self.is_exact() => self.decoded(&crate::typed::Kind::Int, attribute)?,
            _ => None,
        };
        Ok(self.concretized(number.as_ref().unwrap_or(attribute)))
    }

    fn has_order(&mut self, operator: &'static str, number: &Val, limit: i128) -> bool {
        let limit = Val::Int(limit);
        match self.is_exact().then(|| self.compare_exactly(operator, number, &limit)).flatten() {
            Some(answer) => answer,
            None if operator == "==" => self.equal(number, &limit),
            None => self.compare(operator, number, &limit),
        }
    }

    /// `int(bits)`, if parameters give the bits.
    pub(super) fn int_of_parameters(&mut self, bits: &Val) -> Option<Ty> {
        let (is_computed, known) =
            if self.is_exact() { self.exact_origin(bits) } else { self.origin_among_numbers(bits) };
        is_computed.then_some(())?;
        // Asking for the widest first makes the narrowest the first to be seen.
        let width =
            known.or_else(|| WIDTHS.map(i128::from).into_iter().rfind(|&it| self.has_order("==", bits, it)));
        if self.is_exact() {
            self.narrow_parameters();
            self.drop_if_contradictory();
        }
        if let Some(width) = width {
            return Some(self.spelt_type(&format!("i{width}")));
        }
        let other = self.memo("int", std::slice::from_ref(bits), |path| {
            let others = elements(|it| it.class == Class::Signless && !WIDTHS.contains(&it.width));
            Val::Type(path.new_type(SCALAR, others, true))
        });
        Some(self.as_type(&other))
    }
}
