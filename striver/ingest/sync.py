"""What a source must do, and the record that it keeps of one run."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple, Protocol

import orjson

from striver.core.documents import Document, encode_document
from striver.core.field_registry import FieldRegistry


class DocumentSink(Protocol):
    """A collection open for change. A stamp is a source's own note of what it last saw."""

    fields: FieldRegistry

    def add(self, document: Document, source: str = "", stamp: str = "") -> None: ...
    def remove(self, id: str, /) -> None: ...
    def stamps(self, source: str) -> Mapping[str, str]: ...
    def sources(self) -> Collection[str]: ...
    def sources_of(self, ids: Collection[str], /) -> dict[str, str]: ...
    def document(self, id: str, /) -> Document | None: ...


@dataclass(slots=True)
class SyncSummary:
    """Counts of documents, a message for each file or page skipped, and other things to know."""

    indexed: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unread: Counter[str] = field(default_factory=Counter)
    """How many files of each ending are of no format that their source reads."""


@dataclass
class Sync:
    """One source's documents in a collection, and which of them this run has found."""

    sink: DocumentSink
    source: str
    summary: SyncSummary
    advance: Callable[[], None]
    taken: Collection[str] = ()
    """The ids at which another source stands in for this one."""
    found: set[str] = field(default_factory=set)
    written: dict[str, str] = field(default_factory=dict)
    """The stamps of this run, by id."""

    @cached_property
    def stamps(self) -> Mapping[str, str]:
        """The stamps of earlier runs, by id. A source without stamps never pays to read them."""
        return self.sink.stamps(self.source)

    def put(self, document: Document, stamp: str = "") -> None:
        """Add a document or replace the one with its id, unless that has the same stamp."""
        is_same = stamp and stamp == self.written.get(document.id, self.stamps.get(document.id))
        if not is_same and document.id not in self.taken:
            self.sink.add(document, source=self.source, stamp=stamp)
            self.written[document.id] = stamp
        self.keep(document.id)

    def keep(self, identifier: str) -> None:
        """Leave a document as it is."""
        if identifier not in self.found:
            self.found.add(identifier)
            self.advance()


class Extent(NamedTuple):
    """A place that a source has read in full. What it held and no longer gives has gone."""

    location: str
    held: Collection[str]
    gives: int
    """How many documents it gives now."""
    fewest: int = 1
    """Fewer than this, or than a tenth of before, is taken for an outage; with 0, nothing is."""


class Source(Protocol):
    """Where documents come from."""

    name: str
    """What the index stores with each of its documents."""

    def scan(self, sync: Sync) -> Iterator[Extent]:
        """Put or keep each document, and then name the places that were read in full."""


def digest_of(content: bytes) -> str:
    """A short name for the bytes, for a stamp."""
    return sha256(content).hexdigest()[:24]


def stamped_form(document: Document) -> bytes:
    """The bytes that a document's stamp is made from. A field that is not used changes none."""
    return orjson.dumps(encode_document(document))
