"""Why each result stands where it does."""

from dataclasses import dataclass

import numpy as np

from striver.ranking.labels import readable
from striver.ranking.model import Model
from striver.serving.pipeline import Searcher
from striver.serving.request import SearchRequest
from striver.serving.response import respond


@dataclass(frozen=True, slots=True)
class Part:
    """One feature's part in a score."""

    feature: str
    label: str
    value: float
    contribution: float


@dataclass(frozen=True, slots=True)
class Reasons:
    """A result, each backend's rank for it, and its score's parts, the largest first.

    A baseline's score follows from the ranks alone, and has no parts.
    """

    rank: int
    id: str
    key: str
    title: str
    pinned: bool
    score: float | None
    backend_ranks: dict[str, int | None]
    parts: list[Part]


@dataclass(frozen=True, slots=True)
class Explanation:
    """The top of one ranker's list. `blocked` and `restricted` are the keys kept out of it."""

    query: str
    results: list[Reasons]
    blocked: list[str]
    restricted: list[str]
    """By their access lists."""
    failures: dict[str, str]


def explain_ranking(searcher: Searcher, request: SearchRequest) -> Explanation:
    """Explain the list that the request's ranker gives, after pins and blocks."""
    search = searcher.serve(request)
    ranker, key, features = search.ranker, search.query_key, search.rankings.features
    snapshot, scores = features.snapshot, search.rankings.by(ranker).scores
    results = []
    for result in respond(search):
        row = snapshot.keys.index(result.key)
        terms = ranker.explain(key, features, row) if isinstance(ranker, Model) else []
        parts = [
            Part(name, readable(name), float(x), float(part)) for name, x, part in terms if part
        ]
        ranks = zip(snapshot.backends, snapshot.ranks[:, row].tolist(), strict=True)
        results.append(
            Reasons(
                result.rank,
                result.id,
                result.key,
                result.title,
                pinned=result.key in search.pins,
                score=float(scores[row]) if np.isfinite(scores[row]) else None,
                backend_ranks={backend: rank or None for backend, rank in ranks},
                parts=sorted(parts, key=lambda part: -abs(part.contribution)),
            )
        )
    matching = searcher.unmasked(request).candidates.keys if search.mask.hides_any else []
    hidden, whole = list(filter(search.mask.hides, matching)), search.mask.reader.whole
    allowed, docs = whole.visible_to(request.principals), whole.find(hidden)
    restricted = [key for key in hidden if key in docs and not allowed[docs[key]]]
    blocked = [key for key in hidden if key not in restricted]
    return Explanation(search.text, results, blocked, restricted, search.candidates.failures)
