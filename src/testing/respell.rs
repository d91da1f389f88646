//! A program in other ops that mean the same, so that the pipeline lowers it by other rules.

use super::{
    inputs::Domain,
    program::{Attribute, Operation, Program, list},
    types::Ty,
};

/// The ops that MHLO shares with CHLO rather than with StableHLO, and CHLO's that stay CHLO's without a broadcast.
const OF_CHLO: [&str; 11] =
    ["acos", "acosh", "asin", "asinh", "atanh", "cosh", "erf", "sinh", "next_after", "polygamma", "zeta"];

fn spelt(mnemonic: &str) -> String {
    format!("{}.{mnemonic}", if OF_CHLO.contains(&mnemonic) { "chlo" } else { "stablehlo" })
}

fn array(items: Vec<i64>) -> Attribute {
    let text =
        if items.is_empty() { "array<i64>".to_owned() } else { format!("array<i64: {}>", list(&items)) };
    Attribute::Ints(items, text)
}

/// With StableHLO for MHLO, explicit broadcasts, and no wishes about accuracy. `None` if that changes nothing.
pub(super) fn respelt(original: &Program) -> Option<Program> {
    let mut program = original.clone();
    for mut op in std::mem::take(&mut program.body) {
        if let Some(name) = op.name.strip_prefix("chlo.broadcast_").map(spelt) {
            broadcast_operands(&mut program, &mut op)?;
            op.name = name;
        }
        program.body.push(op);
    }
    program.edit(&|op| {
        op.attributes.retain(|(name, _)| name != "result_accuracy");
        if op.dialect() == "mhlo" {
            op.name = spelt(op.mnemonic());
        }
        let is_stablehlo = op.dialect() == "stablehlo";
        for (_, attribute) in op.attributes.iter_mut().filter(|_| is_stablehlo) {
            match attribute {
                Attribute::Ints(items, text) if text.starts_with("dense") => {
                    *attribute = array(items.clone())
                }
                Attribute::Text(text) => {
                    *text = text.replace("#mhlo", "#stablehlo").replace("#chlo", "#stablehlo")
                }
                Attribute::Ints(..) | Attribute::Flags(..) | Attribute::Constant(_) => {}
            }
        }
    });
    (program.text("main") != original.text("main")).then_some(program)
}

/// Brings each operand to the result's sizes, which are known here even where the types hide them.
fn broadcast_operands(program: &mut Program, op: &mut Operation) -> Option<()> {
    let result = program.types[*op.results.first()?].fixed();
    let stated = op.attributes.extract_if(.., |(name, _)| name == "broadcast_dimensions").last();
    for (value, _) in &mut op.operands {
        let ty = program.types[*value].clone();
        let axes = match &stated {
            Some((_, Attribute::Ints(axes, _))) if ty.rank() < result.rank() => axes.clone(),
            _ => (result.rank().checked_sub(ty.rank())? as i64..result.rank() as i64).collect(),
        };
        let mut apply = |name: &str, attributes, ty: Ty| {
            let (operands, made) = (vec![(*value, Domain::Any)], program.add_value(ty));
            program.body.push(Operation {
                name: name.to_owned(),
                operands,
                attributes,
                results: vec![made],
                regions: Vec::new(),
            });
            *value = made;
        };
        apply("stablehlo.reshape", Vec::new(), ty.fixed());
        let attributes = vec![("broadcast_dimensions".to_owned(), array(axes))];
        apply("stablehlo.broadcast_in_dim", attributes, result.with_element(ty.element));
    }
    Some(())
}
