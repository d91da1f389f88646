//! LLVM IR: contexts, modules and functions.

use super::{c_string, message, present};
use crate::{Result, failure};
use llvm_sys::{
    analysis::*, core::*, ir_reader::LLVMParseIRInContext2, linker::LLVMLinkModules2, prelude::*, *,
};
use std::{
    cell::RefCell,
    ffi::{CStr, c_char, c_void},
    iter::successors,
    marker::PhantomData,
    ptr::null_mut,
};

unsafe extern "C" {
    fn dh_skip_passes(context: LLVMContextRef, names: *const c_char);
}

pub(crate) struct Context {
    pub(super) raw: LLVMContextRef,
    /// Without a handler that keeps them, LLVM exits on an error.
    errors: Box<RefCell<Vec<String>>>,
}

pub(crate) struct Module<'c> {
    pub(super) raw: LLVMModuleRef,
    pub(super) context: &'c Context,
}

#[derive(Clone, Copy)]
pub(crate) struct Function<'m> {
    pub(super) raw: LLVMValueRef,
    module: PhantomData<&'m ()>,
}

impl Context {
    pub(crate) fn new() -> Self {
        extern "C" fn keep(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
            if live!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
                // SAFETY: `errors` is the context's list, which lives as long as the context.
                let errors = unsafe { &*errors.cast::<RefCell<Vec<String>>>() };
                errors.borrow_mut().push(message(live!(LLVMGetDiagInfoDescription(diagnostic))));
            }
        }
        let context = Self { raw: live!(LLVMContextCreate()), errors: Box::default() };
        live!(LLVMContextSetDiagnosticHandler(
            context.raw,
            Some(keep),
            (&raw const *context.errors).cast_mut().cast()
        ));
        context
    }

    /// Has the code generator leave out these passes. They are named as `llc -opt-bisect-limit` prints them, with commas between.
    pub(crate) fn skip_passes(&self, names: &'static CStr) {
        live!(dh_skip_passes(self.raw, names.as_ptr()));
    }

    /// Fails with the errors that LLVM has reported since the last call.
    pub(super) fn check(&self) -> Result<()> {
        let errors = self.errors.take();
        if errors.is_empty() { Ok(()) } else { Err(failure(errors.join("\n"))) }
    }

    /// Reads textual IR or bitcode.
    pub(crate) fn parse(&self, name: &str, bytes: &[u8]) -> Result<Module<'_>> {
        let (mut module, mut problem, name) = (null_mut(), null_mut(), c_string(name));
        let buffer = live!(LLVMCreateMemoryBufferWithMemoryRangeCopy(
            bytes.as_ptr().cast(),
            bytes.len(),
            name.as_ptr()
        ));
        live!(LLVMParseIRInContext2(self.raw, buffer, &mut module, &mut problem));
        live!(LLVMDisposeMemoryBuffer(buffer));
        Module::own(self, module).ok_or_else(|| failure(message(problem)))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        live!(LLVMContextDispose(self.raw));
    }
}

impl<'c> Module<'c> {
    pub(super) fn own(context: &'c Context, raw: LLVMModuleRef) -> Option<Self> {
        (!raw.is_null()).then(|| Self { raw, context })
    }

    pub(crate) fn context(&self) -> &'c Context {
        self.context
    }

    pub(crate) fn link(&mut self, other: Module<'c>) -> Result<()> {
        // The linker destroys the other module.
        let other = std::mem::ManuallyDrop::new(other);
        live!(LLVMLinkModules2(self.raw, other.raw));
        self.context.check()
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        successors(Function::present(live!(LLVMGetFirstFunction(self.raw))), |last| {
            Function::present(live!(LLVMGetNextFunction(last.raw)))
        })
    }

    /// Answers libdevice's calls of `__nvvm_reflect` that ask for these settings. LLVM answers the others; it takes
    /// such settings only from the process's command line.
    pub(crate) fn reflect(&mut self, settings: &[(&str, u64)]) {
        let answer = |call| {
            let argument = live!(LLVMGetOperand(present(LLVMIsACallInst(call))?, 0));
            let text = present(live!(LLVMGetInitializer(present(LLVMIsAGlobalVariable(argument))?)))?;
            present(live!(LLVMIsAConstantDataArray(text)))
                .filter(|&text| live!(LLVMIsConstantString(text)) != 0)?;
            let mut length = 0;
            let start = live!(LLVMGetAsString(text, &mut length));
            // SAFETY: the constant is a string of this many bytes.
            let name =
                unsafe { std::slice::from_raw_parts(start.cast::<u8>(), length) }.strip_suffix(b"\0")?;
            settings.iter().find(|(known, _)| known.as_bytes() == name).map(|&(_, value)| (call, value))
        };
        let function = present(live!(LLVMGetNamedFunction(self.raw, c"__nvvm_reflect".as_ptr())));
        let first = function.and_then(|function| present(live!(LLVMGetFirstUse(function))));
        let calls = successors(first, |&last| present(live!(LLVMGetNextUse(last))));
        for (call, value) in calls.filter_map(|one| answer(live!(LLVMGetUser(one)))).collect::<Vec<_>>() {
            live!(LLVMReplaceAllUsesWith(call, LLVMConstInt(LLVMTypeOf(call), value, 0)));
            live!(LLVMInstructionEraseFromParent(call));
        }
    }

    pub(crate) fn verify(&self) -> Result<()> {
        let mut problem = null_mut();
        let broken = live!(LLVMVerifyModule(
            self.raw,
            LLVMVerifierFailureAction::LLVMReturnStatusAction,
            &mut problem
        ));
        let problem = message(problem);
        if broken == 0 {
            Ok(())
        } else {
            Err(failure(format!("LLVM rejects the program: {}", problem.trim())))
        }
    }

    pub(crate) fn text(&self) -> String {
        message(live!(LLVMPrintModuleToString(self.raw)))
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        live!(LLVMDisposeModule(self.raw));
    }
}

