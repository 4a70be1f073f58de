"""Interprets the meaning of a generated program in 50-digit arithmetic, to settle who is right where the two differ."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from lark import Lark, Token, Tree
from mpmath import mp

from peer.exact_functions import FUNCTIONS, Function, Row, minus, multiply, over, plus, times, total, transpose
from peer.exact_transforms import constrain

GRAMMAR = r"""
start: "functions" "{" function* "}" "data" block "transformed" "data" block "parameters" block \
       "transformed" "parameters" block "model" block
function: (KIND | "void") NAME "(" argument ("," argument)* ")" block
?argument: "data"? ("array" "[" "]")? _unsized NAME
_unsized: "int" | "real" | "vector"
block: "{" statement* "}"
?statement: block | "profile" "(" _TEXT ")" block
    | ["array" sizes] KIND ["<" rule ("," rule)* ">"] [sizes] NAME ["=" test] ";" -> declare
    | postfix ASSIGN test ";" -> assign
    | postfix ";" -> act
    | "if" "(" test ")" statement ["else" statement] -> choose
    | "for" "(" NAME "in" sum ":" sum ")" statement -> count
    | "while" "(" test ")" statement -> repeat
    | JUMP [test] ";" -> jump
rule: NAME "=" sum
sizes: "[" test ("," test)* "]"
?test: logic | logic "?" test ":" test -> choose
?logic: relation | logic "&&" relation -> both | logic "||" relation -> either
!?relation: sum | relation ("<" | "<=" | ">" | ">=" | "==" | "!=") sum -> binary
!?sum: product | sum ("+" | "-") product -> binary
!?product: unary | product ("*" | "/" | ".*" | "./" | "%" | "%/%") unary -> binary
!?unary: postfix | postfix ("^" | ".^") unary -> binary | ("-" | "!") unary -> prefix
?postfix: atom | postfix "'" -> transposed | postfix "[" index ("," index)* "]" -> pick
?index: test | [sum] ":" [sum] -> span
?atom: NUMBER -> number | _TEXT -> text | NAME -> read | "(" test ")" | "{" test ("," test)* "}" -> listed
    | NAME "(" test (("," | "|") test)* ")" -> call
KIND.2: /(int|real|(row_|unit_|sum_to_zero_)?vector|(corr_|cov_|sum_to_zero_)?matrix|simplex|(positive_)?ordered)\b/
    | /cholesky_factor_co(rr|v)\b/
