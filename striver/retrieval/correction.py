"""Typos and unfinished words, mended from the words of the documents that may be seen.

A noisy channel: a replacement gains by being common, by standing in headings, and most by standing
beside the query's other words as it would in the query. It pays for each slip.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array, locate
from striver.indexing.postings import Lookup
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Field
from striver.indexing.spelling import (
    BYTES,
    NUMBER,
    SEGMENT,
    STARTS_ALIKE,
    DistinctWords,
    Spellings,
    spelled,
    uses_beside,
    words_near,
    words_starting,
)
from striver.retrieval.matches import Matches
from striver.retrieval.unfinished import joining_mark
from striver.text import words
from striver.text.analysis import Word
from striver.text.synonyms import Forms
from striver.text.syntax import Clause

MAX_CHARACTERS = 200
MAX_CORRECTIONS = 4
SHORTEST_WORD = 3
TWO_SLIPS_FROM = 6

_SURE_FROM = {0: 3, 1: 4, 2: 8}  # By slips: the letters from which no context is needed.
_SURE_IN_LONG_QUERY, _FEW_WORDS, _BEST_MATCHES = 5, 2, 3
_SLIP, _COMPLETION, _INNER_COMPLETION, _ADDED_LETTER, _FIRST_LETTER = 5.5, 1.0, 5.0, 0.1, 1.5
_COMMON, _BESIDE, _IN_HEADING = 0.7, 3.0, 1.5
_TRIED, _REACH, _MOST_POSITIONS = 12, 3, 50_000
_SHORT_NUMBER, _LONG_NAME = 3, 6  # In digits, and in letters.
_DIGITS = re.compile(r"\d+")


class Correction(NamedTuple):
    """`sure` has only the replacements that may be searched unasked; `likely` has them all."""

    sure: str | None = None
    likely: str | None = None


class _Typed(NamedTuple):
    word: Word
    start: int
    end: int
    clause: Clause


class _Replacement(NamedTuple):
    written: str
    slips: int
    is_beside: bool


def correct(matches: Matches, is_meant: Callable[[str], bool] = lambda _: False) -> Correction:
    """The query with each word replaced that no document has, unless it `is_meant` as it is."""
    query, unknown = matches.terms.query, matches.unknown_words()
    excluded = [each.value for each in query.clauses if each.sign == "-"]
    unknown |= _absent(matches, " ".join(excluded)) if excluded else set()
    if not unknown or len(query.text) > MAX_CHARACTERS:
        return Correction()
    typed = list(_typed_words(matches))
    wrong = [
        place
        for place, each in enumerate(typed)
        if each.word.terms in unknown and _is_correctable(each, matches, place == len(typed) - 1)
    ]
    sure = likely = words.clean(query.text)
    for place in reversed(wrong[:MAX_CORRECTIONS]):
        word, start, end, clause = typed[place]
        if not (found := _replacement(matches, typed, place)):
            continue
        likely = likely[:start] + found.written + likely[end:]
        is_exact = clause.quoted or clause.sign == "-"
        if not is_exact and _is_sure(matches, word, found) and not is_meant(word.folded):
            sure = sure[:start] + found.written + sure[end:]
    return Correction(
        *(None if each == words.clean(query.text) else each for each in (sure, likely))
    )


def _absent(matches: Matches, text: str) -> set[Forms]:
    terms: list[Forms] = [word.terms for word in matches.reader.analyzer.query_words(text)]
    sizes = Lookup(matches.reader, terms).frequencies()
    return {forms for forms, size in zip(terms, sizes, strict=True) if not size}


def _typed_words(matches: Matches) -> Iterator[_Typed]:
    """The words that are sought or excluded, and where they stand in the query's clean text."""
    query = matches.terms.query
    for clause in (each for each in query.clauses if each.field not in ("url", "categories")):
        before = query.text[: clause.start + clause.written.rindex(clause.value)]
        pieces, written = words.split(words.clean(clause.value))
        at = len(words.clean(before))
        for gap, piece, text in zip(pieces[::2], pieces[1::2], written, strict=False):
            start, at = at + len(gap), at + len(gap) + len(piece)
            yield _Typed(matches.reader.analyzer.word(text), start, at, clause)


def _is_correctable(typed: _Typed, matches: Matches, is_last: bool) -> bool:
    folded = typed.word.folded
    is_long = len(folded) >= SHORTEST_WORD or (is_last and matches.terms.typing)
    has_letter = any(map(str.isalpha, folded)) and not words.is_unspaced(folded)
    return is_long and has_letter and not typed.clause.is_prefix


