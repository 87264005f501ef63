"""The documents' own words: those that start alike, those spelled alike, and those beside another.

A spelling is a folded word, known by its number in a segment's sorted `spellings`.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from striver.core.arrays import Array
from striver.core.bitsets import count_bits
from striver.core.kernels import Bools, Bytes, Int64s, Table, formula, int64, kernel
from striver.core.mapped_arrays import mapped
from striver.core.sorted_lists import bisect, seek
from striver.core.top import best
from striver.indexing.addresses import BASE, Segments
from striver.indexing.dictionary import (
    code_of,
    compare,
    encoded,
    find_names,
    find_term,
    length,
    letter_set,
    padded,
)
from striver.indexing.postings import Lookup
from striver.indexing.reader import IndexReader
from striver.indexing.schema import FIELDS
from striver.indexing.term_lists import SEGMENT as LIST_SEGMENT
from striver.indexing.term_lists import TERM, TermLists, starts_of_matches
from striver.indexing.word_uses import ALL_USES, spelling_uses
from striver.text.analysis import TERM_BYTES
from striver.text.synonyms import Forms

Spellings = Table[Int64s]
"""A column for each, by segment and then by number."""
SEGMENT, NUMBER, USES, BYTES, HAS_TERM, STARTS_ALIKE = range(6)
"""`USES` counts no hidden document. The last two compare it with what was asked for: whether it has
that term, and that first byte."""
_ROWS, _BLOCK = 6, 64


def words_starting(reader: IndexReader, start: str, term: str = "") -> Spellings:
    """The spellings that start with a folded text."""
    return _visible(reader, _starting(reader.addresses, encoded((start, term))))


def bounds_of_words_starting(reader: IndexReader, start: str, term: str, share: float) -> Spellings:
    """As `words_starting`, but quick where documents are hidden. The term's own `USES` may be too
    low, once they pass a share of any other word's; the others' may be too high."""
    words = _starting(reader.addresses, encoded((start, term)))
    if reader.hides_documents and (others := words[USES, words[HAS_TERM] == 0]).size:
        own = words[HAS_TERM] > 0
        words[:, own] = _visible(reader, words[:, own], int(others.max() * share) + 1)
    return words


def words_near(reader: IndexReader, folded: str, slips: int) -> tuple[Spellings, Array]:
    """The spellings within so many slips of a word, and how many each takes."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cdist

    close = _close(reader.addresses, encoded((folded, "")), slips, folded.isascii())
    word = folded.encode()[:TERM_BYTES].decode(errors="ignore")
    distances = cdist([word], spelled(reader, close), scorer=OSA.distance, score_cutoff=slips)[0]
    return _visible(reader, close.compress(distances <= slips, 1)), distances[distances <= slips]


def spelled(reader: IndexReader, words: Spellings, as_terms: bool = False) -> list[str]:
    """The spellings, or their terms."""
    joined = _spelled(reader.addresses, np.ascontiguousarray(words), as_terms)
    return joined.tobytes().decode(errors="ignore").split("\0")[:-1]


class DistinctWords:
    """Spellings whatever their segments. Each is known by its first column."""

    def __init__(self, reader: IndexReader, words: Spellings) -> None:
        self._reader, self._words = reader, words
        self._firsts = _firsts(reader.addresses, words)
        self.uses = self.total(words[USES])

    def total(self, by_column: Array) -> Array:
        """Each spelling's sum in its first column, and 0 in its others."""
        return np.bincount(self._firsts, by_column, len(self._firsts))

    def best(self, merits: Array, count: int, as_terms: bool = False) -> list[tuple[int, str]]:
        """The columns and spellings, or terms, of the best of those that are in use."""
        chosen = best(np.where(self.uses, merits, -np.inf), count)
        found = spelled(self._reader, self._words.take(chosen, 1), as_terms)
        return list(zip(chosen.tolist(), found, strict=True))

    def as_written(self, column: int) -> str | None:
        columns = (self._firsts == column).nonzero()[0].tolist()
        return as_written(self._reader, self._words, columns)


