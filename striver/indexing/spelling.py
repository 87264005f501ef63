"""A segment's own words: those that start alike, those spelled alike, and those beside another.

A spelling is a folded word, known by its place in the segment's sorted `spellings`.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from striver.core.arrays import Array, Arrays
from striver.core.top import best
from striver.indexing.segment import Segment
from striver.indexing.word_uses import spelling_uses
from striver.text.analysis import TERM_BYTES
from striver.text.tokens import term_array


def letter_sets(spellings: Array) -> Array:
    """A bit for each byte value in a word, modulo 64: a mistake changes very few."""
    letters = spellings.view(np.uint8).reshape(-1, TERM_BYTES)
    sets = np.zeros(len(spellings), np.uint64)
    for column in letters.T[: np.strings.str_len(spellings).max(initial=0)]:
        sets |= (column > 0).astype(np.uint64) << (column & 63)
    return sets


def spelling_range(arrays: Arrays, folded: str, is_prefix: bool = False) -> range:
    """The spellings that equal a folded word, or start with it."""
    spellings, start = arrays["spellings"], folded.encode()[:TERM_BYTES]
    last = start.ljust(TERM_BYTES, b"\xff") if is_prefix else start
    bounds = np.array([start, last], spellings.dtype)
    return range(spellings.searchsorted(bounds[0]), spellings.searchsorted(bounds[1], "right"))


def terms_starting(segments: Iterable[Segment], prefix: str, limit: int, exact: bool) -> list[str]:
    """The terms of the commonest words that start with a folded prefix."""
    counts: Counter[bytes] = Counter()
    for segment in segments:
        arrays, found = segment.arrays, spelling_range(segment.arrays, prefix, is_prefix=True)
        uses = spelling_uses(segment, found, exact)
        chosen = best(uses, limit, 0)
        terms = arrays["terms"][arrays["spelling_terms"][found.start + chosen]].tolist()
        for term, count in zip(terms, uses[chosen].tolist(), strict=True):
            counts[term.lower()] += count  # The stop word `it` is also a part of the name IT.
    return [term.decode() for term, _ in counts.most_common(limit)]


def near_spellings(arrays: Arrays, folded: str, slips: int) -> dict[int, int]:
    """The spellings within so many slips of a word, each with how many it takes."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    stored = term_array([folded])
    letters = letter_sets(stored)[0]
    changed = np.bitwise_count(arrays["spelling_letters"] ^ letters)
    close = (changed <= (2 if folded.isascii() else 4) * slips).nonzero()[0]
    if folded.isascii():  # A slip then loses at most one of its letters.
        close = close[np.bitwise_count(letters & ~arrays["spelling_letters"][close]) <= slips]
    choices = b" ".join([*arrays["spellings"][close].tolist(), stored.item()])
    *others, word = choices.decode(errors="ignore").split(" ")
    found = extract(word, others, scorer=OSA.distance, score_cutoff=slips, limit=None)
    return {close.item(index): int(distance) for _, distance, index in found}
