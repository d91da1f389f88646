//! Hints for LLVM's vectoriser.

use downhaul_driver::{Attr, Ir, Mismatch, Outcome};
use mlir_sys::MlirAttribute;

unsafe extern "C" {
    fn dh_loop_annotation(number: MlirAttribute, is_lanes: bool) -> MlirAttribute;
}

/// How LLVM is to vectorise a loop.
#[derive(Clone, Copy)]
pub(crate) enum LoopHint {
    /// This many lanes in a vector.
    Lanes(i64),
    /// This many vectors side by side.
    Interleave(i64),
}

impl LoopHint {
    /// The hint as an `#llvm.loop_annotation<…>`.
    pub(crate) fn to_attr<'r>(self, ir: &Ir<'r>) -> Outcome<Attr<'r>> {
        let (Self::Lanes(number) | Self::Interleave(number)) = self;
        let number = ir.literal(number, ir.int_type(32)?)?;
        // SAFETY: the result is null, or belongs to the context of the number, which outlives `'r`.
        let annotation =
            unsafe { Attr::from_raw(dh_loop_annotation(number.to_raw(), matches!(self, Self::Lanes(_)))) };
        annotation
            .is_present()
            .then_some(annotation)
            .ok_or(Mismatch::new("the context lacks the LLVM dialect"))
    }
}
