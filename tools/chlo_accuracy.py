#!/usr/bin/env python3
"""Prints the worst error of each CHLO decomposition against mpmath, in ulp, as the table of docs/xla.md.

A complex result counts by the worse of its parts. The arguments are seeded: half spread evenly over an interval, and
half over the exponents of the type.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from check_xla import ROOT, TYPES, Array, downhaul, run_downhaul
from mpmath import mp, mpf  # type: ignore[import-untyped]

Reference = Callable[[Any], Any]
Real = type[np.floating[Any]]
INF = float("inf")
# The reference, the domain, and the interval that gets half of the arguments.
FUNCTIONS: dict[str, tuple[Reference, tuple[float, float], tuple[float, float]]] = {
    "acos": (mp.acos, (-1, 1), (-1, 1)),
    "acosh": (mp.acosh, (1, INF), (1, 4)),
    "asin": (mp.asin, (-1, 1), (-1, 1)),
    "asinh": (mp.asinh, (-INF, INF), (-4, 4)),
    "atan": (mp.atan, (-INF, INF), (-4, 4)),
    "atanh": (mp.atanh, (-1, 1), (-1, 1)),
    "cosh": (mp.cosh, (-89.4, 89.4), (-4, 4)),
    "sinh": (mp.sinh, (-89.4, 89.4), (-4, 4)),
    "erf": (mp.erf, (-30, 30), (-4, 4)),
    "erfc": (mp.erfc, (-30, 30), (-2, 10)),
    "erf_inv": (mp.erfinv, (-1, 1), (-1, 1)),
    "bessel_i1e": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), (-1e30, 1e30), (-16, 16)),
    "lgamma": (mp.loggamma, (0, 1e30), (0, 10)),
    "digamma": (mp.digamma, (1e-30, INF), (0, 10)),
}
REAL_ONLY = {"erf", "erfc", "erf_inv", "bessel_i1e", "lgamma", "digamma"}


def arguments(domain: tuple[float, float], dense: tuple[float, float], real: Real, count: int, seed: int) -> Array:
    random, info = np.random.default_rng(seed), np.finfo(real)
    sizes = np.exp2(random.uniform(info.minexp - info.nmant, info.maxexp - 1, 40 * count))
    spread = sizes * random.choice([-1, 1], len(sizes))
    # The ends of the domain are approached too, where most of these functions are singular.
    ends = [end * (1 - np.exp2(random.uniform(-info.nmant, -1, count // 16))) for end in domain if abs(end) == 1]
    inside = np.concatenate([*ends, spread])
    inside = inside[(inside > domain[0]) & (inside < domain[1])][: count // 2]
    return random.permutation(np.concatenate([inside, random.uniform(*dense, count - len(inside))])).astype(real)


def ulps(found: float, exact: mpf, real: Real) -> float:
    spacing = np.spacing(np.abs(real(float(exact))))
    return float(abs(found - exact) / float(spacing)) if np.isfinite(found) else INF


def worst_error(binary: Path, op: str, element: str, count: int) -> float:
    reference, domain, dense = FUNCTIONS[op]
    real = np.finfo(TYPES[element]).dtype.type
    if element.startswith("complex"):
        domain = domain if op in ("cosh", "sinh") else (-INF, INF)
        x = arguments(domain, (-2, 2), real, count, 0) + 1j * arguments(domain, (-2, 2), real, count, 1)
    else:
        x = arguments(domain, dense, real, count, 0)
    ty = f"tensor<{count}x{element}>"
    program = f"func.func @main(%x: {ty}) -> {ty} {{\n %y = chlo.{op} %x : {ty} -> {ty}\n return %y : {ty}\n}}"
    [results] = run_downhaul(binary, downhaul(binary, program, "opt", "--chlo-legalize-to-stablehlo"), [x])
    # One part of a complex result can be smaller than the other by twice the range of the type.
    with mp.workprec(4 * np.finfo(real).maxexp + 256 if element.startswith("complex") else 128):
        pairs = [(complex(found), reference(mp.mpmathify(at))) for found, at in zip(results, x.tolist(), strict=True)]
        return max(
            max(ulps(found.real, exact.real, real), ulps(found.imag, exact.imag, real)) for found, exact in pairs
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--downhaul", type=Path, default=ROOT / "target/release/downhaul")
    parser.add_argument("--count", type=int, default=4000, help="arguments for each function and type")
    parser.add_argument("ops", nargs="*", default=list(FUNCTIONS))
    options = parser.parse_args()
    print(f"| op | {' | '.join(f'`{element}`' for element in TYPES)} |\n|---{'|---' * len(TYPES)}|")
    for op in options.ops:
        elements = [element for element in TYPES if not (op in REAL_ONLY and element.startswith("complex"))]
        cells = [f"{worst_error(options.downhaul, op, element, options.count):.1f}" for element in elements]
        print(f"| {op} | {' | '.join(cells + [''] * (len(TYPES) - len(cells)))} |", flush=True)


if __name__ == "__main__":
    main()
