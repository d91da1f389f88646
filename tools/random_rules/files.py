"""A random rule file, and what its pass `main` must make of the model's input."""

from dataclasses import dataclass, replace
from operator import itemgetter
from random import Random
from typing import Any

from .expressions import Env, Expr, Expressions, NoSuchExpression, Scope, joined, literal
from .kinds import INTS, MODELLED, NOTED, Kind, listed, written, written_results
from .model import ARGUMENTS, ROOTS, Outcome, Undecided
from .vocabulary import LITERALS

PRELUDE = """
helper doubled(text: string) -> string is local;
helper reversed(texts: [string]) -> [string];
helper looks(at: op, texts: [string], numbers: [float]) -> bool;
helper made(first: value, others: [value]) -> value;
fn same(it) = it;
fn up() -> t.kinds.mode = UP;
"""
DIALECT = """
enum mode { UP, DOWN }
foreach Name in [first, second, third] { op Name<n: i64, xs: ints, none: ints, s: string>($inputs...); }
op step<v: any>($inputs...) -> R;
op same($a:T, $b:T) -> T;
op pair($a:T, $rest...) -> [T, T];
op many($inputs...) -> Results...;
op around($inputs..., $body:region) -> R;
op holder<any: any?, mode: mode?>($x, $body:region) -> R;
op symbol<sym_name: string>();
op end($values...) is terminator;
op kinds<mode: mode, modes: [mode]?, xs: ints?, flag: bool?, name: string?, ty: type?>() -> R;
"""
HELPERS = """
use downhaul::prelude::*;
pub fn doubled(_: &Ir, text: &str) -> Outcome<String> { Ok(text.repeat(2)) }
pub fn reversed(_: &Ir, texts: &[&str]) -> Outcome<Vec<String>> {
    Ok(texts.iter().rev().map(|text| text.to_string()).collect())
}
pub fn looks(_: &Ir, _: Op, _: &[&str], _: &[f64]) -> Outcome<bool> { Ok(true) }
pub fn made<'r>(_: &Ir<'r>, first: Value<'r>, _: &[Value<'r>]) -> Outcome<Value<'r>> { Ok(first) }
"""
# Reading one takes longer than all else, so only a file with the mark does.
INCLUDES = {
    "mlir/Dialect/Arith/IR/ArithOps.td": "",
    "mlir/Dialect/SCF/IR/SCFOps.td": "scf.",
    "mlir/Dialect/Tensor/IR/TensorOps.td": ")[",
    "pointwise.haul": "pointwise(",
}
FUNCTIONS = (
    "f F op_ builder match self text function number given populate like_a ensure rw value n_setting a_type rule"
).split()
OPTIONS = "n enabled reason given set options f builder claim text ty function_name affine_expr".split()
RULES = "A B Claim AffineExpr T_MODE ACCURACY_CLAIMS Result Box Clone Iterator FromIterator Literal Into Copy".split()
SOURCE = "<n = $n, xs = $xs, none = $none, s = $s> $a:A0, $rest..."
BOUND: dict[str, tuple[Kind, Any]] = {
    "$a": ("value", ARGUMENTS[0]),
    "A0": ("type", ARGUMENTS[0].type),
    "$rest": (listed("value"), ARGUMENTS[1:]),
    "as_int($n)": ("int", 3),
    "as_ints($xs)": (INTS, [2, 0, 1]),
    "as_ints($none)": (INTS, []),
    "as_string($s)": ("string", "hi"),
    "(target == cpu)": ("bool", True),
}
CASTS = "fn as_int(n) = n + 0; fn as_string(s: string) -> string = s;" + "".join(
    f"\nfn as_{kind}s(items: [{kind}]) -> [{kind}] = items;" for kind in MODELLED
)
PATTERNS = [
    "[]",
    "[$p]",
    "[_, $p...]",
    "[1, 2]",
    "$p",
    "1",
    '"a"',
    "[[]]",
    "[[1], []]",
    "i32",
    "1.5",
    "true",
    "$p:i32",
    "_",
]


@dataclass
class File:
    text: str
    # Unless the model cannot tell.
    expected: Outcome | None


