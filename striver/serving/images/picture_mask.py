"""Which pictures a request may see: those of the documents that it may see."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from striver.core.arrays import Array
from striver.indexing.local_index import LocalIndex
from striver.indexing.reader import IndexReader
from striver.ingest.pictures.picture_index import PictureTable
from striver.retrieval.mask import Mask, Masks

_KEPT_MASKS = 32

_Masker = Callable[[frozenset[str], tuple[str, ...] | None], Mask]


@dataclass(frozen=True, eq=False)
class _Join:
    """One state of the pictures beside one of the documents."""

    pictures: IndexReader
    documents: IndexReader
    table: PictureTable
    holders: Array


class PictureMasks(Masks):
    """A picture's own access list and blocks hold too, by its key or by its file's address."""

    def __init__(self, documents: LocalIndex) -> None:
        super().__init__()
        self._documents, self._of_documents = documents, Masks()
        self._current: tuple[_Join, _Masker] | None = None

    def over(
        self, reader: IndexReader, blocked: frozenset[str], principals: tuple[str, ...] | None
    ) -> Mask:
        documents, current = self._documents.reader(), self._current
        join = current and current[0]
        table = join.table if join and join.pictures.passages is reader.passages else None
        if not (current and join and table and join.documents is documents):
            table = table or PictureTable(reader)
            join = _Join(reader, documents, table, table.holders(documents))
            current = self._current = join, lru_cache(_KEPT_MASKS)(partial(self._mask, join))
        return current[1](blocked, principals)

    def _mask(
        self, join: _Join, blocked: frozenset[str], principals: tuple[str, ...] | None
    ) -> Mask:
        held = self._of_documents.over(join.documents, blocked, principals).reader.live
        is_shown = np.append(held, [False, True])[join.holders]  # `STALE`, and `NO_HOLDER`.
        if blocked:
            is_shown &= np.array([it.address not in blocked for it in join.table.stamps], bool)
        visible = np.zeros(join.pictures.size, bool)
        visible[join.table.docs[is_shown]] = True
        own = super().over(join.pictures, blocked, principals).reader
        return Mask(own.only(visible) if (own.live & ~visible).any() else own, blocked)
