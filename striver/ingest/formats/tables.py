"""Documents from JSON Lines, JSON arrays, CSV and TSV."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.ingest.fields.publisher import FieldPublisher
from striver.ingest.formats import rows
from striver.ingest.formats.dates import DateOrder
from striver.ingest.formats.field_mapping import COLUMNS, FieldMapping
from striver.ingest.records import RecordReader

RECORD_SUFFIXES = frozenset({".jsonl", ".ndjson", ".csv", ".tsv"})


def suffix_of(path: Path | str) -> str:
    """A file's suffix in lower case, looking past `.gz`."""
    stem, dot, suffix = str(path).rpartition("/")[2].lower().removesuffix(".gz").rpartition(".")
    return dot + suffix if stem else ""


def read_documents(
    path: Path | str,
    fields: Mapping[str, str] | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
    advice: str = rows.ENCODING_ADVICE,
    publisher: FieldPublisher | None = None,
    on_hidden: Callable[[str], None] | None = None,
) -> Iterator[Document]:
    """Stream a file's documents. `fields` maps a document's field to the column that fills it.

    `publisher` and `on_hidden` are as in `RecordReader`.
    """
    mapping = FieldMapping(fields, dates)
    unit, records = read_records(path, mapping, encoding, advice)
    document = None
    for document in RecordReader(mapping, publisher, unit, str(path), on_hidden).documents(records):
        yield document
    if document and (unseen := mapping.unseen_columns()):
        raise StriverError(f"{path}: no record has the field {unseen[0]!r}. Check its spelling.")


def read_records(
    path: Path | str,
    mapping: FieldMapping,
    encoding: str | None = None,
    advice: str = rows.ENCODING_ADVICE,
) -> tuple[str, rows.Records]:
    """What the file's records are numbered by, and the records with all of their columns."""
    start, lines = rows.first_content(path, encoding, advice)
    if not start:
        return "line", iter(())
    if start.startswith("[") and suffix_of(path) not in (".csv", ".tsv"):
        return "record", rows.json_array_rows(path, lines)
    if start.startswith("{") or suffix_of(path) in (".jsonl", ".ndjson", ".json"):
        return "line", rows.json_rows(path, lines)
    return "line", _table_rows(path, lines, mapping)


def _table_rows(path: Path | str, lines: Iterator[str], mapping: FieldMapping) -> rows.Records:
    top = list(islice(lines, rows.HEADER_WITHIN))
    header = rows.find_header(top, [mapping.columns("id"), mapping.columns("title", "text")])
    if header is None:
        raise StriverError(
            f"{path}: no header names an id column and a title or text column; the file starts"
            f" {''.join(top).strip()[:100]!r}."
            " Add a header, or index with --field id=COLUMN --field text=COLUMN."
        )
    above, separator = header
    table = rows.delimited_rows(path, chain(top[above:], lines), separator, first=above + 1)
    return rows.named_rows(
        path, table, mapping.columns(*COLUMNS) | {"access"}, separator, column=str.strip
    )
