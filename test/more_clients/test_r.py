"""Runs each R script of this folder, with the path of a CmdStan folder in STANFUSE_HOME."""

import os
from pathlib import Path

import pytest

from common.commands import succeed


@pytest.mark.parametrize("script", ["cmdstanr.R", "brms.R", "bridgestan.R", "arrow.R"])
def test_script(stanfuse: Path, tmp_path: Path, script: str) -> None:
    succeed(stanfuse, "cmdstan-home", tmp_path / "the home")
    rscript = os.environ.get("RSCRIPT", "Rscript")
    succeed(rscript, Path(__file__).parent / script, cwd=tmp_path, STANFUSE_HOME=str(tmp_path / "the home"))
