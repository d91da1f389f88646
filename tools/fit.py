#!/usr/bin/env python3
"""Fits the polynomials of the rule library, and prints patterns/rules/math/coefficients.haul."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import mpmath  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.longdouble]
Function = Callable[[Array], Array]
POINTS = 4000
REWEIGHTINGS = 200
mpmath.mp.prec = 300


def precise(function: Callable[[mpmath.mpf], mpmath.mpf]) -> Function:
    return lambda xs: np.array([np.longdouble(str(function(mpmath.mpf(str(x))))) for x in xs])


@dataclass(frozen=True)
class Fit:
    """`exact(x)` is approximated by `head(x) + factor(x) * P(x ** power)` on an interval."""

    name: str
    formula: str
    exact: Function
    head: Function
    factor: Function
    power: int
    interval: tuple[float, float]
    terms: int
    precision: type[np.floating] = np.float32
    absolute: bool = False


def plain(name: str, formula: str, exact: Function, power: int, interval: tuple[float, float], terms: int) -> Fit:
    """`x P(x^2)` or `P(x)`, to be evaluated in f64."""
    return Fit(name, formula, exact, np.zeros_like, lambda x: x ** (power - 1), power, interval, terms, np.float64)


FITS = [
    Fit("ExpTail", "e^r - 1 = r + r^2 P(r)", np.expm1, lambda r: r, lambda r: r**2, 1, (-0.3467, 0.3467), 5),
    Fit(
        "LogTail",
        "log(1 + f) = f - f^2/2 + f^3 P(f)",
        np.log1p,
        lambda f: f - f**2 / 2,
        lambda f: f**3,
        1,
        (-0.2929, 0.4143),
        8,
    ),
    Fit("TanhTail", "tanh(x) = x + x^3 P(x^2)", np.tanh, lambda x: x, lambda x: x**3, 2, (0, 0.347), 4),
    Fit("SinhTail", "sinh(x) = x + x^3 P(x^2)", np.sinh, lambda x: x, lambda x: x**3, 2, (0, 1.5), 4),
    Fit("ErfNear", "erf(x) = x + x P(x^2)", precise(mpmath.erf), lambda x: x, lambda x: x, 2, (0, 1), 7),
    Fit(
        "ErfFar",
        "erfc(2.5 + t) = P(t)",
        precise(lambda t: mpmath.erfc(t + 2.5)),
        np.zeros_like,
        np.ones_like,
        1,
        (-1.5, 1.5),
        15,
        absolute=True,
    ),
    plain("Exp2Wide", "2^r = P(r)", np.exp2, 1, (-0.5, 0.5), 7),
    plain("SinPiWide", "sin(pi f) = f P(f^2)", precise(mpmath.sinpi), 2, (0, 0.63), 6),
    plain("AsinWide", "asin(x) = x P(x^2)", np.arcsin, 2, (0, 0.5), 6),
    plain("AtanWide", "atan(x) = x P(x^2)", np.arctan, 2, (0, 1), 10),
]


def minimax(basis: NDArray[np.float64], wanted: NDArray[np.float64]) -> NDArray[np.float64]:
    """Lawson's method: least squares, with more weight each round where the error is largest."""
    weights = np.ones(len(wanted))
    for _ in range(REWEIGHTINGS):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(basis * root[:, None], wanted * root)[0]
        weights *= np.abs(basis @ solution - wanted)
        weights /= weights.sum()
    return np.asarray(solution, np.float64)


def nodes(low: float, high: float) -> Array:
    angles = np.pi * (np.arange(POINTS, dtype=np.longdouble) + 0.5) / POINTS
    return np.asarray((low + high) / 2 + (high - low) / 2 * np.cos(angles), np.longdouble)


def coefficients(fit: Fit) -> tuple[list[np.floating], float]:
    """The coefficients from the lowest power up, and the worst error."""
    x = nodes(*fit.interval)
    exact = fit.exact(x)
    unit = np.ones_like(x) if fit.absolute else exact
    powers = [fit.factor(x) * x ** (fit.power * term) / unit for term in range(fit.terms)]
    basis = np.stack(powers, axis=1).astype(np.float64)
    remainder = ((exact - fit.head(x)) / unit).astype(np.float64)
    rounded = []
    # Each coefficient is rounded before the higher ones are fitted, so that they make up for it.
    for term in range(fit.terms):
        rounded.append(fit.precision(minimax(basis[:, term:], remainder)[0]))
        remainder = remainder - basis[:, term] * float(rounded[-1])
    return rounded, float(np.abs(remainder).max())


def print_list(name: str, lowest_first: Iterable[object]) -> None:
    print(f"let {name} = [{', '.join(reversed([str(value) for value in lowest_first]))}];")


def print_scaled_erfc(limit: float = 10.1, terms: int = 5) -> None:
    """P - f Q is linear in the coefficients. Divided by f and by the last round's Q, it is the relative error."""
    nodes_in_range = nodes(0, limit)
    exact = precise(lambda x: mpmath.erfc(x) * mpmath.exp(x * x))(nodes_in_range).astype(np.float64)
    x = nodes_in_range.astype(np.float64)
    powers = np.vander(x, terms + 1, increasing=True)
    denominator = (1 + x) ** terms
    for _ in range(5):
        basis = np.hstack([powers[:, :-1] / exact[:, None], -powers[:, 1:]]) / denominator[:, None]
        solution = minimax(basis, 1 / denominator)
        above, below = solution[:terms], np.append(1.0, solution[terms:])
        denominator = powers @ below
    error = np.abs(powers[:, :-1] @ above / denominator / exact - 1).max()
    print(f"\n// erfc(x) e^(x^2) = P(x) / Q(x) on {[0, limit]}, with a relative error of {error:.1e}.")
    print_list("ScaledErfcAbove", above)
    print_list("ScaledErfcBelow", below)


def inverse_pi(spacing: int) -> list[float]:
    """1 / pi in three parts, without the bits whose product with a multiple of 2^spacing is even."""
    rests = [mpmath.fmod(1 / mpmath.pi, mpmath.ldexp(1, 1 - spacing - 29 * part)) for part in range(3)]
    return [float(part) for part in (rests[0] - rests[1], rests[1] - rests[2], rests[2])]


def print_inverse_pi() -> None:
    print("\n// 1 / pi in parts. The first two have 29 bits, so that their products with an f32 are exact in f64.")
    print(f"let InversePi = {inverse_pi(0)};")
    print("\n// The same for an f32 of at least this size, without the bits whose product with it is even.")
    print("let InversePiForLarge = [")
    for spacing in (26, 52, 78):
        print(f"  ({2.0 ** (spacing + 23)}, {inverse_pi(spacing)}),")
    print("];")


def main() -> None:
    print("// Written by tools/fit.py. Each polynomial runs from the highest power down.")
    for fit in FITS:
        found, error = coefficients(fit)
        kind = "an absolute" if fit.absolute else "a relative"
        print(f"\n// {fit.formula} on {list(fit.interval)}, with {kind} error of {error:.1e}.")
        print_list(fit.name, found)
    print_scaled_erfc()
    print_inverse_pi()


if __name__ == "__main__":
    main()
