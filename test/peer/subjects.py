"""Random loops over subjects, each of which holds a recurrence, a ragged group, small matrices or an ODE.

Subject `i` owns the `n` rows from `at` on. Every loop has one line that fails for a subject if `a + slack[i] < 0`.
"""

import random
from collections.abc import Callable
from typing import Any

from peer.expressions import Expressions, Name
from peer.statements import DATA_ARGUMENTS, Statements

SUBJECT_DATA = "int S; array[S] int sizes; array[S] int first; array[S] int last; vector[S] slack;"
# The value of `a` at which two subjects fail, and their slack. Elsewhere `a` is over -1.
FAILING_A, SLACKS = -3.0, (1.25, 1.5)
MARK = "a + slack[i]"

# Each has a solution in closed form, which is what the peer gets.
ODES = """<%vector growth(real t, vector v, real r, real m) { return r * v .* (1 - v / m); }
vector chain(real t, vector v, real r, real m) { return [-r * v[1], r * v[1] - (r + m) * v[2]]'; }
array[] real forced(real t, array[] real v, array[] real p, array[] real xr, array[] int xi) {
return {-p[1] * v[1] + p[2] * t}; }|||%>"""
TIGHT = "0.000000000001, 0.000000000001, 1000000"


class SubjectLoop:
    """`functions` collects those that the loop calls."""

    def __init__(self, make: Expressions, suffix: int) -> None:
        self.make, self.suffix = make, suffix
        self.any = Statements(make, False)
        self.any.depth = 2
        self.functions: list[str] = []
        self.sink = make.word(["target", "target", "total", "own[i]"])
        self.keeps_path = make.chance(0.3)

    def add(self, term: str) -> str:
        return f"{self.sink} += {term};"

    def real(self) -> str:
        return self.make.of("real", 2)

    def density(self, variate: str, mean: str) -> str:
        family = self.make.word("normal normal logistic cauchy student_t")
        given = f"{'4, ' if family == 'student_t' else ''}{mean}, {self.make.positive(depth=2)}"
        meaning = self.add(f"{family}_lpdf({variate} | {given})")
        return f"<<{variate} ~ {family}({given});|||{meaning}>>" if self.sink == "target" else meaning

    def step(self, may_continue: bool) -> str:
        """Of the state `h`, at row `t`."""
        make = self.make
        with make.scope(Name("t", "index N", True), Name("h", "real", is_writable=True)):
            lines = [f"h = tanh({make.number()} * h + x[t] * {self.real()});", self.density("y[t]", "h")]
            if make.chance(0.3):
                lines.insert(1, self.any.sequence(1))
            if self.keeps_path:
                lines.append("path[t] = h;")
        if make.chance(0.4):
            test = make.word(["counts[t] == 5", "t > at + 3", "h > 0.9" if make.branches else "y[t] > 1.8"])
            lines.insert(
                make.source.randint(0, len(lines)),
                f"if ({test}) {make.word('break continue'.split()[: 1 + may_continue])};",
            )
        return "\n".join(lines)

    def recurrence(self) -> str:
        return f"real h = {self.real()};\nfor (t in at:(at + n - 1)) {{\n{self.step(True)}\n}}\n{self.add('h * z[i]')}"

    def while_loop(self) -> str:
        test = self.make.word(["", " && y[t] < 1.7", " && h < 0.95" if self.make.branches else ""])
        loop = f"while (t < at + n{test}) {{\n{self.step(False)}\nt += 1;\n}}"
        return f"real h = z[i]; int t = at;\n{loop}\n{self.add('0.1 * h * (t - at)')}"

    def early_return(self) -> str:
        name = f"walk{self.suffix}_{len(self.functions)}"
        inner = Expressions(self.make.source, [Name("y", "vector N", True), Name("h", "real")], self.make.branches)
        inner.in_long_loop = True
        inner.names.append(Name("t", "index N", True))
        test = inner.word(["counts[t] == 0", "h > 0.8" if inner.branches else "y[t] < -1.5"])
        self.functions.append(
            f"real {name}(real r, int at, int n, int N, int K, array[] int counts, array[] int bits, "
            "array[] int group, data vector y) {\nreal h = r;\nif (n == 0) return -r;\n"
            "for (t in at:(at + n - 1)) {\n"
            f"h = sin(h * y[t] + r * {inner.of('real', 2)});\nif ({test}) return h * {inner.of('real', 2)};\n}}\n"
            "return h + r;\n}"
        )
        return self.add(f"{name}(z[i] + {self.real()}, at, n, {DATA_ARGUMENTS})")

    def scratch_array(self) -> str:
        """A forward algorithm, on an array of the subject's own or on one that all share."""
        make = self.make
        table, declared = make.source.choice([("shared", ""), ("table", "matrix[n + 1, K] table;")])
        with make.scope(Name("k", "index K", True)):
            start = self.real()
        return (
            f"{declared} vector[K] ways;\nfor (k in 1:K) {table}[1, k] = {start};\nfor (t in 1:n) for (k in 1:K) {{\n"
            f"for (j in 1:K) ways[j] = {table}[t, j] + sin(b[j] * k + z[i]);\n"
            f"{table}[t + 1, k] = log_sum_exp(ways) + normal_lpdf(y[at + t - 1] | b[k], 2);\n}}\n"
            + self.add(f"log_sum_exp({table}[n + 1])")
        )

    def rows_of(self, name: str) -> str:
        return self.make.word([f"segment({name}, at, n)", f"{name}[at:(at + n - 1)]", f"{name}[first[i]:last[i]]"])

    def ragged_group(self) -> str:
        make = self.make
        means = make.pick(
            lambda: f"z[i] + {self.real()} * {self.rows_of('x')}",
            lambda: f"X[first[i]:last[i]] * b + {self.real()}",
            lambda: f"cumulative_sum(sin(z[i] * {self.rows_of('x')}))",
            lambda: f"b[{self.rows_of('group')}] * z[i]",
        )
        lines = [f"vector[n] m = {means};", self.density(self.rows_of("y"), "m")]
        if make.chance(0.5):
            lines.append(f"if (n > 0) {self.add(make.word(['log_sum_exp(m)', 'mean(m)', 'softmax(m)[n]']))}")
        if self.keeps_path:
            lines.append("path[first[i]:last[i]] = sin(m);")
        return "\n".join(lines)

    def growing_slice(self) -> str:
        term = self.make.word(
            ["sum(v[1:t]) / t", "log_sum_exp(v[t:n])", "dot_product(head(v, t), tail(v, t)) / t", "prod(head(v, t))"]
        )
        rows = self.rows_of("x")
        return f"vector[n] v = sin({rows} * z[i] + {self.real()});\nfor (t in 1:min(n, 12)) {self.add(f'sin({term})')}"

    def small_matrices(self) -> str:
        """`P` stays positive definite, and `A` a contraction."""
        make = self.make
        moves = [
            "P = add_diag(quad_form_sym(P, A), 1);",
            "P = add_diag(inverse_spd(P), square(x[t]) + 0.5);",
            "m = tanh(matrix_exp(A * x[t]) * m);",
            "m = A * m + mdivide_left(P, X[t]');",
            "m = sin(mdivide_left_tri_low(cholesky_decompose(P), m + b));",
        ]
        terms = [
            "multi_normal_lpdf(X[t]' | m, P)",
            "multi_normal_cholesky_lpdf(X[t]' | m, cholesky_decompose(P))",
            "0.1 * quad_form(P, m) - log_determinant(P)",
        ]
        return (
            f"matrix[K, K] A = sin({make.of('matrix K K', 2)} + z[i]) / (K + 1);\n"
            f"matrix[K, K] P = add_diag(tcrossprod(A), {make.positive(depth=2)}); vector[K] m = b * z[i];\n"
            f"for (t in at:(at + min(n, 4) - 1)) {{\n{' '.join(make.source.sample(moves, 2))}\n"
            f"{self.add(make.word(terms))}\n}}"
        )

    def ode(self) -> str:
        make = self.make
        solver = make.word("ode_rk45_tol ode_ckrk_tol")
        solved, closed = make.source.choice(
            [
                (
                    f"{solver}(growth, [v0]', 0, times, {TIGHT}, r, m)[:, 1]",
                    "m / (1 + (m / v0 - 1) * exp(-r * times[t]))",
                ),
                (
                    f"{solver}(chain, [v0, 0]', 0, times, {TIGHT}, r, m)[:, 2]",
                    "v0 * r / m * (exp(-r * times[t]) - exp(-(r + m) * times[t]))",
                ),
                (
                    f"integrate_ode_rk45(forced, {{v0}}, 0, times, {{r, m}}, {{0.0}}, {{0}}, {TIGHT})[:, 1]",
                    "(v0 + m / square(r)) * exp(-r * times[t]) + m * (r * times[t] - 1) / square(r)",
                ),
            ]
        )
        times = "to_array_1d(cumulative_sum(0.1 + square(segment(x, at, n)) / n))"
        return (
            "if (n > 0) {\nreal v0 = exp(z[i]); "
            f"real r = {make.positive(depth=2)}; real m = {make.positive(depth=2)};\n"
            f"array[n] real times = {times}; array[n] real v;\n"
            f"<%v = {solved};|||for (t in 1:n) v[t] = {closed};%>\n{self.density(self.rows_of('y'), 'v')}\n}}"
        )

    def text(self) -> str:
        make = self.make
        shapes: list[Callable[[], str]] = [
            *[self.recurrence] * 2,
            self.while_loop,
            self.early_return,
            self.scratch_array,
            *[self.ragged_group] * 2,
            self.growing_slice,
            *[self.small_matrices] * 2,
            self.ode,
        ]
        make.in_long_loop = True
        with make.scope(Name("i", "index N", True), Name("z[i]", "real")):
            lines = [f"{{\n{shape()}\n}}" for shape in make.source.sample(shapes, make.source.randint(1, 3))]
        make.in_long_loop = False
        failing = [
            self.add(f"normal_lpdf(z[i] | 0, {MARK})"),
            f'if ({MARK} < 0) reject("subject ", i, " is ", {MARK});',
        ]
        lines.insert(make.source.randint(0, len(lines)), make.word(failing))
        if make.chance(0.2):
            lines.insert(make.source.randint(0, len(lines)), "if (i == S - 1) break;")
        if make.chance(0.15):
            lines.append(f"carried = tanh(0.5 * carried + z[i]); {self.add('carried * x[i]')}")
        start = make.word(["int at = first[i];", "int at = pos; pos += n;"])
        body = "\n".join(lines)
        return (
            "real total = 0; real carried = a; vector[S] own = z;\n"
            "vector[N] path = a * x; matrix[N + 1, K] shared; int pos = 1;\n"
            f"for (i in 1:S) {{\nint n = sizes[i]; {start}\n{body}\n}}\n"
            f"target += total * (2 + sin(a)) + {'own .* (2 + sin(z))' if self.sink == 'own[i]' else '0'};\n"
            + ("target += sin(path + y);" if self.keeps_path else "")
        )


