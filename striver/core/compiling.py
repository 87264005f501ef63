"""Compiles kernels with Numba, and keeps the machine code for later processes."""

import hashlib
import os
import pickle
import pkgutil
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Annotated, Any, Self, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba.extending import lower_builtin, register_jitable, type_callable

from striver.core.kernels import FORMULAS, MAPPED, array_at, mapped, site_folders

Function = Callable[..., Any]

# A division by zero gives infinity, as in NumPy. No fast math: equal documents must score equally.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}

_HELPER = f"import sys, {__name__} as it; it._help_compile(sys.argv[1:])"

_folders: dict[Function, Path] = {}


def load(wanted: Sequence[Function], known: Sequence[Function]) -> list[Function]:
    """The wanted kernels as machine code. If one must be compiled, all that are known are."""
    for each in FORMULAS:
        _register(each)
    folders = list(map(_folder, wanted))
    if None in folders:
        _announce("at each start, until STRIVER_CACHE names a folder that can be written")
    elif not all(map(_is_filled, folders)):
        _announce("once")
        _compile_missing([each for each in known if not _is_filled(_folder(each))])
    return list(map(_compiled, wanted, folders))


def _compile_missing(kernels: Sequence[Function]) -> None:
    """A second process starts from the other end, and they meet in the middle."""
    with ExitStack() as stack:
        if len(kernels) > 2 and (os.cpu_count() or 1) > 1:
            names = (f"{each.__module__}:{each.__name__}" for each in reversed(kernels))
            command = [sys.executable, "-P", "-c", _HELPER, *map(str, site_folders), "--", *names]
            with suppress(OSError):
                quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
                stack.callback(stack.enter_context(subprocess.Popen(command, **quiet)).kill)  # type: ignore[call-overload]
        for done, each in enumerate(kernels):
            if sys.stderr.isatty():
                print(f"{done} of {len(kernels)}", end="\r", file=sys.stderr)
            if not _is_filled(folder := _folder(each)):
                _compiled(each, folder)


def _help_compile(arguments: Sequence[str]) -> None:
    split = arguments.index("--")
    site_folders.extend(map(Path, arguments[:split]))
    kernels = [pkgutil.resolve_name(name).function for name in arguments[split + 1 :]]
    for each in FORMULAS:
        _register(each)
    for each in kernels:
        if not _is_filled(folder := _folder(each)):
            _compiled(each, folder)


@cache
def _announce(how_often: str) -> None:
    print(f"Compiling Striver's inner loops for this machine, {how_often}…", file=sys.stderr)


@cache
def _register(function: Function) -> None:
    register_jitable(forceinline=True, **_OPTIONS)(function)


def _compiled(function: Function, folder: Path | None) -> Function:
    def compile_() -> Function:
        jit = numba.njit(_signature(function), nogil=True, cache=folder is not None, **_OPTIONS)
        compiled: Function = jit(function)
        return compiled

    if folder is None:
        return compile_()
    _folders[function] = folder
    with ExitStack() as stack:
        if not _is_filled(folder):  # Of processes that start together, one compiles.
            from filelock import FileLock

            stack.enter_context(FileLock(folder.with_suffix(".lock")))
        # The setting is Numba's for the whole process, which may have other users of it.
        stack.callback(setattr, numba.config, "CACHE_LOCATOR_CLASSES", _locators())
        numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{CacheLocator.__name__}"
        with suppress(pickle.UnpicklingError, EOFError, OSError):
            return compile_()
        shutil.rmtree(folder, ignore_errors=True)  # It is damaged, or the disk is full.
    return _compiled(function, None)


def _locators() -> str:
    return str(numba.config.CACHE_LOCATOR_CLASSES)


def _is_filled(folder: Path | None) -> bool:
    return folder is not None and any(folder.glob("*.nbc"))


def _cache_roots() -> Iterator[Path]:
    """Never a shared one such as /tmp, since what is kept there is run."""
    for name in ("STRIVER_CACHE", "CACHE_DIRECTORY"):  # The second is systemd's.
        if folder := os.environ.get(name):
            yield Path(folder.partition(":")[0]) / "kernels"
    with suppress(RuntimeError):  # A service's user may have no home.
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "striver/kernels"
    yield from site_folders


