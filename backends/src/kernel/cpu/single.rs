//! A kernel for one linalg.generic.

use super::{chip::Cpu, launch::Kernel, loops::Loop, schedule::Schedule};
use crate::kernel::{cache::KernelCache, emit::Emitter, nest::Nest};
use downhaul_driver::prelude::*;

/// A long innermost loop is cut into strips of this many steps, for threads to share out.
const STRIP: i64 = 1024;
/// Where a strip is the only thing to share out and each one is a reduction over many rows, narrower ones do.
const NARROW_STRIP: i64 = 256;

pub(super) struct OutlineGeneric {
    pub cache: KernelCache,
    pub chip: Cpu,
}

impl Pattern for OutlineGeneric {
    fn rule(&self) -> Rule {
        Rule::new("OutlineGeneric", "linalg.generic").names_symbols()
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        let nest = Nest::on_buffers(op, rw)?;
        nest.ensure_parallel()?;
        let (order, has_few_terms) = (nest.order(), nest.has_few_terms());
        let stripped = order.iter().copied().rfind(|&number| !has_few_terms || !nest.reduces[number]);
        let stripped = stripped.filter(|&number| !nest.reduces[number]);
        let (outer, reductions): (Vec<_>, Vec<_>) = order
            .into_iter()
            .filter(|&number| Some(number) != stripped)
            .partition(|&number| !nest.reduces[number]);
        let widest = if outer.is_empty() && !reductions.is_empty() { NARROW_STRIP } else { STRIP };
        let strip = stripped.map_or(1, |number| strip_size(nest.sizes[number], widest));
        let shared = |emit: Emitter<'_, 'r>| {
            let strips = stripped.map(|number| emit.blocks(nest.size(emit, number)?, strip)).transpose()?;
            Ok([nest.sizes_of(emit, &outer)?, strips.into_iter().collect()].concat())
        };

        let emit = Emitter::outside(rw);
        let cost = [nest.sizes_of(emit, &reductions)?, vec![emit.number(nest.cost().saturating_mul(strip))?]]
            .concat();
        Kernel { ops: &[op], local: &[], shared: &shared(emit)?, cost: &cost }.launch(
            rw,
            &self.cache,
            |emit, range| {
                let (sizes, schedule) = (shared(emit)?, Schedule::plan(&nest, emit, self.chip, strip)?);
                emit.between(range, |step| {
                    let (indices, mut loops) = (emit.split(step, &sizes)?, nest.whole(emit, &reductions)?);
                    if let Some(number) = stripped {
                        let [start, count] =
                            emit.block(indices[outer.len()], nest.size(emit, number)?, strip)?;
                        let place = if has_few_terms { 0 } else { loops.len() };
                        loops.insert(place, Loop { number, start: Some(start), count });
                    }
                    schedule.build(emit, &loops, &mut nest.point(emit, &outer, &indices)?)
                })
            },
        )
    }
}

/// Prefers strips that are all the same, since their loop then needs no code for a remainder.
fn strip_size(length: i64, widest: i64) -> i64 {
    if (1..2 * widest).contains(&length) {
        return length;
    }
    [widest, widest / 2, widest / 4].into_iter().find(|strip| length % strip == 0).unwrap_or(widest)
}
