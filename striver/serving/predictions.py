"""The categories that the categoriser gives to documents that have none."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from striver.core.arrays import Array, locate
from striver.indexing.reader import IndexReader
from striver.indexing.recategorising import CATEGORY, uncategorised, with_predictions
from striver.retrieval.facets import FacetCounter
from striver.text.words import lower

if TYPE_CHECKING:
    from striver.mining.classify.categoriser import Categoriser

_NONE = -1
_DOCUMENTS_AT_ONCE = 500
_EMPTY = np.zeros((2, 0), np.int64)


@dataclass(frozen=True, slots=True)
class Predictions:
    """Those of one categoriser. A collection's documents get only its own public categories."""

    categoriser: "Categoriser"
    table: Array
    """Two rows: the hash of a document's key, and one of its categories by number, or `_NONE`."""

    @classmethod
    def from_bytes(cls, categoriser: "Categoriser", data: bytes | None) -> Self:
        """Without those that are damaged, which can be made again."""
        try:
            table = np.load(io.BytesIO(data or b""), allow_pickle=False).reshape(2, -1)
        except (EOFError, ValueError):
            table = _EMPTY
        return cls(categoriser, table[:, table[1] < len(categoriser.categories)])

    def to_bytes(self) -> bytes:
        np.save(buffer := io.BytesIO(), self.table, allow_pickle=False)
        return buffer.getvalue()

    def completed(self, reader: IndexReader, limit: int | None = None) -> Self:
        """With the documents that it lacks: all, or the latest few of each collection."""
        keys, parts = _keys(reader), [self.table]
        lacking = uncategorised(reader) & ~np.isin(keys, self.table[0])
        for docs, allowed in self._by_collection(reader, lacking, reader.visible_to(())):
            docs = docs[-limit:] if limit else docs
            for batch in np.array_split(docs, len(docs) // _DOCUMENTS_AT_ONCE + 1):
                _, chosen = self.categoriser.assess(reader.texts(batch), allowed)
                rows, numbers = np.column_stack([~chosen.any(axis=1), chosen]).nonzero()
                parts.append(np.array([keys[batch[rows]], numbers + _NONE]))
        return self if len(parts) == 1 else type(self)(self.categoriser, np.hstack(parts))

    def applied_to(self, reader: IndexReader, public: Array) -> IndexReader:
        """A view with them. None names a category that only documents outside `public` have."""
        keys, (hashes, numbers) = _keys(reader), self.table[:, self.table[1] != _NONE]
        holders, names = [np.zeros(0, np.intp)], list[str]()
        for docs, allowed in self._by_collection(reader, uncategorised(reader), public):
            docs = docs[keys[docs].argsort()]
            at, kept = locate(keys[docs], hashes)
            kept &= allowed[numbers]
            holders.append(docs[at[kept]])
            names += map(self.categoriser.categories.__getitem__, numbers[kept].tolist())
        return with_predictions(reader, np.concatenate(holders), names) if names else reader

    def _by_collection(
        self, reader: IndexReader, chosen: Array, public: Array
    ) -> Iterator[tuple[Array, Array]]:
        """Each collection's chosen documents, and by category whether a public one has it."""
        names = list(dict.fromkeys(reader.collections))
        owners = np.repeat(list(map(names.index, reader.collections)), np.diff(reader.bases))
        for number in range(len(names)):
            if len(docs := (chosen & (owners == number)).nonzero()[0]):
                own = (reader.live & public & (owners == number)).nonzero()[0]
                used = set(map(lower, FacetCounter(reader, own).count(CATEGORY)))
                allowed = np.array([lower(name) in used for name in self.categoriser.categories])
                if allowed.sum() > 1:  # With one category, there is nothing to tell apart.
                    yield docs, allowed


def _keys(reader: IndexReader) -> Array:
    return reader.key_hashes().view(np.int64)
