#!/usr/bin/env python3
"""Times GPU kernels as a share of device-to-device copy bandwidth, beside JAX. It needs JAX for that GPU."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

DOWNHAUL = os.environ.get("DOWNHAUL", Path(__file__).resolve().parent.parent / "target/release/downhaul")
COLUMNS = 4000

Function = Callable[[jax.Array], jax.Array]
FUNCTIONS: dict[str, Function] = {"tanh": jnp.tanh, "sinh": jnp.sinh, "GELU": jax.nn.gelu, "softmax": jax.nn.softmax}
# How far the two compilers' results may differ. They round bf16 after different ops.
TOLERANCES = {"float32": 1e-5, "bfloat16": 4e-2}


def time_jax(function: Function, values: jax.Array, calls: int) -> float:
    """The fastest call, from the launch to the end of the kernels."""
    compiled = jax.jit(function).lower(values).compile()

    def call() -> float:
        start = time.perf_counter()
        compiled(values).block_until_ready()
        return time.perf_counter() - start

    return min(call() for _ in range(calls + 1))


def time_downhaul(function: Function, values: jax.Array, calls: int, flags: list[str]) -> float:
    """As `time_jax`. Also checks the result against JAX's."""
    with tempfile.TemporaryDirectory() as scratch:
        given, result = Path(scratch, "x.npy"), Path(scratch, "y.npy")
        np.save(given, np.asarray(values))
        command = [str(DOWNHAUL), "run", "-", *flags, f"--input={given}", f"--output={result}", f"--repeat={calls}"]
        program = jax.jit(function).lower(values).as_text()
        done = subprocess.run([*command, "--timing"], input=program, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        found = np.load(result).view(values.dtype).astype(np.float32)
    tolerance = TOLERANCES[values.dtype.name]
    wanted = np.asarray(jax.jit(function)(values), np.float32)
    np.testing.assert_allclose(found, wanted, rtol=tolerance, atol=tolerance * float(np.abs(wanted).mean()))
    return float(dict(line.split("\t") for line in done.stderr.splitlines())["execute"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=["nvvm", "rocm"], default="nvvm")
    parser.add_argument("--chip", help="as for downhaul")
    parser.add_argument("--rows", type=int, default=16_000, help=f"of {COLUMNS} values each")
    parser.add_argument("--calls", type=int, default=50)
    parser.add_argument("--simulate", action="store_true", help="tries the script without a GPU; no time counts")
    options = parser.parse_args()
    flags = [f"--target={options.target}"]
    flags += [f"--chip={options.chip}"] if options.chip else []
    flags += ["--simulate"] if options.simulate else []

    # By default JAX takes most of the GPU's memory, and downhaul runs beside it.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    device = jax.devices()[0]
    if device.platform == "cpu" and not options.simulate:
        sys.exit("JAX sees no GPU; install jax[cuda12] or JAX for ROCm")
    print(f"{options.rows * COLUMNS:,} values on {device.device_kind}, the fastest of {options.calls} calls")
    normal = np.random.default_rng(0).standard_normal((options.rows, COLUMNS), np.float32)
    for dtype in TOLERANCES:
        values = jnp.asarray(normal, dtype)
        copy = time_jax(jnp.copy, values, options.calls)
        print(f"{dtype:9}{'copy':8}{copy * 1e3:9.3f} ms {2 * values.nbytes / copy / 1e9:8.1f} GB/s")
        for name, function in FUNCTIONS.items():
            ours = time_downhaul(function, values, options.calls, flags)
            theirs = time_jax(function, values, options.calls)
            print(f"{dtype:9}{name:8}{ours * 1e3:9.3f} ms {copy / ours:8.0%} of copy   JAX {copy / theirs:5.0%}")


if __name__ == "__main__":
    main()
