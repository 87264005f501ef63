"""Queries that enough different people have made for them to be shown to others."""

import sqlalchemy as sql

from striver.store.database import Database
from striver.store.networks import has_many_networks, least_networks
from striver.store.schema import impressions

LEAST_VISITORS = 5
"""How many different visitors must have made a query for it to be private to none of them."""


def shared_queries(database: Database, visitors: int, window: int, limit: int) -> list[str]:
    """Among the last `window` searches, those that found something; the most widespread first.

    Only recognised visitors count, or one person without cookies would pass for many. Where
    names may be invented, they must also come from as many networks.
    """
    column = impressions.c
    text, people = sql.func.lower(column.query), sql.func.count(column.visitor.distinct())
    newest = sql.select(sql.func.max(column.number)).scalar_subquery()
    query = (
        sql.select(text)
        .where(column.number > newest - window, column.origin == "real", column.recognised)
        .where(column.flag.is_(None), column.total > 0)
        .group_by(text)
        .having(people >= visitors)
        .limit(limit)
    )
    with database.reading(slow=True) as connection:
        if has_many_networks(connection, "real"):
            query = query.having(least_networks() >= visitors).order_by(least_networks().desc())
        return list(connection.scalars(query.order_by(people.desc(), text)))
