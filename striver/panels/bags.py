"""Documents as the bags of words that clusterers compare."""

from dataclasses import dataclass

import numpy as np

from striver.panels.dull import address_terms, dull_terms
from striver.panels.matrices import Matrix, document_counts, revalued, scaled, tally, unit_rows
from striver.panels.tokens import ADDRESS, TITLE, Flags, Tokens, analyzer_for


@dataclass(frozen=True, slots=True)
class Weighting:
    """How much each kind of evidence counts, beside 1 for a word in the text."""

    title: float = 0.5
    address: float = 0.8
    beside_query: float = 0.7
    """A word next to one of the query's tells its sense: "jaguar car", "jaguar cub"."""
    repetition: float = 1.5
    unshared: float = 0.25
    """How much a word that no other document has adds to a document's length."""
    idf_floor: float = 1.0


@dataclass(frozen=True, slots=True)
class Bags:
    """One row a document; columns of `counts` and entries of the flags are the tokens' terms."""

    counts: Matrix
    """Occurrences of the words that can tell topics apart."""
    vectors: Matrix
    """Weighted words that at least two documents share; the product of two rows is a cosine."""
    dull: Flags


def make_bags(tokens: Tokens, query: str, weighting: Weighting) -> Bags:
    """Weigh the documents' words by TF-IDF, setting the query's own aside."""
    dull = dull_terms(tokens)
    asked = _among(tokens, analyzer_for(tokens.language).terms(query))
    shape = tokens.documents, len(tokens.terms)

    def occurrences(chosen: Flags) -> Matrix:
        return tally(tokens.row[chosen], tokens.term[chosen], shape)

    def presence(chosen: Flags, weight: float) -> Matrix:
        found = occurrences(chosen)
        return revalued(found, np.full(found.nnz, weight))

    telling = ~(dull | asked)[tokens.term]
    in_address = tokens.field == ADDRESS
    counts = occurrences(telling & ~in_address)
    weights = revalued(counts, 1 + weighting.repetition * np.log(counts.data))
    weights += presence(telling & (tokens.field == TITLE), weighting.title)
    plain = _among(tokens, address_terms(tokens.language))[tokens.term]
    weights = weights.maximum(presence(telling & in_address & ~plain, weighting.address))
    beside = _beside(tokens, asked[tokens.term], (asked | ~dull)[tokens.term] & ~in_address)
    weights += presence(telling & beside, weighting.beside_query)

    users = document_counts(weights)
    idf = np.log((tokens.documents + 1) / np.maximum(users, 1)) + weighting.idf_floor
    vectors = unit_rows(scaled(weights, idf), np.where(users > 1, 1, weighting.unshared))
    return Bags(counts, vectors[:, np.flatnonzero(users > 1)], dull)


def _among(tokens: Tokens, terms: list[str]) -> Flags:
    return np.fromiter(map(set(terms).__contains__, tokens.terms), bool, len(tokens.terms))


def _beside(tokens: Tokens, marked: Flags, counted: Flags) -> Flags:
    """The words next to a marked one in the same field, skipping those not counted."""
    places = np.flatnonzero(counted)
    left, right = places[:-1], places[1:]
    joined = (tokens.row[left] == tokens.row[right]) & (tokens.field[left] == tokens.field[right])
    beside = np.zeros(len(marked), bool)
    beside[left[joined & marked[right]]] = True
    beside[right[joined & marked[left]]] = True
    return beside
