//! Registers a declared dialect, and receives MLIR's calls to parse, print and verify its ops and attributes.

use super::{
    Attr, Context, Op, bytes, name_text,
    shim::*,
    syntax::{Parser, Printer},
    text, tools,
};
use crate::dialect::{self, Dialect, OpDeclaration, Trait};
use mlir_sys::{MlirAttribute, MlirContext, MlirOperation, MlirStringRef};
use std::{collections::BTreeMap, ffi::c_void, panic::catch_unwind, sync::Mutex};

#[repr(C)]
pub struct DhOp {
    declaration: *const c_void,
    name: MlirStringRef,
    attributes: *const MlirStringRef,
    attribute_count: usize,
    pure: bool,
    commutative: bool,
    terminator: bool,
    constant: bool,
    has_syntax: bool,
}

// SAFETY: it points only at immutable data that lives for ever.
unsafe impl Sync for DhOp {}

#[repr(C)]
pub struct DhHooks {
    parse: extern "C" fn(&'static OpDeclaration, Opaque) -> bool,
    print: extern "C" fn(&'static OpDeclaration, MlirOperation, Opaque),
    verify: extern "C" fn(&'static OpDeclaration, MlirOperation) -> bool,
    parse_attribute: extern "C" fn(MlirContext, MlirStringRef, MlirStringRef) -> MlirAttribute,
    print_attribute: extern "C" fn(MlirAttribute, extern "C" fn(MlirStringRef, Opaque), Opaque),
}

extern "C" fn parse_attribute(
    context: MlirContext,
    owner: MlirStringRef,
    source: MlirStringRef,
) -> MlirAttribute {
    let parse = |source| dialect::parse_attribute(Context::wrap(context), name_text(owner), source);
    std::str::from_utf8(bytes(source)).ok().and_then(parse).unwrap_or(Attr::ABSENT).raw
}

extern "C" fn print_attribute(
    attribute: MlirAttribute,
    write: extern "C" fn(MlirStringRef, Opaque),
    out: Opaque,
) {
    write(text(&dialect::print_attribute(Attr::wrap(attribute))), out);
}

extern "C" fn parse(declaration: &'static OpDeclaration, parser: Opaque) -> bool {
    dialect::parse(declaration, Parser::new(parser)).is_ok()
}

extern "C" fn print(declaration: &'static OpDeclaration, op: MlirOperation, printer: Opaque) {
    dialect::print(declaration, Op::wrap(op), Printer::new(printer));
}

extern "C" fn verify(declaration: &'static OpDeclaration, op: MlirOperation) -> bool {
    let check = || dialect::verify(declaration, Op::wrap(op));
    // The declaration's guard may call a user's helper, while a pass manager's other threads change other functions.
    let confined = || match Op::wrap(op).enclosing().find(|outer| outer.is_self_contained()) {
        Some(function) if function.context().is_threaded() => function.confine(check),
        _ => check(),
    };
    // A panic must not unwind into C++.
    let problem = match catch_unwind(confined) {
        Ok(Ok(())) => return true,
        Ok(Err(mismatch)) => mismatch.to_string(),
        Err(_) => "made a helper of its declaration panic".to_owned(),
    };
    tools::emit_error(Op::wrap(op), &format!("'{}' op {problem}", declaration.name));
    false
}

fn describe(op: &'static OpDeclaration) -> DhOp {
    let attributes = op.attributes.iter().map(|attribute| text(attribute.name)).collect::<Vec<_>>().leak();
    DhOp {
        declaration: std::ptr::from_ref(op).cast(),
        name: text(op.name),
        attributes: attributes.as_ptr(),
        attribute_count: attributes.len(),
        pure: op.traits.contains(&Trait::Pure),
        commutative: op.traits.contains(&Trait::Commutative),
        terminator: op.traits.contains(&Trait::Terminator),
        constant: op.traits.contains(&Trait::Constant) && !attributes.is_empty(),
        has_syntax: !op.syntax.is_empty(),
    }
}

/// Does nothing if the context already knows a dialect of that name.
pub(crate) fn register(context: &melior::Context, dialect: &'static Dialect) {
    /// The shim's view of each dialect, made once however many contexts there are.
    static DESCRIBED: Mutex<BTreeMap<usize, &'static [DhOp]>> = Mutex::new(BTreeMap::new());

    if live!(dh_dialect_exists(context.to_raw(), text(dialect.name))) {
        return;
    }
    let identity = std::ptr::from_ref(dialect).cast::<c_void>();
    let mut described = DESCRIBED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let ops = *described
        .entry(identity as usize)
        .or_insert_with(|| dialect.ops.iter().map(describe).collect::<Vec<_>>().leak());
    let hooks = DhHooks { parse, print, verify, parse_attribute, print_attribute };
    // SAFETY: the identity, the name and the ops live for ever, as the shim requires.
    unsafe {
        dh_dialect_register(context.to_raw(), identity, text(dialect.name), ops.as_ptr(), ops.len(), hooks)
    }
}
