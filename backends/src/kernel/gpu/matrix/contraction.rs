//! Recognises a nest that a matrix instruction can run: a sum in f32 of products of two factors. A factor may be any
//! expression, such as a convolution's read of its padded input.

use super::{
    instructions::{Element, Instruction},
    memory::is_addressable,
};
use crate::kernel::{
    emit::Emitter,
    expression::{Expression, is_read},
    gpu::{axis::Axis, chip::Gpu},
    nest::Nest,
};
use downhaul_driver::prelude::*;

/// On the multiplication of a product whose precision allows tf32.
const MAY_ROUND: &str = "downhaul.tf32";

/// A value, perhaps widened, and replaced by zero unless each of some conditions holds.
#[derive(Clone)]
pub(super) struct Factor<'r> {
    pub source: Value<'r>,
    pub conditions: Vec<Value<'r>>,
    pub loops: Vec<usize>,
}

/// The loops have more than one step.
#[derive(Clone)]
pub(in crate::kernel::gpu) struct Contraction<'r> {
    pub(super) nest: Nest<'r>,
    pub(super) instruction: Instruction,
    pub(super) factors: [Factor<'r>; 2],
    pub(super) batch: Vec<usize>,
    /// For each factor, the parallel loops along which only it varies: the rows and the columns.
    pub(super) sides: [Vec<usize>; 2],
    pub(super) depth: Vec<usize>,
}

/// The loops of a [`Contraction`], with their sizes.
pub(super) struct Axes<'r> {
    pub batch: Axis<'r>,
    pub sides: [Axis<'r>; 2],
    pub depth: Axis<'r>,
}

impl<'r> Factor<'r> {
    pub(super) fn of(nest: &Nest<'r>, value: Value<'r>) -> Option<Self> {
        let (mut source, mut conditions) = (value, Vec::new());
        let is_zero = |value: Value| value.constant().as_float().is_some_and(|number| number.to_bits() == 0);
        loop {
            let selected = nest.inner(source, "arith.select").and_then(|op| exactly(op.operands()).ok());
            source = match (nest.inner(source, "arith.extf"), selected) {
                (Some(widening), _) => widening.operands().next()?,
                (None, Some([condition, chosen, other])) if is_zero(other) => {
                    conditions.push(condition);
                    chosen
                }
                _ => break,
            };
        }
        Some(Self { source, conditions, loops: Expression::of(nest, &[value], &[])?.loops })
    }

    /// The number of the input whose element the source is.
    pub(super) fn input(&self, nest: &Nest<'r>) -> Option<usize> {
        nest.plain_body()?.0.iter().position(|&argument| argument == self.source)
    }

    /// The op that reads the source at indices which the body computes.
    pub(super) fn read(&self, nest: &Nest<'r>) -> Option<Op<'r>> {
        self.source.producer().filter(|&op| is_read(op) && op.parent() == Some(nest.op))
    }

    /// The loop whose steps can be copied `chunk` at a time: they are neighbours in memory, start at a multiple of
    /// their number, and have the same conditions.
    pub(super) fn contiguous_loop(&self, nest: &Nest<'r>, chunk: i64) -> Option<usize> {
        let mut others = self.conditions.clone();
        let (buffer, number) = if let Some(input) = self.input(nest) {
            let access = &nest.inputs[input];
            let number = access.contiguous_loop()?;
            (access.used_loops().filter(|&other| other == number).count() == 1)
                .then_some((access.value, number))?
        } else {
            let operands: Vec<_> = self.read(nest)?.operands().collect();
            let [buffer, ref outer @ .., last] = operands[..] else { return None };
            let (terms, length) = (terms_of(nest, last), *buffer.ty().shape().ok()?.last()?);
            let (offsets, steps): (Vec<_>, Vec<_>) =
                terms.into_iter().partition(|&term| is_multiple(nest, term, chunk));
            let [step] = steps[..] else { return None };
            others.extend(outer.iter().chain(&offsets));
            (length > 0 && length % chunk == 0).then_some((buffer, nest.loop_of(step)?))?
        };
        let is_alone = !Expression::of(nest, &others, &[])?.loops.contains(&number);
        (is_alone && is_addressable(buffer.ty()) && nest.steps([number]) % chunk == 0).then_some(number)
    }
}

/// What is added up to give this integer.
fn terms_of<'r>(nest: &Nest<'r>, value: Value<'r>) -> Vec<Value<'r>> {
    match nest.inner(value, "arith.addi").filter(|_| value.has_one_use()) {
        Some(sum) => sum.operands().flat_map(|operand| terms_of(nest, operand)).collect(),
        None => vec![value],
    }
}

fn is_multiple<'r>(nest: &Nest<'r>, value: Value<'r>, divisor: i64) -> bool {
    let is_constant = |value: Value| value.constant().as_int().is_some_and(|number| number % divisor == 0);
    is_constant(value) || nest.inner(value, "arith.muli").is_some_and(|op| op.operands().any(is_constant))
}

