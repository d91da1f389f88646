//! How MLIR stores the types and attributes of declared dialects. A type is handed over as a type attribute.

use super::{Attr, Context, Type, name_text, parser::raw_or_null, shim::*, text};
use downhaul_schema::Definition;
use mlir_sys::*;

/// A definition that a context knows. Its place in the dialect's table is its id in MLIR.
#[derive(Clone, Copy)]
pub(crate) struct Registered<'a> {
    context: Context<'a>,
    id: &'static &'static Definition,
}

/// The name under which MLIR knows a definition. The shim tells these by their prefix.
pub(super) fn registered_name(dialect: &str, mnemonic: &str) -> String {
    format!("downhaul.{dialect}.{mnemonic}")
}

impl<'a> Registered<'a> {
    pub(crate) fn definition(self) -> &'static Definition {
        self.id
    }

    /// The type or attribute with these parameters.
    pub(crate) fn instance(self, parameters: &[Attr<'a>], own_type: Option<Type<'a>>) -> Attr<'a> {
        let (id, list) = (std::ptr::from_ref(self.id).cast(), parameters.as_ptr().cast());
        let (context, own_type) = (self.context.raw, raw_or_null(own_type));
        // SAFETY: the context has registered the id for that sort, and an `Attr` is a transparent handle.
        Attr::wrap(unsafe { dh_defined(context, id, self.id.is_type, list, parameters.len(), own_type) })
    }
}

impl<'a> Context<'a> {
    /// The definition, if it is one of a declared dialect and has declarative syntax.
    pub(crate) fn definition(self, dialect: &str, mnemonic: &str, is_type: bool) -> Option<Registered<'a>> {
        let name = registered_name(dialect, mnemonic);
        let id = live!(dh_definition_named(self.raw, text(dialect), text(&name), is_type));
        // SAFETY: only `dialect::register` gives such names, to places in a table that lives for ever.
        Some(Registered { context: self, id: unsafe { id.cast::<&'static Definition>().as_ref() }? })
    }

    /// Must come before the context is shared, if its threads may call [`Context::read_text`].
    pub(crate) fn load_text_reader(self) {
        live!(dh_load_text_reader(self.raw));
    }

    /// A type or an attribute of the dialect that is kept as its text.
    pub(crate) fn opaque(
        self,
        dialect: &str,
        data: &[u8],
        is_type: bool,
        own_type: Option<Type<'a>>,
    ) -> Attr<'a> {
        let data = MlirStringRef { data: data.as_ptr().cast(), length: data.len() };
        if is_type {
            return Type::wrap(live!(mlirOpaqueTypeGet(self.raw, text(dialect), data))).to_attr();
        }
        let ty = own_type.map_or_else(|| live!(mlirNoneTypeGet(self.raw)), |ty| ty.raw);
        Attr::wrap(live!(mlirOpaqueAttrGet(self.raw, text(dialect), data.length as isize, data.data, ty)))
    }
}

impl<'a> Attr<'a> {
    /// The definition and the parameters, if a declared dialect stores it so.
    pub(crate) fn defined_parts(self) -> Option<(&'static Definition, &'a [Self])> {
        let (mut first, mut count) = (std::ptr::null(), 0);
        let id = live!(dh_defined_parts(self.present()?.raw, &mut first, &mut count));
        // SAFETY: an id is a place in a table that lives for ever.
        let definition = *unsafe { id.cast::<&'static Definition>().as_ref() }?;
        if count == 0 {
            return Some((definition, &[]));
        }
        // SAFETY: the context owns that many attributes there, and an `Attr` is a transparent handle.
        Some((definition, unsafe { std::slice::from_raw_parts(first.cast(), count) }))
    }

    /// The name of the dialect that stores it, or the type in it.
    pub(crate) fn storing_dialect(self) -> Option<&'a str> {
        let dialect = match self.present()?.as_type() {
            Some(ty) => live!(mlirTypeGetDialect(ty.raw)),
            None => live!(mlirAttributeGetDialect(self.raw)),
        };
        Some(name_text(live!(mlirDialectGetNamespace(dialect))))
    }

    /// The type that is printed after it, of an attribute of any kind.
    pub(crate) fn own_type(self) -> Option<Type<'a>> {
        let ty = live!(mlirAttributeGetType(self.present()?.raw));
        (!live!(mlirTypeIsANone(ty))).then(|| Type::wrap(ty))
    }

    pub(crate) fn is_unit(self) -> bool {
        self.is_present() && live!(mlirAttributeIsAUnit(self.raw))
    }

    pub(crate) fn is_array(self) -> bool {
        self.is_present() && live!(mlirAttributeIsAArray(self.raw))
    }

    pub(crate) fn is_string(self) -> bool {
        self.is_present() && live!(mlirAttributeIsAString(self.raw))
    }

    /// Whether it is `array<ELEMENT: …>`.
    pub(crate) fn is_dense_array_of(self, element: &str) -> bool {
        let test = match element {
            "i1" => mlirAttributeIsADenseBoolArray,
            "i8" => mlirAttributeIsADenseI8Array,
            "i16" => mlirAttributeIsADenseI16Array,
            "i32" => mlirAttributeIsADenseI32Array,
            "i64" => mlirAttributeIsADenseI64Array,
            "f32" => mlirAttributeIsADenseF32Array,
            "f64" => mlirAttributeIsADenseF64Array,
            _ => return false,
        };
        self.is_present() && live!(test(self.raw))
    }
}
