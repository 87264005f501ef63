"""Where a query's terms occur. The work follows their postings, never the corpus's size."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from striver.core.arrays import Array, distinct, locate, ranges, runs
from striver.indexing.links import anchor_postings
from striver.indexing.phrases import PhraseMatches, match
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Field
from striver.indexing.segment import MEMO_ENTRY, Segment
from striver.text.synonyms import Form, Forms, Phrase, Prefix
from striver.text.tokens import term_array
from striver.text.words import is_unspaced

Phrases = dict[tuple[int, Phrase | Prefix], PhraseMatches]
"""Matches, by a segment's first document and a phrase."""

_COUNT_BITS = 25  # Enough to count every word of the longest document.
_NO_DOCS, _NO_COUNTS = np.zeros(0, np.intp), np.zeros(0, np.float32)
_Piece = tuple[int, int, tuple[Array, Array]]  # A term's index, a first document, docs and counts.


class Postings(NamedTuple):
    """The live documents that hold each term, and how often: by term, then by document."""

    docs: Array
    counts: Array
    sizes: list[int]
    """By term: how many postings it has, which is its document frequency."""

    def spread(self, by_term: Array) -> Array:
        """A value of each term, repeated for each of its postings."""
        return by_term.repeat(self.sizes)

    def totals(self) -> Array:
        """By term: how often it occurs in all."""
        spans = pairwise(accumulate(self.sizes, initial=0))
        return np.array([np.add.reduce(self.counts[start:end]) for start, end in spans], np.float32)

    def keep(self, documents: Array) -> "Postings":
        """Only the postings of the documents that a mask marks."""
        return self.at(documents.take(self.docs).nonzero()[0])

    def at(self, kept: Array) -> "Postings":
        """Only the postings at these places, which ascend."""
        edges = kept.searchsorted([0, *accumulate(self.sizes)]).tolist()
        sizes = [end - start for start, end in pairwise(edges)]
        return Postings(self.docs.take(kept), self.counts.take(kept), sizes)


class Occurrences(NamedTuple):
    """Matches in the titles and texts of some of a segment's documents, in order of position."""

    places: Array
    """Which of the documents."""
    terms: Array
    firsts: Array
    """The position of the first word matched."""
    spans: Array
    """How many more words the match covers."""


class Lookup:
    """Terms looked up in every segment. Each term may have several forms, which count as one.

    Lookups that are given the same `phrases` match each phrase once.
    """

    def __init__(
        self, reader: IndexReader, terms: Sequence[Forms], phrases: Phrases | None = None
    ) -> None:
        self._corpus = reader
        self._count = len(terms)
        self._forms: list[tuple[int, Form]] = []
        self._names: list[str] = []
        for index, forms in enumerate(terms):
            for form in forms:
                self._forms.append((index, form))
                self._names += (form,) if isinstance(form, str) else form.terms
        self._encoded = term_array(self._names)
        self.phrases = {} if phrases is None else phrases
        self._segments = [
            _SegmentLookup(segment, reader.bases[number], self._encoded, self.phrases)
            for number, segment in enumerate(reader.segments)
        ]
        self._postings: dict[Field, Postings] = {}

    def postings(self, field: Field) -> Postings:
        """The terms' postings in one field."""
        if field not in self._postings:
            pieces = []
            for index, form in self._forms:
                for segment in self._segments:
                    if found := segment.postings(form, field):
                        pieces.append((index, segment.base, found))
            self._postings[field] = self._join(pieces)
        return self._postings[field]

    def anchor_postings(self) -> Postings:
        """The terms' postings in the text of links that lead to each document."""
        pieces = []
        for base, graph in self._corpus.graphs:
            rows, present = locate(graph["terms"], self._encoded)
            held = zip(self._names, rows.tolist(), present.tolist(), strict=True)
            row_of = {name: row for name, row, found in held if found}
            for index, form in self._forms:
                terms = form.terms if isinstance(form, Prefix) else (form,)
                for row in (row_of[term] for term in terms if term in row_of):
                    pieces.append((index, base, anchor_postings(graph, row)))
        return self._join(sorted(pieces, key=lambda piece: piece[:2]))

    def occurrences(self, segment: int, docs: Array, terms: int | None = None) -> Occurrences:
        """Where the terms, or only the first few, occur in a segment's documents."""
        forms = [pair for pair in self._forms if terms is None or pair[0] < terms]
        return self._segments[segment].occurrences(forms, docs)

    def positions(self, segment: int) -> list[tuple[int, Array]]:
        """Each term that a segment has, with its positions there in any field and any document."""
        found = defaultdict(list)
        for index, form in self._forms:
            if len(positions := self._segments[segment].starts(form)):
                found[index].append(positions)
        return [
            (index, lists[0] if len(lists) == 1 else distinct(np.concatenate(lists)))
            for index, lists in found.items()
        ]

    def _join(self, pieces: list[_Piece]) -> Postings:
        if not pieces:
            return Postings(_NO_DOCS, _NO_COUNTS, [0] * self._count)
        sizes = [0] * self._count
        docs, counts = [], []
        previous, overlap = (-1, 0), False
        for index, base, (held, times) in pieces:
            overlap |= (index, base) <= previous  # Another form of a term that had postings.
            previous = index, base
            sizes[index] += len(held)
            docs.append(held + base if base else held)
            counts.append(times)
        postings = Postings(
            np.concatenate(docs, dtype=np.intp),
            np.concatenate(counts, dtype=np.float32),
            sizes,
        )
        if overlap:
            postings = _merge_forms(postings, self._corpus.size)
        return postings.keep(self._corpus.live) if self._corpus.has_removed else postings


