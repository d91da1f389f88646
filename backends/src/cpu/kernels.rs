//! Moves each large parallel loop into a function over a range of steps, which the runtime can hand to threads.
//! MLIR outlines only for OpenMP's runtime and for GPUs.

use crate::{Result, ffi::PARALLEL_WORK};
use downhaul_driver::prelude::*;
use melior::ir::Module;
use std::collections::HashSet;

pub(super) const PREFIX: &str = "downhaul.kernel";
pub(super) const LAUNCH_SUFFIX: &str = ".launch";
const SEPARATE: &str = "downhaul.kernel.separate";
/// The guess for a nested loop whose bounds are not constant.
const UNKNOWN_STEPS: u64 = 256;

pub(crate) fn outline_kernels(module: &mut Module) -> Result<()> {
    let mut set = PatternSet::new();
    set.add(Outline);
    set.apply(module).map(drop)
}

/// Whether this is a kernel that writes only to buffers which no other argument of it reaches.
pub(super) fn has_separate_buffers(function: &str) -> bool {
    function.strip_prefix(SEPARATE).is_some_and(|suffix| !suffix.contains('.'))
}

struct Outline;

/// One dimension of an scf.parallel.
#[derive(Clone, Copy)]
struct Range<'r> {
    low: Value<'r>,
    step: Value<'r>,
    count: Value<'r>,
}

impl Pattern for Outline {
    fn rule(&self) -> Rule {
        Rule::new("Outline", "scf.parallel").names_symbols()
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        ensure(op.results().len() == 0, "the loop reduces")?;
        ensure(op.ancestors().all(|outer| outer.name() != "scf.parallel"), "the loop is nested")?;
        ensure(
            static_steps(op).is_none_or(|steps| steps.saturating_mul(cost(op)) >= PARALLEL_WORK),
            "the loop is small",
        )?;
        let (captures, constants) = captures(op);
        let name = rw.fresh_symbol(if are_separate(op, &captures) { SEPARATE } else { PREFIX })?;
        let launch = format!("{name}{LAUNCH_SUFFIX}");
        let index = rw.ty("index")?;
        let types: Vec<_> = [index; 2].into_iter().chain(captures.iter().map(|value| value.ty())).collect();

        let body = rw.region(&types, |arguments| {
            let ([begin, end], passed, []) = around(arguments)?;
            let mut inside: Vec<_> = captures.iter().copied().zip(passed).collect();
            for &constant in &constants {
                inside.extend(constant.results().zip(rw.copy(constant)?));
            }
            kernel_loops(op, rw, [begin, end], &inside)?;
            rw.op("func.return").finish()
        })?;
        for (name, body) in [(name, body), (&launch, rw.empty_region())] {
            let function = rw
                .op("func.func")
                .attr("sym_name", rw.string(name))
                .attr("sym_visibility", rw.string("private"));
            function.attr("function_type", rw.function_type(&types, &[]).to_attr()).region(body).declare()?;
        }

        let ranges = ranges(op, rw, &[])?;
        let (shared, whole) = split(&ranges);
        let product = |ranges: &[Range<'r>], first| {
            ranges.iter().try_fold(first, |all, range| binary(rw, "arith.muli", all, range.count))
        };
        let (count, cost) =
            (product(shared, number(rw, 1)?)?, product(whole, number(rw, cost(op).min(PARALLEL_WORK))?)?);
        rw.op("func.call")
            .attr("callee", rw.symbol(&launch))
            .operands([count, cost])
            .operands(captures)
            .finish()?;
        rw.replace([])
    }
}

/// The dimensions that threads share out, and the last one if each thread runs that whole, to be vectorised.
fn split<'a, 'r>(ranges: &'a [Range<'r>]) -> (&'a [Range<'r>], &'a [Range<'r>]) {
    ranges.split_at((ranges.len() - 1).max(1))
}

fn kernel_loops<'r>(
    op: Op<'r>,
    rw: &Rewriter<'r>,
    [begin, end]: [Value<'r>; 2],
    inside: &[(Value<'r>, Value<'r>)],
) -> Outcome<()> {
    let ([body], ranges) = (exactly(op.regions())?, ranges(op, rw, inside)?);
    let (shared, whole) = split(&ranges);
    let position = |range: Range<'r>, number| {
        binary(rw, "arith.addi", range.low, binary(rw, "arith.muli", number, range.step)?)
    };
    counted_loop(rw, begin, end, |mut rest| {
        let mut indices = Vec::new();
        for &range in shared[1..].iter().rev() {
            indices.push(position(range, binary(rw, "arith.remui", rest, range.count)?)?);
            rest = binary(rw, "arith.divui", rest, range.count)?;
        }
        indices.push(position(shared[0], rest)?);
        indices.reverse();
        let &[last] = whole else { return rw.inline_with(body, &indices, inside).map(drop) };
        counted_loop(rw, number(rw, 0)?, last.count, |number| {
            indices.push(position(last, number)?);
            rw.inline_with(body, &indices, inside).map(drop)
        })
    })
}

