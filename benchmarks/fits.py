"""Runs the chains of a fit through CmdStan's command line, and reads their draws."""

import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import arviz
import numpy as np

from workloads import Array

CHAINS = 4
CORES = len(os.sched_getaffinity(0))
# A correct sampler passes a few thousand comparisons at this many standard errors, 99 times in 100.
MOST_ERRORS = 4.7
MOST_R_HAT = 1.05

# The arguments of each warm-up. The last is what `stanfuse sample` uses.
WARM_UPS = {
    "stan": "",
    "diagonal": "adapt scheme=fisher",
    "low-rank": "adapt scheme=fisher low_rank=1",
    "auto": "adapt scheme=auto",
}


def read_chain(path: Path) -> dict[str, Array]:
    header, *rows = (line for line in path.read_text().splitlines() if line and not line.startswith("#"))
    return dict(zip(header.split(","), np.loadtxt(rows, delimiter=",", ndmin=2).T, strict=True))


def least_ess(draws: dict[str, Array]) -> float:
    """The bulk effective sample size of the worst variable. Each array has a row for each chain."""
    varying = (values for name, values in draws.items() if not name.endswith("__") and np.ptp(values) > 0)
    return min(float(arviz.ess(values)) for values in varying)


def worst_r_hat(draws: dict[str, Array]) -> float:
    varying = (values for name, values in draws.items() if not name.endswith("__") and np.ptp(values) > 0)
    return max(float(arviz.rhat(values)) for values in varying)


def gradients_of(file: Path, steps: Array, kept: int) -> int:
    """The automatic warm-up takes some outside its trajectories too, and counts all."""
    notes = file.with_name(f"{file.stem}_warm_up.json")
    return int(json.loads(notes.read_text())["gradients"] + steps[-kept:].sum() if notes.exists() else steps.sum())


@dataclass
class Fit:
    draws: dict[str, Array]
    seconds: float
    gradients: int  # The warm-up's too, if it was saved.

    @staticmethod
    def read(files: list[Path], seconds: float, kept: int) -> "Fit":
        chains = [read_chain(file) for file in files]
        draws = {name: np.stack([chain[name][-kept:] for chain in chains]) for name in chains[0]}
        counts = (gradients_of(file, chain["n_leapfrog__"], kept) for file, chain in zip(files, chains, strict=True))
        return Fit(draws, seconds, sum(counts))


def run_chains(executable: Path, data: Path, warmup: int, draws: int, arguments: str = "", seed: int = 1) -> Fit:
    """A process for each chain, as many at once as there are cores. `arguments` follow those of `sample`."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{chain}.csv") for chain in range(1, CHAINS + 1)]

        def run(file: Path) -> None:
            method = f"sample num_warmup={warmup} num_samples={draws} {arguments}"
            words = f"id={file.stem} random seed={seed} {method}".split()
            command = [str(executable), *words, "data", f"file={data}", "output", f"file={file}", "refresh=0"]
            alone = os.environ | {"STAN_NUM_THREADS": "1"}
            subprocess.run(command, cwd=folder, env=alone, check=True, capture_output=True)

        start = time.monotonic()
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(run, files))
        return Fit.read(files, time.monotonic() - start, draws)
