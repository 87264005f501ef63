"""Short phrases, as people wrote them, grown around a word."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from striver.indexing.words import is_unspaced
from striver.panels.tokens import Flags, Tokens

_JOINING = frozenset({" ", "", "-", "'", "’", ".", "/", " & ", "\u00a0", "・"})
_MAX_WORDS = 5
_MAX_PAIRS = 7  # In a script without spaces, words are overlapping pairs of characters.
_MAX_SKIPPED = 2
_KEPT_SHARE = 0.45


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    terms: frozenset[int]
    """Its terms, without dull ones."""


class Phrases:
    """Grows phrases in one set of tokens."""

    def __init__(self, tokens: Tokens, dull: Flags) -> None:
        self._tokens = tokens
        # Single items come out of a memoryview several times quicker than out of an array.
        self._term, self._row = tokens.term.data, tokens.row.data
        self._spelling, self._dull = tokens.spelling.data, dull.data

    def around(self, places: list[int]) -> Phrase:
        """The longest phrase that about half of the documents with these words write there."""
        limit = _MAX_PAIRS if is_unspaced(self._written(places[0])) else _MAX_WORDS
        needed = max(2, _KEPT_SHARE * self._documents(places))
        starts, length = short = places, 1
        while longer := self._longer(starts, length, needed):
            starts, length = longer
            if length <= limit // 2:
                short = longer
            elif length > limit:
                # Copies of one sentence would grow on, and end anywhere. Keep only their core.
                starts, length = short
                break
        spellings = Counter(self._text(start, length) for start in starts)
        # Headlines shout, so capitals win only where nearly everyone writes them.
        text = max(spellings, key=lambda text: spellings[text] * (1 if text.isupper() else 4))
        terms = self._term[starts[0] : starts[0] + length]
        return Phrase(text, frozenset(term for term in terms if not self._dull[term]))

    def _documents(self, places: list[int]) -> int:
        return len(set(map(self._row.__getitem__, places)))

    def _longer(
        self, starts: list[int], length: int, needed: float
    ) -> tuple[list[int], int] | None:
        """The starts and length of the commonest longer phrase, if enough documents have it."""
        offers = [
            (users, found, length + len(added) - 1)
            for added, found in self._extensions(starts, length).items()
            if len(found) >= needed and (users := self._documents(found)) >= needed
        ]
        return max(offers, key=lambda offer: offer[0])[1:] if offers else None

    def _extensions(self, starts: list[int], length: int) -> dict[tuple[int, ...], list[int]]:
        """Where each longer phrase starts, by direction and added terms. None has a dull end."""
        gaps, term, dull = self._tokens.gaps, self._term, self._dull
        steps = range(1, _MAX_SKIPPED + 2)
        found = defaultdict(list)
        for start in starts:
            end = start + length
            for step in steps:
                if gaps[end + step - 2] not in _JOINING:
                    break
                if not dull[term[end + step - 1]]:
                    found[1, *term[end : end + step]].append(start)
                    break
            for step in steps:
                # Before the first word this reads the last gap, which is a boundary too.
                if gaps[start - step] not in _JOINING:
                    break
                if not dull[term[start - step]]:
                    if gaps[start - step - 1] != ",":  # The 000 of 1,000 starts no phrase.
                        found[-1, *term[start - step : start]].append(start - step)
                    break
        return found

    def _written(self, place: int) -> str:
        return self._tokens.spellings[self._spelling[place]]

    def _text(self, start: int, length: int) -> str:
        text = ""
        for place in range(start, start + length - 1):
            word = self._written(place)
            text += (word[0] if is_unspaced(word) else word) + self._tokens.gaps[place]
        return text + self._written(start + length - 1)
