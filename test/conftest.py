"""Fixtures of the suites in Python: the command under test, and a CmdStan folder that it wrote."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from common.commands import AWKWARD_NAME, succeed


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--stanfuse", default="build/bin/stanfuse", help="the command to test")


@pytest.fixture(scope="session", autouse=True)
def python() -> tuple[str, ...]:
    """The words that start another Python. It alone gets what this one preloads: a sanitizer crashes the linker."""
    return ("env", f"LD_PRELOAD={os.environ.pop('LD_PRELOAD', '')}", sys.executable)


@pytest.fixture(scope="session")
def stanfuse(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """The command, with a cache that starts empty."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STANFUSE_CACHE_DIR", str(tmp_path_factory.mktemp("cache") / AWKWARD_NAME))
        # A user's client does not run under make.
        for name in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS"):
            patch.delenv(name, raising=False)
        command = Path(request.config.getoption("--stanfuse")).resolve()
        patch.chdir(tmp_path_factory.mktemp("work"))
        yield command


@pytest.fixture(scope="session")
def home(stanfuse: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("home") / AWKWARD_NAME
    succeed(stanfuse, "cmdstan-home", folder)
    os.environ["CMDSTAN"] = os.environ["BRIDGESTAN"] = str(folder)
    return folder


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    (tmp_path / AWKWARD_NAME).mkdir()
    return tmp_path / AWKWARD_NAME
