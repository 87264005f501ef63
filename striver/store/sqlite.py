"""A database in one SQLite file, with a write-ahead log."""

import os
import sqlite3
import stat
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

import sqlalchemy as sql

from striver.core import files
from striver.core.errors import StoreUnavailable
from striver.store.direct import DirectConnection
from striver.store.driver import Access, DatabaseDamaged, Executor

_BEGIN = {"snapshot": "BEGIN", "write": "BEGIN IMMEDIATE", "migrate": "BEGIN IMMEDIATE"}
"""A transaction that reads first could not wait for the write lock later."""
_COUNTERS = sql.table("sqlite_sequence", sql.column("name"), sql.column("seq"))
_MALFORMED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_WRITES_PER_CHECKPOINT = 250
_LONGEST_LOG_PAGES = 8000
"""A writer that finds the log this long finishes its checkpoint, so that it starts over."""


class SqliteDriver:
    def __init__(self, file: Path, patience: float) -> None:
        self._file, self._path = file, str(file)
        self._log_file = Path(f"{file.resolve()}-wal")  # SQLite follows links to name it.
        self._patience = patience
        self._writer = _WriterQueue(2 * patience)
        self._inode: int | None = None
        self._idle: list[DirectConnection] = []
        self._writes = 0
        self._checkpointer = ThreadPoolExecutor(1)  # Its thread starts on first use.
        self.engine = sql.create_engine(
            "sqlite://",
            creator=self._open,
            poolclass=sql.QueuePool,
            max_overflow=-1,
            hide_parameters=True,
        )
        sql.event.listen(
            self.engine, "handle_error", lambda it: self._name_damage(it.original_exception)
        )

    @contextmanager
    def connect(self, access: Access, slow: bool) -> Iterator[sql.Connection]:
        if access != "migrate":
            self._check_file()
        with (
            self._writer if access == "write" else nullcontext(),
            self.engine.connect() as connection,
        ):
            if access in _BEGIN:
                connection.exec_driver_sql(_BEGIN[access])
            yield connection

    @contextmanager
    def quickly(self, writes: bool) -> Iterator[Executor]:
        self._check_file()
        try:
            direct = self._idle_or_new()
            try:
                if writes:
                    with self._writer, direct.connection:
                        direct.connection.execute(_BEGIN["write"])
                        yield direct
                    self._count_write()
                else:
                    yield direct
            finally:
                self._idle.append(direct)
        except sqlite3.Error as error:
            self._name_damage(error)
            raise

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
        self._checkpointer.shutdown(cancel_futures=True)
        self._checkpointer = ThreadPoolExecutor(1)
        while self._idle:
            self._idle.pop().connection.close()
        self.engine.dispose()
        self._inode = None

    def _idle_or_new(self) -> DirectConnection:
        try:
            return self._idle.pop()
        except IndexError:
            connection = self._open()
            connection.execute(f"PRAGMA wal_autocheckpoint = {_LONGEST_LOG_PAGES}")
            return DirectConnection(connection)

    def _count_write(self) -> None:
        """A checkpoint waits for the disk twice, so a thread of its own does that."""
        self._writes += 1
        if self._writes % _WRITES_PER_CHECKPOINT == 0:
            with suppress(RuntimeError):  # The process is ending.
                self._checkpointer.submit(self._checkpoint)

    def _checkpoint(self) -> None:
        # A writer meets the same fault once the log is long, and reports it.
        with suppress(sqlite3.Error), closing(self._open()) as connection:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)")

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
            status = os.stat(self._path)  # noqa: PTH116
        except FileNotFoundError:
            raise DatabaseDamaged(f"{self._file} is missing") from None
        except OSError as error:
            raise StoreUnavailable(f"The database cannot be used: {error.strerror}.") from error
        if not status.st_size:
            raise DatabaseDamaged(f"{self._file} is empty")
        if self._inode not in (None, status.st_ino):
            raise StoreUnavailable(f"{self._file} was replaced while in use. Restart Striver.")
        self._inode = status.st_ino

    def _name_damage(self, error: BaseException) -> None:
        if getattr(error, "sqlite_errorname", "").startswith(_MALFORMED):
            raise DatabaseDamaged(f"{self._file} is malformed") from error


class _WriterQueue:
    """Queues this process's writers. SQLite makes them poll, and some would never get in."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        if not self._lock.acquire(timeout=self._patience):
            raise StoreUnavailable("The database cannot be used: database is locked.")

    def __exit__(self, *_: object) -> None:
        self._lock.release()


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
