"""Searching and merging ascending lists, for kernels."""

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Float32s, Int32s, Int64s, formula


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
def merged(keys: Int64s) -> Int64s:
    """Keys that stand in a few ascending runs, all in order. The given array is overwritten."""
    spare, runs = np.empty(len(keys), np.int64), 2
    while runs > 1 and _run_end(keys, 0) < len(keys):
        start = runs = 0
        while start < len(keys):
            middle = _run_end(keys, start)
            end = _run_end(keys, middle)
            left, right = start, middle
            for at in range(start, end):
                takes_left = right == end or (left < middle and keys[left] <= keys[right])
                spare[at] = keys[left if takes_left else right]
                left += takes_left
                right += not takes_left
            start, runs = end, runs + 1
        keys, spare = spare, keys
    return keys


@formula
def _run_end(keys: Int64s, start: int) -> int:
    end = min(start + 1, len(keys))
    while end < len(keys) and keys[end - 1] <= keys[end]:
        end += 1
    return end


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
