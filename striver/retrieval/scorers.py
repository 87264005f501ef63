"""The backends that score the local collections by their words."""

import numpy as np

from striver.indexing.schema import Field
from striver.indexing.term_vectors import lists_with
from striver.retrieval.feedback import telling_terms
from striver.retrieval.matches import Matches, Scores
from striver.retrieval.text_scores import (
    DIRICHLET,
    DIVERGENCE,
    TFIDF,
    dampings,
    score_field,
    with_further_terms,
)

FEEDBACK_DOCUMENTS = 5
FEEDBACK_TERMS = 12
FEEDBACK_WEIGHT = 0.7

_LENGTHS = [f"length_{field.name}" for field in Field]


def bm25(matches: Matches) -> Scores:
    """Okapi BM25 over title and text as one field."""
    if matches.terms.needs_word:
        return Scores(matches.docs, matches.bm25, order=matches.leaders)
    return Scores(matches.docs, matches.bm25, -np.inf)  # Passing the filters is enough.


def title(matches: Matches) -> Scores:
    """BM25 over titles alone."""
    return field_bm25(matches, Field.TITLE)


def field_bm25(matches: Matches, field: Field) -> Scores:
    reader, query = matches.reader, (matches.lookup.lists, int(field), matches.weights)
    lengths = dampings(reader, _LENGTHS[field])
    return Scores(*score_field(*query, *reader.population, lengths, matches.admitted))


def divergence(matches: Matches) -> Scores:
    """Divergence from randomness: the model I(n)B2 of Amati and van Rijsbergen."""
    return Scores(matches.docs, matches.text_scores[DIVERGENCE])


def dirichlet(matches: Matches) -> Scores:
    """Query likelihood with Dirichlet smoothing, less a constant."""
    return Scores(matches.docs, matches.text_scores[DIRICHLET], -np.inf)


def tfidf(matches: Matches) -> Scores:
    """The cosine of TF-IDF vectors, weighted as SMART's lnc.ltc."""
    return Scores(matches.docs, matches.text_scores[TFIDF])


def expansion(matches: Matches) -> Scores:
    """BM25 with further terms from its own first results (pseudo-relevance feedback).

    The terms reorder the documents that match; they bring in none that lacks every query word.
    """
    reader, first = matches.reader, matches.leaders[:FEEDBACK_DOCUMENTS]
    if len(first) < 2:
        return Scores(matches.docs, matches.bm25)
    shares = np.square(matches.bm25.take(first), dtype=float)
    codes, weights = telling_terms(reader, matches.docs.take(first), shares, FEEDBACK_TERMS)
    weights *= FEEDBACK_WEIGHT * sum(matches.weights.tolist())
    further = lists_with(reader.addresses, codes), weights, *reader.population, dampings(reader)
    return Scores(matches.docs, with_further_terms(*further, matches.doc_set, matches.bm25))
