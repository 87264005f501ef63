"""What orders the merged candidates, and the baselines that need no clicks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from striver.core.records import DEPTH, Floats, Integers, Snapshot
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
    rows = (-scores).argsort(kind="stable")[: np.count_nonzero(scores > -np.inf)]
    return Ranking(rows, scores, beliefs, trained=bool(model and model.propensities))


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
        fused = _fused(features.snapshot, self.weights)
        return np.where(features.snapshot.ranks.any(axis=0), fused, -np.inf)


class Toprank:
    """The best rank in any backend (Joachims 2002); agreement among them breaks ties."""

    def scores(self, query_key: str, features: Features) -> Floats:
        snapshot = features.snapshot
        absent = DEPTH + 1
        best = np.where(snapshot.ranks > 0, snapshot.ranks, absent).min(axis=0, initial=absent)
        agreement = _fused(snapshot, {}) / max(len(snapshot.backends), 1)
        return np.where(best < absent, agreement - best, -np.inf)


def _fused(snapshot: Snapshot, weights: Mapping[str, float]) -> Floats:
    by_backend = np.array([weights.get(name, 1.0) for name in snapshot.backends])
    fused: Floats = by_backend @ _RECIPROCALS.take(snapshot.ranks)
    return fused
