"""Programs of each kind that users run, from one op to whole models, beside XLA on the CPU."""

import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from measure import DOWNHAUL, medians, run, table
from numpy.typing import NDArray
from programs import Arrays, Program, transformer, transformer_inputs

Case = tuple[Callable[..., Any], Arrays]
RANDOM = np.random.default_rng(0)
# A child's peak starts from its parent's size, so a small process stands in between.
PEAK = (
    "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
    "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss * 1024)"
)


def noise(*shape: int) -> NDArray[np.float32]:
    return RANDOM.standard_normal(shape, np.float32)


def filters(*shape: int) -> NDArray[np.float32]:
    return np.asarray(noise(*shape) / np.sqrt(np.prod(shape[:-1])), np.float32)


def convolution(images: jax.Array, weights: jax.Array) -> jax.Array:
    return lax.conv_general_dilated(images, weights, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))


def pool(images: jax.Array) -> jax.Array:
    return jnp.asarray(lax.reduce_window(images, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"))


def classifier(images: jax.Array, *weights: jax.Array) -> jax.Array:
    for layer in weights[:-1]:
        images = pool(jax.nn.relu(convolution(images, layer)))
    return images.mean((1, 2)) @ weights[-1]


def language_model(tokens: jax.Array, words: jax.Array, *weights: jax.Array) -> jax.Array:
    return transformer(words[tokens], *weights)[-1] @ words.T


def gradients(x: jax.Array, *weights: jax.Array) -> list[jax.Array]:
    return list(jax.grad(lambda weights: jnp.square(transformer(x, *weights)).mean())(weights))


def recurrence(inputs: jax.Array, from_input: jax.Array, from_state: jax.Array) -> jax.Array:
    def step(state: jax.Array, x: jax.Array) -> tuple[jax.Array, None]:
        gate, candidate = jnp.split(x @ from_input + state @ from_state, 2, axis=1)
        return state + jax.nn.sigmoid(gate) * (jnp.tanh(candidate) - state), None

    return lax.scan(step, jnp.zeros_like(inputs[0]), inputs)[0]


def large_models() -> dict[str, Case]:
    tokens = RANDOM.integers(0, 30000, 96, np.int32)
    return {
        "language model, 8 layers of width 640": (
            language_model,
            [tokens, filters(30000, 640), *transformer_inputs(8, 96, 640)[1:]],
        ),
        "gradients of 4 layers of width 512": (gradients, transformer_inputs(4, 320, 512)),
    }


def cases() -> dict[str, dict[str, Case]]:
    rows, chosen = noise(3000, 1500), RANDOM.integers(0, 400, 3000, np.int32)
    widths = [3, 48, 96, 192, 384]
    layers = [filters(3, 3, *pair) for pair in zip(widths, widths[1:], strict=False)]
    return {
        "memory": {
            "sum of squares": (lambda x: jnp.square(x).mean(), [rows]),
            "maxima of columns": (lambda x: x.max(0), [rows]),
            "argmin of rows": (lambda x: x.argmin(1), [rows]),
            "transpose": (jnp.transpose, [rows]),
            "pairwise distances": (lambda x: jnp.square(x[:, None] - x[None]).sum(-1), [noise(900, 48)]),
        },
        "products": {
            "700 × 900 × 1,100": (jnp.matmul, [noise(700, 900), filters(900, 1100)]),
            "with bias and ReLU": (lambda x, w: jax.nn.relu(x @ w.T + w[:, 0]), [noise(200, 640), filters(2560, 640)]),
            "one row": (jnp.matmul, [noise(1, 3000), filters(3000, 5000)]),
            "3 × 3 convolution": (convolution, [noise(2, 40, 40, 96), filters(3, 3, 96, 96)]),
        },
        "indexing": {
            "gather of rows": (lambda x, at: x[at], [rows, chosen]),
            "scatter-add of rows": (lambda x, at: jnp.zeros((400, 1500)).at[at].add(x), [rows, chosen]),
            "cumulative sum": (lambda x: x.cumsum(1), [rows]),
            "sort": (jnp.sort, [rows[:200]]),
            "pooling": (pool, [noise(4, 96, 96, 96)]),
            "real FFT": (jnp.fft.rfft, [rows]),
        },
        "models": {
            **large_models(),
            "convolutional network": (classifier, [noise(2, 128, 128, 3), *layers, filters(384, 100)]),
            "recurrent network": (recurrence, [noise(100, 24, 320), filters(320, 640), filters(320, 640)]),
        },
    }


def kinds(scratch: Path) -> str:
    lines = []
    for kind, programs in cases().items():
        ratios = []
        for name, case in programs.items():
            program = Program(scratch, *case)
            xla, ours = medians(program.xla_run, partial(program.ours, "execute"), rounds=3)
            compiling = medians(program.xla_compile, partial(program.ours, "compile"), rounds=3)
            ratios.append((xla / ours, compiling[1] / compiling[0]))
            times = [f"{xla * 1e3:.2f}", f"{ours * 1e3:.2f}", f"{xla / ours:.2f}×"]
            lines.append([name, *times, *(f"{time * 1e3:.0f}" for time in compiling), f"{ratios[-1][1]:.2f}×"])
        speed, compile_time = (f"**{statistics.geometric_mean(it):.2f}×**" for it in zip(*ratios, strict=True))
        lines.append([f"**{kind}, geometric mean**", "", "", speed, "", "", compile_time])
    running = ["XLA, ms", "Downhaul, ms", "as fast as XLA"]
    return table(["program", *running, "XLA compiles, ms", "Downhaul compiles, ms", "compile time"], lines)


def memory(scratch: Path) -> str:
    def peaks(program: Program) -> NDArray[np.float64]:
        xla = [sys.executable, Path(__file__).with_name("xla_once.py"), program.source, *program.files]
        commands = [xla, [DOWNHAUL, "run", program.source, *program.flags]]
        return np.array([int(run(sys.executable, "-c", PEAK, *command).output) / 1e6 for command in commands])

    idle, lines = peaks(Program(scratch, jnp.negative, [noise(1)])), []
    for name, case in large_models().items():
        program = Program(scratch, *case)
        sizes: Any = program.xla.memory_analysis()
        buffers = (sizes.argument_size_in_bytes + sizes.output_size_in_bytes + sizes.temp_size_in_bytes) / 1e6
        xla, ours = peaks(program) - idle
        lines.append([name, f"{buffers:.0f}", f"{xla:.0f}", f"{ours:.0f}", f"{ours / xla:.2f}×"])
    return table(["program", "XLA's buffers alone, MB", "XLA, MB", "Downhaul, MB", "memory"], lines)
