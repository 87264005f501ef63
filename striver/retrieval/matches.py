"""One query against one index: what matches, and the statistics that backends share."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from striver.core.arrays import Array, best, distinct, locate
from striver.indexing.postings import Lookup, Postings
from striver.indexing.reader import IndexReader
from striver.indexing.recategorising import corrected_holders
from striver.indexing.schema import Field
from striver.retrieval.terms import QueryTerms
from striver.retrieval.versions import other_versions
from striver.text.synonyms import Forms
from striver.text.weighting import damping, idf, saturation

LEADERS = 150

_Value = TypeVar("_Value")


class Scores(NamedTuple):
    """A backend's scores for some documents, in ascending order of document."""

    docs: Array
    values: Array
    floor: float = 0.0
    """Only documents above it are results. Where it is finite, it is the score of all others."""
    order: Array | None = None
    """The places of the best, best first, if the backend has found them already."""

    def of(self, docs: Array) -> Array:
        """The scores of any documents; 0 for those that have none."""
        if not len(self.docs):
            return np.zeros(len(docs))
        at, held = locate(self.docs, docs)
        return np.where(held, self.values.take(at), 0.0)


def dampings(reader: IndexReader, lengths: str = "length_TEXT") -> Array:
    """BM25's damping for each document, by one of the length columns."""
    return reader.computed(
        f"damping_{lengths}", lambda: damping(reader.column(lengths), reader.mean(lengths))
    )


def bm25_parts(postings: Postings, importance: Array, dampings: Array) -> Array:
    """Each posting's part of its document's score. `importance` is by term, IDF included."""
    parts, start = saturation(postings.counts, dampings.take(postings.docs)), 0
    for size, weight in zip(postings.sizes, importance.tolist(), strict=True):
        span = parts[start : (start := start + size)]
        span *= weight
    return parts


class Grouping:
    """Sums over each document's postings, in time that follows their number alone."""

    def __init__(self, postings: Postings, size: int, docs: Array | None = None) -> None:
        """`docs`, if given, are the postings' documents and others, ascending."""
        self._held = postings.docs
        if docs is None and (len(postings.sizes) == 1 or not len(self._held)):
            docs = self._held
        self.docs = distinct(self._held.astype(np.int32)).astype(np.intp) if docs is None else docs
        """The distinct documents, ascending."""
        self._places: Array | None = None
        if docs is not self._held:
            self._places = _places(self.docs, self._held, size).astype(np.intp)

    def total(self, values: Array) -> Array:
        """For each of `docs`, the sum of a value given for each posting."""
        if self._places is not None:
            values = np.bincount(self._places, values, len(self.docs))
        return values.astype(float, copy=False)  # With nothing to add, bincount gives integers.


def _places(docs: Array, wanted: Array, size: int) -> Array:
    """Where each wanted document last stands in `docs`, which must have them all."""
    places = np.arange(len(docs), dtype=_place_type(docs))
    table = np.empty(size, places.dtype)  # Only the entries written here are read.
    table[docs] = places
    return table.take(wanted)


def _place_type(docs: Array) -> type[np.uint16 | np.int32]:
    """Narrow where it can be, so that a table of every document's place fits the caches."""
    return np.uint16 if len(docs) < 0xFFFF else np.int32


class Accumulator:
    """Sums values, or counts, by document, for some chosen documents."""

    def __init__(self, docs: Array, size: int) -> None:
        self._count = len(docs)
        self._places = np.zeros(size, _place_type(docs))
        self._places[docs] = np.arange(1, len(docs) + 1, dtype=self._places.dtype)

    def __call__(self, docs: Array, values: Array | None = None) -> Array:
        places = self._places.take(docs)
        if values is None and len(docs) > 10 * self._count:  # Counting the others would be slow.
            places = places.compress(places > 0)
        sums = np.bincount(places, values, self._count + 1)
        return sums[1:].astype(float, copy=False)

    def chosen(self, docs: Array) -> Array:
        """The places in `docs` of those that count."""
        return self._places.take(docs).astype(bool).nonzero()[0]


