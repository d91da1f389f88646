"""Random changes to an op. Some change one place, and some all alike, so that the op often stays valid."""

import copy
import re
from collections.abc import Callable
from random import Random
from typing import TypeVar

from .ops import Op, Type

Item = TypeVar("Item")

NUMBERS = "i1 i4 i8 i32 i64 ui8 ui32 f8E4M3FN f16 bf16 f32 f64 complex<f32> complex<f64>".split()
ODD_ELEMENTS = "index i7 i128 si32 ui1 tf32 f80 complex<f16> complex<i32> vector<2xf32>".split()
QUANTIZED = [
    f"!quant.uniform<{parameters}>"
    for parameters in [
        *("i8:f32, 0.5", "i8:f32, 0.5", "i8:f32, 2.0:3", "i8:f32, 0.5:3", "u8:f32, 0.5", "i8:f16, 0.5", "i32:f32, 0.5"),
        *("i8<-7:7>:f32, 0.5", "i8:f32, 0.5:300", "i3:f32, 0.5", "i8:f32:0, {0.5, 0.25}", "i8:f32:1, {0.5, 0.25}"),
        "i8:f32:1, {0.5, 0.25, 2.0:1}",
    ]
]
NO_TENSORS = ["f32", "!@.token", "tuple<tensor<f32>>", "tuple<f32>", "tuple<>", "memref<2xf32>", "vector<2xf32>"]
ODD_ATTRIBUTES = ["unit", "1", "1.5 : f64", '"x"', "[]", "[1]", "{}", "ints[0]", "table[[0, 1]]", "@callee"]
WORDS = [
    "FLOAT TOTALORDER SIGNED UNSIGNED NOTYPE",
    "FFT IFFT RFFT IRFFT",
    "DEFAULT HIGHEST",
    "HIGHEST TOLERANCE",
    "NORMAL UNIFORM",
    "ADJOINT TRANSPOSE_INVALID",
    "true false",
    "tf32 i32",
    "b f i o",
    "my.op op my. 1.op my.a$b.c",
]


def element(random: Random) -> str:
    return random.choice(random.choices([NUMBERS, ODD_ELEMENTS, QUANTIZED], [5, 1, 3])[0])


def tensors(op: Op) -> list[Type]:
    return [ty for ty in op.types() if ty.sizes is not None and not ty.constant]


def make_dynamic(ty: Type, dimension: int, bound: int | None) -> None:
    assert ty.sizes is not None
    written = re.search(r"(?:<|\[)([\d?, ]+)", ty.encoding)
    bounds = written[1].split(", ") if written else []
    bounds = bounds if len(bounds) == len(ty.sizes) else ["?"] * len(ty.sizes)
    ty.sizes[dimension], bounds[dimension] = "?", "?" if bound is None else str(bound)
    ty.encoding = f"#@.type_extensions<bounds = [{', '.join(bounds)}]>" if set(bounds) != {"?"} else ""


def change_element(op: Op, random: Random) -> None:
    random.choice(tensors(op)).element = element(random)


def change_all_elements(op: Op, random: Random) -> None:
    old, new = random.choice(tensors(op)).element, element(random)
    for ty in tensors(op):
        if ty.element == old:
            ty.element = new


def change_size(op: Op, random: Random) -> None:
    sizes = random.choice([ty.sizes for ty in tensors(op) if ty.sizes])
    dimension = random.randrange(len(sizes))
    size = int(sizes[dimension]) if sizes[dimension].isdigit() else 3
    sizes[dimension] = str(random.choice([0, 1, size + 1, max(size - 1, 0), 2 * size]))


def open_size(op: Op, random: Random) -> None:
    ty = random.choice([ty for ty in tensors(op) if ty.sizes])
    assert ty.sizes
    make_dynamic(ty, random.randrange(len(ty.sizes)), random.choice([None, None, 1, 2, 3, 4, 9]))


def change_all_sizes(op: Op, random: Random) -> None:
    old = random.choice([size for ty in tensors(op) for size in ty.sizes or [] if size.isdigit()])
    new, bound = random.choice(["?", "?", "0", "1"]), random.choice([None, int(old)])
    for ty in tensors(op):
        for dimension, size in enumerate(sizes := ty.sizes or []):
            if size == old and new == "?":
                make_dynamic(ty, dimension, bound)
            elif size == old:
                sizes[dimension] = new


