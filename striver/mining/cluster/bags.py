"""Documents as the bags of words that clusterers compare."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from striver.core.records import Floats, Integers
from striver.mining.excerpts import TITLE, Excerpts
from striver.mining.matrices import Cells, Flags, Matrix, lengths, matrix
from striver.mining.stop_words import stop_word_mask
from striver.text.weighting import idf

_AMBIGUOUS_WORDS = 3  # A longer query has one sense.


@dataclass(frozen=True, slots=True)
class Weighting:
    """A word's weight is (1 + repetition * ln count + title) * (1 + IDF)."""

    repetition: float = 2.0
    title: float = 0.0
    unshared: float = 0.25
    """How much a word that no other document has adds to a document's length."""
    query_form: float = 1.4
    query_case: float = 1.0
    """Like the last, what the way of writing a query's word weighs, in place of a count.

    "Scorpions" is a band and "scorpion" an animal; "EOS" is a camera and "Eos" a goddess.
    """


@dataclass(frozen=True, slots=True)
class Bags:
    """The words that can tell topics apart."""

    cells: Cells
    """By document and term; a cell's grade is the first field that has the word."""
    users: Integers
    """For each term, how many cells it has."""
    is_stop: Flags
    vectors: Matrix
    """Weighted words that at least two documents share; the product of two rows is a cosine."""

    def counts(self) -> Matrix:
        """The words that at least two documents share, unweighted."""
        cells, documents = self.cells, self.vectors.shape[0]
        return _shared(cells.row, cells.column, cells.count * 1.0, self.users, documents)


def make_bags(excerpts: Excerpts, asked: Collection[str], weighting: Weighting) -> Bags:
    """Weigh the documents' words by TF-IDF, setting the query's terms aside."""
    is_stop, is_asked = stop_word_mask(excerpts), excerpts.among(asked)
    telling = np.flatnonzero((~(is_stop | is_asked)).take(excerpts.term))
    cells = Cells.tally(excerpts.row[telling], excerpts.term[telling], excerpts.field[telling])
    users = np.bincount(cells.column, minlength=len(is_stop))

    weights = (
        1 + weighting.repetition * np.log(cells.count) + weighting.title * (cells.grade == TITLE)
    )
    rows, columns = cells.row, cells.column
    forms = _query_forms(excerpts, is_asked, weighting) if len(asked) <= _AMBIGUOUS_WORDS else []
    if forms:
        sizes = [len(each) for each, _ in forms]
        rows = np.concatenate([rows, *(each for each, _ in forms)])
        columns = np.append(columns, len(users) + np.arange(len(forms)).repeat(sizes))
        weights = np.append(weights, np.repeat([weight for _, weight in forms], sizes))
        order = rows.argsort(kind="stable")
        rows, columns, weights = rows[order], columns[order], weights[order]
    sharing = np.bincount(columns, minlength=len(users))
    # Smoothing's half a document is taken back: it would slight the words of the smallest topics.
    weights *= (1 + idf(np.maximum(sharing, 1) - 0.5, excerpts.documents))[columns]
    weights /= lengths(rows, weights**2 * np.where(sharing > 1, 1, weighting.unshared)[columns])
    return Bags(cells, users, is_stop, _shared(rows, columns, weights, sharing, excerpts.documents))


def _query_forms(
    excerpts: Excerpts, is_asked: Flags, weighting: Weighting
) -> list[tuple[list[int], float]]:
    """For each way in which a minority writes the query's words: its documents, and its weight."""
    places = is_asked.take(excerpts.term).nonzero()[0]
    columns = excerpts.start, excerpts.end, excerpts.row, excerpts.field
    spellings: defaultdict[tuple[bytes, bool], list[int]] = defaultdict(list)
    for start, end, row, field in zip(*(it.take(places).tolist() for it in columns), strict=True):
        spellings[excerpts.utf8[start:end], field == TITLE].append(row)
    users: defaultdict[tuple[str, float], set[int]] = defaultdict(set)
    for (spelling, in_title), rows in spellings.items():
        word = spelling.decode(errors="ignore")
        users[word.lower(), weighting.query_form].update(rows)
        if word.isupper():
            users["UPPER", weighting.query_case].update(rows)
        elif word.islower() and not in_title:
            users["LOWER", weighting.query_case].update(rows)
    return [
        (list(rows), weight)
        for (_, weight), rows in users.items()
        if weight and 1 < len(rows) < excerpts.documents / 2
    ]


def _shared(
    rows: Integers, columns: Integers, values: Floats, users: Integers, documents: int
) -> Matrix:
    shared = users > 1
    kept = np.flatnonzero(shared[columns])
    numbers = (np.cumsum(shared) - 1)[columns[kept]]
    return matrix(rows[kept], numbers, values[kept], (documents, int(shared.sum())))
