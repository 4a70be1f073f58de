"""Installs the wheel in a new environment, whose PATH has no compiler, and uses it as the manual does."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from common.commands import COIN, succeed, write

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(stanfuse: Path) -> Path:
    (found,) = (stanfuse.parents[1] / "dist").glob("*.whl")
    return found


def new_environment(folder: Path, *packages: str) -> Path:
    succeed(sys.executable, "-m", "venv", folder)
    succeed(folder / "bin/pip", "install", "--quiet", "--no-compile", *packages)
    return folder / "bin"


@pytest.fixture(scope="module")
def tools(wheel: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """All of the PATH."""
    folder = new_environment(tmp_path_factory.mktemp("wheel") / "an environment", f"{wheel}[arviz]", "cmdstanpy")
    (folder / "make").symlink_to(shutil.which("make") or "")
    return folder


def blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_it_is_a_small_manylinux_wheel(wheel: Path) -> None:
    assert "-py3-none-manylinux_2_" in wheel.name and wheel.stat().st_size < 40e6


@pytest.mark.parametrize("page", ["README.md", "doc/python.md"])
def test_the_examples_run(tools: Path, tmp_path: Path, page: str) -> None:
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = write(tmp_path / "page.py", "\n".join(blocks(page, "python")))
    assert "beta[1]" in succeed(tools / "python", script, cwd=tmp_path, PATH=str(tools))


def test_the_commands_of_the_readme_run(tools: Path, tmp_path: Path) -> None:
    shutil.copy(ROOT / "examples/dose_response.stan", tmp_path / "model.stan")
    shutil.copy(ROOT / "examples/dose_response.json", tmp_path / "data.json")
    (commands,) = (block for block in blocks("README.md", "sh") if block.startswith("stanfuse "))
    assert "r_hat" in succeed("/bin/sh", "-ec", commands, cwd=tmp_path, PATH=str(tools), HOME=str(tmp_path))


def test_nothing_loads_the_systems_tbb(tools: Path, folder: Path) -> None:
    succeed(tools / "stanfuse", "build", write(folder / "coin.stan", COIN))
    succeed(tools / "stanfuse", "build", folder / "coin.stan", "--shared")
    (tree,) = tools.parent.glob("lib/*/site-packages/stanfuse/_tree")
    for file in (folder / "coin", folder / "coin_model.so", tree / "bin/stanfuse", tree / "lib/stanfuse/embedded.so"):
        needed = dict(re.findall(r"(\S+?)\.so\S* => (.*) \(", succeed("ldd", file)))
        assert all(path.startswith(str(tree)) for name, path in needed.items() if "tbb" in name)
        assert {name for name in needed if "tbb" not in name} <= {"libc", "libm", "libstdc++", "libgcc_s"}


def test_it_runs_without_opencl_and_finds_a_device_that_is_there(tools: Path, tmp_path: Path) -> None:
    example = ROOT / "examples/dose_response"
    fit = f"import stanfuse; print(stanfuse.Model('{example}.stan', '{example}.json').optimize(seed=1, device=%r))"
    assert "log_ed50" in succeed(tools / "python", "-c", fit % "auto", OCL_ICD_VENDORS=str(tmp_path))
    assert "log_ed50" in succeed(tools / "python", "-c", fit % "opencl")


def test_pip_builds_it_from_a_clone(tmp_path: Path) -> None:
    """Of the last commit."""
    tools = new_environment(tmp_path / "environment", f"git+{ROOT.as_uri()}")
    code = "import stanfuse; print(stanfuse.Model(code='parameters { real a; } model { a ~ normal(3, 1); }')"
    assert succeed(tools / "python", "-c", code + ".log_density([1]))") == "-2.0\n"
