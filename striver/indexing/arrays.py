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
_SAMPLE_STEP = 16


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
    ends = np.add.accumulate(sizes, dtype=np.int64)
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
    return values.compress(_edges(values)[:-1])


def numbered(values: Array) -> tuple[Array, Array]:
    """The distinct values in order, and the place of each value among them."""
    order = values.argsort()
    found, sizes = runs(values.take(order))
    places = np.empty(len(values), np.intp)
    places[order] = np.arange(len(found)).repeat(sizes)
    return found, places


def runs(ascending: Array) -> tuple[Array, Array]:
    """The distinct values of a sorted array, and how often each stands in it."""
    edges = _edges(ascending).nonzero()[0]
    return ascending.take(edges[:-1]), edges[1:] - edges[:-1]


def _edges(ascending: Array) -> Array:
    """A mask of where each run of equal values starts, and of where the last one ends."""
    edges = np.empty(len(ascending) + 1, bool)
    edges[0] = edges[-1] = True
    np.not_equal(ascending[1:], ascending[:-1], edges[1:-1])
    return edges


def best(values: Array, count: int, floor: float = -np.inf) -> Array:
    """The indices of the highest values above a floor, highest first; ties keep their order."""
    if len(values) > 4 * _SAMPLE_STEP * count:
        # The best of a sample rule out nearly all the rest, which then need no partitioning.
        near = _reaching(values, values[::_SAMPLE_STEP], count, floor)
        contenders = near.take(_reaching(rest := values.take(near), rest, count, floor))
    else:
        contenders = _reaching(values, values, count, floor)
    return contenders.take((-values.take(contenders)).argsort(kind="stable")[:count])


def _reaching(values: Array, sample: Array, count: int, floor: float) -> Array:
    """The indices of the values above the floor that would be among a sample's highest."""
    cutoff = floor
    if len(sample) > count:
        ordered = sample.copy()
        ordered.partition(-count)
        cutoff = ordered.item(-count)
    return (values >= cutoff if cutoff > floor else values > floor).nonzero()[0]


def hashes(names: Iterable[str]) -> Array:
    """A stable 64-bit number for each name."""
    digests = (blake2b(name.encode(errors="replace"), digest_size=8).digest() for name in names)
    return np.frombuffer(b"".join(digests), np.uint64)
