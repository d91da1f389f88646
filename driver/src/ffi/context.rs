//! The context, and the names, locations, types and attributes that it interns.

use super::{Attr, Type, bytes, name_text, shim::*, text};
use crate::Position;
use mlir_sys::*;
use smallvec::SmallVec;
use std::{ffi::c_void, marker::PhantomData};

handle!(pub(crate) Context(MlirContext));
handle!(
    /// An interned string.
    pub(crate) Name(MlirIdentifier)
);
handle!(pub(crate) Location(MlirLocation));

/// A kind of op that can be built.
#[derive(Clone, Copy)]
pub(crate) struct OpName<'a> {
    pub(super) raw: *const c_void,
    alive: PhantomData<&'a ()>,
}

impl<'a> OpName<'a> {
    pub(crate) fn first_attribute(self) -> Option<&'a str> {
        Name::non_null(live!(dh_first_attribute_name(self.raw))).map(Name::as_str)
    }
}

impl<'a> Name<'a> {
    pub(crate) fn as_str(self) -> &'a str {
        name_text(live!(mlirIdentifierStr(self.raw)))
    }
}

impl<'a> Location<'a> {
    pub(crate) fn position(self) -> Option<Position> {
        let (mut file, mut line, mut column) = (text(""), 0, 0);
        live!(dh_location_position(self.raw, &mut file, &mut line, &mut column)).then(|| Position {
            file: String::from_utf8_lossy(bytes(file)).into_owned(),
            line: line as usize,
            column: column as usize,
        })
    }
}

impl<'a> Context<'a> {
    pub(crate) fn is_threaded(self) -> bool {
        live!(dh_context_is_threaded(self.raw))
    }

    /// Loading a dialect is not thread-safe, so this must come before the context is shared.
    pub(crate) fn load_all_dialects(self) {
        live!(mlirContextLoadAllAvailableDialects(self.raw));
        self.load_text_reader();
    }

    /// Loads the op's dialect if need be.
    pub(crate) fn op_name(self, name: &str) -> Option<OpName<'a>> {
        let raw = live!(dh_op_name(self.raw, text(name)));
        (!raw.is_null()).then_some(OpName { raw, alive: PhantomData })
    }

    pub(crate) fn name(self, name: &str) -> Name<'a> {
        Name::wrap(live!(mlirIdentifierGet(self.raw, text(name))))
    }

    pub(crate) fn parse_type(self, source: &str) -> Option<Type<'a>> {
        Type::non_null(live!(mlirTypeParseGet(self.raw, text(source))))
    }

    pub(crate) fn parse_attr(self, source: &str) -> Option<Attr<'a>> {
        Attr::wrap(live!(mlirAttributeParseGet(self.raw, text(source)))).present()
    }

    pub(crate) fn integer_type(self, width: u32) -> Option<Type<'a>> {
        (1..1 << 24).contains(&width).then(|| Type::wrap(live!(mlirIntegerTypeGet(self.raw, width))))
    }

    pub(crate) fn f64_type(self) -> Type<'a> {
        Type::wrap(live!(mlirF64TypeGet(self.raw)))
    }

    pub(crate) fn function_type(self, inputs: &[Type<'a>], results: &[Type<'a>]) -> Type<'a> {
        let ((input_count, inputs), (result_count, results)) =
            (Type::raw_list(inputs), Type::raw_list(results));
        Type::wrap(live!(mlirFunctionTypeGet(self.raw, input_count, inputs, result_count, results)))
    }

    pub(crate) fn string(self, string: &str) -> Attr<'a> {
        Attr::wrap(live!(mlirStringAttrGet(self.raw, text(string))))
    }

    pub(crate) fn symbol(self, name: &str) -> Attr<'a> {
        Attr::wrap(live!(mlirFlatSymbolRefAttrGet(self.raw, text(name))))
    }

    pub(crate) fn unit(self) -> Attr<'a> {
        Attr::wrap(live!(mlirUnitAttrGet(self.raw)))
    }

    pub(crate) fn bool(self, value: bool) -> Attr<'a> {
        Attr::wrap(live!(mlirBoolAttrGet(self.raw, value.into())))
    }

    pub(crate) fn i64_array(self, values: &[i64]) -> Attr<'a> {
        Attr::wrap(live!(mlirDenseI64ArrayGet(self.raw, values.len() as isize, values.as_ptr())))
    }

    pub(crate) fn i32_array(self, values: &[i32]) -> Attr<'a> {
        Attr::wrap(live!(mlirDenseI32ArrayGet(self.raw, values.len() as isize, values.as_ptr())))
    }

    pub(crate) fn i64_tensor(self, values: &[i64]) -> Attr<'a> {
        let (element, length) = (live!(mlirIntegerTypeGet(self.raw, 64)), values.len() as i64);
        let ty = live!(mlirRankedTensorTypeGet(1, &length, element, Attr::ABSENT.raw));
        // SAFETY: the type holds exactly as many i64 as `values`.
        Attr::wrap(unsafe { mlirDenseElementsAttrInt64Get(ty, length as isize, values.as_ptr()) })
    }

    /// Absent items are left out.
    pub(crate) fn array(self, items: &[Attr<'a>]) -> Attr<'a> {
        let items: SmallVec<[_; 8]> = items.iter().filter_map(|item| Some(item.present()?.raw)).collect();
        Attr::wrap(live!(mlirArrayAttrGet(self.raw, items.len() as isize, items.as_ptr())))
    }

    /// Absent entries are left out, and the last entry of a name counts.
    pub(crate) fn dictionary<'n>(self, entries: impl IntoIterator<Item = (&'n str, Attr<'a>)>) -> Attr<'a> {
        let present = entries.into_iter().filter(|(_, value)| value.is_present());
        let entries: Vec<_> = (present.collect::<std::collections::BTreeMap<_, _>>().into_iter())
            .map(|(name, value)| MlirNamedAttribute { name: self.name(name).raw, attribute: value.raw })
            .collect();
        Attr::wrap(live!(mlirDictionaryAttrGet(self.raw, entries.len() as isize, entries.as_ptr())))
    }

    /// The attribute of a declared dialect that stores these parameters, which must all be present.
    pub(crate) fn declared_attr(self, dialect: &str, parameters: &[Attr<'a>]) -> Option<Attr<'a>> {
        let (list, count) = (parameters.as_ptr().cast(), parameters.len());
        Attr::wrap(live!(dh_declared_attribute(self.raw, text(dialect), list, count))).present()
    }

    /// Each result is one of the dimensions, or else the constant 0.
    pub(crate) fn projection(self, dimensions: usize, results: &[Option<usize>]) -> Attr<'a> {
        let expression = |result: &Option<usize>| match *result {
            Some(dimension) => live!(mlirAffineDimExprGet(self.raw, dimension as isize)),
            None => live!(mlirAffineConstantExprGet(self.raw, 0)),
        };
        let mut results: SmallVec<[_; 8]> = results.iter().map(expression).collect();
        let count = results.len() as isize;
        let map = live!(mlirAffineMapGet(self.raw, dimensions as isize, 0, count, results.as_mut_ptr()));
        Attr::wrap(live!(mlirAffineMapAttrGet(map)))
    }
}
