"""Named arrays in one memory-mapped file, and the array idioms that the index is built from."""

import mmap
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = Mapping[str, Array]

_ALIGNMENT = 64
_TRAILER_BYTES = 8


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole, on disk, or not at all."""
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of files, is on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def save(path: Path, arrays: Arrays, label: str) -> None:
    """Write the arrays, then their table as JSON, then the table's offset."""
    table = {}
    with replacing(path) as file:
        for name, array in arrays.items():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            table[name] = (array.dtype.str, array.shape, file.tell())
            file.write(array.tobytes())
        offset = file.tell()
        file.write(orjson.dumps({"label": label, "arrays": table}))
        file.write(offset.to_bytes(_TRAILER_BYTES, "little"))


def load(path: Path, label: str) -> Arrays | None:
    """Map a file's arrays; None if it is absent, cut short, or saved under another label."""
    try:
        with path.open("rb") as file:
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        offset = int.from_bytes(memory[-_TRAILER_BYTES:], "little")
        contents = orjson.loads(memory[offset:-_TRAILER_BYTES])
        if contents["label"] != label:
            return None
        return {
            name: np.ndarray(shape, dtype, memory, start)
            for name, (dtype, shape, start) in contents["arrays"].items()
        }
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return None


def reuse_freed_memory() -> None:
    """Spare each search the page faults of its temporary arrays, which can double its time.

    glibc maps every large block afresh until it has seen a larger one freed, up to 32 MB
    (see M_MMAP_THRESHOLD in mallopt(3)). This block is never touched, so it costs no memory.
    """
    np.empty(30_000_000, np.uint8)


def starts_of(sizes: Array | list[int]) -> Array:
    """Where each of several consecutive runs starts, followed by where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def ranges(starts: Array, sizes: Array) -> Array:
    """`arange(start, start + size)` for each pair, joined."""
    ends = sizes.cumsum(dtype=np.int64)
    joined: Array = (starts - ends + sizes).repeat(sizes)
    joined += np.arange(len(joined))
    return joined


def locate(ascending: Array, wanted: Array) -> tuple[Array, Array]:
    """For each wanted value, an index into the sorted array and whether the value is there."""
    if not len(ascending):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), bool)
    at = ascending[:-1].searchsorted(wanted)
    return at, ascending.take(at) == wanted


def distinct(values: Array) -> Array:
    """The distinct values in order; sorts them in place, and is quicker than `np.unique`."""
    values.sort()
    is_first = np.empty(len(values), bool)
    is_first[:1] = True
    np.not_equal(values[1:], values[:-1], is_first[1:])
    return values.compress(is_first)


def best(values: Array, count: int, floor: float = -np.inf) -> Array:
    """The indices of the highest values above a floor, highest first; ties keep their order."""
    cutoff = floor
    if len(values) > count:
        ordered = values.copy()
        ordered.partition(-count)
        cutoff = ordered.item(-count)
    contenders = (values >= cutoff if cutoff > floor else values > floor).nonzero()[0]
    return contenders.take((-values.take(contenders)).argsort(kind="stable")[:count])


def hashes(names: Iterable[str]) -> Array:
    """A stable 64-bit number for each name."""
    digests = (blake2b(name.encode(errors="replace"), digest_size=8).digest() for name in names)
    return np.frombuffer(b"".join(digests), np.uint64)
