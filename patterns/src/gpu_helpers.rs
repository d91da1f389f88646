//! Helpers that read the loops, maps and body of a linalg.generic on buffers, for the GPU kernels.

use downhaul::{Block, prelude::*};

/// For each dimension of an operand, the loop that runs along it, or `None` where it is read at 0.
type Map = Vec<Option<usize>>;

/// The ops that may combine their operands in any order.
const COMBINERS: [(&str, Neutral); 15] = [
    ("arith.addf", Neutral::Float(-0.0)),
    ("arith.mulf", Neutral::Float(1.0)),
    ("arith.maximumf", Neutral::Float(f64::NEG_INFINITY)),
    ("arith.minimumf", Neutral::Float(f64::INFINITY)),
    ("arith.maxnumf", Neutral::Float(f64::NAN)),
    ("arith.minnumf", Neutral::Float(f64::NAN)),
    ("arith.addi", Neutral::Int(0)),
    ("arith.muli", Neutral::Int(1)),
    ("arith.andi", Neutral::Int(-1)),
    ("arith.ori", Neutral::Int(0)),
    ("arith.xori", Neutral::Int(0)),
    ("arith.maxui", Neutral::Int(0)),
    ("arith.minui", Neutral::Int(-1)),
    ("arith.maxsi", Neutral::Least),
    ("arith.minsi", Neutral::Greatest),
];

/// What leaves a combiner's other operand as it is.
#[derive(Clone, Copy)]
enum Neutral {
    Float(f64),
    Int(i64),
    Least,
    Greatest,
}

fn maps(generic: Op) -> Outcome<Vec<Map>> {
    let maps = generic.attr("indexing_maps").items().into_iter().flatten();
    let projections: Option<_> = maps.map(|map| Some(map.as_projection()?.1)).collect();
    projections.ok_or(Mismatch::new("a map does more than pick loops"))
}

fn body(generic: Op) -> Outcome<(Block, Op)> {
    let [region] = exactly(generic.regions())?;
    region.body()
}

fn loops_of_kind<'r>(ir: &Ir<'r>, generic: Op<'r>, is_parallel: bool) -> Outcome<Vec<i64>> {
    let parallel = ir.attr("#linalg.iterator_type<parallel>")?;
    let kinds = (0..).zip(generic.attr("iterator_types").items().into_iter().flatten());
    Ok(kinds.filter(|&(_, kind)| (kind == parallel) == is_parallel).map(|(number, _)| number).collect())
}

pub(crate) fn parallel_loops<'r>(ir: &Ir<'r>, generic: Op<'r>) -> Outcome<Vec<i64>> {
    loops_of_kind(ir, generic, true)
}

pub(crate) fn reduction_loops<'r>(ir: &Ir<'r>, generic: Op<'r>) -> Outcome<Vec<i64>> {
    loops_of_kind(ir, generic, false)
}

/// The parallel loops that run along just these of the first two operands.
pub(crate) fn loops_of_inputs<'r>(
    ir: &Ir<'r>,
    generic: Op<'r>,
    in_left: bool,
    in_right: bool,
) -> Outcome<Vec<i64>> {
    let (maps, mut loops) = (maps(generic)?, parallel_loops(ir, generic)?);
    let (left, right) = (at(&maps, 0)?, at(&maps, 1)?);
    loops.retain(|&number| {
        [&left, &right].map(|map| map.contains(&Some(number as usize))) == [in_left, in_right]
    });
    Ok(loops)
}

/// Whether each map only picks loops, no output varies along a reduction, and no nested op asks for the position.
pub(crate) fn has_plain_loops<'r>(ir: &Ir<'r>, generic: Op<'r>) -> Outcome<bool> {
    let Ok(maps) = maps(generic) else { return Ok(false) };
    let ((block, yielded), reductions) = (body(generic)?, reduction_loops(ir, generic)?);
    let mut output_loops = maps.iter().rev().take(yielded.operands().len()).flatten().flatten();
    let mut asks_inside = false;
    block.ops().for_each(|op| op.walk(&mut |nested| asks_inside |= ir.is(nested, "linalg.index")));
    Ok(!asks_inside
        && output_loops.all(|&number| !reductions.contains(&(number as i64)))
        && generic.operand_types().all(|ty| ty.is_memref() && ty.elem().is_scalar() || ty.is_scalar()))
}

/// An operand and its dimension that give the loop its size; a static one if there is any.
fn source_of_size(generic: Op, number: i64) -> Outcome<(Value, usize, i64)> {
    let mut sources = Vec::new();
    for (operand, map) in generic.operands().zip(maps(generic)?) {
        let dimensions = map.into_iter().zip(operand.ty().shape()?).enumerate();
        let along = dimensions.filter(|&(_, (along, _))| along == Some(number as usize));
        sources.extend(along.map(|(dimension, (_, size))| (operand, dimension, size)));
    }
    sources.into_iter().max_by_key(|&(.., size)| size).ok_or(Mismatch::new("a loop runs along no operand"))
}

