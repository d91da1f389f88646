//! A function as a list of HLO instructions.

use super::{
    cannot_export,
    literal::{self, Spelt, array_shape, braced, shape, sizes},
    opcode,
};
use downhaul_driver::{Attr, Diagnostic, Op, Type, Value};
use std::collections::HashMap;

#[derive(Default)]
pub(super) struct Computation<'m> {
    lines: Vec<String>,
    names: HashMap<Value<'m>, String>,
}

impl<'m> Computation<'m> {
    /// A whole HLO module, with this function as its entry.
    pub(super) fn text_of(function: Op<'m>) -> Result<String, Diagnostic> {
        let unfit = |reason: String| cannot_export(function, &reason);
        let body = function.regions().next().and_then(|region| region.body().ok());
        let (block, last) = body.ok_or_else(|| unfit("it has several blocks".to_owned()))?;
        let mut this = Self::default();
        for (number, argument) in block.arguments().enumerate() {
            let name = this.push(&shape(argument.ty()).map_err(unfit)?, "parameter", &number.to_string(), "");
            this.names.insert(argument, name);
        }
        for op in block.ops().take_while(|&op| op != last) {
            this.add(op)?;
        }
        let root = this.root(last).map_err(|reason| cannot_export(last, &reason))?;
        let line = |line: &String| {
            let is_root = line.split(' ').next() == Some(&root);
            format!("  {}{line}\n", if is_root { "ROOT " } else { "" })
        };
        Ok(format!(
            "HloModule main\n\nENTRY main {{\n{}}}\n",
            this.lines.iter().map(line).collect::<String>()
        ))
    }

    /// Appends an instruction, and returns its name.
    fn push(&mut self, shape: &str, opcode: &str, operands: &str, attributes: &str) -> String {
        let name = format!("{opcode}.{}", self.lines.len());
        self.lines.push(format!("{name} = {shape} {opcode}({operands}){attributes}"));
        name
    }

    fn name(&self, value: Value<'m>) -> Spelt {
        self.names.get(&value).cloned().ok_or_else(|| "an operand comes from outside the function".to_owned())
    }

    /// The one result, or a tuple of all.
    fn root(&mut self, last: Op<'m>) -> Spelt {
        let names = last.operands().map(|value| self.name(value)).collect::<Result<Vec<_>, _>>()?;
        if let [only] = &names[..] {
            return Ok(only.clone());
        }
        let shapes = last.operand_types().map(shape).collect::<Result<Vec<_>, _>>()?;
        Ok(self.push(&format!("({})", shapes.join(", ")), "tuple", &names.join(", "), ""))
    }

    fn add(&mut self, op: Op<'m>) -> Result<(), Diagnostic> {
        let (Some(mnemonic), Some(result)) = (opcode::mnemonic(op.name()), op.results().next()) else {
            return Err(cannot_export(op, "HLO has no such instruction"));
        };
        let name = match (mnemonic, op.operands().next()) {
            ("constant", _) => self.constant(op.attr("value"), result.ty()),
            ("broadcast", Some(operand)) => self.stretch(operand, None, result.ty()),
            ("broadcast_in_dim", Some(operand)) => {
                self.stretch(operand, op.attr("broadcast_dimensions").as_ints(), result.ty())
            }
            _ => self.elementwise(op, mnemonic, result.ty()),
        };
        self.names.insert(result, name.map_err(|reason| cannot_export(op, &reason))?);
        Ok(())
    }

    /// One element stands for a splat, and for a tensor without elements.
    fn constant(&mut self, value: Attr, ty: Type) -> Spelt {
        let items = value.items().ok_or("its value is not written as dense elements")?;
        let single = match value.splat() {
            Some(element) => literal::element(element)?,
            None if items.len() == 0 => literal::zero(ty.elem()).to_owned(),
            None => {
                let elements = items.map(literal::element).collect::<Result<Vec<_>, _>>()?;
                return Ok(self.push(&shape(ty)?, "constant", &literal::nested(&elements, &sizes(ty)?), ""));
            }
        };
        let scalar = self.push(&array_shape(ty.elem(), &[])?, "constant", &single, "");
        self.repeat(scalar, ty.elem(), &sizes(ty)?)
    }

    fn repeat(&mut self, scalar: String, element: Type, sizes: &[i64]) -> Spelt {
        if sizes.is_empty() {
            return Ok(scalar);
        }
        Ok(self.push(&array_shape(element, sizes)?, "broadcast", &scalar, ", dimensions={}"))
    }

    /// HLO's broadcast only adds dimensions, so those that grow from size 1 are dropped first. Without
    /// `dimensions`, the operand's are the result's last ones.
    fn stretch(&mut self, operand: Value<'m>, dimensions: Option<Vec<i64>>, result: Type) -> Spelt {
        let (from, to, mut name) = (sizes(operand.ty())?, sizes(result)?, self.name(operand)?);
        let last = || (to.len() as i64 - from.len() as i64..to.len() as i64).collect();
        let size_at = |dimension: i64| to.get(dimension as usize).copied();
        let (kept, dimensions): (Vec<_>, Vec<_>) =
            (from.iter().copied().zip(dimensions.unwrap_or_else(last)))
                .filter(|&(size, dimension)| size != 1 || size_at(dimension) == Some(1))
                .unzip();
        if !kept.iter().zip(&dimensions).all(|(&size, &dimension)| size_at(dimension) == Some(size)) {
            return Err("the operand does not broadcast to the result".to_owned());
        }
        if kept.len() < from.len() {
            name = self.push(&array_shape(result.elem(), &kept)?, "reshape", &name, "");
        }
        Ok(self.push(&shape(result)?, "broadcast", &name, &format!(", dimensions={}", braced(dimensions))))
    }

    fn elementwise(&mut self, op: Op<'m>, mnemonic: &str, result: Type) -> Spelt {
        let opcode =
            opcode::elementwise(mnemonic, result.width() == Ok(1)).ok_or("HLO has no such instruction")?;
        let mut operands = Vec::new();
        for operand in op.operands() {
            let (name, ty) = (self.name(operand)?, operand.ty());
            operands.push(match mnemonic {
                "select" | "clamp" if ty.rank() == Ok(0) => self.repeat(name, ty.elem(), &sizes(result)?)?,
                "convert" if ty.is_complex() && !result.is_complex() => {
                    self.push(&shape(ty.real().map_err(|reason| reason.to_string())?)?, "real", &name, "")
                }
                _ => name,
            });
        }
        Ok(self.push(&shape(result)?, &opcode, &operands.join(", "), &attributes(op, mnemonic)?))
    }
}

fn attributes(op: Op, mnemonic: &str) -> Spelt {
    let case = |name| op.attr(name).as_case();
    let number = |name| op.attr(name).as_int().unwrap_or_default();
    Ok(match mnemonic {
        _ if op.attr("result_accuracy").is_present() => return Err("it has a result_accuracy".to_owned()),
        "compare" => {
            let is_total = case("compare_type") == Some("TOTALORDER");
            let order = if is_total { ", type=TOTALORDER" } else { "" };
            format!(", direction={}{order}", case("comparison_direction").unwrap_or_default())
        }
        "reduce_precision" => {
            format!(", exponent_bits={}, mantissa_bits={}", number("exponent_bits"), number("mantissa_bits"))
        }
        _ => String::new(),
    })
}
