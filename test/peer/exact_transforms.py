"""Stan's constraining transforms, from the reference manual. Each log Jacobian holds up to a constant."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from mpmath import mp

from peer.exact_functions import FUNCTIONS, exp, log, minus, over, plus, times, total

# The value, and the log Jacobian.
Constrained = tuple[Any, Any]


def take(free: Iterator[Any], *sizes: int) -> Any:
    """A matrix lies column by column."""
    values = np.array([next(free) for _ in range(int(np.prod(sizes)))], dtype=object)
    return values.reshape(sizes, order="F") if sizes else values[0]


def helmert(k: int) -> Any:
    return np.array([[((i < j) - j * (i == j)) / mp.sqrt(j * (j + 1)) for j in range(1, k)] for i in range(k)])


def bounded(x: Any, rules: dict[str, Any]) -> Constrained:
    if "multiplier" in rules:
        return plus(rules["offset"], times(x, rules["multiplier"])), np.size(x) * mp.log(rules["multiplier"])
    if len(rules) == 2:
        share, width = FUNCTIONS["inv_logit"](x), minus(rules["upper"], rules["lower"])
        return plus(rules["lower"], times(share, width)), total(log(times(width, times(share, minus(1, share)))))
    if rules:
        return (plus(rules["lower"], exp(x)) if "lower" in rules else minus(rules["upper"], exp(x))), total(x)
    return x, 0


def correlation(free: Iterator[Any], k: int, as_factor: bool) -> Constrained:
    cells = [(i, j) for i in range(k) for j in range(i)]
    factor, left, jacobian = np.full((k, k), mp.zero), [mp.one] * k, 0
    for i, j in cells if as_factor else sorted(cells, key=lambda cell: cell[::-1]):
        partial = mp.tanh(next(free))
        factor[i, j] = partial * mp.sqrt(left[i])
        jacobian += mp.log(1 - partial**2) * (1 if as_factor else (k - j) / 2) + as_factor * mp.log(left[i]) / 2
        left[i] *= 1 - partial**2
    np.fill_diagonal(factor, [mp.sqrt(each) for each in left])
    return factor if as_factor else factor @ factor.T, jacobian


def covariance(free: Iterator[Any], k: int, as_factor: bool) -> Constrained:
    factor, jacobian = np.full((k, k), mp.zero), 0
    for i in range(k):
        factor[i, : i + 1] = take(free, i + 1)
        jacobian += factor[i, i] * (1 if as_factor else k - i + 1)
        factor[i, i] = mp.exp(factor[i, i])
    return factor if as_factor else factor @ factor.T, jacobian


def constrain(keyword: str, sizes: list[int], rules: dict[str, Any], free: Iterator[Any]) -> Constrained:
    k = sizes[0] if sizes else 0
    match keyword:
        case "simplex":
            value = FUNCTIONS["softmax"](helmert(k) @ take(free, k - 1))
            return value, total(log(value))
        case "sum_to_zero_vector":
            return helmert(k) @ take(free, k - 1), 0
        case "sum_to_zero_matrix":
            basis = np.roll(helmert(k), -1, axis=0)
            return basis @ take(free, k - 1, k - 1) @ basis.T, 0
        case "unit_vector":
            x = take(free, k)
            return over(x, mp.sqrt(x @ x)), -(x @ x) / 2
        case "ordered":
            x = take(free, k)
            return np.cumsum(np.append(x[:1], exp(x[1:]))), total(x[1:])
        case "positive_ordered":
            x = take(free, k)
            return np.cumsum(exp(x)), total(x)
        case "cholesky_factor_corr" | "corr_matrix":
            return correlation(free, k, keyword != "corr_matrix")
        case "cholesky_factor_cov" | "cov_matrix":
            return covariance(free, k, keyword != "cov_matrix")
    return bounded(take(free, *sizes), rules)
