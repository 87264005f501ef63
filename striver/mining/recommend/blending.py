"""A blend of all the methods, learned from ratings that they were not shown.

As in the Netflix Prize (Töscher and Jahrer 2009), a ridge regression weighs the methods, and
boosted trees then correct it by what is known of the user, the item and the time.
"""

from typing import Any, Self

import numpy as np

from striver.core.arrays import Array
from striver.mining.recommend.baselines import Biases
from striver.mining.recommend.bellkor import SWEEPS, BellKor
from striver.mining.recommend.latent_classes import AspectModel, FlexibleMixture
from striver.mining.recommend.neighbours import (
    ItemNeighbours,
    PearsonNeighbours,
    VectorSpaceNeighbours,
)
from striver.mining.recommend.rating_context import RatingContext
from striver.mining.recommend.ratings import RatingMethod, UserItems

SINGLE_METHODS: dict[str, type[RatingMethod]] = {
    "bellkor": BellKor,
    "biases": Biases,
    "pearson": PearsonNeighbours,
    "vector-space": VectorSpaceNeighbours,
    "item-neighbours": ItemNeighbours,
    "aspect": AspectModel,
    "flexible-mixture": FlexibleMixture,
}

_HELD_OUT = 50_000
_FOLDS = 10
_MAX_FOLDS_USED = 6
_NEGLIGIBLE_SHARE = 0.02
_RIDGE = 100
_RATINGS_PER_TREE, _MIN_TREES, _MAX_TREES = 400, 20, 120
_MAX_COMPARISONS = 3e9
_MAX_SWEEPS, _SWEPT_RATINGS = 160, 40_000_000
_BLOCK = 1 << 18


def blend_weights(predictions: Array, ratings: Array) -> Array:
    """Least-squares weights that sum to 1. The fewer the ratings, the more the first column has."""
    differences = predictions[:, 1:] - predictions[:, :1]
    ridge = _RIDGE * (ratings.var() or 1.0) * np.eye(differences.shape[1])
    errors = ratings - predictions[:, 0]
    others = np.linalg.solve(differences.T @ differences + ridge, differences.T @ errors)
    return np.append(1 - others.sum(), others)


def affordable_methods(pairs: UserItems) -> list[str]:
    """Neighbours compare all ratings of an item, or of a user, with each other."""
    left_out = set()
    if np.square(pairs.item_counts, dtype=float).sum() > _MAX_COMPARISONS:
        left_out |= {"pearson", "vector-space"}
    if np.square(pairs.user_counts, dtype=float).sum() > _MAX_COMPARISONS:
        left_out |= {"item-neighbours"}
    return [name for name in SINGLE_METHODS if name not in left_out]


class _Members:
    def __init__(
        self,
        names: list[str],
        pairs: UserItems,
        ratings: Array,
        random: np.random.Generator,
        sweeps: int = SWEEPS,
    ) -> None:
        made = (BellKor(None, sweeps) if it == "bellkor" else SINGLE_METHODS[it]() for it in names)
        self._methods = [each.fit(pairs, ratings, random) for each in made]
        self.context = RatingContext(pairs, ratings, random)

    def predict(self, pairs: UserItems) -> Array:
        return np.column_stack([each.predict(pairs) for each in self._methods])


class Blend:
    """The ratings must be in random order, as the first ones are held out."""

    def fit(self, pairs: UserItems, ratings: Array, random: np.random.Generator) -> Self:
        names, count = affordable_methods(pairs), len(pairs)
        size = min(count // _FOLDS, _HELD_OUT)
        predictions, contexts = [], []
        members = None
        for start in range(0, min(size * _MAX_FOLDS_USED, _HELD_OUT), size or 1):
            rest = np.r_[:start, start + size : count] if start else slice(size, None)
            members = _Members(names, pairs.take(rest), ratings[rest], random)
            held_out = pairs.take(slice(start, start + size))
            predictions.append(members.predict(held_out))
            contexts.append(members.context.features(held_out, predictions[-1][:, 0]))
        if members is None or size > _NEGLIGIBLE_SHARE * count:
            sweeps = int(np.clip(_SWEPT_RATINGS // count, SWEEPS, _MAX_SWEEPS))
            members = _Members(names, pairs, ratings, random, sweeps)
        self._members = members
        self._trees: Any = None
        self._weights: Array = np.eye(len(names))[0]
        if predictions:
            self._learn(np.vstack(predictions), np.vstack(contexts), ratings, random)
        self.weights_ = dict(zip(names, self._weights.tolist(), strict=True))
        return self

    def predict(self, pairs: UserItems) -> Array:
        predictions = self._members.predict(pairs)
        blended: Array = predictions @ self._weights
        for start in range(0, len(pairs), _BLOCK) if self._trees else ():
            at = slice(start, start + _BLOCK)
            context = self._members.context.features(pairs.take(at), predictions[at, 0])
            blended[at] += self._trees.predict(self._tree_inputs(predictions[at], context))
        return blended

    def _learn(
        self, predictions: Array, context: Array, ratings: Array, random: np.random.Generator
    ) -> None:
        ratings = ratings[: len(predictions)]
        self._weights = blend_weights(predictions, ratings)
        if (trees := min(len(ratings) // _RATINGS_PER_TREE, _MAX_TREES)) < _MIN_TREES:
            return
        from sklearn.ensemble import HistGradientBoostingRegressor

        self._known = ~np.isnan(context).all(axis=0)
        self._trees = HistGradientBoostingRegressor(
            max_iter=trees,
            learning_rate=0.04,
            max_leaf_nodes=8,
            min_samples_leaf=200,
            l2_regularization=100,
            max_features=0.4,
            max_bins=63,
            early_stopping=False,
            random_state=int(random.integers(2**31)),
        ).fit(self._tree_inputs(predictions, context), ratings - predictions @ self._weights)

    def _tree_inputs(self, predictions: Array, context: Array) -> Array:
        blended = predictions @ self._weights
        return np.column_stack([blended, predictions - blended[:, None], context[:, self._known]])
