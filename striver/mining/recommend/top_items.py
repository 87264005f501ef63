"""Each user's top items: the scorers' candidates, in an order learned from held-out choices."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from striver.core.arrays import Array
from striver.mining.matrices import Matrix, with_values
from striver.mining.recommend.item_scores import ItemScorers
from striver.mining.recommend.ratings import UserItems
from striver.mining.recommend.top_products import highest, rows_of

_DEPTH, _CANDIDATES = 100, 60
_RANK_OFFSET = 10
_HELD_OUT_SHARE, _MAX_HELD_OUT_USERS = 0.15, 6_000
_MIN_HITS = 300
_BLOCK_CELLS = 400_000


def reciprocal_ranks(scores: Matrix) -> Matrix:
    """1 / (10 + rank) for cells that stand best first. Their sum is reciprocal rank fusion."""
    ranks = np.arange(scores.nnz) - scores.indptr[rows_of(scores)]
    return with_values(scores, 1 / (_RANK_OFFSET + ranks))


@dataclass(frozen=True)
class _Candidates:
    fused: Matrix
    features: Array
    """One row for each cell of `fused`."""


def _candidates(scorers: ItemScorers, users: Array, without: Matrix, count: int) -> _Candidates:
    scores = list(scorers.scores(users, without, max(count, _DEPTH)))
    ranks = map(reciprocal_ranks, scores)
    fused = highest(sum(ranks, next(ranks)), max(count, _CANDIDATES))
    if not fused.nnz:
        return _Candidates(fused, np.empty((0, 0)))
    rows, items = rows_of(fused), fused.indices
    raw = [each[rows, items] for each in scores]
    tops = (np.maximum(each.max(axis=1).toarray(), 1e-9)[rows] for each in scores)
    relative = [*map(np.divide, raw, tops), *scorers.factor_scores(users[rows], items)]
    measures = np.column_stack([fused.data, *raw, *relative])
    popularity = np.log1p(scorers.item_counts[items])[:, None]
    activity = np.log1p(scorers.user_counts[users[rows]])[:, None]
    # Which scorer to trust depends on how much the user has chosen.
    by_activity = activity * np.column_stack([*relative, popularity])
    columns = measures, np.sqrt(np.abs(measures)), popularity, activity, by_activity
    return _Candidates(fused, np.hstack(columns, dtype=np.float32))


class TopItems:
    def fit(self, chosen: UserItems, terms: "Matrix | None", random: np.random.Generator) -> Self:
        """No pair may stand twice. `terms` is items by terms, with rows of length 1."""
        self._ranker = _learn_ranker(chosen, terms, random)
        self._scorers = ItemScorers(chosen.matrix(), terms, random)
        self._popular = np.argsort(-chosen.item_counts, kind="stable")
        self._popular = self._popular[: np.count_nonzero(chosen.item_counts)]
        return self

    def top(self, users: Array, known: Matrix, count: int) -> list[list[int]]:
        """Best first, without each user's `known` items. Popular ones fill a short list."""
        lists = []
        step = _BLOCK_CELLS // max(count, _DEPTH)
        for start in range(0, len(users), step):
            block = users[start : start + step]
            without = known[block]
            found = _candidates(self._scorers, block, without, count)
            ranked = found.fused
            if self._ranker and ranked.nnz:
                scores = self._ranker.decision_function(found.features)
                ranked = with_values(ranked, scores - scores.min() + 1)
            ranked = highest(ranked, count)
            for row in range(len(block)):
                items, own = _row(ranked, row), _row(without, row)
                if len(items) < count:
                    popular, taken = self._popular[: count + len(own)].tolist(), {*items, *own}
                    items += [item for item in popular if item not in taken]
                lists.append(items[:count])
        return lists


def _row(cells: Matrix, row: int) -> list[int]:
    columns: list[int] = cells.indices[cells.indptr[row] : cells.indptr[row + 1]].tolist()
    return columns


def _learn_ranker(chosen: UserItems, terms: "Matrix | None", random: np.random.Generator) -> Any:
    """A logistic regression of whether a candidate was held out, or None with too few that were."""
    sampled = np.zeros(chosen.shape[0], bool)
    sampled[random.permutation(np.flatnonzero(chosen.user_counts > 1))[:_MAX_HELD_OUT_USERS]] = True
    is_held_out = sampled[chosen.users] & (random.random(len(chosen)) < _HELD_OUT_SHARE)
    if is_held_out.sum() < _MIN_HITS:
        return None
    rest, held_out = chosen.take(~is_held_out).matrix(), chosen.take(is_held_out).matrix()
    users = np.flatnonzero(held_out.sum(axis=1))
    found = _candidates(ItemScorers(rest, terms, random), users, rest[users], _CANDIDATES)
    if found.fused.nnz < 2 * _MIN_HITS:
        return None
    owners = users[rows_of(found.fused)]
    hits = held_out[owners, found.fused.indices] > 0
    useful = np.isin(owners, owners[hits])
    if min(hits.sum(), (useful & ~hits).sum()) < _MIN_HITS:
        return None
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    ranker = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, solver="newton-cholesky"))
    # Otherwise the few users who choose most would decide for all.
    weights = held_out.sum(axis=1)[owners[useful]] ** -0.5
    features = found.features[useful].astype(float)
    return ranker.fit(features, hits[useful], logisticregression__sample_weight=weights)
