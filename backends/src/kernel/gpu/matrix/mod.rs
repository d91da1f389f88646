//! Kernels on the matrix instructions. A block has four waves, and computes one tile of a product.
//!
//! | part | modules |
//! |---|---|
//! | what is computed | `contraction`, and `chain` for a product whose factor comes from another |
//! | getting a program into that form | `factors` |
//! | the kernels | `product` and `attention` |
//! | what both are built from | `operands`, `pipeline`, `instructions`, `results`, `memory` |

pub(super) mod attention;
mod chain;
mod contraction;
pub(super) mod factors;
mod instructions;
mod memory;
mod operands;
mod pipeline;
pub(super) mod product;
mod results;

pub(super) use contraction::Contraction;
pub(crate) use instructions::Family;

use super::{chip::Gpu, threads::Grid};
use crate::kernel::{emit::Emitter, fusion::Fusion};
use downhaul_driver::prelude::*;
use instructions::{Instruction, SIDE};
use memory::Tile;

const WAVES: i64 = 4;
/// A deeper product is summed in blocks, which takes three times the registers.
const DEEPEST_PLAIN_SUM: i64 = 16384;

/// A block at work on one tile, as one of its threads sees it.
struct Block<'r> {
    instruction: Instruction,
    grid: Grid<'r>,
    wave: Value<'r>,
    lane: Value<'r>,
    /// The address of its shared memory.
    memory: Value<'r>,
    /// The number of the tile's batch.
    batch: Value<'r>,
}

/// The fusion's product, and its place among the members.
fn main_product<'r>(fusion: &Fusion<'r>, chip: &Gpu) -> Outcome<(usize, Contraction<'r>)> {
    let mut members = fusion.members.iter().enumerate();
    let found = members.find_map(|(position, member)| Some((position, Contraction::of(&member.nest, chip)?)));
    found.ok_or(Mismatch::new("the chip has no matrix instruction for the op"))
}

impl Instruction {
    /// The chip, with blocks of the size for this instruction.
    fn on(self, chip: &Gpu) -> Gpu {
        Gpu { block: WAVES * self.family.wave(), ..*chip }
    }

    /// Gives a block to each tile. `counts` has the batches, and the tiles along each side, whose numbers `body` gets.
    fn launch<'r>(
        self,
        emit: Emitter<'_, 'r>,
        chip: &Gpu,
        counts: [Value<'r>; 3],
        shared_bytes: i64,
        body: impl FnOnce(&Block<'r>, [Value<'r>; 2]) -> Outcome<()>,
    ) -> Outcome<()> {
        let jobs = emit.product(&counts)?;
        chip.launch(emit, jobs, chip.block, |grid| {
            grid.each_batch(emit, jobs, 1, |job| {
                let [batch, row, column] = exactly(emit.split(job, &counts)?)?;
                let [wave, lane] = emit.divide(grid.thread, self.family.wave())?;
                let memory = memory::shared_memory(emit, shared_bytes)?;
                body(&Block { instruction: self, grid, wave, lane, memory, batch }, [row, column])
            })
        })
    }

    /// A lane's totals for this many rows and columns, before any term.
    fn zeros<'r>(self, emit: Emitter<'_, 'r>, [rows, columns]: [i64; 2]) -> Outcome<Vec<Value<'r>>> {
        let zero = emit.rw.constant("arith.constant", -0.0, emit.rw.ty("f32")?)?;
        Ok(vec![zero; (rows * columns / self.family.wave()) as usize])
    }
}

impl<'r> Block<'r> {
    /// Adds the product of two tiles, each at an address, to the totals of the wave's `part` from `origin` on.
    fn multiply(
        &self,
        emit: Emitter<'_, 'r>,
        tiles: [(&Tile, Value<'r>); 2],
        origin: [Value<'r>; 2],
        part: [i64; 2],
        totals: &[Value<'r>],
    ) -> Outcome<Vec<Value<'r>>> {
        let instruction = self.instruction;
        let mut depths = (0..tiles[0].0.shape[1]).step_by(instruction.element.depth() as usize);
        depths.try_fold(totals.to_vec(), |totals, depth| {
            let fragments = |side: usize| -> Outcome<Vec<_>> {
                let from = (side, tiles[side].0, tiles[side].1);
                let fragment =
                    |step| instruction.fragment(emit, self.lane, from, origin[side], [step * SIDE, depth]);
                (0..part[side] / SIDE).map(fragment).collect()
            };
            let (rows, columns) = (fragments(0)?, fragments(1)?);
            let pairs = rows.iter().flat_map(|row| columns.iter().map(move |column| [row, column]));
            let steps = pairs.zip(totals.chunks(instruction.family.totals().len()));
            let sums = steps.map(|(pair, totals)| instruction.multiply_add(emit, pair, totals));
            Ok(sums.collect::<Outcome<Vec<_>>>()?.concat())
        })
    }
}
