//! The functions of the C++ shim.

use super::dialect::{DhHooks, DhOp};
use mlir_sys::*;
use std::ffi::{c_char, c_int, c_uint, c_void};

pub type Opaque = *mut c_void;

// shim/ir.cpp
unsafe extern "C" {
    pub fn dh_op_name(context: MlirContext, name: MlirStringRef) -> *const c_void;
    pub fn dh_first_attribute_name(name: *const c_void) -> MlirIdentifier;
    pub fn dh_op_prototype(name: *const c_void, attributes: MlirAttribute) -> MlirOperation;
    pub fn dh_op_instantiate(
        prototype: MlirOperation,
        location: MlirLocation,
        types: *const MlirType,
        type_count: usize,
        operands: *const MlirValue,
        operand_count: usize,
        region_count: usize,
    ) -> MlirOperation;
    pub fn dh_op_add_attributes(op: MlirOperation, attributes: MlirAttribute);
    pub fn dh_op_attributes(op: MlirOperation) -> MlirAttribute;
    pub fn dh_op_property(op: MlirOperation, name: MlirStringRef) -> MlirAttribute;
    pub fn dh_op_previous(op: MlirOperation) -> MlirOperation;
    pub fn dh_op_is_dead(op: MlirOperation) -> bool;
    pub fn dh_op_is_pure(op: MlirOperation) -> bool;
    pub fn dh_op_is_constant(op: MlirOperation) -> bool;
    pub fn dh_op_is_terminator(op: MlirOperation) -> bool;
    pub fn dh_op_is_isolated(op: MlirOperation) -> bool;
    pub fn dh_op_is_symbol_table(op: MlirOperation) -> bool;
    pub fn dh_op_drop_references(op: MlirOperation);
    pub fn dh_region_drop_references(region: MlirRegion);
    pub fn dh_constant_value(value: MlirValue) -> MlirAttribute;
    pub fn dh_mapping_create() -> Opaque;
    pub fn dh_mapping_destroy(mapping: Opaque);
    pub fn dh_mapping_set(mapping: Opaque, from: MlirValue, to: MlirValue);
    pub fn dh_mapping_get(mapping: Opaque, from: MlirValue) -> MlirValue;
    pub fn dh_op_clone(op: MlirOperation, mapping: Opaque) -> MlirOperation;
    pub fn dh_region_clone(from: MlirRegion, into: MlirRegion);
    pub fn dh_type_element(ty: MlirType) -> MlirType;
    pub fn dh_type_is_usual(ty: MlirType) -> bool;
    pub fn dh_type_with_element(ty: MlirType, element: MlirType) -> MlirType;
    pub fn dh_type_with_shape(ty: MlirType, sizes: *const i64, rank: usize) -> MlirType;
    pub fn dh_type_is_contiguous(ty: MlirType) -> bool;
    pub fn dh_shapes_compatible(a: MlirType, b: MlirType) -> bool;
    pub fn dh_float_literal(ty: MlirType, value: f64) -> MlirAttribute;
    pub fn dh_integer_literal(ty: MlirType, low: u64, high: u64) -> MlirAttribute;
    pub fn dh_elements_get(attribute: MlirAttribute, index: usize) -> MlirAttribute;
    pub fn dh_attribute_reinterpret(attribute: MlirAttribute, ty: MlirType) -> MlirAttribute;
    pub fn dh_location_position(
        location: MlirLocation,
        file: *mut MlirStringRef,
        line: *mut c_uint,
        column: *mut c_uint,
    ) -> bool;
    pub fn dh_memref_type(
        element: MlirType,
        sizes: *const i64,
        rank: usize,
        layout: MlirAttribute,
        space: MlirAttribute,
    ) -> MlirType;
    pub fn dh_complex_parts(attribute: MlirAttribute) -> MlirAttribute;
}

