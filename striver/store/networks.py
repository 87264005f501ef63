"""The networks that searches came from."""

import sqlalchemy as sql

from striver.core.networks import are_many, period_at, period_of
from striver.core.records import Origin
from striver.store.database import Database
from striver.store.schema import impressions, interactions, subscriptions

_COLUMN = impressions.c
_LABEL = sql.func.nullif(_COLUMN.network, "")
NETWORK_OR_VISITOR = sql.func.coalesce(_LABEL, _COLUMN.visitor)
_ENOUGH_LABELS = 2000
_BATCH = 1000  # Small enough that searches never wait long for the write lock.


def has_many_networks(connection: sql.Connection, origin: Origin) -> bool:
    """Whether this traffic is counted by network, and not by visitors' names."""
    labels = sql.select(_COLUMN.network).filter_by(origin=origin).distinct()
    labels = labels.where(_COLUMN.network > "")  # A range, which passes over unlabelled searches.
    return are_many(connection.scalars(labels.order_by(sql.desc("network")).limit(_ENOUGH_LABELS)))


def least_networks() -> sql.ColumnElement[int]:
    """How many networks a group of searches came from, if one of them returned in each period.

    A visitor whose name counts in full is a network.
    """
    labels = sql.func.count(NETWORK_OR_VISITOR.distinct())
    periods = sql.func.count(sql.func.substr(_LABEL, 1, len(period_at(0))).distinct())
    return labels - sql.case((periods > 1, periods - 1), else_=0)


def unlink_networks(database: Database, now: float) -> None:
    """Replace the hashes of ended periods by plain numbers, which no secret traces back."""
    ended: dict[str, tuple[str, int]] = {}
    updates = []
    for table, mark in ((interactions, "#i"), (impressions, "#")):
        network, real = table.c.network, table.c.origin == "real"
        hashed = sql.select(network, sql.func.min(table.c.number), sql.func.count())
        hashed = hashed.where(real, network != "", ~network.contains("#")).group_by(network)
        with database.reading(slow=True) as connection:
            for label, first, count in connection.execute(hashed):
                if period_of(label) < period_at(now):
                    rows = count + ended.get(label, ("", 0))[1]
                    ended[label] = f"{period_of(label)}:{mark}{first}", rows
        its_own = real & (network == sql.bindparam("old"))
        updates.append(table.update().where(its_own).values(network=sql.bindparam("new")))
    batch, rows = [], 0
    for done, (label, (plain, count)) in enumerate(ended.items(), 1):
        batch.append({"old": label, "new": plain})
        rows += count
        if rows >= _BATCH or done == len(ended):
            # Both tables at once, so that a network never has two labels.
            with database.writing(durable=False) as connection:
                for update in updates:
                    connection.execute(update, batch)
            batch, rows = [], 0
    # A feed's network counts only against the limit of its period.
    label = subscriptions.c.network
    with database.writing(durable=False) as connection:
        is_over = (label != "") & ~label.startswith(period_at(now))
        connection.execute(subscriptions.update().where(is_over).values(network=""))
