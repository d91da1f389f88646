//! The inputs of a nest that lie across its output. A tile of each is transposed onto the stack, so that the innermost
//! loop reads neighbours.

use super::{axis::Span, chip::Cpu, vectors::Transposer};
use crate::kernel::{
    emit::Emitter,
    nest::{Access, Nest},
};
use downhaul_driver::prelude::*;

/// The rows and the columns of a tile.
pub(super) const TILE: i64 = 64;
/// A shorter loop does not fill a square of vectors.
pub(super) const SHORTEST: i64 = 16;
/// Each has a tile on the stack.
const MOST_INPUTS: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Crossing<'n, 'r> {
    nest: &'n Nest<'r>,
    /// The loop along which neighbours lie in the output: the columns of a tile.
    pub along: usize,
    /// The one along which they lie in the turned inputs: the rows.
    pub across: usize,
}

impl<'n, 'r> Crossing<'n, 'r> {
    /// `is_wanted` says which loops may be the rows.
    pub(super) fn of(nest: &'n Nest<'r>, is_wanted: impl Fn(usize) -> bool) -> Outcome<Self> {
        let along = nest.outputs[0].contiguous_loop().filter(|&along| nest.steps([along]) >= SHORTEST);
        let along = along.ok_or(Mismatch::new("the rows are short"))?;
        let crossings = nest.inputs.iter().filter_map(Access::contiguous_loop);
        let crossing = (crossings.filter(|&across| across != along && is_wanted(across)))
            .map(|across| Self { nest, along, across })
            .find(|crossing| crossing.turned().next().is_some())
            .ok_or(Mismatch::new("no input lies across"))?;
        ensure(crossing.turned().count() <= MOST_INPUTS, "too many inputs lie across")?;
        Ok(crossing)
    }

    fn is_turned(&self, input: &Access) -> bool {
        let element = input.value.ty().elem();
        let has_lanes = !element.is_complex() && matches!(element.width(), Ok(8 | 16 | 32 | 64));
        has_lanes && input.contiguous_loop() == Some(self.across) && input.has(self.along)
    }

    pub(super) fn turned(&self) -> impl Iterator<Item = &'n Access<'r>> {
        self.nest.inputs.iter().filter(|input| self.is_turned(input))
    }

    /// Allocates on the stack, so `emit` must stand outside all loops.
    pub(super) fn tiles(self, emit: Emitter<'_, 'r>, chip: Cpu) -> Outcome<Tiles<'n, 'r>> {
        let room = |input: &Access<'r>| {
            // LLVM moves floats of 16 bits one at a time.
            let own = input.value.ty().elem();
            let element = if own.width()? == 16 { emit.rw.int_type(16)? } else { own };
            let lanes = (8 * chip.vector_bytes / element.width()?).min(SHORTEST);
            Ok((Transposer::new(emit, lanes, TILE, element)?, emit.scratch(&[TILE; 2], element)?))
        };
        let tiles = self.nest.inputs.iter().map(|it| self.is_turned(it).then(|| room(it)).transpose());
        Ok(Tiles { crossing: self, tiles: tiles.collect::<Outcome<_>>()? })
    }
}

pub(super) struct Tiles<'n, 'r> {
    crossing: Crossing<'n, 'r>,
    /// For each input that is turned.
    tiles: Vec<Option<(Transposer<'r>, Value<'r>)>>,
}

/// Some rows and columns, at a point of the other loops.
#[derive(Clone, Copy)]
pub(super) struct Window<'p, 'r> {
    pub rows: Span<'r>,
    pub columns: Span<'r>,
    pub point: &'p [Value<'r>],
}

impl<'r> Tiles<'_, 'r> {
    fn point(
        &self,
        emit: Emitter<'_, 'r>,
        window: Window<'_, 'r>,
        [row, column]: [Value<'r>; 2],
    ) -> Outcome<Vec<Value<'r>>> {
        let mut point = window.point.to_vec();
        point[self.crossing.across] = emit.add(window.rows[0], row)?;
        point[self.crossing.along] = emit.add(window.columns[0], column)?;
        Ok(point)
    }

    pub(super) fn fill(&self, emit: Emitter<'_, 'r>, window: Window<'_, 'r>) -> Outcome<()> {
        let [rows, columns] = [window.rows[1], window.columns[1]];
        for (input, tile) in self.crossing.nest.inputs.iter().zip(&self.tiles) {
            let Some((transposer, tile)) = *tile else { continue };
            transposer.write(emit, [columns, rows], (tile, emit.number(0)?), |column, put| {
                emit.repeat(rows, |row| {
                    let element = input.load(emit, &self.point(emit, window, [row, column])?)?;
                    put(same_bits(emit, element, tile.ty().elem())?, row)
                })
            })?;
        }
        Ok(())
    }

    /// Builds the nest's body for a window that the tiles hold, row by row.
    pub(super) fn apply(&self, emit: Emitter<'_, 'r>, window: Window<'_, 'r>) -> Outcome<()> {
        let nest = self.crossing.nest;
        emit.unrolling(false)?.repeat(window.rows[1], |row| {
            emit.repeat(window.columns[1], |column| {
                let point = self.point(emit, window, [row, column])?;
                let element = |(number, access): (usize, &Access<'r>)| match self.tiles.get(number) {
                    Some(&Some((_, tile))) => {
                        same_bits(emit, emit.load(tile, &[row, column])?, access.value.ty().elem())
                    }
                    _ => access.load(emit, &point),
                };
                let elements = nest.accesses().enumerate().map(element).collect::<Outcome<Vec<_>>>()?;
                let mut results = nest.outputs.iter().zip(nest.apply(emit, &point, &elements)?);
                results.try_for_each(|(output, result)| output.store(emit, result, &point))
            })
        })
    }
}

fn same_bits<'r>(emit: Emitter<'_, 'r>, value: Value<'r>, ty: Type<'r>) -> Outcome<Value<'r>> {
    if value.ty() == ty { Ok(value) } else { emit.rw.op("arith.bitcast").operands([value]).result(ty) }
}
