"""Random Stan expressions of a given type, whose values stay moderate and whose tests are never near a tie."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# Types are spelt "real", "int", "bool", "vector N", "row K", "reals N", "matrix N K", and "index N" for an int in 1:N.
DEEPEST = 3
LINES = "vector vector row reals"


@dataclass(frozen=True)
class Name:
    text: str
    type: str
    is_data: bool = False
    is_writable: bool = False


# Smooth on all reals, and of at most linear growth.
UNARY = "sin cos tanh atan asinh inv_logit log1p_exp log_inv_logit log1m_inv_logit erf erfc Phi_approx".split()
# Smooth between 0.3 and 3.
ON_POSITIVES = "log log1p sqrt inv inv_sqrt inv_square cbrt lgamma digamma log2 log10 expm1 exp2 tgamma square".split()
ON_TWO_POSITIVES = "pow hypot atan2 lbeta lmultiply log_sum_exp".split()


class Expressions:
    """Draws expressions over the names in scope. With `branches`, tests and indices may depend on parameters."""

    def __init__(self, source: random.Random, names: list[Name], branches: bool) -> None:
        self.source = source
        self.names = list(names)
        self.branches = branches
        self.data_only = False
        # There, work on long containers would make the test quadratic.
        self.in_long_loop = False

    @contextmanager
    def scope(self, *names: Name) -> Iterator[None]:
        outer = self.names
        self.names = [*outer, *names]
        yield
        self.names = outer

    @contextmanager
    def of_data(self, wanted: bool = True) -> Iterator[None]:
        outer, self.data_only = self.data_only, self.data_only or wanted
        yield
        self.data_only = outer

    def chance(self, probability: float) -> bool:
        return self.source.random() < probability

    def pick(self, *choices: Callable[[], str]) -> str:
        return self.source.choice(choices)()

    def word(self, words: str | list[str]) -> str:
        return self.source.choice(words.split() if isinstance(words, str) else words)

    def number(self, low: float = -1.5, high: float = 1.5) -> str:
        text = f"{self.source.uniform(low, high):.4f}1"
        return f"({text})" if text[0] == "-" else text

    def named(self, wanted: str) -> str | None:
        fitting = [name for name in self.names if name.type == wanted and (name.is_data or not self.data_only)]
        # Later names are the locals and the loops' variables, which are the more telling.
        return fitting[int(len(fitting) * self.source.random() ** 0.6)].text if fitting else None

    def of(self, wanted: str, depth: int = 0) -> str:
        kind, *sizes = wanted.split()
        if (depth >= DEEPEST or self.chance(0.3)) and (found := self.named(wanted)):
            return found
        if kind != "bool" and depth < DEEPEST and self.chance(0.1):
            return f"({self.of('bool', depth + 1)} ? {self.of(wanted, depth + 1)} : {self.of(wanted, depth + 1)})"
        make: Callable[..., str] = getattr(self, f"make_{kind}")
        return make(depth + 1, *sizes)

    def positive(self, wanted: str = "real", depth: int = 1) -> str:
        if wanted == "real" and self.chance(0.25):
            return self.number(0.5, 2)
        x = self.of(wanted, depth)
        return self.pick(lambda: f"exp(tanh({x}))", lambda: f"(0.4 + 2 * inv_logit({x}))", lambda: f"(1.5 + sin({x}))")

    def size(self) -> str:
        return "K" if self.in_long_loop else self.word("N K K")

    def make_bool(self, depth: int) -> str:
        def compare() -> str:
            with self.of_data(not self.branches):
                return f"({self.of('real', depth)} {self.word('< <= > >=')} {self.number(-0.7, 0.9)})"

        if depth > DEEPEST:
            return compare()
        return self.pick(
            compare,
            compare,
            lambda: f"({self.of('int', depth)} {self.word('== != < >=')} {self.of('int', depth)})",
            lambda: f"({self.of('bool', depth)} {self.word('&& ||')} {self.of('bool', depth)})",
            lambda: f"(!{self.of('bool', depth)})",
        )

    def make_int(self, depth: int) -> str:
        """Never negative."""
        if depth > DEEPEST:
            return str(self.source.randint(0, 4))
        return self.pick(
            lambda: str(self.source.randint(0, 4)),
            lambda: self.of("bool", depth),
            lambda: self.of("index K", depth),
            lambda: f"counts[{self.of('index N', depth)}]",
            lambda: f"(({self.of('int', depth)} {self.word('+ *')} {self.of('int', depth)}) % 5)",
            lambda: f"({self.of('int', depth)} %/% 2)",
            lambda: f"{self.word('min max')}({self.of('int', depth)}, {self.of('int', depth)})",
        )

    def make_index(self, depth: int, size: str) -> str:
        found = self.named(f"index {size}")
        if found and self.chance(0.7):
            return found
        if depth > DEEPEST:
            return self.word(["1", size])
        return self.pick(
            lambda: f"(1 + {self.of('int', depth)} % {size})",
            lambda: f"({size} + 1 - {self.of(f'index {size}', depth)})",
            lambda: f"group[{self.of('index N', depth)}]" if size == "K" else size,
        )

    def elementwise(self, wanted: str, depth: int) -> str:
        dot = "" if wanted == "real" else "."
        return self.pick(
            lambda: f"{self.word(UNARY)}({self.of(wanted, depth)})",
            lambda: f"{self.word(ON_POSITIVES)}({self.positive(wanted, depth)})",
            lambda: f"{self.word(ON_TWO_POSITIVES)}({self.positive(wanted, depth)}, {self.positive('real', depth)})",
            lambda: f"({self.of(wanted, depth)} {self.word('+ -')} {self.of(self.word([wanted, 'real']), depth)})",
            lambda: f"({self.of(wanted, depth)} {dot}* tanh({self.of(wanted, depth)}))",
            lambda: f"({self.of(wanted, depth)} {dot}/ {self.positive(wanted, depth)})",
            lambda: f"(sin({self.of('real', depth)}) * {self.of(wanted, depth)})",
            lambda: f"({self.positive(wanted, depth)} {dot}^ {self.number()})",
            lambda: f"{self.word('fmin fmax fdim')}({self.of(wanted, depth)}, {self.number()})",
            lambda: f"(-{self.of(wanted, depth)})",
        )

    def make_real(self, depth: int) -> str:
        n = self.size()
        if depth > DEEPEST:
            return self.number()

        def vector() -> str:
            return self.of(f"vector {n}", depth)

        def element() -> str:
            if self.chance(0.6) and (long := self.named(self.word(["vector N", "vector N", "reals N"]))):
                return f"{long}[{self.of('index N', depth)}]"
            return f"{self.of(f'{self.word(LINES)} {n}', depth + 1)}[{self.of(f'index {n}', depth)}]"

        return self.pick(
            *[lambda: self.elementwise("real", depth)] * 5,
            *[element] * 4,
            self.number,
            lambda: f"(0.5 * {self.of('int', depth)})",
            lambda: f"{self.of(f'matrix {n} K', DEEPEST)}[{self.of(f'index {n}', depth)}, {self.of('index K', depth)}]",
            lambda: f"{self.word('mean log_sum_exp')}({vector()})",
            lambda: f"({self.word('sum dot_self')}(sin({vector()})) / {n})",
            lambda: f"({self.of(f'row {n}', depth)} * tanh({vector()}) / {n})",
            lambda: f"(sum({vector()}[1:{self.of(f'index {n}', depth)}]) / {n})",
            lambda: f"log_mix(inv_logit(sin({self.of('real', depth)})), {self.of('real', depth)}, {self.number()})",
            lambda: f"fma({self.of('real', depth)}, {self.number()}, {self.of('real', depth)})",
            lambda: f"{{{vector()}, {self.of('vector K', depth)}}}[1 + {self.of('bool', depth)}][1]",
        )

    def make_vector(self, depth: int, n: str) -> str:
        wanted = f"vector {n}"
        if depth > DEEPEST:
            return self.named(wanted) or f"rep_vector({self.of('real', depth)}, {n})"
        return self.pick(
            *[lambda: self.elementwise(wanted, depth)] * 5,
            lambda: f"({self.of(f'matrix {n} K', depth)} * {self.of('vector K', depth)} / K)",
            lambda: f"{self.of('vector K', depth)}[group]" if n == "N" else f"softmax({self.of(wanted, depth)})",
            lambda: f"{self.word('reverse log_softmax')}({self.of(wanted, depth)})",
            lambda: f"(cumulative_sum({self.of(wanted, depth)}) / {n})",
            lambda: f"({self.of(f'row {n}', depth)}')",
            lambda: f"to_vector({self.of(f'reals {n}', depth)})",
            lambda: f"{self.of(f'matrix {n} K', depth)}[:, {self.of('index K', depth)}]",
            lambda: f"append_row(tail({self.of(wanted, depth)}, {n} - 1), {self.of('real', depth)})",
            lambda: f"rep_vector({self.of('real', depth)}, {n})",
        )

    def make_row(self, depth: int, n: str) -> str:
        if n == "K" and depth <= DEEPEST and self.chance(0.6):
            if self.chance(0.5) and (long := self.named("matrix N K")):
                return f"{long}[{self.of('index N', depth)}]"
            rows = self.size()
            return f"{self.of(f'matrix {rows} K', depth + 1)}[{self.of(f'index {rows}', depth)}]"
        return f"({self.of(f'vector {n}', depth)}')"

    def make_reals(self, depth: int, n: str) -> str:
        return f"to_array_1d({self.of(f'vector {n}', depth)})"

    def make_matrix(self, depth: int, n: str, k: str) -> str:
        wanted = f"matrix {n} {k}"
        if depth > DEEPEST:
            return self.named(wanted) or f"rep_matrix({self.of(f'vector {n}', depth)}, {k})"
        return self.pick(
            lambda: self.elementwise(wanted, depth),
            lambda: f"({self.of(wanted, depth)} * sin({self.of('matrix K K', depth)})' / K)",
            lambda: f"(sin({self.of(f'vector {n}', depth)}) * {self.of('row K', depth)})",
            lambda: f"diag_post_multiply({self.of(wanted, depth)}, cos({self.of('vector K', depth)}))",
        )
