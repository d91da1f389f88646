//! Builds the little LLVM IR that joins compiled code to its surroundings.

use super::{Function, Module, c_string};
use llvm_sys::{
    LLVMIntPredicate::*,
    LLVMLinkage, LLVMModuleFlagBehavior,
    LLVMTypeKind::*,
    core::*,
    prelude::*,
    target::{LLVMGetModuleDataLayout, LLVMStoreSizeOfType},
};
use std::{ffi::c_char, marker::PhantomData};

const UNNAMED: *const c_char = c"".as_ptr();

#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(crate) struct Type<'m>(pub(super) LLVMTypeRef, pub(super) PhantomData<&'m ()>);

#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(crate) struct Value<'m>(pub(super) LLVMValueRef, pub(super) PhantomData<&'m ()>);

/// Who can see a function or a global.
#[derive(Clone, Copy)]
pub(crate) enum Linkage {
    Internal,
    /// Another definition takes its place.
    Weak,
    /// Only the LLVM modules that are linked with this one. It goes once none of them uses it.
    Hidden,
}

fn ty<'m>(raw: LLVMTypeRef) -> Type<'m> {
    Type(raw, PhantomData)
}

fn value<'m>(raw: LLVMValueRef) -> Value<'m> {
    Value(raw, PhantomData)
}

/// A list of types or values as LLVM takes it, which only reads it.
fn list<Handle, Raw>(handles: &[Handle]) -> (*mut Raw, u32) {
    (handles.as_ptr().cast_mut().cast(), handles.len() as u32)
}

impl Value<'_> {
    pub(crate) fn is_used(self) -> bool {
        !live!(LLVMGetFirstUse(self.0)).is_null()
    }
}

impl<'m> Type<'m> {
    pub(crate) fn is_pointer(self) -> bool {
        live!(LLVMGetTypeKind(self.0)) == LLVMPointerTypeKind
    }

    pub(super) fn is_float_or_double(self) -> bool {
        matches!(live!(LLVMGetTypeKind(self.0)), LLVMFloatTypeKind | LLVMDoubleTypeKind)
    }

    /// An integer of this type, from the low bits.
    pub(crate) fn constant(self, bits: i64) -> Value<'m> {
        let word = live!(LLVMConstInt(LLVMInt64TypeInContext(LLVMGetTypeContext(self.0)), bits as u64, 0));
        value(live!(LLVMConstTruncOrBitCast(word, self.0)))
    }

    pub(crate) fn zero(self) -> Value<'m> {
        value(live!(LLVMConstNull(self.0)))
    }
}

impl<'m> Value<'m> {
    pub(crate) fn ty(self) -> Type<'m> {
        ty(live!(LLVMTypeOf(self.0)))
    }

    /// For a function or a global.
    pub(crate) fn set_linkage(self, linkage: Linkage) {
        live!(LLVMSetLinkage(
            self.0,
            match linkage {
                Linkage::Internal => LLVMLinkage::LLVMInternalLinkage,
                Linkage::Weak => LLVMLinkage::LLVMWeakAnyLinkage,
                Linkage::Hidden => LLVMLinkage::LLVMLinkOnceODRLinkage,
            }
        ));
        if matches!(linkage, Linkage::Hidden) {
            live!(LLVMSetVisibility(self.0, llvm_sys::LLVMVisibility::LLVMHiddenVisibility));
        }
    }
}

impl<'m> Function<'m> {
    pub(crate) fn address(self) -> Value<'m> {
        value(self.raw)
    }

    pub(crate) fn parameters(self) -> Vec<Value<'m>> {
        (0..live!(LLVMCountParams(self.raw)))
            .map(|number| value(live!(LLVMGetParam(self.raw, number))))
            .collect()
    }

    pub(crate) fn parameter_types(self) -> Vec<Type<'m>> {
        self.parameters().into_iter().map(Value::ty).collect()
    }

    /// `None` if it returns nothing.
    pub(crate) fn result_type(self) -> Option<Type<'m>> {
        let result = live!(LLVMGetReturnType(LLVMGlobalGetValueType(self.raw)));
        (live!(LLVMGetTypeKind(result)) != LLVMVoidTypeKind).then(|| ty(result))
    }
}

