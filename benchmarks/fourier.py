"""Times the gradient of a Gaussian process by `fft2` beside CmdStan's, and holds the ratio to its target."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from driver import WORK, Runner, build_cmdstan, build_ours, least_seconds, source_of

ONE_THREAD = {"STANFUSE_DEVICE": "host", "STAN_NUM_THREADS": "1"}
# The side of the grid, and how many times faster than CmdStan one thread must be. 127 is prime, and only reported.
TARGETS = {128: 3, 127: 0}


def write_counts(side: int, path: Path) -> None:
    waves = np.sin(np.linspace(0, 6 * np.pi, side, endpoint=False))
    counts = np.random.default_rng(1).poisson(np.exp(1 + 0.5 * np.outer(waves, waves)))
    path.write_text(json.dumps({"N": side, "y": counts.ravel().tolist()}))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, action="append", required=True, help="a CmdStan; the fastest counts")
    parser.add_argument("--seconds", type=float, default=0.5, help="about how long each timing runs")
    args = parser.parse_args()

    source, data = source_of("gp_fft"), WORK / "gp_fft.json"
    ours = Runner(build_ours(source, WORK / "gp_fft"), data, ONE_THREAD)
    peers = [Runner(build_cmdstan(source, home.resolve()), data) for home in args.peer]
    missed = []
    print("| grid | CmdStan, us | ours, us | times faster |\n| --- | --- | --- | --- |")
    for side, wanted in TARGETS.items():
        write_counts(side, data)
        point = np.random.default_rng(2).normal(0, 0.3, 3 + side * side).tolist()
        if not np.allclose(ours.gradient(point), peers[0].gradient(point), rtol=1e-9, atol=1e-9):
            missed.append(f"{side} x {side}: the gradients differ")
        seconds, *others = least_seconds([ours, *peers], args.seconds)
        ratio = min(others) / seconds
        print(f"| {side} x {side} | {min(others) * 1e6:,.0f} | {seconds * 1e6:,.0f} | {ratio:.1f} |", flush=True)
        if ratio < wanted:
            missed.append(f"{side} x {side}: {ratio:.2f} times, wanted {wanted}")
    print("\n".join(f"missed: {line}" for line in missed) or "all targets met")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
