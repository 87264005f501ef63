"""The backends that score the local collections by their words."""

import numpy as np

from striver.indexing.schema import TEXT, Field
from striver.indexing.term_lists import statistics
from striver.indexing.term_vectors import lists_with
from striver.retrieval.feedback import telling_terms
from striver.retrieval.matches import Matches, Scores
from striver.retrieval.text_scores import (
    DIRICHLET,
    DIVERGENCE,
    TFIDF,
    add_bm25,
    dampings,
    matching,
)
from striver.text.weighting import idf

FEEDBACK_DOCUMENTS = 5
FEEDBACK_TERMS = 12
FEEDBACK_WEIGHT = 0.7


def bm25(matches: Matches) -> Scores:
    """Okapi BM25 over title and text as one field."""
    if matches.terms.needs_word:
        return Scores(matches.docs, matches.bm25, order=matches.leaders)
    return Scores(matches.docs, matches.bm25, -np.inf)  # Passing the filters is enough.


def title(matches: Matches) -> Scores:
    """BM25 over titles alone."""
    return field_bm25(matches, Field.TITLE)


def field_bm25(matches: Matches, field: Field) -> Scores:
    reader, lookup = matches.reader, matches.lookup
    found, docs = matching(lookup.lists, int(field), matches.admitted)
    scores = np.zeros(len(docs), np.float32)
    if len(docs):
        importance = matches.weights * idf(lookup.statistics(field)[0], len(reader))
        lengths = dampings(reader, f"length_{field.name}")
        add_bm25(lookup.lists, int(field), importance, lengths, found, scores)
    return Scores(docs, scores)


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
    lists = lists_with(reader.addresses, codes)
    frequencies = statistics(lists, len(codes), TEXT, reader.live, reader.has_removed)[0]
    weights *= idf(frequencies, len(reader)) * (FEEDBACK_WEIGHT * sum(matches.weights.tolist()))
    scores = matches.bm25.copy()
    add_bm25(lists, TEXT, weights, dampings(reader), matches.doc_set, scores)
    return Scores(matches.docs, scores)
