//! Cuts a module into parts that threads can compile apart.

use super::{Function, Module, guards::instructions, present, take_bytes};
use llvm_sys::{LLVMLinkage::*, bit_writer::LLVMWriteBitcodeToMemoryBuffer, core::*};
use std::iter::successors;

impl Module<'_> {
    pub(crate) fn bitcode(&self) -> Vec<u8> {
        take_bytes(live!(LLVMWriteBitcodeToMemoryBuffer(self.raw)))
    }

    /// Whether each part can have a copy of the globals that it defines: they are constants, and nothing else sees them.
    pub(crate) fn has_only_private_constants(&self) -> bool {
        let first = present(live!(LLVMGetFirstGlobal(self.raw)));
        successors(first, |&last| present(live!(LLVMGetNextGlobal(last)))).all(|global| {
            live!(LLVMIsDeclaration(global)) != 0
                || live!(LLVMIsGlobalConstant(global)) != 0
                    && matches!(live!(LLVMGetLinkage(global)), LLVMInternalLinkage | LLVMPrivateLinkage)
        })
    }
}

impl Function<'_> {
    pub(crate) fn instruction_count(self) -> usize {
        instructions(self).count()
    }

    /// Lets other parts call it.
    pub(crate) fn export(self) {
        live!(LLVMSetLinkage(self.raw, LLVMExternalLinkage));
    }

    /// Says that another part has its code.
    pub(crate) fn leave_to_other_part(self) {
        live!(LLVMSetLinkage(self.raw, LLVMAvailableExternallyLinkage));
    }
}
