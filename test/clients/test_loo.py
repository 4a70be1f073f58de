"""`stanfuse loo`, held to ArviZ on log likelihoods that SciPy computes. The draws are made up, and have no ties."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import arviz
import numpy as np
import pytest
from numpy.typing import NDArray
from scipy import special, stats

from common.commands import COIN, FLIPS, refusal, succeed, write

Array = NDArray[Any]
ROWS, DRAWS = 120, 700
random = np.random.default_rng(1)
X = random.normal(size=(ROWS, 2))
y = np.append(random.normal(size=ROWS - 2), [6, 40])
count, seen = random.poisson(1.5, ROWS), random.integers(2, size=ROWS)
a, b, s = random.normal(0, 0.1, (DRAWS, 1)), random.normal(0, 0.1, (DRAWS, 2)), random.lognormal(0, 0.1, (DRAWS, 1))
mu = a + b @ X.T
NORMAL = stats.norm.logpdf(y, mu, s)
HEAD = """
functions {
  real own_lpdf(real y, real mu, real s) { return normal_lupdf(y | mu, s); }
  void add_lp(vector y, real s) { y ~ normal(0, s); }
}
data { int N; matrix[N, 2] X; vector[N] y; array[N] int count, seen; }
parameters { real a; vector[2] b; real<lower=0> s; }
transformed parameters { vector[N] mu = a + X * b; real lprior = normal_lpdf(s | 0, 1) - normal_lccdf(0 | 0, 1); }
"""


def loo_words(stanfuse: Path, folder: Path, blocks: str) -> tuple[str | Path, ...]:
    arrays = {"X": X, "y": y, "count": count, "seen": seen}
    data = write(folder / "data.json", json.dumps({"N": ROWS} | {name: x.tolist() for name, x in arrays.items()}))
    for chain, draws in enumerate(np.split(np.hstack([a, a, b, s]), 2)):
        np.savetxt(folder / f"{chain}.csv", draws, delimiter=",", header="lp__,a,b.1,b.2,s", comments="")
    return stanfuse, "loo", folder, "--data", data, "--program", write(folder / "model.stan", HEAD + blocks)


def figures(*words: str | Path) -> Any:
    return json.loads(succeed(*words, "--json"))


def check(run: Any, log_lik: Array) -> None:
    weights, k = arviz.psislw(-log_lik.T.copy(), reff=1)
    elpd = special.logsumexp(weights + log_lik.T, axis=1)
    p_loo = special.logsumexp(log_lik, axis=0) - np.log(len(log_lik)) - elpd
    for name, expected in (("elpd", elpd), ("p_loo", p_loo)):
        np.testing.assert_allclose(run["pointwise"][name], expected, rtol=1e-9, atol=1e-9)
        assert (run[name], run[name + "_se"]) == pytest.approx((sum(expected), expected.std(ddof=1) * len(k) ** 0.5))
    np.testing.assert_allclose(run["pointwise"]["pareto_k"], k, atol=1e-8)


def test_log_lik_is_computed_without_what_it_does_not_need(stanfuse: Path, folder: Path) -> None:
    blocks = """generated quantities {
      vector[N] log_lik, y_rep;
      for (n in 1:N) {
        y_rep[n] = normal_rng(mu[n], -1);
        print(n);
        log_lik[n] = 0;
        for (k in 1:3) { if (k == 2) break; log_lik[n] += normal_lpdf(y[n] | mu[n], s); }
      }
    }"""
    words = loo_words(stanfuse, folder, blocks)
    (run,) = figures(*words)["runs"]
    check(run, NORMAL)
    assert (run["draws"], run["rows"], run["variable"]) == (DRAWS, ROWS, "log_lik")
    assert f"The worst are rows {ROWS} (" in succeed(*words)


def test_rows_may_come_in_several_blocks(stanfuse: Path, folder: Path) -> None:
    blocks = "generated quantities { matrix[N, 12] ll; for (k in 1:12) ll[:, k] = -square(y - mu * k); }"
    words = loo_words(stanfuse, folder, blocks)
    (run,) = figures(*words, "--variable", "ll", "--memory", "1")["runs"]
    check(run, np.hstack([-((y - mu * k) ** 2) for k in range(1, 13)]))


def hurdle() -> Any:
    positive = stats.poisson.logpmf(count, np.exp(mu)) - stats.poisson.logsf(0, np.exp(mu))
    return np.where(count == 0, special.log_expit(a), special.log_expit(-a) + positive)


def ordinal() -> Any:
    return np.where(seen == 0, special.log_expit(a - mu), np.log(special.expit(mu - a) - special.expit(mu - a - s)))


OWN_TERMS: dict[str, Callable[[], Any]] = {
    "b ~ normal(a, s) T[-9, ]; target += lprior; target += -log(s); if (N > 0) y ~ normal(a + X * b, s);": lambda: (
        NORMAL
    ),
    "target += normal_id_glm_lupdf(y | X, a, b, s);": lambda: NORMAL,
    "seen ~ binomial_logit_glm(3, X, a, b);": lambda: stats.binom.logpmf(seen, 3, special.expit(mu)),
    "for (n in 1:N) { real m = mu[n]; y[n] ~ own(m, s); }": lambda: NORMAL,
    "for (n in 3:N) { if (!seen[n]) continue; y[n] ~ normal(mu[n], s); }": lambda: NORMAL[:, 2:][:, seen[2:] == 1],
    "for (v in y) v ~ normal(a, s);": lambda: stats.norm.logpdf(y, a, s),
    "for (j in 0:3) y[30 * j + 1 : 30 * j + 30] ~ normal(mu[30 * j + 1 : 30 * j + 30], s);": lambda: NORMAL,
    "y ~ normal(mu, s) T[-5, ];": lambda: NORMAL - stats.norm.logsf(-5, mu, s),
    "y[:50] ~ normal(mu[:50], s); target += logistic_lccdf(y[51:] | mu[51:], s);": lambda: np.hstack(
        [NORMAL[:, :50], stats.logistic.logsf(y, mu, s)[:, 50:]]
    ),
    """for (n in 1:N) {
      vector[2] parts = log([0.3, 0.7]');
      for (k in 1:2) parts[k] += normal_lpdf(y[n] | b[k], s);
      target += log_sum_exp(parts);
    }""": lambda: np.logaddexp(*(np.log(w) + stats.norm.logpdf(y, b[:, [k]], s) for k, w in enumerate((0.3, 0.7)))),
    """for (n in 1:N) {
      if (count[n] == 0) target += log_inv_logit(a);
      else { 0 ~ bernoulli_logit(a); count[n] ~ poisson(exp(mu[n])) T[1, ]; }
    }""": hurdle,
    "array[N] int z; for (n in 1:N) z[n] = seen[n] + 1; z ~ ordered_logistic(mu, [a, a + s]');": ordinal,
    """array[N] vector[2] x; for (n in 1:N) x[n] = X[n]';
    x ~ multi_normal(b, diag_matrix([s, s]'));""": lambda: sum(
        stats.norm.logpdf(X[:, k], b[:, [k]], np.sqrt(s)) for k in (0, 1)
    ),
}


@pytest.mark.parametrize("model", OWN_TERMS)
def test_the_terms_of_the_model_block_serve_without_log_lik(stanfuse: Path, folder: Path, model: str) -> None:
    (run,) = figures(*loo_words(stanfuse, folder, f"model {{ {model} }}"))["runs"]
    check(run, OWN_TERMS[model]())
    assert run["lines"] and run["variable"] == ""


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("a ~ normal(0, 1);", "no density of rows of data"),
        ("y - mu ~ normal(0, s);", "made of both data and parameters"),
        ("y ~ multi_normal(mu, diag_matrix(rep_vector(s, N)));", "one term for all of its data"),
        ("y ~ normal(mu, s); target += -N * normal_lccdf(0 | a, s);", "could belong to the prior or to the likelihood"),
        ("y ~ normal(mu, s); for (n in 1:N) target += log(s);", "could belong"),
        ("for (n in 1:N) { y[n] ~ normal(mu[n], s); target += -square(a); }", "could belong"),
        ("target += normal_lpdf(y | mu, s) + lprior;", "a prior together with other terms"),
        ("if (a > 0) y ~ normal(mu, s);", "parameters decide how many rows"),
        ("y ~ normal(mu, s); add_lp(y, s);", "uses the target by itself"),
    ],
)
def test_terms_that_are_not_plainly_rows_are_refused(stanfuse: Path, folder: Path, model: str, cause: str) -> None:
    message = refusal(*loo_words(stanfuse, folder, f"model {{ {model} }}"))
    assert cause in message and "model.stan:9:" in message and "log_lik" in message


