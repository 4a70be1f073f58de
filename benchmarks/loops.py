"""Times the gradients of models with loops and solvers on one thread, beside a default CmdStan's, in one run.

Each is also timed at ten times its size, where its time and memory must have grown in step.
"""

import argparse
import math
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

import loop_workloads
import workloads
from driver import WORK, Runner, build_cmdstan, build_ours, least_seconds, source_of


class Target(NamedTuple):
    units: int
    gain: float
    # The mean is over the loops. A solver's work grows faster than its states.
    is_in_mean: bool = True
    grows_in_step: bool = True
    most_megabytes: float = math.inf


TARGETS = {
    "panel_hmm": Target(500, 20),
    "kalman": Target(2000, 20),
    "pk_ode": Target(200, 15),
    "pk_matexp": Target(200, 15),
    "mmrm_ar1": Target(2000, 15),
    "choice": Target(1000, 8),
    "renewal": Target(20, 5),
    "stochvol": Target(3000, 5),
    "change_point": Target(3000, 5),
    "garch": Target(5000, 5, is_in_mean=False),
    "moving_slices": Target(100_000, 1, is_in_mean=False, grows_in_step=False, most_megabytes=200),
    "stiff_bdf": Target(80, 1.5, is_in_mean=False, grows_in_step=False),
    "stiff_adjoint": Target(80, 1.5, is_in_mean=False, grows_in_step=False),
    "dae_kinetics": Target(20, 1, is_in_mean=False, grows_in_step=False),
}
LEAST_MEAN_GAIN = 12
# At ten times the size, with room for leaving a cache.
MOST_GROWTH = 20
ONE_THREAD = {"STANFUSE_DEVICE": "host", "STAN_NUM_THREADS": "1"}


def data_file(model: str, units: int) -> Path:
    path = WORK / f"{model}-{units}.json"
    workloads.write_json(loop_workloads.simulate(model, units), path)
    return path


def measure(model: str, home: Path, budget: float, missed: list[str]) -> float:
    """Prints the model's row, and returns its gain."""
    target, executable = TARGETS[model], build_ours(source_of(model), WORK / model)
    ours = Runner(executable, data_file(model, target.units), ONE_THREAD)
    peer = Runner(build_cmdstan(source_of(model), home), ours.data)
    point = [0.1 * math.sin(0.7 * i) for i in range(1, ours.dimension() + 1)]
    wanted = peer.gradient(point)
    error = math.dist(ours.gradient(point), wanted) / math.hypot(*wanted)
    larger = [Runner(executable, data_file(model, 10 * target.units), ONE_THREAD)] if target.grows_in_step else []
    seconds, peer_seconds, *larger_seconds = least_seconds([ours, peer, *larger], budget)
    gain, megabytes = peer_seconds / seconds, ours.peak_bytes / 1e6
    growth = [larger_seconds[0] / seconds, larger[0].peak_bytes / ours.peak_bytes] if larger else []
    print(
        f"| `{model}` | {target.units:,} | {peer_seconds * 1e3:.3g} | {seconds * 1e3:.3g} | {gain:.1f} | {error:.0e} "
        f"| {megabytes:.0f} | {', '.join(f'{factor:.1f}' for factor in growth)} |",
        flush=True,
    )
    if gain < target.gain:
        missed.append(f"{model}: {gain:.1f} times, wanted {target.gain}")
    if max(growth, default=0) > MOST_GROWTH or megabytes > target.most_megabytes:
        missed.append(f"{model}: too much time or memory for its size")
    return gain


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(TARGETS), help="by default, all")
    parser.add_argument("--peer", type=Path, action="append", required=True, help="a CmdStan; the first counts")
    parser.add_argument("--seconds", type=float, default=0.3, help="about how long each timing runs")
    args = parser.parse_args()

    missed: list[str] = []
    print("| model | units | CmdStan, ms | ours | times faster | gradients differ by | MB | time, memory at 10x |")
    print("| --- " * 8 + "|")
    gains = {model: measure(model, args.peer[0].resolve(), args.seconds, missed) for model in args.models}
    in_mean = [model for model, target in TARGETS.items() if target.is_in_mean]
    if gains.keys() >= set(in_mean):
        mean = statistics.geometric_mean(gains[model] for model in in_mean)
        print(f"geometric mean of the first {len(in_mean)}: {mean:.1f}")
        missed += [f"geometric mean, wanted {LEAST_MEAN_GAIN}"] * (mean < LEAST_MEAN_GAIN)
    print("\n".join(f"missed: {line}" for line in missed) or "all targets met")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
