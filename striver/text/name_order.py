"""Many short strings sorted and numbered, without an object for each."""

from collections.abc import Iterable

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Bytes, Int32s, Int64s, Out, Table, UInt64s, formula, int64, kernel


def numbered_names(names: Iterable[str], width: int) -> tuple[Array, Array]:
    """The distinct names in order, cut to `width` bytes, and the place of each name among them."""
    text = np.frombuffer("\0".join([*names, ""]).encode(), np.uint8)
    starts, heads = _heads(text)
    order = heads.argsort()
    _sort_ties(text, starts, heads.take(order), order, np.empty_like(order))
    rows, places = np.zeros((len(order), width), np.uint8), np.empty(len(order), np.int32)
    count = _number(text, starts, order, rows, places)
    return rows[:count].view(f"S{width}").reshape(-1), places


@formula
def _difference(text: Bytes, this: int, that: int) -> int:
    """Below zero if the name that starts at `this` comes first; zero if they are equal."""
    while text[this] and text[this] == text[that]:
        this, that = this + 1, that + 1
    return int64(text[this]) - int64(text[that])


@kernel
def _heads(text: Bytes) -> tuple[Int64s, UInt64s]:
    """Where each name starts, and its first eight bytes, which settle most of the order."""
    size = 0
    for byte in text:
        size += byte == 0
    starts, heads = np.zeros(size + 1, np.int64), np.empty(size, np.uint64)
    for name in range(size):
        at, head = starts[name], 0
        while text[at]:
            if at - starts[name] < 8:
                head |= int64(text[at]) << 56 - 8 * (at - starts[name])
            at += 1
        starts[name + 1], heads[name] = at + 1, head
    return starts, heads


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
        while run < high - low:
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
    text: Bytes, starts: Int64s, order: Int64s, rows: Out[Table[Bytes]], places: Out[Int32s]
) -> int:
    count = last = 0
    for name in order:
        if not count or _difference(text, starts[name], last):
            last = starts[name]
            for at in range(min(starts[name + 1] - last, rows.shape[1])):
                rows[count, at] = text[last + at]
            count += 1
        places[name] = count - 1
    return count
