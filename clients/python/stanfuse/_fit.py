"""The draws of a run, which stay in its folder until they are asked for."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._chains import chains_in
from ._columns import places_of
from ._command import StrPath, run
from ._program import Program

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


class Fit(Mapping[str, NDArray[Any]]):
    """Maps each variable, and each of the sampler's columns such as `lp__`, to chains x draws x its shape.

    `Fit(folder)` opens a run of `stanfuse sample`, or one that `Model.sample(output=...)` kept.
    """

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()
        self._chains = chains_in(self.folder)
        self._places = places_of(self._chains[0].columns)
        self._read: dict[str, NDArray[Any]] = {}
        self._program: Program | None = None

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
        numbers = np.concatenate([self._places[name].ravel() for name in names]).tolist()
        tables = [chain.read(numbers) for chain in self._chains]
        length, first = min(map(len, tables)), 0
        for name in names:
            place = self._places[name]
            values = np.stack([table[:length, first : first + place.size] for table in tables])
            values = values.reshape(len(tables), length, *place.shape)
            self._read[name] = self._program.typed(name, values) if self._program else values
            self._read[name].flags.writeable = False
            first += place.size

    def summary(self, *variables: str) -> "pandas.DataFrame":
        """The table of `stanfuse summary`, for these variables or else for all."""
        import pandas

        table, _ = run("summary", self.folder, "--csv", *(f"--variable={name}" for name in variables))
        return pandas.read_csv(io.StringIO(table), converters={"variable": str}).set_index("variable")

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
