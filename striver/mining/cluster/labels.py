"""Short phrases, as people wrote them, grown around a word."""

from collections import defaultdict
from dataclasses import dataclass

from striver.mining.excerpts import Excerpts, commonest
from striver.mining.matrices import Flags
from striver.text.words import is_unspaced

LONGEST_LABEL = 48

_MAX_WORDS = 5
_MAX_PAIRS = 7  # In a script without spaces, words are overlapping pairs of characters.
_MAX_SKIPPED = 2
_KEPT_SHARE = 0.45


@dataclass(frozen=True, slots=True)
class Label:
    text: str
    terms: frozenset[int]
    """Its terms, without stop words."""


def most_words(first: str) -> int:
    """How long a label may be that has this word."""
    return _MAX_PAIRS if is_unspaced(first) else _MAX_WORDS


class PhraseFinder:
    """Grows phrases in one set of excerpts."""

    def __init__(self, excerpts: Excerpts, is_stop: Flags) -> None:
        self._excerpts = excerpts
        # Single items come out of a memoryview several times quicker than out of an array.
        self._term, self._row = excerpts.term.data, excerpts.row.data
        self._joined, self._is_stop = excerpts.joined.data, is_stop.data

    def around(self, places: list[int]) -> Label:
        """The longest phrase that about half of the documents with these words write there."""
        limit = most_words(self._excerpts.terms[self._term[places[0]]])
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
        text = commonest([self._excerpts.written(start, start + length - 1) for start in starts])
        terms = self._term[starts[0] : starts[0] + length]
        return Label(text, frozenset(term for term in terms if not self._is_stop[term]))

    def _documents(self, places: list[int]) -> int:
        return len(set(map(self._row.__getitem__, places)))

    def _longer(
        self, starts: list[int], length: int, needed: float
    ) -> tuple[list[int], int] | None:
        """The starts and length of the commonest longer phrase, if enough documents have it."""
        offers = [
            (users, found, length + abs(added))
            for (added, _), found in self._extensions(starts, length).items()
            if len(found) >= needed and (users := self._documents(found)) >= needed
        ]
        return max(offers, key=lambda offer: offer[0])[1:] if offers else None

    def _extensions(self, starts: list[int], length: int) -> dict[tuple[int, int], list[int]]:
        """Where each longer phrase starts, by the distance to its new end and the term there."""
        joined, term, is_stop = self._joined, self._term, self._is_stop
        steps = range(1, _MAX_SKIPPED + 2)
        found = defaultdict(list)
        for start in starts:
            last = start + length - 1
            for step in steps:
                if not joined[last + step - 1]:
                    break
                if not is_stop[added := term[last + step]]:
                    found[step, added].append(start)
                    break
            for step in steps:
                if not joined[start - step]:  # Before the first word comes the last, which is not.
                    break
                if not is_stop[added := term[start - step]]:
                    found[-step, added].append(start - step)
                    break
        return found
