"""Tells what a text has gained since a version of which only hashes are kept."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np

_CLAUSE = re.compile(r"\w(?:[^\n.,;:!?。，；：！？]+|[.,;:!?](?=\S))*")
_FIGURES_AND_MARKS = re.compile(r"[\W\d]+")
_HASH = np.dtype("<u4")
_LEAST_BYTES = 120
"""About 25 words; a mended word changes a shorter clause than that."""
_TEMPLATE_DOCUMENTS = 3


def _clauses(text: str) -> Iterator[tuple[int, int, int]]:
    """Each one's hash, size and start. Only letters count, so a new date changes nothing."""
    for clause in _CLAUSE.finditer(text):
        if letters := _FIGURES_AND_MARKS.sub("", clause[0]).lower().encode(errors="replace"):
            yield crc32(letters), len(letters), clause.start()


def clause_hashes(text: str) -> bytes:
    return _packed({hashed for hashed, _, _ in _clauses(text)})


def first_of(hashes: bytes, text: str) -> int:
    """Where these clauses start in the text: the first long one, else the first. 0 if none does."""
    wanted = _unpacked(hashes)
    found = [(size, start) for hashed, size, start in _clauses(text) if hashed in wanted]
    long = [each for each in found if each[0] >= _LEAST_BYTES / 4]
    return next((start for _, start in long or found), 0)


@dataclass(frozen=True, slots=True)
class AddedClauses:
    """The clauses that a text did not have before."""

    sizes: dict[int, int]
    """By hash."""
    whole_size: int

    @classmethod
    def since(cls, hashes: bytes, text: str) -> Self:
        old, sizes = _unpacked(hashes), {hashed: size for hashed, size, _ in _clauses(text)}
        new = {hashed: size for hashed, size in sizes.items() if hashed not in old}
        return cls(new, sum(sizes.values()))

    def news(self, template: set[int]) -> bytes:
        """The hashes of the text's own new clauses; none if they come to little."""
        own = self.sizes.keys() - template
        is_enough = sum(map(self.sizes.__getitem__, own)) > min(_LEAST_BYTES, self.whole_size / 2)
        return _packed(own) if is_enough else b""


def template_clauses(gains: Iterable[AddedClauses], earlier: Iterable[bytes]) -> set[int]:
    """What several documents gained alike, such as a footer."""
    uses: Counter[int] = Counter()
    for hashes in (*(each.sizes.keys() for each in gains), *map(_unpacked, earlier)):
        uses.update(hashes)
    return {hashed for hashed, count in uses.items() if count >= _TEMPLATE_DOCUMENTS}


def _packed(hashes: set[int]) -> bytes:
    return np.array(sorted(hashes), _HASH).tobytes()


def _unpacked(hashes: bytes) -> set[int]:
    return set(np.frombuffer(hashes, _HASH).tolist())
