"""The functions of a program, as Python's."""

from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from ._library import Arrays, Handle, Receiver, Values, call
from ._values import Type, arrays_of, assembled, leaf_types


class Signature(TypedDict):
    name: str
    result: Type
    arguments: dict[str, Type]


def _spelling(signature: Signature) -> str:
    arguments = ", ".join(f"{of['spelling']} {name}" for name, of in signature["arguments"].items())
    return f"{signature['result']['spelling']} {signature['name']}({arguments})"


def _bound(signature: Signature, values: tuple[Any, ...], named: dict[str, Any]) -> Arrays:
    names = list(signature["arguments"])
    if len(values) > len(names) or set(named) != set(names[len(values) :]):
        raise TypeError(f"the arguments do not fit {_spelling(signature)}")
    return arrays_of(dict(zip(names, values, strict=False)) | named, signature["arguments"])


def _promotions(signature: Signature, arrays: Arrays) -> int | None:
    """How many integers must become reals; None if Stan would not take this overload."""
    count = 0
    for name, of in signature["arguments"].items():
        for leaf, rank, integer in leaf_types(name, of):
            is_whole = arrays[leaf].dtype.kind != "f"
            if arrays[leaf].ndim != rank or (integer and not is_whole):
                return None
            count += is_whole and not integer
    return count


class Function:
    """One name, with its overloads. An `_rng` takes its numbers from the model's generator."""

    def __init__(self, program: Handle, overloads: dict[int, Signature], seed: Callable[[], int]) -> None:
        self._program, self._overloads, self._seed = program, overloads, seed
        self.__doc__ = "\n".join(map(_spelling, overloads.values()))

    def __repr__(self) -> str:
        return f"<Stan function {self.__doc__}>"

    def _chosen(self, values: tuple[Any, ...], named: dict[str, Any]) -> tuple[int, Arrays]:
        if len(self._overloads) == 1:
            ((number, signature),) = self._overloads.items()
            return number, _bound(signature, values, named)
        fits = []
        for number, signature in self._overloads.items():
            try:
                arrays = _bound(signature, values, named)
            except (TypeError, ValueError):
                continue
            if (count := _promotions(signature, arrays)) is not None:
                fits.append((count, number, arrays))
        best = [(number, arrays) for count, number, arrays in fits if count == min(fit[0] for fit in fits)]
        if len(best) != 1:
            raise TypeError(f"the arguments fit {'several' if best else 'none'} of:\n{self.__doc__}")
        return best[0]

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        number, arrays = self._chosen(values, named)
        signature = self._overloads[number]
        results: list[NDArray[np.float64]] = []

        def receive(_: object, rank: int, dims: Any, first: Any) -> None:
            shape = tuple(dims[:rank])
            results.append(np.ctypeslib.as_array(first, shape).copy() if all(shape) and rank else np.empty(shape))
            if rank == 0:
                results[-1][()] = first[0]

        seed = self._seed() if signature["name"].endswith("_rng") else 0
        given = Values(arrays, f"the call of {signature['name']}")
        call("program_call", self._program, number, given, seed, Receiver(receive), None)
        return None if signature["result"]["spelling"] == "void" else assembled(signature["result"], iter(results))


class Functions:
    """Has an attribute for each function that does not add to the target."""

    def __init__(self, program: Handle, signatures: list[Signature], seed: Callable[[], int]) -> None:
        for name in dict.fromkeys(signature["name"] for signature in signatures):
            overloads = {i: signature for i, signature in enumerate(signatures) if signature["name"] == name}
            setattr(self, name, Function(program, overloads, seed))

    def __getattr__(self, name: str) -> Function:
        known = ", ".join(vars(self)) or "none"
        raise AttributeError(f"the program has no function '{name}' that can be called; it has {known}")
