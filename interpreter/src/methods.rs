//! The built-in functions that are methods of the driver.

use crate::{
    expr::apply,
    machine::Code,
    translator::{Translated, Translator},
};
use downhaul_driver::{Attr, Type, Value};
use downhaul_dsl::typed::Expr;

impl Translator<'_> {
    pub(crate) fn method(&mut self, name: &str, of: &[Expr]) -> Translated<Code> {
        Ok(match name {
            "is_float" => apply!(self, of, |m, ty: Type| ty.is_float()),
            "is_int" => apply!(self, of, |m, ty: Type| ty.is_int()),
            "is_unsigned" => apply!(self, of, |m, ty: Type| ty.is_unsigned()),
            "is_complex" => apply!(self, of, |m, ty: Type| ty.is_complex()),
            "is_scalar" => apply!(self, of, |m, ty: Type| ty.is_scalar()),
            "is_vector" => apply!(self, of, |m, ty: Type| ty.is_vector()),
            "is_tensor" => apply!(self, of, |m, ty: Type| ty.is_tensor()),
            "is_memref" => apply!(self, of, |m, ty: Type| ty.is_memref()),
            "is_ranked" => apply!(self, of, |m, ty: Type| ty.is_ranked()),
            "is_static" => apply!(self, of, |m, ty: Type| ty.is_static()),
            "is_contiguous" => apply!(self, of, |m, ty: Type| ty.is_contiguous()),
            "encoding" => apply!(self, of, |m, ty: Type| ty.encoding()),
            "as expressed" => apply!(self, of, |m, ty: Type| m.ir().as_expressed(ty)),
            "all as expressed" => apply!(self, of, |m, types| m.ir().all_as_expressed(&types.list())),
            "elem" => apply!(self, of, |m, ty: Type| ty.elem()),
            "real" => apply!(self, of, |m, ty: Type| ty.real()?),
            "complex" => apply!(self, of, |m, ty: Type| ty.complex()?),
            "width" => apply!(self, of, |m, ty: Type| ty.width()?),
            "rank" => apply!(self, of, |m, ty: Type| ty.rank()?),
            "count" => apply!(self, of, |m, ty: Type| ty.count()?),
            "shape" => apply!(self, of, |m, ty: Type| ty.shape()?),
            "same_shape" => apply!(self, of, |m, a: Type, b: Type| a.same_shape(b)),
            "compatible" => apply!(self, of, |m, a: Type, b: Type| a.compatible(b)),
            "with_elem" => apply!(self, of, |m, ty: Type, element: Type| ty.with_elem(element)?),
            "with_shape" => apply!(self, of, |m, ty: Type, sizes| ty.with_shape(&sizes.list())?),
            "tensor" => apply!(self, of, |m, ty: Type, sizes| ty.tensor(&sizes.list())?),
            "int" => apply!(self, of, |m, width: i64| m.ir().int_type(width)?),
            "power_of_two" => apply!(self, of, |m, exponent: i64| m.ir().power_of_two(exponent)),
            "with_entry" => {
                apply!(self, of, |m, all: Attr, name: &str, value: Attr| m.ir().with_entry(all, name, value))
            }
            "without" => apply!(self, of, |m, all: Attr, name: &str| m.ir().without(all, name)),
            "merged" => apply!(self, of, |m, a: Attr, b: Attr| m.ir().merged(a, b)),
            "function_type" => apply!(self, of, |m, from, to| m.ir().function_type(&from.list(), &to.list())),
            "convert" => apply!(self, of, |m, ty: Type| m.rw().convert(ty)),
            "present" => apply!(self, of, |m, attr: Attr| attr.is_present()),
            "field" => apply!(self, of, |m, attr: Attr, name: &str| attr.field(name)?),
            "entry" => apply!(self, of, |m, attr: Attr, name: &str| attr.entry(name)),
            "reinterpret" => apply!(self, of, |m, attr: Attr, ty: Type| attr.reinterpret(ty)?),
            "constant_value" => apply!(self, of, |m, value: Value| value.constant()),
            "has_no_zero" => apply!(self, of, |m, value: Value| value.has_no_zero()),
            "has_one_use" => apply!(self, of, |m, value: Value| value.has_one_use()),
            "dim" => apply!(self, of, |m, value: Value, axis: i64| m.rw().dim(value, axis)?),
            "fresh_symbol" => apply!(self, of, |m, stem: &str| m.rw().fresh_symbol(stem)?),
            "items" => apply!(self, of, |m, attr: Attr| attr.attr_items()?),
            "map_dimensions" => apply!(self, of, |m, map: Attr| m.ir().map_dimensions(map)?),
            "map_symbols" => apply!(self, of, |m, map: Attr| m.ir().map_symbols(map)?),
            "map_results" => apply!(self, of, |m, map: Attr| map.map_results()?),
            "affine constant" => apply!(self, of, |m, number: i64| m.ir().affine_constant(number)),
            "affine dimensions" => apply!(self, of, |m, count: i64| m.ir().affine_dimensions(count)?),
            "affine symbols" => apply!(self, of, |m, count: i64| m.ir().affine_symbols(count)?),
            "affine map" => {
                apply!(self, of, |m, n: i64, s: i64, results| m.ir().affine_map(n, s, &results.list())?)
            }
            "affine +" => apply!(self, of, |m, a, b| m.ir().affine_add(a.get(), b.get())?),
            "affine -" => apply!(self, of, |m, a, b| m.ir().affine_sub(a.get(), b.get())?),
            "affine *" => apply!(self, of, |m, a, b| m.ir().affine_mul(a.get(), b.get())?),
            "affine /" => apply!(self, of, |m, a, b| m.ir().affine_floor_div(a.get(), b.get())?),
            "affine %" => apply!(self, of, |m, a, b| m.ir().affine_mod(a.get(), b.get())?),
            "same length" => apply!(self, of, |m, a: i64, b: i64| m.ir().same_length(a, b)?),
            "as i64 array" => apply!(self, of, |m, list: Attr| m.ir().as_i64_array(list)?),
            "as i32 array" => apply!(self, of, |m, list: Attr| m.ir().as_i32_array(list)?),
            "as i64 list" => apply!(self, of, |m, list: Attr| m.ir().as_i64_list(list)?),
            "as i64 tensor" => apply!(self, of, |m, list: Attr| m.ir().as_i64_tensor(list)?),
            "integer elements" => {
                apply!(self, of, |m, list, ty: Type| m.ir().integer_elements(&list.list(), ty)?)
            }
            _ => return Err(self.unknown(name)),
        })
    }
}
