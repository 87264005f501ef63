"""Records to documents, the same for those in files and those that a program sends."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from tempfile import SpooledTemporaryFile
from typing import Any

import orjson

from striver.core.documents import Document, decode_document, encode_document
from striver.core.errors import StriverError
from striver.core.field_registry import FieldRegistry
from striver.ingest.access import NOBODY_SEES_IT, MalformedAccess
from striver.ingest.fields.cells import Cell
from striver.ingest.fields.publisher import Cells, FieldPublisher
from striver.ingest.fields.report import FieldReport
from striver.ingest.formats.dates import AmbiguousDate
from striver.ingest.formats.field_mapping import FieldMapping

_DATE_ORDER_WITHIN = 10_000
_IN_MEMORY = 8_000_000
_OPTION_ADVICE = re.compile(r", or index with(out dates:)? --[\w =.-]+$")

_Numbered = Iterator[tuple[int, Any]]
_Untyped = tuple[int, Document, Cells]


def documents_from(
    records: Iterable[object],
    fields: FieldRegistry,
    report: FieldReport | None = None,
    unit: str = "record",
) -> list[Document]:
    """A batch of JSON records, for the collection that has these `fields`.

    A bad record raises StriverError, which gives its number, counted from 1.
    """
    report = report or FieldReport()
    reader = RecordReader(FieldMapping(), FieldPublisher(fields, report), unit)
    try:
        documents = list(reader.documents(enumerate(records, 1)))
    except StriverError as error:
        error.args = (_without_options(str(error)),)
        raise
    report.notes.update({name: _without_options(it) for name, it in report.notes.items()})
    return documents


def _without_options(message: str) -> str:
    """A program that sends records cannot follow the advice to give the command an option."""
    return _OPTION_ADVICE.sub(".", message)


class RecordReader:
    """Reads one file or batch. Without a `publisher`, documents get no further fields.

    `unit` and `path` say in messages where a record is. With `on_hidden`, a record whose access
    list is malformed is no error: nobody may see it, and that is called with the reason.
    """

    def __init__(
        self,
        mapping: FieldMapping,
        publisher: FieldPublisher | None,
        unit: str,
        path: str = "",
        on_hidden: Callable[[str], None] | None = None,
    ):
        self._mapping, self._publisher, self._on_hidden = mapping, publisher, on_hidden
        self._unit, self._place = unit, f"{path}, {unit}" if path else unit

    def documents(self, records: _Numbered) -> Iterator[Document]:
        """A document for each numbered record."""
        untyped = self._untyped(records)
        for entry in untyped:
            if entry[2] and self._publisher:
                yield from self._typed(chain([entry], untyped), self._publisher)
            else:
                yield entry[1]

    def _untyped(self, records: _Numbered) -> Iterator[_Untyped]:
        mapping, publisher, looked_ahead = self._mapping, self._publisher, False
        while entry := next(records, None):
            number, record = entry
            try:
                if not isinstance(record, (dict, Mapping)):  # The first is far quicker.
                    raise StriverError("not a JSON object. Make it one.")
                document = self._document(number, record)
                others = publisher and mapping.others(record, publisher.declared_names)
                cells = publisher.gather(others) if publisher and others else {}
            except StriverError as error:
                if isinstance(error, AmbiguousDate) and not looked_ahead:
                    records, looked_ahead = chain([entry], self._after_looking_ahead(records)), True
                    continue
                raise StriverError(f"{self._place} {number}: {error}") from error
            yield number, document, cells

    def _document(self, number: int, record: Mapping[str, Any]) -> Document:
        document = self._mapping.document(record)
        try:
            access = self._mapping.access(record)
        except MalformedAccess as error:
            if not self._on_hidden:
                raise
            self._on_hidden(f"{self._place} {number}: {error} {NOBODY_SEES_IT}")
            access = ()
        return document if access is None else replace(document, access=access)

    def _after_looking_ahead(self, records: _Numbered) -> _Numbered:
        """The same records, once the mapping has seen a date among them that shows their order."""
        seen = []
        for entry in islice(records, _DATE_ORDER_WITHIN):
            seen.append(entry)
            if isinstance(entry[1], Mapping) and self._mapping.shows_date_order(entry[1]):
                break
        return chain(seen, records)

    def _typed(self, untyped: Iterable[_Untyped], publisher: FieldPublisher) -> Iterator[Document]:
        """The last record can change a field's type, so the others wait for it on disk."""
        with SpooledTemporaryFile(_IN_MEMORY) as spool:
            for number, document, cells in untyped:
                publisher.observe(cells, number)
                try:
                    line = orjson.dumps((number, encode_document(document), cells), default=tuple)
                except orjson.JSONEncodeError as error:
                    raise StriverError(f"{self._place} {number}: not valid Unicode.") from error
                spool.write(line + b"\n")
            publisher.settle(self._unit)
            spool.seek(0)
            for number, stored, pairs in map(orjson.loads, spool):
                try:
                    fields = publisher.typed({name: Cell(*it) for name, it in pairs.items()})
                except StriverError as error:
                    raise StriverError(f"{self._place} {number}: {error}") from error
                yield decode_document(stored, fields)
