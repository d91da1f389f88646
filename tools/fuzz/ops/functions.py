"""What each elementwise op computes, for each kind of element. Open cases follow docs/library.md."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..bounds import Ball, Breaks, Function, jumpy, monotonic, reads_bits, smooth
from ..elements import BITS, COMPLEX, FLOATS, I1, INEXACT, INTEGERS, SIGNED, Array, Element, Elements, from_parts

# Downhaul claims 2 or 3 for real functions, and the vendors 4 for theirs.
REAL_ULPS = 4
COMPLEX_ULPS = 8
# Downhaul claims at most 10 for special functions, and SciPy's are no better than 24.
SPECIAL_ULPS = 10
SCIPY_ULPS = 24


@dataclass(frozen=True)
class Row:
    name: str
    arity: int
    functions: dict[Element, Function]
    result: Callable[[Element], Element] = lambda element: element
    weight: float = 1


def on(elements: Elements, compute: Callable[..., Array], breaks: Breaks = monotonic) -> dict[Element, Function]:
    return dict.fromkeys(elements, Function(compute, breaks))


def real(compute: Callable[..., Array], breaks: Breaks = monotonic, ulps: int = REAL_ULPS) -> dict[Element, Function]:
    return dict.fromkeys(FLOATS, Function(compute, breaks, ulps))


def analytic(compute: Callable[..., Array], scale: Callable[..., Array] | None = None) -> dict[Element, Function]:
    return dict.fromkeys(COMPLEX, Function(compute, smooth, COMPLEX_ULPS, scale))


def both(compute: Callable[..., Array], breaks: Breaks = monotonic) -> dict[Element, Function]:
    return real(compute, breaks) | analytic(compute)


def by_scipy(
    compute: Callable[..., Array], breaks: Breaks = jumpy, scale: Callable[..., Array] | None = None
) -> dict[Element, Function]:
    return dict.fromkeys(FLOATS, Function(compute, breaks, SPECIAL_ULPS, scale, SCIPY_ULPS))


# Integers.


def unsigned(x: Array) -> Array:
    return x.view(f"u{x.itemsize}")


def divide(x: Array, y: Array) -> Array:
    return np.where(y == 0, ~np.zeros_like(x), (x - np.fmod(x, y)) // y)


def remainder(x: Array, y: Array) -> Array:
    return np.where(y == 0, x, np.fmod(x, y))


def integer_power(x: Array, y: Array) -> Array:
    result, square = np.ones_like(x), x
    for bit in range(8 * x.itemsize):
        result, square = np.where(unsigned(y) >> bit & 1, result * square, result), square * square
    return np.where((y < 0) & (np.abs(x) != 1), 0, result)


def shift_right_arithmetic(x: Array, y: Array) -> Array:
    return np.asarray(x.view(f"i{x.itemsize}") >> np.minimum(unsigned(y), 8 * x.itemsize - 1).astype(np.int8))


def leading_zeros(x: Array) -> Array:
    return np.asarray(sum(unsigned(x) >> bit == 0 for bit in range(8 * x.itemsize)))


def high_product(x: Array, y: Array) -> Array:
    return np.asarray(x.astype(object) * y.astype(object) >> 8 * x.itemsize, object).astype(x.dtype)


# Floats.


def maximum(x: Array, y: Array) -> Array:
    return np.where(x == y, np.where(np.signbit(x), y, x), np.maximum(x, y))


def minimum(x: Array, y: Array) -> Array:
    return np.asarray(-maximum(-x, -y))


def sign(x: Array) -> Array:
    return np.where(x == 0, x, np.sign(x))


def round_away(x: Array) -> Array:
    return np.where(np.abs(x - np.trunc(x)) == 0.5, np.trunc(x) + np.sign(x), np.rint(x))


def logistic(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x.astype(np.result_type(x, np.longdouble)))))


def erfc(x: Array) -> Array:
    """SciPy's own loses digits in the tail, and gives no subnormal numbers."""
    tail = special.erfcx(x) * np.exp(-np.square(x.astype(np.longdouble)))
    return np.asarray(np.where(x > 1, tail, special.erfc(x)))


