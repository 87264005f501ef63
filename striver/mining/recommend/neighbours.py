"""Ratings from those of similar users, or of similar items.

Similarities are worked out for one user at a time and never stored, so memory follows the ratings.
"""

from typing import Self

import numpy as np
from scipy.sparse import csr_array

from striver.core.arrays import Array, starts_of
from striver.core.kernels import Float32s, Float64s, Int32s, Int64s, Out, formula, kernel
from striver.mining.recommend.baselines import Biases
from striver.mining.recommend.ratings import UserItems, group_means
from striver.mining.recommend.top_products import parts

_TINY = 1e-9


@formula
def cosine(products: float, squares: float, other_squares: float) -> float:
    """Σ xy / √(Σ x² Σ y²). Of ratings less their users' means, this is Pearson's correlation."""
    return products / np.sqrt(squares * other_squares) if squares * other_squares > _TINY else 0.0


@formula
def shrunk(similarity: float, shared: float, shrinkage: float) -> float:
    """Koren's (n - 1) / (n - 1 + λ) of a similarity from n ratings, and 0 for a negative one."""
    return max(similarity, 0.0) * (shared - 1) / (shared - 1 + shrinkage)


class PearsonNeighbours:
    """r = mean_u + Σ w_uv (r_vi - mean_v) / Σ |w_uv| over all v who rated i (Resnick et al. 1994).

    w is the correlation over the items that both rated. Without any such v, the biases answer.
    """

    def fit(self, pairs: UserItems, ratings: Array, random: np.random.Generator) -> Self:
        self._biases = Biases().fit(pairs, ratings, random)
        self._means = group_means(pairs.users, ratings, pairs.shape[0])
        deviations = ratings - self._means[pairs.users]
        self._votes = _NeighbourVotes(pairs, self._compared(ratings, deviations), deviations)
        return self

    def predict(self, pairs: UserItems) -> Array:
        sums, weights = self._votes.count(pairs)
        voted = self._means[pairs.users] + sums / np.maximum(weights, _TINY)
        return np.where(weights > _TINY, voted, self._biases.predict(pairs))

    def _compared(self, ratings: Array, deviations: Array) -> Array:
        return deviations


class VectorSpaceNeighbours(PearsonNeighbours):
    """The same, with the cosine of the ratings themselves for w."""

    def _compared(self, ratings: Array, deviations: Array) -> Array:
        return ratings


class ItemNeighbours:
    """r = b_ui + Σ w_ij (r_uj - b_uj) / (λ + Σ w_ij) over the j that u rated (Koren 2010).

    w is the shrunk correlation of what the biases b leave unexplained.
    """

    def __init__(self, shrinkage: float = 100, damping: float = 0.4) -> None:
        self.shrinkage = shrinkage
        self.damping = damping

    def fit(self, pairs: UserItems, ratings: Array, random: np.random.Generator) -> Self:
        self._biases = Biases().fit(pairs, ratings, random)
        deviations = ratings - self._biases.predict(pairs)
        self._votes = _NeighbourVotes(pairs.transposed(), deviations, deviations, self.shrinkage)
        return self

    def predict(self, pairs: UserItems) -> Array:
        sums, weights = self._votes.count(pairs.transposed())
        predicted: Array = self._biases.predict(pairs) + sums / (weights + self.damping + _TINY)
        return predicted


class _NeighbourVotes:
    def __init__(
        self, pairs: UserItems, compared: Array, deviations: Array, shrinkage: float = 0
    ) -> None:
        by_user = pairs.matrix(compared)
        self._by_user, self._by_item = parts(by_user), parts(csr_array(by_user.T))
        self._deviations = parts(pairs.transposed().matrix(deviations))[2]
        self._shrinkage = float(shrinkage)

    def count(self, pairs: UserItems) -> tuple[Array, Array]:
        """For each pair, Σ w times deviation and Σ |w| over the item's other raters."""
        order = np.argsort(pairs.users)
        sums, weights = np.zeros((2, len(pairs)))
        asked = starts_of(pairs.user_counts), order, np.ascontiguousarray(pairs.items)
        known = *self._by_user, *self._by_item, self._deviations
        _count_votes(*known, *asked, self._shrinkage, sums, weights)
        return sums, weights


@kernel
def _count_votes(
    user_starts: Int64s,
    items: Int32s,
    user_values: Float32s,
    item_starts: Int64s,
    raters: Int32s,
    item_values: Float32s,
    deviations: Float32s,
    asked_starts: Int64s,
    asked_order: Int64s,
    asked_items: Int64s,
    shrinkage: float,
    sums: Out[Float64s],
    weights: Out[Float64s],
) -> None:
    users = len(user_starts) - 1
    totals, similarity = np.zeros((users, 4)), np.zeros(users)
    met = np.empty(users + 1, np.uint32)
    for user in range(users):
        asked = asked_order[asked_starts[user] : asked_starts[user + 1]]
        size = 0
        for own in range(user_starts[user], user_starts[user + 1] * (len(asked) > 0)):
            x = float(user_values[own])
            for at in range(item_starts[items[own]], item_starts[items[own] + 1]):
                other, y = np.uint32(raters[at]), float(item_values[at])
                met[size] = other
                size += totals[other, 3] == 0
                totals[other, 0] += x * y
                totals[other, 1] += x * x
                totals[other, 2] += y * y
                totals[other, 3] += 1
        for other in met[:size]:
            w = cosine(totals[other, 0], totals[other, 1], totals[other, 2])
            similarity[other] = shrunk(w, totals[other, 3], shrinkage) if shrinkage else w
        similarity[user] = 0
        for pair in asked:
            total = weight = 0.0
            for at in range(item_starts[asked_items[pair]], item_starts[asked_items[pair] + 1]):
                total += similarity[raters[at]] * deviations[at]
                weight += abs(similarity[raters[at]])
            sums[pair], weights[pair] = total, weight
        for other in met[:size]:
            totals[other, 0] = totals[other, 1] = totals[other, 2] = totals[other, 3] = 0
            similarity[other] = 0
