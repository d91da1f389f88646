"""The names, literals and templates that expressions are made of."""

from typing import Any

from .kinds import Kind
from .model import Type

# They collide in Rust: with keywords, with generated names, and with each other in snake case.
NAMES = (
    "x y X item item_2 items index so_far $x $op $rw $self $Self $type $match $gen $at $ensure $set $options $builder "
    "$value $closure $arguments $text $number $function $result $a_b $aB $_x $_ $_1 $None $try_map $enabled $step "
    "$n_setting $x_type $other_x $reason $operands"
).split()
LITERALS: dict[Kind, list[Any]] = {
    "int": [0, 0, 1, 1, 2, 3, -1, 7, 2**31, -(2**31) - 1, 2**63 - 1, -(2**63)],
    "bool": [True, False],
    "float": [0.5, 1.0, -2.25, 1e10],
    "string": ["a", "hi", "", "two words", "sm_80"],
    "type": [Type("i32"), Type("f32"), Type("index"), Type("f32", (2, 3)), Type("i8", (4,))],
}
# What the model has no meaning for: the result's kind, and a template with the kinds of its parts.
UNMODELLED: dict[Kind, list[str]] = {
    "int": ["width(@type)", "count(@type)", "len(@[attr])", "len(@[affine])", "(@attr + 1)", "~(@int)"],
    "bool": [
        "(@value == 0)", "(@value == 0x1ffffffffffffffff)", "(@value != @float)", "present(@attr)", "(@attr == @int)",
        "(@attr == @attr)", "(@attr == [])", "(@attr == @[int])", "(@attr == @string)", "is_constant(@value)",
        "has_one_use(@value)", "(@affine == @affine)", "(@affine in @[affine])", "target.has(fma)", "(@float == nan)",
        "(target in [cpu, rocm])", "(@float < inf)", "compatible(@type, @value)", "(@op == @op)",
        "(@region == @region)", "is_unused(@value)", "is_unused(@op, @int)", "has_effects(@region)", "has_effects(@op)",
        "has(@arith.addf.fastmath, nsz)", "(@t.kinds.mode == (if @bool { UP } else { DOWN }))",
        "looks(@op, @[string], @[float])", "(type_of(@[value]) == @[type])", "(@attr && @bool)",
    ],
    "float": ["power_of_two(@int)", "(@attr * 0.5)", "nan", "-inf", "-0.0"],
    "string": ["fresh_symbol(@string)", '"\\"{\\\\}"', "target.chip"],
    "type": [
        "with_elem(@type, @type)", "with_shape(@type, @[int])", "int(@int)", "function_type(@[type], @[value])",
        "convert(@type)", "type_of(@attr)", 'type("!llvm.ptr")', "f8E4M3FN",
    ],
    "value": [
        "(@int):i32", "(@float):f32", "(@bool):i1", "dim(@value, @int)", "(t.pair @value, @[value])[1]",
        "(t.same @value, 1)",
        "(@value + @int)", "(@value * @value)", "(@value)[@[int]]", "(@value)[@value, 0]", "made(@value, @[value])",
        "(t.around @[value], @region):i32", "(t.around @value, {}):f32",
        "(t.around { (t.end @value) }):i32",
        "(t.kinds<mode = UP, xs = {@[int]}, flag = {@bool}, name = {@string}, ty = {@type}>):i32",
        "(t.kinds<mode = DOWN, merged(@attr, @attr)...>):i32",
        "(t.kinds<mode = {@t.kinds.mode}, xs = {@attr}, modes = [UP, @t.kinds.mode]>):i32",
        "(t.step<v = {@attr}>):@@type", "{ declare (t.symbol<sym_name = {@string}>); @value }",
        "pointwise(@type, @[value], |$xs...| (t.step<v = 1> $xs, @value):f32)", "(t.holder @value, @region):i8",
        "(scf.if @value, { (scf.yield @value) }, { (scf.yield @value) }):i32",
        "(arith.addi<overflowFlags = [nsw, nuw]> @value, 1)", "(t.many):[i32, f32][0]",
        "(arith.negf<{@arith.addf.fastmath}> (1.0):f32)", "(arith.constant<{@[int]}>)",
        "(t.kinds<mode = if @bool { UP } else { DOWN }>):i32",
    ],
    "attr": [
        'attr("unit")', 'attr("[1, 2]")', "constant_value(@value)", "entry(@attr, @string)", "merged(@attr, @attr)",
        "with_entry(@attr, @string, @[int])", "with_entry(@attr, @string, @float)", "without(@[attr], @string)",
        "affine_map(|i, j| [j, @affine])", "affine_map(@int, |d| @[affine])",
        "affine_map(@int, 1, |d, s| d + s[0])", "affine_map(| | [])",
    ],
    "affine": ["(@affine + @int)", "(@int * @affine)", "(@affine % @affine)", "map_results(@attr)[0]", "-(@affine)"],
    "t.kinds.mode": [],
    "arith.addf.fastmath": [
        "(@arith.addf.fastmath & [nsz, nnan])", "(@arith.addf.fastmath | @arith.addf.fastmath)",
        "(@arith.addf.fastmath - (if @bool { nsz } else { [ninf, nnan] }))",
    ],
    "op": ["root"],
    "region": [],
    ("list", "int"): ["field(@attr, @string)", "axes(@value)", "(@[int] + @[int])", "(@int - @[int])"],
    ("list", "type"): ["argument_types(@region)", "yielded_types(@region)", "type_of(@[value])"],
    ("list", "attr"): ["items(@attr)"],
    ("list", "affine"): ["map_results(@attr)", "map_dimensions(@attr)", "(@[affine] * @[int])"],
    ("list", "value"): ["(t.many @[value]):@@[type]", "{ let $body = @region; ($body @[value]...) }", "(@[value] + 1)"],
}  # fmt: skip
SIMPLEST = {
    "arith.addf.fastmath": "as_flags(nsz)",
    "attr": 'attr("1")',
    "affine": 'map_results(attr("affine_map<(i) -> (i)>"))[0]',
    "t.kinds.mode": "up()",
}
