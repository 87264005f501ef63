"""A JSON Lines or CSV file as a source: it adds and replaces by id."""

from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from itertools import islice

import orjson

from striver.core.decoding import STDIN
from striver.core.documents import Document, encode_document
from striver.core.errors import StriverError
from striver.core.keys import safe_url
from striver.ingest.access import Access
from striver.ingest.options import SourceSettings
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.file_ids import readable
from striver.ingest.sources.locations import PUSHED, is_stream, name_in_index, root_of
from striver.ingest.sources.table_reading import read_table
from striver.ingest.sources.unrecorded import doubtful_records, refuse_doubtful
from striver.ingest.sync import Extent, SourceRules, Sync, digest_of

_SAMPLE = 200
_HASH = blake2b(digest_size=12)  # A copy is quicker to make than a new one.


class RecordSource:
    """Only `prune` removes the records that it has lost."""

    def __init__(self, run: SourceRun):
        self.name, self._run = name_in_index(run.source), run
        self._rules = run.rules_at(root_of(run.source))

    def held(self, sync: Sync) -> dict[str, SourceRules]:
        source = self._run.source
        # What came through a pipe before has nothing to do with this, unless the pipe has a name.
        is_new = is_stream(source.location) and not source.indexed_as
        return {} if is_new else dict.fromkeys(sync.stamps, self._rules)

    def scan(self, sync: Sync) -> Iterator[Extent]:
        path, options, note = self._run.location, self._run.source, sync.summary.notes.append
        if self._run.unrecorded and not options.fields and not self._run.part:
            refuse_doubtful(path, doubtful_records(path, options, sync))
        # What standard input gives is added to earlier batches, so it cannot change their types.
        origin = "" if self.name == PUSHED else readable(options.location)
        publisher = sync.publisher(options, origin)
        documents = read_table(path, options, publisher, sync.summary.skipped.append)
        put_records(sync, path, documents, self._rules.access)
        if self.name == PUSHED and not options.prune:
            return  # A batch says nothing of the documents that it lacks, and may be empty.
        if not sync.found:
            raise StriverError(
                f"{path}: no documents, so nothing was changed. Check the export. If they are all"
                f" withdrawn, run `striver source remove {'-' if path == STDIN else path}`."
            )
        if options.prune:
            yield Extent(path, sync.stamps, len(sync.found))
        elif lost := len(sync.stamps.keys() - sync.found):
            note(
                f"{path} no longer has {lost:,} of its documents. They stay; --prune removes them."
            )


def put_records(
    sync: Sync,
    name: str,
    documents: Iterable[Document],
    access: Access = None,
    stamped: bool = True,
) -> None:
    """Put each document, and note what was doubtful about the records called `name`."""
    repeated, unlinked, note = [], [], sync.summary.notes.append
    for document in documents:
        if document.id in sync.found:
            repeated.append(document.id)
        if document.url and safe_url(document.url) is None:
            unlinked.append(document.url)
        sync.put(document, _stamp(document) if stamped else "", access)
    if repeated:
        note(
            f"{name}: {len(repeated):,} of the records repeat an id, such as {repeated[0]!r}."
            " The last of each was kept."
        )
    if unlinked:
        note(
            f"{name}: {len(unlinked):,} of the urls cannot be linked to, such as"
            f" {unlinked[0][:100]!r}. Start them with https:// or /."
        )


def has_same_records(path: str, source: SourceSettings, stamps: Mapping[str, str]) -> bool:
    """Whether half of the file's first records, read as that source's, are in it unchanged."""
    documents = islice(read_table(path, source), _SAMPLE)
    try:
        same = [stamps.get(it.id, "").startswith(_stamp(it)) for it in documents]
    except StriverError:
        return False
    return any(same) and 2 * sum(same) >= len(same)


def _stamp(document: Document) -> str:
    """It starts with the stamp that the record has without its further fields."""
    record = encode_document(document)
    fields = record.pop("fields", None)
    (hashed := _HASH.copy()).update(orjson.dumps(record))
    return hashed.hexdigest() + (digest_of(orjson.dumps(fields)) if fields else "")
