"""The draws of a run, which stay in its folder until they are asked for."""

import io
import json
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from ._chains import chains_in
from ._command import StrPath, option_words, run
from ._errors import StanWarning
from ._loo import Loo, loo_of
from ._program import Given, Program, as_file
from ._values import numbers_of

if TYPE_CHECKING:
    import arviz
    import pandas

_SAMPLE_STATS = {
    "lp__": ("lp", np.float64),
    "accept_stat__": ("acceptance_rate", np.float64),
    "stepsize__": ("step_size", np.float64),
    "treedepth__": ("tree_depth", np.int64),
    "n_leapfrog__": ("n_steps", np.int64),
    "divergent__": ("diverging", np.bool_),
    "energy__": ("energy", np.float64),
}


def _table(text: str) -> "pandas.DataFrame":
    import pandas

    return pandas.read_csv(io.StringIO(text), converters={"variable": str}).set_index("variable")


class Fit(Mapping[str, NDArray[Any]]):
    """Maps each variable, and each of the sampler's columns such as `lp__`, to chains x draws x its shape.

    `Fit(folder)` opens a run of `stanfuse sample`, or one that `Model.sample(output=...)` kept.
    """

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()
        self._chains = chains_in(self.folder)
        self._places = self._chains[0].places
        self._read: dict[str, NDArray[Any]] = {}
        self._program: Program | None = None
        # Its folder may hold this one.
        self._source: Fit | None = None

    def __fspath__(self) -> str:
        return str(self.folder)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> NDArray[Any]:
        self._load([name])
        return self._read[name]

    def __repr__(self) -> str:
        names = ", ".join(name for name in self if not name.endswith("__"))
        return f"<stanfuse.Fit: {len(self._chains)} chains of {names}>"

    def _load(self, names: list[str]) -> None:
        """In one pass over the files. Chains of unequal length are cut to the shortest."""
        for name in names:
            if name not in self:
                raise KeyError(f"the run has no variable '{name}'; it has {', '.join(self)}")
        if not (names := [name for name in dict.fromkeys(names) if name not in self._read]):
            return
        tables = [chain.read(names) for chain in self._chains]
        for name in reversed(names):
            chains = [table.pop() for table in tables]
            length = min(map(len, chains))
            values = np.stack([draws[:length] for draws in chains])
            self._read[name] = self._program.typed(name, values) if self._program else values
            self._read[name].flags.writeable = False

    def summary(self, *variables: str) -> "pandas.DataFrame":
        """The table of `stanfuse summary`, for these variables or else for all."""
        table, _ = run("summary", self.folder, "--csv", *(f"--variable={name}" for name in variables))
        return _table(table)

    def _later(self, command: str, data: Given | None, options: dict[str, Any]) -> Any:
        if isinstance(data, str | os.PathLike):
            options["data"] = data
        elif data is not None and self._program and "program" not in options:
            options["data"] = as_file(self._program.values(data, "data"), self.folder)
        elif data is not None:
            options["data"] = as_file({name: numbers_of(name, data[name]) for name in data}, self.folder)
        printed, notes = run(command, self.folder, "--json", *option_words(options))
        sys.stderr.write(notes)
        # What the program prints comes first.
        start = printed.rindex('{\n  "format": "stanfuse-')
        sys.stdout.write(printed[:start])
        return json.loads(printed[start:])

    def loo(self, *, data: Given | None = None, **options: Any) -> Loo:
        """Leave-one-out cross-validation, for which no `log_lik` is stored. Takes the options of `stanfuse loo`."""
        result = loo_of(self._later("loo", data, options)["runs"][0])
        if high := np.count_nonzero(result.pareto_k > result.pareto_k_limit):
            advice = f"Pareto k is above {result.pareto_k_limit:.2f} in {high} rows, so elpd is not reliable."
            warnings.warn(advice, StanWarning, stacklevel=2)
        return result

    @overload
    def generate(self, data: Given | None = None, *, summary: Literal[False] = False, **options: Any) -> "Fit": ...
    @overload
    def generate(self, data: Given | None = None, *, summary: Literal[True], **options: Any) -> "pandas.DataFrame": ...

    def generate(self, data: Given | None = None, *, summary: bool = False, **options: Any) -> "Fit | pandas.DataFrame":
        """The generated quantities of each draw, or their summary alone, on the run's data or on a whole new set.

        Takes the options of `stanfuse generate`.
        """
        made = self._later("generate", data, {"format": "arrow"} | options | {"summary": summary})
        if summary:
            return _table(Path(made["files"][0]).read_text())
        fit = Fit(made["folder"])
        fit._program, fit._source = None if "program" in options else self._program, self
        return fit

    def to_arviz(self, *, log_likelihood: str = "log_lik", **options: Any) -> "arviz.InferenceData":
        """`options`, such as `coords` and `dims`, go to `arviz.from_dict`."""
        import arviz

        self._load(list(self))
        return arviz.from_dict(
            posterior={name: self[name] for name in self if not name.endswith("__") and name != log_likelihood},
            sample_stats={new: self[name].astype(kind) for name, (new, kind) in _SAMPLE_STATS.items() if name in self},
            log_likelihood={log_likelihood: self[log_likelihood]} if log_likelihood in self else None,
            **options,
        )
