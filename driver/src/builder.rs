//! Puts one new op together.

use crate::{
    Attr, Mismatch, Op, Outcome, Region, Rewriter, Type, Value, ensure, exactly,
    ffi::{Location, edit},
    memo::address,
};

/// An op in the making, from [`Rewriter::op`]. Giving the result types builds it.
#[must_use]
pub struct OpBuilder<'b, 'r> {
    rw: &'b Rewriter<'r>,
    /// Present until the builder is dropped.
    parts: Option<Box<Parts<'r>>>,
}

/// What a builder has been given. The rewriter lends these out, so that their lists are allocated once.
#[derive(Default)]
pub(crate) struct Parts<'r> {
    pub head: Head<'r>,
    other_attrs: Option<Attr<'r>>,
    operands: Vec<Value<'r>>,
    types: Vec<Type<'r>>,
    regions: Vec<Region<'r>>,
}

/// What all the ops that are copied from one prototype have in common.
#[derive(Default)]
pub(crate) struct Head<'r> {
    pub name: &'static str,
    pub attrs: Vec<(&'static str, Attr<'r>)>,
    pub segments: Vec<i32>,
}

/// Unlike an array, a tuple is hashed and compared in line.
pub(crate) type ShortKey = (usize, usize, usize, usize, usize);

impl Head<'_> {
    /// Identifies it by addresses.
    pub(crate) fn key(&self) -> impl Iterator<Item = usize> {
        let attrs = self.attrs.iter().flat_map(|&(name, value)| [address(name), value.address()]);
        // No attribute's name has the address 0.
        let segments = self.segments.iter().flat_map(|&size| [0, size as usize]);
        [address(self.name)].into_iter().chain(attrs).chain(segments)
    }

    /// The same in a fixed size, for the many ops that have at most two attributes and no segments.
    #[inline]
    pub(crate) fn short_key(&self) -> Option<ShortKey> {
        let word =
            |at: usize| self.attrs.get(at).map_or((0, 0), |&(name, value)| (address(name), value.address()));
        let ((a, b), (c, d)) = (word(0), word(1));
        (self.attrs.len() <= 2 && self.segments.is_empty()).then_some((address(self.name), a, b, c, d))
    }
}

impl Drop for OpBuilder<'_, '_> {
    #[inline(never)]
    fn drop(&mut self) {
        self.rw.spare_parts.borrow_mut().extend(self.parts.take());
    }
}

impl<'b, 'r> OpBuilder<'b, 'r> {
    #[inline(never)]
    pub(crate) fn new(rw: &'b Rewriter<'r>, name: &'static str) -> Self {
        let mut parts = rw.spare_parts.borrow_mut().pop().unwrap_or_default();
        parts.reset(name);
        Self { rw, parts: Some(parts) }
    }

    #[inline]
    fn parts(&mut self) -> &mut Parts<'r> {
        self.parts.as_mut().expect("the builder has not been dropped")
    }

    /// Sets an attribute that the op declares.
    pub fn attr(mut self, name: &'static str, value: Attr<'r>) -> Self {
        self.parts().head.attrs.push((name, value));
        self
    }

    /// Adds the entries of a dictionary, declared or discardable, that are not set otherwise.
    pub fn attrs(mut self, dictionary: Attr<'r>) -> Self {
        self.parts().other_attrs = dictionary.entries().map(|_| dictionary);
        self
    }

    /// Appends operands.
    pub fn operands(mut self, values: impl AsRef<[Value<'r>]>) -> Self {
        self.add_operands(values.as_ref());
        self
    }

    fn add_operands(&mut self, values: &[Value<'r>]) {
        let (rw, parts) = (self.rw, self.parts());
        parts.operands.extend(values.iter().map(|&value| rw.built_operand(value)));
    }

    /// Appends one group of operands, for an op that records their sizes in `operandSegmentSizes`.
    pub fn segment(mut self, values: impl AsRef<[Value<'r>]>) -> Self {
        self.parts().head.segments.push(values.as_ref().len() as i32);
        self.operands(values)
    }

    /// Appends a region: one from [`Rewriter::region`], or a copy of a matched one.
    pub fn region(self, region: Region<'r>) -> Self {
        self.regions([region])
    }

    /// Appends several regions.
    pub fn regions(mut self, regions: impl AsRef<[Region<'r>]>) -> Self {
        self.parts().regions.extend_from_slice(regions.as_ref());
        self
    }

    /// Builds an op with one result.
    pub fn result(self, ty: Type<'r>) -> Outcome<Value<'r>> {
        Ok(self.insert(&[ty])?.results().next().expect("the op was given a result"))
    }

    /// Builds an op with `N` results.
    pub fn results<const N: usize>(self, types: [Type<'r>; N]) -> Outcome<[Value<'r>; N]> {
        exactly(self.insert(&types)?.results())
    }

    /// Builds an op with any number of results.
    pub fn result_list(self, types: impl AsRef<[Type<'r>]>) -> Outcome<Vec<Value<'r>>> {
        Ok(self.insert(types.as_ref())?.results().collect())
    }

    /// Builds an op without results.
    pub fn finish(self) -> Outcome<()> {
        self.insert(&[]).map(drop)
    }

    /// Builds a symbol, such as a function, in the enclosing module, unless one of that name is there.
    pub fn declare(mut self) -> Outcome<()> {
        ensure(self.parts().operands.is_empty(), "a symbol takes no operands")?;
        let op = self.create(&[])?;
        self.rw.attempt.borrow_mut().declared.push(op);
        op.attr("sym_name").text().map(drop).map_err(|_| Mismatch::new("a declared op needs a sym_name"))
    }

    /// An op of one operand and result, whose types are not converted, in no block.
    pub(crate) fn bare(mut self, at: Location<'r>, ty: Type<'r>, operand: Value<'r>) -> Outcome<Op<'r>> {
        Ok(self.rw.session.prototype(&self.parts().head)?.instantiate(at, &[ty], &[operand], 0))
    }

    #[inline]
    fn insert(mut self, types: &[Type<'r>]) -> Outcome<Op<'r>> {
        let op = self.create(types)?;
        self.rw.insert(op);
        Ok(op)
    }

    #[inline]
    fn create(&mut self, types: &[Type<'r>]) -> Outcome<Op<'r>> {
        let (rw, parts) = (self.rw, self.parts());
        let types = if rw.converts_types() {
            parts.types.extend(types.iter().map(|&ty| rw.convert(ty)));
            &parts.types
        } else {
            types
        };
        let prototype = rw.session.prototype(&parts.head)?;
        let op = prototype.instantiate(rw.location(), types, &parts.operands, parts.regions.len());
        if parts.other_attrs.is_some() || !parts.regions.is_empty() {
            Self::complete(rw, parts, op);
        }
        Ok(op)
    }

    /// Adds what a prototype does not have.
    fn complete(rw: &Rewriter<'r>, parts: &Parts<'r>, op: Op<'r>) {
        if let Some(dictionary) = parts.other_attrs {
            edit::add_attrs(op, dictionary);
        }
        for (&from, into) in parts.regions.iter().zip(op.regions()) {
            if rw.attempt.borrow().regions.contains(&from) {
                edit::move_region(from, into);
            } else {
                edit::copy_region(from, into);
                rw.convert_arguments(into);
            }
        }
    }
}

impl Parts<'_> {
    /// Starts an op of this name.
    fn reset(&mut self, name: &'static str) {
        (self.head.name, self.other_attrs) = (name, None);
        self.head.attrs.clear();
        self.head.segments.clear();
        self.operands.clear();
        self.types.clear();
        self.regions.clear();
    }
}
