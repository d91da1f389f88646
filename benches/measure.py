"""What the benchmarks share: running commands, timing them, and tables."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOWNHAUL = os.environ.get("DOWNHAUL", ROOT / "target/release/downhaul")
MLIR_OPT = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22"), "bin/mlir-opt")
ROUNDS = 5


@dataclass
class Finished:
    output: str
    """Standard output and standard error."""
    seconds: float
    peak_bytes: int

    def stage(self, name: str) -> float:
        """One line of downhaul's --timing."""
        return float(dict(line.split("\t") for line in self.output.splitlines() if "\t" in line)[name])


def run(*command: object, folder: Path = ROOT) -> Finished:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if process.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} failed:\n{output}")
    return Finished(output, elapsed, usage.ru_maxrss * 1024)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def medians(*contenders: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """Takes turns, so that a busy moment of the machine hits all of them."""
    times = [[contender() for contender in contenders] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Markdown, with all columns but the first set to the right."""
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
