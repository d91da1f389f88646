"""The program of a seed."""

import numpy as np

from . import ops  # noqa: F401
from .builder import GENERATORS, Builder, Generator, Unfit
from .program import Program, Tensor

ATTEMPTS = 30
# These seeds take the generators in turn for their first op, so that a short run tries them all.
COVERING_SEEDS = range(3 * len(GENERATORS))


def is_telling(x: Tensor) -> bool:
    """A wrong op would go unseen in a tensor that is mostly open or NaN."""
    return bool(3 * np.count_nonzero(x.value.known & ~np.isnan(x.value.center)) >= x.value.center.size)


def extend(builder: Builder, generator: Generator, x: Tensor) -> Tensor | None:
    before = len(builder.steps)
    try:
        result = generator.extend(builder, x)
        if is_telling(result):
            return result
    except Unfit:
        pass
    del builder.steps[before:]
    return None


def by_weight(builder: Builder, generators: list[Generator]) -> Generator:
    return builder.random.choices(generators, [generator.weight for generator in generators])[0]


def extend_at_random(builder: Builder, latest: Tensor) -> Tensor:
    x = builder.random.choice(builder.tensors()) if builder.steps and builder.chance(0.12) else latest
    fitting = [generator for generator in GENERATORS if x.element in generator.takes]
    return extend(builder, by_weight(builder, fitting), x) or latest


def generate(seed: int) -> Program:
    builder = Builder(seed)
    first = GENERATORS[seed % len(GENERATORS)] if seed in COVERING_SEEDS else by_weight(builder, GENERATORS)
    length = builder.random.randint(3, 8)
    for _ in range(ATTEMPTS):
        latest = builder.fresh(builder.element(first.takes), builder.first_shape)
        if builder.chance(0.5):
            latest = extend_at_random(builder, latest)
        if latest.element in first.takes and (result := extend(builder, first, latest)):
            latest = result
            break
        builder.steps.clear()
    for _ in range(ATTEMPTS):
        if len(builder.steps) < length:
            latest = extend_at_random(builder, latest)
    used = {x for step in builder.steps for x in step.operands}
    results = [x for x in builder.tensors() if x not in used or builder.chance(0.04)] or [latest]
    if builder.chance(0.02):
        results.append(results[0])
    return Program(tuple(builder.steps), frozenset(builder.constants), ()).returning(results)
