"""Random Stan programs and their data. A batch shares all blocks before `model`, so that it can be built as one."""

import random
from dataclasses import dataclass
from typing import Any

from peer.densities import own_density
from peer.expressions import Expressions, Name
from peer.sharing import filled_variable, running_sums
from peer.statements import DATA_ARGUMENTS, Statements, declared, spell
from peer.subjects import ODES, SUBJECT_DATA, SubjectLoop

DATA = f"""data {{
int<lower=1> N; int<lower=2> K; int which;
array[N] int counts; array[N] int bits; array[N] int group; vector[N] y; vector[N] x; matrix[N, K] X; real c;
{SUBJECT_DATA}
}}"""
DATA_NAMES = [
    Name("y", "vector N", True),
    Name("x", "vector N", True),
    Name("X", "matrix N K", True),
    Name("c", "real", True),
]
DATA_SIGNATURE = "int N, int K, array[] int counts, array[] int bits, array[] int group, data vector y"

# On both sides of where short arrays turn lazy, tiles and chunks end, inner loops fuse, and sections open.
ROWS = [[1, 2, 3, 15, 16], [17, 31, 32, 33, 127, 128, 129], [255, 257, 1023, 1025, 2100]]
COLUMNS = [2, 2, 3, 3, 4, 5, 16, 17, 33]

# Helmert's, in which Stan's reference manual defines the simplex.
BASIS = """<%|||matrix[K, K - 1] basis;
for (j in 1:K - 1) for (i in 1:K) basis[i, j] = (i <= j ? 1 : i == j + 1 ? -j : 0) / sqrt(j * (j + 1.0));%>"""

PARAMETERS = [
    *[(f"real{rule}", "real") for rule in ("<lower=0>", "<upper=c>", "<lower=-1, upper=2>", "<lower=a>")],
    ("real<offset=a, multiplier=exp(c)>", "real"),
    ("vector<lower=a - 2, upper=a + 1>[K]", "vector K"),
    ("vector<offset=b, multiplier=exp(sin(a))>[K]", "vector K"),
    ("vector<lower=x>[N]", "vector N"),
    ("array[N] real<upper=1>", "reals N"),
    ("row_vector<lower=0, upper=1>[K]", "row K"),
    *[(f"{name}[K]", "vector K") for name in "simplex unit_vector ordered positive_ordered sum_to_zero_vector".split()],
    *[
        (f"{name}[K]", "matrix K K")
        for name in "cholesky_factor_corr cholesky_factor_cov corr_matrix cov_matrix".split()
    ],
    *[(f"{name}_matrix[K, K]", "matrix K K") for name in "sum_to_zero row_stochastic column_stochastic".split()],
    ("matrix<lower=-1>[K, K]", "matrix K K"),
]


@dataclass(frozen=True)
class Program:
    functions: str
    model: str
    # Whether a parameter steers control flow.
    branches: bool
    shape: str = "plain"


