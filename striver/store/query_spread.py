"""How many networks made each query, lately and before."""

from typing import NamedTuple

import sqlalchemy as sql

from striver.core.records import Origin
from striver.core.times import DAY
from striver.store.database import Database
from striver.store.networks import NETWORK_OR_VISITOR, has_many_networks, least_networks
from striver.store.schema import impressions

_COLUMN = impressions.c
# A client without cookies has a new name each time, and so counts by its network.
_NAME = sql.case((_COLUMN.recognised, _COLUMN.visitor), else_=NETWORK_OR_VISITOR)


class Spread(NamedTuple):
    recent: int
    earlier: int


class QuerySpread(NamedTuple):
    query: str
    spread: Spread
    has_results: bool


def query_spread(
    database: Database, origin: Origin, start: float, split: float, least: int
) -> tuple[Spread, list[QuerySpread]]:
    """From `split` on against the time from `start` until then: of all searches, and by query.

    A network counts once a day. For a query's recent searches it counts only once at all, so that
    none can raise a query by more than one. Queries that count under `least` are left out.
    On a site with few networks, each name that was sent back stands for one, as for completions.
    """
    wanted = (_COLUMN.origin == origin) & _COLUMN.flag.is_(None) & (_COLUMN.time >= start)
    with database.reading(slow=True) as connection:
        by_network = has_many_networks(connection, origin)
    who = NETWORK_OR_VISITOR if by_network else _NAME
    spread = least_networks() if by_network else sql.func.count(_NAME.distinct())
    day = sql.cast(sql.cast(_COLUMN.time, sql.BigInteger) // DAY, sql.Text)
    is_recent = _COLUMN.time >= split
    recent_days, earlier_days = (
        sql.func.count(sql.case((side, who + " " + day)).distinct())
        for side in (is_recent, ~is_recent)
    )
    key, text = _COLUMN.query_key, sql.func.min(sql.func.lower(_COLUMN.query))
    found = sql.func.max(_COLUMN.total)
    recent = sql.select(key, text, spread, found).where(wanted, is_recent).group_by(key)
    earlier = sql.select(key, earlier_days).where(wanted, ~is_recent).group_by(key)
    with database.reading(slow=True) as connection:
        whole = connection.execute(sql.select(recent_days, earlier_days).where(wanted)).one()
        before = {row[0]: row[1] for row in connection.execute(earlier)}
        queries = [
            QuerySpread(words, Spread(count, before.pop(query, 0)), bool(results))
            for query, words, count, results in connection.execute(recent)
        ]
    queries += [QuerySpread("", Spread(0, count), False) for count in before.values()]
    return Spread(*whole), [each for each in queries if sum(each.spread) >= least]
