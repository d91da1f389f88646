#!/usr/bin/env python3
"""Times downhaul beside its peers in one run. benches/run sets up what this needs."""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
DOWNHAUL = os.environ.get("DOWNHAUL", ROOT / "target/release/downhaul")
MLIR_OPT = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22"), "bin/mlir-opt")
ROUNDS = 5
CALLS = 50


def run(*command: object) -> str:
    """The command's standard error."""
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stderr


def stage(name: str, *arguments: object) -> float:
    lines = run(DOWNHAUL, *arguments, "--timing").splitlines()
    return float(dict(line.split("\t") for line in lines)[name])


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def side_by_side(label: str, peer: str, theirs: Callable[[], float], ours: Callable[[], float]) -> None:
    """Alternates the two, so that a busy moment of the machine hits both."""
    pairs = [(theirs(), ours()) for _ in range(ROUNDS)]
    their_time, our_time = (statistics.median(column) * 1e3 for column in zip(*pairs, strict=True))
    ratio = statistics.median(a / b for a, b in pairs)
    print(f"{label:44}{peer:>9} {their_time:8.2f} ms   downhaul {our_time:8.2f} ms   {ratio:5.2f}x as fast")


def rewrite(scratch: Path) -> None:
    """200,000 minimumf and maximumf ops in functions of 100, on one thread."""
    steps = "".join(f"  %{i + 2} = arith.{('max', 'min')[i % 2]}imumf %{i}, %{i + 1} : f32\n" for i in range(100))
    source = scratch / "rewrite.mlir"
    source.write_text(
        "".join(f"func.func @f{n}(%0: f32, %1: f32) -> f32 {{\n{steps}  return %101 : f32\n}}\n" for n in range(2000))
    )

    def theirs() -> float:
        flags = ["--mlir-disable-threading", "--verify-each=false", "--mlir-timing", "--arith-expand"]
        return float(re.findall(r"([\d.]+) \(.*ArithExpand", run(MLIR_OPT, source, "-o", os.devnull, *flags))[0])

    flag = "--arith-expand=ignore-signed-zeros"
    side_by_side(
        flag, "mlir-opt", theirs, lambda: stage("arith-expand", "opt", source, flag, "--threads=1", "-o", os.devnull)
    )


def kernel(scratch: Path, name: str, function: Callable[[jax.Array], jax.Array]) -> None:
    values = np.random.default_rng(0).standard_normal(4_000_000, np.float32)
    source, given, result = scratch / "kernel.mlir", scratch / "x.npy", scratch / "y.npy"
    lowered, on_device = jax.jit(function).lower(values), jax.device_put(values)
    source.write_text(lowered.as_text())
    np.save(given, values)
    compiled = lowered.compile()
    side_by_side(
        f"{name}, 4 million f32",
        "JAX",
        lambda: min(seconds(lambda: compiled(on_device).block_until_ready()) for _ in range(CALLS)),
        lambda: stage("execute", "run", source, "--input", given, "--output", result, "--repeat", CALLS),
    )
    np.testing.assert_allclose(np.load(result), compiled(on_device), rtol=1e-5, atol=2e-6)


def kernels(scratch: Path) -> None:
    """The fastest of 50 calls, on all cores."""
    kernel(scratch, "tanh", jax.numpy.tanh)
    kernel(scratch, "GELU", jax.nn.gelu)


PARTS = {"rewrite": rewrite, "kernels": kernels}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="only this part")
    chosen = parser.parse_args().part
    with tempfile.TemporaryDirectory() as scratch:
        for name in [chosen] if chosen else PARTS:
            PARTS[name](Path(scratch))


if __name__ == "__main__":
    main()