impl Module<'_> {
    pub(crate) fn integer_type(&self, bits: u32) -> Type<'_> {
        ty(live!(LLVMIntTypeInContext(self.context.raw, bits)))
    }

    pub(crate) fn word(&self) -> Type<'_> {
        self.integer_type(64)
    }

    /// How many bytes a value of the type takes in memory.
    pub(crate) fn size_of(&self, ty: Type) -> usize {
        live!(LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.raw), ty.0)) as usize
    }

    pub(crate) fn pointer(&self, space: u32) -> Type<'_> {
        ty(live!(LLVMPointerTypeInContext(self.context.raw, space)))
    }

    pub(crate) fn struct_type(&self, members: &[Type]) -> Type<'_> {
        let (members, count) = list(members);
        ty(live!(LLVMStructTypeInContext(self.context.raw, members, count, 0)))
    }

    /// A constant struct.
    pub(crate) fn structure(&self, members: &[Value]) -> Value<'_> {
        let (members, count) = list(members);
        value(live!(LLVMConstStructInContext(self.context.raw, members, count, 0)))
    }

    /// The address of a text that ends in 0.
    pub(crate) fn text_constant(&self, text: &str) -> Value<'_> {
        let text = c_string(text);
        let bytes = live!(LLVMConstStringInContext2(self.context.raw, text.as_ptr(), text.count_bytes(), 0));
        self.constant("downhaul.text", value(bytes), 0, Linkage::Internal)
    }

    /// Defines a global constant in this address space, and gives its address.
    pub(crate) fn constant(&self, name: &str, content: Value, space: u32, linkage: Linkage) -> Value<'_> {
        let global =
            live!(LLVMAddGlobalInAddressSpace(self.raw, content.ty().0, c_string(name).as_ptr(), space));
        live!(LLVMSetInitializer(global, content.0));
        live!(LLVMSetGlobalConstant(global, 1));
        value(global).set_linkage(linkage);
        value(global)
    }

    /// Hides the global of this name from other object files.
    pub(crate) fn make_internal(&self, name: &str) {
        let global = live!(LLVMGetNamedGlobalWithLength(self.raw, name.as_ptr().cast(), name.len()));
        if !global.is_null() {
            value(global).set_linkage(Linkage::Internal);
        }
    }

    /// Sets a flag of the module, in place of what a module that is linked with it says.
    pub(crate) fn override_flag(&self, name: &str, number: i64) {
        let number = live!(LLVMValueAsMetadata(self.integer_type(32).constant(number).0));
        let behaviour = LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorOverride;
        live!(LLVMAddModuleFlag(self.raw, behaviour, name.as_ptr().cast(), name.len(), number));
    }

    pub(crate) fn function(&self, name: &str) -> Option<Function<'_>> {
        Function::present(live!(LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len())))
    }

    /// The function of this name, which is declared with these types if there is none.
    pub(crate) fn declare(&self, name: &str, parameters: &[Type], result: Option<Type>) -> Function<'_> {
        self.function(name).unwrap_or_else(|| self.add_function(name, parameters, result))
    }

    /// A new function. LLVM changes its name if that is taken.
    pub(crate) fn add_function(&self, name: &str, parameters: &[Type], result: Option<Type>) -> Function<'_> {
        let raw =
            live!(LLVMAddFunction(self.raw, c_string(name).as_ptr(), self.function_type(parameters, result)));
        Function::present(raw).expect("LLVM has made the function")
    }

    fn function_type(&self, parameters: &[Type], result: Option<Type>) -> LLVMTypeRef {
        let (parameters, count) = list(parameters);
        let result = result.map_or_else(|| live!(LLVMVoidTypeInContext(self.context.raw)), |result| result.0);
        live!(LLVMFunctionType(result, parameters, count, 0))
    }

    /// Begins the body of a function that has none.
    pub(crate) fn define<'m>(&'m self, function: Function<'m>) -> Builder<'m> {
        let builder = Builder::new(self);
        live!(LLVMPositionBuilderAtEnd(
            builder.raw,
            LLVMAppendBasicBlockInContext(self.context.raw, function.raw, UNNAMED)
        ));
        builder
    }
}

pub(crate) struct Builder<'m> {
    pub(super) raw: LLVMBuilderRef,
    module: &'m Module<'m>,
}

impl<'m> Builder<'m> {
    pub(super) fn new(module: &'m Module<'m>) -> Self {
        Self { raw: live!(LLVMCreateBuilderInContext(module.context.raw)), module }
    }

