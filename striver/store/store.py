"""A site's database: the click log, and the state that decides what is served."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import sqlalchemy as sql

from striver.core.errors import StriverError
from striver.store.api_keys import ApiKeys
from striver.store.arrivals import Arrivals
from striver.store.curation import Curation
from striver.store.database import Database
from striver.store.driver import DatabaseDamaged
from striver.store.experiments import Experiments
from striver.store.interactions import Interactions
from striver.store.log import Judge, Log
from striver.store.models import Models
from striver.store.schema import changes
from striver.store.sessions import Sessions
from striver.store.subscriptions import Subscriptions
from striver.store.verifying import verify_database

_CHANGES = sql.select(changes.c.count)
_LOCK = changes.update().values(count=changes.c.count)


@dataclass(frozen=True, slots=True)
class State:
    """Models, experiments and curation, on one connection."""

    models: Models
    experiments: Experiments
    curation: Curation


class Store:
    """The one way to a site's database."""

    def __init__(self, database: Database, judge: Judge) -> None:
        self.database = database
        self.log = Log(database, judge)
        self.interactions = Interactions(database)
        self.sessions = Sessions(database)
        self.api_keys = ApiKeys(database)
        self.arrivals = Arrivals(database)
        self.subscriptions = Subscriptions(database)

    @contextmanager
    def read(self) -> Iterator[State]:
        with self.database.reading() as connection:
            yield self._state(connection)

    @contextmanager
    def change(self) -> Iterator[State]:
        """All that the block changes is published at once, or not at all."""
        with self.database.changing() as connection:
            yield self._state(connection)

    @contextmanager
    def amend(self) -> Iterator[State]:
        """As `change`, for what no server needs to take up."""
        with self.database.writing() as connection:
            connection.execute(_LOCK)
            yield self._state(connection)

    def revision(self) -> int:
        """A number that grows with each `change`."""
        with self.database.quickly() as executor:
            ((count,),) = executor.execute(_CHANGES, {}).fetchall()
        return int(count)

    def check(self) -> None:
        """Raise unless the database takes writes."""
        with self.database.writing(durable=False) as connection:
            connection.execute(_LOCK)

    def verify(self) -> None:
        """Raise unless the database is sound and takes writes. This reads all of it."""
        verify_database(self.database)
        self.check()

    def discard_damaged(self) -> None:
        """Make way for a new database, unless this one is sound. Its files are kept."""
        try:
            verify_database(self.database)
        except DatabaseDamaged:
            self.database.set_aside()
        else:
            raise StriverError("The database is sound, so it was not replaced.")

    def _state(self, connection: sql.Connection) -> State:
        return State(
            Models(connection), Experiments(connection), Curation(self.database, connection)
        )
