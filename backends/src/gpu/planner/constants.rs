//! The buffers that a program holds from the start.

use super::{Planner, buffers::size_in_memory, cannot_plan};
use crate::{
    Result, ffi,
    gpu::plan::{Constant, Operand},
    signature::name_of,
};
use downhaul_driver::{Attr, Op, Type, tools};
use std::iter;

impl<'m> Planner<'m, '_> {
    /// The buffer that a memref.get_global of this type gives.
    pub(super) fn global(&mut self, op: Op<'m>, ty: Type) -> Result<Operand> {
        let name = op.attr("name").as_symbol().unwrap_or_default();
        if let Some(known) = self.globals.get(name) {
            return Ok(known.clone());
        }
        let global = Op::of(self.module).children().find(|&global| name_of(global) == name);
        let value = global.map_or(Attr::ABSENT, |global| global.attr("initial_value"));
        let (size, count) = (size_in_memory(op, ty.elem())?, ty.count().unwrap_or_default() as usize);
        let is_uninitialised = value.is_present() && value.ty().is_none();
        let (stored, repeat) =
            if is_uninitialised || value.splat().is_some() { (1, count) } else { (count, 1) };

        let width = (ty.width().unwrap_or_default() as usize).div_ceil(8).max(1);
        let packed = match value.items() {
            None if is_uninitialised => Some(vec![0; width]),
            None => self.resource(value),
            // MLIR packs booleans into bits.
            Some(items) if ty.width() == Ok(1) => {
                Some(items.take(stored).map(|item| u8::from(item.as_int() != Some(0))).collect())
            }
            Some(_) => ffi::global_bytes(self.module, name),
        };
        let packed = packed.filter(|packed| packed.len() == stored.saturating_mul(width));
        let packed =
            packed.ok_or_else(|| cannot_plan(op, "its elements are not written out in the program"))?;
        let padded =
            |element: &[u8]| element.iter().copied().chain(iter::repeat(0)).take(size).collect::<Vec<_>>();
        let bytes = if size == width { packed } else { packed.chunks(width).flat_map(padded).collect() };

        let buffer = self.own_buffer("constant");
        self.function.constants.push(Constant { buffer: buffer.clone(), bytes, repeat });
        self.globals.insert(name, Operand::Variable(buffer.clone()));
        Ok(Operand::Variable(buffer))
    }

    /// The bytes of a `dense_resource`. MLIR's C API has them only as the module's text, after four of alignment.
    fn resource(&mut self, value: Attr) -> Option<Vec<u8>> {
        let spelling = value.to_string();
        let (key, _) = spelling.strip_prefix("dense_resource<")?.rsplit_once("> : ")?;
        let text = self.text.get_or_insert_with(|| tools::print(self.module, true, false));
        let (_, resources) = text.rsplit_once("\n{-#")?;
        let entry =
            resources.lines().find_map(|line| line.trim_start().strip_prefix(key)?.strip_prefix(": \"0x"))?;
        let pairs = entry.trim_end_matches([',', '"']).as_bytes().chunks(2).skip(4);
        pairs.map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok()).collect()
    }
}
