//! Flags, and sets that a rule makes of them.

use super::{Path, Val};
use crate::{ops::EnumDef, sets::members, typed::SetOperator};
use std::sync::Arc;

/// A larger combination is opaque. Its parts can be shared, so its size can double at each step.
const MAX_SIZE: usize = 64;

/// Each bit is decided when it is first asked for.
pub(crate) struct Flags {
    pub definition: Arc<EnumDef>,
    pub decided: u64,
    pub set: u64,
    /// The flags that these are made of. The bits are then decided there.
    pub combination: Option<(SetOperator, [usize; 2])>,
    size: usize,
}

impl EnumDef {
    /// The bits of flags that are separated by commas.
    fn bits(&self, names: &str) -> u64 {
        let named = self.cases.iter().filter(|(case, _)| names.split(',').any(|name| name.trim() == case));
        named.fold(0, |all, (_, bits)| all | bits)
    }

    fn single_flags(&self, bits: u64) -> impl Iterator<Item = &str> {
        let single = self.cases.iter().filter(move |(_, bit)| bit.is_power_of_two() && bits & bit != 0);
        single.map(|(name, _)| name.as_str())
    }
}

impl Flags {
    /// The bit of a flag, or 0 if this enum lacks it. Enums are translated by names.
    pub(crate) fn bit(&self, name: &str) -> u64 {
        self.definition.bits(name)
    }
}

impl Path<'_> {
    pub(super) fn flags(&mut self, definition: &Arc<EnumDef>, names: Option<&str>) -> Val {
        let (decided, set) = names.map_or((0, 0), |names| (u64::MAX, definition.bits(names)));
        self.add_flags(Flags { definition: definition.clone(), decided, set, combination: None, size: 1 })
    }

    fn add_flags(&mut self, flags: Flags) -> Val {
        self.facts.flags.push(flags);
        Val::Flags(self.facts.flags.len() - 1)
    }

    pub(crate) fn flags_at(&self, index: usize) -> &Flags {
        &self.facts.flags[index]
    }

    pub(super) fn combine_flags(
        &mut self,
        definition: &Arc<EnumDef>,
        operator: SetOperator,
        sides: [&Val; 2],
    ) -> Val {
        let sides = sides
            .map(|side| if *side == Val::Absent { self.flags(definition, Some("")) } else { side.clone() });
        if let [Val::Flags(a), Val::Flags(b)] = sides
            && let size @ ..=MAX_SIZE = self.flags_at(a).size + self.flags_at(b).size
        {
            let (definition, combination) = (definition.clone(), Some((operator, [a, b])));
            return self.add_flags(Flags { definition, decided: 0, set: 0, combination, size });
        }
        self.opaque(&format!("{operator:?}"), &sides)
    }

    pub(super) fn has(&mut self, flags: &Val, definition: &EnumDef, names: &str) -> bool {
        match *flags {
            Val::Absent => definition.bits(names) == 0,
            Val::Flags(index) => {
                definition.single_flags(definition.bits(names)).all(|name| self.has_flag(index, name))
            }
            _ => self.opaque_test("has", &[flags.clone(), Val::Text(names.into())]),
        }
    }

    pub(super) fn same_flags(&mut self, a: usize, b: usize) -> bool {
        let [first, second] = [a, b].map(|index| self.flags_at(index).definition.clone());
        let mut names = first.single_flags(u64::MAX).chain(second.single_flags(u64::MAX));
        names.all(|name| self.has_flag(a, name) == self.has_flag(b, name))
    }

    fn has_flag(&mut self, index: usize, name: &str) -> bool {
        match self.flags_at(index).combination {
            Some((SetOperator::Intersection, [a, b])) => self.has_flag(a, name) && self.has_flag(b, name),
            Some((SetOperator::Union, [a, b])) => self.has_flag(a, name) || self.has_flag(b, name),
            Some((SetOperator::Difference, [a, b])) => self.has_flag(a, name) && !self.has_flag(b, name),
            None => members(self.flags_at(index).bit(name)).any(|bit| self.has_bit(index, 1 << bit)),
        }
    }

    fn has_bit(&mut self, index: usize, bit: u64) -> bool {
        if self.facts.flags[index].decided & bit == 0 {
            let set = if self.fork() { bit } else { 0 };
            let flags = &mut self.facts.flags[index];
            (flags.decided, flags.set) = (flags.decided | bit, flags.set | set);
        }
        self.facts.flags[index].set & bit != 0
    }
}
