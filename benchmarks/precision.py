"""Single precision against doubles: the time of a gradient, and whether the posteriors agree (doc/precision.md)."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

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


def seconds_per_gradient(executable: Path, data: Path, device: str, precision: str, draws: int) -> float:
    """The step is so small that every tree has its full depth. The checks of the error are part of the time."""
    words = f"""precision={precision} num_warmup=1 num_samples={draws} adapt engaged=0 algorithm=hmc engine=nuts
                max_depth=6 stepsize=1e-7 init=0.1 random seed=1"""
    text = run(executable, data, device, words)[1]
    return float(re.findall(r"([\d.]+) seconds \(Sampling\)", text)[0]) / sum(read_columns(text)["n_leapfrog__"])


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
    parser.add_argument("models", nargs="*", default=HELD_TO_IT)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--device", nargs="+", default=["host"], choices=("host", "opencl"))
    parser.add_argument("--trees", type=int, default=3, help="of 63 gradients, in each timing")
    parser.add_argument("--rounds", type=int, default=3, help="the quickest counts")
    parser.add_argument("--draws", type=int, default=0, help="also compare posteriors, with so many draws")
    parser.add_argument("--built", type=Path, help="a folder of built models, to use in place of building them")
    args = parser.parse_args()

    missed = []
    print(f"| model | rows | side | doubles, µs | singles, µs | times faster |\n{'| --- ' * 6}|")
    for model in args.models:
        executable = args.built.resolve() / model if args.built else build_ours(source_of(model), WORK / model)
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "data.npz")
            np.savez(data, allow_pickle=False, **simulate(model, args.rows))
            for device in args.device:
                rounds = [
                    [seconds_per_gradient(executable, data, device, kind, args.trees) for kind in ("double", "single")]
                    for _ in range(args.rounds)
                ]
                slow, fast = 1e6 * np.min(rounds, axis=0)
                print(f"| `{model}` | {args.rows:,} | {device} | {slow:,.0f} | {fast:,.0f} | {slow / fast:.2f} |")
                if model in HELD_TO_IT and slow / fast < TARGET:
                    missed.append(f"missed: {model} on {device} is not {TARGET} times faster")
            if args.draws:
                gaps, said = compare_posteriors(executable, data, args.device[-1], args.draws)
                spread, worst = np.sqrt(np.mean(gaps**2)), np.abs(gaps).max()
                print(f"auto: {said}. {gaps.size} moments differ by {spread:.2f} errors, and at most {worst:.1f}")
                if spread > 1.5 or worst > 5:
                    missed.append(f"missed: the posteriors of {model} differ")
    print("\n".join(missed) or "all targets are met")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
