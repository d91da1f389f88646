//! Long sums of floats, for the kernels of every target.
//!
//! A running sum rounds away more of each term as it grows, and at last all of it. So a kernel sums one block of terms
//! from zero, and adds that to a total. What this addition rounds away is carried into the next one, so the error does
//! not grow with the number of blocks.
//!
//! The state between two blocks is a value for each output, and then an error for each output that is a sum.

use downhaul::prelude::*;

/// An op that takes a term into a total, and the operands that can be that total.
type Step = (&'static str, &'static [usize]);

const SUM_STEPS: [Step; 3] = [("arith.addf", &[0, 1]), ("arith.subf", &[0]), ("math.fma", &[2])];
const PRODUCT_STEPS: [Step; 1] = [("arith.mulf", &[0, 1])];

/// Whether `new` comes from `old` by such steps, and nothing else sees the values on the way.
fn leads_to<'r>(old: Value<'r>, new: Value<'r>, steps: &[Step]) -> bool {
    let next = |&total: &Value<'r>| {
        let [user] = exactly(total.users()).ok()?;
        let (_, places) = steps.iter().find(|(name, _)| *name == user.name())?;
        let place = user.operands().position(|operand| operand == total)?;
        user.results().next().filter(|_| places.contains(&place))
    };
    new.has_one_use() && std::iter::successors(Some(old), next).skip(1).any(|total| total == new)
}

/// Whether each part of a complex number is a sum.
fn sums_parts<'r>(old: Value<'r>, new: Value<'r>) -> bool {
    let Some(create) = new.producer().filter(|op| op.name() == "complex.create") else { return false };
    let is_sum = |(name, new)| {
        let parts = old.users().filter(|user| user.name() == name).flat_map(Op::results);
        exactly(parts).is_ok_and(|[old]| leads_to(old, new, &SUM_STEPS))
    };
    new.has_one_use()
        && old.users().count() == 2
        && ["complex.re", "complex.im"].into_iter().zip(create.operands()).all(is_sum)
}

/// The outputs of a reducing linalg.generic whose old and new element pass the test.
fn outputs_where<'r>(
    ir: &Ir<'r>,
    generic: Op<'r>,
    test: impl Fn(Value<'r>, Value<'r>) -> bool,
) -> Outcome<Vec<i64>> {
    let reduces = !crate::reduction_loops(ir, generic)?.is_empty();
    let [body] = exactly(generic.regions())?;
    let (block, last) = body.body()?;
    let pairs = block.arguments().skip(block.arguments().len() - last.operands().len()).zip(last.operands());
    let found = (0..).zip(pairs).filter(|&(_, (old, new))| reduces && old.ty().is_scalar() && test(old, new));
    Ok(found.map(|(output, _)| output).collect())
}

/// The outputs of a linalg.generic that are sums of real or complex floats.
pub fn summed_outputs<'r>(ir: &Ir<'r>, generic: Op<'r>) -> Outcome<Vec<i64>> {
    outputs_where(ir, generic, |old, new| leads_to(old, new, &SUM_STEPS) || sums_parts(old, new))
}

/// The outputs of a linalg.generic that are products of real floats.
pub(crate) fn multiplied_outputs<'r>(ir: &Ir<'r>, generic: Op<'r>) -> Outcome<Vec<i64>> {
    outputs_where(ir, generic, |old, new| leads_to(old, new, &PRODUCT_STEPS))
}

/// Whether the value is what the body of a reduction is given for one of its outputs.
pub(crate) fn is_running_total<'r>(ir: &Ir<'r>, value: Value<'r>) -> Outcome<bool> {
    let Some(op) = value.block().and_then(|block| block.parent()) else { return Ok(false) };
    let reduces = match op.name() {
        "linalg.generic" => !crate::reduction_loops(ir, op)?.is_empty(),
        name => name == "linalg.reduce",
    };
    if !reduces {
        return Ok(false);
    }
    let [body] = exactly(op.regions())?;
    let (block, last) = body.body()?;
    Ok(block.arguments().skip(block.arguments().len() - last.operands().len()).any(|total| total == value))
}

/// Whether a linalg.generic in a loop or a branch updates a tensor from outside it. A wider copy of that tensor would
/// need memory of its own at each step, which a kernel cannot allocate.
pub(crate) fn must_stay_in_place<'r>(_: &Ir<'r>, generic: Op<'r>) -> Outcome<bool> {
    fn starts_anew(generic: Op) -> bool {
        generic.operands().skip(generic.operands().len() - generic.results().len()).all(|start| {
            start.producer().filter(|op| op.parent() == generic.parent()).is_some_and(|op| {
                op.name() == "tensor.empty" || op.name() == "linalg.generic" && starts_anew(op)
            })
        })
    }
    Ok(generic.parent().is_some_and(|parent| parent.name() != "func.func") && !starts_anew(generic))
}

