"""Where a query's terms occur. The work follows their postings, never the corpus's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from striver.indexing.arrays import Array, locate, ranges
from striver.indexing.corpus import Corpus
from striver.indexing.fields import Field
from striver.indexing.query import Forms, Phrase
from striver.indexing.segment import Segment
from striver.indexing.tokens import term_array
from striver.indexing.words import is_unspaced

_Piece = tuple[int, int, Array, Array]  # A term's index, a first document, docs and counts.


@dataclass(frozen=True)
class Postings:
    """The live documents that hold each term, and how often: by term, then by document."""

    docs: Array
    counts: Array
    sizes: Array
    """By term: how many postings it has, which is its document frequency."""

    def spread(self, by_term: Array) -> Array:
        """A value of each term, repeated for each of its postings."""
        return by_term.repeat(self.sizes)

    def keep(self, kept: Array) -> "Postings":
        """Only the postings that a mask marks."""
        terms = self.spread(np.arange(len(self.sizes)))[kept]
        sizes = np.bincount(terms, minlength=len(self.sizes))
        return Postings(self.docs[kept], self.counts[kept], sizes)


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
    """Terms looked up in every segment. Each term may have several forms, which count as one."""

    def __init__(self, corpus: Corpus, terms: Sequence[Forms]) -> None:
        self._corpus = corpus
        self._count = len(terms)
        self._forms = [(index, form) for index, forms in enumerate(terms) for form in forms]
        names: list[str] = []
        for _, form in self._forms:
            names += [form] if isinstance(form, str) else form.terms
        self._names = names
        self._encoded = term_array(names)
        self._segments = [_SegmentLookup(each, names, self._encoded) for each in corpus.segments]
        self._postings: dict[Field, Postings] = {}

    def postings(self, field: Field) -> Postings:
        """The terms' postings in one field."""
        if field not in self._postings:
            segments = list(zip(self._segments, self._corpus.bases, strict=False))
            self._postings[field] = self._join(
                [
                    (index, base, *found)
                    for index, form in self._forms
                    for segment, base in segments
                    if (found := segment.postings(form, field))
                ]
            )
        return self._postings[field]

    @cached_property
    def anchor_postings(self) -> Postings:
        """The terms' postings in the text of links that lead to each document."""
        pieces = []
        for base, graph in self._corpus.graphs:
            rows, present = locate(graph["terms"], self._encoded)
            held = zip(self._names, rows.tolist(), present.tolist(), strict=True)
            row_of = {name: row for name, row, found in held if found}
            for index, form in self._forms:
                if isinstance(form, str) and form in row_of:
                    start, end = graph["starts"][row_of[form] : row_of[form] + 2].tolist()
                    pieces.append(
                        (index, base, graph["docs"][start:end], graph["counts"][start:end])
                    )
        return self._join(sorted(pieces, key=lambda piece: piece[:2]))

    def occurrences(self, segment: int, docs: Array, terms: int | None = None) -> Occurrences:
        """Where the terms, or only the first few, occur in a segment's documents."""
        forms = [pair for pair in self._forms if terms is None or pair[0] < terms]
        return self._segments[segment].occurrences(forms, docs)

    def _join(self, pieces: list[_Piece]) -> Postings:
        sizes = [0] * self._count
        if not pieces:
            return Postings(np.zeros(0, np.intp), np.zeros(0, np.float32), np.array(sizes, np.intp))
        indices, bases, docs, counts = zip(*pieces, strict=True)
        lengths = list(map(len, docs))
        for index, length in zip(indices, lengths, strict=True):
            sizes[index] += length
        joined = np.concatenate(docs, dtype=np.intp)
        if any(bases):
            joined += np.array(bases).repeat(lengths)
        postings = Postings(joined, np.concatenate(counts, dtype=np.float32), np.array(sizes))
        if len(self._forms) > self._count:
            postings = _merge_forms(postings, self._corpus.size)
        if len(self._corpus) < self._corpus.size:
            postings = postings.keep(self._corpus.live[postings.docs])
        return postings


def _merge_forms(postings: Postings, size: int) -> Postings:
    """One posting for each term and document, with the count of its commonest form there."""
    keys = postings.spread(np.arange(len(postings.sizes)) * size) + postings.docs
    keys, inverse = np.unique(keys, return_inverse=True)
    counts = np.zeros(len(keys), np.float32)
    np.maximum.at(counts, inverse, postings.counts)
    terms, docs = np.divmod(keys, size)
    return Postings(docs, counts, np.bincount(terms, minlength=len(postings.sizes)))


