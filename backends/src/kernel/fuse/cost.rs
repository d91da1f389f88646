//! The cost model of fusion. A trip through memory costs far more than an op, so a value stays on the chip, unless
//! that would repeat more than a few cheap ops or leave threads without work.
//!
//! | a result is | if |
//! |---|---|
//! | computed inside its user's body | that computes each element once, or the result is cheaper to compute than to load |
//! | computed while a product copies its factors | it only moves elements or does plain arithmetic on them |
//! | handed on row by row, in one kernel | that saves loads, a row stays near the core, and the threads still have work |
//! | written to memory by a kernel of its own | neither holds |

use crate::{
    ffi::Edge,
    kernel::{expression::can_be_repeated, fusion::Fusion, nest::Nest, product::Product},
};
use downhaul_driver::{Ir, Op, Type};

/// This many ops cost no more than a load.
const OPS_PER_LOAD: usize = 4;
/// Two indices with their casts, and a few ops on them.
const MOST_OPS_IN_MASK: usize = 12;
/// It bounds the code of a kernel, and the time to decide.
const MOST_MEMBERS: usize = 24;
/// Each fusion copies the producer's body, so a chain of ops would take quadratic time without an end to that.
const MOST_INLINED_OPS: usize = 512;

/// A chip's figures for the cost model.
#[derive(Clone, Copy)]
pub(in crate::kernel) struct Costs {
    /// Whether plain arithmetic is free while the chip waits for memory, so that a few ops can be repeated on each
    /// element that is loaded anyway.
    pub hides_arithmetic: bool,
    /// The steps in a row from which on fusing rows gains, and up to which a row stays near the core.
    pub shortest_row: i64,
    pub longest_row: i64,
    /// This many rows keep all threads at work.
    pub enough_rows: i64,
    /// A row of this many steps takes about as long as starting the kernels that would share it out.
    pub longest_lone_row: i64,
    /// Whether elementwise nests of different shapes run as fast row by row as each does alone.
    pub has_fast_elementwise_rows: bool,
}

impl Costs {
    /// Whether the producer is to be computed inside the body of the consumer.
    pub(super) fn inlines(&self, Edge { producer, consumer, reads_each_once }: Edge) -> bool {
        let has_one_use = has_one_use(producer);
        // All but the terminator.
        let ops = producer.children().take(MOST_INLINED_OPS + 2).count() - 1;
        if ops == 0 || has_one_use && reads_each_once && ops <= MOST_INLINED_OPS {
            return true;
        }
        let is_cheap = match tensor_inputs(producer) {
            0 => true,
            1 => {
                self.hides_arithmetic && has_one_use && producer.children().take(ops).all(is_plain_arithmetic)
            }
            _ => false,
        };
        // A product loads each element once for a whole tile, and would compute it for each step.
        let is_no_product =
            || Nest::of(consumer, &Ir::of(consumer)).is_ok_and(|nest| Product::of(&nest).is_none());
        (ops <= OPS_PER_LOAD && is_cheap || self.hides_arithmetic && is_mask(producer)) && is_no_product()
    }

    /// Whether one kernel for these members loses nothing. If it does, it does so with more of them too.
    pub(super) fn allows(&self, fusion: &Fusion) -> bool {
        let length = fusion.row_length();
        // With one sweep, the kernel is shared out just as that member alone would be.
        let keeps_threads_busy = fusion.row_count() >= self.enough_rows
            || length <= self.longest_lone_row
            || fusion.sweeps().count() == 1 && fusion.sweeps().all(|member| member.reduces());
        fusion.members.len() <= MOST_MEMBERS && length <= self.longest_row && keeps_threads_busy
    }

    /// Whether one kernel for these members is faster than one for each.
    pub(super) fn pays(&self, fusion: &Fusion) -> bool {
        let needs_rows = fusion.sweeps().any(|member| member.reduces()) || fusion.sweeps().next().is_none();
        fusion.members.len() > 1
            && fusion.row_length() >= self.shortest_row
            && (needs_rows || self.has_fast_elementwise_rows)
    }
}

/// Whether a product can compute the op's elements each time that it would copy them, as with a convolution's patches.
pub(super) fn is_prologue(producer: Op) -> bool {
    let is_cheap = |op: Op| {
        let is_position = op.result_types().all(Type::is_index) || op.name() == "tensor.extract";
        op.name() == "linalg.yield" || can_be_repeated(op) && (is_position || is_plain_arithmetic(op))
    };
    has_one_use(producer) && tensor_inputs(producer) <= 1 && producer.children().all(is_cheap)
}

fn has_one_use(producer: Op) -> bool {
    producer.results().flat_map(|result| result.users()).take(2).count() == 1
}

fn tensor_inputs(producer: Op) -> usize {
    let inputs = producer.operand_types().take(producer.operands().len() - producer.results().len());
    inputs.filter(|&ty: &Type| ty.rank() != Ok(0)).count()
}

/// Whether it gives booleans by a few ops on their position, as a causal mask does. Those are loaded a byte at a time.
fn is_mask(generic: Op) -> bool {
    let is_on_integers = |op: Op| {
        op.regions().len() == 0
            && op.operand_types().chain(op.result_types()).all(|ty| ty.is_scalar() && !ty.is_float())
    };
    generic.operands().len() == 1
        && generic.result_types().all(|ty| ty.width() == Ok(1))
        && generic.children().nth(MOST_OPS_IN_MASK + 1).is_none()
        && generic.children().all(is_on_integers)
}

fn is_plain_arithmetic(op: Op) -> bool {
    op.name().strip_prefix("arith.").is_some_and(|name| !name.contains("div") && !name.starts_with("rem"))
}
