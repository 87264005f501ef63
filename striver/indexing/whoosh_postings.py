"""The postings and the term dictionary of a segment, in Whoosh's own format.

Whoosh's writer spends most of its time sorting and encoding postings one by one. Ours are already
sorted in arrays, so each term's list is written as a single block, and the dictionary in bulk.
"""

import warnings
import zlib
from itertools import repeat
from typing import Any

import numpy as np
from isal import isal_zlib

from striver.core.arrays import Array, starts_of
from striver.core.kernels import Bytes, Int32s, Int64s, Out, Table, UInt16s, formula, int64, kernel

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # Compiling Whoosh warns of syntax that still works.
    from whoosh.codec.whoosh3 import WHOOSH3_HEADER_MAGIC
    from whoosh.filedb.filetables import HashWriter

_TERM_INFO = np.dtype("u1,>f4,>u4,u1,u1,>f4,>u4,>u4,>i8,>i4")
"""W3TermInfo, then the block's offset and length."""
_KEY_HEAD = np.dtype(">i4,>i4,>u2")
"""The lengths of key and value, and the field's number, with which the key starts."""
_SLOT = np.dtype([("hash", ">u4"), ("position", ">i8")])
_BLOCK_HEAD = np.dtype("S4,>i4,S4,<i4,S1,<i4,S1,<u2,S1,u1,S1,u1,S1,u1,S2")
"""Whoosh's mark, the block's length, and a pickled tuple of six numbers between their opcodes."""
_BEFORE_PICKLE = 8
_CRC32 = 1
_TABLES = 256
_COMPRESS_FROM = 64
# Opcodes of pickle's protocol 3, as pickletools documents them.
_PROTO, _MARK, _LIST, _NONE, _INT1, _INT2, _INT4, _BYTES, _TUPLE3, _STOP = b"\x80(lNKMJB\x87."
_MOST_BYTES = 16
"""Of a posting, and of a block's frame."""


class TermDictionaryWriter(HashWriter):  # type: ignore[misc]
    """Writes what Whoosh's `OrderedHashWriter` would, from arrays."""

    def __init__(self, file: Any, fields: list[str]) -> None:
        super().__init__(file, hashtype=_CRC32)
        self.extras["fieldmap"] = {name: number for number, name in enumerate(fields)}
        self._parts: list[Array] = []

    def add_terms(self, field: int, keys: list[bytes], infos: Array) -> None:
        """Add a field's next terms in order, each with its row of `write_blocks`."""
        seed = zlib.crc32(field.to_bytes(2))
        sizes = np.fromiter(map(len, keys), np.int64)
        heads = _table(_KEY_HEAD, len(keys), sizes + 2, _TERM_INFO.itemsize, field)
        places = starts_of(sizes + _KEY_HEAD.itemsize + _TERM_INFO.itemsize)[:-1]
        hashes = np.fromiter(map(zlib.crc32, keys, repeat(seed)), np.uint32)
        self._parts.append(_table(_SLOT, len(keys), hashes, places + self.tell()))
        text = np.frombuffer(b"".join(keys), np.uint8)
        self.dbfile.write(_joined(_rows(heads), text, starts_of(sizes), sizes, _rows(infos)).data)

    def _write_hashes(self) -> None:
        """Half-empty tables with linear probing: in each round, one term gets each free slot."""
        waiting = np.concatenate(self._parts, dtype=_SLOT)
        sizes = 2 * np.bincount(waiting["hash"] % _TABLES, minlength=_TABLES)
        starts = starts_of(sizes)
        slots = np.zeros(starts[-1], _SLOT)
        step = 0
        while len(waiting):
            homes, tables = np.divmod(waiting["hash"], _TABLES)
            tried = starts[tables] + (homes + step) % sizes[tables]
            free = slots["position"][tried] == 0
            slots[tried[free]] = waiting[free]
            waiting, step = waiting[slots["position"][tried] != waiting["position"]], step + 1
        places = self.tell() + starts * _SLOT.itemsize
        self.directory = list(zip(places.tolist(), sizes.tolist(), strict=False))
        self.dbfile.write(slots.data)

    def _write_extras(self) -> None:
        positions = np.concatenate([part["position"] for part in self._parts], dtype=">i8")
        self.extras |= {"indextype": "q", "indexlen": len(positions)}
        super()._write_extras()
        self.dbfile.write(positions.data)


