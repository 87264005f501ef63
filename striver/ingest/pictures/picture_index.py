"""A site's pictures, as the documents of two indexes that ordinary searches never open.

One has a document for each place at which a picture stands. Those of one picture share a key, so
a search shows it once. The other has the thumbnails. Both mirror the site's collections.
"""

from base64 import b64decode
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import orjson

from striver.core.arrays import Array
from striver.core.documents import Document, TypedField
from striver.indexing.local_index import LocalIndex
from striver.indexing.options import IndexOptions
from striver.indexing.reader import IndexReader
from striver.ingest.pictures.folders import PLACES_FOLDER, THUMBNAILS_FOLDER
from striver.ingest.sync import digest_of, own_stamp

if TYPE_CHECKING:
    from striver.indexing.writer import IndexWriter

PLACES, THUMBNAILS, LEDGERS = "places", "thumbnails", "ledgers"
"""What the indexes have as the sources of their documents."""
GUESSED = "guessed"
NO_HOLDER, STALE = -1, -2

_DETAILS, _GUESSES = "_details", "_guesses"


class PictureStamp(NamedTuple):
    """All that decides who sees a picture's document, so that no document need be read for that."""

    source: str
    digest: str
    holder: str
    """The id of the document that shows it; empty for a loose file."""
    holder_version: str
    address: str
    """The key of the picture's own URL, if it has one."""
    written: str
    """A digest of everything that went into the document."""

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*orjson.loads(text))

    def __str__(self) -> str:
        return orjson.dumps(tuple(self)).decode()


@dataclass(frozen=True, slots=True)
class PictureDetails:
    """What a result shows beside its words, and what the guessing learns from."""

    width: int
    height: int
    sketch: str
    own_words: str
    """Of its caption, its alt text and a telling name."""
    folders: str
    has_text: bool
    name: str
    url: str | None
    """Of the holder or, for a loose file, its own."""
    holder_key: str = ""
    holder_title: str = ""
    anchor: str = ""
    page: int | None = None
    breadcrumb: Sequence[str] = ()
    passage: int = 0

    @classmethod
    def of(cls, document: Document) -> Self:
        return cls(**orjson.loads(field_text(document, _DETAILS)))

    def as_field(self) -> TypedField:
        return stored_field(_DETAILS, orjson.dumps(self).decode())


def stored_field(name: str, text: str) -> TypedField:
    return TypedField(name, "text", (text,), searched=False)


def field_text(document: Document, name: str) -> str:
    return next((str(it.values[0]) for it in document.fields if it.name == name), "")


def guesses_of(document: Document) -> dict[str, float]:
    """Its guessed words, the surest first."""
    return dict(orjson.loads(field_text(document, _GUESSES) or "{}"))


def with_guesses(document: Document, guesses: Mapping[str, float]) -> Document:
    fields = [it for it in document.fields if it.name not in (GUESSED, _GUESSES)]
    if guesses:
        scores = stored_field(_GUESSES, orjson.dumps(guesses).decode())
        fields += [TypedField(GUESSED, "keyword", tuple(guesses)), scores]
    return replace(document, fields=tuple(fields))


def holder_version(source: str, stamp: str) -> str:
    """Changes when the document is read again, or another takes its id."""
    return digest_of(f"{source}\n{own_stamp(stamp)}".encode())


def stamps_of(reader: IndexReader, docs: Array) -> list[tuple[str, str]]:
    """Each document's source and stamp."""
    notes = [("", "")] * len(docs)
    for index, places, own in reader.by_segment(docs):
        texts = reader.segments[index].strings("stamp", own)
        for place, text in zip(places.tolist(), texts, strict=True):
            notes[place] = tuple(orjson.loads(text))
    return notes


class PictureTable:
    """The stamps of a view's live pictures, in the order of `docs`."""

    def __init__(self, pictures: IndexReader) -> None:
        self.docs = pictures.live.nonzero()[0]
        self.stamps = [PictureStamp.parse(text) for _, text in stamps_of(pictures, self.docs)]
        self.collections = [name.partition(":")[0] for name in pictures.names(self.docs)]

    def holders(self, documents: IndexReader) -> Array:
        """Each one's holder among the documents: `STALE` if that has changed or gone since."""
        names = [f"{a}:{b.holder}" for a, b in zip(self.collections, self.stamps, strict=True)]
        docs = documents.named(list(dict.fromkeys(names)))
        versions = (holder_version(*it) for it in stamps_of(documents, docs))
        found = zip(documents.names(docs), versions, strict=True)
        current = dict(zip(found, docs.tolist(), strict=True))
        holders = [
            current.get((name, it.holder_version), STALE) if it.holder else NO_HOLDER
            for name, it in zip(names, self.stamps, strict=True)
        ]
        return np.array(holders, np.intp)


class PictureIndex:
    def __init__(self, documents: LocalIndex) -> None:
        self.documents = documents
        options = IndexOptions(language=documents.options.language)
        searched = options.model_copy(update={"synonyms": documents.options.synonyms})
        self.places = LocalIndex(documents.folder / PLACES_FOLDER, searched)
        self.thumbnails = LocalIndex(documents.folder / THUMBNAILS_FOLDER, options)

    def has_any(self, keys: Sequence[str]) -> bool:
        """Whether one of these is a picture's key, or that of its file's address."""
        stamps = PictureTable(self.places.reader()).stamps
        return any(it.address in keys or f"/{it.digest}" in keys for it in stamps)

    @contextmanager
    def writer(
        self, collection: str, on_wait: Callable[[], object] = lambda: None
    ) -> Iterator["IndexWriter"]:
        """Its lock guards the thumbnails too. Those that no picture needs are then removed."""
        with self.places.writer(collection, on_wait) as writer:
            yield writer
            needed = {PictureStamp.parse(it).digest for it in writer.stamps(PLACES).values()}
            with self.thumbnails.writer(collection) as thumbnails:
                for digest in thumbnails.stamps(THUMBNAILS).keys() - needed:
                    thumbnails.remove(digest)

    def tidy(self) -> None:
        """Remove the pictures whose holders have changed or gone. No search shows them anyway."""
        for collection in set(self._stale().values()):
            with self.writer(collection) as writer:
                for name, within in self._stale().items():
                    if within == collection:
                        writer.remove(name.partition(":")[2])

    def decoded(self, digests: Sequence[str], field: str) -> list[bytes]:
        """A part of each thumbnail: `webp` or `visual_words`. Empty for one that is missing."""
        reader = self.thumbnails.reader()
        found = reader.find(digests, "id")
        documents = reader.stored(np.array(list(found.values()), np.intp))
        parts = {it.id: b64decode(field_text(it, f"_{field}")) for it in documents}
        return [parts.get(it, b"") for it in digests]

    def _stale(self) -> dict[str, str]:
        """By name: the collection. One that cannot be read for now keeps its pictures."""
        pictures, documents = self.places.reader(), self.documents.reader()
        table = PictureTable(pictures)
        names = pictures.names(table.docs[table.holders(documents) == STALE])
        stale = {name: name.partition(":")[0] for name in names}
        return {name: it for name, it in stale.items() if it not in documents.problems}
