"""Changes to one collection, which readers see all at once or not at all."""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import orjson

from striver.core.alongside import alongside, in_background
from striver.core.arrays import hashes
from striver.core.documents import Document, encode_document
from striver.core.errors import StriverError
from striver.core.field_registry import FieldRegistry
from striver.indexing import merge_policy, whoosh_files
from striver.indexing.collection import Collection, Prepared
from striver.indexing.commits import RECOVERED, Commit, SegmentInfo, write_commit
from striver.indexing.embedding_arrays import Embedded, embedded_in
from striver.indexing.inversion import take_long, warm_up
from striver.indexing.schema import Entry, Revision
from striver.indexing.segment import Segment, stamps_by_source

MAX_DOCUMENT_CHARACTERS = 20_000_000
_WARM_UP_COST = 200_000


class IndexWriter:
    """Adds and removes documents. `LocalIndex.writer` makes one, and commits it.

    A `quick` one leaves all but the smallest merges to the background.
    """

    def __init__(self, collection: Collection, commit: Commit, quick: bool = False) -> None:
        self._policy = merge_policy.for_quick_write if quick else merge_policy.for_bulk
        self.fields = FieldRegistry()
        self._collection = collection
        self._commit = commit
        self._segments: list[tuple[SegmentInfo, Segment]] = []
        self._committed: list[Segment] = []
        """The segments as they were opened, without this writer's deletions."""
        self._waiting: dict[str, Entry] = {}
        self._prepared: dict[str, Prepared] = {}
        self._embeddings: dict[str, Embedded] = {}
        """By id: a waiting document that is only being moved keeps its embedding."""
        self._cost = 0
        self._is_warm = False
        self._changed = commit.token == RECOVERED

    def open(self) -> None:
        """Start from the committed documents."""
        for info in self._commit.segments:
            self._collection.require_intact(info)
            self._committed.append(segment := self._collection.segment(info))
            self._segments.append((info, Segment(segment.arrays, info.deleted)))

    def salvage(self, revise: Revision | None = None) -> None:
        """Start from nothing, and add again every document that can still be read."""
        self._changed = True
        for info in self._commit.segments:
            for entry in self._collection.salvage(info):
                self.add(*(revise(entry, self.fields) if revise else entry))

    def add(self, document: Document, source: str = "", stamp: str = "") -> None:
        """Add a document, in place of any with its id. `stamps` gives back `stamp`."""
        entry = Entry(document, source, stamp)
        cost = _cost(entry)
        if self._cost + cost > merge_policy.SEGMENT_COST:
            self._flush()
        if self._cost > _WARM_UP_COST and not self._is_warm:
            self._is_warm = True
            in_background(lambda: warm_up(self._collection.analyzer))
        self._waiting[document.id] = entry
        self._prepared[document.id] = self._collection.prepare(document)
        self._embeddings.pop(document.id, None)
        self._cost += cost

    def remove(self, document_id: str) -> None:
        """Remove a document, if there is one."""
        self._waiting.pop(document_id, None)
        self._delete([document_id])

    def stamps(self, source: str) -> dict[str, str]:
        """The stamp of each document that was added from a source, by id."""
        name = orjson.dumps(source)  # Searching the stamps is far quicker than parsing them.
        likely = (it for _, it in self._segments if name in it.arrays["stamp_bytes"].tobytes())
        stamps = stamps_by_source(likely).get(source, {})
        for id_, entry in self._waiting.items():
            stamps.pop(id_, None)
            if entry.source == source:
                stamps[id_] = entry.stamp
        return stamps

    def sources(self) -> set[str]:
        """The sources that had documents when the writer was opened."""
        return set(stamps_by_source(self._committed))

    def sources_of(self, ids: Iterable[str]) -> dict[str, str]:
        """The source of each of these ids that was there when the writer was opened."""
        wanted = list(ids) if self._committed else []
        hashed, sources = hashes(wanted), {}
        for segment in self._committed:
            found = segment.find("id", wanted, hashed)
            notes = segment.strings("stamp", np.array(list(found.values()), np.intp))
            sources.update(
                {id_: orjson.loads(note)[0] for id_, note in zip(found, notes, strict=True)}
            )
        return sources

    def document(self, document_id: str) -> Document | None:
        """The document that has this id now."""
        if document_id in self._waiting:
            return self._waiting[document_id].document
        for _, segment in self._segments:
            for doc in segment.find("id", [document_id]).values():
                return segment.entries(np.array([doc]))[0].document
        return None

    def expunge_deletes(self, but: Container[str] = ()) -> None:
        """Rewrite each segment that still holds deleted or replaced documents, but these."""
        self._delete(list(self._waiting))
        for info, segment in list(self._segments):
            if not segment.live.all() and info.name not in but:
                self._rewrite(info, segment)

    def adopt(self, merged: SegmentInfo, draft: Collection, parts: Sequence[SegmentInfo]) -> None:
        """Put what `write_merged` made in place of its parts, less what has left them since."""
        current = {info.name: segment for info, segment in self._segments}
        masks = (
            current[it.name].live if it.name in current else np.zeros(it.documents, bool)
            for it in parts
        )
        live = np.concatenate(
            [np.delete(mask, list(it.deleted)) for it, mask in zip(parts, masks, strict=True)]
        )
        if not live.any():
            return
        self._collection.take(merged, draft)
        segment = self._collection.segment(merged)
        segment.live &= live
        names = {info.name for info in parts}
        self._segments = [pair for pair in self._segments if pair[0].name not in names]
        self._segments.append((merged, segment))
        self._changed = True

    def has_merges_due(self) -> bool:
        """Whether the background has work to do."""
        return bool(merge_policy.for_background([it for _, it in self._segments if it.live.any()]))

    def commit(self) -> None:
        """Publish the changes, if there are any."""
        self._delete(list(self._waiting))
        self._merge()
        self._flush()
        if not self._changed:
            return
        kept = [(info, segment) for info, segment in self._segments if segment.live.any()]
        infos = tuple(
            replace(info, deleted=tuple(np.flatnonzero(~segment.live).tolist()))
            for info, segment in kept
        )
        folder, language = self._collection.folder, self._collection.analyzer.language
        commit = Commit(self._commit.generation + 1, os.urandom(8).hex(), language, infos)
        # Only a collection's first graph is made here, so that no reader has to.
        self._collection.last_graph(commit, [segment for _, segment in kept])
        checksum = whoosh_files.write_contents(folder, commit)
        write_commit(folder, replace(commit, contents_checksum=checksum))

    def _delete(self, ids: list[str]) -> None:
        if not self._segments:
            return
        hashed = hashes(ids)
        for _, segment in self._segments:
            if found := segment.find("id", ids, hashed):
                segment.live[list(found.values())] = False
                self._changed = True

    def _merge(self) -> None:
        """Rewrite the segments that the policy names, and those of another language."""
        chosen = self._policy([segment for _, segment in self._segments], self._cost)
        other_language = self._commit.language != self._collection.analyzer.language
        for info, segment in list(self._segments):
            if segment in chosen or (other_language and info in self._commit.segments):
                self._rewrite(info, segment)

    def _rewrite(self, info: SegmentInfo, segment: Segment) -> None:
        """Drop a segment, and add its live documents again."""
        self._segments.remove((info, segment))
        self._changed = True
        for entry, embedded in _live_entries(self._collection, info, segment):
            self.add(*entry)
            if embedded:
                self._embeddings[entry.document.id] = embedded

    def _flush(self) -> None:
        if not self._waiting:
            return
        self._delete(list(self._waiting))
        entries = list(self._waiting.values())
        prepared = [self._prepared[it] for it in self._waiting]
        info = _write_segment(self._collection, entries, self._embeddings, prepared)
        self._segments.append((info, self._collection.segment(info)))
        self._waiting, self._embeddings, self._cost, self._changed = {}, {}, 0, True
        self._prepared = {}