impl<'r> Contraction<'r> {
    /// `None` unless the chip has an instruction for it, and it is wide enough to be worth that.
    pub(in crate::kernel::gpu) fn of(nest: &Nest<'r>, chip: &Gpu) -> Option<Self> {
        Self::with_types(nest, chip, |factor| factor.source.ty())
    }

    /// As if the factors' sources had these types.
    pub(super) fn with_types(
        nest: &Nest<'r>,
        chip: &Gpu,
        type_of: impl Fn(&Factor<'r>) -> Type<'r>,
    ) -> Option<Self> {
        let family = chip.matrices.filter(|_| nest.reduces.contains(&true) && chip.unrolls_nests([nest]))?;
        let (arguments, results) = nest.plain_body()?;
        let ([result], total) = (exactly(results).ok()?, *arguments.last()?);
        let [a, b] = exactly(nest.inner(result, "arith.addf")?.operands()).ok()?;
        let product = nest.inner(if a == total { b } else { (b == total).then_some(a)? }, "arith.mulf")?;
        let [a, b] = exactly(product.operands()).ok()?;
        let factors = [Factor::of(nest, a)?, Factor::of(nest, b)?];

        let ty = type_of(&factors[0]);
        let element = match ty.width().ok()? {
            16 if ty.is_bf16() => Element::Bf16,
            16 => Element::F16,
            32 if product.attr(MAY_ROUND).is_present() => Element::Tf32,
            _ => return None,
        };
        (total.ty().width() == Ok(32) && type_of(&factors[1]) == ty && family.takes(element)).then_some(())?;

        let long = |reducing| Vec::from_iter(nest.loops(reducing).filter(|&number| nest.sizes[number] != 1));
        let has = |side: usize, number: &usize| factors[side].loops.contains(number);
        let (apart, batch): (Vec<_>, _) =
            long(false).into_iter().partition(|number| has(0, number) != has(1, number));
        let (rows, columns): (Vec<_>, _) = apart.into_iter().partition(|number| has(0, number));
        let (mut sides, mut depth) = ([rows, columns], long(true));
        // Neighbours on an axis are to be neighbours in memory. The later wish counts more.
        let [left, right] = [0, 1].map(|side| factors[side].contiguous_loop(nest, element.chunk()));
        for innermost in [nest.outputs[0].contiguous_loop(), right, left].into_iter().flatten() {
            sides
                .iter_mut()
                .chain([&mut depth])
                .for_each(|loops| loops.sort_by_key(|&number| number == innermost));
        }
        let is_wide = sides.iter().all(|loops| nest.steps(loops.iter().copied()) >= chip.narrowest_tiled);
        (is_wide && !depth.is_empty() && nest.has_distinct_outputs()).then(|| Self {
            nest: nest.clone(),
            instruction: Instruction { family, element },
            factors,
            batch,
            sides,
            depth,
        })
    }

    /// Makes rows of the columns.
    pub(super) fn swap_sides(&mut self) {
        self.factors.reverse();
        self.sides.reverse();
    }

    pub(super) fn steps(&self, loops: &[usize]) -> i64 {
        self.nest.steps(loops.iter().copied())
    }

    pub(super) fn axes(&self, emit: Emitter<'_, 'r>) -> Outcome<Axes<'r>> {
        let axis = |loops: &[usize]| Axis::of(emit, &self.nest, loops);
        let sides = [axis(&self.sides[0])?, axis(&self.sides[1])?];
        Ok(Axes { batch: axis(&self.batch)?, sides, depth: axis(&self.depth)? })
    }
}
