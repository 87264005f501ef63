"""Documents that are in the index without a source in striver.toml, whose options are unknown.

A run that would add to them goes on only with evidence that it publishes nothing that was left out.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice
from urllib.parse import unquote

from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.ingest.access import under_source
from striver.ingest.formats.field_mapping import COLUMNS, FieldMapping
from striver.ingest.formats.rows import column_name
from striver.ingest.formats.tables import RECORD_SUFFIXES, read_records, suffix_of
from striver.ingest.options import SourceSettings
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.file_ids import FileStamp, is_within, readable
from striver.ingest.sources.table_reading import read_table
from striver.ingest.sync import Sync

_SAMPLE = 100


def refuse_doubtful(location: str, doubtful: Sequence[str]) -> None:
    """Stop if the run adds any of these."""
    if doubtful:
        raise StriverError(
            f"{location} was indexed with options that are not recorded, and this run would publish"
            f" what they may have left out ({len(doubtful):,}, such as {readable(doubtful[0])})."
            " Nothing was changed. Index it once with every --exclude, --field and --access that it"
            " needs, if any, and add --reset-options."
        )


def doubtful_files(
    run: SourceRun, files: Collection[FileStamp], before: Collection[FileStamp]
) -> list[str]:
    """The tables that lose a field mapping, and the added files that may have been left out."""
    old = {key: stamp for stamp in before for key in (stamp.identifier, stamp.path)}
    pairs = [(it, old.get(it.identifier) or old.get(it.path)) for it in files]
    unmapped = [it.path for it, was in pairs if was and _is_mapped(was) and not _is_mapped(it)]
    added = [it for it, was in pairs if not was]
    patterns, last_run = run.source.exclude, max(map(_changed_at, before), default=0)
    return unmapped + [
        it.path for it in added if _changed_at(it) <= last_run or _is_doubtful(it.path, patterns)
    ]


def doubtful_records(path: str, source: SourceSettings, sync: Sync) -> list[str]:
    """The first records, unless a field mapping cannot have made them read otherwise."""
    new = list(islice(read_table(path, source), _SAMPLE))
    known = [(it, old) for it in new if it.id in sync.stamps and (old := sync.sink.document(it.id))]
    if known and 2 * sum(it == _unruled(old) for it, old in known) >= len(known):
        return []
    olds = [old for id_ in islice(sync.stamps, _SAMPLE) if (old := sync.sink.document(id_))]
    records = islice(read_records(path, FieldMapping(), source.encoding)[1], _SAMPLE)
    columns = {column_name(name) for _, record in records for name in record}
    for field, names in COLUMNS.items():
        columns.discard(next((name for name in names if name in columns), ""))
        if any(getattr(it, field) for it in new) and not any(getattr(it, field) for it in olds):
            return [f"the {field} of each record"]
    is_ambiguous = columns or all(old.text == old.title for old in olds)
    return [f"the record {it.id!r}" for it in new] if is_ambiguous else []


def doubtful_pages(run: SourceRun, sync: Sync) -> list[str]:
    """The added pages that may have been left out."""
    return [
        url
        for url in sorted(sync.written.keys() - sync.stamps.keys())
        if any(is_within(unquote(url), root) for root in run.unrecorded)
        if _is_doubtful(unquote(url), run.source.exclude)
    ]


def _is_doubtful(path: str, patterns: Collection[str]) -> bool:
    """Without patterns, anything is: a new page cannot be told from one that was left out.

    With them, it is what they match at any depth and with `*` crossing folders, as in 0.1.0.
    """
    return not patterns or any(
        fnmatchcase(f"{path}/", f"*/{it.removeprefix('./').strip('/')}/*") for it in patterns
    )


def _unruled(document: Document) -> Document:
    return replace(under_source(document, None), fields=())


def _changed_at(stamp: FileStamp) -> int:
    return int(stamp.status.rpartition(":")[2] or 0)


def _is_mapped(stamp: FileStamp) -> bool:
    return suffix_of(stamp.path) in RECORD_SUFFIXES and "[(" in stamp.reading
