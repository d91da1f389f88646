"""Compiles a StableHLO file with XLA and calls it once on some .npy files, so that its peak memory can be measured."""

import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.extend.backend import get_backend


def main(source: str, *files: str) -> None:
    backend: Any = get_backend("cpu")
    # Each file's copy is gone before the next is read.
    inputs = [jax.device_put(np.load(file)).block_until_ready() for file in files]
    executable = backend.compile_and_load(Path(source).read_text(), backend.devices()[:1])
    for result in executable.execute(inputs):
        result.block_until_ready()


if __name__ == "__main__":
    main(*sys.argv[1:])
