"""The Python package. Expected values are worked out in NumPy."""

import gc
import signal
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import stanfuse as sf
from common.commands import COIN, FLIPS, refusal, succeed, write

pytestmark = [pytest.mark.usefixtures("stanfuse"), pytest.mark.filterwarnings("ignore::stanfuse.StanWarning")]

LINE = """
data { int<lower=0> N; matrix[N, 2] X; vector[N] y; array[N] int<lower=1> g; }
parameters { vector[2] beta; }
model { y ~ normal(X * beta, 1); }
generated quantities {
  array[2] matrix[3, 4] cells;
  tuple(real, array[2] int) pair = (beta[2], {7, 8});
  array[2] tuple(int, matrix[3, 4]) nested;
  vector[N] log_lik;
  for (i in 1:2) for (j in 1:3) for (k in 1:4) cells[i, j, k] = 100 * i + 10 * j + k;
  nested = {(1, cells[1]), (2, cells[2])};
  for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | X[n] * beta, 1);
}
"""
CELLS = np.fromfunction(lambda i, j, k: 100 * i + 10 * j + k + 111, (2, 3, 4))
N = 300
RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=(N, 2))
Y = X @ [1, -2] + RANDOM.normal(size=N)
DATA: dict[str, Any] = {"N": N, "X": X, "y": Y, "g": np.ones(N, int)}
CENTRE = np.linalg.lstsq(X, Y)[0]
SPREAD = np.sqrt(np.diag(np.linalg.inv(X.T @ X)))


@pytest.fixture(scope="module")
def line(stanfuse: Path) -> sf.Model:
    return sf.Model(code=LINE, data=DATA)


OPTIONS: dict[str, Any] = {"chains": 2, "warmup": 200, "draws": 400, "seed": 1, "save_warmup": True, "device": "host"}


@pytest.fixture(scope="module")
def fit(line: sf.Model) -> sf.Fit:
    return line.sample(**OPTIONS, init={"beta": [1, -2]})


def test_draws_have_the_shapes_of_their_variables(fit: sf.Fit) -> None:
    assert fit["beta"].shape == (2, 400, 2)
    assert np.all(abs(fit["beta"].mean((0, 1)) - CENTRE) < 0.2 * SPREAD)
    assert np.array_equal(fit["cells"][1, 399], CELLS) and np.array_equal(fit["nested.2"], fit["cells"])
    assert np.array_equal(fit["pair.1"], fit["beta"][..., 1])
    assert fit["pair.2"].dtype == np.int64 and fit["pair.2"][0, 0].tolist() == [7, 8]
    with pytest.raises(KeyError, match="no variable 'bta'.* beta"):
        fit["bta"]


@pytest.mark.parametrize("kind", ["csv", "arrow"])
def test_both_formats_give_the_same_draws_and_may_be_cut_short(line: sf.Model, fit: sf.Fit, kind: str) -> None:
    again = line.sample(**OPTIONS, init={"beta": [1, -2]}, format=kind, sig_figs=17)
    assert list(again) == list(fit) and all(np.array_equal(again[name], fit[name]) for name in fit)
    file = again.folder / f"chain_2.{kind}"
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) * 9 // 10])
    left = sf.Fit(again)["beta"]
    assert left.shape[1] < 400 and np.array_equal(left, fit["beta"][:, : left.shape[1]])


def test_the_summary_and_arviz_agree(fit: sf.Fit) -> None:
    import arviz

    ours, trace = fit.summary("beta"), fit.to_arviz()
    assert list(ours.index) == ["beta[1]", "beta[2]"]
    assert np.allclose(ours["ess_bulk"], arviz.ess(trace, var_names="beta")["beta"])
    assert trace.log_likelihood["log_lik"].shape == (2, 400, N) and not trace.sample_stats["diverging"].any()


def test_loo_and_later_quantities(fit: sf.Fit) -> None:
    leverage = np.einsum("ij,ji->i", X, np.linalg.pinv(X))
    exact = -0.5 * ((Y - X @ CENTRE) ** 2 / (1 - leverage) + np.log(2 * np.pi / (1 - leverage)))
    loo = fit.loo()
    assert abs(loo.elpd - exact.sum()) < 0.4 and np.allclose(loo.pointwise_elpd, exact, atol=0.05)
    assert loo.pareto_k.shape == (N,)
    new = {"N": 2, "X": np.eye(2), "y": [0, 0], "g": [1, 1]}
    wanted = -0.5 * (fit["beta"] ** 2 + np.log(2 * np.pi))
    assert np.allclose(fit.generate(new)["log_lik"], wanted)
    assert np.allclose(sf.Fit(fit).generate(new, summary=True, keep=["log_lik"])["mean"], wanted.mean((0, 1)))
    with pytest.raises(sf.StanError, match="'y'.*wrong shape"):
        fit.generate(new | {"y": Y})


