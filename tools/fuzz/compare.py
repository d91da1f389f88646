"""Decides whether a target computes what a program says."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .downhaul import Refused
from .elements import Array
from .program import Program, Tensor
from .writer import Source, write

XLA = "xla"


@dataclass(frozen=True)
class Fault:
    description: str
    # The results that are wrong; none if the program did not run.
    wrong: Sequence[Tensor] = ()


def mismatch(result: Tensor, found: Array) -> str | None:
    value = result.value
    if found.shape != result.shape or found.dtype != result.element.dtype:
        return f"it is {found.dtype}{list(found.shape)}, and should be {result.element.dtype}{list(result.shape)}"
    wrong = np.argwhere(~value.contains(result.element.held(found)))
    if not len(wrong):
        return None
    place = tuple(wrong[0])
    bound = f" ± {value.radius[place]:.3g}" if value.radius[place] else ""
    example = (
        f"at {wrong[0].tolist()} it is {result.element.held(found)[place]}, and should be {value.center[place]}{bound}"
    )
    return f"{len(wrong)} of {found.size} elements differ; {example}"


@dataclass(frozen=True)
class Target:
    """One of Downhaul's targets, or XLA."""

    name: str
    run: Callable[[Source], list[Array]]

    def fault(self, program: Program) -> Fault | None:
        try:
            found = self.run(write(program, twin=self.name == XLA))
        except Refused as refusal:
            return Fault(str(refusal).strip())
        problems = {
            index: text
            for index, pair in enumerate(zip(program.results, found, strict=True))
            if (text := mismatch(*pair))
        }
        description = "\n".join(f"result {index}: {text}" for index, text in problems.items())
        return Fault(description, [program.results[index] for index in problems]) if problems else None
