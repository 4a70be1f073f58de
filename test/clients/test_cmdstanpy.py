"""CmdStanPy and ArviZ against a folder from `stanfuse cmdstan-home`, on a model whose posterior is known."""

import json
import shutil
from pathlib import Path
from typing import Any

import arviz
import cmdstanpy
import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose

from common.commands import AWKWARD_NAME, COIN, FLIPS, succeed, write

REGRESSION = """
data {
#include sizes.stan
  matrix[N, 2] X; vector[N] y; real cap;
}
parameters { vector[2] b; }
transformed parameters { matrix[2, 2] table = [[b[1], 10 + b[2]], [20 + b[1], 30 + b[2]]]; }
model { profile("rows") { y ~ normal(X * b, 1); } }
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | X[n] * b, 1);
  int below = b[1] < cap;
}
"""
X = np.random.default_rng(1).normal(size=(40, 2))
Y = X @ [1.0, -2.0] + np.random.default_rng(2).normal(size=40)
DATA = {"N": 40, "X": X, "y": Y, "cap": np.inf, "unused": [[1, 2]]}
COVARIANCE = np.linalg.inv(X.T @ X)
MEAN = COVARIANCE @ X.T @ Y
SD = np.sqrt(np.diag(COVARIANCE))


def assert_posterior(draws: Any, within: float = 0.15) -> None:
    assert_allclose((draws.mean(axis=0) - MEAN) / SD, 0, atol=within)
    assert_allclose(draws.std(axis=0) / SD, 1, atol=within)


@pytest.fixture(scope="module")
def model(home: Path, tmp_path_factory: pytest.TempPathFactory) -> Any:
    folder = tmp_path_factory.mktemp("cmdstanpy") / AWKWARD_NAME
    write(folder / "sizes.stan", "int N;\n")
    program = write(folder / "my $line's.stan", REGRESSION)
    return cmdstanpy.CmdStanModel(stan_file=program, cpp_options={"STAN_THREADS": True}, stanc_options={"O1": True})


@pytest.fixture(scope="module")
def fit(model: Any) -> Any:
    return model.sample(DATA, seed=1, show_progress=False, save_profile=True)


def test_the_client_learns_about_the_program(model: Any) -> None:
    assert cmdstanpy.cmdstan_version() == (2, 39)
    assert model.exe_info()["stan_version_minor"] == "39"
    assert model.src_info()["inputs"]["X"] == {"type": "real", "dimensions": 2}


def test_sample(fit: Any) -> None:
    assert fit.draws().shape == (1000, 4, 7 + 2 + 4 + 40 + 1)
    assert_posterior(fit.stan_variable("b"))
    assert_allclose(fit.stan_variable("table")[:, 0, 1], 10 + fit.stan_variable("b")[:, 1], rtol=1e-6)
    assert fit.stan_variable("below").all()
    assert_allclose(fit.inv_metric.mean(axis=0), SD**2, rtol=0.3)
    assert "no problems detected" in fit.diagnose()


def test_sample_with_a_process_for_each_chain_and_settings(model: Any, folder: Path) -> None:
    fit = model.sample(
        DATA,
        chains=2,
        seed=2,
        force_one_process_per_chain=True,
        metric="dense_e",
        inv_metric=COVARIANCE,
        inits=[{"b": [0, 0]}, {"b": [1, 1]}],
        iter_warmup=200,
        iter_sampling=2000,
        thin=2,
        save_warmup=True,
        output_dir=folder,
    )
    assert fit.draws(inc_warmup=True).shape[:2] == (1100, 2)
    assert fit.inv_metric.shape == (2, 2, 2)
    assert_posterior(fit.stan_variable("b"))
    if cmdstanpy.__version__.startswith("1."):  # Given a folder, it takes the chains in the file system's order.
        read_back = cmdstanpy.from_csv(sorted(map(str, folder.glob("*.csv"))))
    else:
        read_back = cmdstanpy.from_output_files(folder)
    assert_allclose(read_back.draws(), fit.draws())


def test_from_csv_opens_the_folders_of_the_command(stanfuse: Path, folder: Path) -> None:
    program = write(folder / "coin.stan", COIN)
    data = write(folder / "flips.json", json.dumps(FLIPS))
    for run, chains in enumerate([3, 1], start=1):
        succeed(stanfuse, "sample", program, "-d", data, "--chains", str(chains), "-o", folder / "a,b")
        fit = cmdstanpy.from_csv(folder / "a,b" / f"run-{run}")
        assert fit.draws().shape == (1000, chains, 8)
        assert fit.step_size.shape == (chains,)
        assert_allclose(fit.stan_variable("theta").mean(), 0.3, atol=0.04)
    succeed(stanfuse, "optimize", program, "-d", data, "-o", folder / "modes")
    assert_allclose(cmdstanpy.from_csv(folder / "modes" / "run-1").stan_variable("theta"), 0.25, atol=1e-3)