/// How many steps these loops take together, or `i64::MAX` if that is known only at run time.
pub(crate) fn steps_in(_: &Ir, generic: Op, loops: &[i64]) -> Outcome<i64> {
    loops.iter().try_fold(1_i64, |steps, &number| {
        let (.., size) = source_of_size(generic, number)?;
        Ok(steps.saturating_mul(if size == Type::DYNAMIC { i64::MAX } else { size }))
    })
}

fn index<'r>(rw: &Rewriter<'r>, value: i64) -> Outcome<Value<'r>> {
    rw.constant("arith.constant", value, rw.ty("index")?)
}

pub(crate) fn sizes_of_loops<'r>(
    rw: &Rewriter<'r>,
    generic: Op<'r>,
    loops: &[i64],
) -> Outcome<Vec<Value<'r>>> {
    let size = |&number| match source_of_size(generic, number)? {
        (buffer, dimension, Type::DYNAMIC) => {
            rw.op("memref.dim").operands([buffer, index(rw, dimension as i64)?]).result(rw.ty("index")?)
        }
        (.., size) => index(rw, size),
    };
    loops.iter().map(size).collect()
}

/// Sorts the positions along these loops by the loops' numbers.
pub(crate) fn in_loop_order<'r>(
    _: &Ir<'r>,
    loops: &[i64],
    positions: &[Value<'r>],
) -> Outcome<Vec<Value<'r>>> {
    let mut pairs: Vec<_> = loops.iter().zip(positions).collect();
    pairs.sort_by_key(|&(number, _)| number);
    Ok(pairs.into_iter().map(|(_, &position)| position).collect())
}

pub(crate) fn subscripts<'r>(
    rw: &Rewriter<'r>,
    generic: Op<'r>,
    operand: i64,
    indices: &[Value<'r>],
) -> Outcome<Vec<Value<'r>>> {
    let subscript =
        |along: Option<usize>| along.map_or_else(|| index(rw, 0), |number| at(indices, number as i64));
    at(&maps(generic)?, operand)?.into_iter().map(subscript).collect()
}

/// Whether the loops go through the whole buffer from start to end.
pub(crate) fn is_walked_in_order<'r>(ir: &Ir<'r>, generic: Op<'r>, operand: i64) -> Outcome<bool> {
    let (map, ty) =
        (at(&maps(generic)?, operand)?, at(&generic.operand_types().collect::<Vec<_>>(), operand)?);
    let loops = parallel_loops(ir, generic)?.len();
    Ok(loops > 1 && ty.is_contiguous() && map.into_iter().eq((0..loops).map(Some)))
}

/// As `subscripts`, where a buffer that is walked in order has been given one dimension.
pub(crate) fn subscripts_in_view<'r>(
    rw: &Rewriter<'r>,
    generic: Op<'r>,
    operand: i64,
    flat: Value<'r>,
    indices: &[Value<'r>],
) -> Outcome<Vec<Value<'r>>> {
    if is_walked_in_order(rw, generic, operand)? {
        Ok(vec![flat])
    } else {
        subscripts(rw, generic, operand, indices)
    }
}

/// Whether neighbours in the operand's memory go into the same result.
pub(crate) fn reduces_along_rows<'r>(ir: &Ir<'r>, generic: Op<'r>, operand: i64) -> Outcome<bool> {
    let (last, reductions) =
        (at(&maps(generic)?, operand)?.into_iter().flatten().last(), reduction_loops(ir, generic)?);
    Ok(last.is_some_and(|number| reductions.contains(&(number as i64))))
}

/// The bits in the widest element of the buffers that have a dimension: at least a byte, at most one access.
pub(crate) fn widest_element(_: &Ir, buffers: &[Type]) -> Outcome<i64> {
    let widths = buffers.iter().filter(|ty| ty.rank() != Ok(0)).map(|ty| ty.width().unwrap_or(i64::MAX));
    Ok((widths.max().unwrap_or(i64::MAX).clamp(8, 128) as u64).next_power_of_two() as i64)
}

fn count_uses(generic: Op, value: Value) -> usize {
    let mut uses = 0;
    generic.walk(&mut |op| uses += op.operands().filter(|&operand| operand == value).count());
    uses
}

