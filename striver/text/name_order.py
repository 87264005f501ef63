"""Many short strings sorted and numbered, without an object for each."""

from collections.abc import Iterable

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Bytes, Int32s, Int64s, Table, UInt64s, formula, kernel


def numbered_names(names: Iterable[str], width: int) -> tuple[Array, Array]:
    """The distinct names in order, cut to `width` bytes, and the place of each name among them."""
    rows, places = _numbered(np.frombuffer("\0".join([*names, ""]).encode(), np.uint8), width)
    return rows.view(f"S{width}").reshape(-1), places


@formula
def _difference(text: Bytes, this: int, that: int) -> int:
    """Below zero if the name that starts at `this` comes first; zero if they are equal."""
    while text[this] and text[this] == text[that]:
        this, that = this + 1, that + 1
    return int(np.int64(text[this]) - np.int64(text[that]))


@formula
def _order(text: Bytes, starts: Int64s, heads: UInt64s) -> Int32s:
    """A merge sort. `heads` are the first eight bytes, which settle most comparisons."""
    size, run = len(heads), 1
    order, spare = np.empty(size, np.int32), np.empty(size, np.int32)
    for at in range(size):
        order[at] = at
    while run < size:
        for start in range(0, size, 2 * run):
            middle, end = min(start + run, size), min(start + 2 * run, size)
            left, right = start, middle
            for at in range(start, end):
                takes_left = right == end
                if left < middle and right < end:
                    this, that = order[left], order[right]
                    takes_left = heads[this] < heads[that]
                    if heads[this] == heads[that]:
                        takes_left = _difference(text, starts[this], starts[that]) <= 0
                spare[at] = order[left if takes_left else right]
                left += takes_left
                right += not takes_left
        order, spare, run = spare, order, 2 * run
    return order


@kernel
def _numbered(text: Bytes, width: int) -> tuple[Table[Bytes], Int32s]:
    size = 0
    for byte in text:
        size += byte == 0
    starts, heads, name = np.zeros(size + 1, np.int64), np.zeros(size, np.uint64), 0
    for at in range(len(text)):
        if at - starts[name] < 8:
            heads[name] |= np.uint64(text[at]) << np.uint64(56 - 8 * (at - starts[name]))
        if not text[at]:
            name += 1
            starts[name] = at + 1
    rows, places = np.zeros((size, width), np.uint8), np.empty(size, np.int32)
    count = last = 0
    for name in _order(text, starts, heads):
        if not count or _difference(text, starts[name], last):
            last = starts[name]
            for at in range(min(starts[name + 1] - last, width)):
                rows[count, at] = text[last + at]
            count += 1
        places[name] = count - 1
    return rows[:count], places