def test_density_mode_and_explanation(line: sf.Model) -> None:
    point = np.array([0.3, -1.0])
    density, gradient = line.log_density_gradient(point)
    assert np.allclose(gradient, X.T @ (Y - X @ point)) and np.isclose(density, -0.5 * np.sum((Y - X @ point) ** 2))
    assert np.isclose(line.log_density(point, propto=False), density - N / 2 * np.log(2 * np.pi))
    assert np.array_equal(line.constrain(point, generated=True)["cells"], CELLS)
    assert np.allclose(line.optimize(seed=1)["beta"], CENTRE, atol=1e-4)
    assert "One gradient takes" in line.explain()
    with pytest.raises(sf.StanError, match=r"shape \(3,\).* 2 unconstrained"):
        line.log_density([1, 2, 3])


def test_transforms() -> None:
    coin = sf.Model(code=COIN, data=FLIPS)
    assert np.allclose(coin.unconstrain({"theta": 0.25}), [-np.log(3)])
    assert coin.constrain([0]) == {"theta": 0.5} and coin.unconstrained_names() == ["theta"]
    assert np.isclose(coin.log_density([0]) - coin.log_density([0], jacobian=False), np.log(0.25))


ECHO = """
data { array[2] matrix[40, 300] a; array[40, 300] int b; array[2] tuple(int, vector[3]) t; vector[0] none; }
generated quantities { array[2] matrix[40, 300] a2 = a; array[40, 300] int b2 = b; vector[3] v = t[2].1 * t[2].2; }
"""


@pytest.mark.parametrize("kind", ["f8", "f4", "i8", "i4", "u2", ">f8", "g", "O"])
def test_each_layout_and_type_of_array_arrives_in_order(kind: str) -> None:
    plain = np.arange(2 * 40 * 300).reshape(2, 40, 300)
    a = plain.astype(kind)
    for given in (a, np.asfortranarray(a), a[::-1, :, ::-1], a.repeat(2, 1)[:, ::2]):
        data = {"a": given, "b": given[1], "t": [(1, [1, 2, 3]), (2, np.arange(3))], "other": "text"}
        model = sf.Model(code=ECHO, data=data)
        found = model.constrain([], generated=True)
        assert np.array_equal(found["a2"], given) and np.array_equal(found["b2"], given[1])
        assert found["v"].tolist() == [0, 2, 4]


def test_an_array_that_is_copied_in_pieces() -> None:
    code = "data { matrix[1500001, 3] X; } parameters { vector[3] b; } model { target += dot_self(X * b); }"
    x = RANDOM.random((1500001, 3))
    assert np.allclose(
        sf.Model(code=code, data={"X": x}).log_density_gradient([1, 2, 3])[1], 2 * (x @ [1, 2, 3]) @ x, 1e-11
    )