def as_written(reader: IndexReader, words: Spellings, columns: Sequence[int]) -> str | None:
    """As the first visible document that has one of these spellings writes it."""
    found = (
        reader.segments[words.item(SEGMENT, at)].as_written(words.item(NUMBER, at))
        for at in columns
    )
    return next(filter(None, found), None)


def terms_starting(reader: IndexReader, prefix: str, limit: int) -> list[str]:
    """The terms of the commonest words that start with a folded prefix."""
    words, counts = DistinctWords(reader, words_starting(reader, prefix)), Counter[str]()
    for column, term in words.best(words.uses, limit, as_terms=True):
        counts[term.lower()] += words.uses.item(column)  # The stop word `it` is in the name IT.
    return [term for term, _ in counts.most_common(limit)]


def uses_beside(
    reader: IndexReader, words: Spellings, context: Sequence[tuple[Forms, int, str]], limit: int
) -> Array:
    """By spelling: how often it stands beside the context's terms, in visible documents.

    Each term comes with how many words later that must be, and with a mark that must follow the
    term, if any. Only so many of a term's positions are read, and each segment has its share.
    """
    if not (context and words.size):
        return np.zeros(words.shape[1], np.int64)
    lookup = Lookup(reader, [forms for forms, _, _ in context])
    rules = np.array([(shift, ord(mark or "\0")) for _, shift, mark in context])
    return _beside(reader.addresses, words, lookup.lists, rules, reader.counted, limit)


def _visible(reader: IndexReader, words: Spellings, enough: int = ALL_USES) -> Spellings:
    if reader.hides_documents:
        edges = words[SEGMENT].searchsorted(np.arange(len(reader.segments) + 1)).tolist()
        for segment, (start, end) in zip(reader.segments, pairwise(edges), strict=True):
            words[USES, start:end] = spelling_uses(segment, words[NUMBER, start:end], enough)
    return words


@kernel
def _starting(segments: Segments, text: Bytes) -> Spellings:
    names, spans, size = padded(text), np.empty((len(segments), 2), np.int64), 0
    for segment in range(len(segments)):
        first, end = find_names(mapped(segments, segment, "spellings"), names[0], True)
        spans[segment, 0], spans[segment, 1], size = first, end, size + end - first
    words, size = np.empty((_ROWS, size), np.int64), 0
    for segment in range(len(segments)):
        term = find_term(segments, segment, code_of(names[1])) if names[1, 0] else -1
        for number in range(spans[segment, 0], spans[segment, 1]):
            _describe(segments, segment, number, names[0], term, words[:, size])
            size += 1
    return words


@kernel
def _close(segments: Segments, text: Bytes, slips: int, is_ascii: bool) -> Spellings:
    """Those whose sets of bytes and lengths so many slips could explain."""
    names, found = padded(text), [0]  # Numba takes the list's type from this first entry.
    letters, own = letter_set(names[0]), length(names[0])
    # A slip changes two bytes of the set at most, and loses one. Other letters have up to four.
    changed, lost, grown = (2 * slips, slips, slips) if is_ascii else (4 * slips, 64, 4 * slips)
    for segment in range(len(segments)):
        sets, entries = (
            mapped(segments, segment, "spelling_letters"),
            mapped(segments, segment, "spellings"),
        )
        for start in range(0, len(sets), _BLOCK):
            block, near = sets[start : start + _BLOCK], 0
            for at in range(len(block)):  # Without a branch, many are compared at once.
                near += _is_near(block[at], letters, changed, lost)
            for number in range(start, start + len(block) * (near > 0)):
                is_near = _is_near(sets[number], letters, changed, lost)
                if is_near and abs(length(entries[number * TERM_BYTES :]) - own) <= grown:
                    found.append(segment << 32 | number)
    words = np.empty((_ROWS, len(found) - 1), np.int64)
    for at in range(1, len(found)):
        _describe(segments, found[at] >> 32, found[at] & 0xFFFFFFFF, names[0], -1, words[:, at - 1])
    return words


