"""What the training ratings say of a pair's user, item and time, for the blend's trees."""

import numpy as np

from striver.core.arrays import Array
from striver.mining.recommend.baselines import Biases
from striver.mining.recommend.ratings import UserItems, group_means

_DAMPING = 3


class RatingContext:
    def __init__(self, pairs: UserItems, ratings: Array, random: np.random.Generator) -> None:
        biases, (users, items) = Biases().fit(pairs, ratings, random), pairs.shape
        squares = (ratings - biases.predict(pairs)) ** 2
        squares -= squares.mean()
        lowest, highest = np.full(users, ratings.max()), np.full(users, ratings.min())
        np.minimum.at(lowest, pairs.users, ratings)
        np.maximum.at(highest, pairs.users, ratings)
        means = group_means(pairs.users, ratings - biases.mean_, users)
        spreads = group_means(pairs.users, squares, users, _DAMPING)
        self._users = np.column_stack(
            [pairs.user_counts, biases.users_, means, spreads, lowest, highest]
        )
        spreads = group_means(pairs.items, squares, items, _DAMPING)
        self._items = np.column_stack([pairs.item_counts, biases.items_, spreads])
        days = pairs.known_days
        self._timeline = None if days is None else _Timeline(pairs.users, days, ratings)

    def features(self, pairs: UserItems, predicted: Array) -> Array:
        """One row a pair, with NaN for what is not known."""
        columns = [self._users[pairs.users], self._items[pairs.items]]
        if self._timeline:
            return np.column_stack(columns + self._timeline.adjacent(pairs, predicted))
        return np.column_stack([*columns, np.full((len(pairs), 4), np.nan)])


class _Timeline:
    """Each user's ratings in order of time. People tend to repeat their last rating."""

    def __init__(self, users: Array, days: Array, ratings: Array) -> None:
        self._first = np.nanmin(days)
        self._span = np.nanmax(days) - self._first + 1
        keys = self._keys_of(users, days)
        order = keys.argsort()[: np.count_nonzero(~np.isnan(keys))]
        self._keys, self._ratings = keys[order], ratings[order].astype(np.float32)

    def adjacent(self, pairs: UserItems, predicted: Array) -> list[Array]:
        """For the user's ratings before and after: how many days off, and how much higher."""
        days = np.full(len(pairs), np.nan) if pairs.days is None else pairs.days
        after = self._keys.searchsorted(self._keys_of(pairs.users, days))
        columns = []
        for wanted in (after - 1, after):
            at = wanted.clip(0, len(self._keys) - 1)
            users, since_first = np.divmod(self._keys[at], self._span)
            found = (at == wanted) & (users == pairs.users) & ~np.isnan(days)
            gaps = np.abs(since_first - 0.5 + self._first - days), self._ratings[at] - predicted
            columns += [np.where(found, each, np.nan) for each in gaps]
        return columns

    def _keys_of(self, users: Array, days: Array) -> Array:
        keys: Array = users * self._span + (days - self._first + 0.5).clip(0.25, self._span - 0.25)
        return keys
