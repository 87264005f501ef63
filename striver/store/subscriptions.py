"""What visitors follow by feed."""

import secrets
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace

import orjson
import sqlalchemy as sql

from striver.core.errors import StriverError
from striver.core.keys import stable_number
from striver.core.signing import is_user_pseudonym
from striver.core.times import DAY
from striver.store.database import Database
from striver.store.schema import changes, interactions, subscriptions

OPENED = "feed opened"
MOST_PER_VISITOR, MOST_PER_NETWORK, MOST_ANONYMOUS = 20, 100, 10_000
UNFETCHED_DAYS, IDLE_DAYS = 7, 90
_COLUMN = subscriptions.c


class TooManyFeeds(StriverError):
    """A limit on feeds is reached."""


@dataclass(frozen=True, slots=True)
class Interest:
    """A search, some example documents, or both."""

    query: str = ""
    filters: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()

    @property
    def search(self) -> str:
        return " ".join([self.query, *self.filters]).strip()

    @property
    def description(self) -> str:
        return self.search or f"{len(self.keys)} example document{'s' * (len(self.keys) != 1)}"


@dataclass(frozen=True, slots=True)
class Subscription:
    """It holds no rights: what it may show is decided anew by each request."""

    id: str
    """The secret in its address."""
    visitor: str
    interest: Interest
    created: float
    fetched: float | None = None
    """When a reader last asked for it, to the day."""

    @property
    def detail(self) -> dict[str, int]:
        """Marks its interactions. An entry's link has it, and may be passed on, so it is no id."""
        return {"feed": stable_number(self.id)}


class Subscriptions:
    """Nothing is cached, so a revoked feed ends at once on every node."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, visitor: str, network: str, interest: Interest, now: float) -> Subscription:
        """A new one, unless the visitor follows just this already."""
        self.expire(now)
        with self._database.writing() as connection:
            connection.execute(changes.update().values(count=changes.c.count))  # Takes the lock.
            theirs = _read(connection, _COLUMN.visitor == visitor)
            if same := [each for each in theirs if each.interest == interest]:
                return same[0]
            if len(theirs) >= MOST_PER_VISITOR:
                raise TooManyFeeds(f"You have {MOST_PER_VISITOR} feeds. End one to make another.")
            if not (is_user := is_user_pseudonym(visitor)):
                _require_room(connection, network)
            made = Subscription(secrets.token_hex(12), visitor, interest, now)
            row = asdict(made) | {"network": network, "is_user": is_user}
            connection.execute(subscriptions.insert().values(row))
        return made

    def find(self, id: str) -> Subscription | None:
        with self._database.reading() as connection:
            return next(iter(_read(connection, _COLUMN.id == id)), None)

    def all(self, visitor: str | None = None) -> list[Subscription]:
        """Everyone's or one visitor's, the newest first."""
        with self._database.reading() as connection:
            return _read(connection, sql.true() if visitor is None else _COLUMN.visitor == visitor)

    def note_fetch(self, subscription: Subscription, now: float) -> None:
        if now - (subscription.fetched or 0) > DAY:
            with self._database.writing(durable=False) as connection:
                update = subscriptions.update().filter_by(id=subscription.id)
                connection.execute(update.values(fetched=now))

    def opened(self, subscription: Subscription, most: int) -> list[str]:
        """The keys of the documents that were last opened from it."""
        column = interactions.c
        query = sql.select(column.key).where(_opened_from(subscription)).group_by(column.key)
        with self._database.reading() as connection:
            latest = query.order_by(sql.func.max(column.number).desc()).limit(most)
            return list(connection.scalars(latest))

    def forget_opened(self, subscription: Subscription) -> None:
        with self._database.writing() as connection:
            connection.execute(interactions.delete().where(_opened_from(subscription)))

    def revoke(self, id: str | None) -> int:
        """End one, or with None all; returns how many."""
        return self._delete(sql.true() if id is None else _COLUMN.id == id)

    def revoke_visitors(self, names: Collection[str]) -> int:
        """End those of a visitor who has any of these names; returns how many."""
        return self._delete(_COLUMN.visitor.in_(names))

    def expire(self, now: float) -> int:
        """End those that no reader asks for; returns how many."""
        unfetched = _COLUMN.fetched.is_(None) & (_COLUMN.created < now - UNFETCHED_DAYS * DAY)
        return self._delete(unfetched | (_COLUMN.fetched < now - IDLE_DAYS * DAY))

    def _delete(self, chosen: sql.ColumnElement[bool]) -> int:
        with self._database.reading() as connection:
            ended = _read(connection, chosen)
        for each in ended:
            with self._database.writing(durable=each is ended[-1]) as connection:
                connection.execute(subscriptions.delete().filter_by(id=each.id))
                connection.execute(interactions.delete().where(_opened_from(each)))
        return len(ended)


def _require_room(connection: sql.Connection, network: str) -> None:
    count = sql.select(sql.func.count()).select_from(subscriptions).where(~_COLUMN.is_user)
    if connection.execute(count.filter_by(network=network)).scalar_one() >= MOST_PER_NETWORK:
        raise TooManyFeeds(
            f"Your network has made {MOST_PER_NETWORK} feeds this month. End one, sign in, or ask "
            "the operator to list it in `trusted_networks`."
        )
    if connection.execute(count).scalar_one() >= MOST_ANONYMOUS:
        raise TooManyFeeds(
            f"This site has {MOST_ANONYMOUS:,} feeds of guests, and takes no more. Sign in, or "
            "follow the feed of all news."
        )


def _read(connection: sql.Connection, wanted: sql.ColumnElement[bool]) -> list[Subscription]:
    query = sql.select(*(_COLUMN[name] for name in Subscription.__slots__)).where(wanted)
    found = []
    for row in connection.execute(query.order_by(_COLUMN.created.desc(), _COLUMN.id)):
        stored = row.interest
        interest = Interest(stored["query"], tuple(stored["filters"]), tuple(stored["keys"]))
        found.append(replace(Subscription(*row), interest=interest))
    return found


def _opened_from(subscription: Subscription) -> sql.ColumnElement[bool]:
    column, detail = interactions.c, orjson.dumps(subscription.detail).decode()
    is_theirs = column.visitor == subscription.visitor
    return is_theirs & (column.kind == OPENED) & (column.detail == detail)
