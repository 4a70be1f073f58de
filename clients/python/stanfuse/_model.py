"""A program with its data. Densities and functions run in this process, and the command does the fitting."""

import ctypes
import numbers
import os
import re
import shutil
import sys
import warnings
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._chains import CsvChain
from ._columns import places_of
from ._command import StrPath, option_words, run
from ._errors import StanError, StanWarning
from ._fit import Fit
from ._functions import Functions
from ._library import Handle, Values, call, function, taken_text
from ._program import Given, Program, as_file
from ._values import numbers_of

_MOST_BYTES_COPIED = 16 << 20
_SAMPLED = re.compile(
    r"(.*)^Sampled in \S+ s\. The draws are in (.*?)\n\n.*^\d+ chains? of \d+ draws\.\n(.*)", re.DOTALL | re.MULTILINE
)
_REMARK = re.compile(r"^The warm-up chose .*\n", re.MULTILINE)
_OPTIMIZED = re.compile(r"(.*)^The mode is in (.*?mode\.csv)\n", re.DOTALL | re.MULTILINE)


def _names(address: int) -> list[str]:
    return [name for name in taken_text(address).split(",") if name]


class Model:
    """Checks a program and its data, and runs the transformed data block.

    `data` is a mapping from names to numbers, lists, NumPy arrays or pandas objects, or the path of a data file.
    Arrays over 16 MB are read again for a fit, and must stay as they are. `seed` serves the random numbers of this
    process: those of the transformed data, of `constrain` and of `functions`.
    """

    def __init__(
        self,
        program: StrPath | None = None,
        data: Given | None = None,
        *,
        code: str | None = None,
        include_paths: Sequence[StrPath] = (),
        seed: int | None = None,
    ) -> None:
        self._program = Program(program, code, include_paths)
        values = self._program.values({} if data is None else data, "data")
        if not isinstance(values, Path):
            values = {name: x.copy("K") if x.nbytes <= _MOST_BYTES_COPIED else x for name, x in values.items()}
        self._data = values
        self._data_files: dict[Path, Path] = {}
        self._layouts: dict[bool, dict[str, NDArray[np.intp]]] = {}
        self._lacks_data = data is None and bool(self._program.blocks["data"])
        random = np.random.default_rng(seed)
        self._new_seed: Callable[[], int] = lambda: int(random.integers(1 << 32))
        self._seed = self._new_seed() if seed is None else seed
        self.functions = Functions(self._program.handle, self._program.signatures, self._new_seed)
        if not self._lacks_data:
            _ = self._handle

    @cached_property
    def _handle(self) -> Handle:
        return Handle(call("model_make", self._program.handle, Values(self._data, "the data"), self._seed), "model")

    def __repr__(self) -> str:
        return f"<stanfuse.Model of '{self._program.path}'>"

    @cached_property
    def dimension(self) -> int:
        """The number of unconstrained parameters."""
        return int(function("dimension")(self._handle))

    def unconstrained_names(self) -> list[str]:
        return _names(call("unconstrained_names", self._handle))

    def _point(self, point: ArrayLike) -> NDArray[np.float64]:
        x = np.asarray(numbers_of("point", point), np.float64, order="C")
        if x.shape != (self.dimension,):
            raise StanError(f"the point has shape {x.shape}, but the model has {self.dimension} unconstrained values")
        return x

    def log_density(self, point: ArrayLike, *, propto: bool = True, jacobian: bool = True) -> float:
        """At an unconstrained point. `propto` drops constants, and `jacobian` adds the transforms' adjustments."""
        x, density = self._point(point), ctypes.c_double()
        call("log_density", self._handle, x.ctypes.data, propto, jacobian, density, None)
        return density.value

    def log_density_gradient(
        self, point: ArrayLike, *, propto: bool = True, jacobian: bool = True
    ) -> tuple[float, NDArray[np.float64]]:
        x, density, gradient = self._point(point), ctypes.c_double(), np.empty(self.dimension)
        call("log_density", self._handle, x.ctypes.data, propto, jacobian, density, gradient.ctypes.data)
        return density.value, gradient

    def _plain(self, name: str, values: ArrayLike) -> Any:
        x = self._program.typed(name, np.asarray(values))
        return x.item() if x.ndim == 0 else x

    def constrain(self, point: ArrayLike, *, generated: bool = False) -> dict[str, Any]:
        """The parameters and transformed parameters at an unconstrained point, and perhaps generated quantities."""
        if generated not in self._layouts:
            self._layouts[generated] = places_of(_names(call("column_names", self._handle, True, generated)))
        places = self._layouts[generated]
        x, row = self._point(point), np.empty(sum(place.size for place in places.values()))
        seed = self._new_seed() if generated else 0
        call("constrain", self._handle, x.ctypes.data, True, generated, seed, row.ctypes.data, row.size)
        return {name: self._plain(name, row[place]) for name, place in places.items()}

    def unconstrain(self, values: Given) -> NDArray[np.float64]:
        point = np.empty(self.dimension)
        given = Values(self._program.values(values, "parameters"), "the values")
        call("unconstrain", self._handle, given, point.ctypes.data)
        return point

    def _data_words(self, folder: Path) -> list[str]:
        if folder not in self._data_files or not self._data_files[folder].exists():
            self._data_files[folder] = as_file(self._data, folder)
        return [f"--data={self._data_files[folder]}"]

    def _run(self, command: str, options: dict[str, Any], progress: bool | None, outcome: re.Pattern[str]) -> list[str]:
        """Shows what the program printed, and gives the rest of the groups of `outcome`."""
        if "data" in options:
            raise TypeError("a Model has its own data; make another for other data")
        _ = self._handle
        folder = options["output"] = Path(options.get("output") or self._program.scratch).absolute()
        if not isinstance(options.get("init"), str | os.PathLike | numbers.Real | None):
            options["init"] = as_file(self._program.values(options["init"], "parameters"), folder)
        words = [*self._program.words(), *self._data_words(folder), *option_words(options)]
        printed, notes = run(command, *words, progress=progress)
        sys.stderr.write(notes)
        if not (found := outcome.match(printed)):
            raise StanError(f"stanfuse {command} made no run:\n{printed}")
        sys.stdout.write(found[1].removesuffix("\n"))
        return list(found.groups()[1:])

    def sample(self, *, progress: bool | None = None, **options: Any) -> Fit:
        """Takes the options of `stanfuse sample`, with `_` for `-`. `format` is arrow; `init` may be a mapping.

        Without `output`, the draws are removed with the Fit. `progress` is shown by default on a terminal and in a
        notebook. Advice about the run comes as a StanWarning.
        """
        if not options.get("resume"):
            options.setdefault("format", "arrow")
        folder, advice = self._run("sample", options, progress, _SAMPLED)
        fit = Fit(folder)
        fit._program = self._program
        if options["output"] == self._program.scratch and not options.get("resume"):
            weakref.finalize(fit, shutil.rmtree, folder, ignore_errors=True)
        sys.stderr.write("".join(_REMARK.findall(advice)))
        if advice := _REMARK.sub("", advice).replace("No divergences.\n", "").strip():
            warnings.warn(advice, StanWarning, stacklevel=2)
        return fit

    def optimize(self, **options: Any) -> dict[str, Any]:
        """The variables and `lp__` at a mode. Takes the options of `stanfuse optimize`, as `sample` does."""
        (file,) = self._run("optimize", {"sig_figs": 17} | options, False, _OPTIMIZED)
        mode = CsvChain(Path(file))
        names = [name for name in mode.places if name != "converged__"]
        found = {name: self._plain(name, x[-1]) for name, x in zip(names, mode.read(names), strict=True)}
        if not options.get("output"):
            shutil.rmtree(mode.path.parent)
        return found

    def explain(self, **options: Any) -> str:
        """The text of `stanfuse explain`: what each line becomes and, if there is data, what it costs."""
        data = [] if self._lacks_data else self._data_words(self._program.scratch)
        return _Text(run("explain", *self._program.words(), *data, *option_words(options))[0])


class _Text(str):
    """Shows its lines at a prompt."""

    def __repr__(self) -> str:
        return str(self)