def next_after(element: Element) -> Function:
    def compute(x: Array, y: Array) -> Array:
        return np.where(x == y, y, element.held(np.asarray(np.nextafter(element.stored(x), element.stored(y)))))

    return Function(compute, jumpy)


def near_zero_divisor(x: Ball, y: Ball) -> Array:
    return np.asarray((y.radius > 0) & (2 * y.radius >= np.abs(y.center)))


def power_breaks(x: Ball, y: Ball) -> Array:
    """A negative base has a power only where the exponent is an integer."""
    return np.asarray(near_zero_divisor(y, x) | (x.center <= 0) & (y.radius > 0))


def lgamma(x: Array) -> Array:
    """SciPy's own overflows where 1 / x does."""
    return np.where(np.abs(x) < 1e-300, -np.log(np.abs(x)), special.gammaln(np.where(np.isinf(x), np.inf, x)))


def digamma(x: Array) -> Array:
    """SciPy's own loses digits near the poles. Those give NaN, as in XLA."""
    reflected = special.digamma(1 - x) - np.pi / np.tan(np.pi * (x - np.rint(x)))
    return np.asarray(np.where(x > 0, special.digamma(x), np.where(x == np.rint(x), np.nan, reflected)))


def lgamma_scale(x: Array) -> Array:
    """The terms of the reflection formula cancel, and SciPy's lgamma is only absolutely right near its zeros."""
    return np.where(x < 0, 1 + np.abs(x * np.log(np.abs(x))), 0.25)


def is_tame_zeta(x: Array, q: Array) -> Array:
    """Elsewhere SciPy and XLA do not agree, and SciPy can take hours."""
    return np.asarray((x > 1) & (x < 20) & (q > 1e-3) & (q < 1e6))


def zeta(x: Array, q: Array) -> Array:
    return np.asarray(special.zeta(*(np.where(is_tame_zeta(x, q), each, 2) for each in (x, q))))


def zeta_breaks(x: Ball, q: Ball) -> Array:
    return np.asarray(jumpy(x, q) | ~is_tame_zeta(x.center, q.center))


def polygamma(n: Array, x: Array) -> Array:
    return np.asarray((-1) ** (n + 1) * special.gamma(n + 1) * zeta(n + 1, x))


def polygamma_breaks(n: Ball, x: Ball) -> Array:
    return np.asarray(jumpy(n, x) | ~is_tame_zeta(n.center + 1, x.center) | (n.center % 1 != 0))


# Complex numbers.


def precedes(z: Array, w: Array) -> Array:
    return np.where(z.real == w.real, z.imag < w.imag, z.real < w.real)


def complex_maximum(z: Array, w: Array) -> Array:
    return np.where(precedes(z, w), w, z)


def complex_minimum(z: Array, w: Array) -> Array:
    return np.where(precedes(w, z), w, z)


def complex_product(element: Element) -> Function:
    """A product of two parts can overflow a little before the result does."""

    def can_overflow(z: Ball, w: Ball) -> Array:
        return np.asarray(np.abs(z.center) * np.abs(w.center) > element.largest)

    return Function(np.multiply, can_overflow, COMPLEX_ULPS)


def complex_expm1(z: Array) -> Array:
    x, y = z.real, z.imag
    return from_parts(np.expm1(x) * np.cos(y) - 2 * np.sin(y / 2) ** 2, np.exp(x) * np.sin(y))


def complex_log1p(z: Array) -> Array:
    x, y = z.real, z.imag
    near_zero = from_parts(np.log1p(2 * x + x * x + y * y) / 2, np.arctan2(y, 1 + x))
    return np.where(np.abs(z) < 0.5, near_zero, np.log(from_parts(1 + x, y)))


def complex_power(z: Array, w: Array) -> Array:
    return np.asarray(np.exp(w * np.log(z)))


def power_scale(z: Array, w: Array) -> Array:
    """The error of the exponent is magnified. Once it nears 1, nothing is left of the result."""
    growth = 1 + 2 * np.abs(w) * (1 + np.abs(np.log(z)))
    return np.where(growth < 1e4, np.abs(complex_power(z, w)) * growth, np.inf)


def complex_atan2(y: Array, x: Array) -> Array:
    return np.asarray(-1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)))


