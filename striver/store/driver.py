"""What `Database` needs from each kind of database."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol, TypeAlias

import sqlalchemy as sql

from striver.core.errors import StoreUnavailable

Access = Literal["read", "snapshot", "write", "migrate"]
"""A snapshot reads all tables as of one moment. Migrations run one at a time."""
Statement: TypeAlias = "sql.Select[*tuple[Any, ...]] | sql.Insert | sql.Update | sql.TextClause"


class DatabaseDamaged(StoreUnavailable):
    """The database is missing, emptied or malformed, so waiting will not help."""

    def __init__(
        self,
        finding: str,
        remedy: str = "Stop the server and bring it back with `striver restore FILE`",
    ) -> None:
        super().__init__(
            f"The database is lost or damaged: {finding}. {remedy}, or give up its clicks, models "
            "and pins with `striver init --new-database`."
        )


class Rows(Protocol):
    def fetchall(self) -> Sequence[Any]:
        """Named tuples."""


class Executor(Protocol):
    """The little of a connection that a search needs."""

    def execute(self, statement: Statement, parameters: Mapping[str, Any], /) -> Rows:
        """The statement is built once, and takes all its values as parameters."""


class Driver(Protocol):
    engine: sql.Engine

    def connect(self, access: Access, slow: bool) -> AbstractContextManager[sql.Connection]:
        """A connection that is ready for this access; what it does not commit is undone."""

    def quickly(self, writes: bool) -> AbstractContextManager[Executor]:
        """As `connect`, at the least cost. What it writes is committed unless the block raises."""

    def prepare(self) -> None:
        """Make room for the tables of a new database."""

    def admit(self, has_tables: bool) -> None:
        """Raise if the lack of tables means that a site's data is lost."""

    def set_aside(self) -> None:
        """Rename its files, or raise if that would not leave it empty."""

    def job_lock(self) -> AbstractContextManager[bool]:
        """Yields whether the lock was free."""

    def maintain(self, statement: str) -> None:
        """Run a statement outside any transaction."""

    def sync(self) -> None:
        """Wait until what is committed is on disk."""

    def counter(self, connection: sql.Connection, serial: sql.Column[int]) -> int:
        """The highest number that the column has given out, even to a row since deleted."""

    def set_counter(
        self, connection: sql.Connection, serial: sql.Column[int], number: int
    ) -> None: ...

    def close(self) -> None: ...
