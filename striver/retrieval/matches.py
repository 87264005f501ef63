"""One query against one index: what matches, and the statistics that backends share."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from striver.core.arrays import Array, locate
from striver.core.bitsets import Bitset
from striver.core.kernels import Float32s, Int64s
from striver.core.top import best
from striver.indexing.postings import Lookup
from striver.indexing.reader import IndexReader
from striver.indexing.recategorising import corrected_holders
from striver.indexing.schema import Field
from striver.retrieval.terms import QueryTerms
from striver.retrieval.text_scores import (
    BM25,
    add_bm25,
    all_admitted,
    dampings,
    matching,
    norms,
    score_texts,
    weigh_terms,
)
from striver.retrieval.versions import other_versions
from striver.text.synonyms import Forms

LEADERS = 150

_NO_CREDITS = np.zeros((0, 0))
_Value = TypeVar("_Value")


class Scores(NamedTuple):
    """A backend's scores for some documents, in ascending order of document."""

    docs: Int64s
    values: Float32s
    floor: float = 0.0
    """Only documents above it are results. Where it is finite, it is the score of all others."""
    order: Array | None = None
    """The places of the best, best first, if the backend has found them already."""


NO_SCORES = Scores(np.zeros(0, np.int64), np.zeros(0, np.float32), order=np.zeros(0, np.int64))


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
        self.weights = np.array([*terms.words.values(), *terms.hints.values()], float)
        """Each term's weight in the query."""
        credits = terms.credits(1.0) if terms.variants else _NO_CREDITS
        self._statistics, self.idf, self.importance = weigh_terms(
            self.lookup.lists, self.weights, credits, *reader.population
        )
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

    @property
    def frequencies(self) -> Array:
        """By term: how many visible documents have it, whatever the filters."""
        frequencies: Array = self._statistics[0]
        return frequencies

    @cached_property
    def docs(self) -> Array:
        """The documents that match, ascending."""
        return self._matching[1]

    @property
    def doc_set(self) -> Bitset:
        return self._matching[0]

    def every_version(self, within: Array | None) -> Array:
        """As `docs`, but with all versions and copies, and under other filters on fields."""
        reader = self.reader
        is_collapsed = len(reader.versions.docs) or len(reader.shared_keys[0])
        if within is self._within and not is_collapsed:
            return self.docs
        passing = self._meets_conditions if within is None else self._meets_conditions & within
        return self._among(passing)[1]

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

    @cached_property
    def text_scores(self) -> Array:
        """A row for each formula of `text_scores`, and a column for each of `docs`."""
        reader, query = self.reader, (self.lookup.lists, self.weights, self.idf, self._statistics)
        return score_texts(*query, len(reader), norms(reader), *self._matching)

    @cached_property
    def bm25(self) -> Array:
        """Each matching document's BM25 score, over title and text as one field."""
        scores: Array = self.text_scores[BM25]
        return scores

    @cached_property
    def leaders(self) -> Array:
        """The places in `docs` of the best by BM25, best first."""
        return best(self.bm25, LEADERS, 0.0)

    def scored(self, backend: Callable[["Matches"], Scores]) -> Scores:
        """A backend's scores, computed once however many ask for them."""
        if (scores := self._scored.get(backend)) is None:
            scores = backend(self)
            if scores.docs is not self.docs and len(scores.docs):
                scores = self._restrict(scores)
            self._scored[backend] = scores
        return scores

    def computed(self, compute: Callable[["Matches"], _Value]) -> _Value:
        """What a function makes of these matches, computed once however many ask for it."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        value: _Value = self._computed[compute]
        return value

    def unknown_words(self) -> set[Forms]:
        """The typed words that no visible document has, in any of their forms."""
        if all(self.frequencies.tolist()[: len(self.terms.words)]):
            return set()
        found = self.frequencies @ self.terms.credits(1.0, unfinished=self.terms.typing)
        return {forms for forms, size in zip(self.terms.words, found, strict=True) if not size}

    @cached_property
    def _matching(self) -> tuple[Bitset, Array]:
        return self._among(self.admitted)

    def _among(self, admitted: Array) -> tuple[Bitset, Array]:
        needs_word = self.terms.needs_word
        return matching(self.lookup.lists, admitted) if needs_word else all_admitted(admitted)

    def _restrict(self, scores: Scores) -> Scores:
        """The scores of the documents that may be results."""
        if self.admitted is self.reader.live and not self.reader.has_removed:
            return scores
        admitted = self.admitted.take(scores.docs)
        return Scores(scores.docs[admitted], scores.values[admitted], scores.floor)

    def _narrow(self) -> None:
        """Apply the filters; then, of documents that share a key, keep the best match."""
        reader, ranked = self.reader, [*self.terms.words, *self.terms.hints]
        for choices, wanted in self.terms.filters:
            holds = np.zeros(reader.size, bool)
            for forms, field in choices:
                if forms in ranked:
                    docs = self.lookup.holders(ranked.index(forms), field)
                else:
                    docs = Lookup(reader, [forms]).postings(field).docs
                if field == Field.CATEGORIES:
                    docs = corrected_holders(reader, forms, docs)
                holds[docs] = True
            self._meets_conditions = self._meets_conditions & (holds if wanted else ~holds)
        self.admitted = self._meets_conditions.copy()
        if self._within is not None:
            self.admitted &= self._within
        shared, groups = reader.shared_keys
        if len(shared):
            holds = np.zeros(reader.size, bool)
            holds[shared] = True
            merits, lengths = np.zeros(len(shared), np.float32), dampings(reader)
            add_bm25(self.lookup.lists, self.importance, lengths, all_admitted(holds)[0], merits)
            order = np.lexsort((-merits, ~self.admitted[shared], groups))
            self._hidden = shared[order[1:][groups[order[1:]] == groups[order[:-1]]]]
            self.admitted[self._hidden] = False

    def _collapse_versions(self, pinned: Sequence[str]) -> None:
        docs = list(self.find(pinned).values())
        others = other_versions(
            self.reader.versions,
            self.terms,
            self.lookup,
            self.idf,
            self.admitted,
            docs,
        )
        self.admitted = self.admitted.copy()
        self.admitted[others] = False
