"""Writing documents to OpenSearch as to a local collection."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import IO, NamedTuple

import orjson

from striver.core.documents import Document, decode_document, encode_document
from striver.core.errors import StriverError
from striver.core.field_registry import FieldRegistry
from striver.core.field_settings import FieldSettings
from striver.engines.options import EngineOptions, OpenSearchOptions
from striver.engines.replies import EngineError
from striver.ingest.opensearch.client import OpenSearchIndex
from striver.ingest.opensearch.mapping import selection_part


class _Addition(NamedTuple):
    offset: int
    source: str
    stamp: str


class OpenSearchWriter:
    """Holds changes in a file until `commit`, so that a run which meets bad input sends none."""

    def __init__(self, index: OpenSearchIndex, spool: IO[bytes], fields: FieldRegistry) -> None:
        self.fields = fields
        self._index = index
        self._spool = spool
        self._changes: dict[str, _Addition | None] = {}

    def add(self, document: Document, source: str = "", stamp: str = "") -> None:
        """Add the document, or replace the one with its id."""
        if not document.id:
            raise StriverError("A document needs an id.")
        notes = {"source": source, "stamp": stamp}
        fields = encode_document(document) | notes | selection_part(document)
        self._changes[document.id] = _Addition(self._spool.seek(0, os.SEEK_END), source, stamp)
        self._spool.write(orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE))

    def remove(self, id: str) -> None:
        """Remove the document, if it is there."""
        self._changes[id] = None

    def stamps(self, source: str) -> dict[str, str]:
        """The stamp of each document from this source, by id, this writer's changes included."""
        stamps = self._index.stamps(source)
        for id, change in self._changes.items():
            if change and change.source == source:
                stamps[id] = change.stamp
            else:
                stamps.pop(id, None)
        return stamps

    def document(self, id: str) -> Document | None:
        """The document as it was added, or None."""
        if id in self._changes:
            line = self._line(id)
            return decode_document(orjson.loads(line)) if line else None
        return next(map(decode_document, self._index.stored([id])), None)

    def sources(self) -> set[str]:
        """The sources that had documents when the writer was opened."""
        return self._index.sources()

    def sources_of(self, ids: Iterable[str]) -> dict[str, str]:
        """The source of each of these ids that was there when the writer was opened."""
        return {it["id"]: it["source"] for it in self._index.stored(list(ids), only="id,source")}

    def commit(self) -> None:
        self._index.keep_kinds(self.fields.kinds)
        self._index.apply((id, self._line(id)) for id in self._changes)

    def _line(self, id: str) -> bytes | None:
        if change := self._changes[id]:
            self._spool.seek(change.offset)
            return self._spool.readline()
        return None


@contextmanager
def open_writer(
    engines: Mapping[str, EngineOptions],
    name: str,
    language: str = "english",
    declared: Mapping[str, FieldSettings] | None = None,
) -> Iterator[OpenSearchWriter]:
    """Change the index of the engine `name`, making it if need be.

    An exception in the block changes no document. If the cluster fails while the changes are
    sent, some are in place; each carries its stamp, so the next run sends the rest.
    """
    options = engines.get(name)
    if not isinstance(options, OpenSearchOptions):
        raise StriverError(
            f'striver.toml needs [engines.{name}] with kind = "opensearch" and the url of an index.'
        )
    if not options.names_no_fields:
        raise StriverError(
            f"Striver names the fields it writes: remove engines.{name}.fields, and any "
            "`typed_fields` or `access_field` there."
        )
    with closing(OpenSearchIndex(options)) as index, tempfile.TemporaryFile() as spool:
        try:
            index.prepare(language)
            writer = OpenSearchWriter(index, spool, FieldRegistry(declared or {}, index.kinds()))
            yield writer
            writer.commit()
        except EngineError as error:
            raise StriverError(f"Engine {name}: {index.connection.explain(error)}") from None
