"""Effective draws per second of a whole fit, from the source file on, beside CmdStan and nutpie."""

import argparse
import gzip
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import arviz
import numpy as np

import workloads
from driver import ROOT, WORK, source_of
from fits import CHAINS, CORES, MOST_ERRORS, Fit, least_ess, run_chains
from workloads import Array

# How many times CmdStan's rate ours must be, with the build.
TARGETS = {"radon": 5, "wells": 5, "hier_negbin": 8}
SIMULATED_ROWS = 50_000


@dataclass
class Job:
    source: Path
    data: Path
    warmup: int
    draws: int


@dataclass
class Timing:
    build_seconds: float
    run_seconds: float
    ess: float
    means: dict[str, tuple[float, float]]  # Each with its Monte Carlo standard error.

    @staticmethod
    def of(build_seconds: float, run_seconds: float, draws: dict[str, Array]) -> "Timing":
        means = {name: (float(x.mean()), float(arviz.mcse(x))) for name, x in draws.items() if not name.endswith("__")}
        return Timing(build_seconds, run_seconds, least_ess(draws), means)

    def worst_error(self, peer: "Timing") -> float:
        """The largest difference of a mean, in the two runs' standard errors."""
        pairs = ((self.means[name], theirs) for name, theirs in peer.means.items())
        return float(np.max([abs(a[0] - b[0]) / np.hypot(a[1], b[1]) for a, b in pairs]))

    def rate(self, with_build: bool) -> float:
        return self.ess / (self.run_seconds + with_build * self.build_seconds)


def seconds_of(command: list[str | Path], folder: Path, **environment: str) -> float:
    start = time.monotonic()
    subprocess.run(command, cwd=folder, env=os.environ | environment, check=True, capture_output=True)
    return time.monotonic() - start


def time_ours(job: Job, folder: Path) -> Timing:
    """The command as a user types it, from an empty cache. Its time includes the summary."""
    stanfuse = ROOT / "build/bin/stanfuse"
    cache = str(folder / "cache")
    build = seconds_of([stanfuse, "build", job.source, "-o", "model"], folder, STANFUSE_CACHE_DIR=cache)
    options = f"-o draws --seed 1 --warmup {job.warmup} --draws {job.draws}".split()
    run = seconds_of([stanfuse, "sample", job.source, "--data", job.data, *options], folder, STANFUSE_CACHE_DIR=cache)
    fit = Fit.read(sorted(folder.glob("draws/run-1/chain_*.csv")), run, job.draws)
    return Timing.of(build, run, fit.draws)


def time_cmdstan(home: Path, job: Job, folder: Path) -> Timing:
    """Its precompiled header is on, as in CmdStan's own release; conda-forge's turns it off."""

    def seconds_to_build(source: Path, name: str) -> float:
        shutil.copyfile(source, folder / f"{name}.stan")
        return seconds_of(["make", "-s", "PRECOMPILED_HEADERS=true", folder / name], home)

    seconds_to_build(source_of("schools"), "first")  # What CmdStan compiles only once is not the model's cost.
    build = seconds_to_build(job.source, "model")
    fit = run_chains(folder / "model", job.data, job.warmup, job.draws)
    return Timing.of(build, fit.seconds, fit.draws)


def time_nutpie(bridgestan_home: Path, job: Job, _folder: Path) -> Timing:
    """Stan's own gradients, and nutpie's own length of warm-up unless the job's is shorter."""
    import bridgestan
    import nutpie

    bridgestan.set_bridgestan_path(bridgestan_home)
    data = {name: np.asarray(value) for name, value in json.loads(job.data.read_text()).items()}
    nutpie.compile_stan_model(filename=source_of("schools"))  # Compiles what BridgeStan needs only once.
    start = time.monotonic()
    model = nutpie.compile_stan_model(filename=job.source).with_data(**data)
    built = time.monotonic()
    sizes = {"chains": CHAINS, "cores": CORES, "tune": min(job.warmup, 400), "draws": job.draws}
    posterior = nutpie.sample(model, seed=1, progress_bar=False, **sizes).posterior
    run = time.monotonic() - built
    columns = {
        ".".join([name, *(str(k + 1) for k in index)]): posterior[name].values[:, :, *index]
        for name in posterior
        for index in np.ndindex(posterior[name].shape[2:])
    }
    return Timing.of(built - start, run, columns)


