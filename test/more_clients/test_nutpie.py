"""nutpie compiles through BridgeStan's makefile, deletes the library's folder, and calls it from threads of its own."""

from pathlib import Path

import numpy as np
import nutpie
from numpy.testing import assert_allclose

MEANS = """
data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y; }
parameters { vector[J] a; }
model {
  if (a[1] > 100) reject("recoverable");
  a ~ std_normal();
  for (n in 1:N) y[n] ~ normal(a[g[n]], 1);
}
generated quantities { matrix[2, 2] m = [[1, 2], [3, 4]]; real fresh = normal_rng(5, 1); }
"""


def test_nutpie_finds_a_known_posterior(home: Path) -> None:
    groups = np.arange(300) % 3
    y = groups + np.random.default_rng(1).normal(size=300)
    compiled = nutpie.compile_stan_model(code=MEANS).with_data(N=300, J=3, g=groups + 1, y=y)
    posterior = nutpie.sample(compiled, chains=4, cores=4, seed=1, progress_bar=False).posterior
    a = posterior["a"].values.reshape(-1, 3)
    assert_allclose(a.mean(axis=0), np.bincount(groups, y) / 101, atol=0.01)
    assert_allclose(a.std(axis=0), 101**-0.5, rtol=0.1)
    assert posterior["m"].values[0, 0].tolist() == [[1, 2], [3, 4]]
    assert abs(posterior["fresh"].mean() - 5) < 0.1
