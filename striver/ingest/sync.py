"""What a source must do, and the record that it keeps of one run."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import NamedTuple, Protocol

import orjson

from striver.core.documents import Document, encode_document
from striver.core.field_registry import FieldRegistry
from striver.indexing.schema import Entry
from striver.ingest.access import Access, under_source
from striver.ingest.fields.publisher import FieldPublisher
from striver.ingest.fields.redeclaring import redeclared
from striver.ingest.fields.report import FieldReport
from striver.ingest.options import SourceSettings

_PARTS = "\t"
_REBUILT = "rebuilt"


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
    fields: FieldReport = field(default_factory=FieldReport)
    changed_pictures: int = 0
    met_pictures: bool = False
    """Whether it came across any, even if no source asks for them."""


class SourceRules(NamedTuple):
    """What a source says of a document, whatever the document says."""

    access: Access = None
    only_declared: bool = False


@dataclass
class Sync:
    """One source's documents in a collection, and which of them this run has found.

    A stamp is stored with digests of the source's access list and of the declarations, if there
    are any. These show which documents must change even though nothing has read them again.
    """

    sink: DocumentSink
    source: str
    summary: SyncSummary
    advance: Callable[[], None]
    taken: Collection[str] = ()
    """The ids at which another source stands in for this one."""
    found: set[str] = field(default_factory=set)
    written: dict[str, str] = field(default_factory=dict)
    """The stamps of this run, by id."""
    restricted: dict[str, str] = field(default_factory=dict)
    """By id, for the documents written with an access list: a name on it, if it has any."""
    _unread: set[str] = field(default_factory=set)

    @cached_property
    def _stored(self) -> Mapping[str, str]:
        return self.sink.stamps(self.source)

    @cached_property
    def had_rules(self) -> bool:
        """Whether any document was stored under a source's access list or under declarations."""
        return any(_PARTS in stamp for stamp in self._stored.values())

    @cached_property
    def stamps(self) -> Mapping[str, str]:
        """The stamps of earlier runs, by id. A source without stamps never pays to read them."""
        stored = self._stored
        return {id_: own_stamp(it) for id_, it in stored.items()} if self.had_rules else stored

    def was_restricted(self, identifier: str) -> bool:
        """Whether the document was stored under an access list of its source's."""
        return bool(_parts(self._stored[identifier])[1])

    def publisher(self, options: SourceSettings, origin: str = "") -> FieldPublisher:
        """For one page, or for the table at `origin`."""
        registry, report = self.sink.fields, self.summary.fields
        return FieldPublisher(registry, report, origin, bool(options.fields), options.dates)

    def put(self, document: Document, stamp: str = "", access: Access = None) -> None:
        """Add a document or replace the one with its id, unless that has the same stamp.

        `access` is the source's list.
        """
        old = stamp and (self.written.get(document.id) or self._stored.get(document.id, ""))
        is_same = old and _is_same(old, stamp, access)
        if not is_same and document.id not in self.taken:
            self._write(document, stamp, access)
        self._find(document.id)

    def keep(self, identifier: str) -> None:
        """Leave a document as it is."""
        self._unread.add(identifier)
        self._find(identifier)

    def apply(self, held: Mapping[str, SourceRules]) -> None:
        """Bring under today's rules those of these documents that this run has not read."""
        registry, report = self.sink.fields, self.summary.fields
        for identifier, (access, only_declared) in held.items():
            was_read = identifier in self.found and identifier not in self._unread
            if was_read or identifier in self.written:
                continue
            stamp, *digests = _parts(self._stored[identifier])
            is_stale = digests != [_access_digest(access), registry.signature]
            if is_stale and (document := self.sink.document(identifier)):
                self._write(redeclared(document, registry, report, only_declared), stamp, access)

    def _write(self, document: Document, stamp: str, access: Access) -> None:
        document = under_source(document, access)
        parts = (stamp, _access_digest(access), self.sink.fields.signature)
        self.written[document.id] = stored = _PARTS.join(parts).rstrip(_PARTS)
        self.sink.add(document, self.source, stored)
        if document.access is not None:
            self.restricted[document.id] = next(iter(document.access), "")

    def _find(self, identifier: str) -> None:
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

    def held(self, sync: Sync) -> dict[str, SourceRules]:
        """By id, the rules for each document that it has from earlier runs. It reads nothing."""


def rebuilt(entry: Entry, registry: FieldRegistry, report: FieldReport) -> Entry:
    """The entry under today's declarations. If a source gave it, its next run has the last word."""
    document, source, stamp = entry
    revised = redeclared(document, registry, report, None if own_stamp(stamp) else False)
    if own_stamp(stamp) and revised != document:
        stamp = _PARTS.join([*_parts(stamp)[:2], _REBUILT])
    return Entry(revised, source, stamp)


def own_stamp(stored: str) -> str:
    """A stored stamp as its source gave it."""
    return stored.partition(_PARTS)[0]


def _is_same(stored: str, stamp: str, access: Access) -> bool:
    if _PARTS not in stored:
        return stored == stamp and access is None
    *digests, declared = _parts(stored)
    return digests == [stamp, _access_digest(access)] and declared != _REBUILT


def _parts(stored: str) -> list[str]:
    return [*stored.split(_PARTS), "", ""][:3]


@lru_cache
def _access_digest(access: Access) -> str:
    return "" if access is None else digest_of(orjson.dumps(sorted(access)))


def digest_of(content: bytes) -> str:
    """A short name for the bytes, for a stamp."""
    return sha256(content).hexdigest()[:24]


def stamped_form(document: Document) -> bytes:
    """The bytes that a document's stamp is made from. A field that is not used changes none."""
    return orjson.dumps(encode_document(document))
