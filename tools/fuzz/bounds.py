"""Ball arithmetic: what each element of a tensor should be, and how far a right result can be from that."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .elements import COMPLEX, F64, INEXACT, Array, Element, from_parts

# The radius of a zero that may have either sign.
EITHER_ZERO = 5e-324


@dataclass(frozen=True)
class Ball:
    """A radius of 0 demands these very bits, or any NaN for a NaN. An infinite one leaves the element open.

    The radius of a complex number holds for each part.
    """

    element: Element
    center: Array
    radius: Array

    @staticmethod
    def exact(element: Element, values: Array) -> "Ball":
        return Ball(element, element.round(values), np.zeros(np.shape(values)))

    @property
    def known(self) -> Array:
        return np.asarray(np.isfinite(self.radius))

    def contains(self, values: Array) -> Array:
        return np.asarray(distance(values, self.center) <= self.radius)

    def opened(self, where: Array) -> "Ball":
        return Ball(self.element, self.center, np.where(where, np.inf, self.radius))

    def corners(self) -> list[Array]:
        """Each number of the type that is in the ball lies between these."""
        radius = np.where(self.known, self.radius * (1 + 2**-50), 0)
        if not radius.any():
            return [self.center]

        def ends(center: Array) -> list[Array]:
            low, high = self.element.real.round(center - radius), self.element.real.round(center + radius)
            return [np.where(radius > 0, np.where(low == 0, -0.0, low), center), np.where(radius > 0, high, center)]

        if self.element in COMPLEX:
            return [from_parts(*parts) for parts in itertools.product(ends(self.center.real), ends(self.center.imag))]
        return ends(self.center)


def distance(a: Array, b: Array) -> Array:
    if np.iscomplexobj(a):
        return np.asarray(np.maximum(distance(a.real, b.real), distance(a.imag, b.imag)))
    if a.dtype.kind != "f":
        return np.where(a == b, 0, np.inf)
    same = (a == b) & (np.signbit(a) == np.signbit(b)) | np.isnan(a) & np.isnan(b)
    return np.where(same, 0, np.where(a == b, EITHER_ZERO, np.where(np.isnan(a - b), np.inf, np.abs(a - b))))


def magnitude(values: Array) -> Array:
    """That of the larger part, for complex numbers."""
    return np.asarray(np.maximum(np.abs(values.real), np.abs(values.imag)))


def anywhere(masks: Sequence[Array]) -> Array:
    return np.asarray(np.logical_or.reduce(np.broadcast_arrays(*masks)))


def moved(move: Callable[..., Array], *operands: Ball) -> Ball:
    """The result of an op that only moves elements."""
    center, radius = move(*(x.center for x in operands)), move(*(x.radius for x in operands))
    return Ball(operands[0].element, np.asarray(center), np.asarray(radius))


def enclosing(element: Element, exact: Array, error: Array) -> Ball:
    """The ball of a number within `error` of `exact`, once rounded. It is open if it could both overflow and not."""
    center, size = element.round(exact), magnitude(exact)
    surely_infinite = ~np.isfinite(size) | (size - error > element.largest * (1 + element.epsilon))
    reach = from_parts(error, error) if element in COMPLEX else error
    spread = np.maximum(distance(element.round(exact - reach), center), distance(element.round(exact + reach), center))
    radius = np.where(size + error <= element.largest, np.where(error > 0, spread, 0), np.inf)
    if element in COMPLEX:
        return Ball(element, center, np.asarray(radius, np.float64))
    return Ball(element, center, np.where(surely_infinite & np.isfinite(error), 0, radius).astype(np.float64))


# Where the values of a function at the corners of its operands' balls do not bound its values inside them.
Breaks = Callable[..., Array]


def monotonic(*operands: Ball) -> Array:
    """Also for a product, and for a convex function such as abs."""
    return np.asarray(False)


def smooth(*operands: Ball) -> Array:
    return anywhere([x.radius > np.minimum(magnitude(x.center), 1) / 8 for x in operands])


def jumpy(*operands: Ball) -> Array:
    return anywhere([x.radius > 0 for x in operands])


def reads_bits(*operands: Ball) -> Array:
    """The sign and the payload of a NaN are open."""
    return anywhere([(x.radius > 0) | np.isnan(x.center) for x in operands])


@dataclass(frozen=True)
class Function:
    """What an elementwise op computes."""

    compute: Callable[..., Array]
    breaks: Breaks = monotonic
    # The error allowed in f32 and f64; 0 for an op that is exact or correctly rounded.
    ulps: float = 0
    # The size in whose last places the error counts, if that can exceed the result's. It takes the operands.
    scale: Callable[..., Array] | None = None
    # How far `compute` itself can be off in f64.
    own_ulps: float = 2

    def __call__(self, result: Element, *operands: Ball) -> Ball:
        ball = self.at(result, [x.center for x in operands])
        corners = [x.corners() for x in operands]
        radius = ball.radius
        if any(len(some) > 1 for some in corners):
            for corner in itertools.product(*corners):
                other = self.at(result, corner)
                radius = np.maximum(radius, distance(other.center, ball.center) + other.radius)
            if self.breaks is smooth:
                # A pole or a branch cut shows as a large step. Twice the step allows for curvature.
                step = np.where(radius > ball.radius, radius - ball.radius, 0)
                radius = np.where(step > magnitude(ball.center) / 4, np.inf, radius + step)
        unknown = anywhere([self.breaks(*operands), *(~x.known for x in operands)])
        if result in INEXACT:
            unknown = unknown | (radius > 0) & ~(magnitude(ball.center) + radius <= result.largest)
        return Ball(result, ball.center, np.where(unknown, np.inf, radius))

    def at(self, result: Element, operands: Sequence[Array]) -> Ball:
        if not self.ulps:
            return Ball.exact(result, self.compute(*operands))
        is_complex = any(np.iscomplexobj(x) for x in operands)
        exact = np.asarray(self.compute(*(x.astype(np.clongdouble) if is_complex else x for x in operands)))
        size = magnitude(exact)
        # A 16-bit function is computed in f32 and rounded, or else by a vendor's function that is good to 2 ulp.
        ulps = min(self.ulps, 2) if result.bits == 16 else self.ulps + (self.own_ulps if result is F64 else 0)
        error = ulps * result.ulp(np.maximum(size, self.scale(*operands)) if self.scale else size)
        if is_complex:
            return enclosing(result, exact, error).opened(anywhere([~np.isfinite(x) for x in (exact, *operands)]))
        is_special = ~np.isfinite(exact) | (exact == 0) & anywhere([(x == 0) | np.isinf(x) for x in operands])
        return enclosing(result, exact, np.where(is_special, 0, error))
