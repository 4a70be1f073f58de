"""Reads variables from the file of one chain, without the warm-up, and without a last draw that was cut short."""

import contextlib
import itertools
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from ._columns import as_complex, complex_among, places_of
from ._errors import StanError

_ARROW_VERSION = b"1"
_ARROW_MAGIC_BYTES = 8


def _saved_warmup(comments: Iterable[str]) -> int:
    found = (re.match(r"#?\s*(\w+) = (\S*)", line) for line in comments)
    settings = {setting[1]: setting[2] for setting in found if setting}
    if settings.get("save_warmup") not in ("1", "true") or settings.get("algorithm") == "fixed_param":
        return 0
    return -(-int(settings["num_warmup"]) // int(settings["thin"]))


class CsvChain:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._at_first_row() as (_, comments, header):
            self._skipped = _saved_warmup(comments)
            columns = header.strip().split(",")
        self.places, self._complex = places_of(columns), complex_among(columns)

    @contextlib.contextmanager
    def _at_first_row(self) -> Iterator[tuple[TextIO, list[str], str]]:
        with self.path.open(encoding="utf-8", errors="replace") as file:
            comments = []
            while (line := file.readline()).startswith("#"):
                comments.append(line)
            if not line:
                raise StanError(f"'{self.path}' holds no draws")
            yield file, comments, line

    def read(self, names: list[str]) -> list[NDArray[Any]]:
        """Each as draws x its shape, in one pass."""
        places = [self.places[name] for name in names]
        numbers = np.concatenate([place.ravel() for place in places]).tolist()
        with self._at_first_row() as (file, _, _), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "loadtxt: input contained no data")
            rows = (line for line in file if line.endswith("\n") and not line.startswith("#"))
            table = np.loadtxt(itertools.islice(rows, self._skipped, None), delimiter=",", usecols=numbers)
        parts = np.split(
            table.reshape(-1, len(numbers)), np.cumsum([place.size for place in places[:-1]], dtype=int), 1
        )
        found = [part.reshape(-1, *place.shape) for part, place in zip(parts, places, strict=True)]
        return [as_complex(x) if name in self._complex else x for name, x in zip(names, found, strict=True)]


class ArrowChain:
    """An array of tuples has a field for each part of each entry; any other variable has one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._schema = self._stream().schema
        version = (self._schema.metadata or {}).get(b"stanfuse:version", b"none")
        if version != _ARROW_VERSION:
            raise StanError(f"'{path}' has version {version.decode()}, and this package reads {int(_ARROW_VERSION)}")
        self._skipped = _saved_warmup(self._schema.metadata[b"stanfuse:comments"].decode(errors="replace").splitlines())
        self.places, self._complex = places_of(self._schema.names), complex_among(self._schema.names)

    def _stream(self) -> Any:
        """The file of a chain that was stopped has no footer, and only opens as a stream."""
        import pyarrow

        try:
            return pyarrow.ipc.open_stream(pyarrow.memory_map(str(self.path)).read_buffer()[_ARROW_MAGIC_BYTES:])
        except pyarrow.ArrowInvalid as cause:
            raise StanError(f"'{self.path}' holds no draws: {cause}") from None

    def _field(self, batches: list[Any], number: int) -> NDArray[np.float64]:
        shape = json.loads((self._schema.field(number).metadata or {}).get(b"stanfuse:shape", "[]"))
        pieces = [(batch.column(number).values if shape else batch.column(number)).to_numpy() for batch in batches]
        return np.concatenate([np.empty(0), *pieces]).reshape(-1, *shape)[self._skipped :]

    def read(self, names: list[str]) -> list[NDArray[Any]]:
        batches = []
        try:
            for batch in self._stream():
                batches.append(batch)
        except (OSError, ValueError) as cause:
            if not re.search("Expected to (be able to )?read|Corrupted message, only", str(cause)):
                raise StanError(f"'{self.path}' is damaged: {cause}") from None
        found = []
        for place in (self.places[name] for name in names):
            fields = [self._field(batches, number) for number in place.ravel().tolist()]
            whole = np.stack(fields, 1) if place.ndim else fields[0]
            found.append(whole.reshape(len(whole), *place.shape, *fields[0].shape[1:]))
        return [as_complex(x) if name in self._complex else x for name, x in zip(names, found, strict=True)]


def chains_in(folder: Path) -> list[CsvChain | ArrowChain]:
    names = (re.fullmatch(r"chain_(\d+)\.(csv|arrow)", path.name) for path in folder.glob("chain_*"))
    files = [folder / name[0] for name in sorted(filter(None, names), key=lambda name: int(name[1]))]
    if not files:
        raise StanError(f"'{folder}' is not the folder of a run: it has no chain_1.csv or chain_1.arrow")
    return [CsvChain(path) if path.suffix == ".csv" else ArrowChain(path) for path in files]
