"""Random expressions of a given kind, each with its meaning."""

import itertools
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from .kinds import INTS, MODELLED, NOTED, Kind, can_be_stated, is_list, listed, written, written_results
from .model import ORDERS, Content, Type, Undecided, Value, at, on_floats, on_ints, position, shape, spelt
from .vocabulary import LITERALS, NAMES, SIMPLEST, UNMODELLED

# The variables by their keys, and under "built" the list of the ops so far.
Env = dict[Any, Any]
# A name, a key and a kind.
Variable = tuple[str, Any, Kind]


def undecided(*_: Content) -> Content:
    raise Undecided


@dataclass
class Expr:
    text: str
    run: Callable[[Env], Any] = undecided


@dataclass(frozen=True)
class Scope:
    names: dict[str, tuple[Any, Kind]] = field(default_factory=dict)
    builds: bool = False
    depth: int = 3
    hides_lengths: bool = False

    def deeper(self) -> "Scope":
        return replace(self, depth=self.depth - 1)

    def having(self, variables: Sequence[Variable]) -> "Scope":
        return replace(self, names=self.names | {name: (key, kind) for name, key, kind in variables})


class NoSuchExpression(Exception):
    """Nothing in scope has the kind, and there is no literal of it."""


def joined(exprs: Iterable[Expr]) -> str:
    return ", ".join(expr.text for expr in exprs)


def applied(template: str, meaning: Callable[..., Any], *parts: Expr) -> Expr:
    return Expr(
        template.format(*(part.text for part in parts)), lambda env: meaning(*[part.run(env) for part in parts])
    )


def literal(content: Content) -> Expr:
    text = repr(content) if isinstance(content, float) else spelt(content)
    return Expr(f"[{joined(map(literal, content))}]" if isinstance(content, list) else text, lambda _: content)


