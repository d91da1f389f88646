//! Puts one new op together.

use crate::{Attr, Mismatch, Op, Outcome, Region, Rewriter, Type, Value, ensure, exactly, ffi::edit};
use smallvec::SmallVec;

/// An op in the making, from [`Rewriter::op`]. Giving the result types builds it.
#[must_use]
pub struct OpBuilder<'b, 'r> {
    rw: &'b Rewriter<'r>,
    name: &'static str,
    attrs: SmallVec<[(&'static str, Attr<'r>); 4]>,
    other_attrs: Attr<'r>,
    operands: SmallVec<[Value<'r>; 4]>,
    segments: SmallVec<[i32; 4]>,
    regions: SmallVec<[Region<'r>; 2]>,
}

impl<'b, 'r> OpBuilder<'b, 'r> {
    pub(crate) fn new(rw: &'b Rewriter<'r>, name: &'static str) -> Self {
        let (attrs, operands, segments, regions) = Default::default();
        Self { rw, name, attrs, other_attrs: Attr::ABSENT, operands, segments, regions }
    }

    /// Sets an attribute that the op declares.
    pub fn attr(mut self, name: &'static str, value: Attr<'r>) -> Self {
        self.attrs.push((name, value));
        self
    }

    /// Adds the entries of a dictionary, declared or discardable, that are not set otherwise.
    pub fn attrs(mut self, dictionary: Attr<'r>) -> Self {
        self.other_attrs = dictionary;
        self
    }

    /// Appends operands.
    pub fn operands(mut self, values: impl AsRef<[Value<'r>]>) -> Self {
        self.operands.extend(values.as_ref().iter().map(|&value| self.rw.built_operand(value)));
        self
    }

    /// Appends one group of operands, for an op that records their sizes in `operandSegmentSizes`.
    pub fn segment(mut self, values: impl AsRef<[Value<'r>]>) -> Self {
        self.segments.push(values.as_ref().len() as i32);
        self.operands(values)
    }

    /// Appends a region: one from [`Rewriter::region`], or a copy of a matched one.
    pub fn region(mut self, region: Region<'r>) -> Self {
        self.regions.push(region);
        self
    }

    /// Appends several regions.
    pub fn regions(mut self, regions: impl AsRef<[Region<'r>]>) -> Self {
        self.regions.extend_from_slice(regions.as_ref());
        self
    }

    /// Builds an op with one result.
    pub fn result(self, ty: Type<'r>) -> Outcome<Value<'r>> {
        let [result] = self.results([ty])?;
        Ok(result)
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
    pub fn declare(self) -> Outcome<()> {
        ensure(self.operands.is_empty(), "a symbol takes no operands")?;
        let op = self.create(&[])?;
        self.rw.attempt.borrow_mut().declared.push(op);
        op.attr("sym_name").text().map(drop).map_err(|_| Mismatch::new("a declared op needs a sym_name"))
    }

    fn insert(self, types: &[Type<'r>]) -> Outcome<Op<'r>> {
        let op = self.create(types)?;
        self.rw.insert(op);
        Ok(op)
    }

    fn create(&self, types: &[Type<'r>]) -> Outcome<Op<'r>> {
        let Self { rw, operands, regions, .. } = self;
        let types: SmallVec<[_; 2]> = types.iter().map(|&ty| rw.built_type(ty)).collect();
        let op = rw.session.with_prototype(self.name, &self.attrs, &self.segments, |prototype| {
            prototype.instantiate(rw.root().location(), &types, operands, regions.len())
        })?;
        if self.other_attrs.entries().is_some() {
            edit::add_attrs(op, self.other_attrs);
        }
        for (&from, into) in regions.iter().zip(op.regions()) {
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
