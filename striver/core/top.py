"""The highest of many values, in time that follows their number and without a branch for each."""

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Float32s, Float64s, Int64s, formula, kernel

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
    places, kept = _contenders(values, count, floor)
    while len(kept) > 4 * max(count, _LEAST_LANES):
        among, kept = _contenders(kept, count, floor)
        for at in range(len(among)):
            among[at] = places[among[at]]
        places = among
    ordered = np.empty(min(count, len(kept)), np.int64)
    for at in range(len(kept)):
        rank = _count_above(kept[at:], kept[at]) + _count_reaching(kept[:at], kept[at])
        if rank < count:
            ordered[rank] = places[at]
    return ordered


@formula
def _contenders(values: Array, count: int, floor: float | np.float32) -> tuple[Int64s, Array]:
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
