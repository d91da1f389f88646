//! Short ways to build index arithmetic, loops and memory accesses.

use super::nest::parts;
use crate::ffi::LoopHint;
use downhaul_driver::prelude::*;

/// An allocation that a kernel keeps one row of.
pub(super) struct RowBuffer<'r> {
    pub allocation: Value<'r>,
    /// Flat, on the kernel's stack.
    pub row: Value<'r>,
    /// How many leading dimensions pick the row.
    pub row_rank: usize,
}

/// A comparison of unsigned integers, by its number in `arith.cmpi`.
#[derive(Clone, Copy)]
pub(super) enum Predicate {
    Equal = 0,
    Less = 6,
    Greater = 8,
}

#[derive(Clone, Copy)]
pub(super) struct Emitter<'e, 'r> {
    pub rw: &'e Rewriter<'r>,
    /// What stands here for each value from outside the kernel.
    pub inside: &'e [(Value<'r>, Value<'r>)],
    /// Where the accesses to some allocations go instead.
    pub rows: &'e [RowBuffer<'r>],
    /// The attributes of the loops that it builds.
    loop_attrs: Attr<'r>,
}

impl<'e, 'r> Emitter<'e, 'r> {
    /// For the place of the matched op.
    pub(super) fn outside(rw: &'e Rewriter<'r>) -> Self {
        Self::within(rw, &[])
    }

    pub(super) fn within(rw: &'e Rewriter<'r>, inside: &'e [(Value<'r>, Value<'r>)]) -> Self {
        Self { rw, inside, rows: &[], loop_attrs: Attr::ABSENT }
    }

