"""BellKor's factor model: biases, implicit feedback and time (Koren 2009, timeSVD++).

    r = μ + b_u + α_u dev_u(t) + b_u,day + b_i + b_i,period
          + q_i · (p_u + α'_u dev_u(t) + |N(u)|^-1/2 Σ y_j)

It departs from the paper in being fitted by Gibbs sampling, not gradient descent. Also, items have
implicit feedback as users do, so have the biases, a steady user's ratings count for more, and only
a quarter of the factors drift.
"""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from striver.core.arrays import Array
from striver.mining.recommend.gibbs import Chain, Effect, ImplicitEffect, ImplicitFeedback
from striver.mining.recommend.rating_times import RatingTimes
from striver.mining.recommend.ratings import UserItems

SWEEPS = 32

_FACTORS_PER_DRIFT = 4
_BIAS_PENALTY, _FACTOR_PENALTY, _TIME_PENALTY, _DRIFT_PENALTY = 7.0, 8.0, 50.0, 200.0
"""Where the chain starts, for ratings of spread 1. It learns its own after the warm-up."""
_STEADINESS = 20.0
"""How many ratings' worth of everyone's error each user's estimate starts with."""
_WARM_UP, _MAX_BURN_IN = 4, 20
_MAX_RUNS, _MAX_KEPT = 12, 50_000_000
_BLOCK = 1 << 16


def factor_count(pairs: UserItems) -> int:
    """As many as the ratings can determine."""
    owners = np.count_nonzero(pairs.user_counts) + np.count_nonzero(pairs.item_counts)
    return int(np.clip(2.2 * np.sqrt(len(pairs) / owners) - 1, 2, 24))


def user_precisions(squares: Array, counts: Array) -> Array:
    """One over each user's squared error, which is drawn towards everyone's."""
    usual = max(squares.sum() / counts.sum(), 1e-3)
    return np.asarray((counts + _STEADINESS) / (squares + _STEADINESS * usual), np.float32)


@dataclass
class _Parameters:
    """Rows are users or items. Column 0 is the bias, and the rest are factors."""

    users: Array
    alphas: Array
    items: Array
    time_biases: list[Array]

    def predict(self, users: Array, items: Array, drifts: Array) -> Array:
        p, q, alpha = self.users[users], self.items[items], self.alphas[users]
        p[:, : alpha.shape[1]] += alpha * drifts[:, None]
        predicted: Array = p[:, 0] + q[:, 0] + np.einsum("ij,ij->i", p[:, 1:], q[:, 1:])
        return predicted


class BellKor:
    """`factors` is chosen from the density unless given. More `sweeps` are slower and better."""

    def __init__(self, factors: int | None = None, sweeps: int = SWEEPS) -> None:
        self.factors = factors
        self.sweeps = sweeps

    def fit(self, pairs: UserItems, ratings: Array, random: np.random.Generator) -> Self:
        self._mean, self._spread = float(ratings.mean()), float(ratings.std()) or 1.0
        self._times = None if pairs.known_days is None else RatingTimes(pairs, pairs.known_days)
        chain = Chain((ratings - self._mean) / self._spread, random)
        factors = factor_count(pairs) if self.factors is None else self.factors
        sampler = _Sampler(pairs, chain, factors, self._times)
        burn_in = min(self.sweeps // 4, _MAX_BURN_IN)
        for sweep in range(burn_in):
            sampler.sweep()
            chain.learns_penalties = sweep + 1 >= _WARM_UP
        # Factors turn as the chain goes on, so only those of a short run can be averaged.
        runs = min(self.sweeps - burn_in, _MAX_RUNS, max(1, _MAX_KEPT // sampler.size))
        self._runs = [sampler.average((self.sweeps - burn_in) // runs) for _ in range(runs)]
        return self

    def predict(self, pairs: UserItems) -> Array:
        predicted, drifts = np.zeros(len(pairs)), np.zeros(len(pairs), np.float32)
        if self._times and pairs.days is not None:
            drifts = self._times.drifts(pairs, pairs.days)
            by_kind = zip(*(run.time_biases for run in self._runs), strict=True)
            biases = [np.mean(each, axis=0) for each in by_kind]
            predicted += self._times.look_up(biases, pairs, pairs.days)
        for start in range(0, len(pairs), _BLOCK):
            at = slice(start, start + _BLOCK)
            block = pairs.users[at], pairs.items[at], drifts[at]
            predicted[at] += np.mean([run.predict(*block) for run in self._runs], axis=0)
        return self._mean + self._spread * predicted


class _Sampler:
    def __init__(
        self, pairs: UserItems, chain: Chain, factors: int, times: RatingTimes | None
    ) -> None:
        self._pairs, self._chain = pairs, chain
        rated = pairs.matrix()
        of_users = ImplicitFeedback(csr_array(rated.T), pairs.user_counts)
        of_items = ImplicitFeedback(rated, pairs.item_counts)
        penalties = [_BIAS_PENALTY] + [_FACTOR_PENALTY] * factors
        self._users = [ImplicitEffect(pairs.users, of_users, each) for each in penalties]
        self._items = [ImplicitEffect(pairs.items, of_items, each) for each in penalties]
        self._alphas: list[Effect] = []
        self._time_biases: list[Effect] = []
        if times and pairs.days is not None:
            self._drifts = times.drifts(pairs, pairs.days)
            drifting = range(1 + factors // _FACTORS_PER_DRIFT)
            self._alphas = [Effect(pairs.users, pairs.shape[0], _DRIFT_PENALTY) for _ in drifting]
            self._time_biases = [
                Effect(each.of_training, each.size, _TIME_PENALTY) for each in times.groups
            ]
        self._ones = np.ones(len(pairs), np.float32)
        self._effects = [*self._users, *self._alphas, *self._items, *self._time_biases]
        self.size = sum(len(each.values) for each in self._effects)

    def sweep(self) -> None:
        """Draw every effect once, given the others."""
        pairs, chain = self._pairs, self._chain
        for column, (user, item, alpha) in enumerate(
            zip_longest(self._users, self._items, self._alphas)
        ):
            inputs = item.values.take(pairs.items) if column else self._ones
            user.draw(inputs, chain)
            if alpha:
                alpha.draw(inputs * self._drifts, chain)
            if column:
                inputs = user.values.take(pairs.users)
                if alpha:
                    inputs += alpha.values.take(pairs.users) * self._drifts
            item.draw(inputs, chain)
        for each in self._time_biases:
            each.draw(self._ones, chain)
        squares = np.bincount(pairs.users, chain.residuals**2, pairs.shape[0])
        chain.weights = user_precisions(squares, pairs.user_counts).take(pairs.users)

    def average(self, sweeps: int) -> _Parameters:
        """The mean of some further sweeps."""
        means = {each: np.zeros_like(each.values) for each in self._effects}
        for _ in range(sweeps):
            self.sweep()
            for effect, mean in means.items():
                mean += effect.expected / sweeps
        users = np.column_stack([means[each] for each in (*self._users, *self._alphas)])
        return _Parameters(
            users[:, : len(self._users)],
            users[:, len(self._users) :],
            np.column_stack([means[each] for each in self._items]),
            [means[each] for each in self._time_biases],
        )
