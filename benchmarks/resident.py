"""Chains that keep their vectors on the device, beside the same models with the vectors on the host.

It takes built models whose names start with `effects_`, and needs only NumPy. Each effect has ten rows.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

LEAST_GAIN, LEAST_EFFECTS_JUDGED = 3, 100_000
DEPTH = 7
STEPS = (1 << DEPTH) - 1
PLACES = {
    "host": {"STANFUSE_DEVICE": "host"},
    "sections": {"STANFUSE_DEVICE": "opencl", "STANFUSE_RESIDENT_CHAINS": "0"},
    "resident": {"STANFUSE_DEVICE": "opencl", "STANFUSE_RESIDENT_CHAINS": "1"},
    "auto, not resident": {"STANFUSE_RESIDENT_CHAINS": "0"},
    "auto": {},
}


@dataclass
class Run:
    seconds: float
    warm_up_seconds: float
    sampling_seconds: float
    steps: list[float]
    second_parameter: float
    notes: str


def write_data(effects: int, folder: Path) -> Path:
    rng = np.random.default_rng(1)
    rows = 10 * effects
    group, x = rng.integers(effects, size=rows), rng.standard_normal((rows, 4))
    slopes = x @ np.array([0.5, -0.3, 0.1, 0])
    y = rng.random(rows) < 1 / (1 + np.exp(-rng.normal(0.3, 0.8, effects)[group] - slopes))
    counts = rng.poisson(rng.gamma(4, 1 / 2, effects)[group] * np.exp(slopes))
    path = folder / f"{effects}.npz"
    np.savez(path, N=rows, J=effects, K=4, group=group + 1, x=x, y=y.astype(np.int32), counts=counts)
    return path


def sample(model: Path, data: Path, place: str, method: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        words = [str(model), "sample", *method.split(), "random", "seed=1", "data", f"file={data}"]
        environment = os.environ | PLACES[place]
        started = time.monotonic()
        subprocess.run(words, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
        seconds = time.monotonic() - started
        texts = [path.read_text() for path in sorted(Path(folder).glob("output*.csv"))]
        notes = [json.loads(path.read_text()) for path in Path(folder).glob("*_warm_up.json")]
    rows = [line.split(",", 9) for line in texts[0].splitlines() if line and not line.startswith("#")][1:]
    warm_up, sampling = (
        max(float(x) for text in texts for x in re.findall(rf"([\d.]+) seconds \({phase}\)", text))
        for phase in ("Warm-up", "Sampling")
    )
    said = "".join(
        f"{x['gradients']} gradients in warm-up, {x['metric']}, {len(x['coordinates'])} centred" for x in notes
    )
    steps, second = [float(row[4]) for row in rows], float(np.mean([float(row[8]) for row in rows]))
    return Run(seconds, warm_up, sampling, steps, second, said)


def seconds_per_step(model: Path, data: Path, place: str, draws: int, chains: int) -> float:
    """With a step so small that every tree is whole. Only one draw is written, and the warm-up bears the start."""
    method = f"""num_chains={chains} num_warmup=2 num_samples={draws} thin={draws} save_warmup=1 adapt engaged=0
                 algorithm=hmc engine=nuts max_depth={DEPTH} stepsize=1e-7 init=0.1"""
    run = sample(model, data, place, method)
    if run.steps[-1] != STEPS:
        raise RuntimeError(f"a trajectory of {model.name} turned after {run.steps[-1]} steps")
    return run.sampling_seconds / (chains * draws * STEPS)


def time_steps(models: list[Path], data: Path, effects: int, chains: int) -> bool:
    is_met = True
    for model in models:
        draws = {"host": 4, "sections": 4, "resident": 30 // chains + 1}
        longer = max(1, LEAST_EFFECTS_JUDGED // effects // 2)
        times = {place: seconds_per_step(model, data, place, count * longer, chains) for place, count in draws.items()}
        gain = min(times["host"], times["sections"]) / times["resident"]
        is_met = is_met and (gain >= LEAST_GAIN or effects < LEAST_EFFECTS_JUDGED)
        figures = ", ".join(f"{place} {1e6 * seconds:.0f}" for place, seconds in times.items())
        case = f"{model.name}, {effects} effects, {chains} chains"
        print(f"{case}, µs for each chain's step: {figures}; {gain:.1f} times", flush=True)
    return is_met


def time_fit(model: Path, data: Path, place: str, iterations: int) -> None:
    run = sample(model, data, place, f"num_warmup={iterations} num_samples={iterations // 3} adapt scheme=auto")
    print(
        f"{model.name}, a fit under {place}: {run.seconds:.1f} s, of which warm-up {run.warm_up_seconds:.1f} and "
        f"sampling {run.sampling_seconds:.2f}, at {1e6 * run.sampling_seconds / sum(run.steps):.0f} µs for each step; "
        f"{run.notes}; the second parameter's mean is {run.second_parameter:.4f}",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--effects", nargs="+", type=int, default=[10_000, 100_000])
    parser.add_argument("--chains", nargs="+", type=int, default=[1], help="no more than there are cores")
    parser.add_argument("--fits", nargs="*", choices=PLACES, default=[], help="whole fits too, of the first model")
    parser.add_argument("--warmup", type=int, default=150)
    options = parser.parse_args()
    models = [model.resolve() for model in options.models]
    with tempfile.TemporaryDirectory() as folder:
        files = {effects: write_data(effects, Path(folder)) for effects in options.effects}
        met = [time_steps(models, data, effects, n) for effects, data in files.items() for n in options.chains]
        for place in options.fits:
            time_fit(models[0], files[options.effects[-1]], place, options.warmup)
    print(f"target, {LEAST_GAIN} times from {LEAST_EFFECTS_JUDGED} effects on: {'met' if all(met) else 'MISSED'}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
