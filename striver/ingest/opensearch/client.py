"""The requests that keep documents in an OpenSearch index of Striver's own."""

import asyncio
import hashlib
import time
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from striver.core.documents import decode_document
from striver.core.field_registry import Kinds
from striver.engines.background import Background
from striver.engines.connection import Connection
from striver.engines.opensearch import search_gap
from striver.engines.opensearch_fields import RESTRICTED, none_of
from striver.engines.options import OpenSearchOptions
from striver.engines.replies import EngineError, lookup, rows_at
from striver.ingest.opensearch.mapping import (
    FORMAT,
    SELECTION_MAPPING,
    index_definition,
    selection_part,
)

_BATCH_BYTES = 4 * 2**20
_BATCH_DOCUMENTS = 2000
_PAGE = 5000
_MAX_ID_BYTES = 512
_MAX_RESPONSE_BYTES = 256 * 2**20
_REQUEST_SECONDS = 120
_PAUSES = (0.0, 0.5, 2.0, 8.0, 30.0)
_BUSY = 429
_CHANGED_MEANWHILE = 409
_FLOOD_STAGE_BLOCK = "TOO_MANY_REQUESTS/12/"
_RESUME = "Some changes may be in place. Index again to finish."


class OpenSearchIndex:
    """Its methods block, and raise EngineError."""

    def __init__(self, options: OpenSearchOptions) -> None:
        self._url = options.url
        self._meta: dict[str, Any] = {}
        advice = {400: "See the engine's own log.", 413: "Raise `http.max_content_length` there."}
        self.connection = Connection(options, advice)
        self._background = Background([self.connection.close])

    def prepare(self, language: str) -> None:
        """Make the index, or see that the one there is Striver's own, and bring it up to date."""
        try:
            metas = self._metas()
        except EngineError as error:
            if error.status != 404:
                raise
            self._create(language)
            metas = self._metas()
        for meta in metas:
            if "striver_format" not in meta:
                problem = "Striver did not make this index, and leaves it alone"
                raise EngineError(problem, "End `url` with the name of a new one.")
            if meta["striver_format"] > FORMAT:
                raise EngineError("a newer Striver made this index", "Upgrade Striver.")
        self._meta = metas[0] if metas else {}
        if any(meta["striver_format"] < FORMAT or meta.get("upgrading") for meta in metas):
            self._upgrade()

    def kinds(self) -> Kinds | None:
        """The types of its fields; None if it was made when other fields stayed out."""
        if "kinds" not in self._meta:
            return None
        return {name: (kind, by) for name, (kind, by) in orjson.loads(self._meta["kinds"]).items()}

    def keep_kinds(self, kinds: Kinds | None) -> None:
        """Note the types that this run has given, for later runs on any node."""
        if kinds is not None and kinds != (before := self.kinds() or {}):
            self._meta = self._metas()[0]  # Another node may have added some.
            changed = {name: each for name, each in kinds.items() if before.get(name) != each}
            self._set_meta(kinds=orjson.dumps((self.kinds() or {}) | changed).decode())

    def stamps(self, source: str) -> dict[str, str]:
        """The stamp of each document that came from this source, by id."""
        request = {
            "query": {"term": {"source": source}},
            "_source": ["id", "stamp"],
            "sort": ["id"],
        }
        return {fields["id"]: fields["stamp"] for fields in self._fields_of(request)}

    def sources(self) -> set[str]:
        """The sources that have documents."""
        request = {"collapse": {"field": "source"}, "_source": ["source"], "sort": ["source"]}
        return {fields["source"] for fields in self._fields_of(request)}

    def stored(self, ids: list[str], only: str = "") -> Iterator[dict[str, Any]]:
        """The fields of each document that has one of these ids."""
        path = f"/_mget?_source_includes={only}" if only else "/_mget"
        for start in range(0, len(ids), _PAGE):
            request = orjson.dumps({"ids": list(map(_engine_id, ids[start : start + _PAGE]))})
            for found in self._call("POST", path, request)["docs"]:
                if error := found.get("error"):
                    raise EngineError("cannot read a document", "Mend the cluster.", str(error))
                if "_source" in found:
                    yield found["_source"]

    def apply(self, changes: Iterable[tuple[str, bytes | None]]) -> None:
        """Set each id to a line of JSON, or remove it; then make the changes searchable."""
        self._bulk(
            (id, {"index" if line else "delete": {"_id": _engine_id(id)}}, line or b"")
            for id, line in changes
        )

    def close(self) -> None:
        self._background.close()

    def _metas(self) -> list[dict[str, Any]]:
        """What is noted in the mapping of each index behind the address."""
        indexes = self._call("GET", "/_mapping").values()
        return [lookup(index, "mappings._meta") or {} for index in indexes]

    def _set_meta(self, mapping: dict[str, Any] | None = None, **changes: object) -> None:
        self._meta |= changes
        self._call("PUT", "/_mapping", orjson.dumps({"_meta": self._meta} | (mapping or {})))

    def _create(self, language: str) -> None:
        try:
            self._call("PUT", "", orjson.dumps(index_definition(language)))
        except EngineError as error:
            if "already exists" not in error.said:  # Another node may have been quicker.
                raise

    def _upgrade(self) -> None:
        """Give each document its `striver` part. If this is interrupted, the next run goes on."""
        self._set_meta({"properties": SELECTION_MAPPING}, striver_format=FORMAT, upgrading=True)
        request = {
            "query": none_of([{"exists": {"field": RESTRICTED}}]),
            "_source": ["id", "title", "categories", "date", "fields", "access"],
            "sort": ["id"],
            "seq_no_primary_term": True,
        }
        self._bulk(map(_upgrade_of, self._scan(request)))
        self._set_meta(upgrading=False)

    def _bulk(self, actions: Iterable[tuple[str, dict[str, Any], bytes]]) -> None:
        batch: dict[str, bytes] = {}
        size = 0
        for id, action, line in actions:
            batch[id] = orjson.dumps(action) + b"\n" + line
            size += len(batch[id])
            if size >= _BATCH_BYTES or len(batch) >= _BATCH_DOCUMENTS:
                self._send(batch)
                batch, size = {}, 0
        if batch:
            self._send(batch)
        self._call("POST", "/_refresh")

    def _fields_of(self, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
        return (hit["_source"] for hit in self._scan(request))

    def _scan(self, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Every hit of a sorted search."""
        self._call("POST", "/_refresh")
        while True:
            body = self._call("POST", "/_search", orjson.dumps(request | {"size": _PAGE}))
            if gap := search_gap(body):
                raise EngineError("partial results", "Mend the cluster and index again.", gap)
            hits = rows_at(body, "hits.hits")
            yield from hits
            if len(hits) < _PAGE:
                return
            request["search_after"] = hits[-1]["sort"]

    def _send(self, batch: dict[str, bytes]) -> None:
        for pause in _PAUSES:
            time.sleep(pause)
            try:
                body = self._call("POST", "/_bulk", b"".join(batch.values()))
            except EngineError as error:
                if error.status == _BUSY:
                    continue
                raise
            # A bulk request succeeds as a whole even if each of its items fails.
            items = zip(batch, rows_at(body, "items"), strict=True)
            batch = {id: batch[id] for id, item in items if _was_put_off(id, *item.values())}
            if not batch:
                return
        raise EngineError("too busy to take documents", _RESUME)

    def _call(self, method: str, path: str, content: bytes | None = None) -> Any:
        request = self.connection.json(
            method,
            self._url + path,
            content=content,
            media_type="application/x-ndjson" if path == "/_bulk" else "application/json",
            max_bytes=_MAX_RESPONSE_BYTES,
        )
        try:
            return self._background.start(asyncio.wait_for(request, _REQUEST_SECONDS)).result()
        except EngineError as error:
            _refuse_full_disk(error.said)
            raise
        except TimeoutError:
            raise EngineError("timed out", _RESUME) from None


def _upgrade_of(hit: dict[str, Any]) -> tuple[str, dict[str, Any], bytes]:
    """It holds only for the version that was read: another node may have written a newer one."""
    document = decode_document({"title": "", "text": ""} | hit["_source"])
    version = {"if_seq_no": hit["_seq_no"], "if_primary_term": hit["_primary_term"]}
    line = orjson.dumps({"doc": selection_part(document)}, option=orjson.OPT_APPEND_NEWLINE)
    return document.id, {"update": {"_id": hit["_id"]} | version}, line


def _was_put_off(id: str, outcome: dict[str, Any]) -> bool:
    if "error" not in outcome or outcome["status"] == _CHANGED_MEANWHILE:
        return False
    _refuse_full_disk(reason := str(lookup(outcome, "error.reason")))
    if outcome["status"] != _BUSY:
        raise EngineError(f"document {id!r} was refused", _RESUME, reason)
    return True


def _refuse_full_disk(reason: str) -> None:
    """The block on a full disk comes with the status of a busy server, but waiting is no help."""
    if _FLOOD_STAGE_BLOCK in reason:
        advice = f"Free some space there; OpenSearch then lifts its block. {_RESUME}"
        raise EngineError("the cluster's disk is full", advice, reason)


def _engine_id(id: str) -> str:
    """Ids that are URLs can be longer than OpenSearch allows."""
    return id if len(id.encode()) <= _MAX_ID_BYTES else hashlib.sha256(id.encode()).hexdigest()
