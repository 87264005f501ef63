"""Where a query's terms occur. The work follows their postings, never the corpus's size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Bools, Float32s, Int64s, UInt32s, formula, int64, kernel
from striver.core.mapped_arrays import mapped
from striver.core.sorted_lists import bisect, in_order
from striver.indexing.addresses import BASE as SEGMENT_BASE
from striver.indexing.addresses import Segments, segment_of
from striver.indexing.phrases import LONGEST_SPAN, SPAN_BITS, encode_forms
from striver.indexing.reader import IndexReader
from striver.indexing.schema import FIELDS, METADATA, Field
from striver.indexing.term_lists import (
    BASE,
    SEGMENT,
    TERM,
    TermLists,
    counts_of,
    docs_of,
    look_up,
    span_of,
    starts_of_matches,
    statistics,
)
from striver.text.synonyms import Forms

_TERM_BITS = 16


class Postings(NamedTuple):
    """The live documents that hold each term, and how often: by term, then by document."""

    docs: Array
    counts: Array
    sizes: list[int]
    """By term: how many postings it has, which is its document frequency."""


class Lookup:
    """Terms looked up in every segment. Each term may have several forms, which count as one."""

    def __init__(self, reader: IndexReader, terms: Sequence[Forms]) -> None:
        self._reader = reader
        self._count = len(terms)
        self.forms, self.names = encode_forms(terms)
        self.lists, self._made = look_up(reader.addresses, self.forms, self.names, len(terms))
        """They point into the reader's arrays and its own, so they last as long as it does."""

    def statistics(self, field: Field = Field.TEXT) -> Array:
        """Two rows, by term: how many live documents have it in a field, and how often in all."""
        reader = self._reader
        return statistics(self.lists, self._count, int(field), reader.live, reader.has_removed)

    def frequencies(self, field: Field = Field.TEXT) -> list[float]:
        """By term: how many live documents have it in a field."""
        frequencies: list[float] = self.statistics(field)[0].tolist()
        return frequencies

    def postings(self, field: Field) -> Postings:
        docs, counts, sizes = _postings(self.lists, self._count, int(field), self._reader.live)
        return Postings(docs, counts, sizes.tolist())

    def holders(self, term: int, field: Field) -> Array:
        """The live documents that have one of the terms in a field."""
        own = self.lists[self.lists[:, TERM] == term]
        return _postings(own, self._count, int(field), self._reader.live)[0]

    def positions(self, segment: int) -> list[tuple[int, Array]]:
        """Each term that a segment has, with its positions there in any field and any document."""
        rows = self.lists[self.lists[:, SEGMENT] == segment]
        return [(row.item(TERM), _positions(row)) for row in rows]

    def occurrences(self, doc: int) -> tuple[Array, Array]:
        """The matches in a document's title and text: their terms, and their first positions."""
        return _occurrences(self._reader.addresses, self.lists, doc)


@formula
def occurrences(lists: TermLists, segment: int, low: int, high: int, terms: int) -> Int64s:
    """The first terms' matches that start from one position to before another, in order.

    `position_in`, `term_in` and `span_in` read them.
    """
    edges, count = np.empty((len(lists), 2), np.int64), 0
    for at in range(len(lists)):
        first = end = 0
        if lists[at, SEGMENT] == segment and lists[at, TERM] < terms:
            starts = starts_of_matches(lists[at])
            first = bisect(starts, 0, len(starts), low)
            end = bisect(starts, first, min(first + high - low, len(starts)), high)
        edges[at, 0], edges[at, 1] = first, end
        count += end - first
    found, count = np.empty(count, np.int64), 0
    for at in range(len(lists)):
        row = lists[at]
        for place in range(edges[at, 0], edges[at, 1]):
            start = int64(starts_of_matches(row)[place])
            found[count] = (start << _TERM_BITS | row[TERM]) << SPAN_BITS | span_of(row, place)
            count += 1
    return in_order(found)


@formula
def position_in(occurrence: int) -> int:
    return occurrence >> SPAN_BITS + _TERM_BITS


@formula
def term_in(occurrence: int) -> int:
    return occurrence >> SPAN_BITS & (1 << _TERM_BITS) - 1


@formula
def span_in(occurrence: int) -> int:
    """How many more positions it covers."""
    return occurrence & LONGEST_SPAN


@formula
def title_and_text(segments: Segments, doc: int) -> tuple[int, int, int, int]:
    """A document's segment, and the positions just before its title and text, and just after."""
    segment = segment_of(segments, SEGMENT_BASE, doc)
    fences = mapped(segments, segment, "fences")[(doc - segments[segment, SEGMENT_BASE]) * FIELDS :]
    return segment, int64(fences[0]), int64(fences[1]), int64(fences[METADATA])


@kernel
def _occurrences(segments: Segments, lists: TermLists, doc: int) -> tuple[Int64s, Int64s]:
    segment, before, _, after = title_and_text(segments, doc)
    found = occurrences(lists, segment, before, after, 1 << _TERM_BITS)
    terms = np.empty(len(found), np.int64)
    for at in range(len(found)):
        terms[at], found[at] = term_in(found[at]), position_in(found[at])
    return terms, found


@kernel
def _positions(row: Int64s) -> UInt32s:
    return starts_of_matches(row).copy()


@kernel
def _postings(
    lists: TermLists, terms: int, field: int, live: Bools
) -> tuple[Int64s, Float32s, Int64s]:
    room = 1
    for row in lists:
        room += len(docs_of(row, field))
    docs, counts = np.empty(room, np.int64), np.empty(room, np.float32)
    sizes, size = np.zeros(terms, np.int64), 0
    for row in lists:
        own, times, before = docs_of(row, field), counts_of(row, field), size
        for at in range(len(own)):
            docs[size], counts[size] = row[BASE] + own[at], times[at]
            size += live[row[BASE] + own[at]]
        sizes[row[TERM]] += size - before
    return docs[:size], counts[:size], sizes