def write_merged(
    collection: Collection, parts: Sequence[SegmentInfo], draft: Collection
) -> SegmentInfo:
    """Write the segments' live documents, in order, as one in `draft`. It needs no lock."""
    entries: list[Entry] = []
    known: dict[str, Embedded] = {}
    for info in parts:
        for entry, embedded in _live_entries(collection, info, collection.segment(info)):
            entries.append(entry)
            known |= {entry.document.id: embedded} if embedded else {}
    return _write_segment(draft, entries, known)


def _live_entries(
    collection: Collection, info: SegmentInfo, segment: Segment
) -> Iterator[tuple[Entry, Embedded | None]]:
    """As Whoosh has them."""
    if segment.live.any():
        entries, embeddings = collection.stored(info), collection.embeddings(info, thorough=True)
        for doc in segment.live.nonzero()[0].tolist():
            yield entries[doc], embedded_in(embeddings, doc) if embeddings else None


def _write_segment(
    collection: Collection,
    entries: Sequence[Entry],
    embeddings: dict[str, Embedded],
    prepared: Sequence[Prepared] = (),
) -> SegmentInfo:
    name, is_long = f"MAIN_{os.urandom(8).hex()}", take_long(entries)
    segment = collection.folder, name, entries
    with alongside(lambda: whoosh_files.write_documents(*segment), is_long) as written:
        arrays = collection.invert(entries, prepared)
        written()
    with alongside(lambda: whoosh_files.finish_segment(*segment, arrays), is_long) as finished:
        return collection.save(name, finished, arrays, collection.embed(entries, embeddings))


def _cost(entry: Entry) -> int:
    """What a document takes of a segment; refuses one that cannot be indexed."""
    document = entry.document
    if not document.id:
        raise StriverError("A document has an empty id. Give each document an id of its own.")
    characters = len(document.title) + len(document.text)
    if characters > MAX_DOCUMENT_CHARACTERS:
        raise StriverError(
            f"The document {document.id!r} has {characters:,} characters, and the limit is "
            f"{MAX_DOCUMENT_CHARACTERS:,}. Split it."
        )
    try:
        size = len(orjson.dumps((encode_document(document), entry.source, entry.stamp)))
    except orjson.JSONEncodeError as error:
        raise StriverError(
            f"The document {document.id!r} is not valid Unicode. Save its file, and name it, "
            "in UTF-8."
        ) from error
    # Scripts without spaces give two terms for each character.
    pairs = 0 if document.text.isascii() else max(size - characters, 0)
    return size + merge_policy.DOCUMENT_COST + pairs
