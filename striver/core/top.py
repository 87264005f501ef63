"""The highest of many values, in time that follows their number and without a branch for each."""

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Float32s, Float64s, Int64s, formula, kernel
from striver.core.sorted_lists import by_bucket

_LEAST_LANES = 64


def best(values: Array, count: int, floor: float = -np.inf) -> Array:
    """The indices of the highest values above a floor, highest first; ties keep their order."""
    if values.dtype == np.float32:
        return _best_float32(np.ascontiguousarray(values), count, floor)
    return _best_float64(np.ascontiguousarray(values, np.float64), count, floor)


@kernel
def _best_float32(values: Float32s, count: int, floor: float) -> Int64s:
    return best_places(values, count, np.float32(floor))


@kernel
def _best_float64(values: Float64s, count: int, floor: float) -> Int64s:
    return best_places(values, count, floor)


@formula
def best_places(values: Array, count: int, floor: float | np.float32) -> Int64s:
    """As `best`, for kernels."""
    places, kept = contenders(values, count, floor)
    while len(kept) > few_enough(count):
        among, kept = contenders(kept, count, floor)
        for at in range(len(among)):
            among[at] = places[among[at]]
        places = among
    ordered = _descending(kept)[:count]
    for rank in range(len(ordered)):
        ordered[rank] = places[ordered[rank]]
    return ordered


@formula
def _descending(values: Array) -> Int64s:
    """Their places, from the highest value's on. Dealt into buckets by size, they are so nearly
    in order that an insertion sort finishes."""
    lowest, highest, buckets = np.inf, -np.inf, np.empty(len(values), np.int64)
    for value in values:
        lowest, highest = min(lowest, value), max(highest, value)
    scale = 2 * len(values) / (highest - lowest)
    for at in range(len(values)):
        buckets[at] = (highest - values[at]) * scale if 0 < scale < np.inf else 0
    order = by_bucket(buckets, 2 * len(values) + 1)
    for at in range(1, len(order)):
        own, place = order[at], at
        while place and values[np.uint64(order[place - 1])] < values[np.uint64(own)]:
            order[place], place = order[place - 1], place - 1
        order[place] = own
    return order


@formula
def few_enough(count: int) -> int:
    """How many values are sooner ranked than narrowed further."""
    return 3 * max(count, _LEAST_LANES)


@formula
def contenders(values: Array, count: int, floor: float | np.float32) -> tuple[Int64s, Array]:
    """The places and values of some that include the highest: at most about half, in order.

    The values are dealt into lanes. The count-th highest of the lanes' maxima is reached by at
    least so many values, and mostly by few more.
    """
    lanes, cutoff = max(2 * count, _LEAST_LANES), floor
    if len(values) > lanes and count > 0:
        maxima = np.full(lanes, floor, values.dtype)
        for start in range(0, len(values), lanes):
            row = values[start : start + lanes]
            for lane in range(len(row)):
                maxima[lane] = row[lane] if row[lane] > maxima[lane] else maxima[lane]
        for maximum in maxima:
            if maximum > cutoff and _count_reaching(maxima, maximum) >= count:
                cutoff = maximum
    ties = count if cutoff > floor else 0  # Of those equal to the cutoff, the first will do.
    room = (_count_above(values, cutoff) + ties) * (count > 0)
    places, kept, size = np.empty(room, np.int64), np.empty(room, values.dtype), 0
    for at in range(len(values) * (room > 0)):
        if values[at] >= cutoff and (values[at] > cutoff or ties > 0):
            ties -= values[at] == cutoff
            places[size], kept[size] = at, values[at]
            size += 1
    return places[:size], kept[:size]


@formula
def _count_above(values: Array, limit: float | np.float32) -> int:
    count = np.int32(0)
    for at in range(len(values)):
        count = np.int32(count + (values[at] > limit))
    return int(count)


@formula
def _count_reaching(values: Array, limit: float | np.float32) -> int:
    count = np.int32(0)
    for at in range(len(values)):
        count = np.int32(count + (values[at] >= limit))
    return int(count)