class Writer(Expressions):
    def __init__(self, seed: int) -> None:
        super().__init__(Random(seed), is_modelled=seed % 2 == 0)
        self.functions, self.rules = self.random.sample(FUNCTIONS, 8), self.random.sample(RULES, 8)
        self.env: Env = {"built": []}
        # The functions that build, which only a result can call.
        self.builders: set[str] = set()

    def constants(self, scope: Scope, table: dict[str, tuple[Kind, Any]]) -> Scope:
        self.env |= {name: content for name, (_, content) in table.items()}
        return scope.having([(name, name, kind) for name, (kind, _) in table.items()])

    def placed(self, scope: Scope, builds: bool) -> Scope:
        names = {name: it for name, it in scope.names.items() if builds or name not in self.builders}
        return Scope(names, builds, self.random.choice([1, 2, 2, 3]))

    def definition(self, scope: Scope, kind: Kind) -> tuple[str, Scope]:
        name, builds = self.functions.pop(), self.random.random() < 0.6
        try:
            variables, body, meaning = self.body(kind, self.placed(scope, builds))
        except NoSuchExpression:
            builds = True
            variables, body, meaning = self.body(kind, self.placed(scope, builds))
        self.builders |= {name} if builds else set()
        self.env[name] = meaning(self.env)
        if self.random.random() < 0.8:
            parameters = ", ".join(f"{own}: {written(kind)}" for own, _, kind in variables)
            head = f"{name}({parameters}) -> {written_results(kind[2])}"
        else:
            head = f"{name}({', '.join(own for own, *_ in variables)})"
        return f"{self.random.choice(['', 'private '])}fn {head} = {body};", scope.having([(name, name, kind)])

    def definitions(self, scope: Scope, count: int) -> tuple[list[str], Scope]:
        lines, kind = [], None
        for _ in range(count):
            # Functions of one kind can stand in one column of a `foreach`.
            kind = kind if kind and self.random.random() < 0.4 else self.function_kind(takes_closures=True)
            line, scope = self.definition(scope, kind)
            lines.append(line)
        return lines, scope

    def options(self, scope: Scope) -> tuple[list[str], Scope]:
        lines = []
        for name in self.random.sample([it for it in OPTIONS if it not in FUNCTIONS or it in self.functions[:2]], 2):
            kind = self.random.choice(["int", "bool", "string"] + ["enum"] * (name != "options"))
            if kind == "enum":
                lines.append(f"option {name}: enum {{ fast, exact }} = fast;")
                scope = self.constants(scope, {f"({name} == fast)": ("bool", True)})
            else:
                default = self.random.choice(LITERALS[kind])
                lines.append(f"option {name}: {kind} = {literal(default).text};")
                scope = self.constants(scope, {name: (kind, default)})
        return lines, scope

    def column(self, scope: Scope) -> tuple[Kind, list[Expr]]:
        """A kind, and for each root a constant or a function of it."""
        functions = [
            (name, kind) for name, (_, kind) in scope.names.items() if kind[0] == "fn" and name not in self.builders
        ]
        if functions and self.random.random() < 0.3:
            kind = self.random.choice(functions)[1]
            names = self.random.choices([name for name, own in functions if own == kind], k=len(ROOTS))
            return kind, [Expr(name, itemgetter(name)) for name in names]
        kind = self.random.choice(NOTED + [INTS])
        contents = [[], [0], [1, 2], [2, 0]] if kind == INTS else LITERALS[kind]
        return kind, [literal(content) for content in self.random.choices(contents, k=len(ROOTS))]

    def rows(self, scope: Scope) -> tuple[str, Outcome | None]:
        """One rule for all roots, and what it does."""
        names = self.random.sample(["Text", "Number", "Op", "X0", "Function", "Rw", "Item", "Builder"], 3)
        columns, roots = [self.column(scope) for _ in names], ROOTS[: self.random.choice([1, 3, 3])]
        scope = self.constants(scope, BOUND).having(
            [(name, name, kind) for name, (kind, _) in zip(names, columns, strict=False)]
        )
        kind = self.any_kind()
        bound, scope = self.of(kind, self.placed(scope, False)), scope.having([("$bound", "$bound", kind)])
        guard = self.of("bool", self.placed(scope, False)) if self.random.random() < 0.4 else literal(True)
        result = self.placed(scope, True)
        results = [self.own_value("value", result) for _ in range(self.random.randint(1, 2))]
        table = ", ".join(f"({root}, {joined(cells[row] for _, cells in columns)})" for row, root in enumerate(roots))
        name = self.rules.pop() + (" # Root" if len(roots) > 1 else "")
        claim = "" if self.is_modelled else self.random.choice(["", "", "benefit -2 ", "within 2 ulp "])
        text = f"""foreach (Root, {", ".join(names)}) in [{table}] {{
    def {name} : (Root{SOURCE})
      if let $bound = {bound.text} && {guard.text} {claim}=> {{ {"; ".join(it.text for it in results)}; [] }};
  }}"""
        remaining = ROOTS[len(roots) :]
        try:
            for row, root in enumerate(roots):
                env = self.env | {
                    name: cells[row].run(self.env) for name, (_, cells) in zip(names, columns, strict=False)
                }
                env["$bound"] = bound.run(env)
                if guard.run(env):
                    [it.run(env) for it in results]
                else:
                    remaining.append(root)
        except Undecided:
            return text, None
        return text, (self.env["built"], sorted(remaining))

    def other_member(self, scope: Scope) -> str:
        """One that is compiled but not run."""

        def test(inner: Scope) -> str:
            return self.of("bool", self.placed(inner, False)).text

        form = self.random.randrange(7)
        with_type = scope.having([("T", "T", "type")])
        if form == 0:
            result = self.of("type", self.placed(with_type, False)).text
            return f"type {self.rules.pop()} : T if {test(with_type)} => {result};"
        if form == 1:
            verdict = self.random.choice(["legal", "unsupported"])
            return f"{verdict} t.same:T, t.kinds:T if {test(with_type.having([('root', 'root', 'op')]))};"
        if form == 2:
            settings = Scope({name: it for name, it in scope.names.items() if it[1][0] != "fn"}, depth=1)
            kind = self.random.choice(["int", "bool", "string"])
            return f"use other {{ {kind}s = {self.of(kind, settings).text}; }}"
        if form == 3:
            scope = with_type.having([("$x", "$x", "value"), ("$xs", "$xs", listed("value"))])
            results = ["_", self.of("value", self.placed(scope, True)).text]
            self.random.shuffle(results)
            return f"elements any_integer; def {self.rules.pop()} : (t.pair $x:T, $xs...) => [{', '.join(results)}];"
        pattern = self.random.choice(PATTERNS)
        bound = [("$mode", "t.kinds.mode"), ("$x", "value"), ("$body", "region"), ("root", "op")]
        bound += [("$p", "attr")] if pattern == "$p" else []
        scope = scope.having([(name, name, kind) for name, kind in bound])
        operand = self.random.choice(
            ["$x", "$x @ 1", "$x @ (t.same $y, $y)", "$x @ (t.same (t.pair _, $ys...)[1], 2)", "$x:tensor<4xf32>"]
        )
        result = self.of("value", self.placed(scope, True)).text
        return f"def {self.rules.pop()} : (t.holder<{pattern}, $mode> {operand}, $body) if {test(scope)} => {result};"

    def file(self) -> File:
        functions, scope = self.definitions(Scope(), self.random.randrange(4))
        verified = replace(
            self.placed(scope.having([("$x", "$x", "value"), ("$xs", "$xs", listed("value"))]), False), depth=2
        )
        verifier = f"op verified($x, $xs...) if {self.of('bool', verified).text};"
        verifier = "" if self.is_modelled or self.random.random() < 0.6 else verifier
        options, scope = self.options(scope)
        nested, scope = self.definitions(scope, self.random.randrange(2))
        others = [] if self.is_modelled else [self.other_member(scope) for _ in range(self.random.randint(1, 2))]
        rule, expected = self.rows(scope)
        members = "\n  ".join(options + [line.removeprefix("private ") for line in nested] + others + [rule])
        text = f"""{PRELUDE}{CASTS}
dialect t {{{DIALECT}{verifier}
}}
{chr(10).join(functions)}
pass other {{ option ints: int = 0; option bools: bool = false; option strings: string = ""; }}
pass main {{
  {members}
}}
"""
        text += "" if self.is_modelled else "fn as_flags(it: arith.addf.fastmath) -> arith.addf.fastmath = it;\n"
        includes = [name for name, mark in INCLUDES.items() if not self.is_modelled and mark in text]
        text = "".join(f'include "{name}";\n' for name in includes) + text
        return File(text, expected if self.is_modelled else None)


def random_file(seed: int) -> File:
    """Those of even seeds keep to what the model has a meaning for."""
    writer = Writer(seed)
    while True:
        try:
            return writer.file()
        except NoSuchExpression:
            writer = Writer(writer.random.getrandbits(32) * 2 + seed % 2)
