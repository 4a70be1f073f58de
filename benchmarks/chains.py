"""Times each chain's gradient, with NUTS, when one process runs many chains. Exits with 1 if a target is missed.

Steps are so small that every tree reaches its depth. The progress lines of the later part of a run give the rate, so
`auto` has settled, and all chains count however they take turns.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import workloads
from driver import WORK, build_ours, source_of

DEPTH = 5
# Microseconds on an H100 for `logistic`, by rows and chains.
H100_TARGETS = {(1_000_000, 16): 25, (1_000_000, 64): 16, (10_000, 16): 3, (10_000, 256): 0.6}
# On two cores, by rows and chains: how many times faster than chains apart.
HOST_TARGETS = {(200_000, 4): 2}


def seconds_per_gradient(executable: Path, data: Path, chains: int, settings: dict[str, str], seconds: float) -> float:
    """The run lasts `seconds` past its first line of progress, and the last 40% of that count."""
    refresh = 1 if data.stat().st_size > 2e7 else 20
    method = f"""sample num_chains={chains} num_warmup=0 num_samples=100000000 adapt engaged=0 algorithm=hmc engine=nuts
                 max_depth={DEPTH} stepsize=1e-9 init=0.1 random seed=1 output refresh={refresh}"""
    stamps: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        command = [str(executable), *method.split(), "data", f"file={data}"]
        with subprocess.Popen(command, cwd=folder, env=os.environ | settings, stdout=subprocess.PIPE) as run:
            for line in run.stdout or []:
                if b"Iteration:" in line:
                    stamps.append(time.perf_counter())
                    if stamps[-1] - stamps[0] > seconds and len(stamps) > 6 * chains:
                        run.kill()
                        break
            else:
                raise RuntimeError(f"{' '.join(command)} ended early")
    # Chains in step print in bursts, so whole rounds of lines count.
    counted = int(0.4 * len(stamps)) // chains * chains
    return (stamps[-1] - stamps[-1 - counted]) / (counted * refresh * (2.0**DEPTH - 1))


def shown(microseconds: float) -> str:
    return f"{microseconds:,.0f}" if microseconds >= 100 else f"{microseconds:.3g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["logistic:200000:4"], help="MODEL:ROWS:CHAINS")
    parser.add_argument("--device", default="auto", help="STANFUSE_DEVICE")
    parser.add_argument("--batch", nargs="+", default=["auto", "0"], help="values of STANFUSE_BATCH to time")
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--h100", action="store_true", help="hold the times to that card's targets")
    parser.add_argument("--built", type=Path, help="a folder of models that are built already")
    args = parser.parse_args()

    print(f"| model | rows | chains | {' | '.join(f'batch={way}' for way in args.batch)} | target |")
    print("| --- " * (len(args.batch) + 4) + "|")
    misses = 0
    with tempfile.TemporaryDirectory() as folder:
        for model, rows, chains in ((m, int(r), int(c)) for m, r, c in (case.split(":") for case in args.cases)):
            executable = args.built.resolve() / model if args.built else build_ours(source_of(model), WORK / model)
            if not (data := Path(folder, f"{model}_{rows}.npz")).exists():
                np.savez(data, allow_pickle=False, **workloads.simulate(model, rows))
            ways = ({"STANFUSE_DEVICE": args.device, "STANFUSE_BATCH": way} for way in args.batch)
            times = [1e6 * seconds_per_gradient(executable, data, chains, way, args.seconds) for way in ways]
            target = None
            if model == "logistic" and args.h100:
                target = H100_TARGETS.get((rows, chains))
            elif model == "logistic" and (rows, chains) in HOST_TARGETS and "0" in args.batch[1:]:
                target = times[args.batch.index("0")] / HOST_TARGETS[rows, chains]
            is_missed = target is not None and times[0] > target
            misses += is_missed
            verdict = "" if target is None else f"{shown(target)}{', missed' if is_missed else ''}"
            cells = " | ".join(map(shown, times))
            print(f"| `{model}` | {rows:,} | {chains} | {cells} | {verdict} |", flush=True)
    print("microseconds for each chain's gradient")
    sys.exit(misses > 0)


if __name__ == "__main__":
    main()
