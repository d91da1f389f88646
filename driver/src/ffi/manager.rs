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
    /// If the context is multithreaded, [`Op::parent`] ends at the module that the pass runs on.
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
            // The manager's other threads may be changing the modules beside a nested one.
            let top = Op::wrap(op.to_raw());
            let outcome = if top.context().is_threaded() {
                top.confine(|| set.apply(&mut module))
            } else {
                set.apply(&mut module)
            };
            if let Err(errors) = outcome {
                emit_error(Op::of(&module), errors.to_string().trim_end());
                pass.signal_failure();
            }
        };
        create_external(run, TypeId::create(&IDENTITY), name, name, "", "builtin.module", &[])
    }
}
