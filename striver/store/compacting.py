"""Clearing deleted rows out of the database's files."""

import sqlalchemy as sql

from striver.core.errors import StriverError
from striver.store.database import Database
from striver.store.schema import artefacts, impressions, interactions, models, subscriptions

LARGE_LOG = 100_000
"""Rewriting this many searches keeps new ones waiting for about a second."""


def release_space(database: Database) -> None:
    if database.file:
        database.maintain("PRAGMA incremental_vacuum")


def compact(database: Database, routine: bool) -> None:
    """Write the tables that hold queries anew; in a `routine` run, only if the log is small.

    Overwriting the deleted rows is not enough: an update or a page split leaves stale copies.
    Those lie among rows of about the same age, so retention soon overwrites them too.
    """
    if not routine or not _is_large(database):
        with database.writing(slow=True) as connection:
            others = [] if routine else [artefacts, subscriptions]
            for table in (impressions, interactions, models, *others):
                for statement in _rewriting(table.name, bool(database.file)):
                    connection.exec_driver_sql(statement)
    if not database.file:
        database.maintain("VACUUM ANALYZE impressions, details, clicks, interactions, models")
        return
    release_space(database)
    with database.reading() as connection:
        is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
    if is_busy and not routine:
        raise StriverError(
            f"The searches are deleted, but {database.file}-wal still has copies, as another "
            "program, such as a backup, is reading it. Run this again when that has ended."
        )


def _is_large(database: Database) -> bool:
    with database.reading() as connection:
        return any(
            connection.scalar(sql.select(table.c.number).offset(LARGE_LOG).limit(1))
            for table in (impressions, interactions)
        )


def _rewriting(table: str, in_sqlite: bool) -> list[str]:
    # SQLite's VACUUM would also copy the logged features, which are forty times as large.
    if not in_sqlite:
        return [f"CLUSTER {table} USING {table}_pkey"]
    return [
        f"CREATE TABLE kept AS SELECT * FROM {table}",
        f"DELETE FROM {table}",
        f"INSERT INTO {table} SELECT * FROM kept",
        "DROP TABLE kept",
    ]
