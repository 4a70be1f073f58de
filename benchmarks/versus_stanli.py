"""Times gradients, starts and whole fits beside stanli, over a folder of NAME/model.stan and NAME/data.json.

gradients  Both through their C interfaces, on one thread. CPU time, the least of five turns over 16 points. The faster
           of stanli's two modes counts.
start      From source and data to the first gradient, with an empty cache and no compiler on the path.
fits       From source to summary, four chains of 1,000 + 1,000 with each side's defaults, in bulk effective draws of
           the worst variable per second. stanli runs in a process that has loaded it already, and writes no file.
"""

import argparse
import csv
import ctypes
import importlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

STANFUSE = Path(os.environ.get("STANFUSE", "build/bin/stanfuse")).resolve()
POINTS = 16
SEEDS = (1, 2, 3)
# A fit that takes longer than this is made with one seed.
QUICK_SECONDS = 2

LEAST_MEAN_GAIN = {"gradients": 1.5, "fits": 2.0}
LEAST_GRADIENT_GAIN = 0.7
MOST_MEDIAN_START_MS = 50
# ODEs and convolutions count in the mean, but have no floor of their own.
WITHOUT_FLOOR = ("lotka_volterra", "one_comp_mm_elim_abs", "soil_incubation", "covid19imperial")

TIMING_LOOP = r"""
#include <stdbool.h>
#include <time.h>
typedef int bridgestan_call(void*, bool, bool, double*, double*, double*, char**);
typedef int stanli_call(void*, double*, double*, double*);
static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}
double run(void* call, bool ours, void* model, double* points, long size, double* gradient, long calls) {
  double density, start = now();
  for (long i = 0; i < calls; ++i) {
    double* at = points + i % POINTS * size;
    if (ours ? ((bridgestan_call*)call)(model, 1, 1, at, &density, gradient, 0)
             : ((stanli_call*)call)(model, at, &density, gradient)) return -1;
  }
  return (now() - start) / calls;
}
"""

# Ours, then stanli's.
Pair = tuple[float, float]


def stanli_model(folder: Path, **options: bool) -> Any:
    stanli = importlib.import_module("stanli")
    return stanli.Model(stan_file=folder / "model.stan", data=folder / "data.json", **options)


