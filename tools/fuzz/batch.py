"""Judges the programs of some seeds. They run as one program, which is split only if it goes wrong."""

import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from .compare import XLA, Fault, Target
from .downhaul import TARGET_FLAGS, Refused, run_downhaul, save
from .elements import Array
from .generate import generate
from .program import Program, joined
from .shrink import shrink
from .writer import write
from .xla import Xla, is_valid


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    # For each op, the programs that have it and of which XLA confirmed every value that was compared.
    ops: Counter[str] = field(default_factory=Counter)
    reports: list[str] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.counts += other.counts
        self.ops += other.ops
        self.reports += other.reports


def tally_of(program: Program, found: Sequence[Array] | None) -> Tally:
    """`found` are XLA's results, if it ran the program."""
    counts = Counter(programs=1, steps=len(program.steps))
    for index, result in enumerate(program.results):
        value = result.value
        confirmed = value.contains(result.element.held(found[index])) if found else ~value.known
        counts["open"] += int((~value.known).sum())
        counts["compared"] += int(value.known.sum())
        counts["exact"] += int((value.radius == 0).sum())
        counts["disputed"] += int((~confirmed).sum())
    counts["disputed programs"] = int(counts["disputed"] > 0)
    is_witness = counts["compared"] and not counts["disputed"]
    ops = re.findall(r"\b(?:stablehlo|chlo)\.\w+", write(program).text) if is_witness else []
    return Tally(counts, Counter(set(ops)))


def consult_xla(xla: Xla, programs: dict[int, Program]) -> Iterator[Tally]:
    try:
        found = iter(xla.run(write(joined(list(programs.values())), twin=True)))
    except Refused as refusal:
        for seed, program in programs.items():
            if len(programs) > 1:
                yield from consult_xla(xla, {seed: program})
            else:
                print(f"note: XLA has no result for seed {seed}: {refusal}", file=sys.stderr)
                yield tally_of(program, None)
    else:
        yield from (tally_of(program, [next(found) for _ in program.results]) for program in programs.values())


def isolate(programs: dict[int, Program], target: Target) -> Iterator[tuple[list[int], Program, Fault]]:
    """Gives the least groups of seeds that go wrong. That is one seed, unless a fault needs company."""
    whole = joined(list(programs.values()))
    if not (fault := target.fault(whole)):
        return
    seeds, isolated = list(programs), False
    if len(seeds) > 1:
        suspects = [[seed] for seed in seeds if set(programs[seed].results).intersection(fault.wrong)]
        for group in suspects or [seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :]]:
            for failure in isolate({seed: programs[seed] for seed in group}, target):
                isolated = True
                yield failure
    if not isolated:
        yield seeds, whole, fault


def report(name: str, program: Program, fault: Fault, target: Target, binary: Path, folder: Path) -> str:
    """Saves the program with its inputs and right results, and says how to run it."""
    source = write(program)
    folder.mkdir(parents=True, exist_ok=True)
    command = shlex.join([str(binary), "run", *save(source, folder), *TARGET_FLAGS.get(target.name, [])])
    for index, result in enumerate(program.results):
        np.save(folder / f"expected{index}.npy", result.element.stored(result.value.center))
    inputs = [
        f"%arg{index} = {np.array2string(values, threshold=16, floatmode='unique')}"
        for index, values in enumerate(source.inputs)
    ]
    verdict = "" if is_valid(source) else ", which the generator wrote wrongly"
    lines = [f"FAULT on {target.name}, {name}{verdict}", fault.description, source.text.rstrip(), *inputs]
    return "\n".join([*lines, f"(cd {shlex.quote(str(folder))} && {command})\n"])


@dataclass(frozen=True)
class Judge:
    binary: Path
    targets: Sequence[str]
    folder: Path
    xla: Xla

    def target(self, name: str) -> Target:
        return Target(name, self.xla.run if name == XLA else partial(run_downhaul, self.binary, name))

    def __call__(self, seeds: range) -> Tally:
        with np.errstate(all="ignore"):
            programs = {seed: generate(seed) for seed in seeds}
            tally = Tally()
            for each in consult_xla(self.xla, programs):
                tally.add(each)
            for target in map(self.target, self.targets):
                for group, program, fault in isolate(programs, target):
                    name = f"seed {group[0]}" if len(group) == 1 else f"seeds {group[0]} to {group[-1]}"
                    folder = self.folder / f"{group[0]}-{target.name}"
                    tally.reports.append(report(name, *shrink(program, fault, target), target, self.binary, folder))
                    # The other targets would often only show the same fault again.
                    programs = {seed: program for seed, program in programs.items() if seed not in group}
                if not programs:
                    break
            return tally