def _replacement(matches: Matches, typed: list[_Typed], place: int) -> _Replacement | None:
    reader, folded = matches.reader, typed[place].word.folded
    mark = joining_mark(words.clean(matches.terms.query.text)[: typed[place].end])
    context = [
        (each.word.terms, place - at, mark * (at == place - 1))
        for at, each in enumerate(typed)
        if 0 < abs(at - place) <= _REACH and not each.word.is_stop
    ]
    completion = _COMPLETION if place == len(typed) - 1 else _INNER_COMPLETION
    alike, slips, costs = _alike(reader, folded, completion)
    distinct = DistinctWords(reader, alike)
    beside = distinct.total(uses_beside(reader, alike, context, _MOST_POSITIONS))
    merits = _merit(distinct.uses, beside) - costs
    tried = [(at, reader.analyzer.word(it)) for at, it in distinct.best(merits, _TRIED)]
    headed = Lookup(reader, [word.terms for _, word in tried]).frequencies(Field.HEADINGS)
    for (column, word), heads in zip(tried, headed, strict=True):
        if word.is_stop:  # It is common, but seldom sought.
            merits[column] = _merit(1, beside[column]) - costs[column]
        merits[column] += _IN_HEADING * bool(heads)
    for column in sorted((column for column, _ in tried), key=merits.item, reverse=True):
        if written := distinct.as_written(column):
            return _Replacement(_shown(written), slips.item(column), beside.item(column) > 0)
    return None


def _alike(reader: IndexReader, folded: str, completion: float) -> tuple[Spellings, Array, Array]:
    """The spellings that the word may stand for, with their slips and their costs."""
    alike = words_starting(reader, folded)
    slips = np.zeros(alike.shape[1], np.int64)
    if len(folded) >= SHORTEST_WORD:
        near, distances = words_near(reader, folded, 1 + (len(folded) >= TWO_SLIPS_FROM))
        spellings = spelled(reader, near)
        kept = [not (it.startswith(folded) or _has_other_number(folded, it)) for it in spellings]
        alike = np.hstack([alike, near.compress(kept, 1)])
        order = np.lexsort((alike[NUMBER], alike[SEGMENT]))
        alike, slips = alike.take(order, 1), np.append(slips, distances.compress(kept)).take(order)
    of_slips = _SLIP * slips + _FIRST_LETTER * (1 - alike[STARTS_ALIKE])
    of_ending = completion + _ADDED_LETTER * (alike[BYTES] - len(folded.encode()))
    return alike, slips, np.where(slips, of_slips, of_ending)


def _has_other_number(typed: str, other: str) -> bool:
    """Another number is another thing, not a slip: `sqlite4`, or `rfc2661` for `rfc2616`. But a
    short one may have its digits swapped, and a long name may lose a digit or gain one."""
    own, others = _DIGITS.findall(typed), _DIGITS.findall(other)
    if own == others:
        return False
    if max(map(len, own + others)) > _SHORT_NUMBER:
        return True
    digits, other_digits = Counter("".join(own)), Counter("".join(others))
    is_long = sum(map(str.isalpha, typed)) >= _LONG_NAME
    has_more_or_fewer = digits < other_digits or digits > other_digits
    return not (digits == other_digits or (is_long and has_more_or_fewer))


def _merit(uses: Array | int, adjacent: Array | int) -> Array:
    return np.asarray(
        _COMMON * np.log1p(uses) + _BESIDE * (np.log1p(adjacent) + np.minimum(adjacent, 1))
    )


def _shown(written: str) -> str:
    """A name in camel case keeps its capitals, which tell its parts."""
    return written.lower() if written[1:].islower() or written.isupper() else written


def _is_sure(matches: Matches, word: Word, found: _Replacement) -> bool:
    """The longer the query, the likelier that a rare word is meant, and the less it is missed."""
    terms, letters = matches.terms, len(word.folded)
    if found.slips and not terms.is_short and (found.slips > 1 or letters < _SURE_IN_LONG_QUERY):
        return False
    if found.is_beside:
        return True
    if letters < _SURE_FROM[found.slips] and not terms.typing:
        return False
    if len(terms.words) <= _FEW_WORDS or not len(matches.docs):
        return True
    replacement = matches.reader.analyzer.word(found.written).terms
    holders = Lookup(matches.reader, [replacement]).postings(Field.TEXT).docs
    return bool(locate(holders, matches.docs[matches.leaders[:_BEST_MATCHES]])[1].any())
