//! Helpers for sizes that are known only at run time.

use downhaul::prelude::*;

/// `eq`, as the predicate of arith.cmpi.
const EQUAL: &str = "0 : i64";

fn index<'r>(rw: &Rewriter<'r>, value: i64) -> Outcome<Value<'r>> {
    rw.constant("arith.constant", value, rw.ty("index")?)
}

fn equal<'r>(rw: &Rewriter<'r>, a: Value<'r>, b: Value<'r>) -> Outcome<Value<'r>> {
    rw.op("arith.cmpi").attr("predicate", rw.attr(EQUAL)?).operands([a, b]).result(rw.ty("i1")?)
}

/// `otherwise`, or `if_one` where `size` is 1.
fn unless_one<'r>(
    rw: &Rewriter<'r>,
    size: Value<'r>,
    if_one: Value<'r>,
    otherwise: Value<'r>,
) -> Outcome<Value<'r>> {
    let is_one = equal(rw, size, index(rw, 1)?)?;
    rw.op("arith.select").operands([is_one, if_one, otherwise]).result(otherwise.ty())
}

/// A tensor for an elementwise result. Dynamic sizes come from the operands, and the program checks that those
/// agree. With `stretches`, a size of 1 agrees with any other.
pub(crate) fn empty_result<'r>(
    rw: &Rewriter<'r>,
    result: Type<'r>,
    operands: &[Value<'r>],
    stretches: bool,
) -> Outcome<Value<'r>> {
    let mut dynamic_sizes = Vec::new();
    if !(result.is_static() && operands.iter().all(|operand| operand.ty().is_static())) {
        for (dimension, declared) in (0..).zip(result.shape()?) {
            let size = common_size(rw, declared, operands, dimension, stretches)?;
            dynamic_sizes.extend((declared == Type::DYNAMIC).then_some(size));
        }
    }
    rw.op("tensor.empty").operands(dynamic_sizes).result(result)
}

fn common_size<'r>(
    rw: &Rewriter<'r>,
    declared: i64,
    operands: &[Value<'r>],
    dimension: i64,
    stretches: bool,
) -> Outcome<Value<'r>> {
    let mut sizes = Vec::new();
    for &operand in operands {
        if operand.ty().shape()?.get(dimension as usize).is_some_and(|&size| size != 1 || !stretches) {
            sizes.push(rw.dim(operand, dimension)?);
        }
    }
    let common = match (declared, &sizes[..]) {
        (Type::DYNAMIC, []) => index(rw, 1)?,
        (Type::DYNAMIC, &[only]) => return Ok(only),
        (Type::DYNAMIC, [first, others @ ..]) if stretches => {
            others.iter().try_fold(*first, |so_far, &size| unless_one(rw, so_far, size, so_far))?
        }
        (Type::DYNAMIC, _) => sizes.remove(0),
        (known, _) => index(rw, known)?,
    };
    for size in sizes {
        let size = if stretches { unless_one(rw, size, common, size)? } else { size };
        let message = format!("the operands of {} differ in dimension {dimension}", rw.root().name());
        rw.op("cf.assert").attr("msg", rw.string(&message)).operands([equal(rw, size, common)?]).finish()?;
    }
    Ok(common)
}

/// Whether some dynamic size could be 1 where the result's is not.
pub(crate) fn may_stretch(_: &Ir, operands: &[Type], result: Type) -> Outcome<bool> {
    if operands.iter().all(|operand| operand.is_static()) {
        return Ok(false);
    }
    let shapes = operands.iter().map(|operand| operand.shape()).collect::<Outcome<Vec<_>>>()?;
    Ok(result.shape()?.into_iter().enumerate().any(|(dimension, declared)| {
        let sizes = || shapes.iter().filter_map(|shape| shape.get(dimension).copied());
        sizes().any(|size| size == Type::DYNAMIC)
            && (declared > 1 || sizes().filter(|&size| size != 1).count() > 1)
    }))
}

/// Inside a linalg.generic, the operand's element for the current position.
pub(crate) fn stretched_element<'r>(rw: &Rewriter<'r>, operand: Value<'r>) -> Outcome<Value<'r>> {
    let mut indices = Vec::new();
    for dimension in 0..operand.ty().rank()? {
        let position = rw
            .op("linalg.index")
            .attr("dim", rw.literal(dimension, rw.ty("i64")?)?)
            .result(rw.ty("index")?)?;
        indices.push(unless_one(rw, rw.dim(operand, dimension)?, index(rw, 0)?, position)?);
    }
    rw.op("tensor.extract").operands([operand]).operands(indices).result(operand.ty().elem())
}
