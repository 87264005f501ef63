"""A database in PostgreSQL, reached directly or through a pooler such as PgBouncer.

A pooler may give each transaction another session, so no setting, lock or prepared statement
here outlasts its transaction.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import sqlalchemy as sql

from striver.core.errors import StriverError
from striver.store.driver import Access, DatabaseDamaged, Executor
from striver.store.sqlite import is_unused
from striver.store.timeouts import Connector, NoAnswer, TimedConnection

_SLOW_FACTOR = 60
_LOCK_MARGIN_SECONDS = 0.2  # So that the server's own `lock_timeout` comes first.
_MIGRATION_LOCK = 7_837_001
# Numbered after a table, because sites in two schemas of one database must not share it.
_TRY_JOB_LOCK = "SELECT pg_try_advisory_xact_lock('changes'::regclass::oid::bigint)"


class PostgresDriver:
    def __init__(self, url: str, patience: float, former: Path | None) -> None:
        self._patience = patience
        self._former = former
        self._connector = Connector(patience)
        try:
            if not url.startswith("postgres"):
                raise ValueError("another kind of database")
            self.engine = sql.create_engine(
                sql.make_url(url).set(drivername="postgresql+psycopg"),
                isolation_level="AUTOCOMMIT",  # `_begin` opens each transaction itself.
                use_native_hstore=False,
                pool_timeout=patience,
                hide_parameters=True,
            )
        except (sql.exc.ArgumentError, ValueError) as error:
            raise StriverError("Write the database as postgresql://USER@HOST/NAME.") from error
        sql.event.listen(self.engine, "do_connect", self._open)

    @contextmanager
    def connect(self, access: Access, slow: bool) -> Iterator[sql.Connection]:
        with self.engine.connect() as connection:
            try:
                self._begin(connection, access)
            except sql.exc.DBAPIError as error:
                if not error.connection_invalidated or isinstance(error.orig, NoAnswer):
                    raise
                # The server closed it while it lay in the pool. The next one is new.
                connection.rollback()
                self._begin(connection, access)
            if access == "migrate":
                connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                _timed(connection).longest_silence = None
            elif slow:
                _timed(connection).longest_silence = _SLOW_FACTOR * self._patience
            yield connection

    @contextmanager
    def quickly(self, writes: bool) -> Iterator[Executor]:
        with self.connect("write" if writes else "read", slow=False) as connection:
            yield connection
            if writes:
                connection.commit()

    def prepare(self) -> None:
        """The administrator makes the database itself."""

    def admit(self, has_tables: bool) -> None:
        """Only a site that is set to PostgreSQL before its first use may find it empty.

        A marker beside the former file remembers that the site has had tables in PostgreSQL.
        """
        former = self._former if self._former and self._former.exists() else None
        marker = former and former.with_suffix(".moved")
        if has_tables:
            if marker:
                with suppress(OSError):
                    marker.touch(mode=0o600)
        elif former is None or (marker and marker.exists()):
            raise DatabaseDamaged("it has no tables", "Check its URL, use `striver restore FILE`")
        elif not is_unused(former):
            raise DatabaseDamaged("it has no tables", f"Copy {former} into it with `striver move`")

    def set_aside(self) -> None:
        with self.connect("read", slow=False) as connection:
            if sql.inspect(connection).has_table("alembic_version"):
                raise StriverError("Striver drops no tables. Name an empty PostgreSQL database.")

    @contextmanager
    def job_lock(self) -> Iterator[bool]:
        with self.connect("read", slow=False) as connection:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            # Without parameters it leaves no snapshot open, which would hold up VACUUM.
            yield connection.exec_driver_sql(_TRY_JOB_LOCK).scalar_one()

    def maintain(self, statement: str) -> None:
        with self.connect("read", slow=True) as connection:
            connection.rollback()
            connection.exec_driver_sql(statement)

    def sync(self) -> None:
        """PostgreSQL's commits are durable already."""

    def counter(self, connection: sql.Connection, serial: sql.Column[int]) -> int:
        sequence = connection.scalar(sql.select(_sequence(serial)))
        query = f"SELECT last_value - (NOT is_called)::int FROM {sequence}"
        return int(connection.scalar(sql.text(query)))

    def set_counter(self, connection: sql.Connection, serial: sql.Column[int], number: int) -> None:
        connection.execute(sql.select(sql.func.setval(_sequence(serial), number + 1, False)))

    def close(self) -> None:
        self.engine.dispose()
        self._connector.close()

    def _open(self, _dialect: Any, _record: Any, _arguments: Any, options: Any) -> TimedConnection:
        return self._connector.connect({**options, "prepare_threshold": None})

    def _begin(self, connection: sql.Connection, access: Access) -> None:
        """One round trip, which also shows whether the connection is alive."""
        _timed(connection).longest_silence = self._patience + _LOCK_MARGIN_SECONDS
        level = "REPEATABLE READ" if access == "snapshot" else "READ COMMITTED"
        milliseconds = math.ceil(self._patience * 1000)
        connection.exec_driver_sql(
            f"BEGIN ISOLATION LEVEL {level}; SET LOCAL lock_timeout = {milliseconds}"
        )


def _timed(connection: sql.Connection) -> TimedConnection:
    return cast(TimedConnection, connection.connection.driver_connection)


def _sequence(serial: sql.Column[int]) -> sql.Function[Any]:
    return sql.func.pg_get_serial_sequence(serial.table.name, serial.name)
