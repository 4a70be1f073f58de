"""A checked Stan program, and the files through which the command sees it and its data."""

import ctypes
import hashlib
import json
import os
import tempfile
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._columns import as_complex
from ._command import StrPath
from ._errors import StanError, StanWarning
from ._functions import Signature
from ._library import Arrays, Handle, call, taken_text
from ._values import Type, arrays_of, complex_leaves, leaf_types, write_arrays

Given = Mapping[str, Any] | StrPath


class Program:
    def __init__(self, path: StrPath | None, code: str | None, include_paths: Sequence[StrPath]) -> None:
        if (path is None) == (code is None):
            raise TypeError("give either the path of a program or its `code`")
        if isinstance(include_paths, str | os.PathLike):
            include_paths = [include_paths]
        self.path = self.scratch / "model.stan" if path is None else Path(path).absolute()
        if code is not None:
            self.path.write_text(code, encoding="utf-8")
        self._include_paths = [Path(folder).absolute() for folder in include_paths]
        paths = [os.fsencode(each) for each in (self.path, *self._include_paths)]
        self.handle = Handle(call("program_read", (ctypes.c_char_p * len(paths))(*paths), len(paths)), "program")
        description = json.loads(taken_text(call("program_describe", self.handle)))
        self.blocks: dict[str, dict[str, Type]] = description["variables"]
        self.signatures: list[Signature] = description["functions"]
        self._texts = {Path(file): Path(file).read_bytes() for file in description["files"]}
        self._integers = {
            leaf
            for block in self.blocks.values()
            for name, of in block.items()
            for leaf, _, integer in leaf_types(name, of)
            if integer
        }
        self._complex = {
            leaf for block in self.blocks.values() for name, of in block.items() for leaf in complex_leaves(name, of)
        }
        for warning in description["warnings"]:
            warnings.warn(warning.removeprefix("Warning").lstrip(": "), StanWarning, stacklevel=3)

    @cached_property
    def scratch(self) -> Path:
        """A folder that lasts as long as this object."""
        self._scratch = tempfile.TemporaryDirectory(prefix="stanfuse-", ignore_cleanup_errors=True)
        return Path(self._scratch.name)

    def words(self) -> list[str]:
        """What names it to the command, which reads it again."""
        for file, text in self._texts.items():
            if not file.is_file() or file.read_bytes() != text:
                raise StanError(f"'{file}' has changed since this Model was made; make a new one")
        return [str(self.path), *(f"--include-path={folder}" for folder in self._include_paths)]

    def values(self, given: Given, block: str) -> Path | Arrays:
        if isinstance(given, str | os.PathLike):
            return Path(given).absolute()
        return arrays_of(given, self.blocks[block])

    def typed(self, name: str, values: NDArray[Any]) -> NDArray[Any]:
        """Integers stay reals where a rejected draw has left NaN among them."""
        if name in self._complex and not np.iscomplexobj(values):
            return as_complex(values)
        return values.astype(np.int64) if name in self._integers and np.isfinite(values).all() else values


def as_file(values: Path | Arrays, folder: Path) -> Path:
    """Arrays get a name that follows their content, so that runs on the same data share one file."""
    if isinstance(values, Path):
        return values
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as private:
        written = write_arrays(Path(private, "values.npz"), values)
        with zipfile.ZipFile(written) as archive:
            content = [(member.filename, member.file_size, member.CRC) for member in archive.infolist()]
        return written.replace(folder / f"values-{hashlib.sha256(repr(content).encode()).hexdigest()[:16]}.npz")
