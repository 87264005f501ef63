"""Which documents real visitors opened: by a result's click, or beside the results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sql

from striver.store.database import Database
from striver.store.packing import unpack
from striver.store.schema import CLICKED, clicks, details, impressions, interactions

RELATED_SHOWN, RELATED_OPENED = "related shown", "related opened"
"""Their `query` is the key of the document that the list was for, and their `key` was opened."""
_KINDS = RELATED_SHOWN, RELATED_OPENED
_BATCH = 2000
# As an expression, so that SQLite does not prefer an index of origins to that of visitors.
_REAL = sql.text("origin || '' = 'real'")

# Constants are written out, since a statement that visitors wait for is given only its parameters.
_CLICKS = (
    sql.select(clicks.c.time, *impressions.c["visitor", "network"], clicks.c.rank)
    .add_columns(details.c.listing)
    .select_from(impressions)
    .join(clicks, clicks.c.impression == impressions.c.number)
    .join(details, details.c.impression == impressions.c.number)
    .where(_REAL, CLICKED, clicks.c.flag.is_(None))
    .where(sql.text("coalesce(impressions.flag, '') NOT IN ('robot', 'burst')"))
)
_OTHERS = sql.select(*interactions.c["time", "visitor", "network", "key"]).where(
    _REAL, sql.text(f"key != '' AND (kind LIKE '% opened' OR kind = '{RELATED_SHOWN}')")
)
_OF_A_VISITOR = [
    query.where(table.c.visitor == sql.bindparam("visitor"))
    .order_by(table.c.time.desc())
    .limit(sql.bindparam("most"))
    .offset(sql.literal_column("0"))
    for query, table in ((_CLICKS, impressions), (_OTHERS, interactions))
]


class Open(NamedTuple):
    """A visitor opened a document."""

    time: float
    visitor: str
    network: str
    key: str


@dataclass(frozen=True, slots=True, order=True)
class ListUse:
    """How often lists of one kind were shown, and a document was opened from them."""

    place: str
    reason: str
    shown: int
    opened: int


def newest_opens(database: Database, most: int) -> Iterator[Open]:
    """Up to `most` clicks and as many others, in no order."""
    sources = (_CLICKS, impressions, _from_clicks), (_OTHERS, interactions, _from_others)
    with database.snapshot() as connection:
        for query, table, opens_of in sources:
            newest = query.order_by(table.c.number.desc()).limit(most)
            yield from opens_of(connection.execute(newest.execution_options(yield_per=_BATCH)))


def visitors_opens(database: Database, visitor: str, most: int) -> list[str]:
    """The different keys among a visitor's last opens, the newest first."""
    with database.quickly() as connection:
        clicked, others = (
            connection.execute(query, {"visitor": visitor, "most": most}).fetchall()
            for query in _OF_A_VISITOR
        )
    opens = sorted([*_from_clicks(clicked), *_from_others(others)], reverse=True)
    return list(dict.fromkeys(each.key for each in opens))


def list_use(database: Database, window: int) -> list[ListUse]:
    """Among the last `window` interactions."""
    column = interactions.c
    newest = sql.select(sql.func.max(column.number)).scalar_subquery()
    counts = (sql.func.count(sql.case((column.kind == it, 1))) for it in _KINDS)
    query = sql.select(column.detail, *counts).where(column.number > newest - window)
    query = query.where(column.kind.in_(_KINDS), _REAL)
    with database.reading(slow=True) as connection:
        rows = connection.execute(query.group_by(column.detail)).all()
    found = ((orjson.loads(detail), shown, opened) for detail, shown, opened in rows)
    return sorted(ListUse(it["place"], it["reason"], *rest) for it, *rest in found if it)


def _from_clicks(rows: Iterable[Any]) -> Iterator[Open]:
    last, keys = None, list[str]()
    for time, visitor, network, rank, listing in rows:
        if listing != last:
            last, keys = listing, unpack(listing)["keys"]
        yield Open(time, visitor, network, keys[rank - 1])


def _from_others(rows: Iterable[Any]) -> Iterator[Open]:
    return map(Open._make, rows)
