"""Inner loops, which Numba compiles once and which run without the interpreter's lock.

A `kernel` is called from Python. Its annotations are its one signature, so nothing is ever compiled
for a new kind of argument. A `formula` is a plain function that kernels may call too. Numba is
imported when the first kernel is used.
"""

import os
import pkgutil
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from striver.core.compiling import Compiler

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

site_folders: list[Path] = []
"""Where compiled code may be kept if the user has no cache folder that can be written."""

_FORMULAS: set[Callable[..., Any]] = set()
_KERNELS: list["Kernel"] = []
_HELPER = f"import sys, {__name__} as it; it._help_compile(*sys.argv[1:])"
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
    _FORMULAS.add(function)
    return function


def load_kernels() -> None:
    """Make the kernels of all imported modules ready, so that no visitor waits for one."""
    _load(_KERNELS)


def _load(kernels: list[Kernel]) -> None:
    with _loading:
        if waiting := [each for each in kernels if each.run == each._load_and_run]:
            from striver.core.compiling import Compiler

            compiler = Compiler(_FORMULAS, site_folders)
            if not compiler.has([each.function for each in waiting]):
                _compile_missing(compiler)
            for each in waiting:
                each.run = compiler.load(each.function)


def _compile_missing(compiler: "Compiler") -> None:
    """All that are known. A second process starts from the other end, and meets this one."""
    missing = [each.function for each in _KERNELS if not compiler.has([each.function])]
    compiler.announce(missing)
    with ExitStack() as stack:
        if len(missing) > 2 and (os.cpu_count() or 1) > 1:
            names = " ".join(f"{each.__module__}:{each.__name__}" for each in reversed(missing))
            command = [sys.executable, "-P", "-c", _HELPER, names, *map(str, site_folders)]
            with suppress(OSError):
                helper = subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
                stack.callback(stack.enter_context(helper).kill)
        for done, each in enumerate(missing):
            if sys.stderr.isatty():
                print(f"{done} of {len(missing)}", end="\r", file=sys.stderr)
            compiler.keep(each)


def _help_compile(names: str, *folders: str) -> None:
    from striver.core.compiling import Compiler

    kernels = list(map(pkgutil.resolve_name, names.split()))
    compiler = Compiler(_FORMULAS, list(map(Path, folders)))
    for each in kernels:
        compiler.keep(each.function)
