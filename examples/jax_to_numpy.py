#!/usr/bin/env python3
"""From a JAX function to results in NumPy. Run it with `scripts/python examples/jax_to_numpy.py [DOWNHAUL]`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import numpy as np


def layer(x: jax.Array, weights: jax.Array) -> jax.Array:
    return jax.nn.softmax(jax.nn.gelu(x @ weights))


def main() -> None:
    downhaul = sys.argv[1] if len(sys.argv) > 1 else "downhaul"
    random = np.random.default_rng(0)
    x, weights = random.standard_normal((4, 16), np.float32), random.standard_normal((16, 3), np.float32)

    with tempfile.TemporaryDirectory() as scratch:
        program, first, second, output = (Path(scratch, name) for name in ["f.mlir", "x.npy", "w.npy", "y.npy"])
        program.write_text(jax.jit(layer).lower(x, weights).as_text())
        np.save(first, x)
        np.save(second, weights)
        subprocess.run([downhaul, "run", program, "--input", first, second, "--output", output], check=True)
        result = np.load(output)

    np.testing.assert_allclose(result, jax.jit(layer)(x, weights), rtol=1e-4, atol=1e-6)
    print(result)


if __name__ == "__main__":
    main()
