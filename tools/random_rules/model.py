"""What expressions mean, on the one input that every pass is run on."""

import math
import operator
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

# What an expression gives: a number, a string, a `Type`, a `Value`, a list or a function.
Content: TypeAlias = Any
# The `t.step` ops in order, each with its note, operands and type, and the roots that remain.
Outcome = tuple[list[tuple[str, list[str], str]], list[str]]


class Undecided(Exception):
    """The language leaves open whether the rule matches, since it may skip what nothing uses, or the model does."""


@dataclass(frozen=True)
class Type:
    element: str
    shape: tuple[int, ...] | None = None

    def __str__(self) -> str:
        if self.shape is None:
            return self.element
        return f"tensor<{'x'.join([*map(str, self.shape), self.element])}>"


@dataclass(frozen=True)
class Value:
    name: str
    type: Type


ARGUMENTS = [Value("%arg0", Type("f32", (2, 3))), Value("%arg1", Type("i32")), Value("%arg2", Type("index"))]
STEP = re.compile(r'(%\w+) = "t.step"\((.*?)\) <?\{v = (.*?)\}>? : .* -> (.*)')
ROOTS = ["t.first", "t.second", "t.third"]
INPUT = "func.func @f(%a: tensor<2x3xf32>, %b: i32, %c: index) {{ {} return }}".format(
    " ".join(
        f'"{root}"(%a, %b, %c) {{n = 3, xs = array<i64: 2, 0, 1>, none = array<i64>, s = "hi"}}'
        " : (tensor<2x3xf32>, i32, index) -> ()"
        for root in ROOTS
    )
)


def need(condition: bool) -> None:
    if not condition:
        raise Undecided


def on_ints(symbol: str, a: int, b: int) -> int:
    if symbol in ("<<", ">>"):
        need(0 <= b < 64)
        return a >> b if symbol == ">>" else ((a << b) + 2**63) % 2**64 - 2**63
    if symbol in "/%":
        need(b != 0)
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        need(quotient < 2**63)
        return quotient if symbol == "/" else a - quotient * b
    result: int = OPERATORS[symbol](a, b)
    need(-(2**63) <= result < 2**63)
    return result


def on_floats(symbol: str, a: float, b: float) -> float:
    need(b != 0 or symbol not in "/%")
    result = math.fmod(a, b) if symbol == "%" else OPERATORS[symbol](a, b)
    need(math.isfinite(result) and (result != 0 or math.copysign(1, result) > 0))
    return result


OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def at(items: list[Any], index: int) -> Content:
    need(0 <= index < len(items))
    return items[index]


def spelt(content: Content) -> str:
    """As `steps` reads the attribute that holds it."""
    match content:
        case bool():
            return str(content).lower()
        case float():
            return f"{content:.4e}"
        case str():
            return f'"{content}"'
        case list():
            return f"[{', '.join(map(spelt, content))}]"
    return str(content)


def steps(printed: str) -> Outcome:
    found: list[tuple[str, list[str], str]] = []
    names: dict[str, str] = {}
    for name, operands, note, type_ in STEP.findall(printed):
        note = re.sub(r"-?\d+\.\d+([eE][-+]\d+)?|0x[0-9A-F]{16}", lambda number: spelt(_float(number[0])), note)
        operands = [names.get(operand, operand) for operand in operands.split(", ") if operand]
        names[name] = f"#{len(found)}"
        found.append((re.sub(" : [if]64", "", note), operands, type_))
    return found, [root for root in ROOTS if root in printed]


def _float(text: str) -> float:
    return float(struct.unpack(">d", bytes.fromhex(text[2:]))[0] if text.startswith("0x") else text)


def shape(type_: Type) -> list[int]:
    if type_.shape is None:
        raise Undecided
    return list(type_.shape)


def position(item: Content, items: list[Any]) -> int:
    need(item in items)
    return items.index(item)
