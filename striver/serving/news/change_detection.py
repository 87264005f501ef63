"""Finds the documents that are new or changed, by comparing the index with their fingerprints."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import orjson
from xxhash import xxh3_64, xxh3_64_intdigest

from striver.core.arrays import Array
from striver.core.documents import Document
from striver.indexing.reader import IndexReader
from striver.indexing.segment import Segment
from striver.ingest.formats.registry import READERS_VERSION
from striver.ingest.sources.locations import FILES
from striver.mining.streams.changes import AddedClauses, clause_hashes, template_clauses
from striver.store.arrivals import MOST_NEWS, Arrival, Arrivals, Fingerprint

_BATCH = 256
_FEW = 20
"""A collection, folder or site that starts with more documents than this is an import."""
_PAUSE_SECONDS = 60
"""Batches that are pushed with shorter pauses continue an import."""
_LEAST_REDESIGN = 50


@dataclass
class _Progress:
    segments: list[str] = field(default_factory=list)
    """Those whose documents all have fingerprints."""
    collections: list[str] = field(default_factory=list)
    sources: dict[str, int] = field(default_factory=dict)
    """The folders and sites, each with the version of the readers that last read it."""
    loading: dict[str, float] = field(default_factory=dict)
    """The collection that an import was last pushed to, and when."""
    swept: str = ""
    """The version of the index at which the fingerprints of deleted documents were removed."""


@dataclass(slots=True)
class _Difference:
    doc: int
    name: str
    source: str
    date: str
    gain: AddedClauses | None
    """None for a new document."""
    has_moved: bool = False

    @property
    def collection(self) -> str:
        return self.name.partition(":")[0]


class NewsRecorder:
    """One comparison. The news is stored first, so a run that is killed can be repeated."""

    def __init__(self, arrivals: Arrivals, reader: IndexReader) -> None:
        self._arrivals, self._reader = arrivals, reader
        self._note = arrivals.progress()
        try:
            self._progress = _Progress(**orjson.loads(self._note or b"{}"))
        except (orjson.JSONDecodeError, TypeError):
            self._progress = _Progress()  # All is compared again, and nothing counts as new.

    def compare_all(self, thorough: bool) -> str | None:
        """If `thorough`, nothing is left of deleted documents."""
        reader, progress = self._reader, self._progress
        segments = list(map(_segment_name, reader.collections, reader.segments))
        unseen = [
            base + segment.live.nonzero()[0]
            for segment, base, name in zip(reader.segments, reader.bases, segments, strict=False)
            if name not in progress.segments
        ]
        docs = np.concatenate([np.empty(0, np.intp), *unseen])
        # A thorough run follows a merge, which reads no document again.
        sentence = self._compare(docs, were_read=not thorough)
        progress.segments = segments
        if not reader.problems:  # Or else a damaged collection would pass for a removed one.
            progress.collections = sorted(set(reader.collections))
            if gone := self._absent([each.name for each in self._arrivals.stream()]):
                self._arrivals.revise((), gone)
            if thorough and progress.swept != reader.version:
                self._sweep()
        self._save()
        return sentence

    def compare_pushed(self, collection: str, ids: Sequence[str]) -> str | None:
        """Just these documents, in this order."""
        if self._note is None:
            return "What's new has not started, as the site is large. Run `striver news clear`."
        names = list(dict.fromkeys(f"{collection}:{id_}" for id_ in ids))
        found = self._reader.named(names)
        numbers = dict(zip(self._reader.names(found), found.tolist(), strict=True))
        docs = np.array([numbers[name] for name in names if name in numbers], np.intp)
        sentence = self._compare(docs, pushed_to=collection)
        self._save()
        return sentence

    def _compare(self, docs: Array, were_read: bool = False, pushed_to: str = "") -> str | None:
        progress, sources, now = self._progress, set[str](), time.time()
        differences = sorted(self._differences(docs, sources), key=lambda each: each.date)
        new = [each for each in differences if each.gain is None]
        is_loading = now - progress.loading.get(pushed_to, 0) < _PAUSE_SECONDS
        fresh = [] if is_loading and len(new) > _FEW else self._fresh(new)
        if pushed_to and len(new) > _FEW and not fresh:
            progress.loading = {pushed_to: now}
        names = {each.name for each in fresh}
        imported = [each for each in new if each.name not in names]
        changes = self._changes([each for each in differences if each.gain])
        latest = [Arrival(each.name) for each in imported[-MOST_NEWS:]]
        latest += [Arrival(name, now, added=added) for name, added in changes[-MOST_NEWS:]]
        latest += [Arrival(each.name, now, is_new=True) for each in fresh]
        if latest:
            self._arrivals.revise(latest)
        self._arrivals.set_fingerprints(
            Fingerprint(name, _digest(document), clause_hashes(document.text))
            for _, names, documents in self._batches(np.array([it.doc for it in differences], int))
            for name, document in zip(names, documents, strict=True)
        )
        progress.collections = sorted({*progress.collections, *(it.collection for it in new)})
        for source in sources - {""}:
            if were_read or source not in progress.sources:
                progress.sources[source] = READERS_VERSION
        parts = [f"{len(fresh):,} new and {len(changes):,} changed"] if fresh or changes else []
        parts += [f"{len(imported):,} imported or moved, which is no news"] if imported else []
        return f"What's new: {'; '.join(parts)}." if parts else None

    def _differences(self, docs: Array, sources: set[str]) -> Iterator[_Difference]:
        """Adds to `sources` those of all the documents."""
        for batch, names, documents in self._batches(docs):
            known, digests = self._arrivals.fingerprints(names), list(map(_digest, documents))
            moved: set[int] = set()
            earlier: dict[int, Fingerprint] = {}
            unknown = [at for at, name in enumerate(names) if name not in known]
            if unknown and self._progress.collections:
                moved = self._moved({digests[at] for at in unknown})
                earlier = self._earlier_versions(batch[unknown])
            rows = batch.tolist(), names, self._sources(batch, names), documents, digests
            for doc, name, source, document, digest in zip(*rows, strict=True):
                sources.add(source)
                if name not in known or known[name].digest != digest:
                    old = known.get(name) or earlier.get(doc)
                    gain = AddedClauses.since(old.clauses, document.text) if old else None
                    yield _Difference(doc, name, source, document.date or "", gain, digest in moved)

    def _moved(self, digests: set[int]) -> set[int]:
        """Those of these texts that a document had which is gone."""
        twins = self._arrivals.with_digests(digests)
        gone = self._absent([each.name for each in twins])
        return {each.digest for each in twins if each.name in gone}

    def _earlier_versions(self, docs: Array) -> dict[int, Fingerprint]:
        """For each that has one: its latest known version or copy that everyone may see."""
        reader = self._reader
        groups = {
            doc: reader.names(group[self._is_public[group]])
            for doc, group in zip(docs.tolist(), reader.versions.of(docs), strict=True)
            if len(group)
        }
        known = self._arrivals.fingerprints({it for names in groups.values() for it in names})
        return {
            doc: known[it] for doc, names in groups.items() for it in names[::-1] if it in known
        }

    def _fresh(self, new: list[_Difference]) -> list[_Difference]:
        """Those that are news, as they have neither moved nor come with an import."""
        progress = self._progress
        if not progress.collections:
            return []
        counts = Counter((each.collection, each.source) for each in new)

        def is_import(collection: str, source: str) -> bool:
            count = counts[collection, source]
            if collection not in progress.collections or source not in ("", *progress.sources):
                return count > _FEW
            return bool(source) and self._is_most(count, collection)

        imports = {each for each in counts if is_import(*each)}
        fresh = [it for it in new if not it.has_moved and (it.collection, it.source) not in imports]
        return fresh if len(fresh) < MOST_NEWS else []

    def _changes(self, edited: list[_Difference]) -> list[tuple[str, bytes]]:
        """The names of those whose change is news, each with what it gained."""
        if not edited:
            return []
        names = {each.name for each in edited}
        earlier = [each.added for each in self._arrivals.stream() if each.name not in names]
        template = template_clauses((each.gain for each in edited if each.gain), earlier)
        by_collection = defaultdict(list)
        for each in edited:
            is_upgrade = self._progress.sources.get(each.source, READERS_VERSION) != READERS_VERSION
            if each.gain and not is_upgrade and (added := each.gain.news(template)):
                by_collection[each.collection].append((each.name, added))
        return [
            change
            for collection, changes in by_collection.items()
            if not self._is_most(len(changes), collection)
            for change in changes
        ]

    def _is_most(self, count: int, collection: str) -> bool:
        """Whether so many documents of a collection make a redesign, rather than news."""
        segments = zip(self._reader.collections, self._reader.segments, strict=True)
        size = sum(int(segment.live.sum()) for name, segment in segments if name == collection)
        return count > max(_LEAST_REDESIGN, size / 2)

    @cached_property
    def _is_public(self) -> Array:
        return self._reader.visible_to(())

    def _sources(self, docs: Array, names: list[str]) -> list[str]:
        """Each document's site or folder; empty for a record or a lone file."""
        sources = [""] * len(docs)
        for index, places, own in self._reader.by_segment(docs):
            stamps = self._reader.segments[index].strings("stamp", own)
            for place, (source, _) in zip(places.tolist(), map(orjson.loads, stamps), strict=True):
                if source == FILES and "/" in names[place]:
                    sources[place] = names[place].partition("/")[0]
                elif source.startswith("site:"):
                    sources[place] = f"{self._reader.collections[index]}:{source}"
        return sources

    def _sweep(self) -> None:
        reader, progress, sources = self._reader, self._progress, set[str]()
        for names in self._arrivals.fingerprinted():
            found = reader.names(docs := reader.named(names))
            self._arrivals.remove_fingerprints(set(names).difference(found))
            sources.update(self._sources(docs, found))
        progress.sources = {it: at for it, at in progress.sources.items() if it in sources}
        progress.swept = reader.version

    def _batches(self, docs: Array) -> Iterator[tuple[Array, list[str], list[Document]]]:
        for start in range(0, len(docs), _BATCH):
            batch = docs[start : start + _BATCH]
            yield batch, self._reader.names(batch), self._reader.texts(batch)

    def _absent(self, names: list[str]) -> set[str]:
        return set(names).difference(self._reader.names(self._reader.named(names)) if names else ())

    def _save(self) -> None:
        if (note := orjson.dumps(self._progress)) != self._note:
            self._arrivals.set_progress(note)


def _digest(document: Document) -> int:
    return xxh3_64_intdigest(f"{document.title}\n{document.text}".encode()) >> 1


def _segment_name(collection: str, segment: Segment) -> str:
    digest = xxh3_64(segment.utf8)
    for name in ("id_bytes", "stamp_bytes"):
        digest.update(segment.arrays[name].data)
    return f"{collection}:{digest.hexdigest()}"