@pytest.mark.parametrize(
    ("generated", "cause"),
    [
        (
            "vector[N] log_lik = mu; log_lik[7] = log(a > 0.2 ? 0 : 1);",
            f"row 7 is -inf in draw {np.argmax(a > 0.2) + 1} of",
        ),
        ('vector[N] log_lik = mu; if (a > 0.2) reject("too far");', "too far (in "),
        ("vector[0] log_lik;", "has no rows"),
    ],
)
def test_a_bad_log_lik_is_named(stanfuse: Path, folder: Path, generated: str, cause: str) -> None:
    assert cause in refusal(*loo_words(stanfuse, folder, f"generated quantities {{ {generated} }}"))


def test_runs_keep_their_programs_and_are_compared(stanfuse: Path, folder: Path) -> None:
    data = write(folder / "data.json", json.dumps(FLIPS))
    for term in ("theta", "theta / 9"):
        write(folder / "chance.stan", term)
        program = write(folder / "coin.stan", COIN.replace("(theta)", "(\n#include chance.stan\n)"))
        succeed(stanfuse, "sample", program, "-d", data, "--seed", "1", "--draws", "300", "--save-warmup", cwd=folder)
    program.unlink()
    first, second = folder / "coin-draws/run-1", folder / "coin-draws/run-2"
    found = figures(stanfuse, "loo", second.parent, first)
    assert [(run["run"], run["draws"]) for run in found["runs"]] == [(str(second), 1200), (str(first), 1200)]
    # Without a row, the posterior mean of theta is 3 / 9 for a 0 and 2 / 9 for a 1.
    assert found["runs"][1]["elpd"] == pytest.approx(6 * np.log(6 / 9) + 2 * np.log(2 / 9), abs=0.25)
    gaps = np.subtract(*(run["pointwise"]["elpd"] for run in found["runs"]))
    best, other = found["comparison"]
    assert best == {"run": str(first), "elpd_diff": 0, "elpd_diff_se": 0}
    assert (other["elpd_diff"], other["elpd_diff_se"]) == pytest.approx((gaps.sum(), gaps.std(ddof=1) * 8**0.5))

    assert "no generated quantity or transformed parameter 'll'" in refusal(stanfuse, "loo", first, "-v", "ll")
    write(data, json.dumps({"N": 2, "y": [0, 1]}))
    assert "is missing or has changed: give --data" in refusal(stanfuse, "loo", first)
    write(program, COIN)
    succeed(stanfuse, "sample", program, "-d", data, "--keep", "lp__", "--chains", "1", cwd=folder)
    assert "no column for the parameter theta" in refusal(stanfuse, "loo", first.parent)
    (first / "program.stanfuse").unlink()
    assert "does not hold its program: give --program" in refusal(stanfuse, "loo", first)
