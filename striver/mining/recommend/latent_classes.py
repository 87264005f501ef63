"""The aspect model (Hofmann and Puzicha 1999) and the flexible mixture model (Si and Jin 2003).

Both say P(u, i, r) = Σ P(u | y) P(i | z) P(y, z, r), over user classes y and item classes z, and
differ only in the form of the last factor. EM fits them. Unlike in the papers, each user and item
has a few imagined ratings spread over all classes, and classes start out ordered by bias.
"""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from scipy.sparse import csc_array
from scipy.stats import rankdata

from striver.core.arrays import Array
from striver.mining.recommend.baselines import Biases
from striver.mining.recommend.ratings import UserItems, group_means

_MAX_LEVELS = 21
_FOCUS = 8
"""How closely the first classes follow the order of the biases."""
_BLOCK = 1 << 16


def posteriors(users: Array, items: Array, joint: Array) -> tuple[Array, Array, Array]:
    """The E step for one level: each rating's P(y | ...) and P(z | ...), and Σ P(y, z | ...).

    `users` and `items` have each rating's P(u | y) and P(i | z); `joint` is P(y, z, r).
    """
    of_users = users * (items @ joint.T)
    scale = 1 / np.einsum("ij->i", of_users)[:, None]
    users = users * scale
    return of_users * scale, items * (users @ joint), joint * (users.T @ items)


def emissions(counts: Array, smoothing: float) -> Array:
    """The M step for P(u | y) or P(i | z), from each one's expected count in each class."""
    smoothed = counts + smoothing * counts.sum(axis=0) / counts.sum() + 1e-9
    return np.asarray(smoothed / smoothed.sum(axis=0), np.float32)


def expected_rating(users: Array, items: Array, joint: Array, levels: Array) -> Array:
    """Σ r P(u, i, r) / Σ P(u, i, r), where `joint` is indexed by level, y and z."""
    above, below = np.tensordot(levels, joint, 1), joint.sum(axis=0, dtype=float)
    expected: Array = ((users @ above) * items).sum(axis=1) / ((users @ below) * items).sum(axis=1)
    return expected


def rating_levels(ratings: Array) -> tuple[Array, Array]:
    """The distinct ratings and each rating's place among them. A fine scale is made coarser."""
    edges = np.unique(ratings)
    if len(edges) > _MAX_LEVELS:
        edges = np.unique(
            np.quantile(ratings, np.arange(_MAX_LEVELS) / _MAX_LEVELS, method="lower")
        )
    places = edges.searchsorted(ratings, "right") - 1
    return group_means(places, ratings, len(edges)), places


class _LatentClasses(ABC):
    smoothing: float
    """How many imagined ratings each user and item has."""

    def __init__(self, classes: int = 8, rounds: int = 30) -> None:
        self.classes = classes
        self.rounds = rounds

    @abstractmethod
    def joint(self, counts: Array) -> Array:
        """The M step for P(y, z, r), from expected counts by level, y and z."""

    def fit(self, pairs: UserItems, ratings: Array, random: np.random.Generator) -> Self:
        self.levels_, places = rating_levels(ratings)
        blocks = [
            (level, pairs.take(at[start : start + _BLOCK]))
            for level in range(len(self.levels_))
            for at in [np.flatnonzero(places == level)]
            for start in range(0, len(at), _BLOCK)
        ]
        biases = Biases().fit(pairs, ratings, random)
        self.users_ = self._first_emissions(biases.users_, pairs.user_counts, random)
        self.items_ = self._first_emissions(biases.items_, pairs.item_counts, random)
        self.joint_ = self.joint(np.ones((len(self.levels_), self.classes, self.classes), "f"))
        for _ in range(self.rounds):
            users, items, counts = map(np.zeros_like, (self.users_, self.items_, self.joint_))
            for level, block in blocks:
                of_users, of_items, of_both = posteriors(
                    self.users_.take(block.users, axis=0),
                    self.items_.take(block.items, axis=0),
                    self.joint_[level],
                )
                users += _sums(block.users, of_users, len(users))
                items += _sums(block.items, of_items, len(items))
                counts[level] += of_both
            self.users_ = emissions(users, self.smoothing)
            self.items_ = emissions(items, self.smoothing)
            self.joint_ = self.joint(counts + 1e-6)
        return self

    def predict(self, pairs: UserItems) -> Array:
        users, items = self.users_[pairs.users], self.items_[pairs.items]
        return expected_rating(users, items, self.joint_, self.levels_)

    def _first_emissions(self, biases: Array, counts: Array, random: np.random.Generator) -> Array:
        gaps = rankdata(biases)[:, None] / len(biases) - np.linspace(0, 1, self.classes)
        shares = np.exp(-_FOCUS * gaps**2) * random.uniform(0.5, 1, gaps.shape)
        return emissions(shares * (counts / shares.sum(axis=1))[:, None], self.smoothing)


class AspectModel(_LatentClasses):
    """One class z stands behind the user, the item and the rating: P(z) P(r | z)."""

    smoothing = 4.0

    def joint(self, counts: Array) -> Array:
        same = counts * np.eye(self.classes, dtype=np.float32)
        joint: Array = same / same.sum()
        return joint


class FlexibleMixture(_LatentClasses):
    """Users and items have classes of their own: P(y) P(z) P(r | y, z)."""

    smoothing = 1.0

    def joint(self, counts: Array) -> Array:
        both = counts.sum(axis=0)
        shares = both / both.sum()
        joint: Array = np.outer(shares.sum(axis=1), shares.sum(axis=0)) * counts / both
        return joint


def _sums(groups: Array, rows: Array, size: int) -> Array:
    cells = np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1)
    sums: Array = csc_array(cells, shape=(size, len(groups))) @ rows
    return sums
