"""A database in one SQLite file, with a write-ahead log."""

import sqlite3
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

import sqlalchemy as sql

from striver.core import files
from striver.core.errors import StoreUnavailable
from striver.store.driver import Access, DatabaseDamaged

_BEGIN = {"snapshot": "BEGIN", "write": "BEGIN IMMEDIATE", "migrate": "BEGIN IMMEDIATE"}
"""A transaction that reads first could not wait for the write lock later."""
_COUNTERS = sql.table("sqlite_sequence", sql.column("name"), sql.column("seq"))
_MALFORMED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class SqliteDriver:
    def __init__(self, file: Path, patience: float) -> None:
        self._file = file
        self._log_file = Path(f"{file.resolve()}-wal")  # SQLite follows links to name it.
        self._patience = patience
        self._writer = threading.Lock()
        self._inode: int | None = None
        self.engine = sql.create_engine(
            "sqlite://",
            creator=self._open,
            poolclass=sql.QueuePool,
            max_overflow=-1,
            hide_parameters=True,
        )
        sql.event.listen(self.engine, "handle_error", self._name_damage)

    @contextmanager
    def connect(self, access: Access, slow: bool) -> Iterator[sql.Connection]:
        if access != "migrate":
            self._check_file()
        queue = self._one_writer() if access == "write" else nullcontext()
        with queue, self.engine.connect() as connection:
            if access in _BEGIN:
                connection.exec_driver_sql(_BEGIN[access])
            yield connection

    def prepare(self) -> None:
        # SQLite gives the log and its index the mode of this file.
        self._file.touch(mode=0o600)

    def admit(self, has_tables: bool) -> None:
        if not has_tables:
            raise DatabaseDamaged(f"{self._file} has no tables")

    def set_aside(self) -> None:
        self.close()
        name = f"{self._file.name}.damaged-{time.strftime('%Y%m%d-%H%M%S')}"
        for ending in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                Path(f"{self._file}{ending}").rename(self._file.with_name(name + ending))

    @contextmanager
    def job_lock(self) -> Iterator[bool]:
        from filelock import FileLock, Timeout

        mode = stat.S_IMODE(self._file.stat().st_mode)
        try:
            held = FileLock(self._file.with_suffix(".lock"), mode=mode).acquire(blocking=False)
        except Timeout:
            yield False
        else:
            with held:
                yield True

    def maintain(self, statement: str) -> None:
        with self.connect("read", slow=True) as connection:
            # Only a script is run to its end; `incremental_vacuum` alone would free one page.
            connection.connection.executescript(statement)

    def sync(self) -> None:
        """As `synchronous = FULL` would, but without holding the write lock meanwhile."""
        try:
            files.sync(self._log_file)
        except FileNotFoundError:
            pass  # The last connection to close has moved the log into the file, and synced that.
        except OSError as error:
            raise StoreUnavailable(f"The database cannot be used: {error.strerror}.") from error

    def counter(self, connection: sql.Connection, serial: sql.Column[int]) -> int:
        return connection.scalar(sql.select(_COUNTERS.c.seq).filter_by(name=serial.table.name)) or 0

    def set_counter(self, connection: sql.Connection, serial: sql.Column[int], number: int) -> None:
        connection.execute(_COUNTERS.delete().filter_by(name=serial.table.name))
        connection.execute(_COUNTERS.insert().values(name=serial.table.name, seq=number))

    def close(self) -> None:
        self.engine.dispose()
        self._inode = None

    def _open(self) -> sqlite3.Connection:
        connection = _open_existing(self._file, self._patience)
        if connection.execute("PRAGMA page_count").fetchone() == (0,):
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        # Else each update leaves a copy of the row in free space, which no erasing reaches.
        connection.execute("PRAGMA secure_delete = ON")
        return connection

    def _check_file(self) -> None:
        """An open connection would go on writing to a deleted file, and report success."""
        try:
            status = self._file.stat()
        except FileNotFoundError:
            raise DatabaseDamaged(f"{self._file} is missing") from None
        except OSError as error:
            raise StoreUnavailable(f"The database cannot be used: {error.strerror}.") from error
        if not status.st_size:
            raise DatabaseDamaged(f"{self._file} is empty")
        if self._inode not in (None, status.st_ino):
            raise StoreUnavailable(f"{self._file} was replaced while in use. Restart Striver.")
        self._inode = status.st_ino

    def _name_damage(self, context: sql.engine.ExceptionContext) -> None:
        error = context.original_exception
        if getattr(error, "sqlite_errorname", "").startswith(_MALFORMED):
            raise DatabaseDamaged(f"{self._file} is malformed") from error

    @contextmanager
    def _one_writer(self) -> Iterator[None]:
        """Queues this process's writers. SQLite makes them poll, and some would never get in."""
        if not self._writer.acquire(timeout=2 * self._patience):
            raise StoreUnavailable("The database cannot be used: database is locked.")
        try:
            yield
        finally:
            self._writer.release()


def is_unused(file: Path) -> bool:
    """Whether the database in this file has nothing that visitors or the operator put there."""
    places = [
        "impressions",
        "models",
        "overrides",
        "corrections",
        "experiments WHERE NOT automatic",
    ]
    with closing(_open_existing(file, 1.0)) as connection:
        # A file of an older release lacks this table.
        if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'fixes'").fetchone():
            places.append("fixes")
        return not any(connection.execute(f"SELECT 1 FROM {each}").fetchone() for each in places)


def _open_existing(file: Path, patience: float) -> sqlite3.Connection:
    uri = f"{file.absolute().as_uri()}?mode=rw"
    return sqlite3.connect(uri, patience, isolation_level=None, check_same_thread=False, uri=True)
