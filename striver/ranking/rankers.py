"""What orders the merged candidates, and the baselines that need no clicks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from striver.core.kernels import Bytes, Float64s, Table, int64, kernel
from striver.core.records import DEPTH, Floats, Integers
from striver.core.top import best
from striver.ranking.click_memory import Beliefs
from striver.ranking.features import Features, phi
from striver.ranking.model import Model
from striver.ranking.snapshots import take_snapshot
from striver.retrieval.candidates import Candidates

RRF_CONSTANT = 60  # Cormack, Clarke and Büttcher 2009
_RECIPROCALS = np.append(0, 1 / (RRF_CONSTANT + np.arange(1, DEPTH + 1)))


class Ranker(Protocol):
    """Scores a query's candidates; higher ranks first."""

    def scores(self, query_key: str, features: Features) -> Floats:
        """One score a candidate, or minus infinity for one that it would not list."""


class Ranking(NamedTuple):
    """The rows that a ranker lists, best first, and what exploration needs to know of it."""

    rows: Integers
    scores: Floats
    beliefs: Beliefs | None
    trained: bool


def rank(ranker: Ranker, query_key: str, features: Features) -> Ranking:
    """Ties keep the candidates' order."""
    model = ranker if isinstance(ranker, Model) else None
    beliefs = model.beliefs(query_key, features) if model else None
    scores = beliefs.scores if beliefs else ranker.scores(query_key, features)
    return Ranking(
        best(scores, len(scores)), scores, beliefs, trained=bool(model and model.propensities)
    )


class Rankings:
    """One query's features and rankings, each computed when it is first needed, and once."""

    def __init__(self, candidates: Candidates, query_key: str) -> None:
        self._candidates = candidates
        self._query_key = query_key
        self._made: dict[int, tuple[Ranker, Ranking]] = {}  # Holding a ranker keeps its id unique.

    @cached_property
    def features(self) -> Features:
        found = self._candidates
        return phi(take_snapshot(found.keys, found.ranks, found.scores, found.signals()))

    def by(self, ranker: Ranker) -> Ranking:
        if id(ranker) not in self._made:
            self._made[id(ranker)] = ranker, rank(ranker, self._query_key, self.features)
        return self._made[id(ranker)][1]

    def keys_by(self, ranker: Ranker) -> list[str]:
        """The keys of the ranker's list."""
        return [self._candidates.keys[row] for row in self.by(ranker).rows[:DEPTH].tolist()]


@dataclass(frozen=True, slots=True)
class BackendOrder:
    """One backend's own list."""

    backend: str

    def scores(self, query_key: str, features: Features) -> Floats:
        snapshot = features.snapshot
        if self.backend not in snapshot.backends:
            return np.full(len(snapshot.keys), -np.inf)
        ranks = snapshot.ranks[snapshot.backends.index(self.backend)]
        return np.where(ranks > 0, -ranks.astype(float), -np.inf)


@dataclass(frozen=True, slots=True)
class ReciprocalRankFusion:
    """The sum over backends of weight / (60 + rank); a backend's weight is 1 unless given."""

    weights: Mapping[str, float]

    def scores(self, query_key: str, features: Features) -> Floats:
        snapshot = features.snapshot
        weights = np.array([self.weights.get(name, 1.0) for name in snapshot.backends], float)
        return _fused(np.ascontiguousarray(snapshot.ranks), weights, False)


class Toprank:
    """The best rank in any backend (Joachims 2002); agreement among them breaks ties."""

    def scores(self, query_key: str, features: Features) -> Floats:
        ranks = np.ascontiguousarray(features.snapshot.ranks)
        return _fused(ranks, np.full(len(ranks), 1 / max(len(ranks), 1)), True)


@kernel
def _fused(ranks: Table[Bytes], weights: Float64s, less_best_rank: bool) -> Float64s:
    """The weighted sum of each candidate's reciprocal ranks; minus infinity if it has none."""
    scores = np.empty(ranks.shape[1])
    for at in range(len(scores)):
        fused, top = 0.0, DEPTH + 1
        for backend in range(len(ranks)):
            own = int64(ranks[backend, at])
            fused += weights[backend] * _RECIPROCALS[own]
            top = min(top, own if own else top)
        scores[at] = fused - top * less_best_rank if top <= DEPTH else -np.inf
    return scores
