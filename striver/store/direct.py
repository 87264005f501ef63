"""Runs SQLAlchemy's statements on a bare SQLite connection.

For the few that every search runs, SQLAlchemy's own execution takes longer than SQLite's.
"""

import sqlite3
from collections import namedtuple
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import sqlite

from striver.store.driver import Statement

_DIALECT = sqlite.dialect(paramstyle="named")
_RowFactory = Callable[[sqlite3.Cursor, tuple[Any, ...]], object]


class DirectConnection:
    """An `Executor`. Values are not converted: a Boolean column gives 0 or 1."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def execute(self, statement: Statement, parameters: Mapping[str, Any], /) -> sqlite3.Cursor:
        text, row_factory = _compiled(statement, tuple(parameters))
        cursor = self.connection.execute(text, parameters)
        cursor.row_factory = row_factory
        return cursor


@lru_cache(maxsize=64)
def _compiled(statement: Statement, parameters: tuple[str, ...]) -> tuple[str, _RowFactory]:
    columns = () if isinstance(statement, sql.TextClause) else statement.exported_columns.keys()
    row = namedtuple("row", map(str, columns))  # type: ignore[misc]
    text = statement.compile(dialect=_DIALECT, column_keys=list(parameters)).string
    return text, lambda _, values: row._make(values)