def random_subjects(source: random.Random, count: int) -> dict[str, Any]:
    """A sixth of the groups are empty, and one is far longer than the rest. `N` has a row to spare."""
    usual = source.sample(range(1, 13), source.choice([1, 2, 3, 12]))
    sizes = [0 if source.random() < 1 / 6 else source.choice(usual) for _ in range(count)]
    sizes[source.randrange(count)] = source.randint(40, 90)
    last = [sum(sizes[: i + 1]) for i in range(count)]
    slack = [9.0] * count
    for i, each in zip(sorted(source.sample(range(count - 2), 2)), SLACKS, strict=True):
        slack[i] = each
    first = [end - size + 1 for end, size in zip(last, sizes, strict=True)]
    return {"N": max(last[-1] + 1, count), "S": count, "sizes": sizes, "first": first, "last": last, "slack": slack}


def fault_in_failure(program: str, own_part: str, data: dict[str, Any], message: str) -> str:
    """Empty if `message` names the line, the value and, where the line prints it, the first subject that fails."""
    line = program.count("\n", 0, program.index(MARK, program.index(own_part))) + 1
    subject = f"subject {data['slack'].index(SLACKS[0]) + 1} " if '"subject "' in own_part else ""
    wanted = [f"{subject}is {FAILING_A + SLACKS[0]}", f"line {line})"]
    return "" if all(each in message for each in wanted) else f"the error should hold {wanted}, but is {message!r}"
