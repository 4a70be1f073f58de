"""The Stan functions that the generator uses, from their definitions, in 50-digit arithmetic."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mpmath import mp

mp.dps = 50
Function = Callable[..., Any]


class Row(np.ndarray[Any, Any]):
    """A row vector. Any other array of one dimension is a vector or a Stan array."""


def each(function: Function, arity: int = 1) -> Function:
    return np.frompyfunc(function, arity, 1)


def total(x: Any) -> Any:
    return mp.fsum(np.ravel(x))


def transpose(x: Any) -> Any:
    return x.T if x.ndim == 2 else x.view(np.ndarray if isinstance(x, Row) else Row)


def multiply(a: Any, b: Any) -> Any:
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return times(a, b)
    if a.ndim == 1 and not isinstance(a, Row):
        return np.outer(a, np.asarray(b))
    return np.dot(np.asarray(a), np.asarray(b))


def logistic(x: Any) -> Any:
    return 1 / (1 + mp.exp(-x))


def log_sum_exp(x: Any, y: Any = None) -> Any:
    return mp.log(total(exp(x))) if y is None else log(plus(exp(x), exp(y)))


def negative_binomial(n: int, mean: Any, phi: Any) -> Any:
    return mp.binomial(n + phi - 1, n) * (mean / (mean + phi)) ** n * (phi / (mean + phi)) ** phi


def poisson(n: int, rate: Any) -> Any:
    return rate**n * mp.exp(-rate) / mp.factorial(n)


def student(y: Any, nu: Any, m: Any, s: Any) -> Any:
    return (1 + ((y - m) / s) ** 2 / nu) ** (-(nu + 1) / 2) / (s * mp.sqrt(nu) * mp.beta(nu / 2, 0.5))


exp, log = each(mp.exp), each(mp.log)
plus, minus = each(lambda a, b: a + b, 2), each(lambda a, b: a - b, 2)
times, over = each(lambda a, b: a * b, 2), each(lambda a, b: a / mp.mpf(b), 2)

ELEMENTWISE: dict[str, Function] = {
    **{name: getattr(mp, name) for name in "sin cos tanh atan asinh erf erfc exp log log1p log10 expm1".split()},
    **{name: getattr(mp, name) for name in "sqrt cbrt digamma".split()},
    "inv_logit": logistic,
    "log1p_exp": lambda x: mp.log1p(mp.exp(x)),
    "log_inv_logit": lambda x: mp.log(logistic(x)),
    "log1m_inv_logit": lambda x: mp.log(logistic(-x)),
    "Phi_approx": lambda x: logistic(mp.mpf("0.07056") * x**3 + mp.mpf("1.5976") * x),
    "inv": lambda x: 1 / x,
    "inv_sqrt": lambda x: 1 / mp.sqrt(x),
    "inv_square": lambda x: 1 / x**2,
    "square": lambda x: x**2,
    "lgamma": mp.loggamma,
    "tgamma": mp.gamma,
    "log2": lambda x: mp.log(x, 2),
    "exp2": lambda x: 2**x,
}
PAIRWISE: dict[str, Function] = {
    "pow": mp.power,
    "hypot": mp.hypot,
    "atan2": mp.atan2,
    "lbeta": lambda a, b: mp.log(mp.beta(a, b)),
    "lmultiply": lambda a, b: a * mp.log(b),
    "fmin": min,
    "fmax": max,
    "fdim": lambda a, b: max(a - b, mp.zero),
}
DENSITIES: dict[str, Function] = {
    "normal": mp.npdf,
    "logistic": lambda y, m, s: logistic((y - m) / s) * logistic((m - y) / s) / s,
    "cauchy": lambda y, m, s: student(y, mp.one, m, s),
    "gumbel": lambda y, m, s: mp.exp((m - y) / s - mp.exp((m - y) / s)) / s,
    "student_t": student,
    "lognormal": lambda y, m, s: mp.npdf(mp.log(y), m, s) / y,
    "exponential": lambda y, b: b * mp.exp(-b * y),
    "rayleigh": lambda y, s: y / s**2 * mp.exp(-((y / s) ** 2) / 2),
    "weibull": lambda y, a, s: a / y * (y / s) ** a * mp.exp(-((y / s) ** a)),
    "frechet": lambda y, a, s: a / y * (s / y) ** a * mp.exp(-((s / y) ** a)),
    "gamma": lambda y, a, b: (b * y) ** a * mp.exp(-b * y) / (y * mp.gamma(a)),
    "inv_gamma": lambda y, a, b: (b / y) ** a * mp.exp(-b / y) / (y * mp.gamma(a)),
    "beta": lambda y, a, b: y ** (a - 1) * (1 - y) ** (b - 1) / mp.beta(a, b),
    "poisson": poisson,
    "poisson_log": lambda n, a: poisson(n, mp.exp(a)),
    "neg_binomial_2": negative_binomial,
    "neg_binomial_2_log": lambda n, a, phi: negative_binomial(n, mp.exp(a), phi),
    "bernoulli": lambda n, p: p if n else 1 - p,
    "bernoulli_logit": lambda n, a: logistic(a if n else -a),
}
CDFS: dict[str, Function] = {
    "logistic": lambda y, m, s: logistic((y - m) / s),
    "cauchy": lambda y, m, s: mp.atan((y - m) / s) / mp.pi + 0.5,
    "gumbel": lambda y, m, s: mp.exp(-mp.exp((m - y) / s)),
    "lognormal": lambda y, m, s: mp.ncdf(mp.log(y), m, s),
    "exponential": lambda y, b: -mp.expm1(-b * y),
    "rayleigh": lambda y, s: -mp.expm1(-((y / s) ** 2) / 2),
    "weibull": lambda y, a, s: -mp.expm1(-((y / s) ** a)),
    "frechet": lambda y, a, s: mp.exp(-((s / y) ** a)),
    "poisson": lambda n, rate: mp.fsum(poisson(k, rate) for k in range(n + 1)),
}


def dense(x: Any) -> Any:
    return mp.matrix(x.tolist())


def of_matrix(function: Function) -> Function:
    return lambda x: np.array(function(dense(x)).tolist())


def solve(matrix: Any, x: Any) -> Any:
    return np.array(list(mp.lu_solve(dense(matrix), dense(x))))


def multi_normal(y: Any, mean: Any, covariance: Any) -> Any:
    return -(np.dot(y - mean, solve(covariance, y - mean)) + mp.log(mp.det(dense(covariance) * (2 * mp.pi)))) / 2


MATRIX_FUNCTIONS: dict[str, Function] = {
    "add_diag": lambda x, d: x + np.diag([d] * len(x)),
    "tcrossprod": lambda x: np.dot(x, x.T),
    **dict.fromkeys(["quad_form", "quad_form_sym"], lambda a, b: np.dot(b.T, np.dot(a, b))),
    "inverse_spd": of_matrix(mp.inverse),
    "matrix_exp": of_matrix(mp.expm),
    "cholesky_decompose": of_matrix(mp.cholesky),
    **dict.fromkeys(["mdivide_left", "mdivide_left_tri_low"], solve),
    "log_determinant": lambda x: mp.log(mp.det(dense(x))),
    "multi_normal_lpdf": multi_normal,
    "multi_normal_cholesky_lpdf": lambda y, mean, factor: multi_normal(y, mean, np.dot(factor, factor.T)),
}


def summed_log(function: Function, complement: bool = False) -> Function:
    def result(*given: Any) -> Any:
        values = each(function, len(given))(*given)
        return total(log(minus(1, values) if complement else values))

    return result


FUNCTIONS: dict[str, Function] = {
    **{name: each(function) for name, function in ELEMENTWISE.items()},
    **{name: each(function, 2) for name, function in PAIRWISE.items()},
    **{f"{name}_{end}": summed_log(f) for name, f in DENSITIES.items() for end in "lpdf lpmf lupdf lupmf".split()},
    **{f"{name}_lcdf": summed_log(function) for name, function in CDFS.items()},
    **{f"{name}_lccdf": summed_log(function, True) for name, function in CDFS.items()},
    **MATRIX_FUNCTIONS,
    "min": min,
    "max": max,
    "sum": total,
    "prod": mp.fprod,
    "dot_product": lambda x, y: total(x * y),
    "mean": lambda x: total(x) / len(x),
    "dot_self": lambda x: total(x * x),
    "log_sum_exp": log_sum_exp,
    "log_mix": lambda p, a, b: mp.log(p * mp.exp(a) + (1 - p) * mp.exp(b)),
    "fma": lambda a, b, c: a * b + c,
    "softmax": lambda x: over(exp(x), total(exp(x))),
    "log_softmax": lambda x: minus(x, log_sum_exp(x)),
    "reverse": np.flip,
    "cumulative_sum": np.cumsum,
    "to_vector": np.asarray,
    "to_array_1d": np.asarray,
    "append_row": lambda x, last: np.append(x, [last]),
    "row": lambda x, i: x[i - 1].view(Row),
    "col": lambda x, j: x[:, j - 1],
    "head": lambda x, n: x[:n],
    "segment": lambda x, first, n: x[first - 1 : first - 1 + n],
    "tail": lambda x, n: x[len(x) - n :],
    "rep_vector": lambda x, n: np.array([x] * n),
    "rep_matrix": lambda x, n: np.stack([x] * n, axis=1),
    "diag_post_multiply": times,
}
