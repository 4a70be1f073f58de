"""Times the generated quantities of 100,000 rows on one thread, before writing: fused, and with STANFUSE_LIFT=0.

The first line is a multilevel logistic regression's `log_lik` and `y_rep`, which has a target. The others are loops of
one `_rng` each. Times are CPU time, the least of ten draws.
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

STANFUSE = Path(os.environ.get("STANFUSE", "build/bin/stanfuse")).resolve()
ROWS, COLUMNS, GROUPS = 100_000, 8, 50
MOST_MS = 2

CALLS = (
    "normal_rng(x[n], 2)",
    "lognormal_rng(x[n], 2)",
    "student_t_rng(4, x[n], 2)",
    "cauchy_rng(x[n], 2)",
    "weibull_rng(1.5, x[n])",
    "gamma_rng(4 * x[n], 2)",
    "beta_rng(4 * x[n], 2)",
    "poisson_rng(5 * x[n])",
    "poisson_rng(100 * x[n])",
    "neg_binomial_2_rng(20 * x[n], 3)",
    "binomial_rng(10, x[n])",
    "binomial_rng(200, x[n])",
    "ordered_logistic_rng(x[n], [-1, 0, 1]')",
)
PREDICTIVE = """for (n in 1:N) {
    real eta = alpha + X[n] * beta + u[g[n]];
    log_lik[n] = bernoulli_logit_lpmf(y[n] | eta);
    y_rep[n] = bernoulli_logit_rng(eta);
  }"""
LOOPS = "\n  ".join(f"if (call == {k}) for (n in 1:N) drawn[n] = {call};" for k, call in enumerate(CALLS, 1))
PROGRAM = f"""
data {{
  int call, N, K, J;
  matrix[N, K] X;
  vector[N] x;
  array[N] int g, y;
}}
parameters {{
  real alpha;
  vector[K] beta;
  vector[J] u;
}}
generated quantities {{
  vector[call == 0 ? N : 0] log_lik;
  array[call == 0 ? N : 0] int y_rep;
  vector[call == 0 ? 0 : N] drawn;
  if (call == 0) {PREDICTIVE}
  {LOOPS}
}}
"""


def print_times(library: str) -> None:
    bridgestan, rng = importlib.import_module("bridgestan"), np.random.default_rng(1)
    reals = {"X": rng.standard_normal((ROWS, COLUMNS)).round(3), "x": rng.uniform(0.01, 0.99, ROWS).round(3)}
    arrays = reals | {"g": 1 + rng.integers(GROUPS, size=ROWS), "y": rng.integers(2, size=ROWS)}
    members = json.dumps({"N": ROWS, "K": COLUMNS, "J": GROUPS} | {name: x.tolist() for name, x in arrays.items()})[1:]
    for call in range(len(CALLS) + 1):
        model = bridgestan.StanModel(library, f'{{"call": {call}, {members}', warn=False)
        source, out, turns = model.new_rng(1), np.zeros(model.param_num(include_gq=True)), []
        for point in rng.normal(0, 0.5, (10, model.param_unc_num())):
            began = time.process_time()
            model.param_constrain(point, include_gq=True, out=out, rng=source)
            turns.append(time.process_time() - began)
        print(1e3 * min(turns))


def times(library: Path, lift: str) -> list[float]:
    alone = os.environ | {"STAN_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "STANFUSE_LIFT": lift}
    return list(map(float, subprocess.check_output([sys.executable, __file__, library], env=alone).split()))


def main() -> int:
    with tempfile.TemporaryDirectory() as work:
        source, library = Path(work, "draws.stan"), Path(work, "draws_model.so")
        source.write_text(PROGRAM)
        subprocess.run([STANFUSE, "build", source, "--shared", "-o", library], check=True, capture_output=True)
        fused, scalar = times(library, "1"), times(library, "0")
    for name, ours, plain in zip(("log_lik and y_rep", *CALLS), fused, scalar, strict=True):
        print(f"{name:42}{ours:6.2f} ms, scalar {plain:6.2f} ms: {plain / ours:4.1f} times")
    print(f"log_lik and y_rep under {MOST_MS} ms:", "met" if fused[0] < MOST_MS else "MISSED")
    return int(fused[0] >= MOST_MS)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(main())
    print_times(sys.argv[1])
