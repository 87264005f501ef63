"""One query against one corpus: what matches, and the statistics that backends share."""

from collections.abc import Sequence
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np

from striver.indexing.arrays import Array, best, distinct, locate
from striver.indexing.corpus import Corpus
from striver.indexing.fields import Field
from striver.indexing.postings import Lookup, Postings
from striver.indexing.query import Query, parse

K1 = 1.2
B = 0.75
LEADERS = 150


class Scores(NamedTuple):
    """A backend's scores for some documents, in ascending order of document."""

    docs: Array
    values: Array
    floor: float = 0.0
    """Only documents above it are results. Where it is finite, it is the score of all others."""
    order: Array | None = None
    """The places of the best, best first, if the backend has found them already."""


def read_query(corpus: Corpus, text: str, plain: bool = False) -> Query:
    """Parse a text with the corpus's language, synonyms and words."""
    return parse(text, corpus.analyzer, corpus.thesaurus, corpus.terms_starting, plain)


def idf(frequencies: Array, documents: int) -> Array:
    """ln(1 + (N - df + 0.5) / (df + 0.5)), as in Lucene: never negative."""
    weights: Array = np.log((documents + 1.0) / (frequencies + 0.5))
    return weights


def damping(lengths: Array, mean: float) -> Array:
    """BM25's k1 (1 - b + b length / mean length)."""
    return np.asarray(K1 * (1 - B + B * lengths / mean), np.float32)


def saturation(corpus: Corpus, docs: Array, counts: Array, lengths: str = "length_TEXT") -> Array:
    """BM25's tf / (tf + damping), which lies in 0..1."""
    divisors = corpus.computed(
        f"damping_{lengths}", lambda: damping(corpus.column(lengths), corpus.mean(lengths))
    ).take(docs)
    divisors += counts
    return np.divide(counts, divisors, divisors)


class Grouping:
    """Sums over each document's postings, in time that follows their number alone.

    One posting of each document collects its sum, so nothing is sorted until `docs` is read.
    """

    def __init__(self, postings: Postings, size: int, docs: Array | None = None) -> None:
        """`docs`, if given, are the postings' documents and others, ascending."""
        self._held = postings.docs
        self._docs = docs
        self._collectors: Array | None = None
        self._order: Array | None = None
        if docs is None and (len(postings.sizes) == 1 or not len(self._held)):
            self._docs = self._held
            return
        self._table = np.empty(size, np.int32)  # Only the entries written here are read.
        if docs is not None:
            self._table[docs] = len(self._held)
        self._table[self._held] = np.arange(len(self._held), dtype=np.int32)
        self._collectors = self._table.take(self._held)

    @property
    def docs(self) -> Array:
        """The distinct documents, ascending."""
        if self._docs is None:
            self._docs = distinct(self._held.astype(np.int32)).astype(np.intp)
        return self._docs

    def collect(self, values: Array) -> Array:
        """From a value for each posting, each document's sum at one of them, and 0 at the rest."""
        if self._collectors is None:
            return values
        return np.bincount(self._collectors, values, len(self._held) + 1)

    def arrange(self, collected: Array) -> Array:
        """Collected sums in the order of `docs`."""
        if self._collectors is not None:
            if self._order is None:
                self._order = self._table.take(self.docs)
            collected = collected.take(self._order)
        return collected.astype(float, copy=False)  # With nothing to add, bincount gives integers.

    def total(self, values: Array) -> Array:
        """For each of `docs`, the sum of a value given for each posting."""
        return self.arrange(self.collect(values))


class Tally:
    """Sums values, or counts, by document, for a chosen few documents."""

    def __init__(self, docs: Array, size: int) -> None:
        self._count = len(docs)
        self._places = np.zeros(size, np.int32)
        self._places[docs] = np.arange(1, len(docs) + 1)

    def __call__(self, docs: Array, values: Array | None = None) -> Array:
        sums = np.bincount(self._places.take(docs), values, self._count + 1)
        return sums[1:].astype(float, copy=False)


