"""Finds the variables among the columns of a draw, which are named as in Stan CSV."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

_INDEX = re.compile(r"\.(\d+)")


def places_of(columns: Iterable[str]) -> dict[str, NDArray[np.intp]]:
    """For each variable or part of a tuple, an array of its shape that holds the numbers of its columns."""
    found: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for number, column in enumerate(columns):
        name = _INDEX.sub("", column).replace(":", ".") if ":" in column else column.partition(".")[0]
        found[name].append((number, column))
    places = {}
    for name, members in found.items():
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
