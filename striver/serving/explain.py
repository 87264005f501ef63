"""Why each result stands where it does."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from striver.core.records import EXPLORED, PINNED, Listing
from striver.ranking.labels import readable
from striver.ranking.model import Model
from striver.ranking.rankers import Ranker
from striver.serving.pipeline import Searcher
from striver.serving.request import SearchRequest
from striver.serving.response import respond
from striver.serving.stages import Listed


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
    score: float | None = None
    backend_ranks: dict[str, int | None] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    gone: bool = False
    """Whether it has been deleted or blocked since it was shown. The rest are of such lists too."""
    explored: bool = False
    picked: bool = False
    """Whether `ranker` chose it in its turn, as rankers do in an interleaving."""
    ranker: str | None = None
    """Whose score it has."""
    ranker_ranks: dict[str, int | None] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Explanation:
    """A page of one list. `blocked` and `restricted` are the keys kept out of it."""

    query: str
    results: list[Reasons]
    blocked: list[str]
    restricted: list[str]
    """By their access lists."""
    failures: dict[str, str]
    words: str
    """The query without its filters, which is what a pin or a block is for."""
    corrected: str | None
    redirect: str | None
    sort: str | None
    listed: int
    """How many results all its pages have."""


def explain_ranking(
    searcher: Searcher,
    request: SearchRequest,
    shown: Listing | None = None,
    rankers: Mapping[str, Ranker] | None = None,
) -> Explanation:
    """Explain the list that the request's ranker gives, after pins and blocks.

    Or explain one that was `shown`, with today's scores by those of its `rankers` that are left.
    """
    search = searcher.serve(request)
    keys, ids = (shown.keys, shown.ids) if shown else (search.keys, search.ids)
    whole, window, results = search.mask.reader.whole, request.window, []
    titles = {it.key: it.title for it in respond(replace(search, keys=keys, ids=ids))}
    for at, key in enumerate(keys[window.start : window.end], window.start):
        is_gone = key not in titles
        title = titles.get(key, "") or ((document := whole.document(key)) and document.title)
        reasons = Reasons(at + 1, ids[at], key, title or "", key in search.pins, gone=is_gone)
        ranker: Ranker | None = search.ranker
        if shown:
            reasons = _as_shown(reasons, shown)
            ranker = (rankers or {}).get(reasons.ranker or "")
        results.append(_scored(reasons, search, ranker) if ranker and not search.sort else reasons)
    matching = searcher.unmasked(request).candidates.keys if search.mask.hides_any else []
    hidden = list(filter(search.mask.hides, matching))
    allowed, docs = whole.visible_to(request.principals), whole.find(hidden)
    restricted = [
        key for key in hidden if key in docs and not (request.unrestricted or allowed[docs[key]])
    ]
    return Explanation(
        search.text,
        results,
        [key for key in hidden if key not in restricted],
        restricted,
        shown.failures if shown else search.candidates.failures,
        words=search.selected.typed.rest,
        corrected=search.corrected,
        redirect=search.redirect,
        sort=str(search.sort) if search.sort else None,
        listed=len(keys),
    )


def _as_shown(reasons: Reasons, shown: Listing) -> Reasons:
    at = reasons.rank - 1
    team = shown.teams[at]
    own = team if team >= 0 else shown.arm or 0
    return replace(
        reasons,
        pinned=team == PINNED,
        explored=team == EXPLORED,
        picked=team >= 0 and shown.arm is None,
        ranker=shown.rankers[own] if shown.rankers else None,
        ranker_ranks={
            name: ranks[at] or None
            for name, ranks in zip(shown.rankers, shown.ranker_ranks, strict=False)
        },
    )


def _scored(reasons: Reasons, search: Listed, ranker: Ranker) -> Reasons:
    features = search.rankings.features
    snapshot = features.snapshot
    if reasons.key not in snapshot.keys:
        return reasons
    row = snapshot.keys.index(reasons.key)
    score = search.rankings.by(ranker).scores[row]
    terms = ranker.explain(search.query_key, features, row) if isinstance(ranker, Model) else []
    parts = [Part(name, readable(name), float(x), float(part)) for name, x, part in terms if part]
    ranks = zip(snapshot.backends, snapshot.ranks[:, row].tolist(), strict=True)
    return replace(
        reasons,
        score=float(score) if np.isfinite(score) else None,
        backend_ranks={backend: rank or None for backend, rank in ranks},
        parts=sorted(parts, key=lambda part: -abs(part.contribution)),
    )
