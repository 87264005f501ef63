"""Searching and making ascending lists, for kernels."""

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Float32s, Int32s, Int64s, formula

_FEW_KEYS = 16


@formula
def bisect(ascending: Array, low: int, high: int, wanted: int | np.uint64) -> int:
    """The first place from `low` to `high` whose value is at least the wanted one, else `high`."""
    size = high - low
    while size > 0:
        half = size >> 1
        is_below = ascending[low + half] < wanted
        low += (size - half) * is_below
        size = half
    return low


@formula
def seek(ascending: Array, start: int, wanted: int) -> int:
    """As `bisect` from `start` on, but quick where that place is near: it gallops."""
    step = 1
    while start + step <= len(ascending) and ascending[start + step - 1] < wanted:
        start += step
        step *= 2
    return bisect(ascending, start, min(start + step - 1, len(ascending)), wanted)


@formula
def in_order(keys: Int64s) -> Int64s:
    """Keys that are spread out, as positions are, sorted. The given array is overwritten.

    Dealt into about a bucket each, they are so nearly in order that an insertion sort finishes.
    """
    descents = 0
    for at in range(1, len(keys)):
        descents += keys[at] < keys[at - 1]
    if descents and len(keys) > _FEW_KEYS:
        keys = _dealt(keys)
    for at in range(1, len(keys) * (descents > 0)):
        key, place = keys[at], at
        while place and keys[place - 1] > key:
            keys[place], place = keys[place - 1], place - 1
        keys[place] = key
    return keys


@formula
def _dealt(keys: Int64s) -> Int64s:
    lowest = highest = keys[0]
    for at in range(len(keys)):
        lowest, highest = min(lowest, keys[at]), max(highest, keys[at])
    shift = 0
    while (highest - lowest) >> shift >= 2 * len(keys):
        shift += 1
    buckets = np.empty_like(keys)
    for at in range(len(keys)):
        buckets[at] = (keys[at] - lowest) >> shift
    dealt = by_bucket(buckets, ((highest - lowest) >> shift) + 1)
    for at in range(len(keys)):
        dealt[at] = keys[np.uint64(dealt[at])]
    return dealt


@formula
def by_bucket(buckets: Int64s, count: int) -> Int64s:
    """A counting sort: the places of numbers below `count`, in the order of those."""
    starts, order = np.zeros(count + 1, np.uint32), np.empty_like(buckets)
    for bucket in buckets:
        starts[np.uint64(bucket + 1)] += 1
    total = np.uint32(0)
    for bucket in range(count):
        total = starts[bucket] = np.uint32(total + starts[bucket])
    for at in range(len(buckets)):
        own = np.uint64(buckets[at])
        order[starts[own]] = at
        starts[own] += 1
    return order


@formula
def tally(holders: Int32s, base: int, docs: Int64s, weight: float, sums: Float32s) -> None:
    """Add a weight for each of `docs` that is among some holders, which count from `base`."""
    place = at = 0
    while at < len(holders):
        place = seek(docs, place, base + holders[at])
        if place == len(docs):
            break
        at = seek(holders, at, docs[place] - base)
        if at < len(holders) and base + holders[at] == docs[place]:
            sums[place] += weight
            at += 1
