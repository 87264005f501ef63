"""The best documents by BM25 alone, without scoring those that cannot be among them.

This is MaxScore (Turtle and Flood 1995), a window of documents at a time. A term adds less than its
importance. So once the lightest terms together cannot lift a document to the scores already found,
their postings are only consulted for documents that have a heavier one.
"""

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Bools, Float32s, Float64s, Int64s, formula, int64, kernel
from striver.core.sorted_lists import bisect, in_order, seek
from striver.core.top import best_places, contenders, few_enough
from striver.indexing.reader import IndexReader
from striver.indexing.schema import TEXT
from striver.indexing.term_lists import BASE, SEGMENT, TERM, TermLists, counts_of, docs_of
from striver.retrieval.text_scores import dampings, times_idf
from striver.text.weighting import saturation

_WINDOW = 8192
_SEARCH_COST = 20
"""Looking for one document takes as long as reading so many postings."""


def top_bm25(
    reader: IndexReader, lists: TermLists, weights: Float64s, count: int
) -> tuple[Array, Array]:
    """So many visible documents and their scores, best first; of equal ones, the earlier.

    `weights` are by term, without the IDF.
    """
    return _top(lists, weights, *reader.population, dampings(reader), len(reader.segments), count)


@kernel
def _top(
    lists: TermLists,
    weights: Float64s,
    live: Bools,
    has_removed: bool,
    documents: int,
    dampings: Float32s,
    segments: int,
    count: int,
) -> tuple[Int64s, Float32s]:
    importance = times_idf(weights, lists, TEXT, live, has_removed, documents)
    most = few_enough(count)
    docs, scores = np.empty(most + _WINDOW + 1, np.int64), np.empty(most + _WINDOW + 1, np.float32)
    sums, size, least = np.zeros(_WINDOW, np.float32), 0, np.float32(0)
    for segment in range(segments * (count > 0)):
        rows, bounds = _heaviest_first(lists, segment, importance)
        cursors, essential = np.zeros(len(rows), np.int64), len(rows)
        while True:
            while essential and bounds[essential - 1] <= least:
                essential -= 1
            start = _next_document(lists, rows[:essential], cursors)
            if start < 0:
                break
            first, found, held = lists[rows[0], BASE] + start, docs[size:], 0
            lengths = dampings[first:]
            for at in range(len(rows)):
                row, weight = lists[rows[at]], np.float32(importance[lists[rows[at], TERM]])
                if at < essential:
                    cursors[at], held = _add_all(
                        row, cursors[at], start, weight, lengths, sums, found, held
                    )
                else:
                    held = _keep_above(least - bounds[at], sums, found[:held])
                    cursors[at] = _add_to(
                        row, cursors[at], start, weight, lengths, sums, found[:held]
                    )
            for own in in_order(found[: _keep_above(least, sums, found[:held])]):
                docs[size], scores[size], sums[own] = first + own, sums[own], 0
                size += live[first + own]
            if size > most:
                size, least = _narrow(docs[:size], scores[:size], count)
    top = best_places(scores[:size], count, np.float32(0))
    best_scores = np.empty(len(top), np.float32)
    for rank in range(len(top)):
        top[rank], best_scores[rank] = docs[top[rank]], scores[top[rank]]
    return top, best_scores


@formula
def _heaviest_first(
    lists: TermLists, segment: int, importance: Float64s
) -> tuple[Int64s, Float64s]:
    """A segment's rows of the lists; and for each, the most that it and those after it can add."""
    bounds = np.empty(len(lists))
    for at in range(len(lists)):
        bounds[at] = importance[lists[at, TERM]] * (lists[at, SEGMENT] == segment)
    rows, most = best_places(bounds, len(lists), 0.0), 0.0
    for at in range(len(rows) - 1, -1, -1):
        most = bounds[at] = most + importance[lists[rows[at], TERM]]
    return rows, bounds


@formula
def _next_document(lists: TermLists, rows: Int64s, cursors: Int64s) -> int:
    """The first that any of these rows has left; else -1."""
    lowest = -1
    for at in range(len(rows)):
        held = docs_of(lists[rows[at]], TEXT)
        if cursors[at] < len(held) and (lowest < 0 or held[cursors[at]] < lowest):
            lowest = held[cursors[at]]
    return lowest


@formula
def _add_all(
    row: Int64s,
    at: int,
    start: int,
    weight: np.float32,
    dampings: Float32s,
    sums: Float32s,
    found: Int64s,
    held: int,
) -> tuple[int, int]:
    """A term's postings in the window. Gives its next posting, and how many documents are found."""
    docs, counts = docs_of(row, TEXT), counts_of(row, TEXT)
    end, size = seek(docs, at, start + _WINDOW), np.uint64(held)
    for posting in range(np.uint64(at), np.uint64(end)):
        own = np.uint64(docs[posting] - start)
        before = sums[own]
        sums[own] = before + weight * saturation(np.float32(counts[posting]), dampings[own])
        found[size], size = own, size + np.uint64(before == 0)
    return end, int64(size)


@formula
def _add_to(
    row: Int64s,
    at: int,
    start: int,
    weight: np.float32,
    dampings: Float32s,
    sums: Float32s,
    found: Int64s,
) -> int:
    """A term's postings of just these documents. Gives a posting from which to go on."""
    if not len(found):
        return at
    docs, counts = docs_of(row, TEXT), counts_of(row, TEXT)
    at = seek(docs, at, start)
    end = seek(docs, at, start + _WINDOW)
    if end - at < _SEARCH_COST * len(found):
        for posting in range(np.uint64(at), np.uint64(end)):
            doc = np.uint64(docs[posting] - start)
            gain = weight * saturation(np.float32(counts[posting]), dampings[doc])
            sums[doc] += gain * np.float32(sums[doc] > 0)
        return end
    for own in found:
        place = bisect(docs, at, end, start + own)
        if place < end and docs[place] == start + own:
            sums[own] += weight * saturation(np.float32(counts[place]), dampings[own])
    return end


@formula
def _keep_above(least: float | np.float32, sums: Float32s, found: Int64s) -> int:
    """The others' sums are cleared."""
    kept, limit = np.uint64(0), np.float32(least)
    for at in range(np.uint64(len(found))):
        own = np.uint64(found[at])
        is_kept = sums[own] > limit
        found[kept], kept = own, kept + np.uint64(is_kept)
        sums[own] *= np.float32(is_kept)
    return int64(kept)


@formula
def _narrow(docs: Int64s, scores: Float32s, count: int) -> tuple[int, np.float32]:
    """Keep a few more than the best, in order. Gives how many, and the lowest of their scores."""
    size, least = len(docs), np.float32(np.inf)
    while size > few_enough(count):
        places, kept = contenders(scores[:size], count, np.float32(0))
        size, least = len(places), np.float32(np.inf)
        for at in range(size):
            docs[at], scores[at], least = docs[places[at]], kept[at], min(least, kept[at])
    return size, least
