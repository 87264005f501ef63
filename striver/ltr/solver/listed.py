"""Pairs given one by one, as clicks give them."""

from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from striver.core.errors import StriverError
from striver.core.records import Floats, Integers
from striver.ltr.protocol import Pairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array  # Slow to import, and long lists need none.


class ListedPairs:
    """Pairs as a sparse matrix with a +1 and a -1 in each row; no feature is ever copied."""

    def __init__(self, pairs: Pairs, n_rows: int) -> None:
        _check(pairs, n_rows)
        self.pairs = pairs
        self.n_rows = n_rows
        self.total_weight = float(pairs.weights.sum())
        self.differences = _incidence(pairs.better, pairs.worse, n_rows)
        self.sums = self.differences.T
        self.multipliers: Floats | float = 0.5

    def hinge(self, scores: Floats, width: float) -> "_Hinge":
        return _Hinge(self, scores, width)

    def with_zero_multipliers(self) -> "ListedPairs":
        return self.with_multipliers(0.0)

    def with_multipliers(self, multipliers: Floats | float) -> "ListedPairs":
        """The same pairs with other multipliers."""
        moved = copy(self)
        moved.multipliers = multipliers
        return moved


class _Hinge:
    def __init__(self, listed: ListedPairs, scores: Floats, width: float) -> None:
        self._listed = listed
        slacks = listed.differences @ -scores
        slacks += 1
        self._shares = shares = slacks * (1 / width)
        shares += listed.multipliers
        self._in_band = (shares >= 0) & (shares <= 1)
        np.clip(shares, 0, 1, out=shares)
        self.loss = float(np.maximum(slacks, 0, out=slacks) @ listed.pairs.weights)
        slopes = np.multiply(shares, listed.pairs.weights, out=slacks)
        self.total_slope = float(slopes.sum())
        self.pull: Floats = listed.sums @ slopes

    def band(self) -> "_Band":
        return _Band(self._listed, np.flatnonzero(self._in_band))

    def band_slopes(self) -> Floats:
        slopes: Floats = self._listed.pairs.weights[self._in_band] * self._shares[self._in_band]
        return slopes

    def updated_pairs(self) -> ListedPairs:
        return self._listed.with_multipliers(self._shares)


class _Band:
    def __init__(self, listed: ListedPairs, members: Integers) -> None:
        self._listed = listed
        self._members = members
        self.size = len(members)

    def sample(self, limit: int) -> Pairs:
        if self.size <= limit:
            return self._pairs
        drawn = self._listed.pairs.take(self._members[np.arange(limit) * self.size // limit])
        return Pairs(drawn.better, drawn.worse, drawn.weights * (self.size / limit))

    def degrees(self) -> Floats:
        return self._per_row(self._pairs.weights, self._pairs.weights)

    def laplacian(self, scores: Floats) -> Floats:
        pairs = self._pairs
        flows = (scores[pairs.better] - scores[pairs.worse]) * pairs.weights
        return self._per_row(flows, -flows)

    @cached_property
    def _pairs(self) -> Pairs:
        return self._listed.pairs.take(self._members)

    def _per_row(self, to_better: Floats, to_worse: Floats) -> Floats:
        pairs, n_rows = self._pairs, self._listed.n_rows
        totals = np.bincount(pairs.better, to_better, n_rows)
        return np.asarray(totals + np.bincount(pairs.worse, to_worse, n_rows), dtype=float)


def _incidence(better: Integers, worse: Integers, n_rows: int) -> "csr_array[np.float64]":
    from scipy.sparse import csr_array

    count = len(better)
    index_type: type[np.integer] = np.int32 if max(2 * count, n_rows) < 2**31 else np.int64
    columns = np.empty(2 * count, index_type)
    columns[::2], columns[1::2] = better, worse
    signs = np.ones(2 * count)
    signs[1::2] = -1
    starts = np.arange(0, 2 * count + 1, 2, dtype=index_type)
    return csr_array((signs, columns, starts), shape=(count, n_rows))


def _check(pairs: Pairs, n_rows: int) -> None:
    shapes = pairs.better.shape, pairs.worse.shape, pairs.weights.shape
    if len(set(shapes)) > 1 or pairs.better.ndim != 1:
        raise StriverError(
            "better, worse and their weights must be flat arrays of one length, but their shapes "
            f"are {', '.join(map(str, shapes))}."
        )
    if not pairs.weights.any():
        raise StriverError("There are no pairs to learn from. Give one with a weight above 0.")
    for rows in (pairs.better, pairs.worse):
        if rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows:
            raise StriverError(f"better and worse must be whole row numbers, 0 to {n_rows - 1}.")
    if not 0 <= pairs.weights.min() <= pairs.weights.max() < np.inf:
        raise StriverError("The weights of pairs must be finite and not negative.")
