"""Documents as the vectors that classifiers see."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from scipy.sparse import csr_array, hstack

from striver.panels.matrices import Matrix, document_counts, revalued, scaled, tally, unit_rows
from striver.panels.tokens import TEXT, TITLE, Flags, Tokens, analyzer_for
from striver.records import Floats

_MAX_TERMS = 50_000
_LEAD_WORDS = 40
_LEAD_WEIGHT = 0.6


class Features:
    """Two columns a term: its TF-IDF, and whether it is in the title or the first words.

    A text tends to say what it is at its start, so the lead gets weights of its own. Stop words
    stay in: "my" and "will be" tell a student's page from a course's.
    """

    def __init__(self, terms: Sequence[str], idf: Floats, language: str) -> None:
        self.terms = terms
        self.idf = idf
        stop_words = analyzer_for(language).stop_words
        self.topical = np.tile([float(term not in stop_words) for term in terms], 2)
        """For each column, 0 if it is a stop word's and 1 if not."""
        self._columns = {term: column for column, term in enumerate(terms)}

    @classmethod
    def fit(cls, tokens: Tokens) -> "Features":
        """Keep the commonest terms, leaving out a large collection's one-off words."""
        read = tokens.field <= TEXT
        shape = tokens.documents, len(tokens.terms)
        users = document_counts(tally(tokens.row[read], tokens.term[read], shape))
        kept = np.argsort(-users, kind="stable")[:_MAX_TERMS]
        kept = kept[users[kept] >= (2 if tokens.documents > 1000 else 1)]
        idf = np.log(tokens.documents / users[kept]) + 1
        return cls([tokens.terms[term] for term in kept], idf, tokens.language)

    def vectors(self, tokens: Tokens) -> Matrix:
        """One row a document, of length one unless it has no known word."""
        known = map(self._columns.get, tokens.terms, repeat(-1))
        column = np.fromiter(known, np.int32, len(tokens.terms))[tokens.term]
        shape = tokens.documents, len(self.terms)

        def counts(chosen: Flags) -> Matrix:
            chosen = chosen & (column >= 0)
            return tally(tokens.row[chosen], column[chosen], shape)

        read = tokens.field <= TEXT
        first = np.searchsorted(tokens.row, np.arange(tokens.documents))
        early = np.arange(len(column)) - first[tokens.row] < _LEAD_WORDS
        whole = counts(read)
        whole = revalued(whole, 1 + np.log(whole.data)) + counts(tokens.field == TITLE).sign()
        lead = counts(read & early).sign()
        halves = (
            unit_rows(scaled(whole, self.idf)),
            unit_rows(scaled(lead, self.idf)) * _LEAD_WEIGHT,
        )
        return unit_rows(csr_array(hstack(halves, format="csr")))
