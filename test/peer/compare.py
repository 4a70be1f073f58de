"""Holds random programs to stanli, which shares no code with stanfuse: differences of log densities, and gradients.

Where the two differ, or stanli cannot run a program, 50-digit arithmetic decides.
"""

import argparse
import contextlib
import json
import multiprocessing
import random
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import stanli
from numpy.typing import NDArray

from common.commands import run, write
from peer.exact import values_and_slopes
from peer.programs import COLUMNS, ROWS, SHAPES, Batch, random_batch, random_data
from peer.statements import spell
from peer.subjects import FAILING_A, fault_in_failure, random_subjects

# Each row holds a log density, then its gradient.
Table = NDArray[np.float64]

POINTS = 4
TOLERANCE = 1e-8
# In seconds. stanli unrolls loops, which for some long ones takes minutes.
PATIENCE = 2
AGREES, EXACT = "agree with stanli", "with 50 digits where stanli cannot run them"
OVERRULED, DIFFERS = "with 50 digits against stanli", "are wrong"
ON_THE_TAPE = {"STANFUSE_REPLAY": "0", "STANFUSE_LIFT": "0"}
ROUTES = {
    "replayed": "It is recorded once",
    "folded": " folded: [0-9]+ lanes",
    "folded as chains": "chained lanes",
    "with running sums": "running sums",
    "with a pass": "iterations in one pass|unrolled: [0-9]+ iterations,",
}


@dataclass(frozen=True)
class Verdict:
    kind: str
    report: str = ""
    sizes: int = 0
    # What `explain` says of a run.
    routes: tuple[str, ...] = ()


def ours(model: Path, data: dict[str, Any], points: Table, **environment: str) -> Table | str:
    """Or the error."""
    write(model.parent / "data.json", json.dumps(data))
    write(model.parent / "points.json", json.dumps({"params_r": points.tolist()}))
    words = "log_prob unconstrained_params=points.json data file=data.json output file=out.csv sig_figs=17".split()
    outcome = run(model, *words, cwd=model.parent, **environment)
    if outcome.returncode != 0:
        return outcome.stderr
    lines = [line for line in (model.parent / "out.csv").read_text().splitlines() if not line.startswith("#")]
    return np.loadtxt(lines[1:], delimiter=",", ndmin=2)


def disagreement(got: Table | str, wanted: Table) -> str:
    """Empty if there is none. A constant in the log density is free."""
    if isinstance(got, str):
        return got
    steps, wanted_steps = got[:, 0] - got[0, 0], wanted[:, 0] - wanted[0, 0]
    if not np.all(np.abs(steps - wanted_steps) <= TOLERANCE * (1 + np.abs(wanted[:, 0]).max())):
        return f"the log density moves by {steps}, but should by {wanted_steps}"
    errors = np.abs(got[:, 1:] - wanted[:, 1:]) / (1 + np.abs(wanted[:, 1:]).max(axis=1, keepdims=True))
    if np.all(errors <= TOLERANCE):
        return ""
    point, i = np.unravel_index(np.argmax(errors), errors.shape)
    return f"at point {point}, derivative {i} is {got[point, i + 1]!r}, but should be {wanted[point, i + 1]!r}"


def theirs(text: str, data: dict[str, Any], points: Table) -> Table | None:
    peer = stanli.Model(stan_code=text, data=data)
    rows = np.array([np.append(*peer.log_prob_grad(point)) for point in points])
    return rows if np.all(np.isfinite(rows)) else None


def random_points(source: random.Random, batch: Batch, data: dict[str, Any]) -> Table:
    points = np.random.default_rng(source.getrandbits(32)).uniform(
        -1, 1, (POINTS, batch.dimension(data["N"], data["K"], data["S"]))
    )
    # A large correlation matrix is otherwise singular in doubles.
    points[:, data["K"] + 1 :] *= min(1, 4 / data["K"])
    return points


def against_exact(text: str, data: dict[str, Any], points: Table, got: Table | str) -> str:
    if isinstance(got, str):
        return got
    direction = np.random.default_rng(0).normal(size=points.shape[1])
    wanted = np.array(values_and_slopes(text, data, points, direction))
    return disagreement(np.column_stack([got[:, 0], got[:, 1:] @ direction]), wanted)


def judge(batch: Batch, which: int, model: Path, source: random.Random) -> Verdict:
    """Tries the program on a short, a middling and a long set of data. Where stanli cannot, on one short set."""
    agreements = 0
    sizes = [(source.choice(rows), source.choice(COLUMNS if rows[0] < 10 else COLUMNS[:6])) for rows in ROWS]
    with multiprocessing.get_context("fork").Pool(1) as apart:
        for rows, columns in sizes:
            data = random_data(source, which, rows, columns)
            points, wanted = random_points(source, batch, data), None
            with contextlib.suppress(RuntimeError, multiprocessing.TimeoutError):
                wanted = apart.apply_async(theirs, (batch.alone(which, True), data, points)).get(PATIENCE)
            if wanted is None and agreements:
                break
            if wanted is None:
                data = random_data(source, which, source.randint(17, 20), source.randint(2, 3))
                points = random_points(source, batch, data)
            got = ours(model, data, points)
            if wanted is not None and not disagreement(got, wanted):
                agreements += 1
            elif fault := against_exact(batch.meaning(which), data, points, got):
                place = f"with N = {data['N']} and K = {data['K']}"
                return Verdict(DIFFERS, f"{place}, {fault}\n{batch.alone(which, False)}")
            else:
                return Verdict(EXACT if wanted is None else OVERRULED, sizes=agreements + 1)
    return Verdict(AGREES, sizes=agreements)