class Expressions:
    def __init__(self, random: Random, is_modelled: bool) -> None:
        self.random, self.is_modelled, self.keys = random, is_modelled, itertools.count()

    def plain_kind(self) -> Kind:
        others = [] if self.is_modelled else ["attr", "affine", "t.kinds.mode", "arith.addf.fastmath"]
        return self.random.choice(MODELLED + ["int", "value"] + others)

    def data_kind(self) -> Kind:
        return listed(self.plain_kind()) if self.random.random() < 0.35 else self.plain_kind()

    def any_kind(self) -> Kind:
        kind = self.data_kind()
        return listed(kind) if self.random.random() < 0.2 else kind

    def function_kind(self, takes_closures: bool = False) -> Kind:
        closures = [takes_closures and self.random.random() < 0.3 for _ in range(self.random.randrange(4))]
        parameters = [self.function_kind() if is_closure else self.data_kind() for is_closure in closures]
        results = [self.data_kind() for _ in range(self.random.choice([1, 1, 1, 1, 2, 0]))]
        return ("fn", tuple(parameters), tuple(results))

    def variables(self, kinds: Sequence[Kind]) -> list[Variable]:
        names = self.random.sample(NAMES if self.random.random() < 0.5 else ["x", "y", "X", "$x", "item"], len(kinds))
        return [(name, next(self.keys), kind) for name, kind in zip(names, kinds, strict=False)]

    def of(self, kind: Kind, scope: Scope) -> Expr:
        if kind[0] == "fn":
            return self.function(kind, scope)
        if scope.depth > 0:
            forms = [self.choice, self.block, self.block, self.call, self.call, self.item, self.fold, self.leaf]
            forms += [self.list_of] * 8 if is_list(kind) else [getattr(self, f"own_{kind}", self.leaf)] * 7
            forms += [] if self.is_modelled else [self.unmodelled] * 5
            for _ in range(3):
                try:
                    return self.random.choice(forms)(kind, scope.deeper())
                except NoSuchExpression:
                    pass
        return self.leaf(kind, scope)

    def variable(self, scope: Scope, fits: Callable[[Kind], bool]) -> tuple[Expr, Kind]:
        found = [(name, key, kind) for name, (key, kind) in scope.names.items() if fits(kind)]
        if not found:
            raise NoSuchExpression
        name, key, kind = self.random.choice(found[-3:] if self.random.random() < 0.6 else found)
        return Expr(name, lambda env: env[key]), kind

    def leaf(self, kind: Kind, scope: Scope) -> Expr:
        if any(own == kind for _, own in scope.names.values()) and (
            kind not in LITERALS or self.random.random() < 0.75
        ):
            if not is_list(kind) or self.random.random() < 0.8:
                return self.variable(scope, lambda own: own == kind)[0]
        if is_list(kind):
            return self.items(kind, replace(scope, depth=0))
        if kind in LITERALS:
            return literal(self.random.choice(LITERALS[kind][: self.random.choice([7, 7, 7, 99])]))
        if kind in SIMPLEST:
            return Expr(SIMPLEST[kind])
        if kind == "value" and scope.builds:
            return self.step(literal(self.random.randrange(100)), [], literal(Type("i32")))
        if kind == "region" and scope.builds:
            return Expr("|$inner:i32| (t.end $inner)")
        raise NoSuchExpression

    def unmodelled(self, kind: Kind, scope: Scope) -> Expr:
        if kind == "region" and scope.builds:
            one, rest = self.variables(["value", listed("value")])
            body = self.of(listed("value"), scope.having([one, rest]))
            types = self.of(listed("type"), scope)
            return Expr(f"|{one[0]}:i32, {rest[0]}:same({types.text})...| (t.end {body.text})")
        templates = [it for it in UNMODELLED.get(kind, []) if scope.builds or kind not in ("value", listed("value"))]
        if not templates:
            raise NoSuchExpression
        text = self.random.choice(templates)
        while "@" in text:
            before, after = text.split("@", 1)
            is_annotation, after = after.startswith("@"), after.lstrip("@")
            name = next((it for it in UNMODELLED if after.startswith(written(it))), None)
            name = name or listed(after[1 : after.index("]")])
            part = self.of(name, scope).text
            part = f"{'same' if is_list(name) else 'elem'}({part})" if is_annotation else part
            text = before + part + after[len(written(name)) :]
        return Expr(text)

    def choice(self, kind: Kind, scope: Scope) -> Expr:
        test, then, otherwise = self.of("bool", scope), self.of(kind, scope), self.of(kind, scope)
        text = f"(if {test.text} {{ {then.text} }} else {{ {otherwise.text} }})"
        return Expr(text, lambda env: then.run(env) if test.run(env) else otherwise.run(env))

    def binding(self, scope: Scope) -> tuple[Expr, list[Variable]]:
        """A statement, which gives a list with an item for each of the variables that it defines."""
        form = self.random.randrange(8)
        if form == 0:
            item = self.random.choice([self.plain_kind(), self.any_kind()])
            items, (first, rest) = (
                self.of(listed(item), replace(scope, hides_lengths=True)),
                self.variables([item, listed(item)]),
            )
            return applied(f"let [{first[0]}, {rest[0]}...] = {{}}", lambda it: [at(it, 0), it[1:]], items), [
                first,
                rest,
            ]
        if form == 1:
            function, kind = self.variable(scope, lambda own: own[0] == "fn" and len(own[2]) != 1)
            call, variables = self.invocation(function, kind, scope), self.variables(kind[2])
            pattern = f"let [{', '.join(name for name, *_ in variables)}] = " if variables else ""
            return Expr(pattern + call.text, call.run), variables
        kind = self.function_kind() if form == 2 else self.any_kind()
        value, variables = self.of(kind, scope), self.variables([kind])
        return applied(f"let {variables[0][0]} = {{}}", lambda it: [it], value), variables

    def block(self, kind: Kind, scope: Scope) -> Expr:
        statements = []
        for _ in range(self.random.randint(1, 3)):
            statements.append(self.binding(scope))
            scope = scope.having(statements[-1][1])
        last = self.of(kind, scope)

        def run(env: Env) -> Content:
            for statement, variables in statements:
                env = env | {key: it for (_, key, _), it in zip(variables, statement.run(env), strict=False)}
            return last.run(env)

        return Expr(f"{{ {''.join(f'{statement.text}; ' for statement, _ in statements)}{last.text} }}", run)

    def body(self, kind: Kind, scope: Scope) -> tuple[list[Variable], str, Callable[[Env], Any]]:
        """The parameters of a function, its body, and what gives its meaning."""
        variables = self.variables(kind[1])
        results = [self.of(result, scope.having(variables)) for result in kind[2]]
        if not results and scope.builds:
            effect = self.own_value("value", scope.having(variables))
            body = applied("{{ {}; [] }}", lambda _: [], effect)
        else:
            body = (
                results[0]
                if len(results) == 1
                else applied(f"[{', '.join(['{}'] * len(results))}]", lambda *it: it, *results)
            )
        keys = [key for _, key, _ in variables]
        return (
            variables,
            body.text,
            lambda env: lambda *arguments: body.run(env | dict(zip(keys, arguments, strict=False))),
        )

    def function(self, kind: Kind, scope: Scope) -> Expr:
        if self.random.random() < 0.6 and any(own == kind for _, own in scope.names.values()):
            return self.variable(scope, lambda own: own == kind)[0]
        variables, body, run = self.body(kind, scope)
        if self.random.random() < 0.4 and all(map(can_be_stated, kind[1] + kind[2])):
            parameters = ", ".join(f"{name}: {written(own)}" for name, _, own in variables)
            return Expr(f"|{parameters or ' '}| -> {written_results(kind[2])} {{ {body} }}", run)
        return Expr(f"|{', '.join(name for name, *_ in variables) or ' '}| {body}", run)

    def invocation(self, function: Expr, kind: Kind, scope: Scope) -> Expr:
        arguments = [self.of(parameter, scope) for parameter in kind[1]]
        return Expr(
            f"{function.text}({joined(arguments)})", lambda env: function.run(env)(*[it.run(env) for it in arguments])
        )

    def call(self, kind: Kind, scope: Scope) -> Expr:
        return self.invocation(*self.variable(scope, lambda own: own[0] == "fn" and own[2] == (kind,)), scope)

    def item(self, kind: Kind, scope: Scope) -> Expr:
        index = literal(0) if self.random.random() < 0.6 else self.of("int", scope)
        return applied("at({}, {})", at, self.of(listed(kind), replace(scope, hides_lengths=True)), index)

    def fold(self, kind: Kind, scope: Scope) -> Expr:
        item = self.any_kind()
        parts = self.of(listed(item), scope), self.of(kind, scope), self.function(("fn", (kind, item), (kind,)), scope)

        def run(items: list[Any], so_far: Content, function: Callable[[Any, Any], Any]) -> Content:
            for each in items:
                so_far = function(so_far, each)
            return so_far

        return applied("fold({}, {}, {})", run, *parts)

    def items(self, kind: Kind, scope: Scope) -> Expr:
        inner, counts = (
            (replace(scope, hides_lengths=True), [1, 2, 3]) if is_list(kind[1]) else (scope, [0, 1, 1, 2, 2, 3])
        )
        items = [self.of(kind[1], inner) for _ in range(self.random.choice(counts))]
        text = f"[{joined(items)}]"
        # A function with a signature hides the length, which the checker would otherwise hold against the indices.
        if kind[1] in MODELLED and (self.random.random() < 0.5 or scope.hides_lengths):
            text = f"as_{kind[1]}s({text})"
        return Expr(text, lambda env: [item.run(env) for item in items])

    def list_of(self, kind: Kind, scope: Scope) -> Expr:
        item, other, form = kind[1], self.any_kind(), self.random.randrange(11)
        test = ("fn", (item,), ("bool",))
        parts: tuple[Expr, ...]
        if form == 0:
            parts = self.of(kind, scope), self.of(item, scope), self.of(kind, scope)
            return applied("[{}..., {}, {}...]", lambda a, b, c: [*a, b, *c], *parts)
        if form == 1:
            parts = self.of(kind, scope), self.function(test, scope)
            return applied("filter({}, {})", lambda items, passes: [it for it in items if passes(it)], *parts)
        if form == 2 and not is_list(item):
            parts = self.of(listed(other), scope), self.function(("fn", (other,), (item,)), scope)
            return applied("map({}, {})", lambda items, function: [function(it) for it in items], *parts)
        if form == 3 and not is_list(item):
            (variable,), items = self.variables([other]), self.of(listed(other), scope)
            each, passes = (self.of(own, scope.having([variable])) for own in (item, "bool"))

            def run(env: Env) -> Content:
                kept = [inner for it in items.run(env) if passes.run(inner := env | {variable[1]: it})]
                return [each.run(inner) for inner in kept]

            return Expr(f"[{each.text} for {variable[0]} in {items.text} if {passes.text}]", run)
        if form == 4 and not is_list(item):
            count = self.of("int", scope)
            return applied("repeat({}, {} % 4)", lambda it, n: [it] * on_ints("%", n, 4), self.of(item, scope), count)
        if form == 5 and item == "int":
            return applied("range({} % 4)", lambda n: list(range(on_ints("%", n, 4))), self.of("int", scope))
        if form == 6 and item == "int":
            return applied("shape({})", shape, self.of("type", scope))
        if form == 7 and item == "string":
            return applied("reversed({})", lambda it: it[::-1], self.of(kind, scope))
        if form == 8 and not is_list(item):
            return applied(
                "{{ {} }}[{}]",
                lambda it, places: [at(it, n) for n in places],
                self.of(kind, replace(scope, hides_lengths=True)),
                self.of(INTS, scope),
            )
        if form == 9 and not is_list(item):
            parts = self.of(listed(other), scope), self.function(("fn", (other, "int"), (item,)), scope)
            template = "{{ let $both = {}; map($both, range(len($both)), {}) }}"
            return applied(template, lambda items, function: [function(it, n) for n, it in enumerate(items)], *parts)
        return self.items(kind, scope)

    def own_int(self, _: Kind, scope: Scope) -> Expr:
        form, item = self.random.randrange(7), self.any_kind()
        if form == 0:
            return applied("len({})", len, self.of(listed(item), scope))
        if form == 1:
            return applied("rank({})", lambda it: len(shape(it)), self.of("type", scope))
        if form == 2:
            return applied("position({}, {})", position, self.of(item, scope), self.of(listed(item), scope))
        symbol = self.random.choice("+ + - - * / % & | ^ << >>".split())
        return applied(
            f"({{}} {symbol} {{}})", lambda a, b: on_ints(symbol, a, b), self.of("int", scope), self.of("int", scope)
        )

    def own_float(self, _: Kind, scope: Scope) -> Expr:
        symbol, parts = self.random.choice("+-*/%"), (self.of("float", scope), self.of("float", scope))
        return applied(f"({{}} {symbol} {{}})", lambda a, b: on_floats(symbol, a, b), *parts)

    def own_string(self, _: Kind, scope: Scope) -> Expr:
        return applied("doubled({})", lambda it: it * 2, self.of("string", scope))

    def own_type(self, _: Kind, scope: Scope) -> Expr:
        if self.random.random() < 0.5:
            return applied("elem({})", lambda it: Type(it.element), self.of("type", scope))
        return applied("type_of({})", lambda it: it.type, self.of("value", scope))

    def own_bool(self, _: Kind, scope: Scope) -> Expr:
        form, kind = self.random.randrange(8), self.any_kind()
        if form == 0:
            return applied("!{}", lambda it: not it, self.of("bool", scope))
        if form == 1:
            symbol, kind = self.random.choice(sorted(ORDERS)), self.random.choice(["int", "float"])
            return applied(f"({{}} {symbol} {{}})", ORDERS[symbol], self.of(kind, scope), self.of(kind, scope))
        if form == 2:
            return applied(
                "({} in {})", lambda it, items: it in items, self.of(kind, scope), self.of(listed(kind), scope)
            )
        if form == 3:
            name = self.random.choice([all, any])
            parts = self.of(listed(kind), scope), self.function(("fn", (kind,), ("bool",)), scope)
            return applied(name.__name__ + "({}, {})", lambda items, test: name([test(it) for it in items]), *parts)
        if form in (4, 5):
            a, b, deciding = self.of("bool", scope), self.of("bool", scope), form == 4
            text = f"({a.text} {'||' if deciding else '&&'} {b.text})"
            return Expr(text, lambda env: deciding if a.run(env) == deciding else b.run(env))
        template, compare = ("({} == {})", operator.eq) if form == 6 else ("({} != {})", operator.ne)
        return applied(template, compare, self.of(kind, scope), self.of(kind, scope))

    def own_value(self, _: Kind, scope: Scope) -> Expr:
        if not scope.builds:
            raise NoSuchExpression
        kind = self.random.choice(NOTED + [INTS])
        operands = [
            self.of(self.random.choice(["value", listed("value")]), scope) for _ in range(self.random.randrange(3))
        ]
        return self.step(self.of(kind, scope), operands, self.leaf("type", scope))

    def step(self, note: Expr, operands: list[Expr], type_: Expr) -> Expr:
        """An op that has an effect, so that the order in which the rule builds can be seen."""

        def run(env: Env) -> Content:
            content, groups = note.run(env), [operand.run(env) for operand in operands]
            names = [it.name for group in groups for it in (group if isinstance(group, list) else [group])]
            env["built"].append((spelt(content), names, str(type_.run(env))))
            return Value(f"#{len(env['built']) - 1}", type_.run(env))

        return Expr(f"(t.step<v = {{ {note.text} }}> {joined(operands)}):same({type_.text})", run)
