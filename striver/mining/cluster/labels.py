"""Short phrases, as people wrote them, grown around a word."""

from dataclasses import dataclass

import numpy as np

from striver.core.kernels import Bools, Int32s, Int64s, Table, formula, kernel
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
        self._excerpts, self._is_stop = excerpts, is_stop

    def around(self, places: Int64s) -> Label:
        """The longest phrase that about half of the documents with these words write there."""
        excerpts, is_stop = self._excerpts, self._is_stop
        term, row = (np.asarray(each, np.int32) for each in (excerpts.term, excerpts.row))
        limit = most_words(excerpts.terms[term.item(places.item(0))])
        found, length = _grown(places.copy(), limit, term, row, excerpts.joined, is_stop)
        starts = found.tolist()
        text = commonest([excerpts.written(start, start + length - 1) for start in starts])
        terms = term[starts[0] : starts[0] + length].tolist()
        return Label(text, frozenset(each for each in terms if not is_stop.item(each)))


@kernel
def _grown(
    places: Int64s, limit: int, term: Int32s, row: Int32s, joined: Bools, is_stop: Bools
) -> tuple[Int64s, int]:
    """Where the phrase starts in each use, and its length. The places ascend."""
    starts, length = places.copy(), 1
    needed, core, core_length = max(2.0, _KEPT_SHARE * _documents(starts, row)), starts, length
    while True:
        longer, added = _commonest(_extensions(starts, length, term, joined, is_stop), row, needed)
        if not added:
            return starts, length
        starts, length = longer, length + added
        if length <= limit // 2:
            core, core_length = starts, length
        elif length > limit:
            # Copies of one sentence would grow on, and end anywhere. Keep only their core.
            return core, core_length


@formula
def _documents(places: Int64s, row: Int32s) -> int:
    count = 0
    for at in range(len(places)):
        count += at == 0 or row[places[at]] != row[places[at - 1]]
    return count


@formula
def _extensions(
    starts: Int64s, length: int, term: Int32s, joined: Bools, is_stop: Bools
) -> Table[Int64s]:
    """A row for each longer phrase: the distance to its new end, the term there, and its start."""
    found, count = np.empty((2 * len(starts), 3), np.int64), 0
    for start in starts:
        for edge, direction in (start + length - 1, 1), (start, -1):
            for step in range(1, _MAX_SKIPPED + 2):
                at = edge + direction * step
                # Before the first word comes the last, which is not joined.
                if not joined[min(at, at - direction)]:
                    break
                if not is_stop[term[at]]:
                    found[count, 0], found[count, 1] = direction * step, term[at]
                    found[count, 2] = min(start, at)
                    count += 1
                    break
    return found[:count]


@formula
def _commonest(extensions: Table[Int64s], row: Int32s, needed: float) -> tuple[Int64s, int]:
    """The starts of the longer phrase that most documents have, and by how much it is longer;
    by 0 unless enough have it."""
    best, added, most = np.empty(0, np.int64), 0, 0
    for distance, word, _ in extensions:
        starts, count = np.empty(len(extensions), np.int64), 0
        for other in extensions:
            starts[count] = other[2]
            count += other[0] == distance and other[1] == word
        users = _documents(starts[:count], row)
        if users >= needed and users > most:
            best, added, most = starts[:count], abs(distance), users
    return best, added