JUMP.2: /(break|continue|return)\b/
ASSIGN: /[-+]?=(?!=)/
NAME: /[A-Za-z]\w*/
NUMBER: /\d+(\.\d+)?/
_TEXT: /"[^"]*"/
%ignore /\s+/
"""
PARSER = Lark(GRAMMAR, parser="lalr")

OPERATORS: dict[str, Function] = {
    **dict(zip("+ - * / .* ./".split(), [plus, minus, multiply, over, times, over], strict=True)),
    **{"^": FUNCTIONS["pow"], ".^": FUNCTIONS["pow"], "%": operator.mod, "%/%": operator.floordiv},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne},
}
Node = Tree[Token]


class Jump(Exception):
    """Its arguments are the keyword and the value returned."""


class Run:
    """Each rule of the grammar has a method. No name hides another in Stan, so a function needs only one table."""

    def __init__(self, functions: dict[str, list[Any]], names: dict[str, Any]) -> None:
        self.functions, self.names = functions, names

    def of(self, node: Any) -> Any:
        return None if node is None else getattr(self, node.data)(*node.children)

    def block(self, *statements: Node) -> None:
        for each in statements:
            self.of(each)

    def declare(self, outer: Node | None, kind: str, *rest: Any) -> None:
        *rules, inner, name, value = rest
        sizes = [self.of(size) for part in (outer, inner) if part for size in part.children]
        if "(free)" in self.names:
            given = {rule.children[0]: self.of(rule.children[1]) for rule in rules if rule}
            made, jacobian = constrain(kind, sizes, given, self.names["(free)"])
            self.names["target"][0] += jacobian
        else:
            made = self.of(value) if value else np.full(sizes, mp.nan)
        self.names[name] = made.view(Row) if kind == "row_vector" else made

    def assign(self, target: Any, how: str, given: Node) -> None:
        value = self.of(given)
        if target.children[0] == "target":
            self.names["target"][0] += total(value)
            return
        value = value if how == "=" else OPERATORS[how[0]](self.of(target), value)
        if target.data == "pick":
            whole = self.of(target.children[0]).copy()
            whole[self.positions(target.children[1:])] = value
            target, value = target.children[0], whole
        self.names[target.children[0]] = value

    def act(self, call: Node) -> None:
        self.of(call)

    def choose(self, test: Node, then: Node, otherwise: Node | None) -> Any:
        return self.of(then if self.of(test) else otherwise)

    def loop(self, passes: Iterable[object], body: Node) -> None:
        for _ in passes:
            try:
                self.of(body)
            except Jump as jump:
                if jump.args[0] == "return":
                    raise
                if jump.args[0] == "break":
                    return

    def count(self, name: str, first: Node, last: Node, body: Node) -> None:
        def passes(i: int) -> Iterable[int]:
            while i <= self.of(last):
                self.names[name] = i
                yield i
                i += 1

        self.loop(passes(self.of(first)), body)

    def repeat(self, test: Node, body: Node) -> None:
        self.loop(iter(lambda: bool(self.of(test)), False), body)

    def jump(self, keyword: str, value: Node | None) -> None:
        raise Jump(keyword, self.of(value))

    def both(self, a: Node, b: Node) -> int:
        return int(bool(self.of(a) and self.of(b)))

    def either(self, a: Node, b: Node) -> int:
        return int(bool(self.of(a) or self.of(b)))

    def binary(self, a: Node, symbol: str, b: Node) -> Any:
        result = OPERATORS[symbol](self.of(a), self.of(b))
        return int(result) if isinstance(result, bool) else result

    def prefix(self, symbol: str, x: Node) -> Any:
        return -self.of(x) if symbol == "-" else int(not self.of(x))

    def transposed(self, x: Node) -> Any:
        return transpose(self.of(x))

    def span(self, first: Node | None, last: Node | None) -> slice:
        return slice(first and self.of(first) - 1, self.of(last))

    def positions(self, indices: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(i if isinstance(i, slice) else np.asarray(i, dtype=int) - 1 for i in map(self.of, indices))

    def pick(self, container: Node, *indices: Node) -> Any:
        whole, where = self.of(container), self.positions(indices)
        if isinstance(whole, list):
            return whole[where[0]]
        return whole[where].view(Row) if whole.ndim > len(where) else whole[where]

    def number(self, digits: str) -> Any:
        return mp.mpf(float(digits)) if "." in digits else int(digits)

    def read(self, name: str) -> Any:
        return self.names[name]

    def listed(self, *items: Node) -> list[Any]:
        return [self.of(item) for item in items]

    def call(self, name: str, *arguments: Node) -> Any:
        values = [self.of(each) for each in arguments]
        if name not in self.functions:
            return FUNCTIONS[name](*values)
        *parameters, body = self.functions[name]
        try:
            Run(self.functions, dict(zip(parameters, values, strict=True), target=self.names["target"])).of(body)
        except Jump as jump:
            return jump.args[1]
        return None


def exact(x: Any) -> Any:
    if isinstance(x, list):
        return np.array([exact(each) for each in x], dtype=object)
    return x if isinstance(x, int) else mp.mpf(x)


def log_density(program: Any, data: dict[str, Any], point: Iterable[Any]) -> Any:
    """`program` comes from `PARSER`. The overloads of a function must have one body."""
    *definitions, _, fixed, parameters, transformed, model = program.children
    parts = [[part for part in each.children if getattr(part, "type", "") != "KIND"] for each in definitions]
    names = {name: exact(value) for name, value in data.items()} | {"target": [mp.zero]}
    run = Run({name: rest for name, *rest in parts}, names)
    run.of(fixed)
    names["(free)"] = iter(point)
    run.of(parameters)
    del names["(free)"]
    run.block(transformed, model)
    return names["target"][0]


def values_and_slopes(text: str, data: dict[str, Any], points: Any, direction: Any) -> list[list[float]]:
    """At each point: the log density, and its derivative along `direction`."""
    program, step, rows = PARSER.parse(text), mp.mpf(10) ** -22, []
    for point in exact(points.tolist()):
        here = log_density(program, data, point)
        there = log_density(program, data, plus(point, times(exact(direction.tolist()), step)))
        rows.append([float(here), float((there - here) / step)])
    return rows
