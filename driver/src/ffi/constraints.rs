//! What ODS's constraints ask of types and attributes. A question gives `None` where it doesn't apply.

use super::{Attr, Context, Type, bytes, name_text, shim::*, text};
use mlir_sys::*;
use std::{ffi::c_int, ptr::null};

fn answer(code: c_int) -> Option<bool> {
    (code >= 0).then_some(code != 0)
}

impl<'a> Type<'a> {
    /// Whether it is of one of the schema's builtin classes of types.
    pub(crate) fn isa(self, class: &str) -> Option<bool> {
        answer(live!(dh_type_isa(self.raw, text(class))))
    }

    /// The name under which MLIR knows its class.
    pub(crate) fn class(self) -> &'a str {
        name_text(live!(dh_type_class(self.raw)))
    }

    /// Reads the type with `read`, if it passes `test`.
    fn read<T>(
        self,
        test: unsafe extern "C" fn(MlirType) -> bool,
        read: impl FnOnce(MlirType) -> T,
    ) -> Option<T> {
        live!(test(self.raw)).then(|| read(self.raw))
    }

    /// The dialect and the text of a type that is kept as text.
    pub(crate) fn opaque_parts(self) -> Option<(&'a str, &'a [u8])> {
        self.read(mlirTypeIsAOpaque, |raw| {
            (
                name_text(live!(mlirOpaqueTypeGetDialectNamespace(raw))),
                bytes(live!(mlirOpaqueTypeGetData(raw))),
            )
        })
    }

    /// The width of an integer type, and whether it is signed, unless it is signless.
    pub(crate) fn integer_parts(self) -> Option<(u32, Option<bool>)> {
        self.read(mlirTypeIsAInteger, |raw| {
            let signed =
                (!live!(mlirIntegerTypeIsSignless(raw))).then(|| live!(mlirIntegerTypeIsSigned(raw)));
            (live!(mlirIntegerTypeGetWidth(raw)), signed)
        })
    }

    /// The width of an integer or a float.
    pub(crate) fn scalar_width(self) -> Option<u32> {
        let float = || self.read(mlirTypeIsAFloat, |raw| live!(mlirFloatTypeGetWidth(raw)));
        self.integer_parts().map(|parts| parts.0).or_else(float)
    }

    /// Of a shaped or a complex type.
    pub(crate) fn element_type(self) -> Option<Self> {
        let complex = || self.read(mlirTypeIsAComplex, |raw| live!(mlirComplexTypeGetElementType(raw)));
        self.read(mlirTypeIsAShaped, |raw| live!(mlirShapedTypeGetElementType(raw)))
            .or_else(complex)
            .map(Self::wrap)
    }

    pub(crate) fn has_rank(self) -> Option<bool> {
        self.read(mlirTypeIsAShaped, |raw| live!(mlirShapedTypeHasRank(raw)))
    }

    pub(crate) fn sizes(self) -> Option<Vec<i64>> {
        // SAFETY: the type has a rank, and each dimension is below it.
        let size = |at| unsafe { mlirShapedTypeGetDimSize(self.raw, at as isize) };
        self.has_rank()?.then(|| (0..live!(mlirShapedTypeGetRank(self.raw))).map(size).collect())
    }

    pub(crate) fn scalable_dimensions(self) -> Option<Vec<bool>> {
        let all = 0..self.sizes()?.len() as isize;
        self.read(mlirTypeIsAVector, |raw| {
            // SAFETY: the type is a vector, and each dimension is below its rank.
            all.map(|at| unsafe { mlirVectorTypeIsDimScalable(raw, at) }).collect()
        })
    }

    pub(crate) fn memory_space(self) -> Option<Attr<'a>> {
        let unranked =
            || self.read(mlirTypeIsAUnrankedMemRef, |raw| live!(mlirUnrankedMemrefGetMemorySpace(raw)));
        self.read(mlirTypeIsAMemRef, |raw| live!(mlirMemRefTypeGetMemorySpace(raw)))
            .or_else(unranked)
            .map(Attr::wrap)
    }

    pub(crate) fn layout(self) -> Option<Attr<'a>> {
        self.read(mlirTypeIsAMemRef, |raw| Attr::wrap(live!(mlirMemRefTypeGetLayout(raw))))
    }

    pub(crate) fn is_strided(self) -> Option<bool> {
        self.read(mlirTypeIsAMemRef, |raw| live!(dh_type_is_strided(raw)))
    }

    /// A vector of these elements. `scalable` is empty if no dimension is.
    pub(crate) fn in_vector(self, sizes: &[i64], mut scalable: Vec<bool>) -> Option<Self> {
        if scalable.is_empty() {
            scalable.resize(sizes.len(), false);
        }
        (scalable.len() == sizes.len()).then_some(())?;
        // SAFETY: both lists are of that length.
        Self::non_null(unsafe { dh_make_vector(sizes.as_ptr(), scalable.as_ptr(), sizes.len(), self.raw) })
    }

    pub(crate) fn in_tensor(self, sizes: Option<&[i64]>, encoding: Attr<'a>) -> Option<Self> {
        let (first, rank) = sizes.map_or((null(), 0), |sizes| (sizes.as_ptr(), sizes.len()));
        // SAFETY: there are that many sizes.
        Self::non_null(unsafe { dh_make_tensor(first, rank, self.raw, encoding.raw) })
    }

    pub(crate) fn in_memref(self, sizes: &[i64], layout: Attr<'a>, space: Attr<'a>) -> Option<Self> {
        // SAFETY: there are that many sizes.
        Self::non_null(unsafe {
            dh_memref_type(self.raw, sizes.as_ptr(), sizes.len(), layout.raw, space.raw)
        })
    }

    pub(crate) fn in_complex(self) -> Option<Self> {
        Self::non_null(live!(dh_make_complex(self.raw)))
    }
}