def measure(timer: Callable[[Job, Path], Timing], job: Job) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        return timer(job, Path(folder))


def measure_once(timer: Callable[[Path, Job, Path], Timing], home: Path, job: Job) -> Timing:
    """A peer may take hours, so its result is kept until the build folder is removed."""
    inputs = job.source.read_bytes() + job.data.read_bytes() + f"{home} {job.warmup} {job.draws} {CORES}".encode()
    kept = WORK / "fits" / f"{hashlib.sha256(inputs).hexdigest()[:16]}.json"
    if not kept.exists():
        kept.write_text(json.dumps(asdict(measure(partial(timer, home), job))))
    return Timing(**json.loads(kept.read_text()))


def inputs_of(model: str, real: Path | None) -> tuple[Path, Path] | None:
    data = WORK / "fits" / f"{model}.json"
    data.parent.mkdir(parents=True, exist_ok=True)
    if model in workloads.SIMULATORS:
        workloads.write_json(workloads.simulate(model, SIMULATED_ROWS), data)
        return source_of(model), data
    if real is None:
        return None
    data.write_bytes(gzip.decompress((real / model / "data.json.gz").read_bytes()))
    return (real / model / "model.stan").resolve(), data


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"of {', '.join(TARGETS)}; by default, all")
    parser.add_argument("--peer", type=Path, action="append", required=True, help="a CmdStan; the fastest counts")
    parser.add_argument("--real", type=Path, help="holds radon/ and wells/, each with model.stan and data.json.gz")
    parser.add_argument("--bridgestan", type=Path, help="BridgeStan's source folder, with which nutpie runs too")
    parser.add_argument("--warmup", type=int, default=1000)
    parser.add_argument("--draws", type=int, default=1000)
    args = parser.parse_args()

    missed: list[str] = []
    print("| model | sampler | build, s | run, s | least ESS | ESS/s | without the build | worst error |")
    print("| --- " * 8 + "|")
    for model in args.models or TARGETS:
        inputs = inputs_of(model, args.real)
        if inputs is None:
            print(f"| `{model}` | not run: its data needs --real |")
            continue
        job = Job(*inputs, args.warmup, args.draws)
        peers = [measure_once(time_cmdstan, home.resolve(), job) for home in args.peer]
        peer = max(peers, key=lambda timing: timing.rate(True))
        best = {built: max(timing.rate(built) for timing in peers) for built in (True, False)}
        rows = {"CmdStan": peer, "stanfuse": measure(time_ours, job)}
        if args.bridgestan:
            rows["nutpie"] = measure_once(time_nutpie, args.bridgestan.resolve(), job)
        for name, timing in rows.items():
            rates = (f"{timing.rate(built):.3g} ({timing.rate(built) / best[built]:.1f}x)" for built in best)
            times = f"{timing.build_seconds:.1f} | {timing.run_seconds:.2f}"
            error = "" if timing is peer else f"{timing.worst_error(peer):.1f}"
            print(f"| `{model}` | {name} | {times} | {timing.ess:.0f} | {' | '.join(rates)} | {error} |", flush=True)
        if not rows["stanfuse"].worst_error(peer) <= MOST_ERRORS:
            missed.append(f"missed: {model}: the means differ from CmdStan's")
        if (ratio := rows["stanfuse"].rate(True) / peer.rate(True)) < TARGETS[model]:
            missed.append(f"missed: {model}: {ratio:.1f} times, wanted {TARGETS[model]}")
    print("\n".join(missed) or "the targets of the models that ran are met")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
