//! Checks of the sizes that MLIR takes on trust, so that a wrong one is an error and no access out of bounds.

use crate::Result;
use downhaul_driver::{Diagnostic, prelude::*, tools};
use melior::ir::Module;

/// No memory holds more, and their size in bytes cannot overflow. `sizes.haul` has the same limit for computed sizes.
const MAX_ELEMENTS: i64 = 1 << 48;

/// Refuses the first type whose static sizes alone are too large.
pub(super) fn reject_huge(module: &mut Module) -> Result<()> {
    let is_huge = |ty: &Type| {
        let shape = ty.shape().unwrap_or_default();
        let count = shape.into_iter().filter(|&size| size >= 0).fold(1, i64::saturating_mul);
        count > MAX_ELEMENTS
    };
    let mut found = None;
    Op::of(module).walk(&mut |op| {
        found = found.or_else(|| Some((op, op.result_types().chain(op.operand_types()).find(is_huge)?)));
    });
    found.map_or(Ok(()), |(op, ty)| {
        Err(Diagnostic::at(op, format!("{ty} has more than 2^48 elements")).into())
    })
}

/// A cast to a static size checks that the tensor has it.
pub(super) fn check_casts(module: &mut Module) -> Result<()> {
    tools::prepend(module, "tensor.cast", |cast, rw| {
        let [source] = exactly(cast.operands())?;
        let sizes = source.ty().shape()?.into_iter().zip(cast.result_type(0)?.shape()?).enumerate();
        for (dimension, (known, claimed)) in sizes {
            if known == Type::DYNAMIC && claimed != Type::DYNAMIC {
                require_equal(rw, size(rw, source, dimension)?, index(rw, claimed)?)?;
            }
        }
        Ok(())
    });
    Ok(())
}

/// The operands of a linalg.generic check that they agree on the size of each loop.
pub(super) fn check_loops(module: &mut Module) -> Result<()> {
    tools::prepend(module, "linalg.generic", |generic, rw| {
        ensure(!generic.operand_types().all(Type::is_static), "the verifier has compared the sizes")?;
        let mut first_sizes = std::collections::HashMap::new();
        for (operand, map) in
            generic.operands().zip(generic.attr("indexing_maps").items().into_iter().flatten())
        {
            let loops = map.as_projection().map(|(_, loops)| loops).unwrap_or_default();
            for (dimension, number) in loops.into_iter().enumerate() {
                let Some(number) = number else { continue };
                let own = size(rw, operand, dimension)?;
                let first = *first_sizes.entry(number).or_insert(own);
                if first != own {
                    require_equal(rw, first, own)?;
                }
            }
        }
        Ok(())
    });
    Ok(())
}

pub(super) fn index<'r>(rw: &Rewriter<'r>, number: i64) -> Outcome<Value<'r>> {
    rw.constant("arith.constant", number, rw.ty("index")?)
}

pub(super) fn size<'r>(rw: &Rewriter<'r>, shaped: Value<'r>, dimension: usize) -> Outcome<Value<'r>> {
    let (name, dimension) =
        (if shaped.ty().is_memref() { "memref.dim" } else { "tensor.dim" }, index(rw, dimension as i64)?);
    rw.op(name).operands([shaped, dimension]).result(dimension.ty())
}

pub(super) fn equal<'r>(rw: &Rewriter<'r>, a: Value<'r>, b: Value<'r>) -> Outcome<Value<'r>> {
    rw.op("arith.cmpi").attr("predicate", rw.attr("0 : i64")?).operands([a, b]).result(rw.ty("i1")?)
}

pub(super) fn require_equal<'r>(rw: &Rewriter<'r>, size: Value<'r>, other: Value<'r>) -> Outcome<()> {
    let equal = equal(rw, size, other)?;
    rw.op("cf.assert")
        .attr("msg", rw.string("the sizes of an op's operands or results differ"))
        .operands([equal])
        .finish()
}
