"""What each document last said, as hashes, and the documents that came or changed lately."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice

import sqlalchemy as sql

from striver.core.keys import stable_number
from striver.store.curation import Curation
from striver.store.database import Database
from striver.store.schema import arrivals, fingerprints

MOST_NEWS = 1000
"""How many new and changed documents are shown."""
_MOST_ROWS, _ROWS_AFTER_CUT = 2500, 2000
"""The rest are context. They go in one cut, so that topics hold still in between."""
_BATCH = 500
_PROGRESS, _STAMP = "news progress", "news stamp"


@dataclass(frozen=True, slots=True)
class Fingerprint:
    name: str
    """The document's `collection:id`."""
    digest: int
    clauses: bytes


@dataclass(frozen=True, slots=True)
class Arrival:
    name: str
    time: float | None = None
    """When it last made news. None if it came with an import, and is only context."""
    is_new: bool = False
    """Whether it came as a new document."""
    added: bytes = b""
    """If its last news is a change: the hashes of the clauses that it gained."""


class Arrivals:
    """Writes come in short transactions, so that searches never wait long."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def progress(self) -> bytes | None:
        """The note of how far the index has been compared; None if it never was."""
        return self._artefact(_PROGRESS)

    def set_progress(self, note: bytes) -> None:
        with self._database.writing() as connection:
            Curation(self._database, connection).set_artefact(_PROGRESS, note)

    def stamp(self) -> bytes | None:
        """A value that changes whenever `stream` does."""
        return self._artefact(_STAMP)

    def stream(self) -> list[Arrival]:
        """In the order of first arrival."""
        query = sql.select(*(arrivals.c[name] for name in Arrival.__slots__))
        with self._database.reading() as connection:
            return [Arrival(*row) for row in connection.execute(query.order_by("position", "id"))]

    def revise(self, latest: Sequence[Arrival], gone: Collection[str] = ()) -> None:
        """Append to the stream. A document that is in it already keeps its place."""
        column = arrivals.c
        with self._database.writing() as connection:
            # First, since that makes other revisions wait.
            Curation(self._database, connection).set_artefact(_STAMP, secrets.token_bytes(8))
            connection.execute(arrivals.delete().where(column.id.in_(_ids(gone))))
            rows = connection.execute(sql.select(column.id, column.position, column.is_new))
            known = {id_: (position, is_new) for id_, position, is_new in rows}
            end = max((position for position, _ in known.values()), default=0)
            new_rows = []
            for position, each in enumerate(latest, end + 1):
                id_ = stable_number(each.name)
                place, is_new = known.get(id_, (position, each.is_new))
                new_rows.append(asdict(each) | {"id": id_, "position": place, "is_new": is_new})
            self._replace(connection, arrivals, new_rows)
            if len(known) + len(latest) > _MOST_ROWS:
                _cut(connection)

    def fingerprints(self, names: Collection[str]) -> dict[str, Fingerprint]:
        return {it.name: it for it in self._fingerprints(fingerprints.c.id.in_(_ids(names)))}

    def with_digests(self, digests: Collection[int]) -> list[Fingerprint]:
        return self._fingerprints(fingerprints.c.digest.in_(digests))

    def set_fingerprints(self, latest: Iterable[Fingerprint]) -> None:
        rows = (asdict(each) | {"id": stable_number(each.name)} for each in latest)
        while batch := list(islice(rows, _BATCH)):
            with self._database.writing(durable=False) as connection:
                self._replace(connection, fingerprints, batch)

    def fingerprinted(self) -> Iterator[list[str]]:
        """The names that have a fingerprint, a batch at a time."""
        column, after = fingerprints.c, -1
        query = sql.select(column.id, column.name).order_by(column.id).limit(_BATCH)
        while True:
            with self._database.reading() as connection:
                rows = connection.execute(query.where(column.id > after)).all()
            if not rows:
                return
            yield [row.name for row in rows]
            after = rows[-1].id

    def remove_fingerprints(self, names: Collection[str]) -> None:
        if names:
            with self._database.writing(durable=False) as connection:
                connection.execute(fingerprints.delete().where(fingerprints.c.id.in_(_ids(names))))

    def clear(self) -> None:
        with self._database.writing(slow=True) as connection:
            for name in (_STAMP, _PROGRESS):
                Curation(self._database, connection).set_artefact(name, None)
            for table in (arrivals, fingerprints):
                connection.execute(table.delete())

    def _fingerprints(self, wanted: sql.ColumnElement[bool]) -> list[Fingerprint]:
        query = sql.select(*(fingerprints.c[name] for name in Fingerprint.__slots__))
        with self._database.reading() as connection:
            return [Fingerprint(*row) for row in connection.execute(query.where(wanted))]

    def _artefact(self, name: str) -> bytes | None:
        with self._database.reading() as connection:
            return Curation(self._database, connection).artefact(name)

    def _replace(
        self, connection: sql.Connection, table: sql.Table, rows: Sequence[dict[str, object]]
    ) -> None:
        if rows:
            names: dict[str, object] = {it.name: sql.bindparam(it.name) for it in table.columns}
            connection.execute(self._database.upsert(table, **names), rows)


def _cut(connection: sql.Connection) -> None:
    """Remove the earliest rows, other than those that are shown."""
    column = arrivals.c
    rows = connection.execute(sql.select(column.id, column.time).order_by("position")).all()
    if len(rows) > _MOST_ROWS:
        news = sorted((row for row in rows if row.time), key=lambda row: row.time)
        shown = {row.id for row in news[-MOST_NEWS:]}
        cut = [row.id for row in rows if row.id not in shown][: len(rows) - _ROWS_AFTER_CUT]
        connection.execute(arrivals.delete().where(column.id.in_(cut)))


def _ids(names: Iterable[str]) -> list[int]:
    """An id may be a URL, and too long for an index."""
    return list(map(stable_number, names))