fn counted_loop<'r>(
    rw: &Rewriter<'r>,
    from: Value<'r>,
    to: Value<'r>,
    body: impl FnOnce(Value<'r>) -> Outcome<()>,
) -> Outcome<()> {
    let region =
        rw.region([from.ty()], |arguments| body(arguments[0]).and_then(|()| rw.op("scf.yield").finish()))?;
    rw.op("scf.for").operands([from, to, number(rw, 1)?]).region(region).finish()
}

/// The loop's dimensions, with each bound replaced by what stands for it `inside`.
fn ranges<'r>(op: Op<'r>, rw: &Rewriter<'r>, inside: &[(Value<'r>, Value<'r>)]) -> Outcome<Vec<Range<'r>>> {
    let here = |value| inside.iter().find(|(outer, _)| *outer == value).map_or(value, |&(_, inner)| inner);
    let range = |bounds: [Value<'r>; 3]| {
        let [low, high, step] = bounds.map(here);
        let length = binary(rw, "arith.maxsi", binary(rw, "arith.subi", high, low)?, number(rw, 0)?)?;
        Ok(Range { low, step, count: binary(rw, "arith.ceildivui", length, step)? })
    };
    bounds(op).into_iter().map(range).collect()
}

/// The lower bound, upper bound and step of each dimension of an scf.parallel or scf.for.
fn bounds(op: Op) -> Vec<[Value; 3]> {
    let operands: Vec<_> = op.operands().collect();
    let rank = if op.name() == "scf.for" { 1 } else { (operands.len() - op.results().len()) / 3 };
    (0..rank).map(|dimension| [0, 1, 2].map(|part| operands[part * rank + dimension])).collect()
}

fn static_steps(op: Op) -> Option<u64> {
    bounds(op).into_iter().try_fold(1_u64, |all, bounds| {
        let [low, high, step] = bounds.map(|bound| bound.constant().as_int());
        Some(all.saturating_mul(high?.saturating_sub(low?).checked_div(step?)?.max(0) as u64))
    })
}

/// Roughly how many ops one step of the loop runs.
fn cost(op: Op) -> u64 {
    let of_child = |child: Op| match child.name() {
        "scf.for" | "scf.parallel" => {
            static_steps(child).unwrap_or(UNKNOWN_STEPS).saturating_mul(cost(child))
        }
        _ => cost(child),
    };
    op.children().map(of_child).fold(1, u64::saturating_add)
}

/// The values from outside that the loop uses: those to pass, and the constants to copy.
fn captures(op: Op) -> (Vec<Value>, Vec<Op>) {
    let is_inner = |value: &Value| {
        let owner = value.block().and_then(|block| block.parent());
        owner.is_some_and(|owner| owner == op || owner.ancestors().any(|outer| outer == op))
    };
    let mut used: Vec<_> = op.operands().collect();
    op.walk(&mut |inner| used.extend(inner.operands().filter(|value| !is_inner(value))));
    let mut seen = HashSet::new();
    used.retain(|&value| seen.insert(value));
    let (constants, passed): (Vec<_>, Vec<_>) =
        used.into_iter().partition(|value| value.constant().is_present());
    (passed, constants.into_iter().filter_map(Value::producer).collect())
}

/// The memref that this one is a view of.
fn viewed(buffer: Value) -> Value {
    const VIEWS: [&str; 4] =
        ["memref.collapse_shape", "memref.expand_shape", "memref.subview", "memref.cast"];
    let source =
        buffer.producer().filter(|op| VIEWS.contains(&op.name())).and_then(|op| op.operands().next());
    source.map_or(buffer, viewed)
}

/// Whether the loop writes only to fresh allocations, and reaches each of those through one value.
fn are_separate(op: Op, captures: &[Value]) -> bool {
    let made_by = |value: Value, name| value.producer().is_some_and(|op| op.name() == name);
    let is_argument = |value: Value| {
        let function = value.block().and_then(|block| block.parent()).filter(|op| op.name() == "func.func");
        function
            .and_then(|op| op.regions().next()?.blocks().next())
            .is_some_and(|entry| entry.arguments().any(|argument| argument == value))
    };
    let mut allocations = HashSet::new();
    let mut separate =
        captures.iter().filter(|value| value.ty().is_memref()).map(|&value| viewed(value)).all(|root| {
            if made_by(root, "memref.alloc") {
                allocations.insert(root)
            } else {
                made_by(root, "memref.get_global") || is_argument(root)
            }
        });
    op.walk(&mut |inner| {
        let mut buffers = inner.operands().filter(|value| value.ty().is_memref());
        separate &= match inner.name() {
            "memref.load" | "memref.dim" => true,
            "memref.store" => buffers.all(|buffer| allocations.contains(&viewed(buffer))),
            name => buffers.next().is_none() && !name.ends_with(".call"),
        };
    });
    separate
}

fn number<'r>(rw: &Rewriter<'r>, value: u64) -> Outcome<Value<'r>> {
    rw.constant("arith.constant", value, rw.ty("index")?)
}

fn binary<'r>(
    rw: &Rewriter<'r>,
    name: &'static str,
    left: Value<'r>,
    right: Value<'r>,
) -> Outcome<Value<'r>> {
    rw.op(name).operands([left, right]).result(left.ty())
}
