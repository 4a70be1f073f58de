"""Finds the variables among the columns of a draw, which are named as in Stan CSV."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

_INDEX = re.compile(r"\.(\d+)")
# An Arrow field holds both parts.
_COMPLEX = re.compile(r"\.(real|imag|complex)$")


def _variable_of(column: str) -> str:
    return _INDEX.sub("", _COMPLEX.sub("", column)).replace(":", ".") if ":" in column else column.partition(".")[0]


def complex_among(columns: Iterable[str]) -> set[str]:
    """The variables whose last dimension holds the real and the imaginary part."""
    return {_variable_of(column) for column in columns if column.endswith((".imag", ".complex"))}


def as_complex(pairs: NDArray[np.float64]) -> NDArray[np.complex128]:
    return np.ascontiguousarray(pairs).view(np.complex128)[..., 0]


def places_of(columns: Iterable[str]) -> dict[str, NDArray[np.intp]]:
    """For each variable or part of a tuple, an array of its shape that holds the numbers of its columns."""
    found: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for number, column in enumerate(columns):
        found[_variable_of(column)].append((number, column))
    places = {}
    for name, members in found.items():
        if members[-1][1].endswith(".imag"):
            real = places_of(column.removesuffix(".real") for _, column in members[::2])[name]
            places[name] = np.array([number for number, _ in members]).reshape(-1, 2)[real]
            continue
        numbers = np.array([number for number, _ in members])
        # The last column's indices are the dimensions.
        shape = [int(i) for i in _INDEX.findall(members[-1][1])]
        if "." not in name:
            places[name] = numbers.reshape(shape, order="F")
            continue
        places[name] = np.empty(shape, np.intp)
        for number, column in members:
            places[name][tuple(int(i) - 1 for i in _INDEX.findall(column))] = number
    return places
