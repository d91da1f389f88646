//! The two things that the back ends need from MLIR beyond the driver.

use super::{Context, Module};
use crate::Result;
use downhaul_driver::tools;
use melior::ir;
use mlir_sys::*;
use std::{collections::HashMap, iter::successors};

fn text(string: &str) -> MlirStringRef {
    MlirStringRef { data: string.as_ptr().cast(), length: string.len() }
}

fn children(module: &ir::Module) -> impl Iterator<Item = MlirOperation> {
    let present = |op: MlirOperation| (!op.ptr.is_null()).then_some(op);
    let first = live!(mlirBlockGetFirstOperation(mlirModuleGetBody(module.to_raw())));
    successors(present(first), move |&op| present(live!(mlirOperationGetNextInBlock(op))))
}

/// Sets attributes, given as text, on the module's symbols of these names.
pub(crate) fn set_symbol_attributes(module: &mut ir::Module, edits: &HashMap<String, Vec<(&str, String)>>) {
    let names: Vec<_> = downhaul_driver::Op::of(module).children().map(crate::signature::name_of).collect();
    for (op, name) in children(module).zip(names) {
        for (attribute, value) in edits.get(name).into_iter().flatten() {
            let value = live!(mlirAttributeParseGet(
                mlirOperationGetContext(op),
                text(&format!("{value}\0")[..value.len()])
            ));
            assert!(!value.ptr.is_null(), "the back end spells its attributes correctly");
            live!(mlirOperationSetAttributeByName(op, text(attribute), value));
        }
    }
}

/// The LLVM IR of the module, or of the ops directly in it at these positions.
pub(crate) fn translate<'c>(
    context: &'c Context,
    module: &ir::Module,
    positions: Option<&[usize]>,
) -> Result<Vec<Module<'c>>> {
    let all: Vec<_> = children(module).collect();
    let ops = match positions {
        Some(positions) => positions.iter().map(|&position| all[position]).collect(),
        None => vec![live!(mlirModuleGetOperation(module.to_raw()))],
    };
    let translate =
        |op| Module::own(context, live!(mlirTranslateModuleToLLVMIR(op, context.raw.cast())).cast());
    ops.into_iter().map(|op| tools::reported(module, || translate(op))).collect()
}
