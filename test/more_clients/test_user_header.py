"""Functions in C++, held to the same functions in Stan. Each model takes a C++ compiler and Eigen."""

import json
from pathlib import Path

import bridgestan
import cmdstanpy
import numpy as np
import pytest

from common.commands import refusal, succeed, write

HEADER = """
#include <stan/model/model_header.hpp>
#include <ostream>

template <typename T, typename U>
stan::return_type_t<T, U> bent(const T& x, const U& power, std::ostream*) {
  using std::pow;
  return x > 0 ? pow(x, power) : stan::return_type_t<T, U>(-x);
}

namespace own_model_namespace {

template <typename T>
Eigen::Matrix<T, -1, 1> predictor(const Eigen::MatrixXd& X, const Eigen::Matrix<T, -1, 1>& b, std::ostream*) {
  return X * b;
}

template <bool propto, typename T>
T rows_lpdf(const std::vector<double>& y, const Eigen::Matrix<T, -1, 1>& mu, std::ostream*) {
  T total = 0;
  for (std::size_t n = 0; n < y.size(); ++n) total += stan::math::normal_lpdf<propto>(y[n], mu(n), 2.0);
  return total;
}

template <typename T>
std::vector<Eigen::Matrix<T, -1, -1>> both(const Eigen::Matrix<T, -1, -1>& m, std::ostream*) {
  return {m, 2.0 * m};
}

inline double by_hand(double x, std::ostream*) { return x * x * x; }
inline stan::math::var by_hand(const stan::math::var& x, std::ostream*) {
  return stan::math::precomputed_gradients(std::pow(x.val(), 3), {x}, {3 * x.val() * x.val()});
}

inline int checked(double x, std::ostream* out) {
  *out << "checked " << x << std::endl;
  if (x > 100) throw std::domain_error("too large");
  return 7;
}

inline double noise_rng(double mu, stan::rng_t& rng, std::ostream*) { return stan::math::normal_rng(mu, 1.0, rng); }

}
"""
DEFINITIONS = {
    "real bent(real x, real power)": "return x > 0 ? x ^ power : -x;",
    "vector predictor(matrix X, vector b)": "return X * b;",
    "real rows_lpdf(array[] real y, vector mu)": "return normal_lpdf(y | mu, 2);",
    "array[] matrix both(matrix m)": "return {m, 2 * m};",
    "real by_hand(real x)": "return x ^ 3;",
    "int checked(real x)": "return 7;",
    "real noise_rng(real mu)": "return normal_rng(mu, 1);",
}
BLOCKS = """
  real through_stan(real x) { return bent(x, 2); }
}
data { int N; int hand; matrix[N, 2] X; array[N] real y; }
transformed data { real c = through_stan(-3) + by_hand(2); }
parameters { vector[2] b; matrix[2, 3] m; }
model {
  y ~ rows(predictor(X, b));
  for (n in 1:N) target += -bent(b[1] * X[n, 1], 1.5) / c;
  target += -square(both(m)[2, 1, 3] - 1) - sum(square(m));
  if (hand) target += -square(by_hand(b[2]));
}
generated quantities { int seven = checked(b[1]); real noise = noise_rng(b[1]); }
"""
RANDOM = np.random.default_rng(1)
DATA = {"N": 50, "X": RANDOM.normal(size=(50, 2)).tolist(), "y": RANDOM.normal(size=50).tolist()}


def program(folder: Path, name: str, defined: bool) -> Path:
    functions = "".join(f"{head} {{ {body} }}\n" if defined else f"{head};\n" for head, body in DEFINITIONS.items())
    return write(folder / name, "functions {\n" + functions + BLOCKS)


def test_gradients_equal_those_of_stan_code(stanfuse: Path, folder: Path, capfd: pytest.CaptureFixture[str]) -> None:
    own, header = program(folder, "own.stan", False), write(folder / "own.hpp", HEADER)
    assert "never defined" in refusal(stanfuse, "build", own)
    succeed(stanfuse, "build", own, "--shared", "--user-header", header)
    succeed(stanfuse, "build", program(folder, "plain.stan", True), "--shared")
    for hand in (0, 1):
        data = json.dumps(DATA | {"hand": hand})
        ours, plain = (bridgestan.StanModel(folder / f"{name}_model.so", data, warn=False) for name in ("own", "plain"))
        # Enough points for recordings to be made, and for their branches to change.
        for point in RANDOM.normal(size=(200, 8)):
            found, wanted = (model.log_density_gradient(point, propto=False) for model in (ours, plain))
            assert np.isclose(found[0], wanted[0], rtol=1e-12) and np.allclose(found[1], wanted[1], rtol=1e-10)
    draws = [model.param_constrain(point, include_gq=True, rng=model.new_rng(1)) for model in (ours, plain)]
    assert np.allclose(*draws)
    with pytest.raises(RuntimeError, match="too large.*line 21"):
        ours.param_constrain(np.full(8, 101.0), include_gq=True, rng=ours.new_rng(1))
    assert "checked 101\n" in capfd.readouterr().out


@pytest.mark.usefixtures("home")
def test_cmdstanpy_passes_the_header(tmp_path: Path) -> None:
    header = write(tmp_path / "mine.hpp", "template <typename T> T off(const T& x, std::ostream*) { return x - 3; }")
    code = "functions { real off(real x); } parameters { real a; } model { target += -square(off(a)); }"
    model = cmdstanpy.CmdStanModel(stan_file=write(tmp_path / "my model.stan", code), user_header=header)
    assert model.optimize(seed=1).stan_variable("a") == pytest.approx(3, abs=1e-4)