def test_the_command_reads_numpy_archives(stanfuse: Path, folder: Path) -> None:
    program, file = write(folder / "line.stan", LINE), folder / "data.npz"
    save: Any = np.savez
    save(file, **DATA | {"X": np.asfortranarray(X, "f4"), "g": np.ones(N, bool), "note": "text"})
    assert np.allclose(sf.Model(program, file).optimize(seed=1)["beta"], CENTRE, atol=1e-4)
    whole = file.read_bytes()
    for length in (0, 20, 100, len(whole) // 2):
        file.write_bytes(whole[:length])
        assert "data.npz" in refusal(stanfuse, "explain", program, "--data", file)
    save(file, **DATA | {"y": Y.astype(str)})
    assert "variable 'y'" in refusal(stanfuse, "explain", program, "--data", file)
    np.savez_compressed(file, **DATA)
    assert "not savez_compressed" in refusal(stanfuse, "explain", program, "--data", file)


def test_pandas_objects_are_arrays(line: sf.Model) -> None:
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": Y, "g": pd.array([1] * N, "Int64")}, index=range(N, 0, -1))
    model = sf.Model(code=LINE, data={"N": len(table), "X": table[["a", "b"]], "y": table.y, "g": table.g})
    assert np.array_equal(model.log_density_gradient([1, 1])[1], line.log_density_gradient([1, 1])[1])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"X": X.T}, "'X'.*wrong shape.*transposed"),
        ({"y": Y[1:]}, r"'y'.*expected dimensions \[300\], found dimensions \[299\]"),
        ({"y": Y[:, None]}, "'y'.*wrong shape"),
        ({"g": np.r_[1, np.nan, np.ones(N - 2)]}, r"'g'.*integers.*g\[2\] is nan"),
        ({"g": np.full(N, 1.5)}, r"'g'.*integers.*g\[1\] is 1.5"),
        ({"g": np.full(N, 2**40)}, "'g'.*2147483647"),
        ({"g": np.zeros(N)}, r"g\[1\] is 0"),
        ({"g": pd.array([1, None] * (N // 2), "Int64")}, "'g'"),
        ({"g": pd.Series(["a"] * N, dtype="category")}, "'g' holds the text 'a'"),
        ({"X": pd.DataFrame({"a": Y, "b": ["1"] * N})}, r"'X' holds the text '1' at \[1, 2\]"),
        ({"X": [[1, 2], [3]]}, "'X' has rows of unequal length"),
        ({"y": np.ma.masked_less(Y, 0)}, "'y' has masked"),
        ({"y": Y + 1j}, "'y' holds"),
        ({"y": pd.date_range("2020", periods=N)}, "'y' holds dates"),
        ({"N": None}, "'N' holds None"),
        ({"y": ...}, "'y' is missing"),
    ],
)
def test_bad_data_names_its_variable(change: dict[str, Any], words: str) -> None:
    with pytest.raises(sf.StanError, match=words):
        sf.Model(code=LINE, data={name: x for name, x in (DATA | change).items() if x is not ...})


FUNCTIONS = """
functions {
  real half(real x) { return x / 2; }
  int half(int x) { return x %/% 2; }
  matrix product(matrix a, matrix b) { return a * b; }
  real total(vector x, array[] int at) { real s = 0; for (n in 1:size(at)) s += exp(x[at[n]]); return s; }
  array[] tuple(int, row_vector) same(array[] tuple(int, row_vector) x) { return x; }
  real shifted_lpdf(real y, real mu) { return normal_lupdf(y | mu + 1, 1); }
  real noise_rng() { return normal_rng(0, 1); }
  void say(real x) { print("x = ", x); if (x < 0) reject("negative"); }
}
data { int N; }
"""


COMPLEX = """
data { complex c; array[2] complex_matrix[2, 3] a; array[2] tuple(int, complex) t; }
parameters { complex_vector[2] z; }
model { target += -sum(square(abs(z - c))); }
generated quantities { complex c2 = c; array[2] complex_matrix[2, 3] a2 = a; array[2] tuple(int, complex) t2 = t; }
"""


@pytest.mark.parametrize("file_format", ["arrow", "csv"])
def test_complex_numbers_arrive_and_leave_as_numpys(file_format: str) -> None:
    a = np.arange(12).reshape(2, 2, 3) * (1 - 2j) + 0.5j
    model = sf.Model(code=COMPLEX, data={"c": 3, "a": a, "t": [(1, [1, 2]), (2, [3, 4])]})
    z = np.array([1 + 2j, 3 - 4j])
    assert model.unconstrain({"z": z}).tolist() == [1, 2, 3, -4]
    assert np.array_equal(model.constrain([1, 2, 3, -4])["z"], z)
    fit = model.sample(chains=1, warmup=0, draws=2, init={"z": z}, format=file_format, seed=1)
    for draws in (fit, sf.Fit(fit.folder), fit.generate()):
        assert draws["c2"].tolist() == [[3 + 0j, 3 + 0j]]
        assert np.array_equal(draws["a2"][0, 1], a)
        assert draws["t2.2"][0, 0].tolist() == [1 + 2j, 3 + 4j]


def test_functions(capsys: pytest.CaptureFixture[str]) -> None:
    f = sf.Model(code=FUNCTIONS, seed=1).functions
    assert (f.half(3.0), f.half(3), f.half(x=5)) == (1.5, 1, 2)
    assert np.allclose(f.product(X[:3], X[:4].T), X[:3] @ X[:4].T)
    at = RANDOM.integers(1, N + 1, 5000)
    assert np.isclose(f.total(Y, at), np.exp(Y[at - 1]).sum()) and f.total([], []) == 0
    assert [(i, row.tolist()) for i, row in f.same([(1, [2, 3]), (4, [5, 6])])] == [(1, [2, 3]), (4, [5, 6])]
    assert np.isclose(f.shifted_lpdf(3, 0), -2 - np.log(2 * np.pi) / 2)
    assert sf.Model(code=FUNCTIONS, seed=1).functions.noise_rng() == f.noise_rng() != f.noise_rng()
    assert f.say(2) is None
    with pytest.raises(sf.StanError, match="negative.*line 10"):
        f.say(-1)
    assert capsys.readouterr().out == "x = 2\nx = -1\n"
    with pytest.raises(sf.StanError, match="301.*line 6"):
        f.total(Y, np.r_[at, N + 1])
    with pytest.raises(sf.StanError, match="'b' has 1 dimensions"):
        f.product(X, Y)
    with pytest.raises(TypeError, match=r"matrix product\(matrix a, matrix b\)"):
        f.product(X)
    with pytest.raises(AttributeError, match="no function 'third'.* half"):
        f.third(1)


def test_options_are_those_of_the_command(folder: Path, capsys: pytest.CaptureFixture[str]) -> None:
    program = write(folder / "coin.stan", COIN + 'generated quantities { real a = 1; real b = 2; print("drawn"); }')
    coin = sf.Model(program, FLIPS)
    with pytest.warns(sf.StanWarning, match="effective sample size"):
        kept = coin.sample(chains=1, draws=90, thin=3, drop=["a"], seed=1, output=folder / "runs", progress=True)
    shown = capsys.readouterr()
    assert "\rchain 1: 100%" in shown.err and shown.out == "drawn\n" * 30
    assert "a" not in kept and np.array_equal(sf.Fit(folder / "runs/run-1")["b"], [[2] * 30])
    passing = coin.sample(chains=1, warmup=0, draws=5).folder
    gc.collect()
    assert not passing.exists()
    with pytest.raises(TypeError, match="unknown option: adapt_dlta"):
        coin.sample(adapt_dlta=0.9)
    with pytest.raises(sf.StanError, match="--chains"):
        coin.sample(chains=0)
    with pytest.raises(sf.StanError, match="theta"):
        coin.sample(init={"theta": 2})
    with pytest.raises(sf.StanError, match="coin.stan.* has changed"):
        write(program, COIN)
        coin.sample()


def test_divergences_are_a_warning_and_a_fit_starts_another(line: sf.Model, fit: sf.Fit) -> None:
    funnel = sf.Model(code="parameters { real v; real x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v)); }")
    with pytest.warns(sf.StanWarning, match="(?s)^\\d+ of 2000 draws .* divergence.*Take smaller steps"):
        funnel.sample(seed=1, chains=2, adaptation="stan", adapt_delta=0.5, device="host")
    again = line.sample(from_=fit, chains=2, warmup=0, draws=200, seed=2)
    assert np.all(abs(again["beta"] - CENTRE) < 6 * SPREAD)


def test_precision_is_an_option_and_its_choice_is_shown(capsys: pytest.CaptureFixture[str]) -> None:
    located = sf.Model(
        code="data { vector[2000] y; } parameters { real mu; } model { y ~ cauchy(mu, 1); }",
        data={"y": 3 + np.random.default_rng(1).standard_cauchy(2000)},
    )
    fit = located.sample(seed=1, chains=1, warmup=100, draws=1000, precision="auto", device="host")
    assert "Precision: single (" in capsys.readouterr().out
    assert abs(fit["mu"].mean() - 3) < 0.15
    with pytest.raises(sf.StanError, match="--precision: half not in"):
        located.sample(precision="half")


def test_ctrl_c_stops_the_run_and_keeps_its_draws(python: tuple[str, ...], folder: Path) -> None:
    script = (
        f"import stanfuse; stanfuse.Model(code={COIN!r}, data={FLIPS})"
        ".sample(chains=1, warmup=0, draws=2 * 10**9, thin=10**4, output='runs', progress=True)"
    )
    with subprocess.Popen([*python, "-c", script], cwd=folder, stderr=subprocess.PIPE) as process:
        assert process.stderr and process.stderr.read(8) == b"\rchain 1"
        process.send_signal(signal.SIGINT)
        said = process.stderr.read().decode()
    assert "KeyboardInterrupt\n" in said and "The draws so far are in" in said
    assert sf.Fit(folder / "runs/run-1")["theta"].ndim == 2


def test_errors_in_a_program_and_the_cmdstan_folder() -> None:
    with pytest.raises(sf.StanError, match="model.stan:1:9: error: 'x'"):
        sf.Model(code="model { x ~ normal(0, 1); }")
    with pytest.raises(sf.StanError, match="'N' is missing"):
        sf.Model(code=COIN).sample()
    assert succeed(Path(sf.cmdstan_home(), "bin/stanc"), "--version").startswith("stanc3")
