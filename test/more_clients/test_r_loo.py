"""`stanfuse loo` beside R's, where ArviZ makes other choices: ties, rows that are constant, and few draws."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from common.commands import succeed, write

PROGRAM = "parameters { vector[8] p; } generated quantities { vector[8] log_lik = p; }"


@pytest.mark.parametrize("draws", [15, 21, 100, 5000])
def test_the_figures_are_those_of_r(stanfuse: Path, tmp_path: Path, draws: int) -> None:
    z = np.random.default_rng(draws).normal(size=draws)
    rows = [z, z.round(1), np.repeat(z, 3)[:draws], np.sort(z), -np.sort(z), 0 * z - 3, 1e-4 * z, -20 * z**2 - 900]
    log_lik = np.column_stack(rows)
    log_lik.tofile(tmp_path / "log_lik")
    names = ",".join(f"p.{k}" for k in range(1, 9))
    np.savetxt(tmp_path / "draws.csv", log_lik, delimiter=",", header=names, comments="")
    words = ("loo", tmp_path / "draws.csv", "--program", write(tmp_path / "model.stan", PROGRAM), "--json")
    (ours,) = json.loads(succeed(stanfuse, *words))["runs"]

    script = Path(__file__).parents[2] / "benchmarks/loo.R"
    printed = subprocess.check_output([os.environ.get("RSCRIPT", "Rscript"), script, tmp_path / "log_lik", str(draws)])
    found = [ours["elpd"], ours["elpd_se"], *ours["pointwise"]["pareto_k"]]
    np.testing.assert_allclose(found, list(map(float, printed.split())), rtol=0, atol=1e-8)
