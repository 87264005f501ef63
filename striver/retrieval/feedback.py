"""Terms learned from documents: from the first results, or from those that a visitor marked."""

from collections.abc import Sequence

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Float32s, Float64s, Int64s, UInt16s, UInt64s, kernel
from striver.core.top import best
from striver.indexing.reader import IndexReader
from striver.indexing.schema import TEXT
from striver.indexing.term_lists import statistics
from striver.indexing.term_vectors import lists_with, term_vectors, terms_with
from striver.retrieval.terms import QueryTerms
from striver.text.weighting import idf, log_count

ROCCHIO_BETA = 0.75

_TERMS_READ = 40
_LIKE_TERMS = 25
_COMMON_SHARE = 0.1
_COMMON_FROM = 200


def telling_terms(
    reader: IndexReader, docs: Array, shares: Array, count: int, exact: bool = False
) -> tuple[UInt64s, Float64s]:
    """The codes of the heaviest terms of the documents' TF-IDF centroid, and weights that sum to 1.

    The weights leave out the IDF, which scoring applies. Very common terms say little and have
    long postings, so they are passed over. Unless `exact`, hidden documents count for how common
    a term is: that is quicker, and will do where the terms only reorder.
    """
    places, columns, counts, codes, frequencies = term_vectors(
        reader, docs, max(_TERMS_READ, 3 * count)
    )
    size = reader.size
    if exact and reader.hides_documents:
        lists, size = lists_with(reader.addresses, codes), len(reader)
        frequencies = statistics(lists, len(codes), TEXT, reader.live, True)[0]
    lengths, most = (
        reader.column("vector_norms").take(docs),
        max(_COMMON_SHARE * len(reader), _COMMON_FROM),
    )
    weights, merits = _centroid(places, columns, counts, shares, lengths, frequencies, size, most)
    chosen = best(merits, count, 0.0)
    weights = weights.take(chosen)
    return codes.take(chosen), weights / sum(weights.tolist())


@kernel
def _centroid(
    places: Int64s,
    columns: Int64s,
    counts: UInt16s,
    shares: Float64s,
    lengths: Float32s,
    frequencies: Float64s,
    documents: int,
    most: float,
) -> tuple[Float64s, Float64s]:
    """By term: its weight, and that times its IDF if from two to `most` documents have it."""
    weights, merits = np.zeros(len(frequencies)), np.zeros(len(frequencies))
    for at in range(len(places)):
        weights[columns[at]] += log_count(counts[at]) * shares[places[at]] / lengths[places[at]]
    for term in range(len(weights)):
        if 1 < frequencies[term] <= most:
            merits[term] = weights[term] * idf(frequencies[term], documents)
    return weights, merits


def add_feedback(terms: QueryTerms, reader: IndexReader, liked: Sequence[int]) -> None:
    """Rocchio's method: add β times the liked documents' centroid, as long as the query is."""
    if not liked:
        return
    codes, weights = telling_terms(reader, np.array(liked), np.ones(len(liked)), _LIKE_TERMS, True)
    length = np.linalg.norm(list(terms.words.values())) or 1.0
    weights *= ROCCHIO_BETA * length / (np.linalg.norm(weights) or 1.0)
    for term, weight in zip(terms_with(reader, codes), weights.tolist(), strict=True):
        terms.hints[term,] = terms.hints.get((term,), 0.0) + weight