def change_rank(op: Op, random: Random) -> None:
    ty = random.choice(tensors(op))
    sizes = [size for size in ty.sizes or [] if size != "*"]
    ty.sizes, ty.encoding = random.choice([sizes[1:], sizes[:-1], [*sizes, "1"], ["2", *sizes], [], ["*"]]), ""


def change_container(op: Op, random: Random) -> None:
    ty = random.choice(op.types())
    other = random.choice([Type(random.choice(NO_TENSORS)), Type("f32", ["2"])])
    ty.element, ty.sizes, ty.encoding, ty.constant = other.element, other.sizes, "", ""


def resize(items: list[Item], random: Random) -> None:
    """Drops an item, repeats one, or swaps two."""
    first, second = random.choice(range(len(items))), random.randrange(len(items))
    order = list(range(len(items)))
    order[first], order[second] = second, first
    order = random.choice([order, order[1:], [*order, first], []])
    items[:] = [copy.deepcopy(items[index]) for index in order]


def change_count(op: Op, random: Random) -> None:
    types = random.choice(op.lists())
    if types:
        resize(types, random)
    else:
        types.append(Type("f32", []))


def drop_region(op: Op, random: Random) -> None:
    op.regions.remove(random.choice(op.regions))


def substitute(text: str, pattern: str, random: Random, new: Callable[[str], str]) -> str:
    found = random.choice(list(re.finditer(pattern, text)))
    return text[: found.start()] + new(found[0]) + text[found.end() :]


def change_number_in(text: str, random: Random) -> str:
    def other(old: str) -> str:
        return str(random.choice([int(old) + 1, int(old) - 1, int(old) + 2, 0, -1, 9]))

    return substitute(text, r"(?<![\w.<-])-?\d+(?![\w.])", random, other)


def change_constant(op: Op, random: Random) -> None:
    ty = random.choice([ty for ty in op.operands if ty.constant])
    ty.constant = change_number_in(ty.constant, random) if random.random() < 0.7 else ""


def change_number(op: Op, random: Random) -> None:
    op.attributes = change_number_in(";".join(op.attributes), random).split(";")


def change_list(op: Op, random: Random) -> None:
    def other(old: str) -> str:
        items = re.findall(r"\[[^\]]*\]", old[1:]) or old[1:-1].split(", ")
        resize(items, random)
        return f"[{', '.join(items)}]"

    # The rows of a table stay as they are, since they must have one length.
    pattern = r"(?<=table)\[.*?\]\]|\[[^\[\]]+\]"
    op.attributes = substitute(";".join(op.attributes), pattern, random, other).split(";")


def change_word(op: Op, random: Random) -> None:
    def other(old: str) -> str:
        return random.choice([word for words in WORDS if old in words.split() for word in words.split()])

    pattern = "|".join(rf"(?<![\w.]){re.escape(word)}(?![\w.])" for words in WORDS for word in words.split())
    op.attributes = substitute(";".join(op.attributes), pattern, random, other).split(";")


def change_attribute(op: Op, random: Random) -> None:
    old = random.choice(op.attributes)
    op.attributes.remove(old)
    if random.random() < 0.5:
        op.attributes.append(f"{old.split()[0]} = {random.choice(ODD_ATTRIBUTES)}")


# Each with its weight. One that finds nothing to change raises an IndexError.
CHANGES = {
    change_element: 5,
    change_all_elements: 5,
    change_size: 5,
    open_size: 6,
    change_all_sizes: 3,
    change_rank: 3,
    change_container: 1,
    change_count: 2,
    drop_region: 1,
    change_constant: 4,
    change_number: 8,
    change_list: 5,
    change_word: 4,
    change_attribute: 2,
}


def mutant(seed: Op, random: Random) -> Op:
    op, left = copy.deepcopy(seed), random.choice([1, 1, 2, 2, 3])
    while left:
        try:
            random.choices(list(CHANGES), list(CHANGES.values()))[0](op, random)
        except IndexError:
            continue
        left -= 1
    return op
