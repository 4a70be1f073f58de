"""The `bridgestan` package against `stanfuse build --shared`. Expected values are worked out in NumPy."""

import ctypes
import json
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import bridgestan
import numpy as np
import pytest
from numpy.testing import assert_allclose

from common.commands import AWKWARD_NAME, COIN, FLIPS, succeed, write

pytestmark = pytest.mark.filterwarnings("error", "ignore:Loading a shared object")

POISSON = """
data { int N; matrix[N, 2] X; array[N] int y; int chatty; }
transformed data { real noise = normal_rng(0, 1); }
parameters {
  vector[2] b;
  real<lower=0> s;
  array[2] matrix[2, 3] m;
  array[2] tuple(real<lower=0>, simplex[3]) t;
}
transformed parameters { real twice = 2 * s; }
model {
  if (chatty) print("b = ", b);
  if (b[1] > 50) reject("too big: ", b[1]);
  s ~ exponential(3);
  y ~ poisson_log(X * b);
}
generated quantities { real draw = normal_rng(0, 1); real fixed = noise; }
"""
ROWS = 100_000  # Enough for a gradient to spread over threads.
X = np.random.default_rng(1).normal(size=(ROWS, 2))
Y = np.random.default_rng(2).poisson(1.0, size=ROWS)
POINT = np.linspace(-0.3, 0.4, 21)
SMALL = {"N": 1, "X": [[0.5, 0.25]], "y": [2], "chatty": 0}


def expected_gradient(point: Any) -> Any:
    """Without the Jacobian."""
    return np.r_[X.T @ (Y - np.exp(X @ point[:2])), -3 * np.exp(point[2]), np.zeros(18)]


