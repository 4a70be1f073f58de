"""Effective draws per second of whole fits beside NumPyro's, each side at its best number of chains.

Our time is that of the process, with its kernels in the cache. NumPyro's leaves out its start and its compilation; its
chains are vectorised, in doubles. The effective size is the least among the first and last coordinates.
`panel_hmm` has lesser modes, so on both sides only the chains that agree with the median one count.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from numpyro.distributions import transforms
from numpyro.infer.hmc import hmc

import jax_models
import loop_workloads
import workloads
from driver import WORK, build_ours, source_of
from loops_versus_jax import panel_hmm
from workloads import Array

TARGET = 5
FIRST, LAST = 64, 16
RADIUS = 0.5
FARTHEST = 4  # Of a chain's mean from the median chain's, in standard deviations.
Density = Callable[[Any, Any], Any]


def hmm_density(point: Any, data: Any) -> Any:
    """Of `panel_hmm` with three states."""
    sticks, gaps, logs, z = jnp.split(point, [8, 11, 15])
    to_simplex, sticks = transforms.StickBreakingTransform(), sticks.reshape(4, 2)
    rows, mu, tau = to_simplex(sticks), jnp.cumsum(jnp.append(gaps[0], jnp.exp(gaps[1:]))), jnp.exp(logs[3])
    prior = to_simplex.log_abs_det_jacobian(sticks, rows).sum() + jnp.log(rows[1:]).sum() + gaps[1:].sum() + logs[3]
    prior += sum(jax_models.normal(x, 0, sd) for x, sd in ((mu, 5.0), (logs[:3], 0.5), (tau, 0.5), (z, 1.0)))
    values = {"pi0": rows[0], "theta": rows[1:], "mu": mu, "sigma": jnp.exp(logs[:3]), "tau": tau, "z": z}
    return prior + panel_hmm(values, data)


def watched(size: int) -> list[int]:
    return sorted({*range(min(FIRST, size)), *range(max(0, size - LAST), size)})


def fit_numpyro(model: str, data: workloads.Data, chains: int, warmup: int, draws: int) -> tuple[Array, float]:
    density: Density = hmm_density
    size = 15 + int(data["N"])
    if model != "panel_hmm":
        density, size = jax_models.flat_density(model, data)
    arrays = {name: jnp.asarray(value) for name, value in data.items() if not isinstance(value, int)}

    def run_chain(key: Any, given: Any) -> Any:
        start, step = hmc(lambda point: -density(point, given), algo="NUTS")
        state = start(jax.random.uniform(key, (size,), minval=-RADIUS, maxval=RADIUS), warmup, rng_key=key)

        def advance(now: Any, _: None) -> tuple[Any, Any]:
            now = step(now)
            return now, now.z[np.array(watched(size))]

        return jax.lax.scan(advance, state, length=warmup + draws)[1][warmup:]

    keys = jax.random.split(jax.random.PRNGKey(1), chains)
    compiled = jax.jit(jax.vmap(run_chain, in_axes=(0, None))).lower(keys, arrays).compile()
    began = time.perf_counter()
    return np.asarray(compiled(keys, arrays)), time.perf_counter() - began


def fit_ours(executable: Path, data: Path, chains: int, warmup: int, draws: int) -> tuple[Array, float]:
    method = f"""sample num_chains={chains} num_warmup={warmup} num_samples={draws} adapt scheme=auto init={RADIUS}
                 random seed=1 output refresh=0"""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        command = [str(executable), *method.split(), "data", f"file={data}"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - began
        tables = []
        for file in Path(folder).glob("output*.csv"):
            header, *rows = (line for line in file.read_text().splitlines() if not line.startswith("#"))
            names = header.split(",")
            own = sum(name.endswith("__") for name in names)
            tables.append(np.loadtxt(rows, delimiter=",", usecols=[own + k for k in watched(len(names) - own)]))
    return np.stack(tables), seconds


def fill_kernel_cache(executable: Path, data: Path) -> None:
    method = "sample num_chains=2 num_warmup=0 num_samples=1 adapt engaged=0 algorithm=hmc engine=nuts max_depth=1"
    with tempfile.TemporaryDirectory() as folder:
        command = [str(executable), *method.split(), "data", f"file={data}"]
        settings = os.environ | {"STANFUSE_DEVICE": "opencl"}
        subprocess.run(command, cwd=folder, env=settings, check=True, stdout=subprocess.DEVNULL)


def in_main_mode(draws: Array) -> Array:
    means, spread = draws.mean(axis=1), np.median(draws.std(axis=1), axis=0)
    return np.asarray(draws[(abs(means - np.median(means, axis=0)) <= FARTHEST * spread).all(axis=1)])


def rate(side: str, model: str, fit: tuple[Array, float]) -> float:
    draws, seconds = in_main_mode(fit[0]), fit[1]
    least, r_hat = float(effective_sample_size(draws).min()), float(split_gelman_rubin(draws).max())
    figures = f"{seconds:.1f} | {least:,.0f} | {r_hat:.3f} | {least / seconds:,.0f}"
    print(f"| `{model}` | {side} | {len(draws)} of {len(fit[0])} | {figures} |", flush=True)
    return least / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["logistic:200000", "hier_negbin:20000", "panel_hmm:200"])
    parser.add_argument("--ours", type=int, nargs="*", default=[16, 64, 256], help="numbers of chains")
    parser.add_argument("--numpyro", type=int, nargs="*", default=[16, 64, 256], help="numbers of chains")
    parser.add_argument("--warmup", type=int, default=300)
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument("--built", type=Path, help="a folder of models that are built already")
    args = parser.parse_args()

    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}, beside {len(os.sched_getaffinity(0))} cores")
    print("| model | sampler | chains | seconds | effective draws | R-hat | per second |\n" + "| --- " * 7 + "|")
    ratios = {}
    for model, units in (case.split(":") for case in args.cases):
        data = (loop_workloads if model == "panel_hmm" else workloads).simulate(model, int(units))
        executable = args.built.resolve() / model if args.built else build_ours(source_of(model), WORK / model)
        with tempfile.TemporaryDirectory() as folder:
            np.savez(path := Path(folder, "data.npz"), allow_pickle=False, **data)
            fill_kernel_cache(executable, path)
            ours = [rate("stanfuse", model, fit_ours(executable, path, n, args.warmup, args.draws)) for n in args.ours]
        theirs = [rate("NumPyro", model, fit_numpyro(model, data, n, args.warmup, args.draws)) for n in args.numpyro]
        if ours and theirs:
            ratios[model] = max(ours) / max(theirs)
    print(*(f"{model}: {ratio:.1f} times, for a target of {TARGET}" for model, ratio in ratios.items()), sep="\n")
    sys.exit(any(ratio < TARGET for ratio in ratios.values()))


if __name__ == "__main__":
    main()
