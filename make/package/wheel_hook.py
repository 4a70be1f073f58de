"""Has `make` build the programs of the wheel. pyproject.toml names this file to Hatchling."""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class TreeHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("stanfuse has no editable install: use `make build/package`, and put that on PYTHONPATH")
        build = os.environ.get("STANFUSE_BUILD", "build")
        # The descriptors of an outer make's job server stay open.
        subprocess.run(["make", "wheel-tree", f"BUILD={build}"], cwd=self.root, check=True, close_fds=False, stdout=2)
        build_data["force_include"][str(Path(self.root, build, "wheel/tree"))] = "stanfuse/_tree"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
