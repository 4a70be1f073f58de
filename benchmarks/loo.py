"""From source to LOO for a logistic regression of 100,000 rows, and one variable's summary from its 5 GB of draws.

Ratios are of CPU time. R's `loo` gets the same draws, with the first tenth of the rows. It needs 6 GB in TMPDIR.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas

from driver import ROOT, source_of
from workloads import coins, design

STANFUSE = Path(os.environ.get("STANFUSE", ROOT / "build/bin/stanfuse")).resolve()
PROGRAM = source_of("predictive")
ROWS, COLUMNS, GROUPS = 100_000, 8, 50


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: bytes


def timed(label: str, *words: str | Path) -> Cost:
    """GNU time starts the command, whose peak would otherwise include this process's."""
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", STANFUSE, *words], check=True, capture_output=True)
    user, system, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    cost = Cost(time.perf_counter() - start, user + system, kilobytes * 1024 / 1e6, done.stdout)
    print(f"{label:40}{cost.seconds:8.2f} s, {cost.cpu_seconds:6.2f} s of CPU, {cost.megabytes:5.0f} MB", flush=True)
    return cost


def is_met(label: str, value: float, most: float) -> bool:
    print(f"{label}: {value:.3g}, at most {most:g}:", "met" if value <= most else "MISSED", flush=True)
    return value <= most


def write_data(path: Path, rows: int) -> Path:
    rng = np.random.default_rng(1)
    (x, eta), g = design(rng, ROWS, COLUMNS), rng.integers(GROUPS, size=ROWS)
    arrays = {"X": x, "g": g + 1, "y": coins(rng, eta + rng.normal(0, 0.5, GROUPS)[g])}
    sizes = {"N": rows, "K": COLUMNS, "J": GROUPS, "prior_only": 0}
    path.write_text(json.dumps(sizes | {name: values[:rows].tolist() for name, values in arrays.items()}))
    return path


def gap_to_r(rscript: str, run: Path, whole: bytes) -> float:
    tenth = write_data(run / "tenth.json", ROWS // 10)
    ours = json.loads(timed("loo, a tenth of the rows", "loo", run, "-d", tenth, "--json").output)["runs"][0]
    made = timed("generate their log_lik", "generate", run, "-d", tenth, "--keep=log_lik", "--format=arrow", "--json")
    with open(run / "log_lik", "wb") as raw:
        for chain in json.loads(made.output)["files"]:
            np.stack(pandas.read_feather(chain)["log_lik"]).tofile(raw)
    printed = subprocess.check_output([rscript, ROOT / "benchmarks/loo.R", run / "log_lik", str(ours["draws"])])
    elpd, error, *k = map(float, printed.split())
    among_all = json.loads(whole)["runs"][0]["pointwise"]["pareto_k"][: len(k)]
    k_gap = np.abs(np.array([ours["pointwise"]["pareto_k"], among_all]) - k).max()
    gaps = abs(ours["elpd"] - elpd), abs(ours["elpd_se"] - error), k_gap
    print("differences from R: elpd {:.1e}, its error {:.1e}, Pareto k {:.1e}".format(*gaps))
    return float(np.max(gaps))


def time_loo(work: Path, data: Path, rscript: str) -> list[bool]:
    sampling = timed("sample", "sample", PROGRAM, "-d", data, "--seed=1", "--drop=log_lik,y_rep", "-o", work / "loo")
    run = work / "loo/run-1"
    loo = timed("loo", "loo", run, "--json")
    (work / "bare.stan").write_text(PROGRAM.read_text().split("generated quantities {")[0])
    timed("loo, from the model block", "loo", run, "--program", work / "bare.stan")
    return [
        is_met("source to LOO, over sampling alone", 1 + loo.cpu_seconds / sampling.cpu_seconds, 1.3),
        is_met("its megabytes", max(sampling.megabytes, loo.megabytes), 1000),
        is_met("the greatest difference from R", gap_to_r(rscript, run, loo.output), 1e-6),
    ]


def time_summary(work: Path, data: Path) -> list[bool]:
    words = ("-d", data, "--seed=1", "--draws=800", "--format=arrow", "-o", work / "binary")
    timed("sample, with all variables as Arrow", "sample", PROGRAM, *words)
    chains = list(work.glob("binary/run-1/*.arrow"))
    print(f"{sum(chain.stat().st_size for chain in chains) / 1e9:.2f} GB of draws")
    for chain in chains:
        with open(chain, "rb") as file:
            os.fsync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    costs = [timed(f"summary of beta, {cache}", "summary", *chains, "-v", "beta") for cache in ("from disk", "cached")]
    return [is_met("seconds for that summary", costs[0].seconds, 1)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="an R that has the package loo")
    parser.add_argument("--only", choices=["loo", "summary"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        data = write_data(work / "data.json", ROWS)
        met = time_loo(work, data, options.rscript) if options.only != "summary" else []
        met += time_summary(work, data) if options.only != "loo" else []
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
