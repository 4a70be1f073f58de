"""Times `panel_hmm` beside JAX's `vmap` of `scan`, and `pk_ode` beside diffrax, from host to host.

JAX gets the likelihood alone, on constrained values; ours is the whole gradient with the sampler's step. Both sides'
likelihoods are first compared, through the change in the log density between two sets of observations.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import diffrax
import jax
import jax.numpy as jnp
import numpy as np

import loop_workloads
import workloads
from driver import WORK, Runner, build_ours, read_columns, source_of
from versus_jax import median_seconds
from workloads import Data

LEAST_GAIN = 2
CHECKED_SUBJECTS = 500

Tree = dict[str, Any]


def panel_hmm(p: Tree, data: Tree) -> Any:
    def subject(y: Any, z: Any) -> Any:
        def emit(y_t: Any) -> Any:
            return jax.scipy.stats.norm.logpdf(y_t, p["mu"] + p["tau"] * z, p["sigma"])

        def step(gamma: Any, y_t: Any) -> tuple[Any, None]:
            return jax.nn.logsumexp(gamma[:, None] + jnp.log(p["theta"]), axis=0) + emit(y_t), None

        return jax.nn.logsumexp(jax.lax.scan(step, jnp.log(p["pi0"]) + emit(y[0]), y[1:])[0])

    return jax.vmap(subject)(data["y"], p["z"]).sum()


def pk_ode(p: Tree, data: Tree) -> Any:
    def slope(_: Any, a: Any, rates: Any) -> Any:
        ka, volume, most = rates
        return jnp.stack([-ka * a[0], ka * a[0] - most * a[1] / volume / (p["Km"] + a[1] / volume)])

    def subject(eta: Any, weight: Any, *events: Any) -> Any:
        rates = jnp.stack([p["kaHat"], p["VHat"] * weight / 70, p["VmaxHat"] * (weight / 70) ** 0.75]) * jnp.exp(eta)

        def step(a: Any, event: Any) -> tuple[Any, Any]:
            before, now, amount, observed = event
            control = diffrax.PIDController(rtol=1e-6, atol=1e-6)
            method = diffrax.ODETerm(slope), diffrax.Dopri5()
            a = diffrax.diffeqsolve(*method, before, now, 0.1, a, rates, stepsize_controller=control, max_steps=64).ys[
                0
            ]
            mean = jnp.log(jnp.where(observed > 0, a[1] / rates[1], 1))
            term = jax.scipy.stats.norm.logpdf(jnp.log(jnp.where(observed > 0, observed, 1)), mean, p["sigma"])
            return a.at[0].add(amount), jnp.where(observed > 0, term, 0)

        return jax.lax.scan(step, jnp.zeros(2), events)[1].sum()

    eta = (p["omega"][:, None] * p["L"] @ p["z"]).T
    return jax.vmap(subject)(eta, data["weight"], data["before"], data["now"], data["amt"], data["observed"]).sum()


def padded_events(data: Data) -> Tree:
    """A row for each subject, filled up with events that take no time."""
    columns = {name: np.asarray(value) for name, value in data.items()}
    first, last = columns["start"][:, None] - 1, columns["end"][:, None] - 1
    wanted = first + np.arange((last - first).max() + 1)
    rows, is_real = np.minimum(wanted, last), wanted <= last
    observed = np.zeros_like(columns["time"])
    observed[columns["iObs"] - 1] = columns["cObs"]
    return {
        "weight": columns["weight"],
        "before": columns["time"][np.clip(wanted - 1, first, last)],
        "now": columns["time"][rows],
        "amt": columns["amt"][rows] * is_real,
        "observed": observed[rows] * is_real,
    }


def hmm_point(n: int) -> Tree:
    shared = {"pi0": [0.3, 0.3, 0.4], "theta": 0.1 + 0.7 * np.eye(3), "mu": [-2.0, 0, 3], "sigma": [0.8, 1, 0.9]}
    return shared | {"tau": 0.3, "z": np.sin(np.arange(n))}


def pk_point(n: int) -> Tree:
    shared = {"kaHat": 1.2, "VHat": 35.0, "VmaxHat": 20.0, "Km": 3.0, "omega": [0.25] * 3, "sigma": 0.3}
    return shared | {"L": np.eye(3), "z": np.sin(np.arange(3 * n)).reshape(3, n)}


# The likelihood, its data, its point, and the name of the observations.
MODELS: dict[str, tuple[Callable[[Tree, Tree], Any], Callable[[Data], Tree], Callable[[int], Tree], str]] = {
    "panel_hmm": (panel_hmm, lambda data: {"y": data["y"]}, hmm_point, "y"),
    "pk_ode": (pk_ode, padded_events, pk_point, "cObs"),
}


def set_up(model: str, subjects: int, folder: Path) -> tuple[Data, Tree]:
    """The data and the point, which are also written to the folder."""
    data = loop_workloads.simulate(model, subjects)
    point = {name: np.asarray(value) for name, value in MODELS[model][2](subjects).items()}
    (folder / "init.json").write_text(json.dumps({name: value.tolist() for name, value in point.items()}))
    workloads.write_json(data, folder / "data.json")
    return data, point


def runner_in(folder: Path, executable: Path, device: str) -> Runner:
    files = folder / "data.json", folder / "init.json"
    return Runner(executable, files[0], {"STANFUSE_DEVICE": device}, step_size=1e-10, init=str(files[1]))


def check(model: str, executable: Path, device: str, folder: Path) -> None:
    likelihood, arrange, _, observed = MODELS[model]
    data, point = set_up(model, CHECKED_SUBJECTS, folder)
    densities = []
    for given in (data, data | {observed: 2 * np.asarray(data[observed])}):
        workloads.write_json(given, folder / "data.json")
        runner = runner_in(folder, executable, device)
        ours = read_columns(runner.output_of(folder, "log_prob", f"constrained_params={runner.init}"))["lp__"][0]
        densities.append([ours, jax.jit(likelihood)(point, arrange(given))])
    ours_change, their_change = np.diff(densities, axis=0)[0]
    np.testing.assert_allclose(ours_change, their_change, rtol=1e-3)


def compare(model: str, executable: Path, subjects: int, devices: list[str], folder: Path) -> float:
    check(model, executable, devices[0], folder)
    likelihood, arrange, *_ = MODELS[model]
    data, point = set_up(model, subjects, folder)
    once, resident = jax.jit(jax.value_and_grad(likelihood)), jax.device_put(arrange(data))
    theirs = median_seconds(lambda: jax.device_get(once(point, resident)))
    ours = [runner_in(folder, executable, device).seconds_per_step(255, 127) for device in devices]
    cells = " | ".join(f"{seconds * 1e3:.2f}" for seconds in (theirs, *ours))
    print(f"| `{model}` | {cells} | {theirs / ours[0]:.1f} |", flush=True)
    return theirs / ours[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--subjects", type=int, default=100_000)
    parser.add_argument("--device", nargs="+", default=["opencl"], help="values of STANFUSE_DEVICE; the first counts")
    parser.add_argument("--built", type=Path, help="a folder of models that are built already")
    args = parser.parse_args()

    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}; milliseconds per gradient")
    print(f"| model | JAX | {' | '.join(args.device)} | times faster |\n" + "| --- " * (len(args.device) + 3) + "|")
    gains = []
    for model in args.models:
        executable = args.built.resolve() / model if args.built else build_ours(source_of(model), WORK / model)
        with tempfile.TemporaryDirectory() as folder:
            gains.append(compare(model, executable, args.subjects, args.device, Path(folder)))
    return int(min(gains) < LEAST_GAIN)


if __name__ == "__main__":
    sys.exit(main())
