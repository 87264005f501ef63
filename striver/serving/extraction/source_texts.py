"""Indexed documents as extraction names and reads them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from striver.core.arrays import Array, hashes, locate
from striver.core.documents import Document
from striver.core.extract_settings import ExtractSettings
from striver.indexing.reader import IndexReader
from striver.indexing.segment import Segment


class SourceText(NamedTuple):
    """What values are extracted from."""

    document: int
    """A hash of its collection and id. Unlike a key, that is never shared, and outlasts its URL."""
    digest: int
    """A hash of its title and text. A value is shown only beside the text that it came from."""
    name: str
    title: str
    text: str
    """The title, and the text below it."""

    @property
    def collection(self) -> str:
        return self.name.partition(":")[0]


def with_title(document: Document) -> str:
    return f"{document.title}\n\n{document.text}" if document.title else document.text


def identities_of(collection: str, ids: Sequence[str]) -> Array:
    return _within(collection, hashes(ids))


def segment_identities(collection: str, segment: Segment) -> Array:
    """By document: its `SourceText.document`."""
    ids = np.empty(segment.size, np.uint64)
    ids[segment.arrays["id_order"]] = segment.arrays["id_hashes"]
    return _within(collection, ids)


def segment_digests(segment: Segment, docs: Array) -> Array:
    bounds = segment.arrays["offsets"][segment.fences(docs)[:, ::2]].tolist()
    texts = (segment.utf8[before + 1 : after] for before, after in bounds)
    return np.fromiter(map(xxh3_64_intdigest, texts), np.uint64, len(docs)).view(np.int64)


def _within(collection: str, ids: Array) -> Array:
    identities: Array = ids ^ hashes([f"{collection}:"])
    return identities.view(np.int64)


class SourceTexts:
    """The live documents of the collections in which a field is extracted."""

    def __init__(self, reader: IndexReader, settings: ExtractSettings) -> None:
        self.reader = reader
        parts = map(segment_identities, reader.collections, reader.segments)
        self.identities = np.concatenate([np.zeros(0, np.int64), *parts])
        covered = np.array(list(map(settings.covers, reader.collections)), bool)
        self.is_covered = reader.live & covered.repeat(np.diff(reader.bases))
        self.docs = self.is_covered.nonzero()[0]

    def find(self, identities: Sequence[int] | Array) -> Array:
        """The numbers of those that are here, in their order."""
        at, is_here = locate(self._sorted[0], np.asarray(identities, np.int64))
        docs: Array = self._sorted[1][at[is_here]]
        return docs

    def digests(self, docs: Array) -> Array:
        digests = np.zeros(len(docs), np.int64)
        for index, places, own in self.reader.by_segment(docs):
            digests[places] = segment_digests(self.reader.segments[index], own)
        return digests

    def read(self, docs: Array) -> list[SourceText]:
        from striver.mining.extract.span_files import MAX_CHARACTERS

        if not len(docs):
            return []
        identities, digests = self.identities[docs].tolist(), self.digests(docs).tolist()
        documents = self.reader.texts(docs)
        titles = (each.title or each.id for each in documents)
        texts = (with_title(each)[:MAX_CHARACTERS] for each in documents)
        return list(map(SourceText, identities, digests, self.reader.names(docs), titles, texts))

    @cached_property
    def _sorted(self) -> tuple[Array, Array]:
        docs = self.docs[self.identities[self.docs].argsort()]
        return self.identities[docs], docs
