"""Many texts analysed at once: Python looks at each distinct word, and NumPy at each occurrence."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from striver.core.arrays import Array, numbered, ranges, starts_of
from striver.text.analysis import CACHED_WORDS, TERM_BYTES, Analyzer
from striver.text.word_stream import word_stream

TERM = np.dtype(f"S{TERM_BYTES}")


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


def tokenise(texts: Iterable[str], analyzer: Analyzer) -> Tokens:
    """Analyse texts that `words.clean` has passed."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    stream = word_stream(texts, partial(map, numbers.__getitem__), pairs=False)
    utf8, offsets, widths, spans, word_ids = stream
    written = list(numbers)[1:]  # Word 0 is the boundary, which has no terms.
    flat: list[str] = []
    term_counts, counted, folded = [0], [False], []
    # A few texts gain from the analyzer's cache; many would only churn it.
    for word in map(analyzer.word if len(written) < CACHED_WORDS else analyzer.analyse, written):
        flat += word.terms + word.parts
        term_counts.append(len(word.terms) + len(word.parts))
        counted.append(not word.is_stop)
        folded.append(word.folded)
    terms, term_ids = _numbered(flat)
    spellings, spelling_ids = _numbered(folded)
    starts = starts_of(term_counts).astype(np.int32)
    spelling_terms = np.zeros(len(spellings), np.int32)
    spelling_terms[spelling_ids] = term_ids[starts[1:-1]]
    uses = np.bincount(word_ids)[1:]
    fences = np.flatnonzero(word_ids == 0).astype(np.uint32)
    sizes = np.array(term_counts, np.int8)[word_ids]
    tokens = Tokens(
        utf8=utf8,
        offsets=offsets,
        widths=widths,
        fences=fences,
        lengths=np.diff(np.array(counted)[word_ids].cumsum(dtype=np.int32)[fences]),
        terms=terms,
        term_ids=term_ids[ranges(starts[word_ids], sizes)],
        positions=np.arange(len(word_ids), dtype=np.uint32).repeat(sizes),
        spellings=spellings,
        words=np.append(len(spellings), spelling_ids).astype(np.uint32)[word_ids],
        spelling_terms=spelling_terms,
        spelling_counts=np.bincount(spelling_ids, uses, len(spellings)).astype(np.int32),
    )
    if not len(paired := np.flatnonzero(spans > widths)):
        return tokens
    firsts, seconds = (term_ids[starts[word_ids[places]]] for places in (paired, paired + 1))
    return _with_pairs(tokens, paired, firsts, seconds)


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


def _numbered(names: list[str]) -> tuple[Array, Array]:
    """The distinct names in order, and the place of each name among them."""
    places = {name: place for place, name in enumerate(sorted(set(names)))}
    return term_array(places), np.fromiter(map(places.__getitem__, names), np.int32, len(names))
