"""Seeded, simulated data for the models in models/, at any size, and its JSON."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]
Data = dict[str, int | Array]

DECIMALS = 4


def design(rng: Generator, n: int, k: int) -> tuple[Array, Array]:
    """A design matrix and its linear predictor, whose variance is near one half."""
    x = rng.standard_normal((n, k)).round(3)
    return x, x @ rng.normal(0, 0.7 / np.sqrt(k), k)


def coins(rng: Generator, log_odds: Array) -> Array:
    return (rng.logistic(size=log_odds.size) < log_odds).astype(int)


def logistic(rng: Generator, n: int) -> Data:
    x, eta = design(rng, n, 50)
    return {"K": 50, "X": x, "y": coins(rng, eta - 0.5)}


def hier_negbin(rng: Generator, n: int) -> Data:
    n_site, n_week = min(1000, max(1, n // 20)), 50
    x, eta = design(rng, n, 10)
    site, week = rng.integers(n_site, size=n), rng.integers(n_week, size=n)
    exposure = rng.uniform(0.5, 2, n).round(3)
    mean = exposure * np.exp(1 + eta + rng.normal(0, 0.5, n_site)[site] + rng.normal(0, 0.3, n_week)[week])
    y = rng.poisson(mean * rng.gamma(4, 0.25, n))
    sizes: Data = {"K": 10, "n_site": n_site, "n_week": n_week}
    return sizes | {"X": x, "exposure": exposure, "site": site + 1, "week": week + 1, "y": y}


def emax(rng: Generator, n: int) -> Data:
    dose = np.exp(rng.uniform(-3, 4, n)).round(4)
    mu = 1 + 4 / (1 + (2 / dose) ** 1.3)
    return {"dose": dose, "y": (mu + 0.5 * np.sqrt(1 + 0.1 * mu**2) * rng.standard_t(5, n)).round(3)}


def irt_2pl(rng: Generator, n: int) -> Data:
    n_person, n_item = min(4000, max(1, n // 20)), min(100, max(1, n // 50))
    person, item = rng.integers(n_person, size=n), rng.integers(n_item, size=n)
    gap = rng.standard_normal(n_person)[person] - rng.standard_normal(n_item)[item]
    correct = coins(rng, rng.lognormal(0, 0.3, n_item)[item] * gap)
    return {"n_person": n_person, "n_item": n_item, "person": person + 1, "item": item + 1, "correct": correct}


def mixture(rng: Generator, n: int) -> Data:
    part = rng.choice(4, n, p=[0.2, 0.4, 0.3, 0.1])
    return {"K": 4, "y": rng.normal(np.array([-4, 0, 3, 7])[part], np.array([1, 0.6, 0.8, 1.2])[part]).round(3)}


def survival(rng: Generator, n: int) -> Data:
    x, eta = design(rng, n, 10)
    event, end = np.exp(eta) * rng.weibull(1.5, n), rng.uniform(0.3, 3, n)
    return {"K": 10, "X": x, "time": (np.minimum(event, end) + 0.001).round(4), "censored": (end < event).astype(int)}


def softmax(rng: Generator, n: int) -> Data:
    x = rng.standard_normal((n, 20)).round(3)
    return {"K": 20, "C": 8, "X": x, "y": 1 + (x @ rng.normal(0, 0.2, (20, 8)) + rng.gumbel(size=(n, 8))).argmax(1)}


def bradley_terry(rng: Generator, n: int) -> Data:
    n_player = min(2000, max(2, n // 20))
    home = rng.integers(n_player, size=n)
    away, strength = (home + rng.integers(1, n_player, n)) % n_player, rng.standard_normal(n_player)
    home_won = coins(rng, 0.2 + strength[home] - strength[away])
    return {"n_player": n_player, "home": home + 1, "away": away + 1, "home_won": home_won}


def factorization(rng: Generator, n: int) -> Data:
    n_user, n_item = min(1000, max(1, n // 50)), min(300, max(1, n // 100))
    user, item = rng.integers(n_user, size=n), rng.integers(n_item, size=n)
    mean = (rng.standard_normal((n_user, 5))[user] * rng.standard_normal((n_item, 5))[item]).sum(1)
    sizes: Data = {"K": 5, "n_user": n_user, "n_item": n_item}
    return sizes | {"user": user + 1, "item": item + 1, "rating": rng.normal(mean, 0.5).round(3)}


def beta_regression(rng: Generator, n: int) -> Data:
    x, eta = design(rng, n, 5)
    mean, precision = 1 / (1 + np.exp(-eta)), np.exp(2.5 + 0.3 * x[:, 0])
    return {"K": 5, "X": x, "y": rng.beta(mean * precision, (1 - mean) * precision).round(4).clip(1e-4, 1 - 1e-4)}


def negbin_shape(rng: Generator, n: int) -> Data:
    x, eta = design(rng, n, 5)
    shape = np.exp(1 + 0.5 * x[:, 0])
    return {"K": 5, "X": x, "y": rng.poisson(np.exp(1.5 + eta) * rng.gamma(shape, 1 / shape))}


def gp(rng: Generator, n: int) -> Data:
    x = rng.uniform(-10, 10, n).round(4)
    return {"x": x, "y": rng.normal(np.sin(x), 0.3).round(3)}


def garch(rng: Generator, n: int) -> Data:
    y, scale = np.empty(n), 1.0
    for t in range(n):
        y[t] = round(rng.normal(0.1, scale), 4)
        scale = np.sqrt(0.2 + 0.2 * (y[t] - 0.1) ** 2 + 0.6 * scale**2)
    return {"y": y}


def schools(rng: Generator, n: int) -> Data:
    se = rng.integers(9, 19, n)
    return {"effect": rng.normal(5, np.hypot(se, 4)).round(1), "se": se}


SIMULATORS: dict[str, Callable[[Generator, int], Data]] = {
    simulate.__name__: simulate
    for simulate in (
        *(logistic, hier_negbin, emax, irt_2pl, mixture, survival, softmax, gp, garch, schools),
        *(bradley_terry, factorization, beta_regression, negbin_shape),
    )
} | {"logistic_glm": logistic}


def simulate(model: str, rows: int) -> Data:
    return {"N": rows, **SIMULATORS[model](np.random.default_rng(1), rows)}


def unrounded(data: Data) -> Data:
    """Fills the digits that the simulators rounded away, so that no two rows are equal and no float holds a value."""
    rng = np.random.default_rng(2)
    return {
        name: value if isinstance(value, int) or value.dtype.kind == "i" else value + rng.uniform(0, 1e-4, value.shape)
        for name, value in data.items()
    }


def write_array(values: Array, write: Callable[[bytes], object]) -> None:
    """Looks each number up in a table of equal-width texts, since formatting 200 million takes minutes."""
    decimals = 0 if values.dtype.kind == "i" else DECIMALS
    least, greatest = (round(float(bound) * 10**decimals) for bound in (values.min(), values.max()))
    width = len(str(max(-least, greatest, 10**decimals))) + 2
    few = values.size < greatest - least
    steps = np.unique(np.rint(values * 10**decimals).astype(int)) if few else np.arange(least, greatest + 1)
    table = np.array([f"{step / 10**decimals:{width}.{decimals}f}," for step in steps.tolist()], dtype=bytes)
    for first in range(0, len(values), 100_000):
        scaled = np.rint(values[first : first + 100_000] * 10**decimals).astype(int)
        text = table[np.searchsorted(steps, scaled) if few else scaled - least].view(np.uint8)
        if values.ndim == 2:
            text = np.pad(text, ((0, 0), (1, 1)))
            text[:, 0], text[:, -2], text[:, -1] = b"[],"
        write((b"," if first else b"[") + text.tobytes()[:-1])
    write(b"]")


def write_json(data: Data, path: Path) -> None:
    with path.open("wb") as file:
        for k, (name, value) in enumerate(data.items()):
            file.write(f'{"," if k else "{"}"{name}":'.encode())
            if isinstance(value, int):
                file.write(str(value).encode())
            else:
                write_array(value, file.write)
        file.write(b"}")
