"""The documents whose text is like some documents'. It is read from the index, so never stale."""

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Bools, Float32s, Float64s, Int64s, kernel
from striver.core.sorted_lists import bisect, seek
from striver.indexing.reader import IndexReader
from striver.indexing.schema import TEXT
from striver.indexing.term_lists import BASE, TERM, TermLists, counts_of, docs_of
from striver.indexing.term_vectors import lists_with
from striver.retrieval.feedback import telling_terms
from striver.retrieval.max_score import top_bm25
from striver.retrieval.text_scores import times_idf
from striver.text.weighting import log_count

TERMS = 40
RARITY_POWER = 1.5
"""Documents' vectors have no IDF, so the query's makes up for some of it."""


class SimilarTexts:
    """A query of the documents' most telling terms.

    BM25 finds the candidates without reading every posting. It does not order them, since a long
    page has many of any 40 terms, and so would be like everything.
    """

    def __init__(self, reader: IndexReader, docs: Array, shares: Array) -> None:
        codes, self._weights = telling_terms(reader, docs, shares, TERMS, exact=True)
        self._reader, self._lists = reader, lists_with(reader.addresses, codes)

    def candidates(self, count: int) -> Array:
        """So many visible documents, if there are as many with any of the terms."""
        return top_bm25(self._reader, self._lists, self._weights, count)[0]

    def cosines(self, ascending: Array) -> Array:
        lengths = self._reader.column("vector_norms")
        return _cosines(self._lists, self._weights, *self._reader.population, lengths, ascending)


@kernel
def _cosines(
    lists: TermLists,
    weights: Float64s,
    live: Bools,
    has_removed: bool,
    documents: int,
    lengths: Float32s,
    docs: Int64s,
) -> Float64s:
    query = times_idf(np.ones(len(weights)), lists, TEXT, live, has_removed, documents)
    squares, scores = 0.0, np.zeros(len(docs))
    for term in range(len(query)):
        query[term] = weights[term] * query[term] ** RARITY_POWER
        squares += query[term] ** 2
    for row in lists:
        held, counts, at = docs_of(row, TEXT), counts_of(row, TEXT), 0
        weight = query[row[TERM]] / np.sqrt(squares)
        for place in range(bisect(docs, 0, len(docs), row[BASE]), len(docs)):
            at = seek(held, at, docs[place] - row[BASE])
            if at == len(held):
                break
            if held[at] == docs[place] - row[BASE]:
                scores[place] += weight * log_count(counts[at]) / lengths[docs[place]]
    return scores
