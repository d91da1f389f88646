"""The kinds of the language: a name such as "int", `("list", kind)` or `("fn", parameters, results)`."""

from collections.abc import Sequence
from typing import Any

Kind = Any
NOTED = ["int", "bool", "float", "string", "type"]
MODELLED = NOTED + ["value"]
INTS = ("list", "int")


def listed(kind: Kind) -> Kind:
    return ("list", kind)


def is_list(kind: Kind) -> bool:
    return bool(kind[0] == "list")


def written(kind: Kind) -> str:
    match kind:
        case ("list", item):
            return f"[{written(item)}]"
        case ("fn", parameters, results):
            return f"fn({', '.join(map(written, parameters))}) -> {written_results(results)}"
    return str(kind)


def written_results(kinds: Sequence[Kind]) -> str:
    return written(kinds[0]) if len(kinds) == 1 else f"({', '.join(map(written, kinds))})"


def can_be_stated(kind: Kind) -> bool:
    return not (is_list(kind) and is_list(kind[1]))