def test_summary_equals_arviz(fit: Any) -> None:
    ours = fit.summary(percentiles=[10, 50], sig_figs=6)
    assert list(ours.index[:7]) == ["lp__", "b[1]", "b[2]", "table[1,1]", "table[1,2]", "table[2,1]", "table[2,2]"]
    data = arviz.from_cmdstanpy(fit, log_likelihood="log_lik")
    theirs = arviz.summary(data, var_names=["b"], round_to="none")
    rows = ours.loc[["b[1]", "b[2]"]]
    columns = {"Mean": "mean", "MCSE": "mcse_mean", "StdDev": "sd", "ESS_bulk": "ess_bulk", "ESS_tail": "ess_tail"}
    for our_name, their_name in (columns | {"R_hat": "r_hat"}).items():
        assert_allclose(rows[our_name], theirs[their_name], rtol=1e-5)
    b = fit.stan_variable("b")
    assert_allclose(rows["10%"], np.quantile(b, 0.1, axis=0), rtol=1e-5)
    assert_allclose(rows["MAD"], 1.4826 * np.median(abs(b - np.median(b, axis=0)), axis=0), rtol=1e-5)
    assert (rows["ESS_bulk/s"] > 0).all()
    assert 1 < arviz.loo(data).p_loo < 4


def test_arviz_reads_the_files(fit: Any) -> None:
    data = arviz.from_cmdstan((fit.runset if cmdstanpy.__version__.startswith("1.") else fit).csv_files)
    assert_allclose(data.posterior["b"].values.reshape(-1, 2), fit.stan_variable("b"))
    assert not data.sample_stats["diverging"].any()


def test_optimize_and_the_approximations(model: Any) -> None:
    mode = model.optimize(DATA, seed=1, jacobian=True)
    assert_allclose(mode.stan_variable("b"), MEAN, atol=1e-3)
    assert_posterior(model.laplace_sample(DATA, mode=mode, seed=1).stan_variable("b"))
    assert_posterior(model.pathfinder(DATA, seed=1).stan_variable("b"), within=0.3)
    assert_posterior(model.variational(DATA, seed=1).stan_variable("b", mean=False), within=1)


def test_generated_quantities_and_derivatives(model: Any, fit: Any) -> None:
    again = model.generate_quantities(DATA, previous_fit=fit)
    assert_allclose(again.stan_variable("log_lik"), fit.stan_variable("log_lik"), rtol=1e-4)
    assert_allclose(model.log_prob({"b": [0, 0]}, DATA).iloc[0], [-Y @ Y / 2, *(X.T @ Y)], rtol=1e-6)
    assert model.diagnose(data=DATA)["error"].abs().max() < 1e-6


def test_data_from_pandas_and_from_r(model: Any, folder: Path) -> None:
    columns = pandas.DataFrame({"y": Y}).to_json(double_precision=15)
    as_json = write(folder / "d.json", f'{{"N": 40.0, "cap": "Inf", "X": {X.tolist()}, {columns[1:]}')
    cells = ", ".join(map(str, X.T.flat))
    dump = f"N <- 40L\ncap <- Inf\nX <-\nstructure(c({cells}), dim = c(40L, 2L))\ny <- c{tuple(Y.tolist())}\n"
    for data in (as_json, write(folder / "d.R", dump)):
        assert_allclose(model.log_prob({"b": [0, 0]}, data).iloc[0, 1:], X.T @ Y, rtol=1e-6)


def test_errors_reach_the_user(model: Any, folder: Path) -> None:
    with pytest.raises(RuntimeError, match=r"(?s)variable 'X'.*transposed.*my \$line's.stan"):
        model.sample(DATA | {"X": X.T}, show_progress=False)
    with pytest.raises(ValueError, match=r"(?s)wrong.stan.*target \+= missing"):
        cmdstanpy.CmdStanModel(stan_file=write(folder / "wrong.stan", "model { target += missing; }"))


def libraries_of(executable: str | Path) -> set[str]:
    lines = succeed("readelf", "-d", executable).splitlines()
    return {line.split("[")[1].split(".")[0] for line in lines if "NEEDED" in line and "[ld-" not in line}


def test_a_copy_of_the_executable_needs_only_system_libraries(model: Any, stanfuse: Path, tmp_path: Path) -> None:
    copy = shutil.copy(model.exe_file, tmp_path / "alone")
    sanitizers = libraries_of(stanfuse) & {"libasan", "libubsan"}  # None, but under `make test-sanitize`.
    assert libraries_of(copy) <= {"libc", "libm", "libstdc++", "libgcc_s", "libtbb"} | sanitizers
    cmdstanpy.write_stan_json(tmp_path / "d.json", DATA)
    assert "[100%]" in succeed("env", "--ignore-environment", copy, "sample", "data", "file=d.json", cwd=tmp_path)