@dataclass(frozen=True)
class Batch:
    # It ends with the start of the model block.
    head: str
    parameters: list[str]
    programs: list[Program]

    def text(self, functions: str, model: str) -> str:
        return f"functions {{\n{own_density()}\n{ODES}\n{functions}\n}}\n{self.head}\n{model}\n}}\n"

    def as_one(self) -> str:
        """The datum `which` chooses the program."""
        bodies = [f"if (which == {i}) {{\n{each.model}\n}}" for i, each in enumerate(self.programs)]
        model = self.programs[0].model if len(bodies) == 1 else "\n".join(bodies)
        return spell(self.text("\n".join(each.functions for each in self.programs), model), False)

    def alone(self, which: int, for_peer: bool) -> str:
        """Where no parameter steers, stanc's own reading of `~` and `T[,]` is the reference."""
        chosen = self.programs[which]
        return spell(self.text(chosen.functions, chosen.model), for_peer, for_peer and chosen.branches)

    def meaning(self, which: int) -> str:
        return spell(self.text(self.programs[which].functions, self.programs[which].model), True, True)

    def dimension(self, n: int, k: int, subjects: int) -> int:
        counts = {"simplex": k - 1, "zero_vector": k - 1, "zero_matrix": (k - 1) ** 2, "stochastic": k * (k - 1)}
        counts |= {"corr": k * (k - 1) // 2, "cov": k * (k + 1) // 2, "[K, K]": k * k, "[K]": k, "[N]": n, "real": 1}
        constrained = sum(next(counts[word] for word in counts if word in spelt) for spelt in self.parameters)
        return 1 + k + subjects + constrained


def random_head(source: random.Random, chosen: list[tuple[str, str]]) -> tuple[str, list[Name]]:
    make = Expressions(source, DATA_NAMES, False)
    fixed = f"transformed data {{ vector[N] w = {make.of('vector N')}; {BASIS} }}"
    make.names += [Name("w", "vector N", True), Name("a", "real"), Name("b", "vector K")]
    parameters, transformed, terms = ["real a; vector[K] b; vector[S] z;"], [], []
    for i, (spelt, type_) in enumerate(chosen):
        make.names.append(Name(f"p{i}", type_))
        if "stochastic" not in spelt:
            parameters.append(f"{spelt} p{i};")
            continue
        by_rows = spelt.startswith("row")
        parameters.append(f"<%{spelt} p{i};|||matrix[{'K, K - 1' if by_rows else 'K - 1, K'}] free{i};%>")
        line = f"p{i}[j] = softmax(basis * free{i}[j]')'" if by_rows else f"p{i}[:, j] = softmax(basis * free{i}[:, j])"
        transformed.append(f"<%|||matrix[K, K] p{i}; for (j in 1:K) {line};%>")
        terms.append(f"<%|||target += sum(log(p{i}));%>")
    type_, jacobian = make.word(["real", "vector K", "vector N"]), make.of("real", 2)
    transformed.append(f"{declared(type_, 'u')} = {make.of(type_, 1)}; <%jacobian += {jacobian};|||%>")
    terms.append(f"<%|||target += {jacobian};%>")
    lines = [
        DATA,
        fixed,
        "parameters {",
        *parameters,
        "}\ntransformed parameters {",
        *transformed,
        "}\nmodel {",
        *terms,
    ]
    return "\n".join(lines), [*make.names, Name("u", type_)]


def random_function(source: random.Random, name: str, branches: bool) -> str:
    """A name that ends in `_lp` gives a procedure that adds to the target; any other, a function to the reals."""
    names = [Name("y", "vector N", True), Name("r", "real"), Name("k", "int")]
    make = Expressions(source, names, branches)
    adds = name.endswith("_lp")
    body = Statements(make, adds, "" if adds else "real")
    body.depth = 2
    make.in_long_loop = not adds
    text = body.sequence(2)
    last = body.increment() if adds else f"return {make.of('real', 1)};"
    return f"{'void' if adds else 'real'} {name}(real r, int k, {DATA_SIGNATURE}) {{\n{text}\n{last}\n}}"


class Callers(Expressions):
    """Expressions that also call the program's own function."""

    own = ""

    def make_real(self, depth: int) -> str:
        if self.own and depth < 3 and self.chance(0.2):
            return f"{self.own}({self.of('real', depth + 1)}, {self.of('int', depth + 1)}, {DATA_ARGUMENTS})"
        return super().make_real(depth)


def random_program(source: random.Random, names: list[Name], suffix: int) -> Program:
    branches = source.random() < 0.6
    make = Callers(source, names, branches)
    body = Statements(make, True)
    functions = []
    if make.chance(0.3):
        make.own = f"f{suffix}"
        functions.append(random_function(source, make.own, branches))
    if make.chance(0.25):
        body.procedures.append(f"g{suffix}_lp")
        functions.append(random_function(source, body.procedures[0], branches))
    model = f"{body.sequence(source.randint(1, 3))}\n{body.increment()}"
    if make.chance(0.1):
        functions.append(
            f"real h{suffix}_lpmf(array[] int slice, int first, int last, vector m) {{ real total = 0;\n"
            "for (i in first:last) total += poisson_log_lupmf(slice[i - first + 1] | m[i]); return total; }"
        )
        means = f"sin({make.of('vector N', 1)})"
        call = f"reduce_sum(h{suffix}_lupmf, counts, {source.choice([1, 7])}, {means})"
        model += f"\ntarget += <%{call}|||h{suffix}_lpmf(counts | 1, N, {means})%>;"
    return Program("\n".join(functions), model, branches)


def subject_program(source: random.Random, names: list[Name], suffix: int) -> Program:
    make = Expressions(source, names, source.random() < 0.25)
    loop = SubjectLoop(make, suffix)
    model = loop.text()
    return Program("\n".join(loop.functions), model, make.branches, "subjects")


def sharing_program(source: random.Random, names: list[Name], _suffix: int) -> Program:
    make = Expressions(source, names, source.random() < 0.25)
    return Program("", make.source.choice([running_sums, filled_variable])(make), make.branches, "sharing")


SHAPES = {"plain": random_program, "subjects": subject_program, "sharing": sharing_program}


def random_batch(seed: int, count: int, shape: str) -> Batch:
    source = random.Random(seed)
    chosen = source.sample(PARAMETERS, 4)
    head, names = random_head(source, chosen)
    return Batch(head, [spelt for spelt, _ in chosen], [SHAPES[shape](source, names, i) for i in range(count)])


def random_data(source: random.Random, which: int, rows: int, columns: int) -> dict[str, Any]:
    def reals(count: int) -> list[float]:
        return [round(source.uniform(-2, 2), 6) for _ in range(count)]

    return {
        "N": rows,
        "K": columns,
        "which": which,
        "counts": [source.randint(0, 5) for _ in range(rows)],
        "bits": [source.randint(0, 1) for _ in range(rows)],
        "group": [source.randint(1, columns) for _ in range(rows)],
        "y": reals(rows),
        "x": reals(rows),
        "X": [reals(columns) for _ in range(rows)],
        "c": source.uniform(-1, 1),
        **{"S": 1, "sizes": [rows], "first": [1], "last": [rows], "slack": [9.0]},
    }