// shim/tools.cpp
unsafe extern "C" {
    pub fn dh_context_quiet(context: MlirContext);
    pub fn dh_context_is_threaded(context: MlirContext) -> bool;
    pub fn dh_parse(context: MlirContext, text: MlirStringRef, name: MlirStringRef) -> MlirModule;
    pub fn dh_check_pipeline(
        context: MlirContext,
        passes: MlirStringRef,
        options: MlirStringRef,
        bad: MlirStringCallback,
        data: Opaque,
    );
    pub fn dh_run_pipeline(
        op: MlirOperation,
        passes: MlirStringRef,
        options: MlirStringRef,
        bad: MlirStringCallback,
        data: Opaque,
    ) -> bool;
    pub fn dh_each_pass(visit: unsafe extern "C" fn(MlirStringRef, MlirStringRef, Opaque), data: Opaque);
    pub fn dh_pass_exists(name: MlirStringRef) -> bool;
}

// shim/dialect.cpp
unsafe extern "C" {
    pub fn dh_dialect_register(
        context: MlirContext,
        identity: *const c_void,
        name: MlirStringRef,
        ops: *const DhOp,
        op_count: usize,
        hooks: DhHooks,
    );
    pub fn dh_dialect_exists(context: MlirContext, name: MlirStringRef) -> bool;
    pub fn dh_declared_attribute(
        context: MlirContext,
        dialect: MlirStringRef,
        parameters: *const MlirAttribute,
        count: usize,
    ) -> MlirAttribute;
    pub fn dh_declared_parameters(
        attribute: MlirAttribute,
        dialect: *mut MlirStringRef,
        count: *mut usize,
    ) -> *const MlirAttribute;
    pub fn dh_parser_location(parser: Opaque) -> MlirLocation;
    pub fn dh_parser_position(parser: Opaque) -> *const c_char;
    pub fn dh_parser_error(parser: Opaque, message: MlirStringRef);
    pub fn dh_parser_token(parser: Opaque, token: MlirStringRef) -> bool;
    pub fn dh_parser_keyword(parser: Opaque) -> MlirStringRef;
    pub fn dh_parser_integer(parser: Opaque, value: *mut i64) -> c_int;
    pub fn dh_parser_string(parser: Opaque) -> MlirAttribute;
    pub fn dh_parser_symbol(parser: Opaque) -> MlirAttribute;
    pub fn dh_parser_attribute(parser: Opaque) -> MlirAttribute;
    pub fn dh_parser_type(parser: Opaque) -> MlirType;
    pub fn dh_parser_operand(parser: Opaque) -> c_int;
    pub fn dh_parser_argument(parser: Opaque, typed: bool) -> bool;
    pub fn dh_parser_type_argument(parser: Opaque, index: usize, ty: MlirType);
    pub fn dh_parser_region(parser: Opaque, order: *const usize, count: usize) -> bool;
    pub fn dh_parser_empty_region(parser: Opaque) -> MlirRegion;
    pub fn dh_parser_attributes(parser: Opaque) -> bool;
    pub fn dh_parser_set_attribute(parser: Opaque, name: MlirStringRef, value: MlirAttribute);
    pub fn dh_parser_add_result(parser: Opaque, ty: MlirType);
    pub fn dh_parser_resolve(parser: Opaque, index: usize, ty: MlirType) -> bool;
    pub fn dh_print_text(printer: Opaque, text: MlirStringRef);
    pub fn dh_print_value(printer: Opaque, value: MlirValue);
    pub fn dh_print_type(printer: Opaque, ty: MlirType);
    pub fn dh_print_attribute(printer: Opaque, attribute: MlirAttribute);
    pub fn dh_print_symbol(printer: Opaque, name: MlirStringRef);
    pub fn dh_print_signature(printer: Opaque, op: MlirOperation);
    pub fn dh_print_argument(printer: Opaque, value: MlirValue);
    pub fn dh_print_region(printer: Opaque, region: MlirRegion, arguments: bool);
    pub fn dh_print_newline(printer: Opaque);
    pub fn dh_print_attributes(
        printer: Opaque,
        op: MlirOperation,
        elided: *const MlirStringRef,
        count: usize,
    );
}
