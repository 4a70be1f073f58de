"""Single precision against doubles: the time of a gradient, and whether the posteriors agree (doc/precision.md)."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from chains import seconds_per_gradient
from driver import WORK, build_ours, read_columns, source_of
from workloads import Array, simulate

TARGET = 1.7
HELD_TO_IT = ("logistic", "softmax")
BATCHES = 20


def run(executable: Path, data: Path, device: str, words: str) -> tuple[str, str]:
    """What one chain printed, and its file."""
    with tempfile.TemporaryDirectory() as folder:
        rest = ["data", f"file={data}", "output", "refresh=0", "sig_figs=12"]
        command = ["env", f"STANFUSE_DEVICE={device}", str(executable), "sample", *words.split(), *rest]
        said = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
        return said, Path(folder, "output.csv").read_text()


def means_and_errors(text: str) -> tuple[Array, Array]:
    """Of each parameter and of its squared deviation, with Monte Carlo errors from the means of batches."""
    draws = np.array([column for name, column in read_columns(text).items() if not name.endswith("__")])
    both = np.concatenate([draws, (draws - draws.mean(1, keepdims=True)) ** 2])
    batches = both.reshape(len(both), BATCHES, -1).mean(2)
    return batches.mean(1), batches.std(1, ddof=1) / np.sqrt(BATCHES)


def compare_posteriors(executable: Path, data: Path, device: str, draws: int) -> tuple[Array, str]:
    """The differences between independent chains, in Monte Carlo errors, and what `auto` said."""
    words = f"num_warmup=150 num_samples={draws // BATCHES * BATCHES} adapt scheme=auto"
    exact, exact_error = means_and_errors(run(executable, data, device, f"{words} random seed=1")[1])
    said, text = run(executable, data, device, f"precision=auto {words} random seed=2")
    rough, rough_error = means_and_errors(text)
    return (rough - exact) / np.hypot(rough_error, exact_error), "; ".join(re.findall(r"Precision: (.*)\.", said))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[f"{m}:200000:1" for m in HELD_TO_IT], help="MODEL:ROWS:CHAINS")
    parser.add_argument("--device", default="host", choices=("host", "opencl"))
    parser.add_argument("--seconds", type=float, default=1, help="of each timing")
    parser.add_argument("--rounds", type=int, default=3, help="of timings; the quickest counts")
    parser.add_argument("--draws", type=int, default=0, help="compare posteriors of so many draws, and time nothing")
    parser.add_argument("--built", type=Path, help="a folder of models that are built already")
    args = parser.parse_args()

    missed = []
    if not args.draws:
        print(f"| model | rows | chains | doubles, µs | singles, µs | times faster |\n{'| --- ' * 6}|")
    for model, rows, chains in ((m, int(r), int(c)) for m, r, c in (case.split(":") for case in args.cases)):
        executable = args.built.resolve() / model if args.built else build_ours(source_of(model), WORK / model)
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "data.npz")
            np.savez(data, allow_pickle=False, **simulate(model, rows))
            if args.draws:
                gaps, said = compare_posteriors(executable, data, args.device, args.draws)
                spread, worst = np.sqrt(np.mean(gaps**2)), np.abs(gaps).max()
                print(f"{model}: {said}. {gaps.size} moments differ by {spread:.2f} errors, and at most {worst:.1f}")
                if spread > 1.5 or worst > 5 or not said.startswith("single"):
                    missed.append(f"missed: {model} has no posterior in singles that agrees")
                continue
            ways = [{"STANFUSE_DEVICE": args.device, "STANFUSE_PRECISION": kind} for kind in ("double", "single")]
            times = [seconds_per_gradient(executable, data, chains, way, args.seconds) for way in ways * args.rounds]
        slow, fast = 1e6 * min(times[::2]), 1e6 * min(times[1::2])
        print(f"| `{model}` | {rows:,} | {chains} | {slow:,.1f} | {fast:,.1f} | {slow / fast:.2f} |", flush=True)
        if model in HELD_TO_IT and chains == 1 and slow / fast < TARGET:
            missed.append(f"missed: {model} is not {TARGET} times faster")
    print("\n".join(missed) or "all targets are met")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
