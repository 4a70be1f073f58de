"""Calls the C interface of tools/embedded/embedded.hpp."""

import ctypes
import functools
import os
import sys
from collections.abc import Callable, Mapping
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_ssize_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ._errors import StanError

TREE = Path(__file__).parent / "_tree"

Arrays = Mapping[str, NDArray[Any]]
Receiver = ctypes.CFUNCTYPE(None, c_void_p, c_size_t, POINTER(c_size_t), POINTER(c_double))


class _Array(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("type", c_char_p),
        ("first", c_void_p),
        ("rank", c_size_t),
        ("dims", POINTER(c_size_t)),
        ("strides", POINTER(c_ssize_t)),
    ]


class Values(ctypes.Structure):
    """A data file, or arrays that are lent for as long as this lives."""

    _fields_ = [
        ("file", c_char_p),
        ("json", c_char_p),
        ("origin", c_char_p),
        ("arrays", POINTER(_Array)),
        ("count", c_size_t),
    ]

    def __init__(self, source: Path | Arrays, origin: str) -> None:
        self._source = source
        if isinstance(source, Path):
            super().__init__(file=os.fsencode(source))
            return
        arrays = (_Array * len(source))()
        for slot, (name, x) in zip(arrays, source.items(), strict=True):
            slot.name, slot.type, slot.first, slot.rank = name.encode(), x.dtype.str[1:].encode(), x.ctypes.data, x.ndim
            slot.dims, slot.strides = (c_size_t * x.ndim)(*x.shape), (c_ssize_t * x.ndim)(*x.strides)
        super().__init__(origin=origin.encode(), arrays=arrays, count=len(source))


_ERROR = POINTER(c_void_p)
_VALUES = POINTER(Values)
# The result's type, then the arguments'.
_SIGNATURES: dict[str, list[Any]] = {
    "free": [None, c_void_p],
    "take_prints": [c_void_p],
    "program_read": [c_void_p, POINTER(c_char_p), c_size_t, _ERROR],
    "program_free": [None, c_void_p],
    "program_describe": [c_void_p, c_void_p, _ERROR],
    "program_call": [c_int, c_void_p, c_size_t, _VALUES, c_uint64, Receiver, c_void_p, _ERROR],
    "model_make": [c_void_p, c_void_p, _VALUES, c_uint64, _ERROR],
    "model_free": [None, c_void_p],
    "dimension": [c_size_t, c_void_p],
    "unconstrained_names": [c_void_p, c_void_p, _ERROR],
    "column_names": [c_void_p, c_void_p, c_bool, c_bool, _ERROR],
    "log_density": [c_int, c_void_p, c_void_p, c_bool, c_bool, POINTER(c_double), c_void_p, _ERROR],
    "constrain": [c_int, c_void_p, c_void_p, c_bool, c_bool, c_uint64, c_void_p, c_size_t, _ERROR],
    "unconstrain": [c_int, c_void_p, _VALUES, c_void_p, _ERROR],
}


@functools.cache
def function(name: str) -> Callable[..., Any]:
    found = ctypes.CDLL(str(TREE / "lib/stanfuse/embedded.so"))["stanfuse_" + name]
    found.restype, *found.argtypes = _SIGNATURES[name]
    return found


def taken_text(address: int) -> str:
    """Frees the library's copy."""
    text = ctypes.string_at(address).decode(errors="surrogateescape")
    function("free")(address)
    return text


def call(name: str, *arguments: object) -> Any:
    """For the functions that may print and fail."""
    error = c_void_p()
    result = function(name)(*arguments, error)
    if printed := function("take_prints")():
        sys.stdout.write(taken_text(printed).encode(errors="replace").decode())
    if error.value:
        raise StanError(taken_text(error.value))
    return result


class Handle:
    """Owns a program or a model of the library."""

    def __init__(self, address: int, kind: str) -> None:
        self._as_parameter_ = c_void_p(address)
        self._free = function(kind + "_free")

    def __del__(self) -> None:
        self._free(self)
