//! When a temporary buffer can be freed.

use crate::gpu::plan::{Operand, Step};
use std::collections::HashMap;

/// Joins the steps of all blocks, whose jumps lead to blocks, into one list whose jumps lead to steps. A buffer is
/// freed after its last use if all its uses are in the block that allocates it, and none hands it on.
pub(super) fn join_with_frees(blocks: Vec<Vec<Step>>) -> Vec<Step> {
    let mut last_uses = HashMap::new();
    for (block, steps) in blocks.iter().enumerate() {
        for (position, step) in steps.iter().enumerate() {
            if let Step::Allocate { buffer, .. } = step {
                last_uses.insert(buffer.clone(), (block, position));
            }
            for operand in step.operands() {
                let Operand::Variable(name) = operand else { continue };
                let hands_on = matches!(step, Step::Compute { .. } | Step::Return { .. });
                match last_uses.get_mut(name) {
                    Some(last) if last.0 == block && !hands_on => last.1 = position,
                    _ => drop(last_uses.remove(name)),
                }
            }
        }
    }
    let mut frees: Vec<_> = last_uses.into_iter().map(|(buffer, place)| (place, buffer)).collect();
    frees.sort();
    let mut frees = frees.into_iter().peekable();

    let (mut joined, mut starts) = (Vec::new(), Vec::new());
    for (block, steps) in blocks.into_iter().enumerate() {
        starts.push(joined.len());
        for (position, step) in steps.into_iter().enumerate() {
            joined.push(step);
            while let Some((_, buffer)) = frees.next_if(|(place, _)| *place == (block, position)) {
                joined.push(Step::Free { buffer });
            }
        }
    }
    for step in &mut joined {
        if let Step::Jump { to, .. } = step {
            *to = starts[*to];
        }
    }
    joined
}
