"""Short chains of ops, as jax.numpy and jax.grad write them."""

from collections.abc import Sequence

from ..builder import Builder, generator, require
from ..elements import FLOATS, I32, INEXACT, INTEGERS
from ..program import Tensor
from . import layout
from .elementwise import apply, compare, convert, partner, select
from .reductions import dot, free_size, reduce, some_dimensions

REAL = INTEGERS + FLOATS


def full_like(builder: Builder, x: Tensor, value: float) -> Tensor:
    scalar = builder.constant(x.element, value)
    return layout.broadcast(builder, scalar, x.shape, []) if x.rank else scalar


def spread(builder: Builder, summary: Tensor, x: Tensor, dimensions: Sequence[int]) -> Tensor:
    """Broadcasts a reduction of `x` back over it, directly or by way of `keepdims`."""
    kept = [d for d in range(x.rank) if d not in dimensions]
    if builder.chance(0.5):
        return layout.broadcast(builder, summary, x.shape, kept)
    shape = [1 if d in dimensions else size for d, size in enumerate(x.shape)]
    summary = (
        layout.reshape(builder, summary, shape)
        if builder.chance(0.5)
        else layout.broadcast(builder, summary, shape, kept)
    )
    return layout.broadcast(builder, summary, x.shape, range(x.rank))


@generator(3)
def sum_then_broadcast(builder: Builder, x: Tensor) -> Tensor:
    """The gradient of a broadcast, which is a sum over any number of dimensions, meets a larger tensor."""
    total = reduce(builder, "add", x, builder.some(range(x.rank)))
    wide = layout.broadcast_in_dim(builder, total)
    return apply(builder, builder.random.choice(("stablehlo.add", "stablehlo.multiply")), wide, partner(builder, wide))


@generator(1)
def product_then_broadcast(builder: Builder, x: Tensor) -> Tensor:
    """The gradient of a product with a dimension that only one operand has sums over nothing."""
    batch = [(d, i) for i, d in enumerate(builder.some(range(x.rank)))]
    y = builder.operand(x.element, [x.shape[d] for d, _ in batch])
    wide = layout.broadcast_in_dim(builder, dot(builder, x, y, batch, [], x.element))
    return apply(builder, "stablehlo.add", wide, partner(builder, wide))


@generator(3, REAL)
def relu(builder: Builder, x: Tensor) -> Tensor:
    """It or its gradient, in any of the ways of writing it."""
    zero = full_like(builder, x, 0)
    passed = x if builder.chance(0.6) else partner(builder, x)
    direction = builder.random.choice(("LT", "LE", "GT", "GE"))
    result = select(builder, compare(builder, direction, x, zero), *builder.random.sample([passed, zero], 2))
    return convert(builder, result, builder.element(FLOATS)) if builder.chance(0.4) else result


@generator(1, FLOATS)
def softmax(builder: Builder, x: Tensor) -> Tensor:
    axes = some_dimensions(builder, x)
    shifted = apply(builder, "stablehlo.subtract", x, spread(builder, reduce(builder, "maximum", x, axes), x, axes))
    powers = apply(builder, "stablehlo.exponential", shifted)
    return apply(builder, "stablehlo.divide", powers, spread(builder, reduce(builder, "add", powers, axes), x, axes))


@generator(1.5, INEXACT)
def softmax_gradient(builder: Builder, x: Tensor) -> Tensor:
    axes = some_dimensions(builder, x)
    weighted = apply(builder, "stablehlo.multiply", x, partner(builder, x))
    total = spread(builder, reduce(builder, "add", weighted, axes), x, axes)
    return apply(builder, "stablehlo.subtract", weighted, apply(builder, "stablehlo.multiply", x, total))


@generator(1.5, FLOATS)
def subtract_mean(builder: Builder, x: Tensor) -> Tensor:
    axes = some_dimensions(builder, x)
    total = reduce(builder, "add", x, axes)
    count = full_like(builder, total, x.value.center.size // max(total.value.center.size, 1))
    return apply(
        builder, "stablehlo.subtract", x, spread(builder, apply(builder, "stablehlo.divide", total, count), x, axes)
    )


@generator(1, REAL)
def maximum_gradient(builder: Builder, x: Tensor) -> Tensor:
    """Marks the greatest elements, and counts them."""
    axes = some_dimensions(builder, x)
    is_greatest = compare(builder, "EQ", x, spread(builder, reduce(builder, "maximum", x, axes), x, axes))
    return reduce(builder, "add", convert(builder, is_greatest, x.element), axes)


@generator(2)
def slice_gradient(builder: Builder, x: Tensor) -> Tensor:
    require(x.rank)
    window = layout.random_window(builder, x.shape)
    part = layout.cut(builder, x, window)
    part = apply(builder, "stablehlo.multiply", part, partner(builder, part))
    extents = [max((size - 1) * s.step + 1, 0) for size, s in zip(part.shape, window, strict=True)]
    highs = [whole - s.start - extent for whole, s, extent in zip(x.shape, window, extents, strict=True)]
    zero = builder.constant(x.element, 0)
    padded = layout.pad(builder, part, zero, [s.start for s in window], highs, [s.step - 1 for s in window])
    return apply(builder, "stablehlo.add", padded, x)


@generator(1, FLOATS)
def weight_gradient(builder: Builder, x: Tensor) -> Tensor:
    """That of a dense layer, and a step of descent."""
    require(x.rank)
    cotangent = builder.operand(x.element, [*x.shape[:-1], free_size(builder)])
    product = dot(builder, cotangent, x, [], [(d, d) for d in range(x.rank - 1)], x.element)
    gradient = layout.transpose(builder, product, [1, 0])
    return apply(builder, "stablehlo.subtract", builder.operand(x.element, gradient.shape), gradient)


@generator(1)
def triangle(builder: Builder, x: Tensor) -> Tensor:
    require(x.rank > 1)
    rows, columns = (layout.iota(builder, I32, x.shape, axis) for axis in builder.random.sample(range(x.rank), 2))
    return select(builder, compare(builder, builder.random.choice(("GE", "EQ")), rows, columns), x, partner(builder, x))


@generator(1.5, INTEGERS + INEXACT)
def add_positions(builder: Builder, x: Tensor) -> Tensor:
    require(x.rank)
    return apply(
        builder, "stablehlo.add", x, layout.iota(builder, x.element, x.shape, builder.random.randrange(x.rank))
    )
