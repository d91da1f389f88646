//! What a function takes and gives, read before the pipeline changes its types.

use crate::{Array, Element, Result, failure, ffi};
use downhaul_driver::{Diagnostic, Op, Type, tools::did_you_mean};
use melior::ir::Module;
use std::fmt;

/// The arguments and results of a function.
pub struct Signature {
    /// Its arguments.
    pub inputs: Vec<Port>,
    /// Its results.
    pub outputs: Vec<Port>,
}

/// One argument or result.
pub struct Port {
    pub(crate) element: Element,
    /// `None` for a dynamic size.
    pub(crate) shape: Vec<Option<usize>>,
    /// Whether it travels as a memref descriptor rather than by value.
    pub(crate) is_buffer: bool,
    name: String,
}

pub(crate) fn functions<'m>(module: &'m Module) -> impl Iterator<Item = Op<'m>> {
    Op::of(module).children().filter(|op| op.name() == "func.func" && op.children().next().is_some())
}

pub(crate) fn name_of(function: Op<'_>) -> &str {
    function.attr("sym_name").as_str().unwrap_or_default()
}

pub(crate) fn is_public(function: Op) -> bool {
    function.attr("sym_visibility").as_str().is_none_or(|visibility| visibility == "public")
}

pub(crate) fn types_of(function: Op) -> (Vec<Type>, Vec<Type>) {
    function.attr("function_type").as_type().and_then(Type::signature).unwrap_or_default()
}

impl Signature {
    /// The signature of the module's function of this name.
    pub fn of(module: &Module, name: &str) -> Result<Self> {
        let function = functions(module).find(|&function| name_of(function) == name).ok_or_else(|| {
            let known: Vec<_> = functions(module).map(name_of).collect();
            let hint = did_you_mean(name, known.iter().copied());
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            failure(format!("the module defines no function `{name}`{hint} (it defines: {known})"))
        })?;
        let ports = |types: Vec<Type>| {
            let unfit = |ty| {
                Diagnostic::at(function, format!("`{name}` has the type {ty}, which no .npy file can hold"))
            };
            types.into_iter().map(|ty| Port::of(ty).ok_or_else(|| unfit(ty).into())).collect::<Result<_>>()
        };
        let (inputs, outputs) = types_of(function);
        Ok(Self { inputs: ports(inputs)?, outputs: ports(outputs)? })
    }
}

impl Port {
    fn of(ty: Type) -> Option<Self> {
        let size = usize::try_from(ty.width().ok()?).ok()? / 8;
        let element = match ty.elem().to_string().as_str() {
            "i1" => Element::Bool,
            "i8" | "i16" | "i32" | "i64" | "index" => Element::Int(size),
            "ui8" | "ui16" | "ui32" | "ui64" => Element::Unsigned(size),
            "f16" | "f32" | "f64" => Element::Float(size),
            "bf16" => Element::BFloat,
            "complex<f32>" | "complex<f64>" => Element::Complex(size),
            _ => return None,
        };
        let shape: Vec<_> = ty.shape().ok()?.into_iter().map(|size| usize::try_from(size).ok()).collect();
        let is_buffer = ty.is_tensor() || ty.is_contiguous();
        // LLVM packs vectors of i1, and pads the rows of vectors that have several dimensions.
        let is_plain_vector =
            ty.is_vector() && ty.is_static() && shape.len() <= 1 && element != Element::Bool;
        (is_buffer || is_plain_vector || ty.is_scalar()).then(|| Self {
            element,
            shape,
            is_buffer,
            name: ty.to_string(),
        })
    }

    /// Whether the array has this type.
    pub fn accepts(&self, array: &Array) -> bool {
        let count = array.shape.iter().fold(array.element.size(), |all, &size| all.saturating_mul(size));
        array.element == self.element
            && count == array.bytes.len()
            && array.shape.len() == self.shape.len()
            && self
                .shape
                .iter()
                .zip(&array.shape)
                .all(|(wanted, size)| wanted.is_none_or(|wanted| wanted == *size))
    }
}

impl fmt::Display for Port {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name)
    }
}

/// Makes every other function private, so that inlining drops those that this one does not need.
pub(crate) fn publish_only(module: &mut Module, function: &str) {
    let visibility = |name: &str| format!("{:?}", if name == function { "public" } else { "private" });
    let edit = |name: &str| (name.to_owned(), vec![("sym_visibility", visibility(name))]);
    let edits = functions(module).map(name_of).map(edit).collect();
    ffi::set_symbol_attributes(module, &edits);
}

/// Keeps bufferization from writing into a tensor argument, and drops what frameworks attach to arguments and results.
pub(crate) fn protect_arguments(module: &mut Module) {
    let edit = |function| {
        let (inputs, outputs) = types_of(function);
        let entry = |ty: &Type| if ty.is_tensor() { "{bufferization.writable = false}" } else { "{}" };
        let list = |types: &[Type], entry: fn(&Type) -> &'static str| {
            format!("[{}]", types.iter().map(entry).collect::<Vec<_>>().join(", "))
        };
        let attrs = [("arg_attrs", list(&inputs, entry)), ("res_attrs", list(&outputs, |_| "{}"))];
        inputs
            .iter()
            .chain(&outputs)
            .any(|ty| ty.is_tensor())
            .then(|| (name_of(function).to_owned(), attrs.to_vec()))
    };
    let edits = functions(module).filter_map(edit).collect();
    ffi::set_symbol_attributes(module, &edits);
}
