"""What a request may see. Whatever shows, counts or suggests documents reads them through it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from striver.core.arrays import Array, hashes, locate
from striver.core.keys import page_key
from striver.indexing.postings import Lookup
from striver.indexing.reader import IndexReader

_KEPT_MASKS = 32


@dataclass(frozen=True)
class Mask:
    """In `reader`, hidden documents are as absent as deleted ones. `hides` is for remote hits."""

    reader: IndexReader
    blocked: frozenset[str] = frozenset()

    @property
    def hides_any(self) -> bool:
        return bool(self.blocked) or self.reader.hides_documents

    def hides(self, key: str) -> bool:
        """What hides a page holds for its sections too, and for an engine's copy of it."""
        names = key, page_key(key)
        if not self.blocked.isdisjoint(names):
            return True
        return self.reader.hides_documents and bool(locate(self._withheld, hashes(names))[1].any())

    def withholds(self, key: str) -> bool:
        """As `hides`, unless another collection has a visible document with the same key."""
        return self.hides(key) and not self.reader.find([key])

    @cached_property
    def _withheld(self) -> Array:
        """The hashes of the hidden documents' keys, ascending."""
        whole = self.reader.whole
        return np.sort(whole.key_hashes()[whole.live & ~self.reader.live])

    def conceals(self, text: str) -> bool:
        """Whether any of the text's words is one that only hidden or deleted documents have."""
        if not self.reader.has_removed:
            return False
        words = self.reader.analyzer.query_words(text)
        terms = self.reader.whole.known_words([word.terms[0] for word in words])
        return not all(Lookup(self.reader, [(term,) for term in terms]).frequencies())


class Masks:
    """Makes masks, and keeps the recent ones for as long as the index stays the same."""

    def __init__(self) -> None:
        self._reader: IndexReader | None = None
        self._cached = lru_cache(_KEPT_MASKS)(_mask)

    def over(
        self, reader: IndexReader, blocked: frozenset[str], principals: tuple[str, ...] | None
    ) -> Mask:
        """Hide the blocked keys, and the documents whose access list names no principal.

        With None for the principals, as in the operator's previews, no access list applies.
        """
        # Views with other categories share their index's table of passages.
        if self._reader is None or reader.passages is not self._reader.passages:
            self._reader = reader
            self._cached.cache_clear()
        return self._cached(reader, blocked, principals)


def _mask(reader: IndexReader, blocked: frozenset[str], principals: tuple[str, ...] | None) -> Mask:
    visible = reader.live.copy() if principals is None else reader.visible_to(principals)
    if blocked:
        find = partial(reader.under, list(blocked))
        visible[reader.words_memo.get((_mask, blocked), find, len)] = False
    return Mask(reader.only(visible) if (reader.live & ~visible).any() else reader, blocked)