impl<'a> Context<'a> {
    /// An integer type that is signed or not, or else signless.
    pub(crate) fn integer_type_of(self, width: u32, signed: Option<bool>) -> Option<Type<'a>> {
        let signless = self.integer_type(width)?;
        Some(signed.map_or(signless, |signed| {
            let get = if signed { mlirIntegerTypeSignedGet } else { mlirIntegerTypeUnsignedGet };
            Type::wrap(live!(get(self.raw, width)))
        }))
    }

    pub(crate) fn tuple_of(self, members: &[Type<'a>]) -> Type<'a> {
        let (count, first) = Type::raw_list(members);
        // SAFETY: there are that many types.
        Type::wrap(unsafe { mlirTupleTypeGet(self.raw, count, first) })
    }
}

impl<'a> Attr<'a> {
    /// Whether it is of one of the schema's builtin classes of attributes.
    pub(crate) fn isa(self, class: &str) -> Option<bool> {
        answer(live!(dh_attribute_isa(self.present()?.raw, text(class))))
    }

    /// The name under which MLIR knows its class.
    pub(crate) fn class(self) -> Option<&'a str> {
        Some(name_text(live!(dh_attribute_class(self.present()?.raw))))
    }

    /// The type of a `TypedAttr` that is not kept as text.
    pub(crate) fn stated_type(self) -> Option<Type<'a>> {
        (self.isa("TypedAttr")? && self.as_opaque().is_none())
            .then(|| Type::wrap(live!(mlirAttributeGetType(self.raw))))
    }

    /// The bits of an integer, whatever its type says of their sign.
    pub(crate) fn bits(self, with_sign: bool) -> Option<i64> {
        let mut value = 0;
        live!(dh_integer_bits(self.present()?.raw, with_sign, &mut value)).then_some(value)
    }

    pub(crate) fn is_identity_layout(self) -> Option<bool> {
        answer(live!(dh_layout_is_identity(self.present()?.raw)))
    }

    /// The items of `array<…: …>`, if it is of this class and `get` is the getter for that.
    fn dense_items<T, U: From<T>>(
        self,
        class: &str,
        get: unsafe extern "C" fn(MlirAttribute, isize) -> T,
    ) -> Option<Vec<U>> {
        // SAFETY: the attribute is of the getter's class, and each index is below the count.
        let item = |at| unsafe { get(self.raw, at) }.into();
        self.isa(class)?.then(|| (0..live!(mlirDenseArrayGetNumElements(self.raw))).map(item).collect())
    }

    pub(crate) fn dense_integers(self) -> Option<Vec<i64>> {
        (self.dense_items("DenseI64ArrayAttr", mlirDenseI64ArrayGetElement))
            .or_else(|| self.dense_items("DenseI32ArrayAttr", mlirDenseI32ArrayGetElement))
            .or_else(|| self.dense_items("DenseI16ArrayAttr", mlirDenseI16ArrayGetElement))
            .or_else(|| self.dense_items("DenseI8ArrayAttr", mlirDenseI8ArrayGetElement))
            .or_else(|| self.dense_items("DenseBoolArrayAttr", mlirDenseBoolArrayGetElement))
    }

    pub(crate) fn dense_floats(self) -> Option<Vec<f64>> {
        (self.dense_items("DenseF64ArrayAttr", mlirDenseF64ArrayGetElement))
            .or_else(|| self.dense_items("DenseF32ArrayAttr", mlirDenseF32ArrayGetElement))
    }
}
