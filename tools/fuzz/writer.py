"""Writes a program as StableHLO text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .bounds import Ball
from .elements import COMPLEX, FLOATS, I32, Array, Element
from .program import Program, Step, Tensor

# MLIR prints a constant with more elements as one hexadecimal string.
LONGEST_LIST = 100


@dataclass(frozen=True)
class Source:
    text: str
    inputs: list[Array]
    results: int


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def tensor_type(element: Element, sizes: Iterable[object] = ()) -> str:
    return f"tensor<{''.join(f'{size}x' for size in sizes)}{element.name}>"


def literal(element: Element, values: Array) -> str:
    if values.ndim:
        return f"[{listed(literal(element, np.asarray(row)) for row in values)}]"
    if element in COMPLEX:
        return f"({literal(element.real, values.real)}, {literal(element.real, values.imag)})"
    if element not in FLOATS:
        return str(values).lower()
    if np.isfinite(values):
        return np.format_float_scientific(float(values), trim="0")
    return f"0x{int(element.stored(values).view(f'u{element.dtype.itemsize}')):X}"


def dense(value: Ball) -> str:
    element, values = value.element, value.center
    data = element.stored(values).tobytes()
    if not values.size:
        text = ""
    elif data == data[: element.dtype.itemsize] * values.size:
        text = literal(element, np.asarray(values.flat[0]))
    else:
        text = f'"0x{data.hex().upper()}"' if values.size > LONGEST_LIST else literal(element, values)
    return f"dense<{text}> : {tensor_type(element, values.shape)}"


class Writer:
    """The twin of a program is for XLA. It has static shapes, arguments for constants, and no op that XLA lacks."""

    def __init__(self, twin: bool) -> None:
        self.twin = twin
        self.names: dict[Tensor, str] = {}
        self.arguments: list[Tensor] = []
        self.lines: list[str] = []
        self.functions: list[str] = []

    def is_dynamic(self, x: Tensor) -> bool:
        return not self.twin and bool(x.dynamic.intersection(x.shape))

    def type(self, x: Tensor) -> str:
        return tensor_type(x.element, ("?" if size in x.dynamic and not self.twin else size for size in x.shape))

    def uses(self, tensors: Iterable[Tensor]) -> str:
        return listed(self.names[x] for x in tensors)

    def types(self, tensors: Iterable[Tensor]) -> str:
        return listed(map(self.type, tensors))

    def signature(self, operands: Iterable[Tensor], results: Sequence[Tensor]) -> str:
        return f"({self.types(operands)}) -> " + (
            self.types(results) if len(results) == 1 else f"({self.types(results)})"
        )

    def text(self, name: str, operands: Sequence[Tensor], results: Sequence[Tensor], attributes: str = "") -> str:
        """The syntax of most ops."""
        return f"{name} {self.uses(operands)}{attributes} : {self.signature(operands, results)}"

    def plain(self, name: str, step: Step, attributes: str = "", more: Sequence[Tensor] = ()) -> str:
        """`more` are further operands."""
        return self.text(name, [*step.operands, *more], step.results, attributes)

    def define(self, results: Sequence[Tensor], text: str) -> Tensor:
        name = f"%{len(self.lines)}"
        for index, x in enumerate(results):
            self.names[x] = name if len(results) == 1 else f"{name}#{index}"
        self.lines.append(f"{name if len(results) == 1 else f'{name}:{len(results)}'} = {text}")
        return results[0]

    def constant(self, x: Tensor) -> Tensor:
        return self.define([x], f"stablehlo.constant {dense(x.value)}")

    def argument(self, x: Tensor) -> Tensor:
        self.names[x] = f"%arg{len(self.arguments)}"
        self.arguments.append(x)
        return x

    def derived(self, name: str, operands: Sequence[Tensor], value: Ball, attributes: str = "") -> Tensor:
        """Writes an op that is no step of the program."""
        x = Tensor(value)
        return self.define([x], self.text(name, operands, [x], attributes))

    def indices(self, values: Sequence[int], element: Element, at_run_time: bool) -> Tensor:
        x = Tensor(Ball.exact(element, np.array(values, np.int64)))
        return self.argument(x) if at_run_time else self.constant(x)

    def shape_of(self, x: Tensor) -> Tensor:
        """The shape as an operand. As in JAX's exports, a dynamic size is that of an argument."""
        if not self.is_dynamic(x):
            return self.indices(x.shape, I32, False)
        sizes = []
        for size in x.shape:
            owners = [a for a in self.arguments if size in a.shape and size in a.dynamic & x.dynamic]
            if owners:
                dimension = f", dim = {owners[-1].shape.index(size)}"
                scalar = Ball.exact(I32, np.array(size))
                read = self.derived("stablehlo.get_dimension_size", owners[-1:], scalar, dimension)
                sizes.append(self.derived("stablehlo.reshape", [read], Ball.exact(I32, np.array([size]))))
            else:
                sizes.append(self.indices([size], I32, size in x.dynamic))
        return self.derived("stablehlo.concatenate", sizes, Ball.exact(I32, np.array(x.shape)), ", dim = 0")

    def call(self, step: Step, text: str) -> str:
        """Moves the text of a step into a function, as JAX does with `where` and the like."""
        operands, name = list(dict.fromkeys(step.operands)), f"@callee{len(self.functions)}"
        for index, x in enumerate(operands):
            text = re.sub(re.escape(self.names[x]) + r"\b", f"%in{index}", text)
        parameters, result = listed(f"%in{i}: {self.type(x)}" for i, x in enumerate(operands)), self.type(step.result)
        body = f"  %out = {text}\n  return %out : {result}"
        self.functions.append(f"func.func private {name}({parameters}) -> {result} {{\n{body}\n}}\n")
        return f"func.call {name}({self.uses(operands)}) : {self.signature(operands, step.results)}"


def write(program: Program, twin: bool = False) -> Source:
    writer = Writer(twin)

    def introduce(tensors: Iterable[Tensor]) -> None:
        for x in tensors:
            if x not in writer.names:
                (writer.constant if x in program.constants and not twin else writer.argument)(x)

    for step in program.steps:
        introduce(step.operands)
        writer.define(step.results, step.op.write(writer, step))
    introduce(program.results)
    parameters = listed(f"{writer.names[x]}: {writer.type(x)}" for x in writer.arguments)
    results = writer.types(program.results)
    body = "".join(f"  {line}\n" for line in [*writer.lines, f"return {writer.uses(program.results)} : {results}"])
    text = f"func.func @main({parameters}) -> ({results}) {{\n{body}}}\n" + "".join(writer.functions)
    return Source(text, [x.element.stored(x.value.center) for x in writer.arguments], len(program.results))
