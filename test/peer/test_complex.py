"""The functions of complex numbers, held to 50-digit arithmetic, and at zeros and infinities to Python's cmath."""

import cmath
import itertools
import json
import math
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import mpmath
import numpy as np
import pytest
from numpy.typing import NDArray

from common.commands import succeed

UNARY = "acos acosh asin asinh atan atanh cos cosh exp log log10 sin sinh sqrt tan tanh".split()
# Each is a formula in z, which Stan and Python read alike but for the unit and the power.
FORMULAS = [*(f"{name}(z)" for name in UNARY), "(2 - 3i) / z", "z / (2 - 3i)", "z ^ (0.5 - 0.25i)", "(2 - 3i) ^ z"]
# Scalars on the tape; scalars as machine code; a fused loop.
ROUTES = [{"STANFUSE_REPLAY": "0", "STANFUSE_LIFT": "0"}, {"STANFUSE_LIFT": "0"}, {"STANFUSE_REPLAY": "0"}]


class Built:
    def __init__(self, stanfuse: Path, folder: Path, text: str) -> None:
        self.folder = folder
        (folder / "model.stan").write_text(text)
        succeed(stanfuse, "build", "model.stan", "-o", "model", cwd=folder)

    def row(self, data: dict[str, Any], *method: str, **environment: str) -> list[float]:
        """The last one."""
        (self.folder / "data.json").write_text(json.dumps(data))
        files = "data file=data.json output file=out.csv sig_figs=17".split()
        succeed("./model", *method, *files, cwd=self.folder, STANFUSE_DEVICE="host", **environment)
        lines = [line for line in (self.folder / "out.csv").read_text().splitlines() if not line.startswith("#")]
        return [float(cell) for cell in lines[-1].split(",")]

    def gradient(self, data: dict[str, Any], point: Sequence[complex], **environment: str) -> list[float]:
        """After the log density. Only a second gradient is replayed."""
        parts = [part for z in point for part in (z.real, z.imag)]
        (self.folder / "point.json").write_text(json.dumps({"params_r": [parts, parts]}))
        return self.row(data, "log_prob", "unconstrained_params=point.json", **environment)

    def draw(self, data: dict[str, Any], count: int, **environment: str) -> list[complex]:
        """The last `count` numbers of a draw."""
        method = "sample algorithm=fixed_param num_warmup=0 num_samples=2 init=0".split()
        return paired(self.row(data, *method, **environment)[-2 * count :])


def paired(parts: Sequence[float]) -> list[complex]:
    return [complex(x, y) for x, y in zip(parts[::2], parts[1::2], strict=True)]


def as_pairs(points: Sequence[complex]) -> list[list[float]]:
    return [[z.real, z.imag] for z in points]


@pytest.fixture(scope="module")
def each_point(stanfuse: Path, tmp_path_factory: pytest.TempPathFactory) -> Built:
    def loops(action: str, points: str) -> str:
        return "".join(
            f"if (which == {k}) for (n in 1:size({points})) {{ complex z = {points}[n]; {action.format(formula)} }}\n"
            for k, formula in enumerate(FORMULAS)
        )

    text = f"""
    data {{ int which; int N; int M; complex_vector[M] given; }}
    parameters {{ complex_vector[N] at; }}
    model {{ {loops("target += get_real((1 - 2i) * ({}));", "at")} }}
    generated quantities {{ complex_vector[M] found; {loops("found[n] = {};", "given")} }}
    """
    return Built(stanfuse, tmp_path_factory.mktemp("each_point"), text)


def in_python(formula: str, library: Any) -> Callable[[Any], Any]:
    text = formula.replace("3i", "3j").replace("5i", "5j").replace("^", "**")
    return lambda z: eval(text, {name: getattr(library, name) for name in UNARY}, {"z": z})


def hostile_points(sizes: list[float]) -> list[complex]:
    signed = [sign * size for size in sizes for sign in (1, -1)]
    return list(itertools.starmap(complex, itertools.product(signed, signed)))


