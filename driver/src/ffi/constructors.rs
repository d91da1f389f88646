//! Constructors of the types and attributes that only the library and the back ends build.

use super::{Attr, Type, shim::*, text};
use crate::{Ir, Mismatch, Outcome, ensure};
use mlir_sys::*;
use std::ffi::c_int;

impl<'r> Ir<'r> {
    /// `array<i1: …>`.
    #[doc(hidden)]
    pub fn bool_array(&self, values: &[bool]) -> Attr<'r> {
        let values: Vec<c_int> = values.iter().map(|&value| value.into()).collect();
        Attr::wrap(live!(mlirDenseBoolArrayGet(self.context.raw, values.len() as isize, values.as_ptr())))
    }

    /// `dense<[…]> : tensor<Nxi1>`.
    #[doc(hidden)]
    pub fn bool_tensor(&self, values: &[bool]) -> Outcome<Attr<'r>> {
        let ty = self.int_type(1)?.tensor(&[values.len() as i64])?;
        self.integer_elements(&Vec::from_iter(values.iter().map(|&value| i64::from(value))), ty)
    }

    /// `strided<[…], offset: …>`. Each number may be [`Type::DYNAMIC`].
    #[doc(hidden)]
    pub fn strided_layout(&self, strides: &[i64], offset: i64) -> Attr<'r> {
        let rank = strides.len() as isize;
        Attr::wrap(live!(mlirStridedLayoutAttrGet(self.context.raw, offset, rank, strides.as_ptr())))
    }

    /// `!llvm.func<result (…)>`.
    #[doc(hidden)]
    pub fn llvm_function_type(&self, result: Type<'r>, parameters: &[Type<'r>]) -> Outcome<Type<'r>> {
        let dialect = live!(mlirContextGetOrLoadDialect(self.context.raw, text("llvm")));
        ensure(!dialect.ptr.is_null(), "the context lacks the LLVM dialect")?;
        let (count, parameters) = Type::raw_list(parameters);
        // SAFETY: the LLVM dialect is loaded, and the list has that many types.
        Ok(Type::wrap(unsafe { mlirLLVMFunctionTypeGet(result.raw, count, parameters, false) }))
    }
}

impl<'r> Type<'r> {
    /// A memref of these elements. The layout and the memory space may be absent.
    #[doc(hidden)]
    pub fn memref(self, shape: &[i64], layout: Attr<'r>, space: Attr<'r>) -> Outcome<Self> {
        Self::non_null(live!(dh_memref_type(self.raw, shape.as_ptr(), shape.len(), layout.raw, space.raw)))
            .ok_or(Mismatch::new("no memref has that element type, shape, layout and memory space"))
    }
}
