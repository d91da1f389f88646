//! Copies parts of the factors to the stack, in the order in which a tile reads them. Prologues run here.

use super::tiling::Tiling;
use crate::kernel::{
    cpu::{
        axis::Span,
        prefetch::{LINE_BITS, request},
        vectors::{Transposer, round_up},
    },
    emit::{Emitter, Predicate},
};
use downhaul_driver::prelude::*;

pub(super) struct Panels<'t, 'r> {
    tiling: &'t Tiling<'t, 'r>,
    /// The rows of one tile, unless they are read where they lie.
    left: Option<Value<'r>>,
    /// One strip under the other, each of `strip_rows` rows.
    right: Value<'r>,
    strip_rows: i64,
    /// For a right factor whose neighbours in memory go into the same sum.
    transposer: Option<Transposer<'r>>,
}

/// What a panel holds.
#[derive(Clone, Copy)]
pub(super) struct Panel<'r> {
    pub strips: Span<'r>,
    pub depths: Span<'r>,
}

impl<'t, 'r> Panels<'t, 'r> {
    pub(super) fn new(emit: Emitter<'_, 'r>, tiling: &'t Tiling<'t, 'r>) -> Outcome<Self> {
        let Tiling { element, lanes, tile, panel_depth, .. } = *tiling;
        let is_direct = tiling.left.is_stored() && tiling.depth.is_one_loop();
        let is_turned = tiling.right.contiguous_loop() == Some(tiling.depth.innermost);
        let (strip_rows, has_gaps) = (round_up(panel_depth, lanes), tiling.columns.steps() % tile[1] != 0);
        Ok(Self {
            tiling,
            left: (!is_direct).then(|| emit.matrix([tile[0], panel_depth], element, true)).transpose()?,
            right: emit.matrix([tiling.panel_strips * strip_rows, tile[1]], element, has_gaps)?,
            strip_rows,
            transposer: is_turned.then(|| Transposer::new(emit, lanes, panel_depth, element)).transpose()?,
        })
    }

    pub(super) fn pack_right(
        &self,
        emit: Emitter<'_, 'r>,
        panel: Panel<'r>,
        point: &[Value<'r>],
    ) -> Outcome<()> {
        let Tiling { right, columns, depth, tile: [_, width], panel_depth, .. } = self.tiling;
        let (Panel { strips, depths }, rolled) = (panel, emit.unrolling(false)?);
        let strip = |number| {
            Ok((
                columns.block(emit, emit.add(strips[0], number)?, *width)?,
                emit.times(number, self.strip_rows)?,
            ))
        };
        let Some(transposer) = self.transposer else {
            return depth.each(rolled, (depths, *panel_depth), point, |point, step| {
                rolled.repeat(strips[1], |number| {
                    let (span, top) = strip(number)?;
                    columns.each(emit, (span, *width), point, |point, column| {
                        emit.store(right.element(emit, point)?, self.right, &[emit.add(top, step)?, column])
                    })
                })
            });
        };
        rolled.repeat(strips[1], |number| {
            let (([first, count], top), mut point) = (strip(number)?, point.to_vec());
            transposer.write(emit, [count, depths[1]], (self.right, top), |column, put| {
                columns.place(emit, emit.add(first, column)?, &mut point)?;
                depth.each(emit, (depths, *panel_depth), &point, |point, step| {
                    put(right.element(emit, point)?, step)
                })
            })
        })
    }

    /// The vectors in the row of a strip at this step along the depth.
    pub(super) fn right_row(
        &self,
        emit: Emitter<'_, 'r>,
        strip: Value<'r>,
        step: Value<'r>,
    ) -> Outcome<Vec<Value<'r>>> {
        let Tiling { lanes, tile: [_, width], .. } = *self.tiling;
        let row = emit.add(emit.times(strip, self.strip_rows)?, step)?;
        (0..width / lanes)
            .map(|it| emit.load_lanes(lanes, self.right, &[row, emit.number(it * lanes)?]))
            .collect()
    }

    /// Makes these rows ready for a tile. Returns the function that builds their elements at a step along the depth.
    pub(super) fn pack_left(
        &self,
        emit: Emitter<'_, 'r>,
        [first, count]: Span<'r>,
        depths: Span<'r>,
        point: &[Value<'r>],
    ) -> Outcome<impl Fn(Value<'r>) -> Outcome<Vec<Value<'r>>>> {
        let Tiling { left, rows, depth, tile, panel_depth, .. } = self.tiling;
        let in_row = move |row: Value<'r>| {
            let mut point = point.to_vec();
            rows.place(emit, emit.add(first, row)?, &mut point).map(|()| point)
        };
        let mut points = Vec::new();
        if let Some(packed) = self.left {
            emit.unrolling(false)?.repeat(count, |row| {
                depth.each(emit, (depths, *panel_depth), &in_row(row)?, |point, step| {
                    emit.store(left.element(emit, point)?, packed, &[row, step])
                })
            })?;
        } else {
            // A tile that hangs over the end repeats the last row.
            points = (0..tile[0])
                .map(|row| in_row(emit.clamp(emit.number(row)?, count)?))
                .collect::<Outcome<_>>()?;
        }
        Ok(move |step| match self.left {
            Some(packed) => (0..tile[0]).map(|row| emit.load(packed, &[emit.number(row)?, step])).collect(),
            None => {
                let element = |mut point: Vec<_>| {
                    point[depth.innermost] = emit.add(depths[0], step)?;
                    left.element(emit, &point)
                };
                points.iter().cloned().map(element).collect()
            }
        })
    }

    /// Requests the run of this number, if there is one, of the neighbours in memory that a panel will be packed from.
    /// The panel may lie past the end.
    pub(super) fn prefetch(
        &self,
        emit: Emitter<'_, 'r>,
        panel: Panel<'r>,
        run: Value<'r>,
        point: &[Value<'r>],
    ) -> Outcome<()> {
        let Tiling { right, columns, depth, tile, panel_strips, panel_depth, .. } = self.tiling;
        let Some(source) = right.source().filter(|_| columns.is_one_loop() && depth.is_one_loop()) else {
            return Ok(());
        };
        let [first_column, width] = panel.strips.map(|strips| emit.times(strips, tile[1]));
        let mut sides =
            [(depth, panel.depths, *panel_depth), (columns, [first_column?, width?], panel_strips * tile[1])];
        if self.transposer.is_some() {
            sides.reverse();
        }
        let [(outer, runs, _), (inner, along, most)] = sides;
        let (in_line, mut point) = ((LINE_BITS / source.value.ty().width()?.max(8)).max(1), point.to_vec());
        emit.only_if(emit.compare(run, Predicate::Less, runs[1])?, || {
            point[outer.innermost] = emit.clamp(emit.add(runs[0], run)?, outer.length(emit)?)?;
            let last = emit.binary("arith.minui", emit.add(along[0], along[1])?, inner.length(emit)?)?;
            let lines = [along[0], last, emit.number(in_line.min(most))?];
            let each_line = |index, _: &[Value<'r>]| {
                point[inner.innermost] = index;
                request(emit, source.element(emit, &point)?).map(|()| Vec::new())
            };
            emit.unrolling(false)?.fold_by(lines, &[], each_line).map(drop)
        })
    }
}