/// The element that the body gets: a scalar operand itself, and poison for one that it never looks at. A reduction
/// reads them all, since without steps it gives its outputs as they were.
pub(crate) fn read_operand<'r>(
    rw: &Rewriter<'r>,
    generic: Op<'r>,
    operand: i64,
    source: Value<'r>,
    subscripts: &[Value<'r>],
) -> Outcome<Value<'r>> {
    let argument = at(&body(generic)?.0.arguments().collect::<Vec<_>>(), operand)?;
    match (source.ty().is_memref(), count_uses(generic, argument)) {
        (false, _) => Ok(source),
        (true, 0) if reduction_loops(rw, generic)?.is_empty() => rw.op("ub.poison").result(argument.ty()),
        (true, _) => rw.op("memref.load").operands([source]).operands(subscripts).result(argument.ty()),
    }
}

/// Copies the body to here, with these indices for linalg.index. Returns what it yields.
pub(crate) fn apply_body<'r>(
    rw: &Rewriter<'r>,
    generic: Op<'r>,
    indices: &[Value<'r>],
    elements: &[Value<'r>],
) -> Outcome<Vec<Value<'r>>> {
    let mut positions = Vec::new();
    for op in generic.children().filter(|&op| rw.is(op, "linalg.index")) {
        let [result] = exactly(op.results())?;
        positions.push((result, at(indices, op.attr("dim").int()?)?));
    }
    let [region] = exactly(generic.regions())?;
    rw.inline_with(region, elements, &positions)
}

pub(crate) fn contains_any(_: &Ir, op: Op, names: &[&str]) -> Outcome<bool> {
    let mut found = false;
    op.walk(&mut |nested| found |= names.contains(&nested.name()));
    Ok(found)
}

pub(crate) fn count_ops(_: &Ir, op: Op) -> Outcome<i64> {
    let mut count = 0;
    op.walk(&mut |_| count += 1);
    Ok(count)
}

/// For each output, the op that takes a value into its total, if nothing else depends on that total.
fn combiners(generic: Op) -> Outcome<Vec<(&'static str, Neutral, Type)>> {
    let (block, yielded) = body(generic)?;
    let totals = block.arguments().skip(block.arguments().len() - yielded.operands().len());
    let combiner = |(total, new)| {
        let (op, ty) = (Value::producer(new)?, new.ty());
        let &(name, neutral) = COMBINERS.iter().find(|(name, _)| *name == op.name())?;
        let is_alone = [total, new].map(|value| count_uses(generic, value)) == [1, 1];
        let can_be_shuffled =
            ty.is_scalar() && matches!((ty.width().ok()?, ty.is_float()), (16 | 32 | 64, _) | (1 | 8, false));
        (is_alone && op.operands().any(|operand| operand == total) && can_be_shuffled && !ty.is_index())
            .then_some((name, neutral, ty))
    };
    let found: Option<_> = totals.zip(yielded.operands()).map(combiner).collect();
    found.ok_or(Mismatch::new("the body may depend on the order of the elements"))
}

pub(crate) fn has_combiners(_: &Ir, generic: Op) -> Outcome<bool> {
    Ok(combiners(generic).is_ok())
}

pub(crate) fn neutral_elements<'r>(rw: &Rewriter<'r>, generic: Op<'r>) -> Outcome<Vec<Value<'r>>> {
    let constant = |(_, neutral, ty): (_, _, Type<'r>)| {
        let least = i64::MIN >> (64 - ty.width()?);
        match neutral {
            Neutral::Float(value) => rw.constant("arith.constant", value, ty),
            Neutral::Int(value) => rw.constant("arith.constant", value, ty),
            Neutral::Least => rw.constant("arith.constant", least, ty),
            Neutral::Greatest => rw.constant("arith.constant", !least, ty),
        }
    };
    combiners(generic)?.into_iter().map(constant).collect()
}

/// Joins two sets of totals.
pub(crate) fn combine<'r>(
    rw: &Rewriter<'r>,
    generic: Op<'r>,
    left: &[Value<'r>],
    right: &[Value<'r>],
) -> Outcome<Vec<Value<'r>>> {
    let pairs = combiners(generic)?.into_iter().zip(left.iter().zip(right));
    pairs.map(|((name, _, ty), (&left, &right))| rw.op(name).operands([left, right]).result(ty)).collect()
}

pub(crate) fn numbers_below(_: &Ir, length: i64) -> Outcome<Vec<i64>> {
    Ok((0..length).collect())
}

pub(crate) fn powers_of_two_below(_: &Ir, limit: i64) -> Outcome<Vec<i64>> {
    Ok((0..i64::BITS - 1).map(|exponent| 1 << exponent).take_while(|&power| power < limit).collect())
}

pub(crate) fn buffer_type<'r>(
    ir: &Ir<'r>,
    element: Type<'r>,
    shape: &[i64],
    space: i64,
) -> Outcome<Type<'r>> {
    element.memref(shape, Attr::ABSENT, ir.literal(space, ir.int_type(64)?)?)
}
