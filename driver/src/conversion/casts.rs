//! The casts that hold the IR together while only part of it has its new types.

use crate::{
    Op, Region, Rewriter, Type, Value,
    ffi::edit::{self, Place},
};
use smallvec::SmallVec;

const CAST: &str = "builtin.unrealized_conversion_cast";

impl<'r> Rewriter<'r> {
    /// The operand and result of a cast of one value.
    pub(super) fn as_cast(&self, op: Op<'r>) -> Option<(Value<'r>, Value<'r>)> {
        let single = self.is(op, CAST) && op.operands().len() == 1 && op.results().len() == 1;
        single.then(|| op.operands().zip(op.results()).next())?
    }

    /// The value as another type. Casting back gives the original, and a value is cast only once.
    pub(crate) fn cast(&self, value: Value<'r>, ty: Type<'r>) -> Value<'r> {
        if value.ty() == ty {
            return value;
        }
        let source = value.producer().and_then(|op| self.as_cast(op)).map(|(source, _)| source);
        if let Some(source) = source.filter(|source| source.ty() == ty) {
            return source;
        }
        // Ours stand right after the definition, where they reach every use.
        let place = Place::after_definition(value).expect("an operand is defined in a block");
        let root = self.root();
        let existing = (std::iter::successors(place.before, |op| op.next()).take_while(|&op| op != root))
            .map_while(|op| self.as_cast(op))
            .take(NEARBY_CASTS)
            .find(|&(source, result)| source == value && result.ty() == ty);
        existing.map_or_else(|| self.new_cast(value, ty, place), |(_, result)| result)
    }

    fn new_cast(&self, value: Value<'r>, ty: Type<'r>, place: Place<'r>) -> Value<'r> {
        let location = value.producer().unwrap_or(self.root()).location();
        let cast = self.op(CAST).bare(location, ty, value).expect("the builtin dialect is always loaded");
        place.insert(cast);
        self.attempt.borrow_mut().created.push(cast);
        cast.results().next().expect("the cast was given a result")
    }

    /// Gives the users of `old`, which expect `old_type`, the value `new` of the converted type. Returns the
    /// casts that this made unnecessary.
    pub(super) fn reroute(
        &self,
        old: Value<'r>,
        old_type: Type<'r>,
        new: Value<'r>,
    ) -> SmallVec<[Op<'r>; 2]> {
        let (mut unnecessary, mut back) = (SmallVec::new(), None);
        for (user, number) in old.uses().collect::<SmallVec<[_; 4]>>() {
            match self.as_cast(user) {
                Some((_, result)) if result.ty() == new.ty() && result != new => {
                    edit::replace_uses(result, new);
                    edit::set_operand(user, number, new);
                    unnecessary.push(user);
                }
                _ => edit::set_operand(user, number, *back.get_or_insert_with(|| self.cast(new, old_type))),
            }
        }
        unnecessary
    }

    /// Changes the type of a result or block argument, if the rule converts types.
    pub(super) fn retype(&self, value: Value<'r>) -> SmallVec<[Op<'r>; 2]> {
        let (old, new) = (value.ty(), self.built_type(value.ty()));
        if old == new {
            return SmallVec::new();
        }
        edit::set_type(value, new);
        self.reroute(value, old, value)
    }

    /// Converts the block arguments of a region that has just been copied.
    pub(crate) fn convert_arguments(&self, region: Region<'r>) {
        for argument in region.blocks().flat_map(|block| block.arguments()) {
            self.retype(argument).into_iter().for_each(edit::erase);
        }
    }
}

/// Bounds the search among the casts of a function with very many arguments.
const NEARBY_CASTS: usize = 32;
