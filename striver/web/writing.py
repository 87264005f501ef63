"""The API that adds, replaces and deletes documents."""

import gzip
import io
import zlib
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import orjson
from flask import Blueprint, Response, abort, request
from werkzeug.exceptions import ServiceUnavailable

from striver.core.decoding import decode, megabytes
from striver.core.errors import IdTaken, StriverError, WriteFailed
from striver.ingest.formats.rows import json_array_rows, json_rows
from striver.web.api import json_response
from striver.web.context import current_site, flag_argument
from striver.web.identity import require
from striver.web.parameters import (
    MAX_BATCH_RECORDS,
    DeleteParameters,
    PutParameters,
    WriteParameters,
)

if TYPE_CHECKING:
    from striver.serving.writes import Writes

MAX_BATCH_BYTES = 32_000_000
PATIENCE_SECONDS = 10.0
_RETRY_SECONDS = 5
_BODY = "The body"

blueprint = Blueprint("writing", __name__, url_prefix="/api")


@blueprint.put("/documents")
def put_documents() -> Response:
    writes = _writes(PutParameters)
    records = _records(_body())
    return json_response(writes.put(records, flag_argument("replace")))


@blueprint.delete("/documents/<any_text:id>", merge_slashes=False)
def delete_document(id: str) -> Response:
    return json_response({"deleted": _writes(WriteParameters).delete([id])})


@blueprint.delete("/documents")
def delete_documents() -> Response:
    writes = _writes(DeleteParameters)
    if not (ids := request.args.getlist("id")):
        raise StriverError("Name the documents, as in /api/documents?id=a&id=b.")
    return json_response({"deleted": writes.delete(ids)})


@blueprint.errorhandler(IdTaken)
def refused(error: IdTaken) -> Response:
    return json_response({"error": str(error)}, 409)


@blueprint.errorhandler(WriteFailed)
def failed(error: WriteFailed) -> Response:
    response = json_response({"error": str(error)}, ServiceUnavailable.code)
    response.headers["Retry-After"] = str(_RETRY_SECONDS)
    return response


def _writes(parameters: type[WriteParameters]) -> "Writes":
    """Nothing of the body is read until the caller is known to have the role."""
    require("write")
    known = parameters.names()
    if unknown := [name for name in request.args if name not in known]:
        raise StriverError(f"There is no parameter {unknown[0]!r}. Use {', '.join(known)}.")
    if twice := [it for it in known if it != "id" and len(request.args.getlist(it)) > 1]:
        raise StriverError(f"`{twice[0]}` is given twice. Give it once.")
    writes = current_site().writes(request.args.get("collection"), request.args.get("engine"))
    return replace(writes, patience=PATIENCE_SECONDS)


def _body() -> bytes:
    """Whatever its content type says, and unpacked."""
    if (request.content_encoding or "gzip").lower() not in ("gzip", "x-gzip", "identity"):
        abort(415, "Of content encodings, only gzip can be read.")
    length = request.content_length or 0
    _refuse_past_limit(length)
    request.max_content_length = enough = MAX_BATCH_BYTES + 1
    _refuse_past_limit(len(body := request.get_data(cache=False)))
    if len(body) < length:
        raise StriverError("The body was cut short. Send it again.")
    if body.startswith(b"\x1f\x8b"):
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(enough)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise StriverError("The gzip body is cut short or damaged. Send it again.") from error
        _refuse_past_limit(len(body))
    return body


def _refuse_past_limit(size: int) -> None:
    if size > MAX_BATCH_BYTES:
        abort(413, f"A batch may have {megabytes(MAX_BATCH_BYTES)}, once unpacked. Split it.")


def _records(body: bytes) -> list[object]:
    """A JSON list, one object, or JSON Lines."""
    text = decode(body, _BODY, "utf-8", "Send it as UTF-8.")
    try:
        value = orjson.loads(text)
        records = value if isinstance(value, list) else [value]
    except orjson.JSONDecodeError:
        read = json_array_rows if text.lstrip().startswith("[") else json_rows
        rows = islice(read(_BODY, io.StringIO(text)), MAX_BATCH_RECORDS + 1)
        if not (records := [record for _, record in rows]):
            raise StriverError("The body is empty. Send a JSON list of records.") from None
    if len(records) > MAX_BATCH_RECORDS:
        abort(413, f"A batch may have {MAX_BATCH_RECORDS:,} records. Split it.")
    return records
