"""The most repeated terms of a few documents. A term is known by its code, in every segment."""

from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import (
    Bytes,
    Float64s,
    Int32s,
    Int64s,
    Out,
    Table,
    UInt16s,
    UInt64s,
    formula,
    int64,
    kernel,
)
from striver.core.mapped_arrays import mapped
from striver.indexing.addresses import BASE, Segments, segment_of
from striver.indexing.dictionary import find_code, find_term
from striver.indexing.reader import IndexReader
from striver.indexing.term_lists import TermLists, empty_lists, word_row
from striver.text.analysis import TERM_BYTES
from striver.text.tokens import TERM


class TermVectors(NamedTuple):
    """The first three have an entry for each document's each term; the others, for each term."""

    places: Int64s
    """Which of the documents."""
    columns: Int64s
    """Which of the terms."""
    counts: UInt16s
    codes: UInt64s
    frequencies: Float64s
    """How many documents hold it. Removed ones count until their segment is merged."""


def term_vectors(reader: IndexReader, docs: Array, limit: int) -> TermVectors:
    """Up to `limit` terms of each document, without stop words."""

    def unknown() -> Array:
        return np.zeros(sum(len(each.arrays["codes"]) for each in reader.segments), np.int32)

    summed = reader.computed("frequencies", unknown)
    docs = np.ascontiguousarray(docs, np.int64)
    return TermVectors(*_term_vectors(reader.addresses, docs, limit, summed))


def terms_with(reader: IndexReader, codes: UInt64s) -> list[str]:
    return [each.decode() for each in _terms(reader.addresses, codes).view(TERM)[:, 0].tolist()]


@kernel
def lists_with(segments: Segments, codes: UInt64s) -> TermLists:
    """The lists of the terms that have these codes."""
    lists, size = empty_lists(len(codes) * len(segments)), 0
    for term in range(len(codes)):
        for segment in range(len(segments)):
            row = find_term(segments, segment, codes[term])
            if row >= 0:
                word_row(segments, segment, row, term, lists[size])
                size += 1
    return lists[:size]


@kernel
def _term_vectors(
    segments: Segments, docs: Int64s, limit: int, summed: Out[Int32s]
) -> tuple[Int64s, Int64s, UInt16s, UInt64s, Float64s]:
    room = len(docs) * limit
    places, columns = np.empty(room, np.int64), np.empty(room, np.int64)
    counts, codes, frequencies = (
        np.empty(room, np.uint16),
        np.empty(room, np.uint64),
        np.empty(room),
    )
    # Each loop that reads far apart does nothing else, so that its reads wait for memory together.
    owners, spans = np.empty(len(docs), np.int64), np.empty((len(docs), 2), np.int64)
    for place in range(len(docs)):
        own = owners[place] = segment_of(segments, BASE, docs[place])
        starts = mapped(segments, own, "vector_starts")[docs[place] - segments[own, BASE] :]
        spans[place, 0], spans[place, 1] = starts[0], min(starts[1], starts[0] + limit)
    size = terms = 0
    for place in range(len(docs)):
        for entry in range(spans[place, 0], spans[place, 1]):
            places[size], columns[size] = (
                place,
                mapped(segments, owners[place], "vector_codes")[entry],
            )
            counts[size] = mapped(segments, owners[place], "vector_counts")[entry]
            size += 1
    for at in range(size):
        codes[at] = mapped(segments, owners[places[at]], "codes")[columns[at]]
        frequencies[at] = _frequency(segments, owners[places[at]], columns[at], summed)
    bits = int(np.log2(size + 1)) + 3
    slots = np.zeros(1 << bits, np.int32)  # A hash table of columns, from 1.
    for at in range(size):
        slot = int64(codes[at] >> np.uint64(64 - bits))
        while slots[slot] and codes[slots[slot] - 1] != codes[at]:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            codes[terms], frequencies[terms] = codes[at], frequencies[at]
            terms += 1
            slots[slot] = terms
        columns[at] = slots[slot] - 1
    return places[:size], columns[:size], counts[:size], codes[:terms], frequencies[:terms]


@formula
def _frequency(segments: Segments, own: int, row: int, summed: Int32s) -> int:
    """Over all segments. `summed` keeps it for the rows of one segment after another."""
    if len(segments) == 1:
        return int(mapped(segments, own, "code_frequencies")[row])
    place, code = int64(row), mapped(segments, own, "codes")[row]
    for earlier in range(own):
        place += len(mapped(segments, earlier, "codes"))
    if not summed[place]:
        total = 0
        for segment in range(len(segments)):
            at = find_code(mapped(segments, segment, "codes"), code)
            total += mapped(segments, segment, "code_frequencies")[at] if at >= 0 else 0
        summed[place] = total
    return int(summed[place])


@kernel
def _terms(segments: Segments, codes: UInt64s) -> Table[Bytes]:
    terms = np.zeros((len(codes), TERM_BYTES), np.uint8)
    for term in range(len(codes)):
        for segment in range(len(segments)):
            row = find_term(segments, segment, codes[term])
            if row >= 0:
                spelled = mapped(segments, segment, "terms")[row * TERM_BYTES :]
                for at in range(TERM_BYTES):
                    terms[term, at] = spelled[at]
                break
    return terms