def _merge_forms(postings: Postings, size: int) -> Postings:
    """One posting for each term and document, with the count of its commonest form there."""
    firsts = np.arange(len(postings.sizes) + 1) * size
    packed = (postings.spread(firsts[:-1]) + postings.docs) << _COUNT_BITS
    packed |= postings.counts.astype(np.int64)
    packed.sort()
    keys, repeats = runs(packed >> _COUNT_BITS)
    counts = packed.take(repeats.cumsum() - 1) & (1 << _COUNT_BITS) - 1
    sizes = np.diff(keys.searchsorted(firsts))
    return Postings(keys - firsts[:-1].repeat(sizes), counts.astype(np.float32), sizes.tolist())


class _SegmentLookup:
    def __init__(self, segment: Segment, base: int, terms: Array, phrases: Phrases) -> None:
        self.base = base
        self._segment = segment
        self._arrays = segment.arrays
        self._phrases = phrases
        self._extents = segment.extents(terms)

    def postings(self, form: Form, field: Field) -> tuple[Array, Array] | None:
        if not isinstance(form, str):
            return self._phrase(form).postings(field)
        extent = self._extents.get(form)
        if extent is None or (start := extent[field]) == (end := extent[field + 1]):
            return None
        return self._arrays["docs"][start:end], self._arrays["counts"][start:end]

    def occurrences(self, forms: list[tuple[int, Form]], docs: Array) -> Occurrences:
        bounds = self._segment.fences(docs)[:, ::2].ravel()
        words = [(index, form) for index, form in forms if form in self._extents]
        parts = [self._word_matches(words, bounds)] if words else []
        for index, form in forms:
            if not isinstance(form, str):
                starts, spans, _, _ = self._phrase(form)
                edges = starts.searchsorted(bounds)
                sizes = edges[1::2] - edges[::2]
                chosen = ranges(edges[::2], sizes)
                places, terms = np.arange(len(docs)).repeat(sizes), np.full(len(chosen), index)
                parts.append(np.array([places, terms, starts[chosen], spans[chosen]]))
        if not parts:
            return Occurrences(*np.zeros((4, 0), np.intp))
        table = parts[0] if len(parts) == 1 else np.hstack(parts)
        return Occurrences(*table.take(table[2].argsort(kind="stable"), 1))

    def starts(self, form: Form) -> Array:
        return self._positions(form) if isinstance(form, str) else self._phrase(form).starts

    def _word_matches(self, words: list[tuple[int, Any]], bounds: Array) -> Array:
        """The columns of `Occurrences`, as the rows of one table."""
        edges = np.array([self._positions(word).searchsorted(bounds) for _, word in words])
        # A pair of characters from a script without spaces covers two positions.
        terms, spans, shifts = np.array(
            [
                (index, len(word) - 1 if is_unspaced(word) else 0, self._extents[word][-2])
                for index, word in words
            ]
        ).T
        sizes = (edges[:, 1::2] - edges[:, ::2]).ravel()
        chosen = ranges((edges[:, ::2] + shifts[:, None]).ravel(), sizes)
        members, places = np.divmod(np.arange(len(sizes)).repeat(sizes), len(bounds) // 2)
        return np.array([places, terms[members], self._arrays["positions"][chosen], spans[members]])

    def _positions(self, term: str) -> Array:
        start, end = self._extents.get(term, (0, 0))[-2:]
        return self._arrays["positions"][start:end]

    def _phrase(self, phrase: Phrase | Prefix) -> PhraseMatches:
        if (self.base, phrase) not in self._phrases:
            find = partial(match, phrase, self._positions, self._arrays)
            found = self._segment.positions_memo.get(
                phrase, find, lambda it: len(it.starts) + MEMO_ENTRY
            )
            self._phrases[self.base, phrase] = found
        return self._phrases[self.base, phrase]
