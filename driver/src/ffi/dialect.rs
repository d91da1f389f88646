//! Registers a declared dialect, and receives MLIR's calls to parse, print and verify its ops, types and attributes.

use super::{
    Attr, Context, Op, Type, bytes,
    defined::registered_name,
    parser::Parser,
    printer::{OpPrinter, Printer},
    shim::*,
    text, tools,
};
use crate::dialect::{self, Dialect, OpDeclaration};
use downhaul_schema::{AttrKind, Definition, Trait, intern};
use mlir_sys::{MlirAttribute, MlirContext, MlirOperation, MlirStringRef, MlirType};
use std::{collections::BTreeMap, ffi::c_void, panic::catch_unwind, sync::Mutex};

#[repr(C)]
pub struct DhOp {
    declaration: *const c_void,
    name: MlirStringRef,
    attributes: *const MlirStringRef,
    attribute_count: usize,
    traits: *const MlirStringRef,
    trait_count: usize,
    pure: bool,
    constant: bool,
    has_syntax: bool,
}

#[repr(C)]
pub struct DhDefinition {
    definition: *const c_void,
    name: MlirStringRef,
    is_type: bool,
    has_own_type: bool,
    in_memrefs: bool,
    in_vectors: bool,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct DhDialect {
    dialect: *const c_void,
    name: MlirStringRef,
    ops: *const DhOp,
    op_count: usize,
    definitions: *const DhDefinition,
    definition_count: usize,
}

// SAFETY: it points only at immutable data that lives for ever.
unsafe impl Send for DhDialect {}

#[repr(C)]
pub struct DhHooks {
    parse: extern "C" fn(&'static OpDeclaration, Opaque) -> bool,
    print: extern "C" fn(&'static OpDeclaration, MlirOperation, Opaque) -> bool,
    verify: extern "C" fn(&'static OpDeclaration, MlirOperation) -> bool,
    uses_symbols: extern "C" fn(&'static OpDeclaration) -> bool,
    verify_symbols: extern "C" fn(&'static OpDeclaration, MlirOperation) -> bool,
    default_value: extern "C" fn(&'static OpDeclaration, MlirContext, usize) -> MlirAttribute,
    parse_symbol: extern "C" fn(&'static Dialect, Opaque, MlirStringRef, bool, MlirType) -> MlirAttribute,
    print_symbol: extern "C" fn(MlirAttribute, Opaque),
}

extern "C" fn parse_symbol(
    owner: &'static Dialect,
    parser: Opaque,
    source: MlirStringRef,
    is_type: bool,
    own_type: MlirType,
) -> MlirAttribute {
    let parsed = dialect::parse_symbol(
        owner,
        Parser::new(parser, false),
        bytes(source),
        is_type,
        Type::non_null(own_type),
    );
    parsed.unwrap_or(Attr::ABSENT).raw
}

extern "C" fn print_symbol(attribute: MlirAttribute, printer: Opaque) {
    dialect::print_symbol(Attr::wrap(attribute), Printer(printer));
}

extern "C" fn parse(declaration: &'static OpDeclaration, parser: Opaque) -> bool {
    dialect::parse_op(declaration, Parser::new(parser, true)).is_ok()
}

extern "C" fn print(declaration: &'static OpDeclaration, op: MlirOperation, printer: Opaque) -> bool {
    dialect::print_op(declaration, Op::wrap(op), OpPrinter(printer))
}

extern "C" fn default_value(
    declaration: &'static OpDeclaration,
    context: MlirContext,
    index: usize,
) -> MlirAttribute {
    let attribute = declaration.form.attributes.get(index).filter(|attribute| !attribute.optional);
    attribute
        .and_then(|attribute| Context::wrap(context).parse_attr(attribute.default?))
        .unwrap_or(Attr::ABSENT)
        .raw
}

extern "C" fn verify(declaration: &'static OpDeclaration, op: MlirOperation) -> bool {
    verify_within(declaration, op, |outer| outer.is_self_contained())
}

extern "C" fn uses_symbols(declaration: &'static OpDeclaration) -> bool {
    declaration.verify.is_some() && declaration.form.attributes.iter().any(|it| it.kind == AttrKind::Symbol)
}

/// Verifies the op again, now that its helpers can see what its symbols refer to.
extern "C" fn verify_symbols(declaration: &'static OpDeclaration, op: MlirOperation) -> bool {
    verify_within(declaration, op, |outer| outer.is_symbol_table())
}

fn verify_within(declaration: &OpDeclaration, op: MlirOperation, is_limit: fn(&Op) -> bool) -> bool {
    let check = || dialect::verify(declaration, Op::wrap(op));
    // The declaration's guard may call a user's helper, while a pass manager's other threads change other functions.
    let confined = || match Op::wrap(op).enclosing().find(is_limit) {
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

fn describe_op(op: &'static OpDeclaration) -> DhOp {
    let form = &op.form;
    let attributes = form.attributes.iter().map(|attribute| text(attribute.name)).collect::<Vec<_>>().leak();
    let constant = form.traits.contains(&Trait::Constant) && !attributes.is_empty();
    let traits = form.traits.iter().filter(|&&found| found != Trait::Constant || constant);
    let traits = traits.filter_map(Trait::native).map(text).collect::<Vec<_>>().leak();
    DhOp {
        declaration: std::ptr::from_ref(op).cast(),
        name: text(op.name),
        attributes: attributes.as_ptr(),
        attribute_count: attributes.len(),
        traits: traits.as_ptr(),
        trait_count: traits.len(),
        pure: form.traits.contains(&Trait::Pure),
        constant,
        has_syntax: !form.syntax.is_empty(),
    }
}

fn describe_definition(definition: &'static &'static Definition) -> DhDefinition {
    DhDefinition {
        definition: std::ptr::from_ref(definition).cast(),
        name: text(intern(&registered_name(definition.dialect, definition.mnemonic))),
        is_type: definition.is_type,
        has_own_type: definition.parameters.iter().any(|parameter| parameter.kind == AttrKind::OwnType),
        in_memrefs: definition.in_memrefs,
        in_vectors: definition.in_vectors,
    }
}

fn describe(dialect: &'static Dialect) -> DhDialect {
    let ops = dialect.ops.iter().map(describe_op).collect::<Vec<_>>().leak();
    // One whose syntax is C++ stays text.
    let declarative = dialect.definitions.iter().filter(|definition| definition.syntax.is_some());
    let definitions = declarative.map(describe_definition).collect::<Vec<_>>().leak();
    DhDialect {
        dialect: std::ptr::from_ref(dialect).cast(),
        name: text(dialect.name),
        ops: ops.as_ptr(),
        op_count: ops.len(),
        definitions: definitions.as_ptr(),
        definition_count: definitions.len(),
    }
}

/// Does nothing if the context already knows a dialect of that name.
pub(crate) fn register(context: &melior::Context, dialect: &'static Dialect) {
    /// The shim's view of each dialect, made once however many contexts there are.
    static DESCRIBED: Mutex<BTreeMap<usize, DhDialect>> = Mutex::new(BTreeMap::new());

    if live!(dh_dialect_exists(context.to_raw(), text(dialect.name))) {
        return;
    }
    let mut described = DESCRIBED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let described =
        *described.entry(std::ptr::from_ref(dialect) as usize).or_insert_with(|| describe(dialect));
    let hooks = DhHooks {
        parse,
        print,
        verify,
        uses_symbols,
        verify_symbols,
        default_value,
        parse_symbol,
        print_symbol,
    };
    // SAFETY: all that the description points at lives for ever, as the shim requires.
    unsafe { dh_dialect_register(context.to_raw(), described, hooks) }
}
