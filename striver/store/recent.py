"""A stretch of the log, without its listings and snapshots."""

from typing import NamedTuple

import sqlalchemy as sql

from striver.core.records import Origin
from striver.store.database import Database
from striver.store.schema import clicks, impressions


class LoggedSearch(NamedTuple):
    """The narrow part of an impression."""

    number: int
    time: float
    visitor: str
    query: str
    query_key: str
    experiment: int | None
    flag: str | None
    seen: int
    click_count: int
    credits: str | None
    network: str
    excuse: str | None
    id: str


def recent_searches(
    database: Database, origin: Origin, limit: int, until: int | None = None
) -> list[LoggedSearch]:
    """The newest searches, numbered up to `until`; the newest comes first."""
    column = impressions.c
    query = sql.select(*(column[name] for name in LoggedSearch._fields)).where(
        column.origin == origin
    )
    if until is not None:
        query = query.where(column.number <= until)
    with database.reading(slow=True) as connection:
        rows = connection.execute(query.order_by(column.number.desc()).limit(limit)).all()
    return list(map(LoggedSearch._make, rows))


def trusted_clicks(database: Database, origin: Origin, first: int) -> list[tuple[int, int]]:
    """The impression and rank of each unflagged click, from the impression numbered `first`."""
    query = (
        sql.select(clicks.c.impression, clicks.c.rank)
        .join(impressions, impressions.c.number == clicks.c.impression)
        .where(impressions.c.origin == origin, impressions.c.number >= first)
        .where(clicks.c.flag.is_(None))
    )
    with database.reading(slow=True) as connection:
        return [(number, rank) for number, rank in connection.execute(query).all()]


def last_clicks(database: Database, first: int) -> dict[int, float]:
    """By impression, from the one numbered `first`: the time of its last unflagged click."""
    query = sql.select(clicks.c.impression, sql.func.max(clicks.c.time).label("last"))
    query = query.where(clicks.c.impression >= first, clicks.c.flag.is_(None))
    with database.reading(slow=True) as connection:
        rows = connection.execute(query.group_by(clicks.c.impression)).all()
    return {row.impression: row.last for row in rows}