    pub(super) fn keeping(self, rows: &'e [RowBuffer<'r>]) -> Self {
        Self { rows, ..self }
    }

    /// Builds loops that LLVM is to unroll whole, or else not at all.
    pub(super) fn unrolling(self, whole: bool) -> Outcome<Self> {
        const UNROLLED: &str = "{loop_annotation = #llvm.loop_annotation<unroll = <full = true>>}";
        const ROLLED: &str = "{loop_annotation = #llvm.loop_annotation<unroll = <disable = true>>}";
        Ok(Self { loop_attrs: self.rw.attr(if whole { UNROLLED } else { ROLLED })?, ..self })
    }

    /// Builds loops for which LLVM is to work on this many vectors side by side.
    pub(super) fn interleaving(self, vectors: i64) -> Outcome<Self> {
        self.annotating(LoopHint::Interleave(vectors))
    }

    /// Builds loops whose vectors are to have this many lanes. LLVM chooses how many of them fit side by side.
    pub(super) fn with_lanes(self, lanes: i64) -> Outcome<Self> {
        self.annotating(LoopHint::Lanes(lanes))
    }

    fn annotating(self, hint: LoopHint) -> Outcome<Self> {
        Ok(Self { loop_attrs: self.rw.dictionary([("loop_annotation", hint.to_attr(self.rw)?)]), ..self })
    }

    pub(super) fn here(self, value: Value<'r>) -> Value<'r> {
        self.inside.iter().find(|(outer, _)| *outer == value).map_or(value, |&(_, inner)| inner)
    }

    pub(super) fn number(self, value: i64) -> Outcome<Value<'r>> {
        self.rw.constant("arith.constant", value, self.rw.ty("index")?)
    }

    pub(super) fn binary(self, name: &'static str, left: Value<'r>, right: Value<'r>) -> Outcome<Value<'r>> {
        self.rw.op(name).operands([left, right]).result(left.ty())
    }

    pub(super) fn add(self, left: Value<'r>, right: Value<'r>) -> Outcome<Value<'r>> {
        self.binary("arith.addi", left, right)
    }

    pub(super) fn times(self, value: Value<'r>, factor: i64) -> Outcome<Value<'r>> {
        self.binary("arith.muli", value, self.number(factor)?)
    }

    pub(super) fn plus(self, value: Value<'r>, term: i64) -> Outcome<Value<'r>> {
        self.add(value, self.number(term)?)
    }

    /// The quotient and the remainder.
    pub(super) fn divide(self, value: Value<'r>, divisor: i64) -> Outcome<[Value<'r>; 2]> {
        let divisor = self.number(divisor)?;
        Ok([self.binary("arith.divui", value, divisor)?, self.binary("arith.remui", value, divisor)?])
    }

    /// The index, or the last one below `count` if it is past that.
    pub(super) fn clamp(self, index: Value<'r>, count: Value<'r>) -> Outcome<Value<'r>> {
        self.binary("arith.minui", index, self.plus(count, -1)?)
    }

    pub(super) fn compare(
        self,
        left: Value<'r>,
        predicate: Predicate,
        right: Value<'r>,
    ) -> Outcome<Value<'r>> {
        let (rw, predicate) = (self.rw, self.rw.literal(predicate as i64, self.rw.ty("i64")?)?);
        rw.op("arith.cmpi").attr("predicate", predicate).operands([left, right]).result(rw.ty("i1")?)
    }

    pub(super) fn product(self, factors: &[Value<'r>]) -> Outcome<Value<'r>> {
        factors.iter().try_fold(self.number(1)?, |all, &factor| self.binary("arith.muli", all, factor))
    }

    /// How many blocks of this size it takes to cover `length`.
    pub(super) fn blocks(self, length: Value<'r>, block: i64) -> Outcome<Value<'r>> {
        match length.constant().as_int() {
            Some(known) => self.number(parts(known, block)),
            None => {
                self.binary("arith.divui", self.add(length, self.number(block - 1)?)?, self.number(block)?)
            }
        }
    }

    /// The start and the size of one of those blocks. The size is a constant unless the last block is shorter.
    pub(super) fn block(self, number: Value<'r>, length: Value<'r>, block: i64) -> Outcome<[Value<'r>; 2]> {
        let (start, full) = (self.times(number, block)?, self.number(block)?);
        let size = match length.constant().as_int() {
            Some(known) if known % block == 0 => full,
            Some(known) if known < block => length,
            _ => self.binary("arith.minui", self.binary("arith.subi", length, start)?, full)?,
        };
        Ok([start, size])
    }

    /// The indices of step number `flat` in loops of these sizes.
    pub(super) fn split(self, mut flat: Value<'r>, sizes: &[Value<'r>]) -> Outcome<Vec<Value<'r>>> {
        let mut indices = vec![flat; sizes.len()];
        for position in (1..sizes.len()).rev() {
            indices[position] = self.binary("arith.remui", flat, sizes[position])?;
            flat = self.binary("arith.divui", flat, sizes[position])?;
            indices[0] = flat;
        }
        Ok(indices)
    }

    /// A loop whose body gives the values that it carries to the next step.
    pub(super) fn fold(
        self,
        [from, to]: [Value<'r>; 2],
        initial: &[Value<'r>],
        body: impl FnOnce(Value<'r>, &[Value<'r>]) -> Outcome<Vec<Value<'r>>>,
    ) -> Outcome<Vec<Value<'r>>> {
        self.fold_by([from, to, self.number(1)?], initial, body)
    }

    /// As [`Emitter::fold`], with a step as the third of the range.
    pub(super) fn fold_by(
        self,
        range: [Value<'r>; 3],
        initial: &[Value<'r>],
        body: impl FnOnce(Value<'r>, &[Value<'r>]) -> Outcome<Vec<Value<'r>>>,
    ) -> Outcome<Vec<Value<'r>>> {
        let types: Vec<_> = range[..1].iter().chain(initial).map(|value| value.ty()).collect();
        let region = self.rw.region(&types, |arguments| {
            let carried = body(arguments[0], &arguments[1..])?;
            self.rw.op("scf.yield").operands(carried).finish()
        })?;
        self.rw
            .op("scf.for")
            .attrs(self.loop_attrs)
            .operands(range)
            .operands(initial)
            .region(region)
            .result_list(&types[1..])
    }

    pub(super) fn between(
        self,
        range: [Value<'r>; 2],
        body: impl FnOnce(Value<'r>) -> Outcome<()>,
    ) -> Outcome<()> {
        self.fold(range, &[], |index, _| body(index).map(|()| Vec::new())).map(drop)
    }

    pub(super) fn repeat(self, count: Value<'r>, body: impl FnOnce(Value<'r>) -> Outcome<()>) -> Outcome<()> {
        self.between([self.number(0)?, count], body)
    }

    /// What `body` builds runs only if the condition holds.
    pub(super) fn only_if(self, condition: Value<'r>, body: impl FnOnce() -> Outcome<()>) -> Outcome<()> {
        self.update_if(condition, &[], || body().map(|()| Vec::new())).map(drop)
    }

    /// What `body` gives if the condition holds, and else the old values.
    pub(super) fn update_if(
        self,
        condition: Value<'r>,
        old: &[Value<'r>],
        body: impl FnOnce() -> Outcome<Vec<Value<'r>>>,
    ) -> Outcome<Vec<Value<'r>>> {
        let rw = self.rw;
        let give = |values: &[Value<'r>]| rw.op("scf.yield").operands(values).finish();
        let then = rw.region([], |_| give(&body()?))?;
        let otherwise = if old.is_empty() { rw.empty_region() } else { rw.region([], |_| give(old))? };
        let types: Vec<_> = old.iter().map(|value| value.ty()).collect();
        rw.op("scf.if").operands([condition]).regions([then, otherwise]).result_list(types)
    }

    pub(super) fn vector_type(self, lanes: i64, element: Type<'r>) -> Outcome<Type<'r>> {
        self.rw.ty("vector<1xi8>")?.with_elem(element)?.with_shape(&[lanes])
    }

    pub(super) fn load(self, buffer: Value<'r>, indices: &[Value<'r>]) -> Outcome<Value<'r>> {
        self.rw.op("memref.load").operands([buffer]).operands(indices).result(buffer.ty().elem())
    }

    pub(super) fn store(self, value: Value<'r>, buffer: Value<'r>, indices: &[Value<'r>]) -> Outcome<()> {
        self.rw.op("memref.store").operands([value, buffer]).operands(indices).finish()
    }

    /// A buffer of static shape, which outlives the kernel.
    pub(super) fn allocate(self, shape: &[i64], element: Type<'r>) -> Outcome<Value<'r>> {
        let ty = element.memref(shape, Attr::ABSENT, Attr::ABSENT)?;
        self.rw.op("memref.alloc").segment([]).segment([]).result(ty)
    }

    /// A buffer on the stack that starts on a cache line.
    pub(super) fn scratch(self, shape: &[i64], element: Type<'r>) -> Outcome<Value<'r>> {
        let ty = element.memref(shape, Attr::ABSENT, Attr::ABSENT)?;
        let alloca = self.rw.op("memref.alloca").attr("alignment", self.rw.attr("64 : i64")?);
        alloca.segment([]).segment([]).result(ty)
    }
}
