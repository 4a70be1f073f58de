"""Random loops whose iterations have something in common: terms of their sums, or a variable that they fill."""

from peer.expressions import Expressions, Name


def slice_of(make: Expressions, window: str, name: str) -> str:
    spellings = {
        "prefix": [f"{name}[1:s]", f"head({name}, s)", f"{name}[:s]", f"segment({name}, 1, s)"],
        "suffix": [f"{name}[(s + 1):N]", f"tail({name}, N - s)", f"{name}[(s + 1):]"],
        "moving": [f"{name}[max(1, s - 18):s]"],
        "by data": [f"{name}[(1 + counts[s] * 3):(s - 3 * bits[s] + 3 * (s < 4))]"],
        "groups": [f"{name}[first[1 + s % S]:last[1 + s % S]]"],
    }
    return make.word(spellings[window])


def sum_over_slices(make: Expressions) -> str:
    window = make.word(["prefix", "prefix", "suffix", "suffix", "moving", "by data", "groups"])

    def rows(name: str) -> str:
        return slice_of(make, window, name)

    def means() -> str:
        return make.pick(
            lambda: f"sin({rows('v')})",
            lambda: f"({make.of('real', 2)} + a * {rows('x')})",
            lambda: f"b[{rows('group')}]",
            lambda: f"({rows('v')} ./ (2 + {rows('y')} / 2))",
        )

    return make.pick(
        lambda: f"normal_lpdf({rows('y')} | {make.of('real', 2)}, {make.positive(depth=2)})",
        lambda: f"logistic_{make.word('lpdf lcdf lccdf')}({rows('y')} | {means()}, {make.positive(depth=2)})",
        lambda: f"poisson_log_lpmf({rows('counts')} | tanh({means()}))",
        lambda: f"{make.word('sum dot_self')}({means()})",
        lambda: f"dot_product({means()}, {rows('x')})",
        lambda: f"prod(1 + sin({means()}) / 9)",
        lambda: f"log_sum_exp({slice_of(make, make.word('prefix moving'), 'v')})",
        lambda: f"mean(cos({slice_of(make, make.word('prefix moving'), 'v')}))",
        lambda: "normal_lpdf(y[2:s] | a * y[1:(s - 1)] + X[2:s] * b, 2)",
    )


def sum_over_loop(make: Expressions) -> str:
    with make.scope(Name("t", "index N", True)):
        early, late = make.of("real", 2), make.of("real", 2)
    test = make.word(["t < s", "t <= s", "s > t", "t >= s - counts[s]", "t > s && t <= s + 20"])
    return make.word(
        [
            f"for (t in 1:N) lp[s] += normal_lpdf(y[t] | {test} ? {early} : {late}, 2);",
            f"for (t in 1:N) {{ if ({test}) lp[s] += sin({early}); else lp[s] -= sin({late}) * y[t]; }}",
            f"for (t in 1:s) {{ real m = {early}; lp[s] = lp[s] + normal_lpdf(y[t] | m, 2); }}",
            f"for (t in (s + 1):N) if (bits[t]) lp[s] += sin({late});",
            f"for (t in s:N) target += sin({late} * x[t]) / N;",
        ]
    )


def running_sums(make: Expressions) -> str:
    start = f"vector[N] v = {make.of('vector N', 1)}; vector[N] lp = rep_vector(a, N);"
    make.in_long_loop = True
    lines = [
        f"lp[s] += {sum_over_slices(make)};" if make.chance(0.65) else sum_over_loop(make)
        for _ in range(make.source.randint(1, 2))
    ]
    make.in_long_loop = False
    guard = make.word(["", "", "if (counts[s] > 1) "])
    return f"{start}\nfor (s in 1:N) {guard}{{\n{' '.join(lines)}\n}}\ntarget += log_sum_exp(lp) + sum(sin(lp / N));"


def filled_variable(make: Expressions) -> str:
    """Most of these loops are independent only for some data, and a few for none."""
    make.in_long_loop = True
    with make.scope(Name("i", "index N", True)):
        outer = make.of("real", 2)
        with make.scope(Name("j", "index N", True)):
            inner = make.of("real", 2)
    make.in_long_loop = False
    guard = make.word(["", "", "if (counts[i] > 0) "])
    size = make.source.randint(17, 24)
    half = make.word([f"(i + 1):{size}", "1:(i - 1)", f"i:{size}", f"1:{size}"])
    place = make.word(["N + 1 - i", "N + 1 - i", "1 + (7 * i) % N", "group[i]", "1 + (i + counts[i]) % N"])
    each, stride, overlap = f"for (i in 1:{size})", make.word("2 2 1 K"), make.word("0 0 1")
    triangle = f"for (j in {half})"
    loop = make.word(
        [
            f"{each} {guard}{{ M[i, i] = {outer}; {triangle} {{ M[i, j] = {inner}; M[j, i] = M[i, j]; }} }}",
            f"{each} {{ real d = {outer}; {triangle} {guard}M[i, j] += d * {inner}; M[i, i] -= sin(M[i, i] * d); }}",
            f"{each} {{ M[i, i] = {outer}; {triangle} M[i, j] = {inner}; M[i, 1] = sum(M[i, 2:9]); }}",
            f"{each} for (j in 1:2) {guard}v[(i - 1) * {stride} % (N - 2) + j] = {inner};",
            f"for (i in 1:N) {guard}{{ v[{place}] = {outer} + sin(v[{place}]); target += sin(v[{place}]); }}",
            f"{each} {guard}for (j in (2 * i - 1):(2 * i - bits[i] + {overlap})) v[min(j, N)] = {inner};",
            f"{each} {{ M[i, 2] = {outer}; target += sin(sum(row(M, i)[1:3])); }}",
            f"{each} {{ real d = mean(col(M, i)); for (j in 1:3) M[j, i] = d * {inner}; }}",
        ]
    )
    start = f"vector[N] v = a * x; matrix[{size}, {size}] M = sin(a + x[1:{size}] * y[1:{size}]');"
    return f"{start}\n{loop}\ntarget += dot_product(sin(v), y) + x[1:{size}]' * sin(M) * y[1:{size}];"