@pytest.mark.parametrize("formula", FORMULAS)
def test_each_part_of_a_value_keeps_its_digits(each_point: Built, formula: str) -> None:
    points = hostile_points([1e-300, 1e-160, 1e-9, 0.6, 0.8, 1 - 1e-9, 1, 1 + 1e-9, 3, 25, 710, 1e9, 1e160, 1e308])
    is_power = "^" in formula
    points = [z for z in points[::3] if not is_power or 1e-10 < abs(z) < 100]
    data = {"which": FORMULAS.index(formula), "N": 0, "M": len(points), "given": as_pairs(points)}
    # The parts of a result can differ by 600 orders of magnitude.
    with mpmath.workdps(700):
        exact = [complex(in_python(formula, mpmath)(mpmath.mpc(z))) for z in points]
    for route in ROUTES:
        for z, found, wanted in zip(points, each_point.draw(data, len(points), **route), exact, strict=True):
            # A part that cancels has no more digits than the whole. So it is with log near the unit circle.
            cancels = is_power or "/" in formula or ("log" in formula and 0.9 < math.hypot(z.real, z.imag) < 1.1)
            slack = 1e-14 * max(abs(wanted.real), abs(wanted.imag)) if cancels else 0
            assert found.real == pytest.approx(wanted.real, rel=1e-13, abs=slack + 1e-307), (z, route)
            assert found.imag == pytest.approx(wanted.imag, rel=1e-13, abs=slack + 1e-307), (z, route)


@pytest.mark.parametrize("name", UNARY)
def test_zeros_choose_the_side_of_a_cut_and_infinities_give_limits(each_point: Built, name: str) -> None:
    wanted = {}
    for z in hostile_points([0.0, 0.5, 1, 2, math.inf]):
        try:
            wanted[repr(z)] = z, getattr(cmath, name)(z)
        except ValueError:
            continue  # A pole, or no limit.
    data = {"which": UNARY.index(name), "N": 0, "M": len(wanted), "given": as_pairs([z for z, _ in wanted.values()])}
    for route in ROUTES:
        for (z, limit), found in zip(wanted.values(), each_point.draw(data, len(wanted), **route), strict=True):
            assert [found.real, found.imag] == pytest.approx([limit.real, limit.imag], rel=1e-14), (z, route)


@pytest.mark.parametrize("formula", FORMULAS)
def test_gradients_beside_cuts_and_on_them(each_point: Built, formula: str) -> None:
    points = [z for z in hostile_points([0.0, 1e-9, 0.7, 1 + 1e-9, 3, 40]) if z != 0]
    exact = []
    with mpmath.workdps(120):
        for z in points:
            # A zero's sign says from which side the cut is reached.
            near = mpmath.mpc(*(part or math.copysign(1e-40, part) for part in (z.real, z.imag)))
            slope = mpmath.diff(in_python(formula, mpmath), near, h=mpmath.mpf(10) ** -60)
            exact.append(complex((1 - 2j) * slope).conjugate())
    data = {"which": FORMULAS.index(formula), "N": len(points), "M": 0}
    for route in ROUTES:
        found = paired(each_point.gradient(data, points, **route)[1:])
        for z, got, wanted in zip(points, found, exact, strict=True):
            assert got == pytest.approx(wanted, rel=1e-13, abs=0), (z, route)


ROUTINES = """
data { int which; int R; int C; complex_matrix[R, C] weights; }
parameters { complex_matrix[R, C] A; }
transformed parameters {
  complex_matrix[R, C] found;
  if (which == 0) found = fft2(A);
  if (which == 1) found = inv_fft2(A);
  if (which == 2) found = eigenvectors(A) + rep_matrix(eigenvalues(A)', R);
  if (which == 3) found = eigenvectors(get_real(A)) + rep_matrix(eigenvalues(get_real(A))', R);
  if (which == 4) found = eigenvectors_sym(A + conj(A)') + rep_matrix(eigenvalues_sym(A + conj(A)')', R);
  if (which == 5) found = complex_schur_decompose_u(A) + complex_schur_decompose_t(A);
  if (which == 6) found = svd_U(A) * rep_matrix(1, min(R, C), C) + rep_matrix(singular_values(A)', R) * svd_V(A)';
  if (which == 7) found = diag_post_multiply(svd_U(A), singular_values(A)) * conj(svd_V(A))';
  if (which == 8) found = rep_matrix(singular_values(A), C);
}
model { target += get_real(sum(conj(weights) .* found)); }
"""