class Matches:
    """Arrays by term hold the query's typed words first, and then its hints."""

    def __init__(
        self,
        reader: IndexReader,
        terms: QueryTerms,
        liked: Sequence[int] = (),
        by_passage: bool = False,
        pinned: Sequence[str] = (),
        within: Array | None = None,
    ) -> None:
        """`within` says, by document, whether it passes the filters on fields."""
        self.reader = reader
        self.terms = terms
        self.liked = liked
        """The documents marked for "more like this"."""
        self.by_passage = bool(terms.words) and (by_passage or reader.passages.are_cut)
        """Whether passages are scored. Remote hits have none, but must be measured alike."""
        self.lookup = Lookup(reader, [*terms.words, *terms.hints])
        self.postings = self.lookup.postings(Field.TEXT)
        """The terms' postings in the documents that match."""
        self.weights = np.array([*terms.words.values(), *terms.hints.values()], float)
        """Each term's weight in the query."""
        self.idf = idf(self.postings.sizes, len(reader))
        if terms.variants:  # A rare spelling must not outweigh the one that was typed.
            of_words = terms.credits(1.0) @ self.idf[: len(terms.words)]
            self.idf = np.where(of_words > 0, of_words, self.idf)
        self.importance = self.weights * self.idf
        self.admitted = reader.live
        """By document: whether it may be a result."""
        self._meets_conditions = reader.live
        self._within = within
        self._hidden: Array | None = None
        self._computed: dict[object, Any] = {}
        self._scored: dict[object, Scores] = {}
        if terms.filters or within is not None or len(reader.shared_keys[0]):
            self._narrow()
        if len(reader.versions.docs):
            self._collapse_versions(pinned)
        self._parts = self._bm25_parts()

    @cached_property
    def docs(self) -> Array:
        """The documents that match, ascending."""
        return self._grouping.docs

    def total(self, values: Array) -> Array:
        """For each of `docs`, the sum of a value given for each of `postings`."""
        return self._grouping.total(values)

    def every_version(self, within: Array | None) -> Array:
        """As `docs`, but with all versions and copies, and under other filters on fields."""
        reader = self.reader
        is_collapsed = len(reader.versions.docs) or len(reader.shared_keys[0])
        if within is self._within and not is_collapsed:
            return self.docs
        passing = self._meets_conditions if within is None else self._meets_conditions & within
        if not self.terms.needs_word:
            return passing.nonzero()[0]
        return Grouping(self.lookup.postings(Field.TEXT).keep(passing), reader.size).docs

    def admits(self, doc: int) -> bool:
        """Whether a document may be a result: it passes the filters, and stands for its key."""
        return bool(self.admitted[doc])

    def find(self, keys: Sequence[str]) -> dict[str, int]:
        """The document that stands for each key that is indexed."""
        found = self.reader.find(keys)
        if found and self._hidden is not None:
            docs, groups = self.reader.shared_keys
            shown = np.isin(docs, self._hidden, invert=True)
            standing = dict(zip(groups[shown].tolist(), docs[shown].tolist(), strict=True))
            at, shared = locate(docs, np.array(list(found.values())))
            for key, place, is_shared in zip(list(found), at, shared, strict=True):
                if is_shared:
                    found[key] = standing[int(groups[place])]
        return found

    def top(self, count: int) -> tuple[Array, Array]:
        """The best documents by BM25 and their scores."""
        docs, sums = self.postings.docs, self._parts
        if len(self.weights) > 1:  # Each document's last posting takes its sum: nothing is sorted.
            sums = np.bincount(_places(docs, docs, self.reader.size), sums)
        chosen = best(sums, count, 0.0)
        return docs.take(chosen), sums.take(chosen)

    @cached_property
    def bm25(self) -> Array:
        """Each matching document's BM25 score, over title and text as one field."""
        return self.total(self._parts)

    @cached_property
    def leaders(self) -> Array:
        """The places in `docs` of the best by BM25, best first."""
        return self.docs.searchsorted(self.top(LEADERS)[0])

    def scored(self, backend: Callable[["Matches"], Scores]) -> Scores:
        """A backend's scores, computed once however many ask for them."""
        if backend not in self._scored:
            self._scored[backend] = self._restrict(backend(self))
        return self._scored[backend]

    def computed(self, compute: Callable[["Matches"], _Value]) -> _Value:
        """What a function makes of these matches, computed once however many ask for it."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        value: _Value = self._computed[compute]
        return value

    def unknown_words(self) -> set[Forms]:
        """The typed words that no visible document has, in any of their forms."""
        sizes = self.lookup.postings(Field.TEXT).sizes
        if all(sizes[: len(self.terms.words)]):
            return set()
        found = np.array(sizes) @ self.terms.credits(1.0, unfinished=self.terms.typing)
        return {forms for forms, size in zip(self.terms.words, found, strict=True) if not size}

    @cached_property
    def _grouping(self) -> Grouping:
        alone = None if self.terms.needs_word else self.admitted.nonzero()[0]
        return Grouping(self.postings, self.reader.size, alone)

    def _restrict(self, scores: Scores) -> Scores:
        """The scores of the documents that may be results."""
        admits_all = self.admitted is self.reader.live and not self.reader.has_removed
        if admits_all or scores.docs is self.docs:
            return scores
        admitted = self.admitted.take(scores.docs)
        return Scores(scores.docs[admitted], scores.values[admitted], scores.floor)

    def _bm25_parts(self) -> Array:
        return bm25_parts(self.postings, self.importance, dampings(self.reader))

    def _narrow(self) -> None:
        """Apply the filters; then, of documents that share a key, keep the best match."""
        reader = self.reader
        for choices, wanted in self.terms.filters:
            holds = np.zeros(reader.size, bool)
            for forms, field in choices:
                docs = Lookup(reader, [forms], self.lookup.phrases).postings(field).docs
                if field == Field.CATEGORIES:
                    docs = corrected_holders(reader, forms, docs)
                holds[docs] = True
            self._meets_conditions = self._meets_conditions & (holds if wanted else ~holds)
        self.admitted = self._meets_conditions.copy()
        if self._within is not None:
            self.admitted &= self._within
        shared, groups = reader.shared_keys
        if len(shared):
            merits = Accumulator(shared, reader.size)(self.postings.docs, self._bm25_parts())
            order = np.lexsort((-merits, ~self.admitted[shared], groups))
            self._hidden = shared[order[1:][groups[order[1:]] == groups[order[:-1]]]]
            self.admitted[self._hidden] = False
        self.postings = self.postings.keep(self.admitted)

    def _collapse_versions(self, pinned: Sequence[str]) -> None:
        docs = list(self.find(pinned).values())
        others = other_versions(
            self.reader.versions, self.terms, self.postings, self.idf, self.admitted, docs
        )
        self.admitted = self.admitted.copy()
        self.admitted[others] = False
        self.postings = self.postings.keep(self.admitted)
