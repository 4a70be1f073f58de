"""Times the loading of 1 GB data files, and their peak memory, against the targets of doc/data.md."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

PROGRAM = """
data { int N; int K; matrix[N, K] X; int M; array[M] int y; }
parameters { real a; }
model { a ~ normal(N > 0 ? X[N, K] : y[M], 1); }
"""
MOST_SECONDS = 5
COLUMNS = 20
BLOCK_ROWS = 5000


def case_text(case: str, size: int) -> tuple[int, Iterator[str]]:
    """How many numbers the file holds, and its text: one block of random numbers, repeated to about `size` bytes."""
    random = np.random.default_rng(1)
    reals = random.normal(size=(BLOCK_ROWS, COLUMNS))
    cells = {
        "matrix.json": reals.tolist(),
        "counts.json": random.integers(10**6, size=reals.size).tolist(),
        "matrix.R": reals.ravel().tolist(),
    }[case]
    block = str(cells)[1:-1]
    blocks = max(1, size // len(block))
    rows, count = blocks * BLOCK_ROWS, blocks * reals.size
    before, after = {
        "matrix.json": (f'{{"N": {rows}, "K": {COLUMNS}, "M": 0, "X": [', "]}"),
        "counts.json": (f'{{"N": 0, "K": 0, "M": {count}, "y": [', "]}"),
        "matrix.R": (f"N <- {rows}\nK <- {COLUMNS}\nM <- 0\nX <- structure(c(", f"), dim = c({rows}, {COLUMNS}))\n"),
    }[case]
    return count, iter([before, *[block + ", "] * (blocks - 1), block, after])


def timed_load(model: Path, data: Path) -> tuple[float, int]:
    """The seconds and the peak bytes of a run that loads the data and takes one gradient."""
    words = [str(model), "log_prob", "unconstrained_params=point.json", "data", f"file={data}"]
    start = time.perf_counter()
    child = subprocess.Popen(words, cwd=model.parent, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"loading {data.name} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stanfuse", default="build/bin/stanfuse")
    parser.add_argument("--bytes", type=float, default=1e9)
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "load.stan").write_text(PROGRAM)
        (folder / "point.json").write_text('{"params_r": [0]}')
        subprocess.run([options.stanfuse, "build", folder / "load.stan"], check=True)
        print(f"{'file':12} {'MB':>6} {'numbers, MB':>12} {'seconds':>8} {'peak, MB':>9} {'allowed':>8}")
        for case in ("matrix.json", "counts.json", "matrix.R"):
            count, text = case_text(case, int(options.bytes))
            data = folder / case
            with data.open("w") as file:
                file.writelines(text)
            seconds, peak = min(timed_load(folder / "load", data) for _ in range(2))
            size = data.stat().st_size
            allowed = 2 * 8 * count + size
            met = seconds <= MOST_SECONDS and peak <= allowed
            missed |= not met
            print(
                f"{case:12} {size / 1e6:6.0f} {8 * count / 1e6:12.0f} {seconds:8.1f} {peak / 1e6:9.0f} "
                f"{allowed / 1e6:8.0f}{'' if met else '  missed'}"
            )
            data.unlink()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