impl Function<'_> {
    pub(super) fn present(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, module: PhantomData })
    }

    pub(crate) fn name(self) -> String {
        let mut length = 0;
        let start = live!(LLVMGetValueName2(self.raw, &mut length));
        // SAFETY: the name has this many bytes, and LLVM gives a valid pointer even for none.
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into_owned()
    }

    pub(crate) fn rename(self, name: &str) {
        live!(LLVMSetValueName2(self.raw, name.as_ptr().cast(), name.len()));
    }

    pub(crate) fn has_body(self) -> bool {
        live!(LLVMIsDeclaration(self.raw)) == 0
    }

    pub(crate) fn is_gpu_kernel(self) -> bool {
        let conventions = [LLVMCallConv::LLVMPTXKernelCallConv, LLVMCallConv::LLVMAMDGPUKERNELCallConv];
        conventions.map(|convention| convention as u32).contains(&live!(LLVMGetFunctionCallConv(self.raw)))
    }

    pub(crate) fn make_gpu_kernel(self, is_nvidia: bool) {
        let convention = if is_nvidia {
            LLVMCallConv::LLVMPTXKernelCallConv
        } else {
            LLVMCallConv::LLVMAMDGPUKERNELCallConv
        };
        live!(LLVMSetFunctionCallConv(self.raw, convention as u32));
        self.set_flag("convergent");
    }

    pub(crate) fn is_internal(self) -> bool {
        live!(LLVMGetLinkage(self.raw)) == LLVMLinkage::LLVMInternalLinkage
    }

    pub(crate) fn make_internal(self) {
        live!(LLVMSetLinkage(self.raw, LLVMLinkage::LLVMInternalLinkage));
    }

    /// Makes a kernel an ordinary function that is inlined into its callers.
    pub(crate) fn make_inlined(self) {
        live!(LLVMSetFunctionCallConv(self.raw, LLVMCallConv::LLVMCCallConv as u32));
        self.set_flag("alwaysinline");
    }

    pub(crate) fn set_flag(self, name: &str) {
        self.add_attribute(LLVMAttributeFunctionIndex, name, 0);
    }

    /// Place 0 is the result, and the parameters follow.
    fn add_attribute(self, place: u32, name: &str, number: u64) {
        let kind = live!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        live!(LLVMAddAttributeAtIndex(
            self.raw,
            place,
            LLVMCreateEnumAttribute(self.context(), kind, number)
        ));
    }

    fn context(self) -> LLVMContextRef {
        live!(LLVMGetTypeContext(LLVMTypeOf(self.raw)))
    }

    pub(crate) fn set_attribute(self, key: &str, value: &str) {
        let (key_length, length) = (key.len() as u32, value.len() as u32);
        let attribute = live!(LLVMCreateStringAttribute(
            self.context(),
            key.as_ptr().cast(),
            key_length,
            value.as_ptr().cast(),
            length
        ));
        live!(LLVMAddAttributeAtIndex(self.raw, LLVMAttributeFunctionIndex, attribute));
    }

    /// Promises that what the function writes through one pointer parameter, it reaches through no other.
    pub(crate) fn separate_pointers(self) {
        self.describe_pointers("noalias", 0);
    }

    pub(crate) fn align_pointers(self, alignment: u32) {
        self.describe_pointers("align", alignment.into());
    }

    fn describe_pointers(self, name: &str, number: u64) {
        let pointers = (1..).zip(self.parameter_types()).filter(|(_, ty)| ty.is_pointer());
        pointers.for_each(|(place, _)| self.add_attribute(place, name, number));
    }

    /// Promises that nothing else reaches the memory that it returns.
    pub(crate) fn promise_new_memory(self) {
        self.add_attribute(LLVMAttributeReturnIndex, "noalias", 0);
    }
}
