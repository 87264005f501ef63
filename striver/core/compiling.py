"""Compiles kernels with Numba, and keeps the machine code for later processes."""

import hashlib
import os
import pickle
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Annotated, Any, Self, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba.extending import register_jitable

from striver.core.mapped_arrays import MAPPED

Function = Callable[..., Any]

# A division by zero gives infinity, as in NumPy. No fast math: equal documents must score equally.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}


_folders: dict[Function, Path] = {}


class Compiler:
    """Each kernel has a folder, named by all that its machine code follows from."""

    def __init__(self, formulas: Collection[Function], site_folders: Sequence[Path]) -> None:
        import_module("striver.core.lowering")
        self._formulas = formulas
        self._roots = [*_cache_roots(), *site_folders]
        self._folder = cache(self._find_folder)
        for each in formulas:
            _register(each)

    def has(self, kernels: Sequence[Function]) -> bool:
        """Whether they are all compiled and kept."""
        return all(_is_filled(self._folder(each)) for each in kernels)

    def announce(self, kernels: Sequence[Function]) -> None:
        is_kept = all(map(self._folder, kernels))
        _say("once" if is_kept else "at each start, until STRIVER_CACHE names a writable folder")

    def keep(self, kernel: Function) -> None:
        """Compile it for later, unless it is kept already or cannot be."""
        if (folder := self._folder(kernel)) and not _is_filled(folder):
            self.load(kernel)

    def load(self, kernel: Function) -> Function:
        """Its machine code, compiled now if need be."""
        if folder := self._folder(kernel):
            _folders[kernel] = folder
            with suppress(pickle.UnpicklingError, EOFError, OSError), _caching_in(folder):
                return _kept(kernel) or _compile(kernel, is_cached=True)
            shutil.rmtree(folder, ignore_errors=True)  # It is damaged, or the disk is full.
        return _compile(kernel, is_cached=False)

    def _find_folder(self, kernel: Function) -> Path | None:
        """In the first root that has it or can be written."""
        versions = numba.__version__, sys.version, _signature(kernel), _OPTIONS
        made_from = repr([versions, numba.config.BOUNDSCHECK, *self._parts(kernel)]).encode()
        name = f"{kernel.__name__}-{hashlib.blake2b(made_from, digest_size=8).hexdigest()}"
        for root in self._roots:
            with suppress(OSError):
                root.mkdir(mode=0o700, parents=True, exist_ok=True)
                if _is_filled(root / name) or os.access(root, os.W_OK):
                    return root / name
        return None

    def _parts(self, function: Function) -> Iterator[object]:
        """Its code, constants and formulas. Numba itself would miss a change in another file."""
        codes = [function.__code__]
        for code in codes:
            codes += (each for each in code.co_consts if isinstance(each, CodeType))
            constants = [each for each in code.co_consts if not isinstance(each, CodeType)]
            yield code.co_code, code.co_names, constants, [MAPPED.get(each) for each in constants]
            for value in map(function.__globals__.get, code.co_names):
                if callable(value) and value in self._formulas:
                    yield from self._parts(value)
                elif not (callable(value) or isinstance(value, ModuleType)):
                    yield value.tolist() if isinstance(value, np.ndarray) else value


@cache
def _say(how_often: str) -> None:
    print(f"Compiling Striver's inner loops for this machine, {how_often}…", file=sys.stderr)


@cache
def _register(formula: Function) -> None:
    register_jitable(forceinline=True, **_OPTIONS)(formula)


def _kept(kernel: Function) -> Function | None:
    """Numba's own way to its cache first imports its whole compiler, and SciPy: 0.3 s and 60 MB.

    This one uses its private names. If a release of Numba changes them, that way is taken.
    """
    with suppress(AttributeError, ImportError, TypeError):
        from numba.core.compiler_lock import global_compiler_lock
        from numba.core.runtime import rtsys

        loaded: Any = numba.njit(nogil=True, cache=True, **_OPTIONS)(kernel)
        with global_compiler_lock:
            rtsys.initialize(loaded.targetctx)
            if code := loaded._cache._load_overload(_signature(kernel), loaded.targetctx):
                loaded.add_overload(code)
                loaded.disable_compile()
                return cast(Function, loaded)
    return None


def _compile(kernel: Function, is_cached: bool) -> Function:
    jit = numba.njit(_signature(kernel), nogil=True, cache=is_cached, **_OPTIONS)
    compiled: Function = jit(kernel)
    return compiled


@contextmanager
def _caching_in(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        if not _is_filled(folder):  # Of processes that start together, one compiles.
            from filelock import FileLock

            stack.enter_context(FileLock(folder.with_suffix(".lock")))
        # The setting is Numba's for the whole process, which may have other users of it.
        before = numba.config.CACHE_LOCATOR_CLASSES
        stack.callback(setattr, numba.config, "CACHE_LOCATOR_CLASSES", before)
        numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{CacheLocator.__name__}"
        yield


def _is_filled(folder: Path | None) -> bool:
    return folder is not None and any(folder.glob("*.nbc"))


def _cache_roots() -> Iterator[Path]:
    """Never a shared one such as /tmp, since what is kept there is run."""
    for name in ("STRIVER_CACHE", "CACHE_DIRECTORY"):  # The second is systemd's.
        if folder := os.environ.get(name):
            yield Path(folder.partition(":")[0]) / "kernels"
    with suppress(RuntimeError):  # A service's user may have no home.
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "striver/kernels"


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
