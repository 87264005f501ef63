"""The tables of extracted fields: each field's state, the operator's marks, and the values.

A document is named by a hash of its collection and id, and its text by a hash too, the digest.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

import sqlalchemy as sql

from striver.core.fields import FieldKind
from striver.store.database import Database
from striver.store.schema import extracted_values, extractors, marks

_BATCH = 500


class ExtractorState(NamedTuple):
    published: bool = False
    run: int = 0
    """A hash of all that the values follow from; 0 until the field has been learned."""
    summary: dict[str, Any] | None = None
    problem: str | None = None
    """Why learning last failed."""


class MarkedDocument(NamedTuple):
    document: int
    collection: str
    digest: int
    quotes: Sequence[Sequence[int]]
    time: float
    text: str | None = None
    """Of an example from a file, which is no indexed document."""


class ValueRow(NamedTuple):
    document: int
    digest: int
    run: int
    kind: FieldKind
    found: list[Any] | None
    misfits: list[str] | None
    doubt: float


class FieldTables:
    """One field's rows, as one connection sees them."""

    def __init__(self, database: Database, connection: sql.Connection, field: str) -> None:
        self._upsert, self._run, self._field = database.upsert, connection.execute, field

    def state(self) -> ExtractorState:
        row = self._select(extractors, ExtractorState._fields).first()
        return ExtractorState(*row or ())

    def model(self) -> bytes | None:
        model: bytes | None = self._select(extractors, ["model"]).scalar()
        return model

    def update(self, **columns: object) -> None:
        self._run(extractors.update().filter_by(field=self._field).values(columns))

    def marks(self, documents: Collection[int] | None = None) -> dict[int, MarkedDocument]:
        """All, or those of up to a batch of documents; the oldest first."""
        wanted = sql.true() if documents is None else marks.c.document.in_(documents)
        rows = self._select(marks, MarkedDocument._fields, wanted, order=["time", "document"])
        return {row.document: MarkedDocument._make(row) for row in rows}

    def set_mark(self, mark: MarkedDocument) -> None:
        self._run(self._upsert(marks, field=self._field, **mark._asdict()))

    def remove_marks(self, documents: Sequence[int]) -> None:
        self._delete(marks, documents)

    def stamps(self) -> Iterator[Sequence[int]]:
        """Each document that has been read, with its digest and the run that read it."""
        return iter(self._select(extracted_values, ["document", "digest", "run"]))

    def values_since(self, batch: int | None) -> tuple[int, Sequence[Sequence[Any]]]:
        """The last batch's number; and the later rows or, given None, all that have a value."""
        last, column = self._select(extractors, ["batch"]).scalar() or 0, extracted_values.c
        wanted = column.found.is_not(None) if batch is None else column.batch > batch
        names = "document", "digest", "kind", "found"
        return last, self._select(extracted_values, names, wanted).all()

    def set_values(self, rows: Sequence[ValueRow]) -> None:
        batch = self._select(extractors, ["batch"]).scalar_one()
        self.remove_values([row.document for row in rows])
        if rows:
            shared = {"field": self._field, "batch": batch}
            self._run(extracted_values.insert(), [row._asdict() | shared for row in rows])

    def remove_values(self, documents: Sequence[int] | None = None) -> None:
        self._delete(extracted_values, documents)

    def counts(self) -> list[int]:
        """The documents that have a value, and those that have a misfit."""
        counted = (sql.func.count(extracted_values.c[it]) for it in ("found", "misfits"))
        query = sql.select(*counted).where(extracted_values.c.field == self._field)
        return list(self._run(query).one())

    def most_doubtful(self, count: int) -> list[ValueRow]:
        doubt = extracted_values.c.doubt
        return self._rows(doubt >= 0, [doubt.desc(), "document"], count)

    def sample(self, having: str, count: int) -> list[ValueRow]:
        """Unmarked documents that have something `found`, or `misfits`, in no telling order."""
        column = extracted_values.c
        return self._rows(column[having].is_not(None) & (column.doubt >= 0), ["document"], count)

    def _rows(self, wanted: Any, order: list[Any], count: int) -> list[ValueRow]:
        rows = self._select(extracted_values, ValueRow._fields, wanted, order, count)
        return [ValueRow._make(row) for row in rows]

    def _select(
        self,
        table: sql.Table,
        names: Sequence[str],
        wanted: Any = True,
        order: Sequence[Any] = (),
        limit: int | None = None,
    ) -> sql.CursorResult[Any]:
        query = sql.select(*table.c[tuple(names)]).where(table.c.field == self._field, wanted)
        return self._run(query.order_by(*order).limit(limit))

    def _delete(self, table: sql.Table, documents: Sequence[int] | None) -> None:
        statement = table.delete().filter_by(field=self._field)
        if documents is None:
            self._run(statement)
            return
        for start in range(0, len(documents), _BATCH):
            self._run(statement.where(table.c.document.in_(documents[start : start + _BATCH])))


class ExtractionStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def fields(self, published: bool = False) -> list[str]:
        """All that have anything stored, or just the published ones."""
        query = sql.select(extractors.c.field)
        with self._database.reading() as connection:
            rows = connection.execute(query.filter_by(published=True) if published else query)
            return sorted(chain.from_iterable(rows))

    @contextmanager
    def read(self, field: str) -> Iterator[FieldTables]:
        with self._database.reading(slow=True) as connection:
            yield FieldTables(self._database, connection, field)

    @contextmanager
    def write(self, field: str, announced: bool = True) -> Iterator[FieldTables]:
        """One at a time for a field, as a numbered batch. Servers take up an `announced` one."""
        database = self._database
        with (database.changing if announced else database.writing)(slow=True) as connection:
            connection.execute(database.upsert(extractors, field=field))
            tables = FieldTables(database, connection, field)
            tables.update(batch=extractors.c.batch + 1)
            yield tables
