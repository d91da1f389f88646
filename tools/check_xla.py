#!/usr/bin/env python3
"""Checks that XLA, through jaxlib, accepts the StableHLO, MHLO and HLO that Downhaul prints, and gets the same values.

Each program is run by `downhaul run`, and then by XLA in each of the forms that Downhaul can give it.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax._src.interpreters.mlir import make_ir_context
from jax.extend.backend import get_backend
from jaxlib import _hlo, _jax  # type: ignore[attr-defined]
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import mhlo
from numpy.typing import NDArray

Array = NDArray[Any]
ROOT = Path(__file__).resolve().parent.parent
SIZE = 256
TYPES: dict[str, Any] = {"f32": np.float32, "f64": np.float64}
TYPES |= {"complex<f32>": np.complex64, "complex<f64>": np.complex128}
# How far the two may differ, in units of the type's epsilon. XLA's own log1p and atan2 are off by a few.
TOLERANCE = 64
INEXACT_OPS = {"acos": (-1, 1), "acosh": (1, 9), "asin": (-1, 1), "asinh": (-9, 9), "atan": (-9, 9), "atanh": (-1, 1)}
INEXACT_OPS |= {"cosh": (-9, 9), "sinh": (-9, 9), "square": (-9, 9), "tan": (-1, 1)}
REAL_OPS = {"bessel_i1e": (-20, 20), "digamma": (-9, 20), "erf": (-4, 4), "erf_inv": (-1, 1), "erfc": (-4, 8)}
REAL_OPS |= {"lgamma": (-9, 20)}
PRESERVE = "--stablehlo-ext-chlo-preserve-high-level-ops=use-custom-call-encoding="


@dataclass(frozen=True)
class Case:
    name: str
    program: str
    inputs: list[Array]
    results: int = 1


def function_case(op: str, element: str, interval: tuple[int, int], random: np.random.Generator) -> Case:
    ty = f"tensor<{SIZE}x{element}>"
    real, imaginary = random.uniform(*interval, (2, SIZE))
    values = real + 1j * imaginary if element.startswith("complex") else real
    program = f"func.func @main(%x: {ty}) -> {ty} {{\n %y = chlo.{op} %x : {ty} -> {ty}\n return %y : {ty}\n}}"
    return Case(f"{op} {element}", program, [values.astype(TYPES[element])])


def cases() -> Iterator[Case]:
    random = np.random.default_rng(0)
    for element in TYPES:
        for op, interval in (INEXACT_OPS if element.startswith("complex") else INEXACT_OPS | REAL_OPS).items():
            yield function_case(op, element, interval, random)
    matrix, row = (random.normal(size=shape).astype(np.float32) for shape in [(2, 3), (1, 3)])
    yield Case("constants", (ROOT / "tests/passes/xla_export.mlir").read_text(), [matrix, row, np.array(True)], 4)
    yield Case("every instruction", (ROOT / "tests/passes/xla_instructions.mlir").read_text(), [matrix], 3)


def downhaul(binary: Path, program: str, command: str, *flags: str) -> str:
    done = subprocess.run([binary, command, "-", *flags], input=program, text=True, capture_output=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def run_downhaul(binary: Path, program: str, inputs: list[Array], results: int = 1) -> list[Array]:
    with tempfile.TemporaryDirectory() as scratch:
        for index, values in enumerate(inputs):
            np.save(f"{scratch}/in{index}.npy", values)
        flags = [f"--input={scratch}/in{index}.npy" for index in range(len(inputs))]
        outputs = [f"{scratch}/out{index}.npy" for index in range(results)]
        downhaul(binary, program, "run", *flags, *(f"--output={output}" for output in outputs))
        return [np.load(output) for output in outputs]


def run_xla(module: str | bytes, inputs: list[Array]) -> list[Array]:
    backend: Any = get_backend("cpu")
    executable = backend.compile_and_load(module, backend.devices()[:1])
    with jax.enable_x64(True):
        return [np.asarray(result) for result in executable.execute([jax.device_put(values) for values in inputs])]


def from_hlo(text: str) -> bytes:
    """XLA's CPU back end lacks sinh and its like. As custom calls they get XLA's own decompositions."""
    proto = _hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()
    return bytes(_jax.mlir.mhlo_to_stablehlo(_jax.mlir.hlo_to_stablehlo(proto)))


def forms(binary: Path, program: str) -> dict[str, Callable[[], str | bytes]]:
    def opt(*passes: str) -> str:
        return downhaul(binary, program, "opt", *passes)

    return {
        "StableHLO": lambda: opt("--chlo-legalize-to-stablehlo", "--hlo-legalize-to-stablehlo"),
        "MHLO": lambda: _jax.mlir.mhlo_to_stablehlo(opt("--chlo-legalize-to-hlo").encode()),
        "composites": lambda: opt(PRESERVE + "false", "--chlo-legalize-to-stablehlo", "--hlo-legalize-to-stablehlo"),
        "custom calls": lambda: opt(PRESERVE + "true", "--chlo-legalize-to-stablehlo", "--hlo-legalize-to-stablehlo"),
        "HLO": lambda: from_hlo(downhaul(binary, program, "compile", "--emit=hlo")),
    }


def compare(found: Array, wanted: Array) -> None:
    if np.issubdtype(wanted.dtype, np.inexact):
        bound = TOLERANCE * float(np.finfo(wanted.dtype).eps)
        np.testing.assert_allclose(found, wanted, rtol=bound, atol=bound, strict=True)
    else:
        np.testing.assert_array_equal(found, wanted, strict=True)


def value_checks(binary: Path) -> Iterator[tuple[str, Callable[[], None]]]:
    for case in cases():
        for form, module in forms(binary, case.program).items():

            def check(case: Case = case, module: Callable[[], str | bytes] = module) -> None:
                wanted = run_downhaul(binary, case.program, case.inputs, case.results)
                for pair in zip(run_xla(module(), case.inputs), wanted, strict=True):
                    compare(*pair)

            yield f"{case.name}, as {form}", check


def syntax_checks(binary: Path) -> Iterator[tuple[str, Callable[[], None]]]:
    """Programs that Downhaul does not run are only parsed and verified."""
    for file, flags in [
        ("xla_attributes", [PRESERVE + "false"]),
        ("xla_attributes", [PRESERVE + "true"]),
        ("xla_attributes", ["--chlo-legalize-to-high-level-mhlo=preset=gpu"]),
        ("xla_dialects", []),
        ("xla_dialects", ["--stablehlo-legalize-to-hlo"]),
    ]:

        def check(file: str = file, flags: list[str] = flags) -> None:
            text = downhaul(binary, (ROOT / f"tests/passes/{file}.mlir").read_text(), "opt", *flags)
            with make_ir_context() as context:
                mhlo.register_mhlo_dialect(context)
                ir.Module.parse(text)

        yield " ".join([file, *flags]), check


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--downhaul", type=Path, default=ROOT / "target/release/downhaul")
    parser.add_argument("filter", nargs="?", default="", help="run only the checks whose name contains this")
    arguments = parser.parse_args()
    everything = [*value_checks(arguments.downhaul), *syntax_checks(arguments.downhaul)]
    checks = [(name, check) for name, check in everything if arguments.filter in name]
    failures = 0
    for name, check in checks:
        try:
            check()
        except (AssertionError, RuntimeError, ir.MLIRError) as problem:
            failures += 1
            print(f"FAIL {name}: {problem}")
    print(f"{len(checks) - failures} passed, {failures} failed")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
