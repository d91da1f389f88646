//! Has LLVM move bf16 values as integers. On a CPU it would take a vector of them apart, lane by lane.

use super::{
    Module,
    guards::{filled, instructions, lanes, with_element},
    present,
};
use llvm_sys::{LLVMOpcode, LLVMTypeKind, core::*, prelude::*};

const SIGN: u64 = 0x8000;

impl Module<'_> {
    /// Rewrites each load, store, select and change of sign. The casts that this leaves between them cancel.
    pub(crate) fn move_bf16_as_integers(&mut self) {
        let (context, name) = (self.context.raw, c"".as_ptr());
        let (at, short) =
            (live!(LLVMCreateBuilderInContext(context)), live!(LLVMInt16TypeInContext(context)));
        for old in Vec::from_iter(self.functions().flat_map(instructions)) {
            let opcode = live!(LLVMGetInstructionOpcode(old));
            let operand = |number| live!(LLVMGetOperand(old, number));
            let ty = live!(LLVMTypeOf(if opcode == LLVMOpcode::LLVMStore { operand(0) } else { old }));
            if !is_bf16(ty) {
                continue;
            }
            let integer = with_element(ty, short);
            let bits = |number| live!(LLVMBuildBitCast(at, operand(number), integer, name));
            let masked = |number, mask| live!(LLVMBuildAnd(at, bits(number), filled(integer, mask), name));
            live!(LLVMPositionBuilderBefore(at, old));
            let new = match (opcode, intrinsic_of(old).as_deref()) {
                (LLVMOpcode::LLVMStore, _) => {
                    live!(LLVMSetOperand(old, 0, bits(0)));
                    continue;
                }
                (LLVMOpcode::LLVMLoad, _) => {
                    let load = live!(LLVMBuildLoad2(at, integer, operand(0), name));
                    live!(LLVMSetAlignment(load, LLVMGetAlignment(old)));
                    live!(LLVMSetVolatile(load, LLVMGetVolatile(old)));
                    live!(LLVMSetOrdering(load, LLVMGetOrdering(old)));
                    load
                }
                (LLVMOpcode::LLVMSelect, _) => live!(LLVMBuildSelect(at, operand(0), bits(1), bits(2), name)),
                (LLVMOpcode::LLVMFNeg, _) => live!(LLVMBuildXor(at, bits(0), filled(integer, SIGN), name)),
                (_, Some("fabs")) => masked(0, SIGN - 1),
                (_, Some("copysign")) => live!(LLVMBuildOr(at, masked(0, SIGN - 1), masked(1, SIGN), name)),
                // It stays as it is, which is only slower.
                _ => continue,
            };
            live!(LLVMReplaceAllUsesWith(old, LLVMBuildBitCast(at, new, ty, name)));
            live!(LLVMInstructionEraseFromParent(old));
        }
        live!(LLVMDisposeBuilder(at));
    }
}

fn is_bf16(ty: LLVMTypeRef) -> bool {
    let element = lanes(ty).map_or(ty, |_| live!(LLVMGetElementType(ty)));
    live!(LLVMGetTypeKind(element)) == LLVMTypeKind::LLVMBFloatTypeKind
}

/// `fabs` for a call of `llvm.fabs.bf16`.
fn intrinsic_of(instruction: LLVMValueRef) -> Option<String> {
    let call = present(live!(LLVMIsAIntrinsicInst(instruction)))?;
    let callee = super::Function::present(live!(LLVMGetCalledValue(call)))?;
    callee.name().split('.').nth(1).map(str::to_owned)
}
