#!/usr/bin/env python3
"""Fits the polynomials of CHLO's special functions, and prints patterns/rules/hlo/chlo_coefficients.haul.

These serve f64 as well as f32, which is past what fit.py's long doubles can resolve. So each function is
interpolated at Chebyshev nodes in 60 digits, with as few terms as reach the type's precision.
"""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from mpmath import mp, mpf  # type: ignore[import-untyped]

mp.dps = 60
POINTS = 200
# The suffix of a list's name, its type, and the relative error to reach: a quarter of a rounding error.
PRECISIONS = [("32", np.float32, 2.0**-26), ("64", np.float64, 2.0**-55)]


@dataclass(frozen=True)
class Fit:
    """`P(t)` approximates `exact(t)` on an interval. Its error counts relative to `offset + exact(t)`."""

    name: str
    formula: str
    exact: Callable[[mpf], mpf]
    interval: tuple[float, float]
    offset: Callable[[mpf], mpf] = lambda _: 0
    # The gamma functions of every type are computed in f64.
    only_double: bool = False


def scaled_erfc(t: mpf) -> mpf:
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1


def inverse_erf_ratio(w: mpf) -> mpf:
    """erf_inv(x) / x, where w = -log(1 - x^2)."""
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def inverse_erf_tail(t: mpf) -> mpf:
    root = 1 / (t + mpf(9) / 32)
    return inverse_erf_ratio(root * root) / root


def bessel_tail(t: mpf) -> mpf:
    x = 1 / (t + mpf(1) / 16)
    return mp.besseli(1, x) * mp.exp(-x) * mp.sqrt(x)


def stirling_tail(t: mpf) -> mpf:
    x = 1 / mp.sqrt(t)
    return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x


def digamma_tail(t: mpf) -> mpf:
    x = 1 / mp.sqrt(t)
    return (mp.log(x) - 1 / (2 * x) - mp.digamma(x)) / t


def log_tail(z: mpf) -> mpf:
    s = mp.sqrt(z)
    return (2 * mp.atanh(s) / s - 2) / z


def cotangent_factor(z: mpf) -> mpf:
    angle = mp.pi * mp.sqrt(z)
    return (angle * mp.cot(angle) / (1 - 4 * z) - 1) / z


def sine_factor(z: mpf) -> mpf:
    return (mp.sinc(mp.pi * mp.sqrt(z)) - 1) / z


DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)

FITS = [
    Fit("Erf", "erf(x) = x + x P(x^2)", lambda t: mp.erf(mp.sqrt(t)) / mp.sqrt(t) - 1, (0, 1), lambda _: 1),
    Fit("Erfc", "(1 + 2x) e^(x^2) erfc(x) = 1 + P((x - 3) / (x + 3))", scaled_erfc, (-0.72, 0.81), lambda _: 1),
    Fit("ErfInv", "erf_inv(x) = x P(w - 3), w = -log(1 - x^2)", lambda t: inverse_erf_ratio(t + 3), (-3, 3.25)),
    Fit("ErfInvTail", "erf_inv(x) = x sqrt(w) P(1 / sqrt(w) - 9/32)", inverse_erf_tail, (-0.115, 0.119)),
    Fit("Bessel", "I1(x) = x P(x^2)", lambda t: mp.besseli(1, mp.sqrt(t)) / mp.sqrt(t), (0, 64)),
    Fit("BesselTail", "I1(x) e^-x = P(1/x - 1/16) / sqrt(x)", bessel_tail, (-0.0625, 0.0625)),
    Fit("Lgamma", "lgamma(2 + t) = t P(t)", lambda t: mp.loggamma(2 + t) / t, (-0.5, 0.5001), only_double=True),
    Fit(
        "LgammaTail",
        "lgamma(x) = (x - 1/2) log x - x + log(2 pi) / 2 + P(1 / x^2) / x",
        stirling_tail,
        (0, 0.0178),
        lambda _: 10,
        only_double=True,
    ),
    Fit(
        "Digamma",
        "digamma(x) = (x - its root) P(x - 3/2)",
        lambda t: mp.digamma(t + 1.5) / (t + 1.5 - DIGAMMA_ROOT),
        (-0.5, 0.5),
        only_double=True,
    ),
    Fit(
        "DigammaTail",
        "digamma(x) = log x - 1 / 2x - P(1 / x^2) / x^2",
        digamma_tail,
        (0, 0.0205),
        lambda _: 90,
        only_double=True,
    ),
    Fit("Log", "log((1 + s) / (1 - s)) = 2s + s^3 P(s^2)", log_tail, (0, 0.0295), lambda _: 60, only_double=True),
    Fit("Sine", "sin(pi t) = pi t (1 + t^2 P(t^2))", sine_factor, (0, 0.25), lambda _: 4, only_double=True),
    Fit(
        "Cotangent",
        "pi t cot(pi t) = (1 - 4t^2) (1 + t^2 P(t^2))",
        cotangent_factor,
        (0, 0.25),
        lambda _: 4,
        only_double=True,
    ),
]


def nodes(interval: tuple[float, float], count: int) -> list[mpf]:
    low, high = map(mpf, interval)
    return [(low + high + (high - low) * mp.cospi((index + mpf(0.5)) / count)) / 2 for index in range(count)]


def interpolant(fit: Fit, terms: int) -> list[mpf]:
    """The coefficients from the highest power down."""
    points = nodes(fit.interval, terms)
    powers = mp.matrix([[t**power for power in reversed(range(terms))] for t in points])
    return list(mp.lu_solve(powers, [fit.exact(t) for t in points]))


def shortest(fit: Fit, tolerance: float) -> list[mpf]:
    samples = [(t, fit.exact(t)) for t in nodes(fit.interval, POINTS)]
    for terms in range(2, 40):
        found = interpolant(fit, terms)
        if all(abs(mp.polyval(found, t) - exact) < tolerance * abs(fit.offset(t) + exact) for t, exact in samples):
            return found
    raise ArithmeticError(f"{fit.name} does not converge")


def print_list(name: str, values: list[str]) -> None:
    line = f"let Chlo{name} = [{', '.join(values)}];"
    if len(line) > 120:
        rows = textwrap.fill(", ".join(values) + ",", 120, initial_indent="  ", subsequent_indent="  ")
        line = f"let Chlo{name} = [\n{rows}\n];"
    print(line)


def print_split(name: str, what: str, value: mpf, rounded: type[np.floating]) -> None:
    high = float(rounded(float(value)))
    print(f"\n// {what} and the rest.")
    print_list(name, [str(high), str(float(value - high))])


def main() -> None:
    print("// Written by tools/fit_special.py. Each list runs from the highest power down.")
    for fit in FITS:
        print(f"\n// {fit.formula}, with P on {list(fit.interval)}.")
        for suffix, rounded, tolerance in PRECISIONS[1:] if fit.only_double else PRECISIONS:
            print_list(fit.name + suffix, [str(rounded(float(value))) for value in shortest(fit, tolerance)])
    print("\n// The Bernoulli numbers B(2k) / (2k)!, down to k = 1.")
    print_list("Bernoulli", [str(float(mp.bernoulli(2 * k) / mp.factorial(2 * k))) for k in range(10, 0, -1)])
    print_split("DigammaRoot", "The root of digamma(1 + x), as an f64", DIGAMMA_ROOT - 1, np.float64)
    print_split("InverseE", "1 / e, as an f64", 1 / mp.e, np.float64)
    print_split("Ln2Parts", "log 2, as an f32", mp.log(2), np.float32)


if __name__ == "__main__":
    main()
