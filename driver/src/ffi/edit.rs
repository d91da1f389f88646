//! Changes to the IR. They are private to the crate, because erasing ends the life of handles: the caller
//! must have dropped its own, and no pattern may be running.

use super::{Attr, Block, Location, Op, OpName, Region, Type, Value, shim::*, text};
use mlir_sys::*;
use std::cell::RefCell;

/// A place for new ops: before an op, or at the end of the block.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub block: Block<'a>,
    pub before: Option<Op<'a>>,
}

impl<'a> Place<'a> {
    pub(crate) fn before(op: Op<'a>) -> Option<Self> {
        Some(Self { block: op.block()?, before: Some(op) })
    }

    pub(crate) fn end_of(block: Block<'a>) -> Self {
        Self { block, before: None }
    }

    /// The first place that `value` reaches.
    pub(crate) fn after_definition(value: Value<'a>) -> Option<Self> {
        let block = value.block()?;
        Some(Self { block, before: value.producer().map_or_else(|| block.ops().next(), Op::next) })
    }

    /// Takes an op that is in no block.
    pub(crate) fn insert(self, op: Op<'a>) {
        let before = self.before.map_or(MlirOperation { ptr: std::ptr::null_mut() }, |op| op.raw);
        live!(mlirBlockInsertOwnedOperationBefore(self.block.raw, before, op.raw));
    }
}

/// An op's name and attributes, converted once and copied into each new op.
#[derive(Clone, Copy)]
pub(crate) struct Prototype<'a>(Op<'a>);

/// Owns prototypes. A copy of one must not be used once this is dropped.
#[derive(Default)]
pub(crate) struct Prototypes<'a>(RefCell<Vec<Op<'a>>>);

impl<'a> Prototypes<'a> {
    /// `None` if the op does not take these attributes.
    pub(crate) fn add(&self, name: OpName<'a>, attributes: Attr<'a>) -> Option<Prototype<'a>> {
        let op = Op::non_null(live!(dh_op_prototype(name.raw, attributes.raw)))?;
        self.0.borrow_mut().push(op);
        Some(Prototype(op))
    }
}

impl<'a> Prototype<'a> {
    pub(crate) fn instantiate(
        &self,
        at: Location<'a>,
        types: &[Type<'a>],
        operands: &[Value<'a>],
        regions: usize,
    ) -> Op<'a> {
        let (raw_types, raw_operands) = (types.as_ptr().cast(), operands.as_ptr().cast());
        // SAFETY: the handles are transparent, so the slices are arrays of the C handles.
        Op::wrap(unsafe {
            dh_op_instantiate(
                self.0.raw,
                at.raw,
                raw_types,
                types.len(),
                raw_operands,
                operands.len(),
                regions,
            )
        })
    }
}

impl Drop for Prototypes<'_> {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).for_each(erase);
    }
}

/// Which new value stands for which old one while ops are copied.
pub(crate) struct Mapping(Opaque);

impl Mapping {
    pub(crate) fn new() -> Self {
        Self(live!(dh_mapping_create()))
    }

    pub(crate) fn set(&mut self, from: Value, to: Value) {
        live!(dh_mapping_set(self.0, from.raw, to.raw));
    }

    pub(crate) fn get<'a>(&self, from: Value<'a>) -> Value<'a> {
        Value::wrap(live!(dh_mapping_get(self.0, from.raw)))
    }

    pub(crate) fn copy<'a>(&mut self, op: Op<'a>) -> Op<'a> {
        Op::wrap(live!(dh_op_clone(op.raw, self.0)))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping came from dh_mapping_create, and this is its only owner.
        unsafe { dh_mapping_destroy(self.0) }
    }
}

/// An op whose contents one thread has to itself.
pub(crate) struct Exclusive<'a>(Op<'a>);

// SAFETY: the op is isolated from above, so its contents share no use list with other ops, the thread is
// confined to it, and a threaded context locks what it interns.
unsafe impl Send for Exclusive<'_> {}

impl<'a> Exclusive<'a> {
    /// For an op that is isolated from above or in no block.
    pub(crate) fn new(op: Op<'a>) -> Self {
        Self(op)
    }

    pub(crate) fn get(self) -> Op<'a> {
        self.0
    }
}

/// No other op may use its results.
pub(crate) fn erase(op: Op) {
    live!(mlirOperationDestroy(op.raw));
}

/// Erases ops and loose regions that refer only to each other and to IR that stays.
pub(crate) fn discard(ops: &[Op], regions: &[Region]) {
    ops.iter().for_each(|op| live!(dh_op_drop_references(op.raw)));
    regions.iter().for_each(|region| live!(dh_region_drop_references(region.raw)));
    ops.iter().copied().for_each(erase);
    regions.iter().for_each(|region| live!(mlirRegionDestroy(region.raw)));
}

/// A region of no op, which must be passed to [`discard`] in the end.
pub(crate) fn loose_region<'a>() -> Region<'a> {
    Region::wrap(live!(mlirRegionCreate()))
}

pub(crate) fn append_block<'a>(region: Region<'a>, arguments: &[Type<'a>], at: Location<'a>) -> Block<'a> {
    let block = live!(mlirBlockCreate(0, std::ptr::null(), std::ptr::null()));
    for ty in arguments {
        live!(mlirBlockAddArgument(block, ty.raw, at.raw));
    }
    live!(mlirRegionAppendOwnedBlock(region.raw, block));
    Block::wrap(block)
}

pub(crate) fn move_region(from: Region, into: Region) {
    live!(mlirRegionTakeBody(into.raw, from.raw));
}

pub(crate) fn copy_region(from: Region, into: Region) {
    live!(dh_region_clone(from.raw, into.raw));
}

pub(crate) fn replace_uses(old: Value, new: Value) {
    live!(mlirValueReplaceAllUsesOfWith(old.raw, new.raw));
}

/// The op must have an operand of that number.
pub(crate) fn set_operand(op: Op, number: usize, value: Value) {
    live!(mlirOperationSetOperand(op.raw, number as isize, value.raw));
}

pub(crate) fn set_type(value: Value, ty: Type) {
    live!(mlirValueSetType(value.raw, ty.raw));
}

/// The attribute must be present.
pub(crate) fn set_attr(op: Op, name: &str, value: Attr) {
    live!(mlirOperationSetAttributeByName(op.raw, text(name), value.raw));
}

/// Adds the entries of a dictionary that the op does not have yet.
pub(crate) fn add_attrs(op: Op, dictionary: Attr) {
    live!(dh_op_add_attributes(op.raw, dictionary.raw));
}
