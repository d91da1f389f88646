//! The matrix instructions. Here each multiplies 16 rows by 16 columns, to a depth that depends on the elements.

use super::memory::{CHUNK_BYTES, Tile, bitcast, field, intrinsic, lane_of, load, vector_of};
use crate::kernel::{
    emit::{Emitter, Predicate},
    gpu::threads::select,
};
use downhaul_driver::{chip::isa_version, prelude::*};

/// The rows and the columns of one step.
pub(super) const SIDE: i64 = 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    /// NVIDIA's `mma.sync`, which comes with `ldmatrix` and `cp.async`.
    Mma,
    /// AMD's CDNA.
    Mfma { has_tf32: bool },
    /// AMD's RDNA 3.
    Wmma,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Element {
    F16,
    Bf16,
    /// An f32 of which only the first 10 bits of the fraction count.
    Tf32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Instruction {
    pub family: Family,
    pub element: Element,
}

/// What a thread holds of 16 rows or columns, to the depth of one step.
pub(super) type Fragment<'r> = Vec<Value<'r>>;

impl Family {
    pub(crate) fn of(target: &Target) -> Option<Self> {
        match target.kind() {
            TargetKind::Nvvm => {
                let number = target.chip().strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic);
                (number.parse::<u32>().ok()? >= 80).then_some(Self::Mma)
            }
            TargetKind::Rocm => match isa_version(target.chip())? {
                9010 | 9500 => Some(Self::Mfma { has_tf32: false }),
                9400..9500 => Some(Self::Mfma { has_tf32: true }),
                11_000..12_000 => Some(Self::Wmma),
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn takes(self, element: Element) -> bool {
        element != Element::Tf32 || matches!(self, Self::Mma | Self::Mfma { has_tf32: true })
    }

    /// The threads that carry out an instruction together.
    pub(super) fn wave(self) -> i64 {
        match self {
            Self::Mma | Self::Wmma => 32,
            Self::Mfma { .. } => 64,
        }
    }

    /// How many neighbouring lanes share a row of the result.
    pub(super) fn lanes_in_row(self) -> i64 {
        match self {
            Self::Mma => 4,
            Self::Mfma { .. } | Self::Wmma => SIDE,
        }
    }

    /// The row and column of a lane's first total.
    pub(super) fn first_total<'r>(self, emit: Emitter<'_, 'r>, lane: Value<'r>) -> Outcome<[Value<'r>; 2]> {
        let [row, column] = emit.divide(lane, self.lanes_in_row())?;
        Ok(match self {
            Self::Mma => [row, emit.times(column, 2)?],
            Self::Mfma { .. } => [emit.times(row, 4)?, column],
            Self::Wmma => [row, column],
        })
    }

    /// How far each of its totals lies from the first.
    pub(super) fn totals(self) -> Vec<[i64; 2]> {
        match self {
            Self::Mma => (0..8).map(|number| [number / 2 % 2 * 8, number / 4 * 8 + number % 2]).collect(),
            Self::Mfma { .. } => (0..4).map(|number| [number, 0]).collect(),
            Self::Wmma => (0..8).map(|number| [2 * number, 0]).collect(),
        }
    }
}

impl Element {
    pub(super) fn bytes(self) -> i64 {
        match self {
            Self::F16 | Self::Bf16 => 2,
            Self::Tf32 => 4,
        }
    }

    /// How many fill the widest access.
    pub(super) fn chunk(self) -> i64 {
        CHUNK_BYTES / self.bytes()
    }

    /// The depth of one step.
    pub(super) fn depth(self) -> i64 {
        2 * self.chunk()
    }
}

impl Instruction {
    /// Loads from a tile of the first or the second `operand`. The fragment starts at `first` along the tile's side,
    /// and then `beyond` that along the side and the depth.
    pub(super) fn fragment<'r>(
        self,
        emit: Emitter<'_, 'r>,
        lane: Value<'r>,
        (operand, tile, memory): (usize, &Tile, Value<'r>),
        first: Value<'r>,
        beyond: [i64; 2],
    ) -> Outcome<Fragment<'r>> {
        let (rw, element) = (emit.rw, self.element);
        let address = |[side, depth]: [Value<'r>; 2], [more_side, more_depth]: [i64; 2]| {
            let further = [beyond[0] + more_side, beyond[1] + more_depth];
            tile.address(emit, memory, [emit.add(first, side)?, depth], further)
        };
        if self.family == Family::Mma {
            let registers = self.quarters(emit, lane, operand, tile, &address)?;
            return registers.into_iter().map(|register| self.as_register(emit, register)).collect();
        }
        // A lane has one row or column. In MFMA four lanes share out its depth.
        let [quarter, side] = emit.divide(lane, SIDE)?;
        let (count, depth) = match self.family {
            Family::Wmma => (element.depth(), emit.number(0)?),
            _ => (element.depth() / 4, emit.times(quarter, element.depth() / 4)?),
        };
        let ty = rw.ty(match element {
            Element::F16 => "f16",
            Element::Bf16 => "i16",
            Element::Tf32 => "f32",
        })?;
        let (run, mut elements) =
            (if tile.lies_along_depth { count.min(element.chunk()) } else { 1 }, Vec::new());
        for start in (0..count).step_by(run as usize) {
            let loaded = load(
                emit,
                address([side, depth], [0, start])?,
                emit.vector_type(run, ty)?,
                run * element.bytes(),
            )?;
            for number in 0..run {
                let one = lane_of(emit, loaded, number)?;
                elements.push(if element == Element::Tf32 { nearest_tf32(emit, one)? } else { one });
            }
        }
        Ok(vec![vector_of(emit, &elements)?])
    }

    /// NVIDIA's four registers, each from 8 rows or columns and half of the depth.
    fn quarters<'r>(
        self,
        emit: Emitter<'_, 'r>,
        lane: Value<'r>,
        operand: usize,
        tile: &Tile,
        address: &dyn Fn([Value<'r>; 2], [i64; 2]) -> Outcome<Value<'r>>,
    ) -> Outcome<Vec<Value<'r>>> {
        let (word, chunk) = (emit.rw.ty("i32")?, self.element.chunk());
        if self.element == Element::Tf32 && !tile.lies_along_depth {
            // `ldmatrix` transposes only elements of 16 bits.
            let read = |quarter: i64| {
                let [side, depth] =
                    if operand == 0 { [quarter % 2, quarter / 2] } else { [quarter / 2, quarter % 2] };
                load(emit, address(emit.divide(lane, 4)?, [side * 8, depth * chunk])?, word, 4)
            };
            return (0..4).map(read).collect();
        }
        let [quarter, line] = emit.divide(lane, 8)?;
        let [high, low] = emit.divide(quarter, 2)?;
        let [side, depth] = if operand == 0 { [low, high] } else { [high, low] };
        let [side, depth] = [emit.times(side, 8)?, emit.times(depth, chunk)?];
        let (name, place) = match tile.lies_along_depth {
            true => ("llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16", [emit.add(side, line)?, depth]),
            false => ("llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.trans.b16", [side, emit.add(depth, line)?]),
        };
        let four = emit.rw.ty("!llvm.struct<(i32, i32, i32, i32)>")?;
        let loaded = intrinsic(emit, name, &[address(place, [0, 0])?]).result(four)?;
        (0..4).map(|number| field(emit, loaded, number, word)).collect()
    }

    fn as_register<'r>(self, emit: Emitter<'_, 'r>, bits: Value<'r>) -> Outcome<Value<'r>> {
        match self.element {
            Element::Bf16 => Ok(bits),
            Element::F16 => bitcast(emit, bits, emit.rw.ty("vector<2xf16>")?),
            // The instruction itself would cut the last bits off, which shrinks every product.
            Element::Tf32 => {
                let number = bitcast(emit, bits, emit.rw.ty("f32")?)?;
                intrinsic(emit, "llvm.nvvm.f2tf32.rna", &[number]).result(bits.ty())
            }
        }
    }

    /// Adds the product of two fragments to a lane's totals.
    pub(super) fn multiply_add<'r>(
        self,
        emit: Emitter<'_, 'r>,
        [rows, columns]: [&Fragment<'r>; 2],
        totals: &[Value<'r>],
    ) -> Outcome<Vec<Value<'r>>> {
        let (rw, name) = (emit.rw, self.name());
        if self.family == Family::Mma {
            let (four, mut sums) = (rw.ty("!llvm.struct<(f32, f32, f32, f32)>")?, Vec::new());
            for (half, old) in columns.chunks(2).zip(totals.chunks(4)) {
                let new = intrinsic(emit, name, &[&rows[..], half, old].concat()).result(four)?;
                for number in 0..4 {
                    sums.push(field(emit, new, number, old[0].ty())?);
                }
            }
            return Ok(sums);
        }
        let old = vector_of(emit, totals)?;
        let mut operands = vec![rows[0], columns[0], old];
        if self.family != Family::Wmma {
            // No lanes are broadcast or rotated.
            operands.extend([rw.constant("arith.constant", 0, rw.ty("i32")?)?; 3]);
        }
        let new = intrinsic(emit, name, &operands).result(old.ty())?;
        (0..totals.len() as i64).map(|number| lane_of(emit, new, number)).collect()
    }

    fn name(self) -> &'static str {
        match (self.family, self.element) {
            (Family::Mma, Element::F16) => "llvm.nvvm.mma.m16n8k16.row.col.f32.f32",
            (Family::Mma, Element::Bf16) => "llvm.nvvm.mma.m16n8k16.row.col.bf16",
            (Family::Mma, Element::Tf32) => "llvm.nvvm.mma.m16n8k8.row.col.tf32",
            (Family::Mfma { .. }, Element::F16) => "llvm.amdgcn.mfma.f32.16x16x16f16",
            (Family::Mfma { .. }, Element::Bf16) => "llvm.amdgcn.mfma.f32.16x16x16bf16.1k",
            (Family::Mfma { .. } | Family::Wmma, Element::Tf32) => "llvm.amdgcn.mfma.f32.16x16x8.xf32",
            (Family::Wmma, Element::F16) => "llvm.amdgcn.wmma.f32.16x16x16.f16",
            (Family::Wmma, Element::Bf16) => "llvm.amdgcn.wmma.f32.16x16x16.bf16",
        }
    }
}

/// AMD's instruction cuts the last bits off too, and has no other to round with. Ties go away from zero, as on NVIDIA.
fn nearest_tf32<'r>(emit: Emitter<'_, 'r>, number: Value<'r>) -> Outcome<Value<'r>> {
    const HALF: i32 = 1 << 12;
    const QUIET: i32 = 1 << 22;
    let bits = bitcast(emit, number, emit.rw.ty("i32")?)?;
    let word = |value: i32| emit.rw.constant("arith.constant", i64::from(value), bits.ty());
    let size = emit.binary("arith.andi", bits, word(i32::MAX)?)?;
    let is_nan = emit.compare(size, Predicate::Greater, word(f32::INFINITY.to_bits().cast_signed())?)?;
    let raised =
        select(emit, is_nan, emit.binary("arith.ori", bits, word(QUIET)?)?, emit.add(bits, word(HALF)?)?)?;
    bitcast(emit, emit.binary("arith.andi", raised, word(-2 * HALF)?)?, number.ty())
}
