"""The index as searches read it: with the values of the published extracted fields."""

import threading
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from striver.core.arrays import Array
from striver.core.errors import StoreUnavailable
from striver.core.fields import FieldKind
from striver.indexing.added_columns import AddedColumn, with_columns
from striver.indexing.reader import IndexReader
from striver.indexing.segment import Segment
from striver.serving.extraction.source_texts import segment_digests, segment_identities
from striver.settings import Settings
from striver.store.breaker import Breaker
from striver.store.extractions import ExtractionStore, FieldTables
from striver.store.store import Store


class _SegmentColumns(NamedTuple):
    text: Array
    """The segment's own. While it is held here, no other array can have its `id`."""
    identities: Array
    columns: list[AddedColumn]


class _FieldValues:
    """One field's values. A change costs only its own rows, and the segments that they touch."""

    def __init__(self, field: str, run: int) -> None:
        self.run = run
        self._field = field
        self._batch: int | None = None
        self._rows: dict[int, tuple[int, FieldKind, list[Any]]] = {}
        self._segments: dict[int, _SegmentColumns] = {}

    def catch_up(self, tables: FieldTables) -> bool:
        """Returns whether anything has changed."""
        self._batch, rows = tables.values_since(self._batch)
        for document, digest, kind, values in rows:
            if values:
                self._rows[document] = digest, kind, values
            else:
                self._rows.pop(document, None)
        if rows:
            changed = np.array([row[0] for row in rows], np.int64)
            kept = self._segments.items()
            self._segments = {
                at: it for at, it in kept if not np.isin(it.identities, changed).any()
            }
        return bool(rows)

    def columns(self, segments: list[tuple[str, Segment]]) -> dict[Segment, list[AddedColumn]]:
        kept, self._segments, found = self._segments, {}, {}
        for collection, segment in segments:
            own = kept.get(id(segment.arrays["utf8"])) or self._made(collection, segment)
            self._segments[id(own.text)], found[segment] = own, own.columns
        return found

    def _made(self, collection: str, segment: Segment) -> _SegmentColumns:
        identities = segment_identities(collection, segment)
        rows = list(map(self._rows.get, identities.tolist()))
        for column in segment.columns.get(self._field, ()):  # A document's own value stands.
            for doc in column.holders(range(len(column))).tolist():
                rows[doc] = None
        held = {doc: row for doc, row in enumerate(rows) if row}
        digests = segment_digests(segment, np.array(list(held), np.intp)).tolist()
        by_kind = defaultdict[FieldKind, tuple[list[int], list[Any]]](lambda: ([], []))
        for (doc, (digest, kind, values)), present in zip(held.items(), digests, strict=True):
            if digest == present:
                by_kind[kind][0].extend([doc] * len(values))
                by_kind[kind][1].extend(values)
        columns = [AddedColumn(kind, *own, segment.size) for kind, own in by_kind.items()]
        return _SegmentColumns(segment.arrays["utf8"], identities, columns)


class ExtractionViews:
    """Keeps the view until the index or a value changes. Without the store, the last hold."""

    def __init__(self, settings: Settings, store: Store, breaker: Breaker) -> None:
        withheld = [name for name, each in settings.fields.items() if not each.published]
        self._fields = {name: it for name, it in settings.extract.items() if name not in withheld}
        self._store, self._breaker = ExtractionStore(store.database), breaker
        self._values: dict[str, _FieldValues] = {}
        self._known: tuple[IndexReader, int, IndexReader] | None = None
        """An index, a revision of the store, and their view."""
        self._lock = threading.Lock()

    def over(self, indexed: IndexReader, revision: int) -> IndexReader:
        if (known := self._known) and known[0] is indexed and known[1] == revision:
            return known[2]
        with self._lock:
            before, read, view = self._known or (None, None, None)
            if read != revision:
                with suppress(StoreUnavailable), self._breaker:
                    # A catching up that fails halfway may have changed values too.
                    earlier, view = view, None
                    if not self._catch_up():
                        view = earlier
                    read = revision
            if before is not indexed or view is None:
                view = self._view(indexed)
            self._known = indexed, -1 if read is None else read, view
            return view

    def _catch_up(self) -> bool:
        published = self._store.fields(published=True)
        values, has_changed = {}, False
        for field in filter(published.__contains__, self._fields):
            with self._store.read(field) as tables:
                run, known = tables.state().run, self._values.get(field)
                values[field] = known if known and known.run == run else _FieldValues(field, run)
                has_changed |= values[field].catch_up(tables)
        has_changed |= values != self._values
        self._values = values
        return has_changed

    def _view(self, indexed: IndexReader) -> IndexReader:
        if not self._values:
            return indexed
        added: dict[Segment, dict[str, list[AddedColumn]]] = {it: {} for it in indexed.segments}
        segments = list(zip(indexed.collections, indexed.segments, strict=True))
        for field, values in self._values.items():
            covered = [it for it in segments if self._fields[field].covers(it[0])]
            for segment, columns in values.columns(covered).items():
                added[segment][field] = columns
        return with_columns(indexed, list(added.values()), list(self._values))