def atan2_scale(y: Array, x: Array) -> Array:
    """The specification's formula cancels, can overflow, and leaves the side of a branch cut to its roundings."""
    squares, size = x * x + y * y, np.abs(x) ** 2 + np.abs(y) ** 2
    on_a_cut = (squares.real < 0) & (np.abs(squares.imag) < size / 1e3) | (np.abs(complex_atan2(y, x).real) > 3.1)
    is_tame = ~on_a_cut & (size > 1e-20) & (size < 1e20) & (np.abs(squares) > size / 100)
    return np.where(is_tame, 4 * size / np.abs(squares), np.inf)


def logistic_scale(z: Array) -> Array:
    """1 + e^-z cancels near a pole, and e^-z can overflow."""
    size = np.abs(logistic(z))
    return np.where(z.real > -80, 2 * size * (1 + size * np.exp(-z.real)), np.inf)


def real_part(element: Element) -> Element:
    return element.real


def boolean(element: Element) -> Element:
    return I1


def complex_of(element: Element) -> Element:
    return next(whole for whole in COMPLEX if whole.real is element)


NUMBERS = INTEGERS + INEXACT
PRODUCT = {whole: complex_product(whole) for whole in COMPLEX}
MAXIMUM = on(BITS, np.maximum) | on(FLOATS, maximum)
MAXIMUM |= on(COMPLEX, complex_maximum, reads_bits)
MINIMUM = on(BITS, np.minimum) | on(FLOATS, minimum)
MINIMUM |= on(COMPLEX, complex_minimum, reads_bits)
QUOTIENT = on(INTEGERS, divide) | on(FLOATS, np.divide, near_zero_divisor) | analytic(np.divide)
POWER = on(INTEGERS, integer_power) | real(np.power, power_breaks) | analytic(complex_power, power_scale)
SIGN = on(SIGNED, np.sign) | on(FLOATS, sign) | analytic(lambda z: z / np.abs(z))

