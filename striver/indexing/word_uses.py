"""How often a segment's words are used, in the documents that a view leaves visible.

The stored counts include hidden documents. Spelling and completion must not follow those: which
word is offered, or whether one is corrected at all, would tell what the hidden documents say.
"""

import numpy as np

from striver.core.arrays import Array, distinct, locate, ranges
from striver.indexing.schema import Field
from striver.indexing.segment import Segment

_FIRST_LOOK = 64


def spelling_uses(segment: Segment, spellings: Array) -> Array:
    """For ascending spellings."""
    arrays = segment.arrays
    stored = arrays["spelling_counts"].take(spellings)
    if not (len(spellings) and (removed := segment.size - np.count_nonzero(segment.live))):
        return stored
    # Whichever is shorter is read: the removed documents, or the words' positions.
    if removed * len(arrays["words"]) < int(stored.sum()) * segment.size:
        firsts = np.flatnonzero(~segment.live) * len(Field)
        starts, ends = (
            arrays["fences"].take(at).astype(np.intp) for at in (firsts, firsts + len(Field))
        )
        return stored - _counted(spellings, arrays["words"].take(ranges(starts, ends - starts)))
    starts, ends = arrays["extents"][_term_rows(segment, spellings), -2:].astype(np.intp).T
    positions = arrays["positions"].take(ranges(starts, ends - starts))
    positions = positions.compress(segment.in_live_documents(positions))
    # The parts of a name share its position.
    positions = distinct(positions)
    return _counted(spellings, arrays["words"].take(positions))


def _has_live_term(segment: Segment, row: int, spelling: int | None = None) -> bool:
    """Whether a live document has the term in this row of `terms`, or one spelling of it."""
    arrays = segment.arrays
    start, end = arrays["extents"][row, -2:].tolist()
    middle = min(start + _FIRST_LOOK, end)
    for positions in (arrays["positions"][start:middle], arrays["positions"][middle:end]):
        if spelling is not None:
            positions = positions.compress(arrays["words"].take(positions) == spelling)
        if segment.in_live_documents(positions).any():
            return True
    return False


def has_live_word(segment: Segment, word: Array) -> bool:
    """Whether a live document has it as a term or as a spelling. `word` has one entry."""
    (row,), (is_term,) = locate(segment.arrays["terms"], word)
    if is_term and _has_live_term(segment, row):
        return True
    spelling, (is_spelling,) = locate(segment.arrays["spellings"], word)
    return is_spelling and any(
        _has_live_term(segment, row, spelling.item()) for row in _term_rows(segment, spelling)
    )


def _term_rows(segment: Segment, spellings: Array) -> Array:
    """In lower case, since the stop word `it` is also a part of the name IT."""
    terms = segment.arrays["terms"]
    own = terms.take(segment.arrays["spelling_terms"].take(spellings))
    rows, present = locate(terms, np.strings.lower(own))
    return distinct(rows[present])


def _counted(spellings: Array, words: Array) -> Array:
    at, found = locate(spellings, words.astype(np.intp))
    return np.bincount(at[found], minlength=len(spellings))
