"""Writing documents to an OpenSearch index, in the shape that the default field mapping reads."""

import asyncio
import hashlib
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import orjson
from pydantic import TypeAdapter

from striver.backends.remote.background import Background
from striver.backends.remote.connection import Connection
from striver.backends.remote.opensearch import search_gap
from striver.backends.remote.opensearch_schema import FORMAT, index_definition
from striver.backends.remote.options import EngineOptions, Fields, OpenSearchOptions
from striver.backends.remote.reading import EngineError, lookup, rows_at
from striver.errors import StriverError
from striver.records import Document

_BATCH_BYTES = 4 * 2**20
_BATCH_DOCUMENTS = 2000
_PAGE = 5000
_MAX_ID_BYTES = 512
_MAX_RESPONSE_BYTES = 256 * 2**20
_REQUEST_SECONDS = 120
_PAUSES = (0.0, 0.5, 2.0, 8.0, 30.0)
_BUSY = 429


@contextmanager
def open_writer(
    engines: Mapping[str, EngineOptions], name: str, language: str = "english"
) -> Iterator["OpenSearchWriter"]:
    """Write to the index of the engine `name`, making it if need be.

    Changes go out in batches. A run that fails keeps those that were sent, and since each
    document carries its stamp, the next run goes on from there.
    """
    options = engines.get(name)
    if not isinstance(options, OpenSearchOptions):
        raise StriverError(
            f'striver.toml needs [engines.{name}] with kind = "opensearch" and the url of an index.'
        )
    if options.fields.model_dump() != Fields().model_dump():
        raise StriverError(
            f"Striver names the fields that it writes: remove engines.{name}.fields."
        )
    connection = Connection(options, {400: "", 413: "Raise `http.max_content_length` there."})
    background = Background([connection])
    try:
        writer = OpenSearchWriter(name, options.url, connection, background)
        writer.prepare(language)
        yield writer
        writer.publish()
    except EngineError as error:
        raise StriverError(f"Engine {name}: {connection.explain(error)}") from None
    finally:
        background.close()


class OpenSearchWriter:
    """Adds and removes documents as a local collection's writer does. See `open_writer`."""

    def __init__(self, name: str, url: str, connection: Connection, background: Background) -> None:
        self._name, self._url = name, url
        self._connection, self._background = connection, background
        self._batch: dict[str, bytes] = {}  # By id, so that a retry cannot reorder its changes.
        self._batch_bytes = 0
        self._documents = TypeAdapter(Document)

    def add(self, document: Document, source: str = "", stamp: str = "") -> None:
        """Add the document, or replace the one with its id."""
        if not document.id:
            raise StriverError("A document needs an id.")
        fields = self._documents.dump_python(document)
        self._queue("index", document.id, fields | {"source": source, "stamp": stamp})

    def remove(self, id: str) -> None:
        """Remove the document, if it is there."""
        self._queue("delete", id)

    def stamps(self, source: str) -> dict[str, str]:
        """The stamp of each document that came from this source, by id."""
        self.publish()
        request: dict[str, Any] = {
            "size": _PAGE,
            "query": {"term": {"source": source}},
            "_source": ["id", "stamp"],
            "sort": ["id"],
        }
        stamps: dict[str, str] = {}
        while True:
            body = self._call("POST", "/_search", orjson.dumps(request))
            if gap := search_gap(body):
                raise EngineError("partial results", "Mend the cluster and index again.", gap)
            hits = rows_at(body, "hits.hits")
            stamps |= {hit["_source"]["id"]: hit["_source"]["stamp"] for hit in hits}
            if len(hits) < _PAGE:
                return stamps
            request["search_after"] = hits[-1]["sort"]

    def document(self, id: str) -> Document | None:
        """The document as it was added, or None."""
        if id in self._batch:
            self._send_batch()
        (found,) = self._call("POST", "/_mget", orjson.dumps({"ids": [_engine_id(id)]}))["docs"]
        if "error" in found:
            raise EngineError("cannot read a document", "Mend the cluster.", str(found["error"]))
        if not found["found"]:
            return None
        return self._documents.validate_python(found["_source"])

    def prepare(self, language: str) -> None:
        """Make the index, or see that the one there is Striver's own."""
        try:
            indexes = self._call("GET", "/_mapping")
        except EngineError as error:
            if error.status != 404:
                raise
            self._call("PUT", "", orjson.dumps(index_definition(language)))
            return
        for index in indexes.values():
            version = lookup(index, "mappings._meta.striver_format")
            if version is None:
                raise StriverError(
                    f"Striver did not make the index at {self._url}, and leaves it alone. "
                    f"End engines.{self._name}.url with the name of a new index."
                )
            if version > FORMAT:
                raise StriverError(f"A newer Striver made the index at {self._url}. Upgrade.")

    def publish(self) -> None:
        """Make every change so far visible to searches."""
        self._send_batch()
        self._call("POST", "/_refresh")

    def _queue(self, action: str, id: str, *fields: dict[str, Any]) -> None:
        lines = ({action: {"_id": _engine_id(id)}}, *fields)
        self._batch[id] = b"".join(orjson.dumps(line) + b"\n" for line in lines)
        self._batch_bytes += len(self._batch[id])
        if self._batch_bytes >= _BATCH_BYTES or len(self._batch) >= _BATCH_DOCUMENTS:
            self._send_batch()

    def _send_batch(self) -> None:
        pauses = iter(_PAUSES)
        while self._batch:
            pause = next(pauses, None)
            if pause is None:
                raise EngineError("too busy to take documents", "Index again later.")
            time.sleep(pause)
            try:
                body = self._call("POST", "/_bulk", b"".join(self._batch.values()))
            except EngineError as error:
                if error.status != _BUSY:
                    raise
            else:
                self._drop_written(rows_at(body, "items"))
        self._batch_bytes = 0

    def _drop_written(self, items: list[dict[str, Any]]) -> None:
        """A bulk request succeeds as a whole even if each of its items fails."""
        for id, item in zip(list(self._batch), items, strict=True):
            (outcome,) = item.values()
            if "error" not in outcome:
                del self._batch[id]
            elif outcome["status"] != _BUSY:
                said = str(lookup(outcome, "error.reason"))
                raise EngineError(f"document {id!r} was refused", "Index again once mended.", said)

    def _call(self, method: str, path: str, content: bytes | None = None) -> Any:
        request = self._connection.json(
            method,
            self._url + path,
            content=content,
            media_type="application/x-ndjson" if path == "/_bulk" else "application/json",
            max_bytes=_MAX_RESPONSE_BYTES,
        )
        try:
            return self._background.start(asyncio.wait_for(request, _REQUEST_SECONDS)).result()
        except TimeoutError:
            raise EngineError("timed out", "See the engine's own log, and index again.") from None


def _engine_id(id: str) -> str:
    """Ids that are URLs can be longer than OpenSearch allows."""
    return id if len(id.encode()) <= _MAX_ID_BYTES else hashlib.sha256(id.encode()).hexdigest()