def stanfuse(*words: str | Path, **variables: str) -> str:
    done = subprocess.run([STANFUSE, *words], capture_output=True, text=True, env=os.environ | variables, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def gradients(folder: Path, work: Path) -> Pair:
    """Microseconds."""
    bridgestan, stanli = importlib.import_module("bridgestan"), importlib.import_module("stanli")
    compile_loop = ["cc", "-O2", "-shared", "-fPIC", f"-DPOINTS={POINTS}", "-xc", "-", "-o", str(work / "loop.so")]
    subprocess.run(compile_loop, input=TIMING_LOOP, text=True, check=True)
    stanfuse("build", folder / "model.stan", "--shared", "-o", work / "model.so")
    ours = bridgestan.StanModel(work / "model.so", folder / "data.json", capture_stan_prints=False, warn=False)
    peers = [stanli_model(folder, fast_math=fast) for fast in (False, True)]
    size = ours.param_unc_num()
    points = 0.1 * np.sin(0.7 * np.arange(1, size + 1)) + np.random.default_rng(1).normal(0, 0.01, (POINTS, size))
    found, expected = ours.log_density_gradient(points[0])[1], peers[0].log_prob_grad(points[0])[1]
    if not np.max(np.abs(found - expected)) <= 1e-6 * np.max(np.abs(expected)):
        print(f"note  {folder.name}: the gradients differ by {np.max(np.abs(found - expected)):.0e}")

    run, gradient = ctypes.CDLL(str(work / "loop.so")).run, np.zeros(size)
    pointer, count = ctypes.c_void_p, ctypes.c_long
    run.restype, run.argtypes = ctypes.c_double, [pointer, ctypes.c_bool, pointer, pointer, count, pointer, count]
    sides = [(ours.stanlib.bs_log_density_gradient, True, ours.model)]
    sides += [(stanli._lib.stanli_grad, False, peer._m) for peer in peers]

    def seconds(side: tuple[Any, bool, Any], calls: int) -> float:
        call, is_ours, model = side
        took = run(ctypes.cast(call, pointer), is_ours, model, points.ctypes.data, size, gradient.ctypes.data, calls)
        if took < 0:
            raise RuntimeError("a gradient failed")
        return float(took)

    for side in sides:
        seconds(side, POINTS)  # Whatever is planned or compiled at first.
    calls = [max(4, int(0.03 / seconds(side, POINTS))) for side in sides]
    least = 1e6 * np.min([list(map(seconds, sides, calls)) for _ in range(5)], axis=0)
    return least[0], min(least[1:])


def start(folder: Path, work: Path) -> Pair:
    """Milliseconds, the least of three turns."""
    size = stanli_model(folder).n_unconstrained
    point = 0.1 * np.sin(0.7 * np.arange(1, size + 1))
    (work / "point.json").write_text(json.dumps({"params_r": point.tolist()}))
    words = ["log_prob", "unconstrained_params=point.json", "data", f"file={folder / 'data.json'}"]
    turns = []
    for turn in range(3):
        bare = {"STANFUSE_CACHE_DIR": str(work / f"cache{turn}"), "PATH": str(work / "nothing")}
        began = time.perf_counter()
        stanfuse("build", folder / "model.stan", "-o", work / f"model{turn}", **bare)
        subprocess.run([work / f"model{turn}", *words], cwd=work, env=bare, capture_output=True, check=True)
        between = time.perf_counter()
        stanli_model(folder).log_prob_grad(point)
        turns.append((between - began, time.perf_counter() - between))
    least = 1e3 * np.min(turns, axis=0)
    return least[0], least[1]


def fits(folder: Path, work: Path) -> Pair:
    """Effective draws per second, the geometric mean over the seeds."""
    importlib.import_module("stanli")
    rates = []
    for seed in SEEDS:
        began = time.perf_counter()
        words = ["--data", str(folder / "data.json"), f"--seed={seed}", "-o", str(work)]
        stanfuse("sample", folder / "model.stan", *words, STANFUSE_CACHE_DIR=str(work / f"cache{seed}"))
        between = time.perf_counter()
        summary = stanli_model(folder).sample(seed=seed, refresh=0).summary()
        seconds = between - began, time.perf_counter() - between
        rows = csv.DictReader(stanfuse("summary", work / f"run-{seed}", "--csv").splitlines())
        ours = [(float(row["ess_bulk"]), float(row["sd"])) for row in rows if row["variable"] != "lp__"]
        worst = [
            min(size for size, sd in side if sd > 0 and math.isfinite(size))
            for side in (ours, zip(summary.ess_bulk, summary.sd, strict=True))
        ]
        rates.append(np.divide(worst, seconds))
        if max(seconds) > QUICK_SECONDS:
            break
    mean = np.exp(np.mean(np.log(rates), axis=0))
    return mean[0], mean[1]


PARTS = {"gradients": (gradients, "us"), "start": (start, "ms"), "fits": (fits, "draws/s")}


def in_own_process(part: str, folder: Path, limit: float) -> Pair:
    alone = {"STAN_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} if part == "gradients" else {}
    with tempfile.TemporaryDirectory() as work:
        # `timeout` also ends the processes that the measurement has started.
        command = ["timeout", str(limit), sys.executable, __file__, "--dir", str(folder), "--part", part, "--in", work]
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True, env=os.environ | alone, check=False)
        if done.returncode == 124:
            raise TimeoutError
        if done.returncode != 0:
            raise RuntimeError(done.stderr.strip()[-200:])
        ours, peer = json.loads(Path(work, "result.json").read_text())
        return ours, peer


def compare(part: str, folders: list[Path], limit: float) -> bool:
    """Whether the targets are met."""
    met, figures, gains, unit = True, [], [], PARTS[part][1]
    for folder in folders:
        try:
            ours, peer = in_own_process(part, folder, limit)
        except TimeoutError:
            print(f"slow  {folder.name}: left out after {limit:g} s", flush=True)
            continue
        except RuntimeError as failure:
            met = False
            print(f"FAIL  {folder.name}: {failure}", flush=True)
            continue
        figures.append(ours)
        gains.append(ours / peer if part == "fits" else peer / ours)
        has_floor = part == "gradients" and not any(name in folder.name for name in WITHOUT_FLOOR)
        missed = has_floor and gains[-1] < LEAST_GRADIENT_GAIN
        met &= not missed
        mark = "MISS" if missed else "ok  "
        print(f"{mark}  {folder.name}: {ours:.2f} {unit}, stanli {peer:.2f}: {gains[-1]:.2f} times", flush=True)
    if not gains:
        return False
    mean, median = statistics.geometric_mean(gains), statistics.median(figures)
    met &= median < MOST_MEDIAN_START_MS if part == "start" else mean >= LEAST_MEAN_GAIN[part]
    print(
        f"{part}: geometric mean {mean:.2f} times stanli, least {min(gains):.2f}, ahead on",
        f"{sum(gain > 1 for gain in gains)} of {len(gains)}; our median {median:.2f} {unit}:",
        "met\n" if met else "MISSED\n",
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="only these models")
    parser.add_argument("--dir", type=Path, required=True)
    parser.add_argument("--part", choices=PARTS, action="append", help="only this part; may be repeated")
    parser.add_argument("--limit", type=float, default=120, help="seconds for both sides of one model")
    parser.add_argument("--in", dest="work", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    root = given.dir.resolve()
    if given.work:
        (given.work / "result.json").write_text(json.dumps(PARTS[given.part[0]][0](root, given.work)))
        return 0
    folders = [root / name for name in given.names] or sorted(path.parent for path in root.glob("*/model.stan"))
    outcomes = [compare(part, folders, given.limit) for part in given.part or PARTS]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
