"""The pairs that grades imply, summed by sorting instead of being listed.

Two grades of a query first differ at one bit of their rank. So each query splits, once for each
bit, into *blocks* in which every winner beats every loser. With a block sorted by score, the
losers in a winner's band are one range, and prefix sums give everything about them. A pass costs
O(n log n log grades), even when every grade is different.
"""

from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from striver.core.errors import StriverError
from striver.core.records import Floats, Integers
from striver.ltr.protocol import Pairs
from striver.ltr.solver.hinge import PairSet
from striver.ltr.solver.listed import ListedPairs

FEW_PAIRS_PER_ROW = 16
"""Up to here a list of the pairs is no larger than the sorting's arrays, and is faster."""
FEW_PAIRS = 100_000
MOST_LISTED = 5_000_000
"""A hard problem this small is listed after all, so that each pair can have its own multiplier."""


class GradedPairs:
    """Within a query, a row beats those of a lower grade. `queries` numbers them from 0.

    A pair weighs its winner's `winner_weights` times its loser's `loser_weights`.
    """

    def __init__(
        self,
        grades: Floats,
        queries: Integers,
        winner_weights: Floats | None = None,
        loser_weights: Floats | None = None,
    ) -> None:
        self.n_rows = len(grades)
        self.multiplier = 0.5
        self._last: _SortedEntries | None = None
        self.rows, self.blocks, self.wins = _blocks(grades, queries)
        self.weights: Floats = np.where(
            self.wins,
            1.0 if winner_weights is None else winner_weights[self.rows],
            1.0 if loser_weights is None else loser_weights[self.rows],
        )
        self.sizes = np.bincount(self.blocks)
        self._losers = np.bincount(self.blocks[~self.wins], minlength=len(self.sizes))
        self.loser_ends = np.cumsum(self._losers)
        self.count = int(self._losers @ (self.sizes - self._losers))
        self.total_weight = float(
            np.bincount(self.blocks, self.weights * self.wins)
            @ np.bincount(self.blocks, self.weights * ~self.wins)
        )
        if not self.total_weight:
            raise StriverError(
                "There are no pairs to learn from: every query has only one class of label. "
                "Give the rows of one query the same qid, and the better ones a higher label."
            )

    def hinge(self, scores: Floats, width: float) -> "_Sweep":
        if self._last is None or self._last.scores is not scores:  # Often only the width is new.
            self._last = _SortedEntries(self, scores)
        return _Sweep(self, self._last, width)

    def sample(self, limit: int) -> Pairs:
        """All the pairs or, past the limit, an even sample weighted to stand for them."""
        blocks = self.blocks[self.wins]
        ends = self.loser_ends[blocks]
        sides = _Sides(self, np.flatnonzero(self.wins), np.flatnonzero(~self.wins))
        return _Ranges(sides, ends - self._losers[blocks], ends).sample(limit)

    def swapped_share(self, scores: Floats) -> float:
        """The weighted share of pairs whose winner does not score above its loser."""
        # On doubled ranks, a pair's slack is at least 1 if it is swapped and at most -1 if not.
        ranks = 2.0 * np.unique(scores, return_inverse=True)[1]
        return self.hinge(ranks, 1.0).total_slope / self.total_weight

    def fastest(self) -> PairSet:
        """The same pairs in the form that the solver passes over soonest."""
        few = max(FEW_PAIRS, FEW_PAIRS_PER_ROW * self.n_rows)
        return self._listed() if self.count <= few else self

    def with_zero_multipliers(self) -> PairSet:
        if self.count <= MOST_LISTED:
            return self._listed().with_zero_multipliers()
        moved = copy(self)
        moved.multiplier = 0.0
        return moved

    def _listed(self) -> ListedPairs:
        return ListedPairs(self.sample(self.count), self.n_rows)


class _Sides:
    """The rows and the weights of these winning and these losing entries."""

    def __init__(self, graded: GradedPairs, winners: Integers, losers: Integers) -> None:
        self.n_rows = graded.n_rows
        self.winners, self.losers = graded.rows.take(winners), graded.rows.take(losers)
        self.winner_weights = graded.weights.take(winners)
        self.loser_weights = graded.weights.take(losers)

    @cached_property
    def summed_weights(self) -> Floats:
        return _prefix_sums(self.loser_weights)


