"""Runs random StableHLO programs on Downhaul's targets and on XLA, and shrinks those that go wrong."""

import argparse
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from .batch import Judge, Tally
from .compare import XLA
from .downhaul import TARGET_FLAGS
from .generate import COVERING_SEEDS
from .xla import Xla

ROOT = Path(__file__).resolve().parents[2]
BATCH = 25
# XLA flushes subnormal numbers, and some of its functions are less exact. More than this means a wrong reference.
MOST_DISPUTED = 0.1


def supported_ops() -> set[str]:
    sections = re.split(r"^## ", (ROOT / "docs/ops.md").read_text(), flags=re.MULTILINE)
    tables = [section.split(maxsplit=1) for section in sections if section.startswith(("stablehlo", "chlo"))]
    return {f"{dialect}.{op}" for dialect, table in tables for op in re.findall(r"^\| `(\w+)`", table, re.MULTILINE)}


def complaints(tally: Tally, seeds: range) -> list[str]:
    counts, missed = tally.counts, sorted(supported_ops() - set(tally.ops))
    is_long = len(seeds) >= len(COVERING_SEEDS)
    checks = [
        (tally.reports, f"{len(tally.reports)} programs went wrong"),
        (counts["compared"] == counts["disputed"], "no value was compared with XLA's"),
        (
            is_long and seeds.start == 0 and missed,
            f"these supported ops were never compared with XLA: {', '.join(missed)}",
        ),
        (
            is_long and counts["disputed programs"] > MOST_DISPUTED * counts["programs"],
            f"XLA disputes too many programs; see them with --target {XLA}",
        ),
    ]
    return [complaint for applies, complaint in checks if applies]


def summary(tally: Tally, targets: list[str]) -> str:
    counts, seconds = tally.counts, sum(os.times()[:4])
    return (
        f"{counts['programs']} programs with {counts['steps']} ops of {len(tally.ops)} kinds, on {', '.join(targets)}, "
        f"in {seconds:.0f} seconds of processor time.\n"
        f"{counts['compared']} values were compared on each, {counts['exact']} of them bit for bit; "
        f"{counts['open']} more were open.\n"
        f"XLA was outside the bounds at {counts['disputed']} of them, in {counts['disputed programs']} programs."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("--downhaul", type=Path, default=ROOT / "target/release/downhaul", help="the binary to judge")
    parser.add_argument("--seed", type=int, default=0, help="the first seed; each seed is one program")
    parser.add_argument("--count", type=int, default=20_000, help="how many programs")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many programs to compile at once")
    parser.add_argument(
        "--target", action="append", choices=[*TARGET_FLAGS, XLA], help="only this one; can be repeated"
    )
    parser.add_argument("--faults", type=Path, default=ROOT / "target/fuzz", help="where to save shrunk programs")
    arguments = parser.parse_args()
    if not arguments.downhaul.is_file():
        parser.error(f"{arguments.downhaul} does not exist; build it, or name another with --downhaul")
    if arguments.seed < 0 or arguments.jobs < 1:
        parser.error("--seed must be at least 0, and --jobs at least 1")

    targets, seeds = arguments.target or list(TARGET_FLAGS), range(arguments.seed, arguments.seed + arguments.count)
    total = Tally()
    with closing(Xla(arguments.jobs)) as xla, ThreadPoolExecutor(arguments.jobs) as pool:
        judge = Judge(arguments.downhaul.resolve(), targets, arguments.faults.resolve(), xla)
        for tally in pool.map(judge, (seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH))):
            total.add(tally)
            print(*tally.reports, sep="\n", end="\n" if tally.reports else "", flush=True)
            if total.counts["programs"] % 1000 == 0:
                print(f"{total.counts['programs']} of {len(seeds)} programs", file=sys.stderr)
    print(summary(total, targets))
    sys.exit("\n".join(f"error: {complaint}" for complaint in complaints(total, seeds)) or None)


if __name__ == "__main__":
    main()
