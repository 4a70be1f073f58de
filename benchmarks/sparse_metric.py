"""Effective draws per second of the default warm-up, beside the one without a sparse metric or automatic centring.

Each run is one chain of 1,000 + 1,000 on one thread, timed by CPU time, with its warm-up and its output.
"""

import argparse
import csv
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import workloads
from driver import ROOT, WORK, build_ours, source_of

LEAST_GAIN = 5
BEFORE, NOW = "scheme=fisher low_rank=1", "scheme=auto low_rank=1"


def crossed_slopes(rows: int) -> workloads.Data:
    rng = np.random.default_rng(1)
    x = rng.normal(0.5, 1, rows).round(3)
    y = 0.3 + 0.5 * x + rng.standard_normal(rows)
    data: workloads.Data = {"N": rows}
    for k, (count, spread) in enumerate([(rows // 20, 0.8), (40, 0.4)], 1):
        group = rng.integers(count, size=rows)
        effects = spread * rng.multivariate_normal([0, 0], [[1, 0.3], [0.3, 0.36]], count)[group]
        y += effects[:, 0] + effects[:, 1] * x
        data |= {f"N_{k}": count, f"J_{k}": group + 1}
    return data | {"Y": y.round(3), "X": np.column_stack([np.ones(rows), x])}


SIMULATED = {
    "hier_negbin": lambda: workloads.simulate("hier_negbin", 50_000),
    "crossed_slopes": lambda: crossed_slopes(10_000),
}


@dataclass
class Run:
    seconds: float
    ess: float
    metric: str
    means: dict[str, tuple[float, float]]  # Each with its Monte Carlo standard error.


def run_chain(executable: Path, data: Path, scheme: str, seed: int) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        words = f"random seed={seed} sample adapt save_metric=1 {scheme} data file={data} output refresh=0".split()
        alone = os.environ | {"STANFUSE_DEVICE": "host", "STAN_NUM_THREADS": "1"}
        start = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([executable, *words], cwd=folder, env=alone, check=True, capture_output=True)
        end = resource.getrusage(resource.RUSAGE_CHILDREN)
        saved = json.loads(Path(folder, "output_metric.json").read_text())
        table = subprocess.check_output([ROOT / "build/bin/stanfuse", "summary", "output.csv", "--csv"], cwd=folder)
    rows = [row for row in csv.DictReader(table.decode().splitlines()) if float(row["sd"]) > 1e-6]
    rows = [row for row in rows if not row["variable"].endswith("__")]
    return Run(
        end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime,
        min(float(row["ess_bulk"]) for row in rows),
        "sparse" if "basis_order" in saved else "low-rank" if "variances" in saved else "diagonal",
        {row["variable"]: (float(row["mean"]), float(row["mcse"])) for row in rows},
    )


def worst_error(ours: list[Run], theirs: list[Run]) -> float:
    """The largest difference of a mean over all seeds, in standard errors."""

    def error(name: str) -> float:
        a, b = (np.array([run.means[name] for run in runs]) for runs in (ours, theirs))
        return float(abs((a - b)[:, 0].sum()) / np.sqrt((a[:, 1] ** 2 + b[:, 1] ** 2).sum()))

    return max(error(name) for name in ours[0].means)


def compare(name: str, source: Path, data: Path, seeds: int) -> float:
    executable = build_ours(source, WORK / "sparse_metric/model")
    before, now = ([run_chain(executable, data, each, seed + 1) for seed in range(seeds)] for each in (BEFORE, NOW))
    rates = [statistics.geometric_mean(run.ess / run.seconds for run in runs) for runs in (before, now)]
    cells = [
        f"{statistics.mean(run.seconds for run in runs):.3g} | {statistics.geometric_mean(run.ess for run in runs):.0f}"
        for runs in (before, now)
    ]
    chosen = [run.metric for run in now]
    metrics = ", ".join(f"{chosen.count(kind)} {kind}" for kind in sorted(set(chosen)))
    gain = rates[1] / rates[0]
    print(f"| `{name}` | {' | '.join(cells)} | {metrics} | {gain:.2f} | {worst_error(now, before):.1f} |", flush=True)
    return gain


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(SIMULATED), help="or folders with model.stan and data.json")
    parser.add_argument("--seeds", type=int, default=8)
    given = parser.parse_args()
    print("| model | before, s | least ESS | now, s | least ESS | metric | gain | worst z |\n" + "| --- " * 8 + "|")
    WORK.mkdir(parents=True, exist_ok=True)
    gains = []
    for model in given.models:
        source, data = Path(model, "model.stan"), Path(model, "data.json").resolve()
        if model in SIMULATED:
            source, data = source_of(model), WORK / f"{model}.json"
            workloads.write_json(SIMULATED[model](), data)
        gains.append(compare(Path(model).name, source, data, given.seeds))
    print(f"\ngeometric mean {statistics.geometric_mean(gains):.2f}, target {LEAST_GAIN}")
    return int(statistics.geometric_mean(gains) < LEAST_GAIN)


if __name__ == "__main__":
    sys.exit(main())
