"""Times `laplace_marginal` beside CmdStan's, and `optimize --marginalize` beside glmmTMB. All run on one thread."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from driver import ROOT, WORK, Runner, build_cmdstan, build_ours, read_columns

SOURCES = ROOT / "benchmarks/laplace"
ALONE = {"STAN_NUM_THREADS": "1", "STANFUSE_DEVICE": "host", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
POINTS, TIMES_FASTER = 500, 3
SUBJECTS, ITEMS, ITEMS_EACH = 9000, 1000, 8
ESTIMATES = ["a", "b", "sigma_subject", "sigma_item"]


def children_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def gradients_at(runner: Runner, points: list[list[float]]) -> tuple[float, np.ndarray]:
    """The CPU seconds of the whole process for each point, and the log densities with their gradients."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "points.json").write_text(json.dumps({"params_r": points}))
        before = children_seconds()
        text = runner.output_of(Path(folder), "log_prob", "unconstrained_params=points.json")
    return (children_seconds() - before) / len(points), np.array(list(read_columns(text).values()))


def embedded(peers: list[Path]) -> list[str]:
    random = np.random.default_rng(1)
    x = random.uniform(0, 10, (POINTS, 2))
    covariance = np.exp(-0.5 * ((x[:, None] - x) ** 2).sum(2)) + 1e-6 * np.eye(POINTS)
    y = random.poisson(np.exp(1 + np.linalg.cholesky(covariance) @ random.normal(size=POINTS)))
    data, source = WORK / "latent_process.json", SOURCES / "latent_process.stan"
    ours = Runner(build_ours(source, WORK / "latent_process"), data, ALONE)
    data.write_text(json.dumps({"N": POINTS, "x": x.tolist(), "y": y.tolist()}))
    points = random.normal([0, 0, 1], 0.2, (20, 3)).tolist()
    seconds, found = gradients_at(ours, points)
    missed = []
    for home in peers:
        peer_seconds, wanted = gradients_at(Runner(build_cmdstan(source, home.resolve()), data, ALONE), points)
        apart = float(np.max(np.abs(found - wanted) / np.maximum(1, np.abs(wanted))))
        print(f"{POINTS} points: {1e3 * seconds:.1f} ms, and {1e3 * peer_seconds:.1f} ms in {home}; {apart:.1e} apart")
        if peer_seconds < TIMES_FASTER * seconds or apart > 1e-4:
            missed.append(f"laplace_marginal beside {home}")
    return missed


def crossed(rscript: str) -> list[str]:
    random = np.random.default_rng(1)
    subject = np.repeat(np.arange(SUBJECTS), ITEMS_EACH)
    item, x = random.integers(ITEMS, size=subject.size), random.normal(size=subject.size)
    effects = random.normal(0, 0.6, SUBJECTS)[subject] + random.normal(0, 0.4, ITEMS)[item]
    rows = {"subject": subject + 1, "item": item + 1, "x": x, "y": random.poisson(np.exp(0.5 + 0.3 * x + effects))}
    data, table = WORK / "crossed_counts.json", WORK / "crossed_counts.csv"
    ours = Runner(build_ours(SOURCES / "crossed_counts.stan", WORK / "crossed_counts"), data, ALONE)
    data.write_text(json.dumps({"N": x.size, "S": SUBJECTS, "I": ITEMS} | {k: v.tolist() for k, v in rows.items()}))
    np.savetxt(table, np.column_stack(list(rows.values())), "%.17g", ",", header=",".join(rows), comments="")
    with tempfile.TemporaryDirectory() as folder:
        before = children_seconds()
        mode = read_columns(ours.output_of(Path(folder), "optimize", "marginalize=u,v", "random", "seed=1"))
    seconds, found = children_seconds() - before, np.array([mode[name][0] for name in ESTIMATES])
    print(f"{SUBJECTS + ITEMS} crossed effects: {seconds:.1f} s, {ours.peak_bytes / 1e6:.0f} MB, {found}", flush=True)
    if not rscript:
        return []
    command: list[str | Path] = [rscript, SOURCES / "crossed_counts.R", table]
    printed = subprocess.run(command, env=os.environ | ALONE, check=True, capture_output=True, text=True).stdout
    peer_seconds, *wanted = map(float, printed.split())
    print(f"glmmTMB: {peer_seconds:.1f} s, {np.array(wanted)}")
    return [] if seconds < peer_seconds and np.allclose(found, wanted, rtol=1e-3) else ["optimize --marginalize"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, action="append", default=[], help="a CmdStan")
    parser.add_argument("--rscript", default="", help="the Rscript of an R that has glmmTMB")
    args = parser.parse_args()
    missed = embedded(args.peer) + crossed(args.rscript)
    print("\n".join(f"missed: {line}" for line in missed) or "all targets that were measured are met")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
