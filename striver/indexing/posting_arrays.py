"""Occurrences become postings by term, and postings become each document's term vector."""

from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array, Arrays, locate, starts_of
from striver.core.kernels import (
    Float32s,
    Float64s,
    Int32s,
    Int64s,
    Out,
    Table,
    UInt16s,
    UInt32s,
    formula,
    int64,
    kernel,
)
from striver.indexing.dictionary import term_codes
from striver.indexing.schema import FIELDS, METADATA, TEXT
from striver.text.analysis import Analyzer
from striver.text.tokens import Tokens, term_array

MAX_COUNT = 2**16 - 1


class Occurrences(NamedTuple):
    """In the order of their terms."""

    positions: Array
    texts: Array
    extents: Array
    """A row a term: where each field's postings start, where the last ends, and its range here."""


def by_term(tokens: Tokens) -> Occurrences:
    term_ids, places = tokens.term_ids, tokens.positions
    if (places[1:] < places[:-1]).any():  # Pairs of characters stand last.
        order = places.argsort(kind="stable")
        term_ids, places = term_ids[order], places[order]
    extents = np.zeros((len(tokens.terms), FIELDS + 3), np.uint32)
    positions, texts = np.empty(len(places), np.uint32), np.empty(len(places), np.int32)
    _sort_by_term(term_ids, places, tokens.fences, extents, positions, texts)
    return Occurrences(positions, texts, extents)


def posting_arrays(positions: Array, texts: Array, extents: Array) -> dict[str, Array]:
    """Postings by term, field and document. It fills in the extents of these `Occurrences`."""
    docs, counts = np.empty(2 * len(texts), np.int32), np.empty(2 * len(texts), np.uint16)
    size = _post(texts, extents, docs, counts)
    docs.resize(size, refcheck=False)
    counts.resize(size, refcheck=False)
    return {"docs": docs, "counts": counts, "positions": positions, "extents": extents}


@kernel
def _sort_by_term(
    term_ids: Int32s,
    places: UInt32s,
    fences: UInt32s,
    extents: Out[Table[UInt32s]],
    positions: Out[UInt32s],
    texts: Out[Int32s],
) -> None:
    """A counting sort of the occurrences, each with the number of its text."""
    ends = np.zeros(len(extents), np.int64)
    for term in term_ids:
        ends[term] += 1
    start = text = 0
    for term in range(len(extents)):
        end = start + ends[term]
        extents[term, -2], extents[term, -1], ends[term], start = start, end, start, end
    for at in range(len(places)):
        while fences[text + 1] < places[at]:
            text += 1
        slot = ends[term_ids[at]]
        positions[slot], texts[slot], ends[term_ids[at]] = places[at], text, slot + 1


@formula
def _post_field(
    texts: Int32s, low: int, high: int, docs: Int32s, counts: UInt16s, size: int
) -> int:
    """Add the postings of one term in the fields from `low` to `high`; gives the new size."""
    last = -1
    for text in texts:
        doc, field = np.uint32(text) // np.uint32(FIELDS), np.uint32(text) % np.uint32(FIELDS)
        if low <= field <= high:
            if doc != last:
                docs[size], counts[size], size, last = doc, 0, size + 1, int64(doc)
            counts[size - 1] += counts[size - 1] < MAX_COUNT
    return size


@kernel
def _post(
    texts: Int32s, extents: Out[Table[UInt32s]], docs: Out[Int32s], counts: Out[UInt16s]
) -> int:
    size = 0
    for term in range(len(extents)):
        own, used = texts[extents[term, -2] : extents[term, -1]], 1 << TEXT
        for text in own:
            used |= 1 << int64(np.uint32(text) % np.uint32(FIELDS))
        for field in range(FIELDS):
            extents[term, field] = size
            if used >> field & 1:
                low, high = (0, METADATA) if field == TEXT else (field, field)
                size = _post_field(own, low, high, docs, counts, size)
        extents[term, FIELDS] = size
    return size


