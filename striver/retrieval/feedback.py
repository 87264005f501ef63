"""Terms learned from documents: from the first results, or from those that a visitor marked."""

from collections.abc import Sequence

import numpy as np

from striver.core.arrays import Array, best, numbered
from striver.indexing.postings import Lookup
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Field
from striver.retrieval.terms import QueryTerms
from striver.text.synonyms import Forms
from striver.text.weighting import idf

ROCCHIO_BETA = 0.75

_TERMS_READ = 40
_LIKE_TERMS = 25
_COMMON_SHARE = 0.1
_COMMON_FROM = 200


def telling_terms(
    reader: IndexReader, docs: Array, shares: Array, count: int, exact: bool = False
) -> dict[Forms, float]:
    """The heaviest terms of the documents' TF-IDF centroid, with weights that sum to 1.

    The weights leave out the IDF, which scoring applies. Very common terms say little and have
    long postings, so they are passed over. Unless `exact`, hidden documents count for how common
    a term is: that is quicker, and will do where the terms only reorder.
    """
    places, codes, counts = reader.vectors(docs, max(_TERMS_READ, 3 * count))
    parts = (1 + np.log(counts)) * (shares / reader.column("vector_norms")[docs])[places]
    candidates, columns = numbered(codes)
    weights = np.bincount(columns, parts)
    frequencies, size = reader.frequencies(candidates), reader.size
    if exact and reader.hides_documents:
        lookup = Lookup(reader, [(term,) for term in reader.terms(candidates)])
        frequencies, size = np.array(lookup.postings(Field.TEXT).sizes), len(reader)
    useful = (frequencies > 1) & (frequencies <= max(_COMMON_SHARE * len(reader), _COMMON_FROM))
    chosen = best(weights * idf(frequencies, size) * useful, count, floor=0)
    weights = weights[chosen] / weights[chosen].sum()
    pairs = zip(reader.terms(candidates[chosen]), weights.tolist(), strict=True)
    return {(term,): weight for term, weight in pairs}


def add_feedback(terms: QueryTerms, reader: IndexReader, liked: Sequence[int]) -> None:
    """Rocchio's method: add β times the liked documents' centroid, as long as the query is."""
    if liked and (
        centroid := telling_terms(reader, np.array(liked), np.ones(len(liked)), _LIKE_TERMS, True)
    ):
        length = np.linalg.norm(list(terms.words.values())) or 1.0
        scale = float(ROCCHIO_BETA * length / np.linalg.norm(list(centroid.values())))
        for forms, weight in centroid.items():
            terms.hints[forms] = terms.hints.get(forms, 0.0) + scale * weight
