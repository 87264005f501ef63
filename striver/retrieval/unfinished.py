"""The longer words that a query's last word may be the start of."""

import re
from collections import Counter

import numpy as np

from striver.core.arrays import Array, Arrays
from striver.core.top import best
from striver.indexing.phrases import word_ends
from striver.indexing.reader import IndexReader
from striver.indexing.segment import Segment
from striver.indexing.spelling import spelling_range
from striver.indexing.word_uses import spelling_uses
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
    return found[1] if (found := _JOINED_END.search(text[-_LONGEST_NAME:])) else ""


def before_mark(arrays: Arrays, positions: Array, mark: str) -> Array:
    """Those at which the word is followed by the mark, if one is given."""
    if not mark:
        return positions
    ends = word_ends(arrays, positions)
    return positions.compress(arrays["utf8"].take(ends, mode="clip") == ord(mark))


def seems_unfinished(word: Word, before: Word | None, reader: IndexReader, mark: str = "") -> bool:
    """So it is if a longer word is far commoner, or more often follows the word before.

    A short word or a stop word is only judged as the end of a name that has a mark.
    """
    is_slight = word.is_stop or len(word.folded) < SHORTEST_START
    starting = []
    for segment in reader.segments if mark or not is_slight else ():
        arrays = segment.arrays
        if found := spelling_range(arrays, word.folded, is_prefix=True):
            terms = arrays["terms"].take(arrays["spelling_terms"][found.start : found.stop])
            starting.append((segment, found, terms == word.terms[0].encode()))
    if all(is_same.all() for _, _, is_same in starting):
        return False
    own, longer = np.zeros(2), np.zeros(2)
    for segment, found, is_same in starting:
        uses = _uses(reader, segment, found, before, mark)
        first = segment.arrays["spellings"].item(found.start)
        is_word = uses[0, 0] and first == word.folded.encode()
        own += uses[:, is_same].sum(axis=1) * (_FAR_COMMONER if is_word else 0, 1)
        longer += uses[:, ~is_same].max(axis=1, initial=0)
    return bool((longer > own)[int(is_slight) :].any())


def completions(word: Word, before: Word | None, reader: IndexReader, mark: str = "") -> Forms:
    """The likeliest few: those that follow the word before, and then the commonest."""
    merits, uses = Counter[bytes](), Counter[bytes]()
    for segment in reader.segments:
        found = spelling_range(segment.arrays, word.folded, is_prefix=True)
        anywhere, following = _uses(reader, segment, found, before, mark)
        own = anywhere + _FOLLOWING_WEIGHT * following
        for place in best(own, MOST_COMPLETIONS, 0).tolist():
            spelling = segment.arrays["spellings"].item(found.start + place)
            merits[spelling] += own.item(place)
            uses[spelling] += anywhere.item(place)
    terms, read, phrases = [], 0, list[Form]()
    for spelling, _ in merits.most_common(MOST_COMPLETIONS):
        longer = reader.analyzer.word(spelling.decode(errors="ignore"))
        if not longer.is_stop and read < _MOST_POSITIONS:
            terms.append(longer.terms[0])
            read += uses[spelling]
        elif before and not before.is_stop and len(phrases) < 2:
            phrases.append(as_written([before, longer]))  # It stands everywhere, so look only here.
    return (*([Prefix(word.folded, tuple(dict.fromkeys(terms)))] if terms else ()), *phrases)


def _uses(
    reader: IndexReader, segment: Segment, spellings: range, before: Word | None, mark: str
) -> Array:
    """Two rows: how often each spelling is used, and how often just after the word."""
    uses = np.zeros((2, len(spellings)), np.intp)
    uses[0] = spelling_uses(segment, spellings, reader.hides_documents)
    if spellings and before and not before.is_stop:
        positions = segment.positions(before.terms[0])[:_MOST_POSITIONS]
        if reader.hides_documents:
            positions = positions.compress(segment.in_live_documents(positions))
        following = segment.arrays["words"].take(before_mark(segment.arrays, positions, mark) + 1)
        following = following[(following >= spellings.start) & (following < spellings.stop)]
        uses[1] = np.bincount(following - spellings.start, minlength=len(spellings))
    return uses
