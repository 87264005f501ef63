"""Compounds that are written as one word, taken apart by the words that a visitor may see.

A compound ends with its head, which names the thing: a `Reisekostenabrechnung` is an `Abrechnung`.
Before it stand modifiers, each of which may end in linking letters.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import compress

import numpy as np

from striver.core.arrays import Array, Arrays, locate, ranges
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Field
from striver.indexing.segment import Segment
from striver.indexing.spelling import NUMBER, SEGMENT, Spellings, words_starting
from striver.text.analysis import TERM_BYTES, Word
from striver.text.tokens import term_array

LINKS = {
    "danish": ("s", "e"),
    "dutch": ("s", "e", "en", "er"),
    "dutch_porter": ("s", "e", "en", "er"),
    "estonian": (),
    "finnish": ("n",),
    "german": ("s", "es", "n", "en", "e", "er"),
    "hungarian": (),
    "norwegian": ("s", "e"),
    "swedish": ("s", "e", "o", "u"),
}
"""The languages that write compounds closed, and their linking letters."""

MAX_COMPOUNDS = 12
MAX_PARTS = 4

_TRIED = 24
_SHORTEST_PART = 3
_SHORTEST_PAIR = 7  # Two short words spell a longer one by chance.
# A part this long is no chance, so the other needs only its length to count as a word.
_SURE_PART, _SURE_PAIR = 5, 11
_SHORTEST_STEM = 4
# Stemmers cut more from a long word. This one stands for any modifier.
_ANY_MODIFIER = "bakbak"
_AFFIXES = frozenset({"ent", "ing", "nis", "ont", "ung", "ver", "zer"})
_ENDING_BYTES = 4


class Compounds:
    """The compounds of one view of an index."""

    def __init__(self, reader: IndexReader) -> None:
        self._reader = reader
        self._links = ("", *LINKS[reader.analyzer.language])

    def frequency(self, word: Word) -> int:
        """How many visible documents have the word."""
        return int(self._held(word.terms[:1])[0])

    def parts_of(self, word: Word, is_known: bool) -> list[str]:
        """The terms of the fewest known words that spell it, the head first; or none."""
        # A word that documents have needs its parts less, so short stems are not risked.
        shortest = _SHORTEST_STEM if is_known else _SHORTEST_PART
        unfinished: dict[str, list[str]] = {word.folded: []}
        for _ in range(MAX_PARTS - 1):
            cuts = [
                (rest[:at], rest[at:], terms)
                for rest, terms in unfinished.items()
                for at in range(shortest, len(rest) - shortest + 1)
                if len(rest) >= _SHORTEST_PAIR
            ]
            heads = self._known((head for _, head, _ in cuts), shortest)
            unfinished = {}
            for rest, head, terms in cuts:
                if head in heads and heads[head] != word.terms[0]:
                    for each in self._unlinked(rest):
                        unfinished.setdefault(each, [*terms, heads[head]])
            firsts = self._known(unfinished, shortest)
            whole = [[*terms, firsts[rest]] for rest, terms in unfinished.items() if rest in firsts]
            whole = [terms for terms in whole if word.terms[0] not in terms]
            if whole or not unfinished:
                return max(whole, key=lambda terms: min(map(len, terms)), default=[])
        return []

    def ending_with(self, word: Word) -> list[str]:
        """The terms of the commonest compounds whose head is a form of the word."""
        analyse = self._reader.analyzer.word
        stem = analyse(_ANY_MODIFIER + word.folded).terms[0].removeprefix(_ANY_MODIFIER)
        if len(stem) < _SHORTEST_PART:
            return []
        found = {}
        for spelling, term in self._commonest(partial(self._with_ending, stem.encode()), word):
            at = spelling.rfind(word.folded[:2], 0, len(term) - len(stem) + _SHORTEST_PART)
            rest, head = spelling[:at], spelling[at:]
            if at >= _SHORTEST_PART and analyse(head).terms[0] == word.terms[0]:
                found[term] = rest, head
        # "Verkaufspreise" ends with "Preise", not with "Reise".
        longer = self._known(rest[-1] + head for rest, head in found.values())
        return self._sound(
            word,
            {
                term: self._unlinked(rest)
                for term, (rest, head) in found.items()
                if rest[-1] + head not in longer or rest[-1] in self._links
            },
        )

    def starting_with(self, word: Word) -> list[str]:
        """The terms of the commonest compounds whose first modifier is the word."""
        stem = word.terms[0]
        # A modifier may lose a short ending: "Schule" gives "Schulbuch".
        is_clipped = stem in (word.folded[:-1], word.folded[:-2]) and len(stem) >= _SHORTEST_STEM
        start = stem if is_clipped else word.folded
        found = {}
        for spelling, term in self._commonest(
            partial(_in_segment, words_starting(self._reader, start)), word
        ):
            modifier = word.folded if spelling.startswith(word.folded) else start
            rest = spelling[len(modifier) :]
            found[term] = [rest[len(link) :] for link in self._links if rest.startswith(link)]
        return self._sound(word, found)

    def _sound(self, word: Word, others: dict[str, list[str]]) -> list[str]:
        """The terms whose other part, with its linking letters or without, is a word."""
        size = len(word.folded)
        sure = {
            term
            for term, readings in others.items()
            if size >= _SURE_PART and len(readings[0]) >= max(_SHORTEST_STEM, _SURE_PAIR - size)
        }
        doubtful = {
            term: [each for each in readings if size + len(each) >= _SHORTEST_PAIR]
            for term, readings in others.items()
            if term not in sure
        }
        known = self._known(each for readings in doubtful.values() for each in readings)
        sound = (term for term in others if term in sure or known.keys() & doubtful[term])
        return [term for term in sound if term not in word.terms][:MAX_COMPOUNDS]

    def _unlinked(self, modifier: str) -> list[str]:
        return [modifier.removesuffix(link) for link in self._links if modifier.endswith(link)]

    def _known(self, spellings: Iterable[str], shortest: int = _SHORTEST_PART) -> dict[str, str]:
        """The term of each that is a form of some visible word, and no stop word."""
        analyse = self._reader.analyzer.word
        words = {each: analyse(each) for each in spellings if len(each) >= shortest}
        terms = {
            each: word.terms[0]
            for each, word in words.items()
            if not word.is_stop and len(word.terms[0]) >= shortest and each not in _AFFIXES
        }
        return dict(compress(terms.items(), self._held(terms.values()).tolist())) if terms else {}

    def _held(self, terms: Collection[str]) -> Array:
        """By term: how many visible documents have it."""
        wanted, counts = term_array(terms), np.zeros(len(terms), np.intp)
        for segment in self._reader.segments:
            rows, present = locate(segment.arrays["terms"], wanted)
            if present.any():
                counts[present] += self._frequencies(segment, rows[present])
        return counts

    def _commonest(self, find: Callable[[int, Arrays], Array], word: Word) -> list[tuple[str, str]]:
        """The long spellings that `find` gives in each segment, with their terms, if visible."""
        found: Counter[tuple[bytes, bytes]] = Counter()
        shortest = max(_SHORTEST_PAIR, len(word.terms[0].encode()) + _SHORTEST_PART)
        for number, segment in enumerate(self._reader.segments):
            arrays = segment.arrays
            if not len(ids := find(number, arrays)):
                continue
            spellings, rows = arrays["spellings"].take(ids), arrays["spelling_terms"].take(ids)
            counts = self._frequencies(segment, rows) * (np.strings.str_len(spellings) >= shortest)
            chosen = (-counts).argsort(kind="stable")[: min(_TRIED, np.count_nonzero(counts))]
            terms = arrays["terms"].take(rows.take(chosen)).tolist()
            pairs = zip(spellings.take(chosen).tolist(), terms, strict=True)
            found.update(dict(zip(pairs, counts.take(chosen).tolist(), strict=True)))
        commonest = (pair for pair, _ in found.most_common(_TRIED))
        decoded = ((it.decode(errors="ignore"), term.decode()) for it, term in commonest)
        return [(spelling, term) for spelling, term in decoded if spelling.isalpha()]

    def _frequencies(self, segment: Segment, rows: Array) -> Array:
        """By row of `terms`: how many visible documents have the term in their text."""
        extents = segment.arrays["extents"][rows, Field.TEXT : Field.TEXT + 2].astype(np.intp)
        starts, sizes = extents[:, 0], extents[:, 1] - extents[:, 0]
        if not self._reader.has_removed:
            return np.asarray(sizes)
        is_live = segment.live.take(segment.arrays["docs"].take(ranges(starts, sizes)))
        return np.bincount(np.arange(len(rows)).repeat(sizes)[is_live], minlength=len(rows))

    def _with_ending(self, ending: bytes, number: int, arrays: Arrays) -> Array:
        """The spellings whose terms end so."""
        table = self._reader.computed(f"endings_{number}", partial(_endings, arrays))
        last = ending[::-1][:_ENDING_BYTES]
        bounds = [int.from_bytes(last.ljust(8, fill)) for fill in (b"\0", b"\xff")]
        low, high = table.searchsorted(np.array(bounds, np.uint64))
        ids = table[low:high].astype(np.uint32)
        terms = arrays["terms"].take(arrays["spelling_terms"].take(ids))
        return ids.compress(np.strings.endswith(terms, ending))


def _in_segment(words: Spellings, number: int, _: Arrays) -> Array:
    return np.asarray(words[NUMBER, words[SEGMENT] == number])


def _endings(arrays: Arrays) -> Array:
    """Sorted numbers, one for each spelling: its term's last bytes in reverse, then its place."""
    terms, rows = arrays["terms"], arrays["spelling_terms"].astype(np.intp)
    letters, sizes = terms.view(np.uint8), np.strings.str_len(terms).take(rows)
    table = np.arange(len(rows), dtype=np.uint64)
    for back in range(1, _ENDING_BYTES + 1):
        column = letters.take(rows * TERM_BYTES + sizes - back, mode="clip") * (sizes >= back)
        table |= column.astype(np.uint64) << np.uint64(64 - 8 * back)
    return np.sort(table)
