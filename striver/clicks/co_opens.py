"""The documents that the same visitors opened, as far as that may be told to anyone."""

import io
import zipfile
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from striver.core.arrays import Array, hashes, locate, ranges

_POPULAR = 200


@dataclass(frozen=True)
class CoOpens:
    """A sparse matrix of documents by documents. It names no visitor, and no document in words."""

    keys: Array
    """The hashes of the documents' keys, ascending."""
    visitors: Array
    """By document: how many opened it."""
    starts: Array
    others: Array
    cosines: Array

    @classmethod
    def empty(cls) -> Self:
        none = np.zeros(0, np.int32)
        return cls(none.astype(np.uint64), none, np.zeros(1, np.int64), none, none.astype("f4"))

    @classmethod
    def from_bytes(cls, data: bytes | None) -> Self:
        """Empty if there is none or it is damaged, as it can be learned again."""
        try:
            with np.load(io.BytesIO(data or b""), allow_pickle=False) as arrays:
                return cls(*(arrays[field.name] for field in fields(cls)))
        except (EOFError, KeyError, ValueError, zipfile.BadZipFile):
            return cls.empty()

    def to_bytes(self) -> bytes:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        np.savez(buffer := io.BytesIO(), **arrays)
        return buffer.getvalue()

    @property
    def paired(self) -> int:
        """How many documents have a pair."""
        return int(np.count_nonzero(np.diff(self.starts)))

    def neighbours(self, keys: list[str], shares: Array) -> tuple[Array, Array]:
        """For each pair of each key: the other's hash, and their cosine times the key's share."""
        rows, known = locate(self.keys, hashes(keys))
        rows = rows[known]
        sizes = self.starts[rows + 1] - self.starts[rows]
        cells = ranges(self.starts[rows], sizes)
        return self.keys[self.others[cells]], self.cosines[cells] * shares[known].repeat(sizes)

    @cached_property
    def popular(self) -> tuple[Array, Array]:
        """The hashes of the most opened documents, and their visitors."""
        rows = np.argsort(-self.visitors, kind="stable")[:_POPULAR]
        return self.keys[rows], self.visitors[rows]