@pytest.fixture(scope="module")
def routines(stanfuse: Path, tmp_path_factory: pytest.TempPathFactory) -> Built:
    return Built(stanfuse, tmp_path_factory.mktemp("routines"), ROUTINES)


def random_case(which: int, rows: int, cols: int) -> tuple[dict[str, Any], NDArray[Any], NDArray[Any]]:
    """The data, the weights and a point."""
    weights, point = np.random.default_rng(which).normal(size=(2, rows, cols, 2)) @ [1, 1j]
    return {"which": which, "R": rows, "C": cols, "weights": [as_pairs(row) for row in weights]}, weights, point


@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (1, 9), (16, 16), (12, 31), (37, 74), (10007, 1), (3, 4099)])
@pytest.mark.parametrize("inverse", [False, True])
def test_fourier_transforms_of_any_size(routines: Built, shape: tuple[int, int], inverse: bool) -> None:
    data, weights, point = random_case(int(inverse), *shape)
    value, *gradient = routines.gradient(data, point.ravel("F").tolist())
    transformed = np.fft.ifft2(point) if inverse else np.fft.fft2(point)
    adjoint = np.fft.fft2(weights) / weights.size if inverse else np.fft.ifft2(weights) * weights.size
    assert value == pytest.approx(np.vdot(weights, transformed).real, rel=1e-11)
    assert np.abs(paired(gradient) - adjoint.ravel("F")).max() <= 1e-14 * np.abs(adjoint).max()


@pytest.mark.parametrize("case", [(2, 5, 5), (3, 5, 5), (4, 5, 5), (5, 5, 5), (6, 5, 3), (6, 3, 5), (6, 4, 4)])
def test_a_decompositions_gradient_follows_its_phases_too(routines: Built, case: tuple[int, int, int]) -> None:
    data, _, matrix = random_case(*case)
    point, source, step = matrix.ravel("F"), random.Random(1), 1e-6
    gradient = paired(routines.gradient(data, point.tolist())[1:])
    for _ in range(3):
        direction = np.array([complex(source.gauss(), source.gauss()) for _ in point])
        ahead, behind = (routines.gradient(data, (point + sign * step * direction).tolist())[0] for sign in (1, -1))
        assert np.vdot(gradient, direction).real == pytest.approx((ahead - behind) / (2 * step), rel=1e-6)


@pytest.mark.parametrize("shape", [(5, 3), (3, 5), (4, 4)])
def test_singular_factors_give_the_matrix_back(routines: Built, shape: tuple[int, int]) -> None:
    data, weights, point = random_case(7, *shape)
    value, *gradient = routines.gradient(data, point.ravel("F").tolist())
    assert value == pytest.approx(np.vdot(weights, point).real, rel=1e-12)
    assert paired(gradient) == pytest.approx(weights.ravel("F").tolist(), rel=1e-11)


def test_singular_values(routines: Built) -> None:
    data, weights, point = random_case(8, 3, 5)
    value, *gradient = routines.gradient(data, point.ravel("F").tolist())
    left, values, right = np.linalg.svd(point, full_matrices=False)
    totals = weights.real.sum(axis=1)
    assert value == pytest.approx(totals @ values, rel=1e-12)
    assert paired(gradient) == pytest.approx((left * totals @ right).ravel("F").tolist(), rel=1e-11)


ON_A_CUT = ["one - z * z", "1 - z", "-z + 0i", "(-2 + 0i) * z", "-2 * z", "conj(-z) - 0i", "-z", "conj(z - 9)"]


def test_arithmetic_gives_a_zero_the_same_sign_on_every_route(stanfuse: Path, tmp_path: Path) -> None:
    count = 20
    terms = " + ".join(f"{2**k} * (arg({formula}) > 0)" for k, formula in enumerate(ON_A_CUT))
    text = f"""
    parameters {{ complex_vector[{count}] at; }}
    model {{ complex one = 1; for (z in at) target += {terms}; }}
    """
    model = Built(stanfuse, tmp_path, text)
    # The last two have an imaginary part of -0.
    above = 2 ** (len(ON_A_CUT) - 2) - 1
    for route in ROUTES:
        assert model.gradient({}, [3 + 0j] * count, **route)[0] == count * above, route
