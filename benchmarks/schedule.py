"""`auto` against the better of `host` and `opencl`, and what the profiler costs and misses. `make bench-schedule`."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from workloads import simulate, write_json

MOST_RATIO = 1.03
MOST_TRIAL_SHARE = 0.1
MOST_BOOKKEEPING = 200e-9
MOST_UNCOUNTED = 0.05
# A gradient of fewer rows takes a few microseconds, and its own set-up lies outside every section.
LEAST_ROWS_COUNTED = 1000


def write_data(model: str, rows: int, folder: str) -> Path:
    path = Path(folder, f"{model}-{rows}.json")
    write_json(simulate(model, rows), path)
    return path


def figure(text: str, is_met: bool) -> str:
    return text if is_met else f"{text} MISSED"


def bookkeeping_line(program: Path) -> str:
    output = subprocess.run([program], check=True, stdout=subprocess.PIPE, text=True).stdout
    forms = zip(["in_section", "the explicit form", "a timed run"], map(float, output.split()), strict=True)
    return "Bookkeeping: " + ", ".join(figure(f"{name} {1e9 * s:.0f} ns", s < MOST_BOOKKEEPING) for name, s in forms)


def table_line(model: str, rows: int, measured: str) -> str:
    words = measured.split()
    place = words.pop(3)
    host, opencl, auto, settling, trials, counted = map(float, words)
    ratio = auto / min(host, opencl)
    cells = [f"`{model}`", f"{rows:,}", *(f"{1e6 * seconds:,.1f}" for seconds in (host, opencl, auto))]
    cells += [figure(f"{ratio:.2f}", ratio <= MOST_RATIO), place, f"{settling:.2f}"]
    cells.append(figure(f"{trials:.1%}", trials <= MOST_TRIAL_SHARE))
    cells.append(figure(f"{counted:.1%}", abs(counted - 1) <= MOST_UNCOUNTED or rows < LEAST_ROWS_COUNTED))
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "programs", nargs="+", type=Path, help="schedule/settings.cpp linked with a model, and named for it"
    )
    parser.add_argument("--rows", nargs="+", type=int, default=[10**power for power in range(1, 7)])
    parser.add_argument("--turn", type=float, default=0.01, help="seconds for which one setting runs at a time")
    given = parser.parse_args()

    lines = [bookkeeping_line(given.programs[0])]
    print(lines[0], end="\n\n")
    print("| model | rows | host, us | opencl, us | auto, us | auto / best | on | chose at, s | trials | in sections |")
    print("| --- " * 10 + "|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(min(8, len(os.sched_getaffinity(0)))) as pool:
            jobs = {p: [pool.submit(write_data, p.name, rows, folder) for rows in given.rows] for p in given.programs}
        for program, files in jobs.items():
            command: list[str | Path] = [program, str(given.turn), *(file.result() for file in files)]
            output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
            for rows, measured in zip(given.rows, output.splitlines(), strict=True):
                lines.append(table_line(program.name, rows, measured))
                print(lines[-1], flush=True)
    return int(any("MISSED" in line for line in lines))


if __name__ == "__main__":
    sys.exit(main())