class _SegmentLookup:
    def __init__(self, segment: Segment, names: list[str], encoded: Array) -> None:
        self._segment = segment
        self._arrays = arrays = segment.arrays
        self._extents: dict[str, list[int]] = {}
        if len(terms := arrays["terms"]):
            rows = terms.searchsorted(encoded)
            found = terms.take(rows, mode="clip").tolist()
            extents = arrays["extents"].take(rows, 0, mode="clip").tolist()
            self._extents = {term.decode(): row for term, row in zip(found, extents, strict=True)}
        self._phrases: dict[Phrase, Array] = {}

    def postings(self, form: str | Phrase, field: Field) -> tuple[Array, Array] | None:
        if isinstance(form, Phrase):
            return self._phrase_postings(form, field)
        extent = self._extents.get(form)
        if extent is None or (start := extent[field]) == (end := extent[field + 1]):
            return None
        return self._arrays["docs"][start:end], self._arrays["counts"][start:end]

    def occurrences(self, forms: list[tuple[int, str | Phrase]], docs: Array) -> Occurrences:
        bounds = self._segment.fences(docs)[:, ::2].T
        words = [(index, form) for index, form in forms if form in self._extents]
        groups = [([pair], self._phrase(pair[1])) for pair in forms if isinstance(pair[1], Phrase)]
        parts = []
        for group, source in ([(words, self._arrays["positions"])] if words else []) + groups:
            edges = np.array([self._positions(form).searchsorted(bounds) for _, form in group])
            shifts = [self._extents[form][-2] if isinstance(form, str) else 0 for _, form in group]
            sizes = edges[:, 1] - edges[:, 0]
            firsts = source[ranges((edges[:, 0].T + shifts).T.ravel(), sizes.ravel())]
            members, places = np.divmod(np.arange(sizes.size).repeat(sizes.ravel()), len(docs))
            terms, spans = np.array([(index, _span(form)) for index, form in group]).T
            parts.append((places, terms[members], firsts.astype(np.intp), spans[members]))
        if not parts:
            return Occurrences(*np.zeros((4, 0), np.intp))
        columns = (
            parts[0] if len(parts) == 1 else list(map(np.concatenate, zip(*parts, strict=True)))
        )
        order = columns[2].argsort(kind="stable")
        return Occurrences(*(column[order] for column in columns))

    def _positions(self, form: str | Phrase) -> Array:
        if isinstance(form, Phrase):
            return self._phrase(form)
        start, end = self._extents.get(form, (0, 0))[-2:]
        return self._arrays["positions"][start:end]

    def _phrase(self, phrase: Phrase) -> Array:
        """The positions at which the phrase starts."""
        if phrase not in self._phrases:
            lists = [self._positions(term) for term in phrase.terms]
            self._phrases[phrase] = _name_starts(lists) if phrase.loose else _phrase_starts(lists)
        return self._phrases[phrase]

    def _phrase_postings(self, phrase: Phrase, field: Field) -> tuple[Array, Array] | None:
        if not len(starts := self._phrase(phrase)):
            return None
        docs, fields = np.divmod(self._arrays["fences"].searchsorted(starts) - 1, len(Field))
        docs = docs[fields <= field if field == Field.TEXT else fields == field]
        return np.unique(docs, return_counts=True) if len(docs) else None


def _phrase_starts(lists: list[Array]) -> Array:
    rarest, *others = sorted(range(len(lists)), key=lambda step: len(lists[step]))
    starts: Array = lists[rarest][lists[rarest] > rarest] - np.uint32(rarest)
    for step in others:
        starts = starts[locate(lists[step], starts + np.uint32(step))[1]]
    return starts


def _name_starts(lists: list[Array]) -> Array:
    """Where each part is in the same word as the one before it, or in the next word."""
    starts = reached = lists[0]
    for positions in lists[1:]:
        same = locate(positions, reached)[1]
        found = same | locate(positions, reached + np.uint32(1))[1]
        starts, reached = starts[found], (reached + ~same)[found]
    return starts


def _span(form: str | Phrase) -> int:
    if isinstance(form, Phrase):
        return 0 if form.loose else len(form.terms) - 1
    return len(form) - 1 if is_unspaced(form) else 0