class _Ranges:
    """Winner i is paired with losers `starts[i]:ends[i]`."""

    def __init__(self, sides: _Sides, starts: Integers, ends: Integers) -> None:
        self._n_rows, self._winners, self._losers = sides.n_rows, sides.winners, sides.losers
        self.winner_weights, self.loser_weights = sides.winner_weights, sides.loser_weights
        self._sides, self._starts, self._ends = sides, starts, ends
        self.size = int(np.sum(ends - starts))

    @cached_property
    def losers_weight(self) -> Floats:
        return _range_sums(self._sides.summed_weights, self._starts, self._ends)

    @cached_property
    def winners_weight(self) -> Floats:
        return self.over_winners(1.0)

    def sample(self, limit: int) -> Pairs:
        lengths = self._ends - self._starts
        passed = np.cumsum(lengths)
        if self.size <= limit:
            numbers, owners = np.arange(self.size), np.repeat(np.arange(len(lengths)), lengths)
        else:
            # The jitter keeps the stride from falling in step with the lengths of the ranges.
            places = np.arange(limit) + np.random.default_rng(0).random(limit)
            numbers = np.minimum((places * (self.size / limit)).astype(np.intp), self.size - 1)
            owners = np.searchsorted(passed, numbers, side="right")
        partners = (self._ends - passed)[owners] + numbers
        weights = self.winner_weights[owners] * self.loser_weights[partners]
        weights *= max(1, self.size / limit)
        return Pairs(self._winners[owners], self._losers[partners], weights)

    def degrees(self) -> Floats:
        return self.per_row(self.losers_weight, self.winners_weight)

    def laplacian(self, scores: Floats) -> Floats:
        high, low = scores[self._winners], scores[self._losers]
        return self.per_row(
            high * self.losers_weight - self.over_losers(low),
            low * self.winners_weight - self.over_winners(high),
        )

    def over_losers(self, values: Floats) -> Floats:
        """For each winner, the weighted sum of its losers' values."""
        return _range_sums(_prefix_sums(self.loser_weights * values), self._starts, self._ends)

    def over_winners(self, values: Floats | float) -> Floats:
        """For each loser, the weighted sum of its winners' values."""
        amounts = self.winner_weights * values
        return _spread(amounts, self._starts, self._ends, len(self._losers))

    def per_row(self, to_winners: Floats, to_losers: Floats) -> Floats:
        """Weigh the entries' values and add them up by row."""
        totals = np.bincount(self._winners, to_winners * self.winner_weights, self._n_rows)
        totals += np.bincount(self._losers, to_losers * self.loser_weights, self._n_rows)
        return np.asarray(totals, dtype=float)


class _SortedEntries:
    """Each block in order of its scores, and what follows from that whatever the width."""

    def __init__(self, graded: GradedPairs, scores: Floats) -> None:
        self.scores = scores
        # With winners lowered by the margin, a pair's slack is its loser's value minus its
        # winner's. Centring each block keeps the prefix sums small, and so precise.
        blocks = graded.blocks
        values = scores.take(graded.rows) - graded.wins
        values -= (np.bincount(blocks, values) / graded.sizes).repeat(graded.sizes)
        order = sort_within(blocks, values)
        values, wins = values.take(order), graded.wins.take(order)
        self.spread, self.gaps = float(np.ptp(values)), np.diff(values, prepend=values[0])
        self.winning, self.losing = np.flatnonzero(wins), np.flatnonzero(~wins)
        self.high, self.low = values.take(self.winning), values.take(self.losing)
        self.sides = _Sides(graded, order.take(self.winning), order.take(self.losing))
        self.lasts = graded.loser_ends.take(blocks.take(self.winning))
        self.summed_lows = _prefix_sums(self.sides.loser_weights * self.low)

        corners = self.winning - np.arange(len(self.high))
        losses = _range_sums(self.summed_lows, corners, self.lasts)
        losses -= self.high * _range_sums(self.sides.summed_weights, corners, self.lasts)
        self.loss = float(self.sides.winner_weights @ losses)