    pub(crate) fn alloca(&self, content: Type<'m>) -> Value<'m> {
        value(live!(LLVMBuildAlloca(self.raw, content.0, UNNAMED)))
    }

    /// The address of a member of a struct.
    pub(crate) fn member(&self, structure: Type<'m>, address: Value<'m>, number: usize) -> Value<'m> {
        value(live!(LLVMBuildStructGEP2(self.raw, structure.0, address.0, number as u32, UNNAMED)))
    }

    /// The address of an item in a list of 64-bit words.
    pub(crate) fn item(&self, list: Value<'m>, number: usize) -> Value<'m> {
        let word = self.module.word();
        value(live!(LLVMBuildGEP2(self.raw, word.0, list.0, &mut word.constant(number as i64).0, 1, UNNAMED)))
    }

    pub(crate) fn load(&self, content: Type<'m>, address: Value<'m>, alignment: u32) -> Value<'m> {
        let load = live!(LLVMBuildLoad2(self.raw, content.0, address.0, UNNAMED));
        live!(LLVMSetAlignment(load, alignment));
        value(load)
    }

    pub(crate) fn store(&self, content: Value<'m>, address: Value<'m>, alignment: u32) {
        live!(LLVMSetAlignment(LLVMBuildStore(self.raw, content.0, address.0), alignment));
    }

    /// A store of a word that the optimiser keeps, whatever follows.
    pub(crate) fn store_volatile(&self, word: Value<'m>, address: Value<'m>) {
        live!(LLVMSetVolatile(LLVMBuildStore(self.raw, word.0, address.0), 1));
    }

    pub(crate) fn extract(&self, structure: Value<'m>, number: usize) -> Value<'m> {
        value(live!(LLVMBuildExtractValue(self.raw, structure.0, number as u32, UNNAMED)))
    }

    /// An integer as a narrower one, or a pointer in another address space.
    pub(crate) fn convert(&self, from: Value<'m>, to: Type<'m>) -> Value<'m> {
        value(match to.is_pointer() {
            true => live!(LLVMBuildPointerCast(self.raw, from.0, to.0, UNNAMED)),
            false => live!(LLVMBuildTruncOrBitCast(self.raw, from.0, to.0, UNNAMED)),
        })
    }

    pub(crate) fn equals(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        value(live!(LLVMBuildICmp(self.raw, LLVMIntEQ, left.0, right.0, UNNAMED)))
    }

    pub(crate) fn call(&self, function: Function<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let result = function.result_type();
        self.call_through(function.address(), arguments, result)
    }

    pub(crate) fn call_through(
        &self,
        pointer: Value<'m>,
        arguments: &[Value<'m>],
        result: Option<Type<'m>>,
    ) -> Value<'m> {
        let signature =
            self.module.function_type(&Vec::from_iter(arguments.iter().map(|it| it.ty())), result);
        let (arguments, count) = list(arguments);
        value(live!(LLVMBuildCall2(self.raw, signature, pointer.0, arguments, count, UNNAMED)))
    }

    /// Calls a function of this process that returns nothing.
    pub(crate) fn call_address(&self, address: usize, arguments: &[Value<'m>]) {
        let address = self.module.word().constant(address as i64);
        self.call_through(
            value(live!(LLVMConstIntToPtr(address.0, self.module.pointer(0).0))),
            arguments,
            None,
        );
    }

    /// What `body` builds runs only if the condition holds, and must end its block.
    pub(crate) fn leave_if(&self, condition: Value<'m>, body: impl FnOnce()) {
        let function = live!(LLVMGetBasicBlockParent(LLVMGetInsertBlock(self.raw)));
        let [then, rest] = [(); 2]
            .map(|()| live!(LLVMAppendBasicBlockInContext(self.module.context.raw, function, UNNAMED)));
        live!(LLVMBuildCondBr(self.raw, condition.0, then, rest));
        live!(LLVMPositionBuilderAtEnd(self.raw, then));
        body();
        live!(LLVMPositionBuilderAtEnd(self.raw, rest));
    }

    pub(crate) fn ret(&self, result: Option<Value<'m>>) {
        match result {
            Some(result) => live!(LLVMBuildRet(self.raw, result.0)),
            None => live!(LLVMBuildRetVoid(self.raw)),
        };
    }

    pub(crate) fn unreachable(&self) {
        live!(LLVMBuildUnreachable(self.raw));
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        live!(LLVMDisposeBuilder(self.raw));
    }
}
