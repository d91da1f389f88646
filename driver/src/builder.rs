//! Puts one new op together.

use crate::{
    Attr, Mismatch, Op, Outcome, Region, Rewriter, Type, Value, ensure, exactly,
    ffi::{Location, edit},
    ir::address,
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
    pub name: &'static str,
    pub attrs: Vec<(&'static str, Attr<'r>)>,
    pub segments: Vec<i32>,
    /// Identifies the three fields above by addresses.
    pub key: Vec<Word>,
    other_attrs: Option<Attr<'r>>,
    operands: Vec<Value<'r>>,
    types: Vec<Type<'r>>,
    regions: Vec<Region<'r>>,
}

/// Unlike a bare number, a short list of these is hashed and compared in line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Word(usize);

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
        let parts = self.parts();
        parts.attrs.push((name, value));
        parts.key.extend([address(name), value.address()].map(Word));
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
        values.iter().for_each(|&value| parts.operands.push(rw.built_operand(value)));
    }

    /// Appends one group of operands, for an op that records their sizes in `operandSegmentSizes`.
    pub fn segment(mut self, values: impl AsRef<[Value<'r>]>) -> Self {
        let (size, parts) = (values.as_ref().len(), self.parts());
        parts.segments.push(size as i32);
        // No attribute's name has the address 0.
        parts.key.extend([0, size].map(Word));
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
        self.rw
            .session
            .with_prototype(self.parts(), |prototype| prototype.instantiate(at, &[ty], &[operand], 0))
    }

    fn insert(mut self, types: &[Type<'r>]) -> Outcome<Op<'r>> {
        let op = self.create(types)?;
        self.rw.insert(op);
        Ok(op)
    }

    fn create(&mut self, types: &[Type<'r>]) -> Outcome<Op<'r>> {
        let (rw, parts) = (self.rw, self.parts());
        types.iter().for_each(|&ty| parts.types.push(rw.built_type(ty)));
        let op = rw.session.with_prototype(parts, |prototype| {
            prototype.instantiate(rw.root().location(), &parts.types, &parts.operands, parts.regions.len())
        })?;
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
        Ok(op)
    }
}

impl Parts<'_> {
    /// Starts an op of this name.
    fn reset(&mut self, name: &'static str) {
        (self.name, self.other_attrs) = (name, None);
        self.attrs.clear();
        self.segments.clear();
        self.operands.clear();
        self.types.clear();
        self.regions.clear();
        self.key.clear();
        self.key.push(Word(address(name)));
    }
}
