"""How like some documents' text each document's is. It is read from the index, so never stale."""

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Bools, Float32s, Float64s, Int64s, Out, kernel
from striver.indexing.reader import IndexReader
from striver.indexing.schema import TEXT
from striver.indexing.term_lists import BASE, TERM, TermLists, counts_of, docs_of
from striver.indexing.term_vectors import lists_with
from striver.retrieval.feedback import telling_terms
from striver.text.weighting import idf, log_count

TERMS = 40
POSTINGS = 60_000
"""On a large site, the terms that tell least are passed over once this many are read."""
RARITY_POWER = 1.5
"""Documents' vectors have no IDF, so the query's makes up for some of it."""


def text_likeness(reader: IndexReader, docs: Array, shares: Array) -> Float32s:
    """By document: its cosine with the telling terms of these documents; 0 for a hidden one."""
    codes, weights = telling_terms(reader, docs, shares, TERMS, exact=True)
    lists, lengths = lists_with(reader.addresses, codes), reader.column("vector_norms")
    return _cosines(lists, weights, lengths, reader.live, len(reader), reader.has_removed)


@kernel
def _cosines(
    lists: TermLists,
    weights: Float64s,
    lengths: Float32s,
    live: Bools,
    documents: int,
    has_removed: bool,
) -> Float32s:
    frequencies = np.zeros(len(weights), np.int64)
    for row in lists:
        held, own = docs_of(row, TEXT), live[row[BASE] :]
        count = len(held)
        for at in range(len(held) * has_removed):
            count -= not own[np.uint32(held[at])]
        frequencies[row[TERM]] += count
    query, room = np.zeros(len(weights)), POSTINGS
    for term in range(len(weights)):
        if frequencies[term] <= room:
            room -= frequencies[term]
            query[term] = weights[term] * idf(frequencies[term], documents) ** RARITY_POWER
    length, scores = max(np.sqrt((query * query).sum()), 1e-9), np.zeros(len(live), np.float32)
    for row in lists:
        held, counts, base = docs_of(row, TEXT), counts_of(row, TEXT), row[BASE]
        weight = np.float32(query[row[TERM]] / length)
        for at in range(len(held) * (weight > 0)):
            scores[np.uint64(base + held[at])] += weight * log_count(counts[at])
    for doc in range(len(scores)):
        scores[doc] *= np.float32(live[doc]) / lengths[doc]
    return scores


@kernel
def fold_versions(scores: Out[Float32s], docs: Int64s, starts: Int64s, sizes: Int64s) -> None:
    """Give the first of each group of versions the group's best score, and the others none."""
    for group in range(len(starts)):
        highest = np.float32(0)
        for at in range(starts[group], starts[group] + sizes[group]):
            highest = max(highest, scores[docs[at]])
            scores[docs[at]] = 0
        scores[docs[starts[group]]] = highest