ROWS = [
    Row("stablehlo.abs", 1, on(SIGNED + FLOATS, np.abs) | analytic(np.abs), real_part, 2),
    Row("stablehlo.add", 2, on(BITS + INEXACT, np.add), weight=8),
    Row("stablehlo.and", 2, on(BITS, np.bitwise_and), weight=2),
    Row("stablehlo.atan2", 2, real(np.arctan2, smooth) | analytic(complex_atan2, atan2_scale)),
    Row("stablehlo.cbrt", 1, real(np.cbrt)),
    Row("stablehlo.ceil", 1, on(FLOATS, np.ceil)),
    Row("stablehlo.complex", 2, on(tuple(whole.real for whole in COMPLEX), from_parts), complex_of),
    Row("stablehlo.cosine", 1, both(np.cos, smooth)),
    Row("stablehlo.count_leading_zeros", 1, on(INTEGERS, leading_zeros), weight=2),
    Row("stablehlo.divide", 2, QUOTIENT, weight=4),
    Row("stablehlo.exponential", 1, both(np.exp)),
    Row("stablehlo.exponential_minus_one", 1, real(np.expm1) | analytic(complex_expm1)),
    Row("stablehlo.floor", 1, on(FLOATS, np.floor)),
    Row("stablehlo.imag", 1, on(INEXACT, np.imag), real_part),
    Row("stablehlo.is_finite", 1, on(FLOATS, np.isfinite), boolean),
    Row("stablehlo.log", 1, both(np.log)),
    Row("stablehlo.log_plus_one", 1, real(np.log1p) | analytic(complex_log1p)),
    Row("stablehlo.logistic", 1, real(logistic) | analytic(logistic, logistic_scale)),
    Row("stablehlo.maximum", 2, MAXIMUM, weight=3),
    Row("stablehlo.minimum", 2, MINIMUM, weight=3),
    Row("stablehlo.multiply", 2, on(BITS + FLOATS, np.multiply) | PRODUCT, weight=8),
    Row("stablehlo.negate", 1, on(NUMBERS, np.negative), weight=3),
    Row("stablehlo.not", 1, on(BITS, np.invert), weight=2),
    Row("stablehlo.or", 2, on(BITS, np.bitwise_or), weight=2),
    Row("stablehlo.popcnt", 1, on(INTEGERS, lambda x: np.bitwise_count(unsigned(x))), weight=2),
    Row("stablehlo.power", 2, POWER),
    Row("stablehlo.real", 1, on(INEXACT, np.real), real_part),
    Row("stablehlo.remainder", 2, on(INTEGERS, remainder) | on(FLOATS, np.fmod, jumpy), weight=2),
    Row("stablehlo.round_nearest_afz", 1, on(FLOATS, round_away)),
    Row("stablehlo.round_nearest_even", 1, on(FLOATS, np.rint)),
    Row("stablehlo.rsqrt", 1, both(lambda x: 1 / np.sqrt(x))),
    Row("stablehlo.shift_left", 2, on(INTEGERS, lambda x, y: unsigned(x) << unsigned(y)), weight=2),
    Row("stablehlo.shift_right_arithmetic", 2, on(INTEGERS, shift_right_arithmetic), weight=2),
    Row("stablehlo.shift_right_logical", 2, on(INTEGERS, lambda x, y: unsigned(x) >> unsigned(y)), weight=2),
    Row("stablehlo.sign", 1, SIGN),
    Row("stablehlo.sine", 1, both(np.sin, smooth)),
    Row("stablehlo.sqrt", 1, on(FLOATS, np.sqrt) | analytic(np.sqrt)),
    Row("stablehlo.subtract", 2, on(NUMBERS, np.subtract), weight=5),
    Row("stablehlo.tan", 1, both(np.tan, smooth), weight=0.3),
    Row("stablehlo.tanh", 1, both(np.tanh)),
    Row("stablehlo.xor", 2, on(BITS, np.bitwise_xor), weight=2),
    # The long functions have little weight, since they take most of the time to compile.
    Row("chlo.acos", 1, both(np.arccos, smooth), weight=0.2),
    Row("chlo.acosh", 1, both(np.arccosh), weight=0.2),
    Row("chlo.asin", 1, both(np.arcsin, smooth), weight=0.2),
    Row("chlo.asinh", 1, both(np.arcsinh), weight=0.2),
    Row("chlo.atan", 1, both(np.arctan), weight=0.2),
    Row("chlo.atanh", 1, both(np.arctanh, smooth), weight=0.2),
    Row("chlo.bessel_i1e", 1, by_scipy(lambda x: np.copysign(special.i1e(x), x)), weight=0.1),
    Row("chlo.conj", 1, on(INEXACT, np.conj)),
    Row("chlo.cosh", 1, both(np.cosh), weight=0.2),
    Row("chlo.digamma", 1, by_scipy(digamma, scale=lambda x: (x < 0) * (1 + np.log1p(np.abs(x)))), weight=0.1),
    Row("chlo.erf", 1, real(special.erf, ulps=5), weight=0.3),
    Row("chlo.erf_inv", 1, real(lambda x: np.copysign(special.erfinv(x), x), smooth, 5), weight=0.1),
    Row("chlo.erfc", 1, real(erfc, ulps=8), weight=0.2),
    Row("chlo.is_inf", 1, on(FLOATS, np.isinf), boolean, 0.3),
    Row("chlo.is_neg_inf", 1, on(FLOATS, np.isneginf), boolean, 0.3),
    Row("chlo.is_pos_inf", 1, on(FLOATS, np.isposinf), boolean, 0.3),
    Row("chlo.lgamma", 1, by_scipy(lgamma, scale=lgamma_scale), weight=0.1),
    Row("chlo.mulhi", 2, on(INTEGERS, high_product)),
    Row("chlo.next_after", 2, {element: next_after(element) for element in FLOATS}, weight=0.5),
    Row("chlo.polygamma", 2, by_scipy(polygamma, polygamma_breaks), weight=0.05),
    Row("chlo.sinh", 1, both(np.sinh), weight=0.2),
    Row("chlo.square", 1, on(FLOATS, np.square) | analytic(np.square)),
    Row("chlo.tan", 1, both(np.tan, smooth), weight=0.1),
    Row("chlo.zeta", 2, by_scipy(zeta, zeta_breaks), weight=0.05),
]