class Search:
    """Arrays by term hold the query's typed words first, and then its hints."""

    def __init__(
        self, corpus: Corpus, query: Query, text: str = "", liked: Sequence[int] = ()
    ) -> None:
        self.corpus = corpus
        self.query = query
        self.text = text
        self.liked = np.array(liked, np.intp)
        """The documents marked for "more like this"."""
        self.lookup = Lookup(corpus, [*query.words, *query.hints])
        self.postings = self.lookup.postings(Field.TEXT)
        """The terms' postings in the documents that match."""
        self._frequencies = self.postings.sizes
        self._weights = [*query.words.values(), *query.hints.values()]
        self._admitted = corpus.live
        self._hidden: Array | None = None
        if query.filters or len(corpus.shared_keys[0]):
            self._narrow()
        alone = None if query.needs_word else self._admitted.nonzero()[0]
        self._grouping = Grouping(self.postings, corpus.size, alone)
        self._collected_bm25 = self._grouping.collect(self._bm25_parts())

    @property
    def docs(self) -> Array:
        """The documents that match, ascending."""
        return self._grouping.docs

    @cached_property
    def weights(self) -> Array:
        """Each term's weight in the query."""
        return np.array(self._weights, float)

    @cached_property
    def idf(self) -> Array:
        """Each term's inverse document frequency."""
        return idf(self._frequencies, len(self.corpus))

    def total(self, values: Array) -> Array:
        """For each of `docs`, the sum of a value given for each of `postings`."""
        return self._grouping.total(values)

    def admits(self, docs: Array) -> Array:
        """Which documents may be results: they pass the filters, and stand for their keys."""
        return self._admitted.take(docs)

    def restrict(self, scores: Scores) -> Scores:
        """The scores of the documents that may be results."""
        if scores.docs is self.docs or not len(scores.docs):
            return scores
        admitted = self.admits(scores.docs)
        return Scores(scores.docs[admitted], scores.values[admitted], scores.floor)

    def find(self, keys: Sequence[str]) -> dict[str, int]:
        """The document that stands for each key that is indexed."""
        found = self.corpus.find(keys)
        if found and self._hidden is not None:
            docs, groups = self.corpus.shared_keys
            shown = np.isin(docs, self._hidden, invert=True)
            standing = dict(zip(groups[shown].tolist(), docs[shown].tolist(), strict=True))
            at, shared = locate(docs, np.array(list(found.values())))
            for key, place, is_shared in zip(list(found), at, shared, strict=True):
                if is_shared:
                    found[key] = standing[int(groups[place])]
        return found

    def top(self, count: int) -> tuple[Array, Array]:
        """The best documents by BM25 and their scores."""
        chosen = best(self._collected_bm25, count, 0.0)
        return self.postings.docs.take(chosen), self._collected_bm25.take(chosen)

    @cached_property
    def bm25(self) -> Array:
        """Each matching document's BM25 score, over title and text as one field."""
        return self._grouping.arrange(self._collected_bm25)

    @cached_property
    def leaders(self) -> Array:
        """The places in `docs` of the best by BM25, best first."""
        return self.docs.searchsorted(self.top(LEADERS)[0])

    def _bm25_parts(self) -> Array:
        # `idf` again, in plain floats: for a few terms they are several times as quick.
        size, pairs = (
            len(self.corpus) + 1,
            zip(self._weights, self._frequencies.tolist(), strict=True),
        )
        weights = np.array([weight * log(size / (df + 0.5)) for weight, df in pairs], np.float32)
        parts = saturation(self.corpus, self.postings.docs, self.postings.counts)
        parts *= self.postings.spread(weights)
        return parts

    def _narrow(self) -> None:
        """Apply the filters; then, of documents that share a key, keep the best match."""
        corpus = self.corpus
        self._admitted = corpus.live.copy()
        for choices, wanted in self.query.filters:
            holds = np.zeros(corpus.size, bool)
            for forms, field in choices:
                holds[Lookup(corpus, [forms], self.lookup.phrases).postings(field).docs] = True
            self._admitted &= holds if wanted else ~holds
        shared, groups = corpus.shared_keys
        if len(shared):
            merits = Tally(shared, corpus.size)(self.postings.docs, self._bm25_parts())
            order = np.lexsort((-merits, ~self._admitted[shared], groups))
            self._hidden = shared[order[1:][groups[order[1:]] == groups[order[:-1]]]]
            self._admitted[self._hidden] = False
        self.postings = self.postings.keep(self._admitted)
