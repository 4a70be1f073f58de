"""Reads columns from the file of one chain."""

import itertools
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from ._errors import StanError

_SETTING = re.compile(r"#\s*(\w+) = (\S*)")


class CsvChain:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as file:
            self.settings, self.columns = self._heading(file)

    def _opened(self) -> TextIO:
        return self.path.open(encoding="utf-8", errors="replace")

    def _heading(self, file: TextIO) -> tuple[dict[str, str], list[str]]:
        settings: dict[str, str] = {}
        for line in file:
            if not line.startswith("#"):
                return settings, line.strip().split(",")
            if found := _SETTING.match(line):
                settings[found[1]] = found[2]
        raise StanError(f"'{self.path}' holds no draws")

    def read(self, numbers: Sequence[int]) -> NDArray[np.float64]:
        """Draws by columns, without the warm-up, and without a last row that was cut short."""
        with self._opened() as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "loadtxt: input contained no data")
            self._heading(file)
            lines: Iterator[str] = (line for line in file if line.endswith("\n") and not line.startswith("#"))
            if self.settings.get("save_warmup") in ("1", "true") and self.settings.get("algorithm") != "fixed_param":
                saved = -(-int(self.settings["num_warmup"]) // int(self.settings["thin"]))
                lines = itertools.islice(lines, saved, None)
            return np.loadtxt(lines, delimiter=",", usecols=numbers, ndmin=2).reshape(-1, len(numbers))


def chains_in(folder: Path) -> list[CsvChain]:
    files = {
        int(found[1]): path
        for path in folder.glob("chain_*")
        if (found := re.fullmatch(r"chain_(\d+)\.csv", path.name))
    }
    if not files:
        raise StanError(f"'{folder}' is not the folder of a run: it has no chain_1.csv")
    return [CsvChain(files[number]) for number in sorted(files)]
