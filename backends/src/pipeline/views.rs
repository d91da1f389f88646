//! Views that split a dimension into several.

use super::sizes::{index, require_equal, size};
use crate::Result;
use downhaul_driver::{PatternSet, prelude::*, tools};
use melior::ir::Module;

/// For each dimension of an expand_shape's source, the sizes that it is split into.
fn groups<'r>(expansion: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Vec<Vec<Value<'r>>>> {
    let (mut dynamic, shape) = (expansion.operands().skip(1), declared_sizes(expansion));
    let mut size = |dimension: i64| match shape[dimension as usize] {
        Type::DYNAMIC => dynamic.next().ok_or(Mismatch::new("a size is missing")),
        known => index(rw, known),
    };
    dimensions(expansion).map(|group| group.into_iter().map(&mut size).collect()).collect()
}

fn declared_sizes(expansion: Op) -> Vec<i64> {
    expansion.attr("static_output_shape").as_ints().unwrap_or_default()
}

fn dimensions(expansion: Op) -> impl Iterator<Item = Vec<i64>> {
    expansion.attr("reassociation").items().into_iter().flatten().filter_map(Attr::as_ints)
}

fn binary<'r>(rw: &Rewriter<'r>, name: &'static str, a: Value<'r>, b: Value<'r>) -> Outcome<Value<'r>> {
    rw.op(name).operands([a, b]).result(a.ty())
}

/// The sizes that a dimension is split into check that they multiply to its size.
pub(super) fn check_expansions(module: &mut Module) -> Result<()> {
    for name in ["tensor.expand_shape", "memref.expand_shape"] {
        tools::prepend(module, name, |expansion, rw| {
            ensure(expansion.operands().len() > 1, "the verifier has compared the sizes")?;
            let source = expansion.operands().next().ok_or(Mismatch::new("the source is missing"))?;
            for (dimension, sizes) in groups(expansion, rw)?.into_iter().enumerate() {
                let (mut product, zero) = (index(rw, 1)?, index(rw, 0)?);
                // Two negative sizes must not pass as a positive product.
                for part in sizes {
                    product = binary(rw, "arith.muli", product, binary(rw, "arith.maxsi", part, zero)?)?;
                }
                require_equal(rw, product, size(rw, source, dimension)?)?;
            }
            Ok(())
        });
    }
    Ok(())
}

/// MLIR's expand-strided-metadata crashes where a dimension is split into two dynamic sizes.
pub(super) fn lower_dynamic_expansions(module: &mut Module) -> Result<()> {
    let mut set = PatternSet::new();
    set.local(|set| set.add(DynamicExpansion));
    set.apply(module).map(drop)
}

struct DynamicExpansion;

impl Pattern for DynamicExpansion {
    fn rule(&self) -> Rule {
        Rule::new("DynamicExpansion", "memref.expand_shape")
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        ensure(op.operands().len() > 2, "MLIR lowers a view with one dynamic size")?;
        let (source, result) = (op.operands().next().expect("they were counted"), op.result_type(0)?);
        let (groups, element) = (groups(op, rw)?, result.elem());
        let mut types = vec![rw.ty("index")?; 2 + 2 * groups.len()];
        types[0] = rw.parse_type(&format!("memref<{element}>"))?;
        let metadata = rw.op("memref.extract_strided_metadata").operands([source]).result_list(types)?;

        let mut strides = Vec::new();
        for (sizes, &innermost) in groups.iter().zip(&metadata[2 + groups.len()..]).rev() {
            let mut stride = innermost;
            for &size in sizes.iter().rev() {
                strides.insert(0, stride);
                stride = binary(rw, "arith.muli", stride, size)?;
            }
        }
        let (rank, dynamic) = (strides.len(), rw.i64_array(&vec![Type::DYNAMIC; strides.len()]));
        let layout = format!("strided<[{}], offset: ?>", vec!["?"; rank].join(", "));
        let view = rw
            .op("memref.reinterpret_cast")
            .segment([metadata[0]])
            .segment([metadata[1]])
            .segment(groups.concat())
            .segment(strides)
            .attr("static_offsets", rw.i64_array(&[Type::DYNAMIC]))
            .attr("static_sizes", dynamic)
            .attr("static_strides", dynamic)
            .result(rw.parse_type(&format!("memref<{}{element}, {layout}>", "?x".repeat(rank)))?)?;
        rw.replace([rw.op("memref.cast").operands([view]).result(result)?])
    }
}
