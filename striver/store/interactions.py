"""What visitors do with the parts beside the results. None of it is a vote for a ranker."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson
import sqlalchemy as sql

from striver.core.records import Origin
from striver.store.database import Database
from striver.store.schema import interactions

_BATCH = 2000
_COLUMN = interactions.c
_ADD = interactions.insert()
_REPEAT = sql.select(_COLUMN.number).where(
    *(_COLUMN[name] == sql.bindparam(name) for name in ("visitor", "origin", "kind", "query")),
    *(_COLUMN[name] == sql.bindparam(name) for name in ("key", "detail")),
    _COLUMN.time > sql.bindparam("since"),
)


@dataclass(frozen=True, slots=True)
class Interaction:
    """One thing that a visitor did or was shown. `visitor` and `network` are as in a search."""

    kind: str
    """The part, then the event: "answer shown", "related opened"."""
    time: float
    visitor: str
    network: str = ""
    query: str = ""
    key: str = ""
    detail: Mapping[str, Any] = field(default_factory=dict)
    origin: Origin = "real"


@dataclass(frozen=True, slots=True)
class InteractionCount:
    """How often one kind of interaction happened, and to how many visitors."""

    times: int = 0
    visitors: int = 0


class Interactions:
    """The table of interactions. Erasing searches reaches it too."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, *events: Interaction, once_within: float = 0) -> None:
        """Store them, but for any that its visitor also had within so many seconds before.

        They survive a kill, and a power cut once the database is synced.
        """
        with self._database.quickly(writes=True) as connection:
            for event in events:
                row = {name: getattr(event, name) for name in Interaction.__slots__}
                row["detail"] = orjson.dumps(event.detail, option=orjson.OPT_SORT_KEYS).decode()
                repeat = row | {"since": event.time - once_within}
                if not (once_within and connection.execute(_REPEAT, repeat).fetchall()):
                    connection.execute(_ADD, row)

    def stream(
        self, origin: Origin, kinds: Collection[str], *, since: float = 0
    ) -> Iterator[Interaction]:
        """In the order in which they were stored, in bounded memory."""
        query = sql.select(interactions).where(_wanted(origin, kinds, since))
        query, after = query.order_by(_COLUMN.number).limit(_BATCH), 0
        while True:
            with self._database.reading(slow=True) as connection:
                rows = connection.execute(query.where(_COLUMN.number > after)).all()
            if not rows:
                return
            for row in rows:
                values = {name: getattr(row, name) for name in Interaction.__slots__}
                values["detail"] = orjson.loads(row.detail)
                yield Interaction(**values)
            after = rows[-1].number

    def counts(
        self, origin: Origin, kinds: Collection[str], *, since: float = 0
    ) -> dict[str, InteractionCount]:
        """For each of the kinds."""
        counts = (sql.func.count(), sql.func.count(_COLUMN.visitor.distinct()))
        query = sql.select(_COLUMN.kind, *counts).where(_wanted(origin, kinds, since))
        with self._database.reading(slow=True) as connection:
            rows = connection.execute(query.group_by(_COLUMN.kind))
            found = {kind: InteractionCount(times, visitors) for kind, times, visitors in rows}
        return {kind: found.get(kind, InteractionCount()) for kind in kinds}


def _wanted(origin: Origin, kinds: Collection[str], since: float) -> sql.ColumnElement[bool]:
    return (_COLUMN.origin == origin) & _COLUMN.kind.in_(kinds) & (_COLUMN.time >= since)