@formula
def _is_near(one: np.uint64, letters: np.uint64, changed: int, lost: int) -> bool:
    return (count_bits(int64(one ^ letters)) <= changed) & (
        count_bits(int64(letters & ~one)) <= lost
    )


@formula
def _describe(
    segments: Segments, segment: int, number: int, name: Bytes, term: int, column: Int64s
) -> None:
    """`term` is a row of the segment's dictionary, or -1."""
    spelling = _entry(segments, segment, number, False)
    column[SEGMENT], column[NUMBER], column[BYTES] = segment, number, length(spelling)
    column[USES] = mapped(segments, segment, "spelling_counts")[number]
    column[STARTS_ALIKE] = spelling[0] == name[0]
    column[HAS_TERM] = mapped(segments, segment, "spelling_terms")[number] == term


@formula
def _entry(segments: Segments, segment: int, number: int, of_term: bool) -> Bytes:
    """A spelling's bytes, or its term's."""
    if of_term:
        row = mapped(segments, segment, "spelling_terms")[number]
        return mapped(segments, segment, "terms")[row * TERM_BYTES :]
    return mapped(segments, segment, "spellings")[number * TERM_BYTES :]


@kernel
def _firsts(segments: Segments, words: Spellings) -> Int64s:
    """By column: the first one that has the same spelling. Each segment's are in order."""
    count = words.shape[1]
    firsts, start = np.arange(count), 0
    while start < count:
        end = bisect(words[SEGMENT], start, count, words[SEGMENT, start] + 1)
        at = start
        for later in range(end, count):
            at = start if words[SEGMENT, later] != words[SEGMENT, later - 1] else at
            spelling, order = (
                _entry(segments, words[SEGMENT, later], words[NUMBER, later], False),
                -1,
            )
            entries = mapped(segments, words[SEGMENT, start], "spellings")
            while at < end and order < 0 and firsts[later] == later:
                order = compare(entries, words[NUMBER, at], spelling, TERM_BYTES)
                firsts[later] = firsts[at] if order == 0 else later
                at += order <= 0
        start = end
    return firsts


@kernel
def _spelled(segments: Segments, words: Spellings, of_term: bool) -> Bytes:
    joined, size = np.zeros(words.shape[1] * (TERM_BYTES + 1), np.uint8), 0
    for column in range(words.shape[1]):
        entry = _entry(segments, words[SEGMENT, column], words[NUMBER, column], of_term)
        for at in range(length(entry)):
            joined[size + at] = entry[at]
        size += length(entry) + 1
    return joined[:size]


@kernel
def _beside(
    segments: Segments,
    words: Spellings,
    lists: TermLists,
    rules: Table[Int64s],
    live: Bools,
    limit: int,
) -> Int64s:
    """An empty `live` lets every document count."""
    uses, numbers = np.zeros(words.shape[1], np.int64), words[NUMBER]
    totals = np.zeros(len(rules), np.int64)
    for row in lists:
        totals[row[TERM]] += len(starts_of_matches(row))
    for row in lists:
        segment, shift, mark = row[LIST_SEGMENT], rules[row[TERM], 0], rules[row[TERM], 1]
        first = bisect(words[SEGMENT], 0, len(numbers), segment)
        end, text = bisect(words[SEGMENT], first, len(numbers), segment + 1), 0
        written, utf8 = mapped(segments, segment, "words"), mapped(segments, segment, "utf8")
        positions = starts_of_matches(row)
        share = len(positions) * limit // max(totals[row[TERM]], 1) + 1
        for position in positions[: share * (end > first)]:
            number = int64(written[min(max(int64(position) + shift, 0), len(written) - 1)])
            if not numbers[first] <= number <= numbers[end - 1]:
                continue
            at = bisect(numbers, first, end, number)
            counts = numbers[at] == number
            if counts and mark:
                after = int64(mapped(segments, segment, "offsets")[position])
                counts = utf8[after + mapped(segments, segment, "widths")[position]] == mark
            if counts and len(live):
                text = seek(mapped(segments, segment, "fences"), text, position)
                counts = live[segments[segment, BASE] + (text - 1) // FIELDS]
            uses[at] += counts
    return uses
