"""Φ(q,d), after Joachims 2002. Serving and training both derive it here, from a snapshot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from striver.core.kernels import Bytes, Float32s, Float64s, Int16s, Table, kernel
from striver.core.keys import key_host
from striver.core.records import DEPTH, MEASURE_SCALE, Floats, Snapshot

_CUTOFFS = (1, 10, 50)
_RANK = np.arange(DEPTH + 1)
# Each feature of one backend's rank, as a table over the ranks; rank 0 means absent.
_OF_RANK = {
    **{f"top{cutoff}": cutoff >= _RANK for cutoff in _CUTOFFS},
    "rank": (DEPTH - _RANK) / DEPTH,
    "reciprocal": 5 / (4 + _RANK),
}
_RANK_TABLE = (np.array(list(_OF_RANK.values())) * (_RANK > 0)).astype(np.float32)


@dataclass(frozen=True)
class Features:
    """The dense part of Φ: each backend's rank features, how many backends agree, the logged
    measures, and any further columns that a model adds."""

    snapshot: Snapshot
    further_names: tuple[str, ...] = ()
    further: Floats | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return _names(self.snapshot.backends, self.snapshot.names, self.further_names)

    @cached_property
    def values(self) -> Floats:
        """One row a candidate, one column a name."""
        values = _columns(self.snapshot)
        return (values if self.further is None else np.concatenate([values, self.further.T])).T

    def dot(self, weights: Float64s) -> Floats:
        """`values @ weights`, without building the values."""
        ranks, measures = map(np.ascontiguousarray, (self.snapshot.ranks, self.snapshot.measures))
        scores = _weighted_sums(ranks, measures, _RANK_TABLE, weights)
        if self.further is not None:
            scores += self.further @ weights[-len(self.further_names) :]
        return scores

    def aligned(self, names: Sequence[str]) -> Floats:
        """The columns with these names.

        One that is missing is the same for every candidate, so it decides no pair.
        """
        here, there = _common_columns(self.names, tuple(names))
        values = np.zeros((len(self.values), len(names)), np.float32)
        values[:, there] = self.values[:, here]
        return values


def phi(snapshot: Snapshot) -> Features:
    return Features(snapshot)


def _columns(snapshot: Snapshot) -> Floats:
    backends, count = snapshot.ranks.shape
    of_rank = _RANK_TABLE.take(snapshot.ranks, axis=1)
    agreeing = of_rank[: len(_CUTOFFS)].sum(axis=1)
    exactly = agreeing[:, None, :] == np.arange(backends + 1, dtype=np.float32)[:, None]
    return np.concatenate(
        [
            of_rank.reshape(len(_OF_RANK) * backends, count),
            exactly.reshape(len(_CUTOFFS) * (backends + 1), count),
            snapshot.measures / np.float32(MEASURE_SCALE),
        ],
        dtype=np.float32,
    )


@kernel
def _weighted_sums(
    ranks: Table[Bytes], measures: Table[Int16s], of_rank: Table[Float32s], weights: Float64s
) -> Float64s:
    """The weights are in the order of `_names`."""
    (backends, count), kinds, cutoffs = ranks.shape, len(of_rank), len(_CUTOFFS)
    scores, agreeing = np.zeros(count), np.zeros((cutoffs, count), np.int64)
    for backend in range(backends):
        for kind in range(kinds):
            weight = weights[kind * backends + backend]
            for at in range(count if weight else 0):
                scores[at] += weight * of_rank[kind, ranks[backend, at]]
        for kind in range(cutoffs):
            for at in range(count):
                agreeing[kind, at] += 0 < ranks[backend, at] <= _CUTOFFS[kind]
    first = kinds * backends
    for kind in range(cutoffs):
        for at in range(count):
            scores[at] += weights[first + agreeing[kind, at]]
        first += backends + 1
    for row in range(len(measures)):
        weight = weights[first + row] / MEASURE_SCALE
        for at in range(count):
            scores[at] += weight * measures[row, at]
    return scores


def indicators(key: str) -> list[str]:
    """The sparse part of Φ: the names of the indicators that are 1 for this document."""
    names = [f"url:{key}"]
    if host := key_host(key):
        names.append(f"domain:{host}")
        ending = host.rpartition(".")[2]
        if len(ending) == 2 and ending.isalpha() and ending != host:
            names.append(f"country:{ending}")
    return names


@lru_cache(maxsize=64)
def _names(
    backends: tuple[str, ...], measures: tuple[str, ...], further: tuple[str, ...]
) -> tuple[str, ...]:
    return (
        *(f"{kind}_{backend}" for kind in _OF_RANK for backend in backends),
        *(f"top{cutoff}count_{n}" for cutoff in _CUTOFFS for n in range(len(backends) + 1)),
        *measures,
        *further,
    )


@lru_cache(maxsize=64)
def _common_columns(have: tuple[str, ...], want: tuple[str, ...]) -> tuple[list[int], list[int]]:
    there = [column for column, name in enumerate(want) if name in have]
    return [have.index(want[column]) for column in there], there
