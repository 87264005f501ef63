"""What a model remembers of the clicks on each query, and how that changes the query's ranking.

The ranking function's score gives a prior chance that a document is relevant, and the clicks on
it give the evidence. Results are ordered by their chance of a satisfying click when examined.
So a result that is shown and passed over sinks below those not yet tried. A few results have a
reserved rank: those for a query's rarer meaning, and those that visitors found by rewording it.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np

from striver.core.records import Floats, Integers

CONVINCING = 2.0
"""The evidence from which a document counts as chosen for its query."""
MOST_RECALLED = 20
_SURE_ODDS = 1.0


def prior_odds(prior: Sequence[float], scores: Floats, ranks: Integers) -> Floats:
    """The log-odds that documents with these scores and ranks are relevant, before any click."""
    odds: Floats = prior[0] + prior[1] * scores + prior[2] * np.log(ranks)
    return odds


@dataclass(frozen=True, slots=True)
class Beliefs:
    """About one query's candidates."""

    relevance: Floats
    """The chance of being relevant."""
    evidence: Floats
    """What the clicks add to the log-odds of that; 0 if never shown."""
    scores: Floats


@dataclass(frozen=True, slots=True)
class Reformulation:
    """Visitors got nothing useful for the first query, and then succeeded with the later one."""

    first: str
    later: str
    visitors: int
    first_key: str
    later_key: str