def vector_arrays(arrays: Arrays, size: int, analyzer: Analyzer) -> dict[str, Array]:
    """Each document's terms but stop words, the most repeated and then the rarest first."""
    firsts, ends = np.ascontiguousarray(arrays["extents"][:, TEXT : TEXT + 2].T, np.int64)
    frequencies = ends - firsts
    rows, is_stop = locate(arrays["terms"], term_array(analyzer.stop_words))
    frequencies[rows[is_stop]] = 0
    codes = term_codes(arrays["terms"])
    by_code = codes.argsort().astype(np.int32)
    code_places = np.empty_like(by_code)
    code_places[by_code] = np.arange(len(by_code))
    # With the term in the low bits, a plain sort does the work of a slower, stable argsort.
    by_rarity = np.sort(frequencies << 32 | np.arange(len(frequencies))) & 2**32 - 1
    docs, counts, total = arrays["docs"], arrays["counts"], int(frequencies.sum())
    starts = starts_of(_vector_sizes(firsts, frequencies, docs, size))
    vectors = np.empty(total, np.int32), np.empty(total, np.uint16)
    _transpose(by_rarity, code_places, firsts, frequencies, docs, counts, starts, *vectors)
    possible = np.arange(int(counts.max(initial=0)) + 1, dtype=np.float32)
    squares = _sort_by_count(starts, *vectors, (1 + np.log(np.maximum(possible, 1))) ** 2)
    return {
        "codes": codes[by_code],
        "code_terms": by_code,
        "code_frequencies": frequencies[by_code].astype(np.int32),
        "vector_starts": starts,
        "vector_codes": vectors[0],
        "vector_counts": vectors[1],
        "vector_norms": np.sqrt(np.maximum(squares, 1)).astype(np.float32),
    }


@kernel
def _vector_sizes(firsts: Int64s, frequencies: Int64s, docs: Int32s, size: int) -> Int64s:
    sizes = np.zeros(size, np.int64)
    for term in range(len(firsts)):
        for at in range(firsts[term], firsts[term] + frequencies[term]):
            sizes[docs[at]] += 1
    return sizes


@kernel
def _transpose(
    terms: Int64s,
    code_places: Int32s,
    firsts: Int64s,
    frequencies: Int64s,
    docs: Int32s,
    counts: UInt16s,
    starts: Int64s,
    vector_codes: Out[Int32s],
    vector_counts: Out[UInt16s],
) -> None:
    filled = np.zeros(len(starts), np.int32)
    for term in terms:
        for at in range(firsts[term], firsts[term] + frequencies[term]):
            slot = starts[docs[at]] + filled[docs[at]]
            vector_codes[slot], vector_counts[slot] = code_places[term], counts[at]
            filled[docs[at]] += 1


@kernel
def _sort_by_count(
    starts: Int64s, codes: Out[Int32s], counts: Out[UInt16s], weights: Float32s
) -> Float64s:
    """A stable counting sort of each vector; gives the sum of its counts' weights."""
    sums, slots = np.zeros(len(starts) - 1, np.float64), np.zeros(len(weights), np.int64)
    spare = np.empty(len(codes), np.int32)
    for doc in range(len(sums)):
        start, end, most = starts[doc], starts[doc + 1], 0
        for at in range(start, end):
            slots[counts[at]] += 1
            sums[doc] += weights[counts[at]]
            most = max(most, int64(counts[at]))
        slot = 0
        for count in range(most, 0, -1):
            slots[count], slot = slot, slot + slots[count]
        for at in range(start, end):
            spare[slots[counts[at]]] = codes[at]
            slots[counts[at]] += 1
        slot = 0
        for count in range(most, 0, -1):
            for at in range(slot, slots[count]):
                codes[start + at], counts[start + at] = spare[at], count
            slot, slots[count] = slots[count], 0
    return sums
