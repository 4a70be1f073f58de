"""Models that the command for ARM64 builds, beside those of this machine's. `make test-arm` names the emulator."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

import loop_workloads
import workloads
from common.commands import COIN, FLIPS, succeed, write
from workloads import Array

EMULATOR = os.environ["ARM_EMULATOR"].split()
ARM_COMMAND = (*EMULATOR, os.environ["ARM_COMMAND"])
MODELS = Path(workloads.__file__).parent / "models"

SWEEPS = {"logistic": 3000, "hier_negbin": 3000, "irt_2pl": 3000, "mixture": 3000, "gp": 60, "schools": 8}
LOOPS = {"garch": 200, "panel_hmm": 16, "kalman": 50, "pk_ode": 8, "stiff_bdf": 10, "dae_kinetics": 4}


@pytest.fixture(autouse=True)
def on_the_host(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("STANFUSE_DEVICE", "host")


def columns(path: Path) -> dict[str, Array]:
    names, *rows = (line.split(",") for line in path.read_text().splitlines() if not line.startswith("#"))
    return dict(zip(names, np.array(rows, dtype=float).T, strict=True))


def gradients(*model: str | Path, folder: Path) -> Array:
    """A row for each point: the log density, and then its gradient."""
    files = ("data", "file=data.json", "output", "file=gradients.csv", "sig_figs=17")
    succeed(*model, "log_prob", "unconstrained_params=points.json", *files, cwd=folder)
    return np.array(list(columns(folder / "gradients.csv").values())).T


@pytest.mark.parametrize(("name", "options"), [*((name, ()) for name in SWEEPS | LOOPS), ("schools", ("--cpp",))])
def test_gradients_are_this_machines(stanfuse: Path, tmp_path: Path, name: str, options: tuple[str, ...]) -> None:
    data = workloads.simulate(name, SWEEPS[name]) if name in SWEEPS else loop_workloads.simulate(name, LOOPS[name])
    write(tmp_path / "data.json", json.dumps(data, default=lambda values: values.tolist()))
    succeed(stanfuse, "build", MODELS / f"{name}.stan", "-o", tmp_path / "native")
    succeed(*ARM_COMMAND, "build", MODELS / f"{name}.stan", *options, "-o", tmp_path / "arm")

    one_draw = ("sample", "num_warmup=0", "num_samples=1", "adapt", "engaged=0", "init=0", "data", "file=data.json")
    succeed(tmp_path / "native", *one_draw, "output", "diagnostic_file=momenta.csv", cwd=tmp_path)
    dimension = sum(column.startswith("g_") for column in columns(tmp_path / "momenta.csv"))
    points = np.random.default_rng(1).uniform(-0.5, 0.5, (8, dimension))
    write(tmp_path / "points.json", json.dumps({"params_r": points.tolist()}))

    expected = gradients(tmp_path / "native", folder=tmp_path)
    found = gradients(*EMULATOR, tmp_path / "arm", folder=tmp_path)
    assert expected.shape == (8, 1 + dimension) and np.isfinite(expected).all()
    np.testing.assert_allclose(found[:, 0], expected[:, 0], rtol=1e-10)
    np.testing.assert_allclose(found[:, 1:], expected[:, 1:], rtol=1e-9, atol=1e-11 * abs(expected[:, 1:]).max())

    # A recording that disagrees with the tape is dropped, which would hide a fault of the machine code.
    explain = ("explain", MODELS / f"{name}.stan", "--data", tmp_path / "data.json")
    if "machine code" in succeed(stanfuse, *explain):
        assert "machine code" in succeed(*ARM_COMMAND, *explain)


def test_a_model_samples_its_posterior_and_needs_no_other_library(tmp_path: Path) -> None:
    write(tmp_path / "flips.json", json.dumps(FLIPS))
    succeed(*ARM_COMMAND, "build", write(tmp_path / "coin.stan", COIN), "-o", tmp_path / "coin")
    sample = ("sample", "num_samples=4000", "random", "seed=1", "data", "file=flips.json")
    succeed(*EMULATOR, tmp_path / "coin", *sample, cwd=tmp_path)
    theta = columns(tmp_path / "output.csv")["theta"]
    assert theta.mean() == pytest.approx(0.3, abs=0.015)
    assert theta.std() == pytest.approx(np.sqrt(0.21 / 11), abs=0.015)

    needed = set(re.findall(r"NEEDED.*\[lib(.*)\.so", succeed("readelf", "--dynamic", tmp_path / "coin")))
    assert {"c"} <= needed <= {"c", "m", "gcc_s", "stdc++", "tbb"}