@pytest.fixture(scope="module")
def library(home: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    program = write(tmp_path_factory.mktemp("bridgestan") / AWKWARD_NAME / "counts.stan", POISSON)
    return Path(bridgestan.compile_model(program, make_args=["STAN_THREADS=true"], stanc_args=["--O1"]))


@pytest.fixture(scope="module")
def model(library: Path) -> Any:
    return bridgestan.StanModel(library, {"N": ROWS, "X": X, "y": Y, "chatty": 0})


def test_names_and_sizes(model: Any) -> None:
    assert model.name() == "counts_model"
    assert "STAN_THREADS=true" in model.model_info()
    names = model.param_names()
    assert names[:6] == ["b.1", "b.2", "s", "m.1.1.1", "m.2.1.1", "m.1.2.1"]
    assert names[15:20] == ["t.1:1", "t.1:2.1", "t.1:2.2", "t.1:2.3", "t.2:1"]
    assert model.param_names(include_tp=True) == [*names, "twice"]
    assert model.param_names(include_gq=True) == [*names, "draw", "fixed"]
    assert (model.param_num(), model.param_num(include_tp=True, include_gq=True)) == (23, 26)
    assert model.param_unc_num() == len(model.param_unc_names()) == 21


def test_density_with_and_without_constants_and_jacobian(library: Path) -> None:
    small = bridgestan.StanModel(library, SMALL)
    point = np.zeros(21)
    point[:3] = [2, -2, 0.5]
    kernel = 2 * 0.5 - np.exp(0.5) - 3 * np.exp(0.5)
    constants = np.log(3) - np.log(2)
    adjustment = 0.5 + 2 * (3 * np.log(1 / 3) + np.log(3) / 2)
    for propto in (False, True):
        for jacobian in (False, True):
            wanted = kernel + (not propto) * constants + jacobian * adjustment
            assert small.log_density(point, propto=propto, jacobian=jacobian) == pytest.approx(wanted)
            assert small.log_density_gradient(point, propto=propto, jacobian=jacobian)[0] == pytest.approx(wanted)


def test_second_derivatives(model: Any) -> None:
    wanted = np.zeros((21, 21))
    wanted[:2, :2] = -(X.T * np.exp(X @ POINT[:2])) @ X
    wanted[2, 2] = -3 * np.exp(POINT[2])
    density, gradient, hessian = model.log_density_hessian(POINT, jacobian=False)
    assert density == pytest.approx(model.log_density(POINT, jacobian=False), rel=1e-13)
    assert_allclose(gradient, expected_gradient(POINT), rtol=1e-11)
    assert_allclose(hessian, wanted, rtol=1e-13)
    for scale in (0, 1e-12, 1, 1e12):
        vector = scale * np.arange(21.0, 0, -1)
        product = model.log_density_hessian_vector_product(POINT, vector, jacobian=False)[1]
        assert_allclose(product, wanted @ vector, rtol=1e-13)


def test_constraining_and_its_inverses(model: Any) -> None:
    draw = model.param_constrain(POINT, include_tp=True)
    assert_allclose(draw[[0, 1, 2, -1]], [POINT[0], POINT[1], np.exp(POINT[2]), 2 * np.exp(POINT[2])])
    assert_allclose(model.param_unconstrain(draw[:-1]), POINT, atol=1e-14)
    values = {
        "b": draw[:2],
        "s": draw[2],
        "m": draw[3:15].reshape((2, 2, 3), order="F"),
        "t": [(draw[15], draw[16:19]), (draw[19], draw[20:23])],
    }
    assert_allclose(model.param_unconstrain_json(values), POINT, atol=1e-14)


def test_seeds_decide_the_draws(library: Path) -> None:
    def generated(data_seed: int, draw_seed: int) -> Any:
        small = bridgestan.StanModel(library, SMALL, seed=data_seed)
        random = small.new_rng(draw_seed)
        return np.array([small.param_constrain(POINT, include_gq=True, rng=random)[-2:] for _ in range(2)])

    first = generated(1, 1)
    assert first[0, 0] != first[1, 0]
    assert (generated(1, 2) == first).tolist() == [[False, True]] * 2
    assert (generated(2, 1) == first).tolist() == [[True, False]] * 2


def test_initial_points(model: Any) -> None:
    point = model.param_initialize(model.new_rng(1), {"s": 2.0}, init_radius=0.5)
    assert point[2] == pytest.approx(np.log(2))
    assert 0.25 < np.abs(np.delete(point, 2)).max() < 0.5
    with pytest.raises(RuntimeError, match="Initialization failed.*too big"):
        model.param_initialize(model.new_rng(1), {"b": [60, 0]}, max_tries=3)


def test_failures_come_back_as_messages(library: Path, model: Any) -> None:
    with pytest.raises(RuntimeError, match="too big: 60.*'counts.stan', line 13"):
        model.log_density_gradient(np.full(21, 60.0))
    with pytest.raises(RuntimeError, match="s is -1"):
        model.param_unconstrain(np.full(23, -1.0))
    with pytest.raises(RuntimeError, match="'s' is missing"):
        model.param_unconstrain_json({"b": [0, 0]})
    with pytest.raises(RuntimeError, match="'N' is missing"):
        bridgestan.StanModel(library)
    assert_allclose(model.log_density_gradient(POINT, jacobian=False)[1], expected_gradient(POINT), rtol=1e-11)


def test_null_pointers_and_paths_in_plain_c(library: Path, folder: Path) -> None:
    c = ctypes.CDLL(str(library))
    c.bs_model_construct.restype = ctypes.c_void_p
    assert c.bs_model_construct(None, 1, None) is None
    handle = ctypes.c_void_p(c.bs_model_construct(bytes(write(folder / "d.json", json.dumps(SMALL))), 1, None))
    point, draw = (ctypes.c_double * 21)(), (ctypes.c_double * 26)()
    assert c.bs_param_constrain(handle, True, False, point, draw, None, None) == 0
    assert c.bs_param_constrain(handle, True, True, point, draw, None, None) == -1
    for free in (c.bs_model_destruct, c.bs_rng_destruct, c.bs_free_error_msg):
        free(None)
    c.bs_model_destruct(handle)


def test_threads_share_models_of_two_libraries(stanfuse: Path, model: Any, folder: Path) -> None:
    succeed(stanfuse, "build", "--shared", write(folder / "coin.stan", COIN))
    coin = bridgestan.StanModel(folder / "coin_model.so", FLIPS)

    def work(seed: int) -> None:
        point = np.random.default_rng(seed).uniform(-0.5, 0.5, 21)
        assert_allclose(model.log_density_gradient(point, jacobian=False)[1], expected_gradient(point), atol=1e-7)
        assert_allclose(coin.log_density_gradient(point[:1])[1], 3 - 10 / (1 + np.exp(-point[0])))
        with pytest.raises(RuntimeError, match=f"too big: {100 + seed} "):
            model.log_density(np.full(21, 100.0 + seed))

    for _ in range(3):  # Each pool's threads end, and new ones take over.
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(work, range(40)))


def test_only_the_interface_is_exported(library: Path) -> None:
    symbols = succeed("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    assert len(symbols) == 42 and all(name.startswith("bs_") for name in symbols)


def test_prints_reach_the_callback_whole(library: Path, capsys: pytest.CaptureFixture[str]) -> None:
    chatty = bridgestan.StanModel(library, SMALL | {"chatty": 1})
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: chatty.log_density(np.full(21, float(i))), range(40)))
    assert sorted(capsys.readouterr().out.splitlines()) == sorted(f"b = [{i},{i}]" for i in range(40))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_goes_on(model: Any) -> None:
    def work() -> None:
        for _ in range(20):
            assert_allclose(model.log_density_gradient(POINT, jacobian=False)[1], expected_gradient(POINT), rtol=1e-11)

    work()
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_a_decimal_comma_in_the_host_changes_nothing(library: Path, tmp_path: Path, python: tuple[str, ...]) -> None:
    succeed("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE")
    script = f"""
import bridgestan, locale, numpy, sys
locale.setlocale(locale.LC_ALL, "de_DE")
assert locale.localeconv()["decimal_point"] == ","
model = bridgestan.StanModel(sys.argv[1], {SMALL | {"chatty": 1}})
print(model.log_density_gradient(numpy.r_[0.5, -1, numpy.zeros(19)])[1][:2])
"""
    # On the device, numbers also pass through the source of a kernel.
    for device in ("host", "opencl"):
        said = succeed(*python, "-c", script, library, LOCPATH=str(tmp_path), STANFUSE_DEVICE=device)
        assert said == "b = [0.5,-1]\n[0.5  0.25]\n"
