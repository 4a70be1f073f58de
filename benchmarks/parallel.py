"""Times a gradient on several threads and ranks of this machine, and measures what a rank keeps in memory."""

import argparse
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import workloads
from driver import Runner, build_ours, source_of

ROWS = {"hier_negbin": 200_000, "emax": 200_000, "population_pk": 128}
LEAST_SPEED_UP_ON_TWO = {"hier_negbin": 1.7}
MEMORY_MODEL, MEMORY_ROWS = "logistic", 200_000
# Shared memory and loopback only.
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"


def simulate(model: str, rows: int) -> workloads.Data:
    if model != "population_pk":
        return workloads.simulate(model, rows)
    times = np.array([0.5, 1, 2, 3, 4, 6, 8, 12])
    curve = 12 * (np.exp(-0.15 * times) - np.exp(-times))
    return {"N": rows, "T": times.size, "times": times, "y": np.random.default_rng(1).normal(curve, 0.5, (rows, 8))}


def on_ranks(executable: Path, ranks: int) -> Path:
    """A script that takes the executable's arguments."""
    script = executable.with_name(f"{executable.name}-on-{ranks}")
    script.write_text(f'#!/bin/sh\nexec {MPIRUN} -n {ranks} {shlex.quote(str(executable))} "$@"\n')
    script.chmod(0o755)
    return script


def median_seconds(runners: dict[str, Runner], seconds: float, repeats: int) -> dict[str, float]:
    """The runners take turns, so that a slow spell of the machine falls on all of them."""
    steps = {name: max(seconds / runner.seconds_per_step(31), 31) for name, runner in runners.items()}
    rounds = [
        {name: runner.seconds_per_step(steps[name], 1, least_depth=5) for name, runner in runners.items()}
        for _ in range(repeats)
    ]
    return {name: statistics.median(times[name] for times in rounds) for name in runners}


def megabytes_while_sampling(executable: Path, data: Path, ranks: int) -> tuple[float, float]:
    """Resident memory once the first draws are written, and the peak so far: of the rank that has the most."""
    noting_id = ["sh", "-c", 'echo $$ >>ids; exec "$@"', "-", str(executable)]
    method = f"sample num_warmup=1000000 save_warmup=1 algorithm=hmc engine=nuts max_depth=4 data file={data}"
    command = [*MPIRUN.split(), "-n", str(ranks), *noting_id, *method.split()]
    environment = os.environ | {"STANFUSE_DEVICE": "host", "STAN_NUM_THREADS": "1"}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as run,
    ):
        draws = Path(folder, "output.csv")
        while not draws.exists() or sum(line[0] != "#" for line in draws.read_text().splitlines()) < 20:
            if run.poll() is not None:
                raise RuntimeError(f"{shlex.join(command)} failed")
            time.sleep(0.2)
        states = [Path(f"/proc/{rank}/status").read_text() for rank in Path(folder, "ids").read_text().split()]
        run.terminate()

    def most(field: str) -> float:
        return max(int(re.findall(rf"{field}:\s*(\d+)", state)[0]) for state in states) * 1024 / 1e6

    return most("VmRSS"), most("VmHWM")


def prepared(folder: Path, model: str, rows: int) -> tuple[Path, Path]:
    data = folder / f"{model}.json"
    workloads.write_json(simulate(model, rows), data)
    return build_ours(source_of(model), folder / model), data


def report_speed(folder: Path, args: argparse.Namespace) -> list[str]:
    """Returns the targets that were missed."""
    settings = [(f"{count} threads", count, 1) for count in args.threads if count > 1]
    settings += [(f"{count} ranks", 1, count) for count in args.ranks]
    print(f"| model | rows | one thread, us | {' | '.join(name for name, _, _ in settings)} |")
    print("| --- " * (len(settings) + 3) + "|")
    missed = []
    for model in args.models or ROWS:
        executable, data = prepared(folder, model, ROWS[model])
        runners = {
            name: Runner(
                on_ranks(executable, ranks) if ranks > 1 else executable,
                data,
                {"STANFUSE_DEVICE": "host", "STAN_NUM_THREADS": str(threads)},
            )
            for name, threads, ranks in [("one", 1, 1), *settings]
        }
        seconds = median_seconds(runners, args.seconds, args.repeats)
        one = seconds.pop("one")
        cells = " | ".join(f"{one / taken:.2f}x" for taken in seconds.values())
        print(f"| `{model}` | {ROWS[model]:,} | {one * 1e6:,.0f} | {cells} |", flush=True)
        wanted = LEAST_SPEED_UP_ON_TWO.get(model, 0)
        missed += [
            f"{model}, {name}: {one / taken:.2f} times, wanted {wanted}"
            for name, taken in seconds.items()
            if name.startswith("2 ") and one / taken < wanted
        ]
    return missed


def report_memory(folder: Path, rank_counts: list[int]) -> None:
    executable, data = prepared(folder, MEMORY_MODEL, MEMORY_ROWS)
    print(f"\n| `{MEMORY_MODEL}`, {MEMORY_ROWS:,} rows: ranks | MB while sampling | MB at the peak |")
    print("| --- | --- | --- |")
    for ranks in rank_counts:
        resident, peak = megabytes_while_sampling(executable, data, ranks)
        print(f"| {ranks} | {resident:.0f} | {peak:.0f} |", flush=True)


def main() -> int:
    has_mpi = shutil.which("mpirun") is not None
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"by default {', '.join(ROWS)}")
    parser.add_argument("--threads", type=int, nargs="*", default=[2])
    parser.add_argument("--ranks", type=int, nargs="*", default=[2] if has_mpi else [], help="of one thread each")
    parser.add_argument("--memory-ranks", type=int, nargs="*", default=[1, 2, 4] if has_mpi else [])
    parser.add_argument("--seconds", type=float, default=1.0, help="about how long each timing runs")
    parser.add_argument("--repeats", type=int, default=5, help="the median counts")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        missed = report_speed(Path(folder), args)
        if args.memory_ranks:
            report_memory(Path(folder), args.memory_ranks)
    print("\n".join(f"missed: {line}" for line in missed) or "all targets met")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
