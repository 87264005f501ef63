"""Inner loops, which Numba compiles once and which run without the interpreter's lock.

A `kernel` is called from Python. Its annotations are its one signature, so nothing is ever compiled
for a new kind of argument. A `formula` is a plain function that kernels may call too. Numba is
imported when the first kernel is used.
"""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Array = TypeVar("_Array")

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Int16s = NDArray[np.int16]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
UInt16s = NDArray[np.uint16]
UInt32s = NDArray[np.uint32]
UInt64s = NDArray[np.uint64]
Float32s = NDArray[np.float32]
Float64s = NDArray[np.float64]
"""As a kernel's arguments, these are contiguous, have one dimension, and are only read."""
Table = Annotated[_Array, "two dimensions"]
Out = Annotated[_Array, "written to"]

int64 = cast(Callable[[Any], int], np.int64)
"""Numba's `int` leaves an unsigned number unsigned, and then a difference wraps round."""

FORMULAS: set[Callable[..., Any]] = set()
MAPPED: dict[str, tuple[int, type[np.generic]]] = {}
"""By an array's name: the column of its address in a table, and its type. Its size is next."""
site_folders: list[Path] = []
"""Where compiled code may be kept if the user has no cache folder that can be written."""

_KERNELS: list["Kernel"] = []
_loading = threading.Lock()


class Kernel:
    __slots__ = ("function", "run")

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.run: Callable[..., Any] = self._load_and_run

    def __call__(self, *arguments: Any) -> Any:
        return self.run(*arguments)

    def _load_and_run(self, *arguments: Any) -> Any:
        _load([self])
        return self.run(*arguments)


def kernel(function: _Function) -> _Function:
    """Its arguments are given by position. Indices are not checked, and Numba mistypes `:=`."""
    _KERNELS.append(made := Kernel(function))
    return cast(_Function, made)


def formula(function: _Function) -> _Function:
    FORMULAS.add(function)
    return function


def array_at(address: int, size: int, dtype: type[np.generic]) -> NDArray[Any]:
    """For kernels alone: the array at this address. Python must hold it while they run."""
    raise NotImplementedError


def mapped(table: Table[Int64s], row: int, name: str) -> NDArray[Any]:
    """For kernels alone: the array that a row of a table of addresses has under a literal name.

    So one call reads any number of segments, and takes no argument for each of their arrays.
    """
    raise NotImplementedError


def load_kernels() -> None:
    """Make the kernels of all imported modules ready, so that no visitor waits for one."""
    _load(_KERNELS)


def _load(kernels: list[Kernel]) -> None:
    with _loading:
        if waiting := [each for each in kernels if each.run == each._load_and_run]:
            from striver.core.compiling import load

            functions = [each.function for each in waiting]
            made = load(functions, [each.function for each in _KERNELS])
            for each, compiled in zip(waiting, made, strict=True):
                each.run = compiled
