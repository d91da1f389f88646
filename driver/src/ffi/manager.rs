//! A pattern set as a pass of melior's `PassManager`.

use super::{Op, tools::emit_error};
use crate::PatternSet;
use melior::{
    Context,
    ir::{Module, OperationRef, r#type::TypeId},
    pass::{ExternalPass, Pass, create_external},
};
use std::{mem::ManuallyDrop, sync::Arc};

impl PatternSet {
    /// A pass on modules for a melior `PassManager` of this context. What fails is reported as an MLIR diagnostic.
    pub fn into_pass(self, context: &Context, name: &str) -> Pass {
        static IDENTITY: u64 = 0;
        // No dialect may be loaded while a pass manager runs.
        context.load_all_available_dialects();
        let set = Arc::new(self);
        let run = move |op: OperationRef, pass: ExternalPass| {
            // SAFETY: the pass is anchored on modules, and the manager gives it this one alone. It stays the manager's.
            let mut module = ManuallyDrop::new(unsafe {
                Module::from_raw(mlir_sys::mlirModuleFromOperation(op.to_raw()))
            });
            if let Err(errors) = set.apply(&mut module) {
                emit_error(Op::of(&module), errors.to_string().trim_end());
                pass.signal_failure();
            }
        };
        create_external(run, TypeId::create(&IDENTITY), name, name, "", "builtin.module", &[])
    }
}
