"""Seeded data for the models with recurrences, ragged groups, small matrices and ODEs, by their count of units."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

import workloads
from workloads import Array, Data


def groups(lengths: Array) -> tuple[Array, Array]:
    """Each group's first row, and each row's group, from 0."""
    return np.cumsum(lengths) - lengths, np.repeat(np.arange(len(lengths)), lengths)


def panel_hmm(rng: Generator, n: int) -> Data:
    steps = 50
    moves = np.cumsum([[0.85, 0.1, 0.05], [0.1, 0.8, 0.1], [0.05, 0.15, 0.8]], axis=1)[:, :2]
    states = np.empty((n, steps), dtype=int)
    states[:, 0] = rng.integers(3, size=n)
    for t in range(1, steps):
        states[:, t] = (rng.random((n, 1)) > moves[states[:, t - 1]]).sum(axis=1)
    y = rng.normal(np.array([-2.5, 0, 3])[states] + rng.normal(0, 0.3, (n, 1)), np.array([0.7, 1, 0.9])[states])
    return {"N": n, "T": steps, "K": 3, "y": y.round(4)}


def kalman(rng: Generator, n: int) -> Data:
    level = np.cumsum(np.cumsum(rng.normal(0, 0.01, n)) + rng.normal(0, 0.3, n))
    cycle = np.convolve(rng.normal(0, 0.4, n), (0.92 * np.exp(0.3j)) ** np.arange(100))[:n].real
    y = rng.normal(np.column_stack([level + cycle, -0.7 * cycle]), [0.5, 0.3])
    return {"T": n, "y": y.round(4), "observed": (rng.random(n) > 0.05).astype(int)}


def mmrm_ar1(rng: Generator, n: int) -> Data:
    lengths = rng.integers(3, 9, n)
    first, patient = groups(lengths)
    clock = np.cumsum(rng.uniform(0.5, 2, len(patient)))
    time, arm, age = clock - clock[first][patient], rng.integers(2, size=n)[patient], rng.normal(size=n)[patient]
    x = np.column_stack([np.ones_like(time), arm, age, time, arm * time]).round(3)
    y = rng.normal(x @ [2, 0, 0.3, -0.1, -0.15] + rng.normal(0, 0.8, n)[patient])
    sizes: Data = {"N": len(y), "J": n, "K": 5}
    return sizes | {"X": x, "y": y.round(4), "time": time.round(3), "start": first + 1, "len": lengths}


def choice(rng: Generator, n: int) -> Data:
    person, options = np.repeat(np.arange(n), 20), rng.integers(2, 9, 20 * n)
    first, task = groups(options)
    x = rng.normal(size=(len(task), 6)).round(2)
    tastes = rng.normal([-1, 0.5, 0.8, -0.3, 0, 0.2], 0.5, (n, 6))
    utility = (x * tastes[person[task]]).sum(axis=1) + rng.gumbel(size=len(task))
    chosen = np.lexsort((-utility, task))[first] - first
    sizes: Data = {"N": len(person), "A": len(task), "K": 6, "J": n}
    return sizes | {"X": x, "n_alt": options, "chosen": chosen + 1, "person": person + 1}


def dosing(rng: Generator, doses: Array, samples: Array, after_last: float) -> Data:
    """Event records: oral doses 12 hours apart, and samples between them from a one-compartment curve."""
    first, subject = groups(doses + samples)
    place = np.arange(len(subject)) - first[subject]
    is_dose = place < doses[subject]
    time = np.where(is_dose, 12.0 * place, rng.uniform(0.25, 12 * (doses[subject] - 1) + after_last).round(3) + 1e-4)
    order = np.lexsort((time, subject))
    time, is_dose, dose = time[order], is_dose[order], rng.choice([100.0, 200, 400], len(doses))[subject]
    since = np.maximum(time[:, None] - 12 * np.arange(doses.max()), 0) * (np.arange(doses.max()) < doses[subject, None])
    level = dose / 35 * (np.exp(-0.15 * since) - np.exp(-1.2 * since)).sum(axis=1) * rng.lognormal(0, 0.3, len(time))
    sizes: Data = {"nSubj": len(doses), "nEvent": len(time), "nObs": int(samples.sum())}
    return sizes | {
        "start": first + 1,
        "end": first + doses + samples,
        "time": time,
        "amt": dose * is_dose,
        "iObs": np.flatnonzero(~is_dose) + 1,
        "cObs": np.maximum(level[~is_dose].round(4), 1e-4),
        "weight": (70 * rng.lognormal(0, 0.2, len(doses))).round(1),
    }


def pk_ode(rng: Generator, n: int) -> Data:
    return dosing(rng, rng.integers(2, 6, n), rng.integers(4, 13, n), 12)


def pk_matexp(rng: Generator, n: int) -> Data:
    return dosing(rng, rng.integers(3, 9, n), rng.integers(6, 15, n), 24)


def renewal(rng: Generator, n: int) -> Data:
    def reversed_gamma(days: int, shape: float, rate: float) -> Array:
        weights = (np.arange(days) + 0.5) ** (shape - 1) * np.exp(-rate * np.arange(days))
        return np.array(weights[::-1] / weights.sum()).round(4)

    day = np.arange(182)
    growth = np.cumsum(rng.normal(0.03, 0.008, (n, 26)).repeat(7, axis=1), axis=1)
    cases = rng.poisson(rng.gamma(20, np.exp(rng.normal(2, 0.5, (n, 1)) + growth) / 20))
    sizes: Data = {"M": n, "T": 182, "W": 26, "G": 20, "D": 30, "seed_days": 7}
    delays: Data = {"gen_rev": reversed_gamma(20, 3, 0.5), "delay_rev": reversed_gamma(30, 4, 0.45)}
    people = rng.integers(10**6, 8 * 10**6, n)
    return sizes | delays | {"week": day // 7 + 1, "dow": day % 7 + 1, "pop": people, "cases": cases}


def stochvol(rng: Generator, n: int) -> Data:
    h = np.convolve(rng.normal(0, 0.25, n), 0.95 ** np.arange(200))[:n] - 1
    return {"T": n, "y": rng.normal(0, np.exp(h / 2)).round(4)}


def change_point(rng: Generator, n: int) -> Data:
    return {"N": n, "y": rng.normal(0.5 * (np.arange(n) > n / 3)).round(4)}


def moving_slices(rng: Generator, n: int) -> Data:
    x, eta = workloads.design(rng, n, 3)
    return {"N": n, "X": x, "y": (np.where(np.arange(n) < n / 2, eta, -eta) + rng.standard_t(4, n)).round(4)}


SIMULATORS: dict[str, Callable[[Generator, int], Data]] = {
    simulate.__name__: simulate
    for simulate in (panel_hmm, kalman, mmrm_ar1, choice, pk_ode, pk_matexp, renewal, stochvol, change_point)
} | {
    "garch": lambda rng, n: {"N": n, **workloads.garch(rng, n)},
    "moving_slices": moving_slices,
    "stiff_bdf": lambda _, n: {"N": n},
    "stiff_adjoint": lambda _, n: {"N": n},
    "dae_kinetics": lambda _, n: {"N": n},
}


def simulate(model: str, units: int) -> Data:
    return SIMULATORS[model](np.random.default_rng(1), units)
