"""Documents that a program adds, replaces or deletes by id."""

from collections.abc import Iterable, Iterator, Sequence

import orjson

from striver.core.documents import Document
from striver.core.errors import IdTaken, NoSuchDocument, StriverError
from striver.ingest.pipeline import Pipeline
from striver.ingest.sources.folder import forget_reading
from striver.ingest.sources.locations import PUSHED
from striver.ingest.sync import DocumentSink, SyncSummary


def push(sink: DocumentSink, documents: Sequence[Document], replace: bool) -> SyncSummary:
    """Add the documents. Only with `replace` may they have the ids of another source's."""
    unrestricted = [it.id for it in documents if replace and it.access is None]
    for id_, owner in sink.sources_of(unrestricted).items():
        # The sender may not know of a list that the source has given all its documents.
        if owner != PUSHED and (old := sink.document(id_)) and old.access is not None:
            raise IdTaken(
                f"The record {id_!r} has no `access`, and would replace a restricted document, so"
                " nothing was changed. Give it the list or, to publish it, delete that one first."
            )
    return Pipeline(sink).push(documents, replace)


def delete(sink: DocumentSink, ids: Sequence[str], place: str) -> int:
    """Delete all of these documents, or none; returns how many. `place` names the sink."""
    owners = sink.sources_of(ids)
    if absent := [it for it in ids if it not in owners]:
        raise NoSuchDocument(
            f"The {place} has no document with the id {absent[0]!r}, so nothing was changed."
            " `striver search --json` shows ids."
        )
    forget_reading([it for it in ids if "#" in it], sink)
    for id_ in ids:
        sink.remove(id_)
    return len(owners)


def as_json(records: Iterable[object]) -> Iterator[object]:
    """Python's values, such as dates and tuples, as they would arrive over HTTP."""
    for number, record in enumerate(records, 1):
        try:
            yield orjson.loads(orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY))
        except orjson.JSONEncodeError as error:
            raise StriverError(
                f"record {number}: not JSON ({error}). Use dicts, lists, text, numbers and dates."
            ) from error
