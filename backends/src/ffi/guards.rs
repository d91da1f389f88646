//! Keeps LLVM's optimiser from the rewrites of floats that change a result.

use super::{Function, Module, build::Type, present};
use llvm_sys::{core::*, prelude::*, *};
use std::{ffi::CStr, iter::successors};

/// A constant of the module that is false, though the optimiser cannot see that.
const UNKNOWN: &CStr = c"downhaul.unknown";

/// The intrinsics that become calls of libm, or approximate instructions.
const INEXACT_INTRINSICS: [&str; 16] = [
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp2", "log", "log10", "log2", "pow", "sin",
    "sinh", "tan", "tanh",
];

impl Module<'_> {
    /// Has each inexact function called as it is written. LLVM would compute one of constants in f64, and turn
    /// `pow(8, x)` into `exp2(3 * x)`.
    pub(super) fn keep_library_calls(&mut self) {
        for function in self.functions().filter(|function| !function.has_body()) {
            let is_inexact = match function.name().split('.').collect::<Vec<_>>()[..] {
                ["llvm", name, ..] => INEXACT_INTRINSICS.contains(&name),
                _ => function.result_type().is_some_and(Type::is_float_or_double),
            };
            if is_inexact {
                function.set_flag("nobuiltin");
            }
        }
    }

    /// Passes the result of each comparison that may meet two zeros through an exclusive or with [`UNKNOWN`].
    /// InstCombine then takes no select by it for a minimum or maximum, which it rewrites without regard to signs.
    pub(super) fn hide_comparisons(&mut self) {
        let context = self.context.raw;
        let (boolean, builder) =
            (live!(LLVMInt1TypeInContext(context)), live!(LLVMCreateBuilderInContext(context)));
        let global = live!(LLVMAddGlobal(self.raw, boolean, UNKNOWN.as_ptr()));
        live!(LLVMSetGlobalConstant(global, 1));
        for function in self.functions() {
            let mut unknown = None;
            for comparison in instructions(function).filter(|&each| may_compare_zeros(each)) {
                let unknown = *unknown.get_or_insert_with(|| {
                    let first = live!(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function.raw)));
                    live!(LLVMPositionBuilderBefore(builder, first));
                    live!(LLVMBuildLoad2(builder, boolean, global, c"".as_ptr()))
                });
                live!(LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(comparison)));
                let unknown = splat(builder, unknown, live!(LLVMTypeOf(comparison)));
                let hidden = live!(LLVMBuildXor(builder, comparison, unknown, c"".as_ptr()));
                live!(LLVMReplaceAllUsesWith(comparison, hidden));
                live!(LLVMSetOperand(hidden, 0, comparison));
            }
        }
        live!(LLVMDisposeBuilder(builder));
    }

    /// Has a shift by the width or more shift every bit out, as in PTX. libdevice relies on that, as where `pow` asks
    /// whether its exponent is odd, but to LLVM the result is poison.
    pub(crate) fn clamp_shifts(&mut self) {
        use LLVMOpcode::{LLVMAShr, LLVMLShr, LLVMShl};
        let (builder, unnamed) = (live!(LLVMCreateBuilderInContext(self.context.raw)), c"".as_ptr());
        let is_variable_shift = |&each: &LLVMValueRef| {
            matches!(live!(LLVMGetInstructionOpcode(each)), LLVMShl | LLVMLShr | LLVMAShr)
                && live!(LLVMGetTypeKind(LLVMTypeOf(each))) == LLVMTypeKind::LLVMIntegerTypeKind
                && live!(LLVMIsConstant(LLVMGetOperand(each, 1))) == 0
        };
        for shift in self.functions().flat_map(instructions).filter(is_variable_shift) {
            let (ty, [value, amount]) =
                (live!(LLVMTypeOf(shift)), [0, 1].map(|at| live!(LLVMGetOperand(shift, at))));
            let most = live!(LLVMConstInt(ty, (LLVMGetIntTypeWidth(ty) - 1).into(), 0));
            live!(LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(shift)));
            let emptied = match live!(LLVMGetInstructionOpcode(shift)) {
                LLVMAShr => live!(LLVMBuildAShr(builder, value, most, unnamed)),
                _ => live!(LLVMConstNull(ty)),
            };
            let fits = live!(LLVMBuildICmp(builder, LLVMIntPredicate::LLVMIntULE, amount, most, unnamed));
            let clamped = live!(LLVMBuildSelect(builder, fits, shift, emptied, unnamed));
            live!(LLVMReplaceAllUsesWith(shift, clamped));
            live!(LLVMSetOperand(clamped, 1, shift));
        }
        live!(LLVMDisposeBuilder(builder));
    }

    /// Widens bf16 by a shift in each function that also converts f16. InstCombine compares only precisions, and
    /// would compute `f16(f32(a) + f32(b))` in f16, which lacks the range of bf16.
    pub(super) fn hide_bf16_beside_f16(&mut self) {
        use LLVMTypeKind::{LLVMBFloatTypeKind, LLVMHalfTypeKind};
        let (context, name) = (self.context.raw, c"".as_ptr());
        let builder = live!(LLVMCreateBuilderInContext(context));
        let [short, word] = [16, 32].map(|width| live!(LLVMIntTypeInContext(context, width)));
        for function in self.functions() {
            if !instructions(function).any(|each| narrow_side(each) == Some(LLVMHalfTypeKind)) {
                continue;
            }
            let widens = |&each: &LLVMValueRef| {
                narrow_side(each) == Some(LLVMBFloatTypeKind) && !live!(LLVMIsAFPExtInst(each)).is_null()
            };
            for extension in instructions(function).filter(widens) {
                let wide = live!(LLVMTypeOf(extension));
                let [short, word, single] = [short, word, live!(LLVMFloatTypeInContext(context))]
                    .map(|element| with_element(wide, element));
                live!(LLVMPositionBuilderBefore(builder, extension));
                let bits = live!(LLVMBuildBitCast(builder, LLVMGetOperand(extension, 0), short, name));
                let low = live!(LLVMBuildZExt(builder, bits, word, name));
                let high = live!(LLVMBuildShl(builder, low, filled(word, 16), name));
                let value = live!(LLVMBuildFPCast(
                    builder,
                    LLVMBuildBitCast(builder, high, single, name),
                    wide,
                    name
                ));
                live!(LLVMReplaceAllUsesWith(extension, value));
            }
        }
        live!(LLVMDisposeBuilder(builder));
    }

    /// Gives [`UNKNOWN`] its value. False if the module lacks it.
    pub(super) fn reveal_comparisons(&mut self) -> bool {
        let global = live!(LLVMGetNamedGlobal(self.raw, UNKNOWN.as_ptr()));
        if !global.is_null() {
            live!(LLVMSetInitializer(global, LLVMConstNull(LLVMGlobalGetValueType(global))));
            live!(LLVMSetLinkage(global, LLVMLinkage::LLVMPrivateLinkage));
        }
        !global.is_null()
    }
}

