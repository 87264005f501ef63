"""Documents as the vectors that classifiers see."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from striver.core.records import Floats, Integers
from striver.mining.excerpts import TITLE, Excerpts, analyzer_for
from striver.mining.matrices import Cells, Matrix, lengths, matrix
from striver.text import weighting

_MAX_TERMS = 50_000
_IDF_POWER = 0.7
_LEAD_WORDS = 40
_LEAD_WEIGHT = 0.6
_IN_TITLE, _IN_LEAD, _LATER = range(3)


class Vectoriser:
    """Two columns a term: its TF-IDF, then whether it is in the title or the first words.

    A text tends to say what it is at its start, so the lead gets weights of its own. Stop words
    stay in: "my" and "will be" tell a student's page from a course's.
    """

    def __init__(self, terms: Sequence[str], idf: Floats, language: str) -> None:
        self.terms = terms
        self.idf = idf
        stop_words = analyzer_for(language).stop_words
        self.topical = np.repeat([float(term not in stop_words) for term in terms], 2)
        """For each column, 0 if it is a stop word's and 1 if not."""
        self._numbers = {term: number for number, term in enumerate(terms)}

    @classmethod
    def fit(cls, excerpts: Excerpts) -> "Vectoriser":
        """Keep the commonest terms, leaving out a large collection's one-off words."""
        cells = _cells(excerpts, np.arange(len(excerpts.terms), dtype=np.int32))
        users = np.bincount(cells.column, minlength=len(excerpts.terms))
        kept = np.argsort(-users, kind="stable")[:_MAX_TERMS]
        kept = kept[users[kept] >= (2 if excerpts.documents > 1000 else 1)]
        idf = (1 + weighting.idf(users[kept], excerpts.documents)) ** _IDF_POWER
        return cls([excerpts.terms[term] for term in kept], idf, excerpts.language)

    def vectors(self, excerpts: Excerpts) -> Matrix:
        """One row a document, of length one at most."""
        known = map(self._numbers.get, excerpts.terms, repeat(-1))
        cells = _cells(excerpts, np.fromiter(known, np.int32, len(excerpts.terms)))
        idf = self.idf[cells.column]
        whole = (1 + np.log(cells.count) + (cells.grade == _IN_TITLE)) * idf
        lead = (cells.grade <= _IN_LEAD) * idf
        whole /= lengths(cells.row, whole**2)
        lead *= _LEAD_WEIGHT / lengths(cells.row, lead**2)
        values = np.column_stack((whole, lead)).ravel()
        filled = np.flatnonzero(values > 0)
        cell = filled >> 1
        return matrix(
            cells.row[cell],
            2 * cells.column[cell] + (filled & 1),
            values[filled] / np.hypot(1, _LEAD_WEIGHT),
            (excerpts.documents, 2 * len(self.terms)),
        )


def _cells(excerpts: Excerpts, numbers: Integers) -> Cells:
    """Count the words whose terms have a number."""
    number = numbers.take(excerpts.term)
    counted = np.flatnonzero(number >= 0)
    rows = excerpts.row[counted]
    first = np.searchsorted(excerpts.row, np.arange(excerpts.documents, dtype=np.int32))
    grades = np.where(counted - first.take(rows) < _LEAD_WORDS, _IN_LEAD, _LATER)
    grades[excerpts.field[counted] == TITLE] = _IN_TITLE
    return Cells.tally(rows, number[counted], grades)