def fault_in_one_lane(batch: Batch, which: int, model: Path, data: dict[str, Any], points: Table) -> str:
    """The failure comes at the second point, when the loop has been recorded."""
    failing = points[:2].copy()
    failing[1, 0] = FAILING_A
    got = ours(model, data, failing)
    own_part = spell(batch.programs[which].model, False)
    return fault_in_failure(batch.as_one(), own_part, data, got if isinstance(got, str) else "none")


def data_on_groups(source: random.Random, which: int, count: int) -> dict[str, Any]:
    groups = random_subjects(source, count)
    return random_data(source, which, groups["N"], source.randint(2, 3)) | groups


def fault_on_few_groups(batch: Batch, which: int, model: Path, source: random.Random) -> str:
    data = data_on_groups(source, which, 12)
    points = random_points(source, batch, data)
    return against_exact(batch.meaning(which), data, points, ours(model, data, points, **ON_THE_TAPE))


def judge_on_groups(stanfuse: Path, batch: Batch, which: int, model: Path, source: random.Random) -> Verdict:
    """Tries the program on one set of data, which is long enough for its loop to be folded or to share sums."""
    by_subject = batch.programs[which].shape == "subjects"
    data = data_on_groups(source, which, source.choice([250, 301, 402, 999]) if by_subject else source.randint(4, 8))
    points, wanted = random_points(source, batch, data), None
    with (
        multiprocessing.get_context("fork").Pool(1) as apart,
        contextlib.suppress(RuntimeError, multiprocessing.TimeoutError),
    ):
        wanted = apart.apply_async(theirs, (batch.alone(which, True), data, points)).get(10 * PATIENCE)
    got, kind, fault = ours(model, data, points), AGREES, ""
    if wanted is None or disagreement(got, wanted):
        kind = EXACT if wanted is None else OVERRULED
        if by_subject:
            # 50 digits would take minutes, so they judge the tape on a few subjects, and the tape judges the lanes.
            fault = fault_on_few_groups(batch, which, model, source)
            taped = ours(model, data, points, **ON_THE_TAPE)
            fault = fault or (taped if isinstance(taped, str) else disagreement(got, taped))
        else:
            fault = against_exact(batch.meaning(which), data, points, got)
    if by_subject:
        fault = fault or fault_in_one_lane(batch, which, model, data, points)
    if fault:
        return Verdict(DIFFERS, f"with N = {data['N']} and S = {data['S']}, {fault}\n{batch.alone(which, False)}")
    alone = write(model.parent / "alone.stan", batch.alone(which, False))
    notes = run(stanfuse, "explain", alone, "--data", model.parent / "data.json").stdout
    return Verdict(kind, sizes=1, routes=tuple(name for name, words in ROUTES.items() if re.search(words, notes)))


def judge_batch(stanfuse: Path, count: int, seed: int, shape: str) -> list[Verdict]:
    batch = random_batch(seed, count, shape)
    judge_one = judge if shape == "plain" else partial(judge_on_groups, stanfuse)
    with tempfile.TemporaryDirectory() as folder:
        program, model = write(Path(folder, "model.stan"), batch.as_one()), Path(folder, "model")
        built = run(stanfuse, "build", program, "-o", model, STANFUSE_CACHE_DIR=folder)
        if built.returncode != 0:
            return [Verdict(DIFFERS, f"Seed {seed} does not build: {built.stderr}")]
        verdicts = [judge_one(batch, which, model, random.Random(f"{seed} {which}")) for which in range(count)]
    return [
        replace(each, report=f"Seed {seed} of {shape}, program {i}: {each.report}") for i, each in enumerate(verdicts)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stanfuse", type=Path, required=True)
    parser.add_argument("--programs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1, help="of the first batch")
    parser.add_argument("--batch", type=int, default=10, help="programs that are built together")
    parser.add_argument("--shape", choices=SHAPES, help="of all programs; without it, the seed chooses")
    parser.add_argument("--jobs", type=int, default=None)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed - (-options.programs // options.batch))
    shapes = [options.shape or {0: "subjects", 1: "sharing"}.get(seed % 8, "plain") for seed in seeds]
    verdicts = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for more in pool.map(partial(judge_batch, options.stanfuse.resolve(), options.batch), seeds, shapes):
            verdicts += more
            print("".join(f"{each.report}\n" for each in more if each.kind == DIFFERS), end="", flush=True)
    totals = Counter(each.kind for each in verdicts)
    print(f"Of {len(verdicts)} programs, on {sum(each.sizes for each in verdicts)} sets of data:")
    print("\n".join(f"{totals[kind]:6} {kind}" for kind in (AGREES, EXACT, OVERRULED, DIFFERS)))
    for route, count in Counter(route for each in verdicts for route in each.routes).items():
        print(f"{count:6} of those on groups ran {route}")
    return 1 if totals[DIFFERS] else 0


if __name__ == "__main__":
    sys.exit(main())
