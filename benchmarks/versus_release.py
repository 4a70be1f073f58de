"""Holds the large workloads, and a scalar loop in transformed data, to the times of another build of stanfuse."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import workloads
from driver import ROOT, WORK, Runner, least_seconds, source_of

MOST_RATIO = 1.05
ROW_WISE = ("logistic", "logistic_glm", "hier_negbin", "emax", "irt_2pl", "mixture", "survival", "softmax")
OTHER_ROWS = {"gp": 1500, "garch": 5000, "scalar_loop": 10**8}


def seconds_to_start(runner: Runner) -> float:
    began = time.perf_counter()
    runner.gradient([0.0])
    return time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[*ROW_WISE, *OTHER_ROWS])
    parser.add_argument("--release", type=Path, help="the other build's command; without it, nothing is built")
    parser.add_argument("--built", type=Path, default=WORK / "release", help="the folder for both sides' executables")
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--device", default="host")
    parser.add_argument("--seconds", type=float, default=0.3, help="about how long each timing runs")
    args = parser.parse_args()

    args.built.mkdir(parents=True, exist_ok=True)
    ratios = []
    print("| model | rows | release, ms | now | ratio |\n" + "| --- " * 5 + "|")
    for model in args.models:
        sides = [args.built.resolve() / f"{model}-{side}" for side in ("release", "now")]
        for command, executable in zip([args.release, ROOT / "build/bin/stanfuse"], sides, strict=True):
            if args.release:
                subprocess.run([command, "build", source_of(model), "-o", executable], check=True, capture_output=True)
        rows, is_start = OTHER_ROWS.get(model, args.rows), model == "scalar_loop"
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "data.json")
            workloads.write_json({"N": rows} if is_start else workloads.simulate(model, rows), data)
            runners = [Runner(side, data, {"STANFUSE_DEVICE": args.device}) for side in sides]
            before, now = map(seconds_to_start, runners) if is_start else least_seconds(runners, args.seconds)
        ratios.append(now / before)
        print(f"| `{model}` | {rows:,} | {before * 1e3:,.3f} | {now * 1e3:,.3f} | {ratios[-1]:.2f} |", flush=True)
    return int(max(ratios) > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
