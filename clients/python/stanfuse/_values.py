"""Turns Python's values into the arrays of Stan's variables, and back.

A tuple is one array for each part, named `t.1`, `t.2`. In an array of tuples, each has the array's dimensions first.
The library checks shapes, integers and bounds.
"""

import numbers
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from ._errors import StanError
from ._library import Arrays


class Type(TypedDict):
    spelling: str
    rank: int
    integer: bool
    complex: bool
    parts: list["Type"]


def _reason_against(x: NDArray[Any]) -> str | None:
    if x.dtype.kind in "mM":
        return f"holds dates or times ({x.dtype})"
    if x.dtype.kind == "V":
        return "is a table with named columns"
    for place, item in np.ndenumerate(x):
        if not isinstance(item, numbers.Real | np.bool_):
            shown = item.item() if isinstance(item, np.generic) else item
            where = f" at {[i + 1 for i in place]}" if place else ""
            return f"holds {'the text ' if isinstance(item, str | bytes) else ''}{shown!r:.60}{where}"
    return None


def numbers_of(name: str, value: Any) -> NDArray[Any]:
    """With no copy where the library can read the elements as they are."""
    if np.ma.is_masked(value):
        raise StanError(f"variable '{name}' has masked elements: drop those cases, or fill them")
    try:
        x = np.asarray(value)
    except ValueError:
        raise StanError(f"variable '{name}' has rows of unequal length") from None
    if x.dtype.kind in "biuf" and x.dtype.isnative and x.dtype.char not in "eg":
        return x
    if x.dtype.kind not in "biuf" and (reason := _reason_against(x)):
        raise StanError(f"variable '{name}' {reason}, where numbers were expected")
    try:
        return x.astype(np.float64)
    except OverflowError:
        raise StanError(f"variable '{name}' holds an integer that is too large for a real") from None


def _pairs_of(name: str, value: Any, rank: int | None = None) -> NDArray[Any]:
    """Complex numbers get a last dimension for their two parts, and so do reals with `rank` dimensions."""
    try:
        is_complex = np.iscomplexobj(value)
    except ValueError:
        is_complex = False
    x = np.asarray(value) if is_complex else numbers_of(name, value)
    return numbers_of(name, np.stack([x.real, x.imag], -1)) if is_complex or x.ndim == rank else x


def _part_of(name: str, value: Any, depth: int, number: int, count: int) -> Any:
    """Takes one part of each tuple that lies `depth` lists deep."""
    if not isinstance(value, tuple | list | np.ndarray) or getattr(value, "ndim", 1) == 0:
        raise StanError(f"variable '{name}' must hold {'lists of ' * depth}tuples, not {value!r:.60}")
    if depth > 0:
        return [_part_of(name, item, depth - 1, number, count) for item in value]
    if len(value) != count:
        raise StanError(f"variable '{name}' must hold tuples of {count} parts, not of {len(value)}")
    return value[number]


def leaves(name: str, of: Type, value: Any, depth: int = 0) -> Iterator[tuple[str, NDArray[Any]]]:
    if not of["parts"]:
        yield name, _pairs_of(name, value, depth + of["rank"]) if of["complex"] else numbers_of(name, value)
    for i, part in enumerate(of["parts"]):
        taken = _part_of(name, value, depth + of["rank"], i, len(of["parts"]))
        yield from leaves(f"{name}.{i + 1}", part, taken, depth + of["rank"])


def arrays_of(given: Mapping[str, Any], declared: Mapping[str, Type]) -> dict[str, NDArray[Any]]:
    """What the program does not declare may hold anything."""
    if not hasattr(given, "keys"):
        raise TypeError(f"expected a mapping from names to values, or a path, not {type(given).__name__}")
    arrays: dict[str, NDArray[Any]] = {}
    for name, of in declared.items():
        if name in given:
            arrays.update(leaves(name, of, given[name]))
        elif of["parts"]:
            # As draws give them.
            arrays.update({leaf: _pairs_of(leaf, given[leaf]) for leaf, _, _ in leaf_types(name, of) if leaf in given})
    return arrays


def assembled(of: Type, arrays: Iterator[NDArray[Any]]) -> Any:
    """The inverse of `leaves`. Scalars become Python's own."""

    def gathered(of: Type) -> Any:
        if of["parts"]:
            return tuple(gathered(part) for part in of["parts"])
        x = next(arrays)
        return x.astype(np.int64) if of["integer"] else x

    def entry(x: Any, i: int) -> Any:
        return tuple(entry(part, i) for part in x) if isinstance(x, tuple) else x[i]

    def length(x: Any) -> int:
        return length(x[0]) if isinstance(x, tuple) else len(x)

    def nested(of: Type, x: Any, depth: int) -> Any:
        if not of["parts"]:
            return x.item() if x.ndim == 0 else x
        if depth > 0:
            return [nested(of, entry(x, i), depth - 1) for i in range(length(x))]
        return tuple(nested(part, each, part["rank"]) for part, each in zip(of["parts"], x, strict=True))

    return nested(of, gathered(of), of["rank"])


def leaf_types(name: str, of: Type, depth: int = 0) -> Iterator[tuple[str, int, bool]]:
    """The name and rank of each array, and whether it holds integers."""
    if not of["parts"]:
        yield name, depth + of["rank"], of["integer"]
    for i, part in enumerate(of["parts"]):
        yield from leaf_types(f"{name}.{i + 1}", part, depth + of["rank"])


def complex_leaves(name: str, of: Type) -> Iterator[str]:
    if of["complex"]:
        yield name
    for i, part in enumerate(of["parts"]):
        yield from complex_leaves(f"{name}.{i + 1}", part)


def write_arrays(path: Path, arrays: Arrays) -> Path:
    """As `numpy.savez`, which keeps some names for itself."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, x in arrays.items():
            # With no date, equal data give equal files, which a resumed run needs.
            with archive.open(zipfile.ZipInfo(name + ".npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, x)
    return path
