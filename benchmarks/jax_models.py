"""The workloads' log densities in JAX, over Stan's unconstrained parameters, up to a constant."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
from jax.nn import log_sigmoid, log_softmax, logsumexp, sigmoid, softplus
from jax.scipy.linalg import solve_triangular
from jax.scipy.special import gammaln

Array = Any
Data = dict[str, Array]

jax.config.update("jax_enable_x64", True)


def normal(y: Array, mu: Array, sigma: Array) -> Array:
    return jnp.sum(-0.5 * ((y - mu) / sigma) ** 2 - jnp.log(sigma))


def gamma_of_log(log_y: Array, shape: float, rate: float) -> Array:
    """With the Jacobian of the logarithm."""
    return shape * log_y - rate * jnp.exp(log_y)


def logistic(d: Data, alpha: Array, beta: Array) -> Array:
    prior = normal(alpha, 0, 2.5) + normal(beta, 0, 1.0)
    return prior + jnp.sum(log_sigmoid((2 * d["y"] - 1) * (alpha + d["X"] @ beta)))


def hier_negbin(d: Data, alpha: Array, beta: Array, z_site: Array, z_week: Array, logs: Array) -> Array:
    sd_site, sd_week, phi = jnp.exp(logs)
    prior = normal(alpha, 0, 2.0) + sum(normal(z, 0, 1.0) for z in (beta, z_site, z_week))
    prior += gamma_of_log(logs[0], 1, 1) + gamma_of_log(logs[1], 1, 1) + gamma_of_log(logs[2], 2, 0.1)
    effects = (sd_site * z_site)[d["site"] - 1] + (sd_week * z_week)[d["week"] - 1]
    excess, y = jnp.log(d["exposure"]) + alpha + d["X"] @ beta + effects - logs[2], d["y"]
    return prior + jnp.sum(gammaln(y + phi) - gammaln(phi) + y * excess - (y + phi) * softplus(excess))


def emax(d: Data, free: Array, logs: Array) -> Array:
    hill, sigma, nu = jnp.exp(logs) + jnp.array([0, 0, 1])
    prior = normal(free, 0, jnp.array([5.0, 5, 2])) + normal(logs[0], 0, 0.5) + gamma_of_log(logs[1], 1, 1)
    prior += jnp.log(nu) - 0.1 * nu + logs[2]
    mu = free[0] + free[1] * sigmoid(hill * (jnp.log(d["dose"]) - free[2]))
    scale = sigma * jnp.sqrt(1 + 0.1 * mu**2)
    constant = gammaln((nu + 1) / 2) - gammaln(nu / 2) - jnp.log(nu) / 2
    return prior + jnp.sum(constant - jnp.log(scale) - (nu + 1) / 2 * jnp.log1p(((d["y"] - mu) / scale) ** 2 / nu))


def mixture(d: Data, simplex: Array, gaps: Array, log_sigma: Array) -> Array:
    k = jnp.arange(1, simplex.size + 1)
    w = simplex / jnp.sqrt(k * (k + 1))
    log_weight = log_softmax(jnp.append(jnp.cumsum(w[::-1])[::-1], 0) - jnp.append(0, k * w))
    mu = jnp.cumsum(jnp.append(gaps[0], jnp.exp(gaps[1:])))
    prior = log_weight.sum() + gaps[1:].sum() + normal(mu, 0, 5.0) + normal(log_sigma, 0, 1.0)
    terms = log_weight - log_sigma - 0.5 * ((d["y"][:, None] - mu) / jnp.exp(log_sigma)) ** 2
    return prior + jnp.sum(logsumexp(terms, axis=1))


def survival(d: Data, alpha: Array, beta: Array, log_shape: Array) -> Array:
    prior = normal(alpha, 0, 2.0) + normal(beta, 0, 1.0) + gamma_of_log(log_shape[0], 2, 1)
    power = jnp.exp(log_shape) * (jnp.log(d["time"]) - alpha - d["X"] @ beta)
    return prior + jnp.sum(jnp.where(d["censored"] == 1, 0, log_shape + power) - jnp.exp(power))


def softmax(d: Data, b: Array) -> Array:
    log_p = log_softmax(d["X"] @ b.reshape(-1, d["X"].shape[1]).T, axis=1)
    return normal(b, 0, 1.0) + jnp.sum(jnp.take_along_axis(log_p, d["y"][:, None] - 1, axis=1))


def gp(d: Data, logs: Array) -> Array:
    rho, alpha, sigma = jnp.exp(logs)
    prior = gamma_of_log(-logs[0], 5, 5) + logs[1] + logs[2] - (alpha**2 + sigma**2) / 2
    covariance = alpha**2 * jnp.exp(-0.5 * ((d["x"][:, None] - d["x"]) / rho) ** 2) + sigma**2 * jnp.eye(d["x"].size)
    factor = jnp.linalg.cholesky(covariance)
    return prior - jnp.sum(jnp.log(jnp.diag(factor))) + normal(solve_triangular(factor, d["y"], lower=True), 0, 1.0)


# Each density, and the sizes of its parameters: numbers, or names of sizes in the data, which multiply.
# irt_2pl is left out: JAX's plain scatter is a thousand times slower there than anything else it does.
MODELS: dict[str, tuple[Callable[..., Array], list[str]]] = {
    "logistic": (logistic, ["1", "K"]),
    "hier_negbin": (hier_negbin, ["1", "K", "n_site", "n_week", "3"]),
    "emax": (emax, ["3", "3"]),
    "mixture": (mixture, ["3", "K", "K"]),
    "survival": (survival, ["1", "K", "1"]),
    "softmax": (softmax, ["K C"]),
    "gp": (gp, ["3"]),
}


def flat_density(model: str, data: Data) -> tuple[Callable[[Array, Data], Array], int]:
    """The density over one vector of parameters, and that vector's size."""
    density, sizes = MODELS[model]
    ends = list(accumulate(int(jnp.prod(jnp.array([int(data.get(f, f)) for f in size.split()]))) for size in sizes))
    return lambda point, arrays: density(arrays, *jnp.split(point, ends[:-1])), ends[-1]
