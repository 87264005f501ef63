"""Many texts analysed at once: Python looks at each distinct word, and kernels at each use."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array, numbered, ranges, starts_of
from striver.core.kernels import Bools, Bytes, Int32s, Int64s, Out, UInt32s, kernel
from striver.text.analysis import CACHED_WORDS, TERM_BYTES, Analyzer
from striver.text.name_order import numbered_names
from striver.text.word_stream import word_stream

TERM = np.dtype(f"S{TERM_BYTES}")

_SPACE, _ZERO, _NINE, _A, _Z, _SMALL_A, _SMALL_Z = b" 09AZaz"
_STEMMED_IN_BULK = 15_000
_LONGEST_PLAIN = TERM_BYTES - 8  # Some stemmers add a letter or an accent.


@dataclass(frozen=True)
class Tokens:
    """A `WordStream` with its terms."""

    utf8: Array
    offsets: Array
    """By position: where the word starts in `utf8`."""
    widths: Array
    """By position: the word's length in bytes, up to 255."""
    fences: Array
    """The boundaries' positions: text `i` lies between `fences[i]` and `fences[i + 1]`."""
    lengths: Array
    """By text: how many words it has, stop words aside."""
    terms: Array
    """The distinct terms, sorted."""
    term_ids: Array
    """By occurrence of a term: its index in `terms`."""
    positions: Array
    """By occurrence of a term: its position. The parts of a name share one."""
    spellings: Array
    """The distinct folded words, sorted."""
    words: Array
    """By position: the word's index in `spellings`; past their end for a boundary."""
    spelling_terms: Array
    spelling_counts: Array

    def text_numbers(self) -> Array:
        """By occurrence of a term: which text it is in."""
        by_position = np.arange(len(self.lengths), dtype=np.int32).repeat(np.diff(self.fences))
        return by_position[self.positions]


def term_array(terms: Iterable[str]) -> Array:
    """Terms as fixed-width bytes."""
    return np.array(list(map(str.encode, terms)), TERM)


class _Vocabulary(NamedTuple):
    """The distinct written words, analysed. Word 0 is the boundary, which has no terms."""

    terms: Array
    term_starts: Array
    """By word: where its terms start in `term_ids`."""
    term_ids: Array
    spellings: Array
    spelling_ids: Array
    is_counted: Array


def tokenise(texts: Iterable[str], analyzer: Analyzer) -> Tokens:
    """Analyse texts that `words.clean` has passed."""
    utf8, offsets, widths, spans, word_ids, written = word_stream(texts, pairs=False)
    terms, starts, term_ids, spellings, spelling_ids, is_counted = _analysed(written, analyzer)
    spelling_terms = np.zeros(len(spellings), np.int32)
    spelling_terms[spelling_ids[1:]] = term_ids[starts[1:-1]]
    uses = _uses(word_ids, len(is_counted))
    occurrences = int(uses @ np.diff(starts))
    by_use = np.empty(occurrences, np.int32), np.empty(occurrences, np.uint32)
    fences, lengths = np.empty(uses[0], np.uint32), np.zeros(uses[0], np.int32)
    paired = np.flatnonzero(spans > widths)
    firsts, seconds = (term_ids[starts[word_ids[places]]] for places in (paired, paired + 1))
    words = word_ids.view(np.uint32)  # Each is overwritten as it is read.
    _expand(word_ids, starts, term_ids, spelling_ids, is_counted, *by_use, words, fences, lengths)
    tokens = Tokens(
        utf8=utf8,
        offsets=offsets,
        widths=widths,
        fences=fences,
        lengths=lengths[:-1],
        terms=terms,
        term_ids=by_use[0],
        positions=by_use[1],
        spellings=spellings,
        words=words,
        spelling_terms=spelling_terms,
        spelling_counts=np.bincount(spelling_ids, uses)[:-1].astype(np.int32),
    )
    return _with_pairs(tokens, paired, firsts, seconds) if len(paired) else tokens


def _analysed(joined: bytes, analyzer: Analyzer) -> _Vocabulary:
    """Most words are plain, and have one term. Those are analysed in bulk, and stand first."""
    lowered = joined.lower().decode().split(" ")[:-1]
    edges, is_plain = _plain_words(np.frombuffer(joined, np.uint8), len(lowered))
    is_plain &= ~np.frombuffer(bytes(map(analyzer.stop_words.__contains__, lowered)), bool)
    plain, others = is_plain.nonzero()[0], (~is_plain).nonzero()[0][1:]
    folded = list(compress(lowered, is_plain.tobytes()))
    # A few texts gain from the analyzer's caches; many would only churn them.
    are_few = len(lowered) < CACHED_WORDS
    flat = analyzer.plain_terms(folded, len(lowered) < _STEMMED_IN_BULK)
    bounds = zip(edges[others].tolist(), (edges[others + 1] - 1).tolist(), strict=True)
    written = (joined[start:end].decode() for start, end in bounds)
    sizes, is_counted = is_plain.astype(np.int64), is_plain.copy()
    analysed = list(map(analyzer.word if are_few else analyzer.analyse, written))
    sizes[others] = [len(word.terms) + len(word.parts) for word in analysed]
    is_counted[others] = [not word.is_stop for word in analysed]
    flat += [term for word in analysed for term in word.terms + word.parts]
    folded += [word.folded for word in analysed]
    terms, flat_ids = numbered_names(flat, TERM_BYTES)
    spellings, folded_ids = numbered_names(folded, TERM_BYTES)
    order, starts = np.concatenate([plain, others]), starts_of(sizes)
    term_ids = np.empty_like(flat_ids)
    term_ids[ranges(starts[order], sizes[order])] = flat_ids
    spelling_ids = np.full(len(lowered), len(spellings), np.int32)
    spelling_ids[order] = folded_ids
    return _Vocabulary(terms, starts, term_ids, spellings, spelling_ids, is_counted)