def _folder(kernel: Function) -> Path | None:
    """The kernel's own, in the first root that has it or can be written."""
    versions = numba.__version__, sys.version, _signature(kernel), _OPTIONS
    made_from = repr([versions, numba.config.BOUNDSCHECK, *_parts(kernel)])
    name = f"{kernel.__name__}-{hashlib.blake2b(made_from.encode(), digest_size=8).hexdigest()}"
    for root in _cache_roots():
        with suppress(OSError):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _is_filled(root / name) or os.access(root, os.W_OK):
                return root / name
    return None


def _parts(function: Function) -> Iterator[object]:
    """All that its machine code follows from. Numba itself would miss a change in another file."""
    codes = [function.__code__]
    for code in codes:
        codes += (each for each in code.co_consts if isinstance(each, CodeType))
        constants = [each for each in code.co_consts if not isinstance(each, CodeType)]
        yield code.co_code, code.co_names, constants, [MAPPED.get(each) for each in constants]
        for value in map(function.__globals__.get, code.co_names):
            if callable(value) and value in FORMULAS:
                yield from _parts(value)
            elif not (callable(value) or isinstance(value, ModuleType)):
                yield value.tolist() if isinstance(value, np.ndarray) else value


def _signature(kernel: Function) -> tuple[Any, ...]:
    hints = get_type_hints(kernel, include_extras=True)
    return tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")


def _numba_type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    hint, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    scalar = get_args(hint)[-1]  # NumPy 2.5 leaves NDArray's parameter as it is given.
    element = numba.from_dtype(np.dtype(next(iter(get_args(scalar)), scalar)))
    dimensions = 1 + ("two dimensions" in notes)
    return numba.types.Array(element, dimensions, "C", readonly="written to" not in notes)


def _vector(element: Any) -> Any:
    return numba.types.Array(element, 1, "C", readonly=True)


@type_callable(array_at)
def _type_array_at(_context: Any) -> Function:
    return lambda address, size, dtype: _vector(dtype.dtype)


@type_callable(mapped)
def _type_mapped(_context: Any) -> Function:
    def typer(table: Any, row: Any, name: Any) -> Any:
        is_literal = isinstance(name, numba.types.StringLiteral)
        return _vector(numba.from_dtype(MAPPED[name.literal_value][1])) if is_literal else None

    return typer


@lower_builtin(array_at, numba.types.Integer, numba.types.Integer, numba.types.NumberClass)
def _lower_array_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pairs = zip(arguments[:2], signature.args, strict=False)
    address, size = (context.cast(builder, *pair, numba.int64) for pair in pairs)
    return _unowned(context, builder, signature.return_type, address, size)


@lower_builtin(mapped, numba.types.Array, numba.types.Integer, numba.types.StringLiteral)
def _lower_mapped(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], numba.int64)
    cells = builder.gep(table.data, [builder.mul(row, builder.extract_value(table.shape, 1))])
    column = MAPPED[signature.args[2].literal_value][0]
    address, size = (builder.load(builder.gep(cells, [row.type(column + it)])) for it in (0, 1))
    return _unowned(context, builder, signature.return_type, address, size)


def _unowned(context: Any, builder: Any, vector: Any, address: Any, size: Any) -> Any:
    """The machine code for an array over memory that is not its own, as `numba.carray` has it."""
    array = context.make_array(vector)(context, builder)
    width = size.type(context.get_abi_sizeof(context.get_data_type(vector.dtype)))
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(
        array, data=data, shape=[size], strides=[width], itemsize=width, meminfo=None
    )
    return array._getvalue()


class CacheLocator:
    """Tells Numba where a kernel is kept. The folder's name says all that it was made from."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @classmethod
    def from_function(cls, function: Function, _file: str) -> Self | None:
        return cls(_folders[function]) if function in _folders else None

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(exist_ok=True)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return ""

    def get_disambiguator(self) -> str:
        return ""