@dataclass(frozen=True)
class ClickMemory:
    """Query i has the entries `bounds[i]:bounds[i + 1]`, the strongest evidence first."""

    prior: Sequence[float]
    """As `prior_odds` takes it."""
    usual: Sequence[float]
    """The chance of a satisfying click on an examined result that is not relevant, and is."""
    queries: Sequence[str]
    keys: Sequence[str]
    bounds: Integers
    documents: Integers
    """Each entry's place in `keys`."""
    evidence: Floats
    """The log-likelihood ratio of being relevant."""
    means: Floats
    """The entry's own chance of a satisfying click if not relevant, and if relevant."""
    reserved: Integers
    """The rank that it reaches at least, or 0."""
    reformulations: Sequence[Reformulation] = ()

    @cached_property
    def query_numbers(self) -> dict[str, int]:
        return {query: number for number, query in enumerate(self.queries)}

    def chosen(self, query_key: str) -> list[str]:
        """The keys that visitors clearly chose for this query, and those with a reserved rank."""
        entries = self._entries(query_key)
        is_chosen = self.evidence[entries] >= CONVINCING
        is_chosen[MOST_RECALLED:] = False
        recalled = self.documents[entries][is_chosen | (self.reserved[entries] > 0)]
        return [self.keys[document] for document in recalled.tolist()]

    def beliefs(self, query_key: str, keys: Sequence[str], scores: Floats) -> Beliefs | None:
        """The candidates in the light of the query's clicks; None if there is no record of it."""
        if query_key not in self.query_numbers or not keys:
            return None
        span = self._entries(query_key)
        entry_of = {
            self.keys[document]: entry
            for entry, document in enumerate(self.documents[span].tolist(), span.start)
        }
        rows = np.array([row for row, key in enumerate(keys) if key in entry_of], np.intp)
        entries = np.array([entry_of[keys[row]] for row in rows.tolist()], np.intp)

        order = np.argsort(-scores, kind="stable")
        odds, evidence = np.empty(len(keys)), np.zeros(len(keys))
        odds[order] = prior_odds(self.prior, scores[order], np.arange(1, len(keys) + 1))
        # A score may lie far beyond any that was tried, yet must not outrank what visitors chose.
        odds = np.minimum(odds, _SURE_ODDS) + np.log1p(np.maximum(odds - _SURE_ODDS, 0))
        evidence[rows] = self.evidence[entries]
        # Skips count before the odds are flattened, or the faintest would reorder the top.
        relevance = _chance(_flattened(odds + np.minimum(evidence, 0)) + np.maximum(evidence, 0))
        irrelevant, relevant = self.means[entries].T
        attraction = irrelevant + (relevant - irrelevant) * relevance[rows]

        # Each takes the score at which a document never shown would be as attractive.
        rising = order[::-1]
        untried = self.usual[0] + (self.usual[1] - self.usual[0]) * _chance(
            _flattened(odds[rising])
        )
        low, high = scores[rising[0]], scores[rising[-1]]
        margin = high - low or 1.0
        adjusted = scores.astype(float)
        adjusted[rows] = np.interp(
            attraction,
            np.concatenate([[0], untried, [max(attraction.max(initial=0), self.usual[1])]]),
            np.concatenate([[low - margin], scores[rising], [high + margin]]),
        )
        if (reserved := self.reserved[entries]).any():
            held = rows[reserved > 0]
            _lift(adjusted, held, reserved[reserved > 0])
            relevance[held] = np.maximum(relevance[held], 0.5)
        return Beliefs(relevance, evidence, adjusted)

    def keeping(self, queries: Container[str]) -> Self:
        """The memory of these queries alone, without the keys that only others had."""
        is_kept, sizes = (
            np.array([each in queries for each in self.queries], bool),
            np.diff(self.bounds),
        )
        entries = np.repeat(is_kept, sizes)
        documents, places = np.unique(self.documents[entries], return_inverse=True)
        return replace(
            self,
            queries=list(compress(self.queries, is_kept)),
            keys=[self.keys[document] for document in documents.tolist()],
            bounds=np.append(0, np.cumsum(sizes[is_kept])),
            documents=places,
            evidence=self.evidence[entries],
            means=self.means[entries],
            reserved=self.reserved[entries],
            reformulations=[
                pair
                for pair in self.reformulations
                if pair.first_key in queries and pair.later_key in queries
            ],
        )

    def to_data(self) -> dict[str, Any]:
        return {
            "prior": list(self.prior),
            "usual": list(self.usual),
            "queries": list(self.queries),
            "keys": list(self.keys),
            "bounds": self.bounds.tolist(),
            "documents": self.documents.tolist(),
            "evidence": self.evidence.tolist(),
            "means": self.means.reshape(-1).tolist(),
            "reserved": self.reserved.tolist(),
            "reformulations": [list(astuple(pair)) for pair in self.reformulations],
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """Raises ValueError, TypeError or KeyError if the parts do not fit together."""
        memory = cls(
            np.array(data["prior"], float).reshape(3).tolist(),
            np.array(data["usual"], float).reshape(2).tolist(),
            list(map(str, data["queries"])),
            list(map(str, data["keys"])),
            np.array(data["bounds"], np.int32),
            np.array(data["documents"], np.int32),
            np.array(data["evidence"], float),
            np.array(data["means"], float).reshape(-1, 2),
            np.array(data.get("reserved", np.zeros(len(data["evidence"]))), np.uint8),
            [Reformulation(*pair) for pair in data.get("reformulations", ())],
        )
        bounds, documents = memory.bounds, memory.documents
        if not (
            bounds.shape == (len(memory.queries) + 1,)
            and (np.diff(bounds, prepend=0) >= 0).all()
            and documents.shape == memory.evidence.shape == (bounds[-1],) == memory.means.shape[:1]
            and documents.shape == memory.reserved.shape
            and ((documents >= 0) & (documents < len(memory.keys))).all()
        ):
            raise ValueError("the arrays of its click memory do not match")
        return memory

    def _entries(self, query_key: str) -> slice:
        if (number := self.query_numbers.get(query_key)) is None:
            return slice(0, 0)
        return slice(*self.bounds[number : number + 2].tolist())


def _lift(scores: Floats, rows: Integers, ranks: Integers) -> None:
    """Raise the scores of those rows that lie below their ranks."""
    for rank, row in sorted(zip(ranks.tolist(), rows.tolist(), strict=True)):
        if np.count_nonzero(scores > scores[row]) >= rank:
            ordered = np.sort(scores)[::-1]
            above = ordered[rank - 2] if rank > 1 else ordered[0] + 1
            scores[row] = (above + ordered[rank - 1]) / 2


def _flattened(odds: Floats) -> Floats:
    flattened: Floats = np.minimum(odds, _SURE_ODDS + (odds - _SURE_ODDS) / 10)
    return flattened


def _chance(odds: Floats) -> Floats:
    chance: Floats = (1 + np.tanh(odds / 2)) / 2
    return chance