@kernel
def _plain_words(joined: Bytes, count: int) -> tuple[Int64s, Bools]:
    """Where each word starts, and whether it is short and like `word`, `Word`, `WORD` or `12`."""
    edges, is_plain = np.zeros(count + 1, np.int64), np.empty(count, np.bool_)
    for word in range(count):
        start = end = edges[word]
        digits = capitals = smalls = 0
        while joined[end] != _SPACE:
            digits += _ZERO <= joined[end] <= _NINE
            capitals += _A <= joined[end] <= _Z
            smalls += _SMALL_A <= joined[end] <= _SMALL_Z
            end += 1
        size, edges[word + 1] = end - start, end + 1
        smalls += _A <= joined[start] <= _Z
        is_plain[word] = size <= _LONGEST_PLAIN and max(digits, capitals, smalls) == size
    return edges, is_plain


@kernel
def _uses(word_ids: Int32s, count: int) -> Int64s:
    """As `np.bincount`, which would first copy them at twice the size."""
    uses = np.zeros(count, np.int64)
    for word in word_ids:
        uses[word] += 1
    return uses


@kernel
def _expand(
    word_ids: Int32s,
    starts: Int64s,
    word_terms: Int32s,
    spelling_ids: Int32s,
    is_counted: Bools,
    term_ids: Out[Int32s],
    positions: Out[UInt32s],
    words: Out[UInt32s],
    fences: Out[UInt32s],
    lengths: Out[Int32s],
) -> None:
    size, text = 0, -1
    for position in range(len(word_ids)):
        word = word_ids[position]
        if not word:
            text += 1
            fences[text] = position
        words[position] = spelling_ids[word]
        lengths[text] += is_counted[word]
        for at in range(starts[word], starts[word + 1]):
            term_ids[size], positions[size] = word_terms[at], position
            size += 1


def _with_pairs(tokens: Tokens, positions: Array, firsts: Array, seconds: Array) -> Tokens:
    """Add the terms that two characters make, in scripts without spaces. There may be millions.

    `firsts` and `seconds` are the characters' terms. A pair is the spelling in place of its first.
    """
    size = len(tokens.terms)
    codes, pair_ids = numbered(firsts.astype(np.int64) * size + seconds)
    characters = tokens.terms.astype("S4")
    pairs = np.strings.add(characters[codes // size], characters[codes % size])
    terms, renumbered, pair_terms = _union(tokens.terms, pairs)

    counts = tokens.spelling_counts.copy()
    as_first = np.bincount(firsts)
    used = as_first.nonzero()[0]
    counts[tokens.spellings.searchsorted(tokens.terms[used])] -= as_first[used]
    spellings, kept, added = _union(tokens.spellings[counts > 0], pairs)
    spelling_terms, spelling_counts = np.zeros((2, len(spellings)), np.int32)
    spelling_terms[kept] = renumbered[tokens.spelling_terms[counts > 0]]
    spelling_terms[added] = pair_terms
    spelling_counts[kept] = counts[counts > 0]
    spelling_counts[added] += np.bincount(pair_ids)
    respelled = np.full(len(counts) + 1, len(spellings), np.uint32)
    respelled[:-1][counts > 0] = kept
    words = respelled[tokens.words]
    words[positions] = added[pair_ids]
    return replace(
        tokens,
        words=words,
        terms=terms,
        term_ids=np.concatenate([renumbered[tokens.term_ids], pair_terms[pair_ids]]),
        positions=np.concatenate([tokens.positions, positions.astype(np.uint32)]),
        spellings=spellings,
        spelling_terms=spelling_terms,
        spelling_counts=spelling_counts,
    )


def _union(names: Array, others: Array) -> tuple[Array, Array, Array]:
    """Two sorted arrays of distinct names as one, and the places of each one's names in it."""
    places = others.searchsorted(names)
    is_new = others.take(places, mode="clip") != names
    other_places = np.bincount(places[is_new], minlength=len(others) + 1).cumsum()[:-1]
    other_places += np.arange(len(others))
    places += is_new.cumsum() - is_new
    union = np.empty(len(others) + np.count_nonzero(is_new), TERM)
    union[places], union[other_places] = names, others
    return union, places.astype(np.int32), other_places.astype(np.int32)
