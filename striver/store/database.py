"""Connections, transactions and migrations, on SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import sqlalchemy as sql

from striver.core.errors import StoreUnavailable, StriverError
from striver.store import schema
from striver.store.driver import Access, Driver, Executor
from striver.store.sqlite import SqliteDriver

PATIENCE = 30.0
_FAILURES = (sql.exc.DBAPIError, sql.exc.TimeoutError, sqlite3.Error)


class Database:
    """A lazily opened database, migrated to the current schema on first use.

    One that is missing or empty counts as damaged: `creating` makes a new one. `patience` is how
    many seconds to wait for a lock, a connection or an answer. `former` is the SQLite file that
    the site would use if it had no URL. Migrating an older log needs the site's `language`.
    """

    def __init__(
        self,
        location: Path | str,
        patience: float = PATIENCE,
        former: Path | None = None,
        language: str | None = None,
    ) -> None:
        self.file = location if isinstance(location, Path) else None
        self.driver = _driver(location, patience, former)
        self._language = language
        self._migrated = False

    @contextmanager
    def reading(self, *, slow: bool = False) -> Iterator[sql.Connection]:
        """A connection for queries. `slow` ones, which scan the log, may outlast `patience`."""
        with self._connect("read", slow) as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[sql.Connection]:
        """A connection for slow queries, which sees all tables as of one moment."""
        with self._connect("snapshot", slow=True) as connection:
            yield connection

    @contextmanager
    def writing(self, *, slow: bool = False, durable: bool = True) -> Iterator[sql.Connection]:
        """A transaction, committed unless the block raises.

        One that is not `durable` survives a kill, but may be undone by a power cut before `sync`.
        """
        with self._connect("write", slow) as connection:
            yield connection
            connection.commit()
        if durable:
            self.sync()

    @contextmanager
    def quickly(self, *, writes: bool = False) -> Iterator[Executor]:
        """For what visitors wait for: as `reading`, or as `writing` that is not durable."""
        try:
            self._open()
            with self.driver.quickly(writes) as executor:
                yield executor
        except _FAILURES as error:
            raise _unavailable(error) from error

    @contextmanager
    def changing(self, *, slow: bool = False) -> Iterator[sql.Connection]:
        """A transaction that servers will take up. Such transactions run one at a time."""
        with self.writing(slow=slow) as connection:
            connection.execute(schema.changes.update().values(count=schema.changes.c.count + 1))
            yield connection

    @contextmanager
    def creating(self) -> Iterator[sql.Connection]:
        """A transaction that starts by making the tables, or by migrating those that exist."""
        self.driver.prepare()
        with _reported(), self.driver.connect("migrate", slow=True) as connection:
            if _revision(connection) != schema.REVISION:
                from alembic import command, config

                options = config.Config(
                    attributes={"connection": connection, "language": self._language}
                )
                options.set_main_option("script_location", "striver.store:migrations")
                command.upgrade(options, "head")
            yield connection
            connection.commit()
        self.driver.admit(has_tables=True)
        self.sync()

    def create(self) -> None:
        """Make the database, unless it exists."""
        with self.creating():
            pass

    def set_aside(self) -> None:
        """Make way for a new database, and keep what is left of this one."""
        with _reported():
            self.driver.set_aside()

    @contextmanager
    def job_lock(self) -> Iterator[bool]:
        """Yields whether this process is the only one running a job. A kill frees the lock."""
        with _reported():
            self._open()
            with self.driver.job_lock() as alone:
                yield alone

    def maintain(self, statement: str) -> None:
        """Run a statement that no transaction may hold, such as VACUUM."""
        with _reported():
            self._open()
            self.driver.maintain(statement)

    def sync(self) -> None:
        """Make all that is committed survive a power cut."""
        self.driver.sync()

    def upsert(self, table: sql.Table, **values: object) -> sql.Insert:
        """A statement that inserts the row, or replaces the one with its primary key."""
        dialect = import_module(f"sqlalchemy.dialects.{self.driver.engine.name}")
        statement = dialect.insert(table).values(values)
        upsert: sql.Insert = statement.on_conflict_do_update(
            index_elements=list(table.primary_key), set_=values
        )
        return upsert

    def close(self) -> None:
        """Close all connections; the next use opens new ones."""
        self.driver.close()

    @contextmanager
    def _connect(self, access: Access, slow: bool) -> Iterator[sql.Connection]:
        with _reported():
            self._open()
            with self.driver.connect(access, slow) as connection:
                yield connection

    def _open(self) -> None:
        if not self._migrated:
            with self.driver.connect("read", slow=False) as connection:
                found = _revision(connection)
            self.driver.admit(has_tables=found is not None)
            if found != schema.REVISION:
                self.create()
            self._migrated = True


def _driver(location: Path | str, patience: float, former: Path | None) -> Driver:
    if isinstance(location, Path):
        return SqliteDriver(location, patience)
    try:
        from striver.store.postgresql import PostgresDriver
    except ImportError as error:
        raise StriverError("PostgreSQL needs Striver's `postgres` extra; install it.") from error
    return PostgresDriver(location, patience, former)


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        raise _unavailable(error) from error


def _unavailable(error: Exception) -> StoreUnavailable:
    cause = str(getattr(error, "orig", error)).partition("\n")[0]
    return StoreUnavailable(f"The database cannot be used: {cause}.")


def _revision(connection: sql.Connection) -> str | None:
    if not sql.inspect(connection).has_table("alembic_version"):
        return None
    found: str | None = connection.scalar(sql.text("SELECT version_num FROM alembic_version"))
    if found is not None and found > schema.REVISION:
        raise StriverError(
            f"The database has format {found}, from a newer Striver; this one reads up to "
            f"{schema.REVISION}. Upgrade Striver."
        )
    return found
