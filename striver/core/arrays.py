"""Array idioms that the index and the scorers are built from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = Mapping[str, Array]

_HASH = blake2b(digest_size=8)  # A copy is quicker to make than a new one.


class NamedRows(Mapping[str, Array]):
    """A table whose rows are read by name."""

    def __init__(self, names: tuple[str, ...], table: Array) -> None:
        self.names, self.table = names, table

    def __getitem__(self, name: str) -> Array:
        if name not in self.names:
            raise KeyError(name)
        row: Array = self.table[self.names.index(name)]
        return row

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def with_rows(self, rows: Arrays) -> "NamedRows":
        """With these below its own, in its type."""
        if not rows:
            return self
        table = np.vstack([self.table, *rows.values()], dtype=self.table.dtype, casting="unsafe")
        return NamedRows((*self.names, *rows), table)


def reuse_freed_memory() -> None:
    """Spare temporary arrays their page faults, which can double the time of a search.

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


def hash_bytes(name: str) -> bytes:
    """The eight bytes of a name's stable number."""
    (hashed := _HASH.copy()).update(name.encode("utf-8", "replace"))
    return hashed.digest()


def hashes(names: Iterable[str]) -> Array:
    """A stable 64-bit number for each name."""
    return np.frombuffer(bytearray().join(map(hash_bytes, names)), np.uint64)


def by_distinct(values: Iterable[str]) -> tuple[list[str], Array]:
    """The distinct values in order of first use, and the place of each value among them."""
    places: defaultdict[str, int] = defaultdict(count().__next__)
    found = np.fromiter(map(places.__getitem__, values), np.intp)
    return list(places), found


def string_arrays(name: str, values: Iterable[bytes]) -> dict[str, Array]:
    """The values as NAME_bytes, and where each starts as NAME_starts."""
    # Taken one at a time: each result of orjson holds on to a buffer of several kilobytes.
    data, starts = bytearray(), [0]
    for value in values:
        data += value
        starts.append(len(data))
    return {f"{name}_bytes": np.frombuffer(data, np.uint8), f"{name}_starts": np.array(starts)}