fn may_compare_zeros(instruction: LLVMValueRef) -> bool {
    use LLVMRealPredicate::{LLVMRealORD, LLVMRealUNO};
    let is_nonzero = |at| {
        let constant = live!(LLVMIsAConstantFP(LLVMGetOperand(instruction, at)));
        !constant.is_null() && live!(LLVMConstRealGetDouble(constant, &mut 0)) != 0.0
    };
    !live!(LLVMIsAFCmpInst(instruction)).is_null()
        && !matches!(live!(LLVMGetFCmpPredicate(instruction)), LLVMRealORD | LLVMRealUNO)
        && !(0..2).any(is_nonzero)
}

/// The narrower element type of a conversion between floats.
fn narrow_side(instruction: LLVMValueRef) -> Option<LLVMTypeKind> {
    let narrow = match live!(LLVMGetInstructionOpcode(instruction)) {
        LLVMOpcode::LLVMFPExt => live!(LLVMTypeOf(LLVMGetOperand(instruction, 0))),
        LLVMOpcode::LLVMFPTrunc => live!(LLVMTypeOf(instruction)),
        _ => return None,
    };
    Some(live!(LLVMGetTypeKind(if lanes(narrow).is_some() { LLVMGetElementType(narrow) } else { narrow })))
}

pub(super) fn lanes(ty: LLVMTypeRef) -> Option<u32> {
    (live!(LLVMGetTypeKind(ty)) == LLVMTypeKind::LLVMVectorTypeKind).then(|| live!(LLVMGetVectorSize(ty)))
}

pub(super) fn with_element(ty: LLVMTypeRef, element: LLVMTypeRef) -> LLVMTypeRef {
    lanes(ty).map_or(element, |count| live!(LLVMVectorType(element, count)))
}

/// An integer constant, scalar or splat.
pub(super) fn filled(ty: LLVMTypeRef, number: u64) -> LLVMValueRef {
    let Some(count) = lanes(ty) else { return live!(LLVMConstInt(ty, number, 0)) };
    let mut elements = vec![filled(live!(LLVMGetElementType(ty)), number); count as usize];
    live!(LLVMConstVector(elements.as_mut_ptr(), count))
}

pub(super) fn instructions(function: Function) -> impl Iterator<Item = LLVMValueRef> {
    let first = present(live!(LLVMGetFirstBasicBlock(function.raw)));
    successors(first, |&block| present(live!(LLVMGetNextBasicBlock(block)))).flat_map(|block| {
        successors(present(live!(LLVMGetFirstInstruction(block))), |&last| {
            present(live!(LLVMGetNextInstruction(last)))
        })
    })
}

/// The scalar in each lane, if the type is a vector's.
fn splat(builder: LLVMBuilderRef, scalar: LLVMValueRef, ty: LLVMTypeRef) -> LLVMValueRef {
    if ty == live!(LLVMTypeOf(scalar)) {
        return scalar;
    }
    live!(LLVMBuildSelect(builder, scalar, LLVMConstAllOnes(ty), LLVMConstNull(ty), c"".as_ptr()))
}
