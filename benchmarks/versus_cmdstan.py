"""Times a gradient beside CmdStan's, in one run, and holds the ratios to their targets."""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np

import workloads
from driver import WORK, Runner, build_cmdstan, build_ours, least_seconds, source_of

SETTINGS = {
    "auto": {"STANFUSE_DEVICE": "auto"},
    "one thread": {"STANFUSE_DEVICE": "host", "STAN_NUM_THREADS": "1"},
    "opencl": {"STANFUSE_DEVICE": "opencl"},
}

# Model, rows, and how many times faster than CmdStan each setting must be. A setting with 0 is only reported.
ROW_WISE = {"auto": 0.0, "one thread": 0.0, "opencl": 0.0}
TARGETS: list[tuple[str, int, dict[str, float]]] = [
    ("logistic", 200_000, ROW_WISE | {"auto": 2.7, "opencl": 2}),
    ("logistic_glm", 200_000, ROW_WISE | {"auto": 2.4, "opencl": 2}),
    ("hier_negbin", 200_000, ROW_WISE | {"auto": 8, "opencl": 5}),
    ("emax", 200_000, ROW_WISE | {"auto": 10, "opencl": 8}),
    ("irt_2pl", 200_000, ROW_WISE | {"auto": 10}),
    ("mixture", 200_000, ROW_WISE | {"auto": 20}),
    ("mixture_unrounded", 200_000, ROW_WISE),
    ("survival", 200_000, ROW_WISE | {"auto": 12}),
    ("softmax", 200_000, ROW_WISE | {"auto": 10}),
    ("bradley_terry", 100_000, ROW_WISE | {"auto": 10}),
    ("factorization", 100_000, ROW_WISE | {"auto": 10}),
    ("beta_regression", 100_000, ROW_WISE | {"auto": 10}),
    ("negbin_shape", 100_000, ROW_WISE | {"auto": 10}),
    ("gp", 1500, {"auto": 2, "one thread": 0}),
    ("garch", 5000, {"auto": 1.5}),
]
SMALL_ROWS = {"gp": 100, "garch": 200, "schools": 8}
TARGETS += [(model, SMALL_ROWS.get(model, 1000), {"auto": 1.5}) for model in workloads.SIMULATORS]
MOST_BUILD_SECONDS = 5


def write_data(model: str, rows: int, path: Path) -> None:
    """Rounded data repeat, and equal rows merge. So one workload has its roundings filled in again."""
    if model != "mixture_unrounded":
        return workloads.write_json(workloads.simulate(model, rows), path)
    data = workloads.simulate("mixture", rows)
    y = data["y"] + np.random.default_rng(2).uniform(-5e-4, 5e-4, rows)
    path.write_text(json.dumps(data | {"y": y.tolist()}))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="by default, all")
    parser.add_argument("--peer", type=Path, action="append", required=True, help="a CmdStan; the fastest counts")
    parser.add_argument("--seconds", type=float, default=0.5, help="about how long each timing runs")
    args = parser.parse_args()

    missed: list[str] = []
    build_seconds: dict[str, float] = {}
    print(f"| model | rows | CmdStan, us | {' | '.join(SETTINGS)} | peak MB, ours / CmdStan | build, s |")
    print("| --- " * (len(SETTINGS) + 5) + "|")
    for model, rows, wanted in TARGETS:
        if args.models and model not in args.models:
            continue
        source, executable, data = source_of(model.removesuffix("_unrounded")), WORK / model, WORK / "data.json"
        if model not in build_seconds:
            start = time.monotonic()
            build_ours(source, executable)
            build_seconds[model] = time.monotonic() - start
        write_data(model, rows, data)

        peers = [Runner(build_cmdstan(source, home.resolve()), data) for home in args.peer]
        ours = {setting: Runner(executable, data, SETTINGS[setting]) for setting in wanted}
        times = least_seconds([*ours.values(), *peers], args.seconds)
        peer_seconds = min(times[len(ours) :])
        ratios = {setting: peer_seconds / seconds for setting, seconds in zip(ours, times, strict=False)}
        memory, peer_memory = ours["auto"].peak_bytes / 1e6, min(peer.peak_bytes for peer in peers) / 1e6
        cells = " | ".join(f"{ratios[setting]:.1f}x" if setting in ratios else "" for setting in SETTINGS)
        print(
            f"| `{model}` | {rows:,} | {peer_seconds * 1e6:,.1f} | {cells} | {memory:.1f} / {peer_memory:.1f} "
            f"| {build_seconds[model]:.1f} |",
            flush=True,
        )
        place = f"{model}, {rows} rows"
        missed += [
            f"{place}, {s}: {ratio:.2f} times, wanted {wanted[s]}" for s, ratio in ratios.items() if ratio < wanted[s]
        ]
        if memory > peer_memory:
            missed.append(f"{place}: more memory than CmdStan")
    missed += [f"{model}: built in {s:.1f} s" for model, s in build_seconds.items() if s > MOST_BUILD_SECONDS]
    print("\n".join(f"missed: {line}" for line in missed) or "all targets met")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
