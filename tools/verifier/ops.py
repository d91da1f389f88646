"""One op with its types and attributes, read from seeds.txt and written as a module."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

DIALECTS = {"s": "stablehlo", "m": "mhlo", "c": "chlo"}


@dataclass
class Type:
    """A tensor, or any other type as its `element` alone. A size is a number, `?`, or `*` for an unknown rank."""

    element: str
    sizes: list[str] | None = None
    encoding: str = ""
    # The value, if it is the type of an operand that is a constant.
    constant: str = ""

    @staticmethod
    def read(text: str) -> "Type":
        if text.startswith(("!@", "tuple", "memref")):
            return Type(text)
        shape, encoding = text.split(", #", 1) if ", #" in text else (text, "")
        shape, _, constant = shape.partition("=")
        sizes = re.match(r"([\d?]+x)*", shape)
        assert sizes
        return Type(shape[sizes.end() :], sizes[0].split("x")[:-1], encoding and "#" + encoding, constant)

    def __str__(self) -> str:
        if self.sizes is None:
            return self.element
        return f"tensor<{'x'.join([*self.sizes, self.element])}{self.encoding and ', ' + self.encoding}>"


@dataclass
class Op:
    dialect: str
    name: str
    attributes: list[str]
    operands: list[Type]
    # What each region takes, and what it returns.
    regions: list[tuple[list[Type], list[Type]]]
    results: list[Type]
    # The type of the function that an attribute may refer to.
    callee: str = field(init=False)

    def __post_init__(self) -> None:
        self.callee = f"({joined(self.operands)}) -> ({joined(self.results)})"

    def lists(self) -> list[list[Type]]:
        return [self.operands, self.results, *(part for region in self.regions for part in region)]

    def types(self) -> list[Type]:
        return [ty for types in self.lists() for ty in types]

    def __str__(self) -> str:
        """A module on one line. The operands that are no constants, and what the regions return, are arguments."""
        arguments: list[str] = []
        lines: list[str] = []

        def value(ty: Type) -> str:
            name = f"%v{len(arguments) + len(lines)}"
            if ty.constant:
                lines.append(f"{name} = arith.constant dense<{ty.constant}> : {ty}")
            else:
                arguments.append(f"{name}: {ty}")
            return name

        def region(taken: list[Type], returned: list[Type]) -> str:
            parameters = ", ".join(f"%a{index}: {ty}" for index, ty in enumerate(taken))
            return f'{{^b({parameters}): "@.return"({", ".join(map(value, returned))}) : ({joined(returned)}) -> ()}}'

        operands = ", ".join(map(value, self.operands))
        regions = f" ({', '.join(region(*parts) for parts in self.regions)})" if self.regions else ""
        attributes = ", ".join(encoded(attribute, self.dialect) for attribute in self.attributes)
        types = f"({joined(self.operands)}) -> ({joined(self.results)})"
        lines.append(f'"@.{self.name}"({operands}){regions} {{{attributes}}} : {types}')
        callee = f" func.func private @callee{self.callee}" if "@callee" in attributes else ""
        text = f"func.func @f({', '.join(arguments)}) {{ {' '.join(lines)} func.return }}{callee}"
        # CHLO has no bounds and no tokens of its own.
        text = re.sub(r"@(?=\.(type_extensions|token))", self.dialect.replace("chlo", "stablehlo"), text)
        return re.sub(r"@(?=[.<])", self.dialect, text)


def joined(types: list[Type]) -> str:
    return ", ".join(map(str, types))


def encoded(attribute: str, dialect: str) -> str:
    def write(found: re.Match[str]) -> str:
        kind, text = found[1], found[2]
        items = json.loads(text)
        element = {"bools": "i1", "order": "index"}.get(kind, "i64")
        if kind in ("ints", "bools") and dialect != "mhlo":
            return f"array<{element}{': ' if items else ''}{text[1:-1]}>"
        sizes = [len(items), len(items[0])] if items and isinstance(items[0], list) else [len(items)]
        return f"dense<{text if all(sizes) else ''}> : tensor<{'x'.join(map(str, sizes))}x{element}>"

    return re.sub(r"\b(ints|bools|table|order)(\[(?:[^\[\]]|\[[^\[\]]*\])*\])", write, attribute)


def items_of(text: str) -> list[str]:
    return [item.strip() for item in text.split(";") if item.strip()]


def types_of(text: str) -> list[Type]:
    return [Type.read(item) for item in items_of(text)]


def seeds() -> list[Op]:
    ops = []
    for line in Path(__file__).with_name("seeds.txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        head, attributes, operands, regions, results = line.split("|")
        letters, *names = head.split()
        for letter in letters:
            for name in names:
                bodies = [region.split("=>") for region in regions.split("&") if region.strip()]
                parts = [(types_of(taken), types_of(returned)) for taken, returned in bodies]
                ops.append(
                    Op(DIALECTS[letter], name, items_of(attributes), types_of(operands), parts, types_of(results))
                )
    return ops
