"""Ratings as arrays of numbers, and what every method does with them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from scipy.sparse import csr_array

from striver.core.arrays import Array
from striver.mining.matrices import Matrix


@dataclass(frozen=True)
class UserItems:
    """Pairs of a user and an item, each numbered from 0. A number need not be in any pair."""

    users: Array
    items: Array
    days: Array | None
    """The time of each pair in days, NaN where it is not known."""
    shape: tuple[int, int]
    """How many numbers there are for users, and for items."""

    def __len__(self) -> int:
        return len(self.users)

    def take(self, places: Array | slice) -> Self:
        days = None if self.days is None else self.days[places]
        return replace(self, users=self.users[places], items=self.items[places], days=days)

    def transposed(self) -> Self:
        """With the items in the users' part."""
        return replace(self, users=self.items, items=self.users, shape=self.shape[::-1])

    def matrix(self, values: Array | None = None) -> Matrix:
        """Users by items; 1 for each pair unless values are given."""
        values = np.ones(len(self), np.float32) if values is None else values
        cells = self.users.astype(np.int32), self.items.astype(np.int32)
        return csr_array((values, cells), shape=self.shape)

    @cached_property
    def known_days(self) -> Array | None:
        """The days, unless none of them is known."""
        return None if self.days is None or np.isnan(self.days).all() else self.days

    @cached_property
    def user_counts(self) -> Array:
        return np.bincount(self.users, minlength=self.shape[0])

    @cached_property
    def item_counts(self) -> Array:
        return np.bincount(self.items, minlength=self.shape[1])


class RatingMethod(Protocol):
    """No pair stands twice in training. A user or an item without ratings still gets a guess."""

    def fit(self, pairs: UserItems, ratings: Array, random: np.random.Generator) -> Self: ...

    def predict(self, pairs: UserItems) -> Array: ...


def latest_ratings(pairs: UserItems) -> Array:
    """The place of each distinct pair's last rating, by time and then by place."""
    keys = pairs.users * pairs.shape[1] + pairs.items
    order = keys.argsort(kind="stable")
    is_last = np.append(np.diff(keys[order]) != 0, True)
    if pairs.days is not None and not is_last.all():
        order = np.lexsort((np.nan_to_num(pairs.days, nan=-np.inf), keys))
    latest: Array = order[is_last]
    return latest


def group_means(groups: Array, values: Array, size: int, damping: float = 0) -> Array:
    """Each group's mean, as if it also had `damping` zeros. An empty group has 0."""
    counts = np.bincount(groups, minlength=size) + damping
    means: Array = np.bincount(groups, values, size) / np.where(counts > 0, counts, 1)
    return means


def rmse(predicted: Array, ratings: Array) -> float:
    return float(np.sqrt(np.mean((predicted - ratings) ** 2)))