class _Sweep:
    def __init__(self, graded: GradedPairs, entries: _SortedEntries, width: float) -> None:
        self._graded, self._scores, self._width = graded, entries.scores, width
        self.loss, high, low, lasts = entries.loss, entries.high, entries.low, entries.lasts

        # One ascending key for all blocks: a gap that the band cannot span is shortened.
        reach = min(width, 2 * entries.spread + 1)
        gaps = np.minimum(entries.gaps, 2 * reach)
        gaps[np.cumsum(graded.sizes[:-1])] = 2 * reach
        keys = np.cumsum(gaps)
        high_keys, low_keys = keys.take(entries.winning), keys.take(entries.losing)
        starts = np.searchsorted(low_keys, high_keys - graded.multiplier * reach)
        ends = np.searchsorted(low_keys, high_keys + (1 - graded.multiplier) * reach, side="right")
        self._band = band = _Ranges(entries.sides, starts, ends)

        feet = high - graded.multiplier * width
        ups = (_range_sums(entries.summed_lows, starts, ends) - feet * band.losers_weight) / width
        ups += _range_sums(entries.sides.summed_weights, ends, lasts)
        downs = (low * band.winners_weight - band.over_winners(feet)) / width
        downs += _spread(band.winner_weights, ends, lasts, len(low))
        self.total_slope = float(band.winner_weights @ ups)
        self.pull = band.per_row(ups, -downs)

    def band(self) -> _Ranges:
        return self._band

    def updated_pairs(self) -> GradedPairs:
        return self._graded

    def band_slopes(self) -> Floats:
        near = self._band.sample(self._band.size or 1)
        slacks = 1 - self._scores[near.better] + self._scores[near.worse]
        return near.weights * np.clip(self._graded.multiplier + slacks / self._width, 0, 1)


def sort_within(groups: Integers, values: Floats) -> Integers:
    """The order by group and then value; several times as fast as `np.lexsort`."""
    by_value = np.argsort(values)
    bits = len(values).bit_length()
    keys: Integers = groups.take(by_value) << bits | np.arange(len(values))
    keys.sort()
    return by_value.take(keys & (1 << bits) - 1)


def _prefix_sums(values: Floats) -> Floats:
    prefix = np.zeros(len(values) + 1)
    np.cumsum(values, out=prefix[1:])
    return prefix


def _range_sums(prefix: Floats, starts: Integers, ends: Integers) -> Floats:
    return prefix.take(ends) - prefix.take(starts)


def _spread(amounts: Floats, starts: Integers, ends: Integers, length: int) -> Floats:
    """Add each amount to every place in its range."""
    changes = np.bincount(starts, amounts, length + 1) - np.bincount(ends, amounts, length + 1)
    return np.cumsum(changes[:-1], dtype=float)


def _blocks(grades: Floats, queries: Integers) -> tuple[Integers, Integers, NDArray[np.bool_]]:
    """The row, block and side of each entry, in order of block. Every block has both sides."""
    order = sort_within(queries.astype(np.intp), grades)
    new_query = np.diff(queries[order], prepend=-1) != 0
    levels = np.cumsum(np.diff(grades[order], prepend=grades[order[:1]]) != 0)
    levels -= levels[new_query][np.cumsum(new_query) - 1]
    rows, firsts, sides = [], [], []
    for bit in range(max(1, int(levels.max(initial=0)).bit_length())):
        first = new_query | (np.diff(levels >> (bit + 1), prepend=0) != 0)
        block = np.cumsum(first) - 1
        wins = (levels >> bit) & 1 == 1
        kept = (np.bincount(block, wins) > 0)[block]
        rows.append(order[kept])
        firsts.append(first[kept])
        sides.append(wins[kept])
    return np.concatenate(rows), np.cumsum(np.concatenate(firsts)) - 1, np.concatenate(sides)
