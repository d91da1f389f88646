#!/usr/bin/env python3
"""Fits the f32 polynomials of the rule library, and prints patterns/rules/coefficients.haul."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.longdouble]
Function = Callable[[Array], Array]
POINTS = 4000
REWEIGHTINGS = 200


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
    Fit("TanhTail", "tanh(x) = x + x^3 P(x^2)", np.tanh, lambda x: x, lambda x: x**3, 2, (0, 0.625), 5),
    Fit("SinhTail", "sinh(x) = x + x^3 P(x^2)", np.sinh, lambda x: x, lambda x: x**3, 2, (0, 1.5), 4),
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


def coefficients(fit: Fit) -> tuple[list[np.float32], float]:
    """The coefficients from the lowest power up, and the worst relative error."""
    low, high = fit.interval
    nodes = np.cos(np.pi * (np.arange(POINTS, dtype=np.longdouble) + 0.5) / POINTS)
    x = (low + high) / 2 + (high - low) / 2 * nodes
    exact = fit.exact(x)
    powers = [fit.factor(x) * x ** (fit.power * term) / exact for term in range(fit.terms)]
    basis = np.stack(powers, axis=1).astype(np.float64)
    remainder = ((exact - fit.head(x)) / exact).astype(np.float64)
    rounded = []
    # Each coefficient is rounded to f32 before the higher ones are fitted, so that they make up for it.
    for term in range(fit.terms):
        rounded.append(np.float32(minimax(basis[:, term:], remainder)[0]))
        remainder = remainder - basis[:, term] * float(rounded[-1])
    return rounded, float(np.abs(remainder).max())


def main() -> None:
    print("// Written by tools/fit.py. Each list runs from the highest power down.")
    for fit in FITS:
        found, error = coefficients(fit)
        print(f"\n// {fit.formula} on {list(fit.interval)}, to a relative error of {error:.1e}.")
        print(f"let {fit.name} = [{', '.join(str(value) for value in reversed(found))}];")


if __name__ == "__main__":
    main()