/// Applies a function of real numbers to each part of complex ones.
fn by_parts<'r, const IN: usize, const OUT: usize>(
    rw: &Rewriter<'r>,
    ty: Type<'r>,
    values: [Value<'r>; IN],
    real: impl Fn(Type<'r>, [Value<'r>; IN]) -> Outcome<[Value<'r>; OUT]>,
) -> Outcome<[Value<'r>; OUT]> {
    if !ty.is_complex() {
        return real(ty, values);
    }
    let part_type = ty.real()?;
    let of_part = |name| {
        let parts = values.iter().map(|&value| rw.op(name).operands([value]).result(part_type));
        real(part_type, exactly(parts.collect::<Outcome<Vec<_>>>()?)?)
    };
    let pairs = of_part("complex.re")?.into_iter().zip(of_part("complex.im")?);
    let joined = pairs.map(|(re, im)| rw.op("complex.create").operands([re, im]).result(ty));
    exactly(joined.collect::<Outcome<Vec<_>>>()?)
}

/// -0, which unlike +0 changes no number that it is added to.
pub fn empty_sum<'r>(rw: &Rewriter<'r>, ty: Type<'r>) -> Outcome<Value<'r>> {
    by_parts(rw, ty, [], |ty, []| Ok([rw.constant("arith.constant", -0.0, ty)?])).map(|[zero]| zero)
}

/// `a + b`, and exactly what its rounding has lost, by Knuth's TwoSum. The second is the empty sum where nothing is
/// lost or the first is not finite.
pub fn two_sum<'r>(rw: &Rewriter<'r>, a: Value<'r>, b: Value<'r>) -> Outcome<[Value<'r>; 2]> {
    const ORDERED_AND_UNEQUAL: &str = "6 : i64";
    by_parts(rw, a.ty(), [a, b], |ty, [a, b]| {
        let [add, subtract] =
            ["arith.addf", "arith.subf"].map(|name| move |x, y| rw.op(name).operands([x, y]).result(ty));
        let sum = add(a, b)?;
        let kept_of_b = subtract(sum, a)?;
        let lost = add(subtract(a, subtract(sum, kept_of_b)?)?, subtract(b, kept_of_b)?)?;
        let nothing = empty_sum(rw, ty)?;
        let compare = rw.op("arith.cmpf").attr("predicate", rw.attr(ORDERED_AND_UNEQUAL)?);
        let counts = compare.operands([lost, nothing]).result(rw.ty("i1")?)?;
        Ok([sum, rw.op("arith.select").operands([counts, lost, nothing]).result(ty)?])
    })
}

/// The state before the first block. `sums` says which of the values are sums.
pub fn first_state<'r>(rw: &Rewriter<'r>, sums: &[i64], initial: &[Value<'r>]) -> Outcome<Vec<Value<'r>>> {
    let errors = sums.iter().map(|&sum| empty_sum(rw, at(initial, sum)?.ty()));
    initial.iter().copied().map(Ok).chain(errors).collect()
}

/// The values that a block starts from. Those that are no sums go on from where they are.
pub fn start_of_block<'r>(rw: &Rewriter<'r>, sums: &[i64], state: &[Value<'r>]) -> Outcome<Vec<Value<'r>>> {
    let start = |(number, &value): (i64, &Value<'r>)| {
        if sums.contains(&number) { empty_sum(rw, value.ty()) } else { Ok(value) }
    };
    (0..).zip(&state[..state.len() - sums.len()]).map(start).collect()
}

/// The state after a block that has ended with these values.
pub fn state_after_block<'r>(
    rw: &Rewriter<'r>,
    sums: &[i64],
    state: &[Value<'r>],
    block: &[Value<'r>],
) -> Outcome<Vec<Value<'r>>> {
    let mut next = block.to_vec();
    for (&sum, &error) in sums.iter().zip(&state[block.len()..]) {
        let [terms] = by_parts(rw, error.ty(), [at(block, sum)?, error], |ty, operands| {
            rw.op("arith.addf").operands(operands).results([ty])
        })?;
        let [total, error] = two_sum(rw, at(state, sum)?, terms)?;
        next[sum as usize] = total;
        next.push(error);
    }
    Ok(next)
}
