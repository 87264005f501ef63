"""One query against one corpus: what matches, and the statistics that backends share."""

from collections.abc import Sequence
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

_DENSE_SHARE = 8  # With a posting for every eighth document, marking beats sorting.


class Scores(NamedTuple):
    """A backend's scores for some documents, in ascending order of document."""

    docs: Array
    values: Array
    floor: float = 0.0
    """Only documents above it are results. Where it is finite, it is the score of all others."""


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
    """The distinct documents of some postings, ascending, and sums over each one's postings."""

    def __init__(self, postings: Postings, size: int, docs: Array | None = None) -> None:
        """`docs`, if given, are those documents and perhaps others."""
        self._places: Array | None = None
        if docs is None and (len(postings.sizes) == 1 or not len(postings.docs)):
            self.docs = postings.docs
            return
        if docs is not None:
            self.docs = docs
        elif len(postings.docs) < size // _DENSE_SHARE:
            self.docs = distinct(postings.docs.astype(np.int32)).astype(np.intp)
        else:
            held = np.zeros(size, bool)
            held[postings.docs] = True
            self.docs = held.nonzero()[0]
        table = np.empty(size, np.intp)  # Only the entries written here are read.
        table[self.docs] = np.arange(len(self.docs))
        self._places = table.take(postings.docs)

    def total(self, values: Array) -> Array:
        """For each document, the sum of a value given for each posting."""
        if self._places is not None:
            values = np.bincount(self._places, values, len(self.docs))
        return values.astype(float, copy=False)  # With nothing to add, bincount gives integers.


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
        self.weights = np.array([*query.words.values(), *query.hints.values()])
        self.postings = self.lookup.postings(Field.TEXT)
        """The terms' postings in the documents that match."""
        self.idf = idf(self.postings.sizes, len(corpus))
        self._admitted = corpus.live
        self._hidden: Array | None = None
        self._bm25: Array | None = None
        self._leaders: Array | None = None
        if query.filters or len(corpus.shared_keys[0]):
            self._narrow()
        alone = None if query.needs_word else self._admitted.nonzero()[0]
        grouping = Grouping(self.postings, corpus.size, alone)
        self.docs = grouping.docs
        """The documents that match, ascending."""
        self.total = grouping.total
        """For each of `docs`, the sum of a value given for each of `postings`."""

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

    @property
    def bm25(self) -> Array:
        """Each matching document's BM25 score, over title and text as one field."""
        if self._bm25 is None:
            self._bm25 = self.total(self._bm25_parts())
        return self._bm25

    @property
    def leaders(self) -> Array:
        """The places in `docs` of the best by BM25, best first."""
        if self._leaders is None:
            self._leaders = best(self.bm25, LEADERS)
        return self._leaders

    def _bm25_parts(self) -> Array:
        parts: Array = self.postings.spread(self.weights * self.idf)
        parts *= saturation(self.corpus, self.postings.docs, self.postings.counts)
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