def write_blocks(
    file: Any, starts: Array, sizes: Array, docs: Array, counts: Array, length_bytes: Array
) -> Array:
    """Write the postings of terms that have `sizes` each; gives a term info for each.

    Most terms are in one document. Those with the same document and count share a block.
    """
    lone = docs[starts].astype(np.int64) << 16 | counts[starts]
    _, written, shared = np.unique(
        np.where(sizes == 1, lone, ~starts), return_index=True, return_inverse=True
    )
    starts, sizes = starts[written], sizes[written]
    data = np.empty(_MOST_BYTES * (sizes.sum() + len(sizes)), np.uint8)
    places, lengths, totals, most, shortest, longest = columns = np.zeros((6, len(sizes)), np.int64)
    _pickle_blocks(starts, sizes, docs, counts, length_bytes, data, columns)
    compression = np.zeros(len(sizes), np.uint8)
    for block in np.flatnonzero(sizes >= _COMPRESS_FROM).tolist():
        body = data.data[places[block] : places[block] + lengths[block]]
        if len(packed := isal_zlib.compress(body, 1)) < len(body):
            body[: len(packed)], lengths[block], compression[block] = packed, len(packed), 1
    last, blocks = docs[starts + sizes - 1], lengths + _BLOCK_HEAD.itemsize
    frame = WHOOSH3_HEADER_MAGIC, _BEFORE_PICKLE - blocks  # Negative for a term's last block.
    numbers = sizes, b"J", last, b"M", most, b"K", compression, b"K", shortest, b"K", longest
    heads = _table(_BLOCK_HEAD, len(sizes), *frame, b"\x80\x03(J", *numbers, b"t.")
    offsets = file.tell() + starts_of(blocks)[:-1]
    file.write(_joined(_rows(heads), data, places, lengths, np.empty((len(sizes), 0), np.uint8)))
    statistics = (0, totals, sizes, shortest, longest, most, docs[starts], last)
    return _table(_TERM_INFO, len(sizes), *statistics, offsets, blocks)[shared]


@formula
def _put(data: Bytes, at: int, opcode: int, number: int, width: int) -> int:
    data[at] = opcode
    for place in range(width):
        data[at + 1 + place] = number >> 8 * place & 255
    return at + 1 + width


@formula
def _put_number(data: Bytes, at: int, number: int) -> int:
    opcode, width = (_INT1, 1) if number < 2**8 else (_INT2, 2) if number < 2**16 else (_INT4, 4)
    return _put(data, at, opcode, number, width)


@kernel
def _pickle_blocks(
    starts: Int64s,
    sizes: Int64s,
    docs: Int32s,
    counts: UInt16s,
    length_bytes: Bytes,
    data: Out[Bytes],
    columns: Out[Table[Int64s]],
) -> None:
    """Each block is the gaps between its documents, their weights unless all are 1, and the
    counts again as big-endian bytes."""
    at = 0
    for block in range(len(starts)):
        place, start, end = at, starts[block], starts[block] + sizes[block]
        data[at], data[at + 1], data[at + 2] = _PROTO, 3, _MARK
        at, last, total, most, shortest, longest = at + 3, 0, 0, 0, 255, 0
        for posting in range(start, end):
            at, last = _put_number(data, at, docs[posting] - last), int64(docs[posting])
            count, length = int64(counts[posting]), int64(length_bytes[last])
            total, most = total + count, max(most, count)
            shortest, longest = min(shortest, length), max(longest, length)
        data[at], data[at + 1] = _LIST, _MARK if most > 1 else _NONE
        at += 2
        if most > 1:
            for posting in range(start, end):
                at = _put_number(data, at, int64(counts[posting]))
            data[at], at = _LIST, at + 1
        at = _put(data, at, _BYTES, 4 * (end - start), 4)
        for posting in range(start, end):
            data[at] = data[at + 1] = 0
            data[at + 2], data[at + 3], at = counts[posting] >> 8, counts[posting] & 255, at + 4
        data[at], data[at + 1], at = _TUPLE3, _STOP, at + 2
        for column, value in enumerate((place, at - place, total, most, shortest, longest)):
            columns[column, block] = value


@kernel
def _joined(
    heads: Table[Bytes], data: Bytes, starts: Int64s, sizes: Int64s, tails: Table[Bytes]
) -> Bytes:
    """Each stretch of the data between its head and its tail."""
    total = heads.size + tails.size
    for size in sizes:
        total += size
    joined, at = np.empty(total, np.uint8), 0
    for row in range(len(sizes)):
        for part in (heads[row], data[starts[row] : starts[row] + sizes[row]], tails[row]):
            for byte in part:
                joined[at], at = byte, at + 1
    return joined


def _table(kind: np.dtype[Any], size: int, *columns: Array | int | bytes) -> Array:
    table = np.empty(size, kind)
    for name, column in zip(kind.names or (), columns, strict=True):
        table[name] = column
    return table


def _rows(table: Array) -> Array:
    return table.view(np.uint8).reshape(-1, table.itemsize)
