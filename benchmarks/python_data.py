"""Times the Python package from 1 GB of NumPy data to the first gradient, each case in a process of its own."""

import resource
import subprocess
import sys
import time

import numpy as np

import stanfuse

PROGRAM = """
data { int N; int K; matrix[N, K] X; array[N] int<lower=0, upper=1> y; }
parameters { vector[K] beta; }
model { beta ~ normal(0, 1); y ~ bernoulli_logit(X * beta); }
"""
ROWS, COLUMNS = 6_000_000, 20


def measure(order: str) -> None:
    random = np.random.default_rng(1)
    x = random.random((ROWS, COLUMNS)) if order == "rows" else random.random((COLUMNS, ROWS)).T
    y = random.integers(0, 2, ROWS)
    start, cpu_start = time.perf_counter(), time.process_time()
    model = stanfuse.Model(code=PROGRAM, data={"N": ROWS, "K": COLUMNS, "X": x, "y": y})
    made = time.perf_counter()
    _, gradient = model.log_density_gradient(np.zeros(COLUMNS))
    end, cpu = time.perf_counter(), time.process_time() - cpu_start
    assert np.allclose(gradient, (y - 0.5) @ x)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{(x.nbytes + y.nbytes) / 1e9:.2f} GB stored by {order}: Model {made - start:.2f} s, first gradient "
        f"{end - made:.2f} s, together {end - start:.2f} s; {cpu:.2f} s of CPU; peak {peak:.1f} GB"
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(sys.argv[1])
    else:
        for order in ("rows", "columns"):
            subprocess.run([sys.executable, __file__, order], check=True)
