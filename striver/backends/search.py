"""One query against one corpus: what matches, and the statistics that backends share."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from striver.indexing.arrays import Array, best, locate
from striver.indexing.corpus import Corpus
from striver.indexing.fields import Field
from striver.indexing.postings import Lookup, Postings
from striver.indexing.query import Query, parse
from striver.indexing.spelling import terms_starting

K1 = 1.2
B = 0.75


class Scores(NamedTuple):
    """A backend's scores for some documents, in ascending order of document."""

    docs: Array
    values: Array
    floor: float = 0.0
    """Only documents above it are results. Where it is finite, it is the score of all others."""


def read_query(corpus: Corpus, text: str, plain: bool = False) -> Query:
    """Parse a text with the corpus's language, synonyms and words."""
    completions = partial(terms_starting, [segment.arrays for segment in corpus.segments])
    return parse(text, corpus.analyzer, corpus.thesaurus, completions, plain)


def idf(frequencies: Array, documents: int) -> Array:
    """ln(1 + (N - df + 0.5) / (df + 0.5)), as in Lucene: never negative."""
    weights: Array = np.log((documents + 1) / (frequencies + 0.5))
    return weights


def saturation(corpus: Corpus, docs: Array, counts: Array, lengths: str = "length_TEXT") -> Array:
    """BM25's tf / (tf + k1 (1 - b + b length / mean length)), which lies in 0..1."""
    damping: Array = corpus.column(lengths)[docs] * np.float32(K1 * B / corpus.mean(lengths))
    damping += counts
    damping += np.float32(K1 * (1 - B))
    return np.divide(counts, damping, out=damping)


def group(postings: Postings, size: int) -> tuple[Array, Array]:
    """The distinct documents of some postings, ascending, and each posting's place among them."""
    docs = postings.docs
    serial = np.arange(len(docs))
    if len(postings.sizes) == 1 or not len(docs):
        return docs, serial
    ordered = docs.astype(np.int32)
    ordered.sort()
    is_first = np.ones(len(docs), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    distinct = ordered[is_first].astype(np.intp)
    table = np.empty(size, np.int32)  # Only the entries written here are read.
    table[distinct] = serial[: len(distinct)]
    return distinct, table[docs]


class Tally:
    """Sums values by document, for a chosen few documents."""

    def __init__(self, docs: Array, size: int) -> None:
        self._count = len(docs)
        self._places = np.zeros(size, np.int32)
        self._places[docs] = np.arange(1, len(docs) + 1)

    def __call__(self, docs: Array, values: Array) -> Array:
        sums = np.bincount(self._places[docs], values, self._count + 1)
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
        self.idf = idf(self.postings.sizes, len(corpus))
        self._filters = [
            (Lookup(corpus, [each.forms]).postings(each.field).docs, each.wanted)
            for each in query.filters
        ]
        self._held, self._places = group(self.postings, corpus.size)
        self._hidden = np.zeros(0, np.intp)
        self._kept: Array | None = None
        self.docs = self._held
        """The documents that match, ascending."""
        if self._filters or len(corpus.shared_keys[0]):
            self._narrow()

    def total(self, values: Array) -> Array:
        """For each matching document, the sum of a value given for each of `postings`."""
        sums = np.bincount(self._places, values, len(self._held) + (self._kept is not None))
        sums = sums.astype(float, copy=False)  # With nothing to add, bincount gives integers.
        return sums if self._kept is None else sums[self._kept]

    def admits(self, docs: Array) -> Array:
        """Which documents may be results: they pass the filters, and stand for their keys."""
        admitted: Array = self.corpus.live[docs]
        for holders, wanted in (*self._filters, (self._hidden, False)):
            if wanted or len(holders):
                admitted &= locate(holders, docs)[1] == wanted
        return admitted

    def restrict(self, scores: Scores) -> Scores:
        """The scores of the documents that may be results."""
        if scores.docs is self.docs:
            return scores
        admitted = self.admits(scores.docs)
        return Scores(scores.docs[admitted], scores.values[admitted], scores.floor)

    def find(self, keys: Sequence[str]) -> dict[str, int]:
        """The document that stands for each key that is indexed."""
        found = self.corpus.find(keys)
        if found and len(self._hidden):
            docs, groups = self.corpus.shared_keys
            shown = np.isin(docs, self._hidden, invert=True)
            standing = dict(zip(groups[shown].tolist(), docs[shown].tolist(), strict=True))
            at, shared = locate(docs, np.array(list(found.values())))
            for key, place, is_shared in zip(list(found), at, shared, strict=True):
                if is_shared:
                    found[key] = standing[int(groups[place])]
        return found

    @cached_property
    def bm25(self) -> Array:
        """Each matching document's BM25 score, over title and text as one field."""
        return self.total(self._bm25_parts())

    @cached_property
    def leaders(self) -> Array:
        """The places in `docs` of the best 150 by BM25, best first."""
        return best(self.bm25, 150)

    def _bm25_parts(self) -> Array:
        parts: Array = self.postings.spread(self.weights * self.idf)
        parts *= saturation(self.corpus, self.postings.docs, self.postings.counts)
        return parts

    def _narrow(self) -> None:
        """Apply the filters; then, of documents that share a key, keep the best match."""
        required = [holders for holders, wanted in self._filters if wanted]
        docs = self._held if self.query.needs_word or not required else min(required, key=len)
        self._choose(docs[self.admits(docs)])
        shared, groups = self.corpus.shared_keys
        if len(shared):
            at, matches = locate(self.docs, shared)
            merits = np.full(len(shared), -1.0)
            merits[matches] = self.total(self._bm25_parts())[at[matches]]
            order = np.lexsort((-merits, groups))
            self._hidden = np.sort(shared[order[1:][groups[order[1:]] == groups[order[:-1]]]])
            self._choose(self.docs[self.admits(self.docs)])

    def _choose(self, docs: Array) -> None:
        at, held = locate(self._held, docs)
        self.docs, self._kept = docs, np.where(held, at, len(self._held))
