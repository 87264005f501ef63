"""Many short strings sorted and numbered, without an object for each."""

from collections.abc import Sequence

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Bytes, Int32s, Int64s, Out, Table, UInt64s, formula, int64, kernel
from striver.text.packed_bytes import PACKED, packed


def numbered_names(names: Sequence[str], width: int) -> tuple[Array, Array]:
    """The distinct names in order, cut to `width` bytes, and the place of each name among them.

    The width is a multiple of eight.
    """
    text = np.frombuffer("\0".join(names).encode() + bytes(1 + width), np.uint8)
    starts = np.append(0, np.flatnonzero(text == 0)[: len(names)] + 1)
    heads = _heads(text, starts)
    order = heads.argsort()
    heads = heads.take(order)
    _sort_ties(text, starts, heads, order, np.empty_like(order))
    rows, places = np.empty((len(order), width // PACKED), np.int64), np.empty(len(order), np.int32)
    count = _number(text, starts, heads, order, rows, places)
    return rows[:count].astype(">i8").view(f"S{width}").reshape(-1), places


@formula
def _difference(text: Bytes, this: int, that: int) -> int:
    """Below zero if the name that starts at `this` comes first; zero if they are equal."""
    while text[this] and text[this] == text[that]:
        this, that = this + 1, that + 1
    return int64(text[this]) - int64(text[that])


@formula
def _is_whole(head: np.uint64) -> bool:
    return not int64(head) & 0xFF


@kernel
def _heads(text: Bytes, starts: Int64s) -> UInt64s:
    """Each name's first eight bytes, which settle most of the order."""
    heads = np.empty(len(starts) - 1, np.uint64)
    for name in range(len(heads)):
        heads[name] = packed(text, starts[name], starts[name + 1] - starts[name])
    return heads


@kernel
def _sort_ties(
    text: Bytes, starts: Int64s, heads: UInt64s, order: Out[Int64s], spare: Out[Int64s]
) -> None:
    """A merge sort of each stretch of names with equal heads."""
    low = 0
    while low < len(order):
        high, run = low + 1, 1
        while high < len(order) and heads[high] == heads[low]:
            high += 1
        while run < high - low and not _is_whole(heads[low]):
            for start in range(low, high, 2 * run):
                middle, end = min(start + run, high), min(start + 2 * run, high)
                left, right = start, middle
                for at in range(start, end):
                    takes_left = right == end
                    if left < middle and right < end:
                        this, that = starts[order[left]], starts[order[right]]
                        takes_left = _difference(text, this, that) <= 0
                    spare[at] = order[left if takes_left else right]
                    left += takes_left
                    right += not takes_left
            for at in range(low, high):
                order[at] = spare[at]
            run *= 2
        low = high


@kernel
def _number(
    text: Bytes,
    starts: Int64s,
    heads: UInt64s,
    order: Int64s,
    rows: Out[Table[Int64s]],
    places: Out[Int32s],
) -> int:
    count = last = 0
    for at, name in enumerate(order):
        start, end = starts[name], starts[name + 1]
        is_new = not at or heads[at] != heads[at - 1]
        if is_new or (not _is_whole(heads[at]) and _difference(text, start, last)):
            for column in range(rows.shape[1]):
                first = start + PACKED * column
                rows[count, column] = packed(text, first, end - first)
            count, last = count + 1, start
        places[name] = count - 1
    return count
