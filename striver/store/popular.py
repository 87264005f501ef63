"""Queries that enough different people have made for them to be shown to others."""

import heapq
from dataclasses import dataclass

import sqlalchemy as sql

from striver.core.signing import is_user_pseudonym
from striver.store.database import Database
from striver.store.networks import has_many_networks, least_networks
from striver.store.packing import unpack_listing
from striver.store.schema import details, impressions

LEAST_VISITORS = 5
"""How many different visitors must have made a query for it to be private to none of them."""
_EXAMPLES = 10


@dataclass(frozen=True, slots=True)
class SharedQuery:
    text: str
    searches: str
    """Each of its impressions as `number:rank`, with the first rank clicked, or 0."""


@dataclass(frozen=True, slots=True)
class Destination:
    key: str
    is_users: bool
    """Whether the search was a known user's, who may have seen more than others do."""


def shared_queries(database: Database, visitors: int, window: int, limit: int) -> list[SharedQuery]:
    """Among the last `window` searches, those that found something; the most widespread first.

    Only recognised visitors count, or one person without cookies would pass for many. Where
    names may be invented, they must also come from as many networks.
    """
    column = impressions.c
    text, people = sql.func.lower(column.query), sql.func.count(column.visitor.distinct())
    newest = sql.select(sql.func.max(column.number)).scalar_subquery()
    rank = sql.func.coalesce(column.top_click, 0)
    search = sql.cast(column.number, sql.Text) + ":" + sql.cast(rank, sql.Text)
    query = (
        sql.select(text, sql.func.aggregate_strings(search, " "))
        .where(column.number > newest - window, column.origin == "real", column.recognised)
        .where(column.flag.is_(None), column.total > 0)
        .group_by(text)
        .having(people >= visitors)
        .limit(limit)
    )
    with database.reading(slow=True) as connection:
        if has_many_networks(connection, "real"):
            query = query.having(least_networks() >= visitors).order_by(least_networks().desc())
        return [
            SharedQuery(*row) for row in connection.execute(query.order_by(people.desc(), text))
        ]


def destinations(database: Database, query: SharedQuery) -> list[Destination]:
    """What its latest searches led to: the results clicked or, without any, the first shown."""
    pairs = (each.split(":") for each in query.searches.split())
    ranks = {int(number): int(rank) for number, rank in pairs}
    latest = heapq.nlargest(_EXAMPLES, [number for number in ranks if ranks[number]] or ranks)
    listings = sql.select(impressions.c.number, impressions.c.visitor, details.c.listing).join(
        details, details.c.impression == impressions.c.number
    )
    with database.reading() as connection:
        rows = connection.execute(listings.where(impressions.c.number.in_(latest))).all()
    found = []
    for number, visitor, listing in rows:
        keys, rank = unpack_listing(listing).keys, ranks[number] or 1
        found += [Destination(key, is_user_pseudonym(visitor)) for key in keys[rank - 1 : rank]]
    return found
