"""What stands for a document in a stream: its most telling terms, weighed by the stream so far."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Self
from zlib import crc32

import numpy as np

from striver.core.records import Floats, Integers
from striver.mining.stop_words import is_name, is_stop_term
from striver.text.analysis import Analyzer

READ_CHARACTERS = 2000
"""A text says what it is about at its start."""
_MOST_KEYWORDS = 24
_LEAD_TERMS = 10
_UNSEEN_DOCUMENTS = 100
"""Keeps the weights of all terms alike while the stream is young."""


@dataclass(frozen=True, slots=True)
class TermCounts:
    """A document's hashed terms in the order of their first use, and how often it has each."""

    terms: Integers
    counts: Integers

    @classmethod
    def of(cls, title: str, text: str, analyzer: Analyzer) -> Self:
        found = Counter(
            term for part in (title, text) for term in analyzer.terms(part[:READ_CHARACTERS])
        )
        counts: Counter[int] = Counter()
        for term, count in found.items():
            if is_topical(term, analyzer):
                counts[crc32(term.encode())] += count
        return cls(np.fromiter(counts, np.int64), np.fromiter(counts.values(), np.int32))


def is_topical(term: str, analyzer: Analyzer) -> bool:
    return is_name(term) and not is_stop_term(term, analyzer.language)


@dataclass(frozen=True, slots=True)
class Keywords:
    """A sparse vector over hashed terms."""

    terms: Integers
    weights: Floats

    @classmethod
    def sum(cls, parts: Iterable[tuple[float, "Keywords"]]) -> Self:
        """Of the vectors, each times its factor."""
        terms: list[Integers] = [np.empty(0, np.int64)]
        weights: list[Floats] = [np.empty(0)]
        for factor, part in parts:
            terms.append(part.terms)
            weights.append(factor * part.weights)
        distinct, places = np.unique(np.concatenate(terms), return_inverse=True)
        return cls(distinct, np.bincount(places, np.concatenate(weights)).astype(float))

    def items(self) -> Iterable[tuple[int, float]]:
        return zip(self.terms.tolist(), self.weights.tolist(), strict=True)

    def unit(self) -> "Keywords":
        return Keywords(self.terms, self.weights / (math.sqrt(self.weights @ self.weights) or 1))


@dataclass(frozen=True, slots=True)
class TermWeights:
    """Inverse document frequencies."""

    documents: int
    frequencies: Mapping[int, int]

    def of(self, terms: Integers) -> Floats:
        found = map(self.frequencies.get, terms.tolist(), repeat(0))
        counts = np.fromiter(found, np.float64, len(terms))
        return np.log((self.documents + _UNSEEN_DOCUMENTS) / (counts + 1))

    def keywords(self, document: TermCounts) -> Keywords:
        """A unit vector. Of a long text it has the terms that are rare, repeated and early."""
        terms, weights = document.terms, self.of(document.terms)
        if len(terms) > _MOST_KEYWORDS:
            earliness = 1 + 1 / (1 + np.arange(len(terms)) / _LEAD_TERMS)
            best = np.argsort(-document.counts * weights * earliness, kind="stable")
            terms, weights = terms[best[:_MOST_KEYWORDS]], weights[best[:_MOST_KEYWORDS]]
        return Keywords(terms, weights).unit()


class StreamStatistics:
    """How many of the last `window` documents have each term."""

    def __init__(self, window: int) -> None:
        self._window = window
        self._recent: deque[Integers] = deque()
        self._frequencies: Counter[int] = Counter()

    def weights(self) -> TermWeights:
        """As they are now; later documents do not change them."""
        return TermWeights(len(self._recent), dict(self._frequencies))

    def add(self, document: TermCounts) -> Keywords:
        """Choose a document's keywords by the documents before it, and count it."""
        keywords = TermWeights(len(self._recent), self._frequencies).keywords(document)
        self._frequencies.update(document.terms.tolist())
        self._recent.append(document.terms)
        if len(self._recent) > self._window:
            for term in self._recent.popleft().tolist():
                self._frequencies[term] -= 1
                if not self._frequencies[term]:
                    del self._frequencies[term]
        return keywords
