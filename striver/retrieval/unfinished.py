"""The longer words that a query's last word may be the start of."""

import re

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Int64s, kernel
from striver.indexing.reader import IndexReader
from striver.indexing.spelling import (
    BYTES,
    HAS_TERM,
    SEGMENT,
    USES,
    DistinctWords,
    Spellings,
    bounds_of_words_starting,
    uses_beside,
    words_starting,
)
from striver.text.analysis import Word
from striver.text.synonyms import Form, Forms, Prefix, as_written

SHORTEST_START = 3
MOST_COMPLETIONS = 12

_JOINED_END = re.compile(r"\w([.:/])[:/]?\w+\Z")
_LONGEST_NAME = 100
_FAR_COMMONER = 20
_MOST_POSITIONS = 20_000
_FOLLOWING_WEIGHT = 1000  # One use after the word before counts as so many elsewhere.


def joining_mark(text: str) -> str:
    """What joins a text's last word to the one before, as the dot in `os.pa`; else nothing."""
    end = text[-_LONGEST_NAME:].rpartition(" ")[2]
    return found[1] if not end.isalnum() and (found := _JOINED_END.search(end)) else ""


def seems_unfinished(word: Word, before: Word | None, reader: IndexReader, mark: str = "") -> bool:
    """So it is if a longer word is far commoner, or more often follows the word before.

    A short word or a stop word is only judged as the end of a name that has a mark.
    """
    is_slight = word.is_stop or len(word.folded) < SHORTEST_START
    if is_slight and not mark:
        return False
    words = bounds_of_words_starting(reader, word.folded, word.terms[0], 1 / _FAR_COMMONER)
    if all(words[HAS_TERM].tolist()):
        return False
    about = _following(reader, words, before, mark), len(word.folded.encode()), is_slight
    may_be = _is_outnumbered(words, *about)
    if may_be and reader.hides_documents:
        return _is_outnumbered(words_starting(reader, word.folded, word.terms[0]), *about)
    return may_be


@kernel
def _is_outnumbered(words: Spellings, following: Int64s, size: int, is_slight: bool) -> bool:
    """Each segment adds the uses of the word's own forms, and those of its commonest other word."""
    own, longer, most, is_word = np.zeros(2), np.zeros(2), np.zeros(2), False
    for at in range(len(following)):
        if at == 0 or words[SEGMENT, at] != words[SEGMENT, at - 1]:
            most[0] = most[1] = 0
            is_word = words[BYTES, at] == size and words[USES, at] > 0
        for kind in range(2):
            uses = following[at] if kind else words[USES, at]
            if words[HAS_TERM, at]:
                own[kind] += uses * (1 if kind else _FAR_COMMONER * is_word)
            elif uses > most[kind]:
                longer[kind], most[kind] = longer[kind] + uses - most[kind], uses
    return bool(longer[1] > own[1] or (longer[0] > own[0] and not is_slight))


def completions(word: Word, before: Word | None, reader: IndexReader, mark: str = "") -> Forms:
    """The likeliest few: those that follow the word before, and then the commonest."""
    words = words_starting(reader, word.folded)
    distinct = DistinctWords(reader, words)
    following = distinct.total(_following(reader, words, before, mark))
    terms, read, phrases = [], 0, list[Form]()
    for column, spelling in distinct.best(
        distinct.uses + _FOLLOWING_WEIGHT * following, MOST_COMPLETIONS
    ):
        longer = reader.analyzer.word(spelling)
        if not longer.is_stop and read < _MOST_POSITIONS:
            terms.append(longer.terms[0])
            read += distinct.uses.item(column)
        elif before and not before.is_stop and len(phrases) < 2:
            phrases.append(as_written([before, longer]))  # It stands everywhere, so look only here.
    return (*([Prefix(word.folded, tuple(dict.fromkeys(terms)))] if terms else ()), *phrases)


def _following(reader: IndexReader, words: Spellings, before: Word | None, mark: str) -> Array:
    context = [(before.terms[:1], 1, mark)] if before and not before.is_stop else []
    return uses_beside(reader, words, context, _MOST_POSITIONS)
