"""JAX programs on the CPU, beside XLA and IREE."""

import statistics
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import iree.compiler
import iree.runtime
import jax
import jax.numpy as jnp
import numpy as np
from measure import DOWNHAUL, medians, run, seconds, table
from numpy.typing import NDArray

CALLS = 30
Arrays = Sequence[NDArray[Any]]


def fastest(call: Callable[[], object]) -> float:
    return min(seconds(call) for _ in range(CALLS))


class Program:
    """One function, compiled by XLA, and written out for the others."""

    def __init__(self, scratch: Path, function: Callable[..., Any], inputs: Arrays) -> None:
        self.function, self.inputs = function, inputs
        self.source = scratch / "program.mlir"
        lowered = jax.jit(function).lower(*inputs)
        self.source.write_text(lowered.as_text())
        self.xla, self.on_xla = lowered.compile(), [jax.device_put(array) for array in inputs]
        self.wanted = jax.tree.leaves(self.xla(*self.on_xla))
        self.results = [scratch / f"result{number}.npy" for number in range(len(self.wanted))]
        self.files = [scratch / f"{number}.npy" for number in range(len(inputs))]
        for file, array in zip(self.files, inputs, strict=True):
            np.save(file, array)
        self.flags = ["--input", *self.files, "--output", *self.results]

    def ours(self, stage: str) -> float:
        calls = CALLS if stage == "execute" else 1
        done = run(DOWNHAUL, "run", self.source, *self.flags, "--repeat", calls, "--timing")
        for result, wanted in zip(self.results, self.wanted, strict=True):
            np.testing.assert_allclose(np.load(result), wanted, rtol=1e-4, atol=1e-3)
        return done.stage(stage)

    def xla_run(self) -> float:
        return fastest(lambda: jax.block_until_ready(self.xla(*self.on_xla)))  # type: ignore[no-untyped-call]

    def xla_compile(self) -> float:
        jax.clear_caches()  # type: ignore[no-untyped-call]
        return seconds(jax.jit(self.function).lower(*self.inputs).compile)

    def iree_run(self) -> Callable[[], float]:
        flags = ["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3"]
        binary = iree.compiler.compile_file(str(self.source), target_backends=["llvm-cpu"], extra_args=flags)
        module: Any = iree.runtime.load_vm_flatbuffer(binary, driver="local-task")
        inputs = [iree.runtime.asdevicearray(module._context.config.device, array) for array in self.inputs]
        return lambda: fastest(lambda: module.main(*inputs))


def kernels(scratch: Path) -> str:
    rows = np.random.default_rng(0).standard_normal((4096, 1024), np.float32)
    functions: dict[str, Callable[..., jax.Array]] = {
        "tanh": jnp.tanh,
        "sinh": jnp.sinh,
        "GELU, tanh form": jax.nn.gelu,
        "GELU, erf form": partial(jax.nn.gelu, approximate=False),
        "softmax": jax.nn.softmax,
        "standardise": jax.nn.standardize,
    }

    def line(name: str, program: Program) -> tuple[list[str], list[float]]:
        xla, on_iree, ours = medians(program.xla_run, program.iree_run(), partial(program.ours, "execute"))
        xla_compile, our_compile = medians(program.xla_compile, partial(program.ours, "compile"))
        ratios = [xla / ours, min(xla, on_iree) / ours, our_compile / xla_compile]
        times = [f"{time * 1e3:.2f}" for time in (xla, on_iree, ours)]
        compile_times = [f"{time * 1e3:.0f}" for time in (xla_compile, our_compile)]
        return [name, *times, f"{ratios[0]:.2f}×", f"{ratios[1]:.2f}×", *compile_times, f"{ratios[2]:.2f}×"], ratios

    lines, ratios = zip(*(line(name, Program(scratch, f, [rows])) for name, f in functions.items()), strict=True)
    means = [f"**{statistics.geometric_mean(column):.2f}×**" for column in zip(*ratios, strict=True)]
    mean = ["**geometric mean**", "", "", "", means[0], means[1], "", "", means[2]]
    factors = [rows[:512, :512].copy(), rows[512:1024, :512].copy()]
    product, _ = line("512 × 512 product", Program(scratch, jnp.matmul, factors))
    running = ["XLA, ms", "IREE, ms", "Downhaul, ms", "as fast as XLA", "as fast as the better"]
    return table(
        ["program", *running, "XLA compiles, ms", "Downhaul compiles, ms", "compile time"], [*lines, mean, product]
    )


def transformer(x: jax.Array, *weights: jax.Array) -> jax.Array:
    """Pre-norm layers with four heads of causal attention. Each layer takes four weights."""
    length, width = x.shape
    for first in range(0, len(weights), 4):
        project, merge, up, down = weights[first : first + 4]
        q, k, v = (part.reshape(length, 4, -1) for part in jnp.split(jax.nn.standardize(x) @ project, 3, axis=1))
        scores = jnp.einsum("qhd,khd->hqk", q, k) / np.sqrt(width / 4).item()
        attention = jax.nn.softmax(jnp.where(jnp.tri(length, dtype=bool), scores, -1e9))
        x = x + jnp.einsum("hqk,khd->qhd", attention, v).reshape(length, width) @ merge
        x = x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down
    return x


def transformer_inputs(layers: int, length: int = 128, width: int = 256) -> Arrays:
    random = np.random.default_rng(0)
    shapes = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)] * layers
    weights = [random.standard_normal(shape, np.float32) / np.float32(2 * np.sqrt(shape[0])) for shape in shapes]
    return [random.standard_normal((length, width), np.float32), *weights]


def depth(scratch: Path) -> str:
    rows = []
    for layers in (3, 6, 12, 24):
        program = Program(scratch, transformer, transformer_inputs(layers))
        xla, ours = medians(program.xla_compile, partial(program.ours, "compile"), rounds=3)
        runs = medians(program.xla_run, partial(program.ours, "execute"), rounds=3)
        compiling = [f"{time * 1e3:.0f}" for time in (xla, ours, ours / layers)]
        rows.append([str(layers), *compiling, *(f"{time * 1e3:.1f}" for time in runs)])
    header = [
        "layers",
        "XLA compiles, ms",
        "Downhaul compiles, ms",
        "for each layer",
        "XLA runs, ms",
        "Downhaul runs, ms",
    ]
    return table(header, rows)
