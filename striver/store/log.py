"""The click log: writing impressions and clicks, and reading them back whole."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import Any

import sqlalchemy as sql

from striver.core.errors import NotShown
from striver.core.records import IMPORTED, UNINDEXED, Click, Impression, Listing, Origin, Outcome
from striver.store import packing
from striver.store.database import Database
from striver.store.driver import Executor, Rows
from striver.store.schema import clicks, details, impressions

_BATCH = 500
_PLAIN = [name for name in Impression.__match_args__ if name in impressions.c]
_plain = attrgetter(*_PLAIN)
_WHOLE = sql.select(impressions, details.c.listing).join(
    details, details.c.impression == impressions.c.number
)
# Built once: making a statement costs more than running it.
_BY_ID = _WHOLE.where(impressions.c.id == sql.bindparam("id"))
_LOCKED_BY_ID = _BY_ID.with_for_update(of=impressions)
_BY_DEDUP_KEY = _WHOLE.where(
    impressions.c.dedup_key == sql.bindparam("dedup_key"),
    impressions.c.time > sql.bindparam("since"),
).order_by(impressions.c.number.desc())
_LOCK_DEDUP_KEY = sql.text("SELECT pg_advisory_xact_lock(:dedup_key)")
_CLICKS = sql.select(clicks).where(clicks.c.impression == sql.bindparam("number"))
_NUMBER = sql.select(impressions.c.number).where(impressions.c.id == sql.bindparam("id"))
_ADD_IMPRESSION, _ADD_CLICK = impressions.insert(), clicks.insert()
# For RETURNING, SQLite would make a temporary table.
_ADD_DETAILS = details.insert().values(impression=_NUMBER.scalar_subquery())
_UPDATE = impressions.update().where(impressions.c.number == sql.bindparam("which"))
_EXTEND_SEEN = (
    impressions.update()
    .where(impressions.c.id == sql.bindparam("which"), impressions.c.seen < sql.bindparam("rank"))
    .values(seen=sql.bindparam("rank"))
)
_UPDATE_CLICK = clicks.update().where(
    clicks.c.impression == sql.bindparam("number"), clicks.c.rank == sql.bindparam("which")
)

Judge = Callable[[Impression, Sequence[Click]], Outcome]


@dataclass(frozen=True, slots=True)
class Volume:
    """How much is logged. `last` numbers the newest impression; numbers only grow."""

    impressions: int
    clicks: int
    clicked_impressions: int
    last: int
    last_time: float | None


class Log:
    """Impressions and their clicks. `judge` sums up an impression whenever its clicks change."""

    def __init__(self, database: Database, judge: Judge) -> None:
        self._database = database
        self._judge = judge

    def add(
        self, impression: Impression, dedup_key: int | None = None, since: float | None = None
    ) -> Impression:
        """Store an impression, unless one after `since` has its key; returns the one kept."""
        packed = _packed(impression)
        with self._database.quickly(writes=True) as connection:
            repeat = {"dedup_key": dedup_key, "since": since}
            if since is not None:
                if not self._database.file:  # SQLite has one writer at a time anyway.
                    connection.execute(_LOCK_DEDUP_KEY, repeat)
                if row := _first(connection.execute(_BY_DEDUP_KEY, repeat)):
                    return _impression(row)
            self._insert(connection, impression, packed, dedup_key)
        return impression

    def merge(self, batch: Iterable[Impression]) -> tuple[int, int]:
        """Store what is new of these impressions and their clicks; count both.

        One that was imported before takes the results given now.
        """
        new_impressions = new_clicks = 0
        with self._database.writing() as connection:
            for impression in batch:
                row = _first(connection.execute(_LOCKED_BY_ID, {"id": impression.id}))
                if row is None:
                    self._insert(connection, impression, _packed(impression), None)
                    new_impressions += 1
                    new_clicks += len(impression.clicks)
                else:
                    stored = _impression(row)
                    if stored.listing.method == IMPORTED and impression.listing != stored.listing:
                        stored = impression
                        gained = {n: getattr(impression, n) for n in ("flag", "seen", "total")}
                        theirs = details.update().filter_by(impression=row.number)
                        connection.execute(theirs.values(_packed(impression)))
                        connection.execute(_UPDATE, {"which": row.number, **gained})
                    new_clicks += self._add_clicks(
                        connection, row.number, stored, impression.clicks
                    )
        return new_impressions, new_clicks

    def find(self, impression_id: str) -> Impression | None:
        """The impression with this id, without its clicks and snapshot."""
        with self._database.quickly() as connection:
            row = _first(connection.execute(_BY_ID, {"id": impression_id}))
        return _impression(row) if row else None

    def find_repeat(self, dedup_key: int, since: float) -> Impression | None:
        """The newest impression with this key, if there is one after `since`."""
        with self._database.quickly() as connection:
            row = _first(
                connection.execute(_BY_DEDUP_KEY, {"dedup_key": dedup_key, "since": since})
            )
        return _impression(row) if row else None

    def extend_seen(self, impression_id: str, rank: int) -> None:
        """Note that the visitor has paged down to this rank."""
        with self._database.quickly(writes=True) as connection:
            connection.execute(_EXTEND_SEEN, {"which": impression_id, "rank": rank})

    def add_click(
        self, impression_id: str, locate: Callable[[Listing], int], time: float, flag: str | None
    ) -> Origin:
        """Store a click on the rank that `locate` finds. Repeating it changes nothing.

        Gives its origin. It survives a power cut once the database is synced.
        """
        with self._database.quickly(writes=True) as connection:
            row = _first(connection.execute(_LOCKED_BY_ID, {"id": impression_id}))
            if row is None:
                raise NotShown("No such impression is in the log.")
            impression = _impression(row)
            click = Click(locate(impression.listing), time, flag)
            if not 1 <= click.rank <= impression.seen:
                raise NotShown("That impression did not show this result.")
            self._add_clicks(connection, row.number, impression, [click])
        return impression.origin

    def volume(self, origin: Origin | None = None, after: int = 0) -> Volume:
        """Counts of the impressions numbered above `after`, and of their trusted clicks."""
        column = impressions.c
        query = sql.select(
            sql.func.count(),
            sql.func.coalesce(sql.func.sum(column.click_count), 0),
            sql.func.count(sql.case((column.flag.is_(None), column.top_click))),
            sql.func.coalesce(sql.func.max(column.number), after),
            sql.func.max(column.time),
        ).where(column.number > after, *([column.origin == origin] if origin else []))
        with self._database.reading(slow=True) as connection:
            return Volume(*connection.execute(query).one())

    def number_before(self, origin: Origin, count: int) -> int:
        """The number of the impression that `count` later ones of this origin follow; else 0."""
        query = sql.select(impressions.c.number).filter_by(origin=origin)
        with self._database.reading(slow=True) as connection:
            newest_first = query.order_by(impressions.c.number.desc())
            return connection.scalar(newest_first.offset(count).limit(1)) or 0

    def has(self, origin: Origin, *, clicked: bool = False) -> bool:
        """Whether any impression, or any with a trusted click, has this origin."""
        query = sql.select(impressions.c.number).where(impressions.c.origin == origin).limit(1)
        if clicked:
            query = query.where(impressions.c.click_count > 0)
        with self._database.reading(slow=True) as connection:
            return connection.scalar(query) is not None

    def stream(
        self, origin: Origin, *, after: int = 0, until: int | None = None, snapshots: bool = False
    ) -> Iterator[tuple[int, Impression]]:
        """Numbered impressions with their clicks, oldest first, in bounded memory."""
        while True:
            wanted = (impressions.c.origin == origin) & (impressions.c.number > after)
            if until is not None:
                wanted &= impressions.c.number <= until
            if not (batch := self._batch(wanted, snapshots)):
                return
            yield from batch
            after = batch[-1][0]

    def fetch(self, numbers: Iterable[int]) -> Iterator[tuple[int, Impression]]:
        """These impressions with their clicks and snapshots, oldest first."""
        remaining = iter(sorted(numbers))
        while chunk := list(islice(remaining, _BATCH)):
            yield from self._batch(impressions.c.number.in_(chunk), snapshots=True)

    def _batch(
        self, wanted: sql.ColumnElement[bool], snapshots: bool
    ) -> list[tuple[int, Impression]]:
        query = _WHOLE.where(wanted).order_by(impressions.c.number).limit(_BATCH)
        if snapshots:
            query = query.add_columns(details.c.snapshot)
        clicks_of = defaultdict(list)
        with self._database.reading(slow=True) as connection:
            rows = connection.execute(query).all()
            theirs = sql.select(clicks).where(clicks.c.impression.in_([row.number for row in rows]))
            for number, *click in connection.execute(theirs.order_by("time", "rank")):
                clicks_of[number].append(Click(*click))
        return [
            (row.number, _impression(row, clicks_of[row.number], snapshots and row.snapshot))
            for row in rows
        ]

    def _insert(
        self,
        connection: Executor,
        impression: Impression,
        packed: dict[str, bytes | None],
        dedup_key: int | None,
    ) -> None:
        values = dict(zip(_PLAIN, _plain(impression), strict=True))
        values.update(dedup_key=dedup_key, arm=impression.listing.arm, click_count=0)
        connection.execute(_ADD_IMPRESSION, values)
        connection.execute(_ADD_DETAILS, {"id": impression.id, **packed})
        if impression.clicks:
            ((number,),) = connection.execute(_NUMBER, {"id": impression.id}).fetchall()
            self._add_clicks(connection, number, impression, impression.clicks)

    def _add_clicks(
        self, connection: Executor, number: int, impression: Impression, new: Iterable[Click]
    ) -> int:
        rows = connection.execute(_CLICKS, {"number": number}).fetchall()
        known = {row.rank: Click(row.rank, row.time, row.flag) for row in rows}
        added = 0
        for click in new:
            values = {"time": click.time, "flag": click.flag}
            if click.rank not in known:
                connection.execute(_ADD_CLICK, {"impression": number, "rank": click.rank, **values})
            elif known[click.rank].flag and not click.flag:
                # A prefetch must not hide the person's own click that follows it.
                connection.execute(_UPDATE_CLICK, {"number": number, "which": click.rank, **values})
            else:
                continue
            known[click.rank] = click
            added += 1
        if added:
            outcome = self._judge(impression, list(known.values()))
            summary = {
                "click_count": len(outcome.ranks),
                "top_click": outcome.top,
                "credits": ",".join(map(str, outcome.credits)) if outcome.ranks else None,
                "flag": outcome.flag,
            }
            connection.execute(_UPDATE, {"which": number, **summary})
        return added


def lacks_results(impression: Impression) -> bool:
    """Whether it was imported before its results were known, or were indexed."""
    unknown = impression.listing.method == IMPORTED and not impression.seen
    return unknown or impression.flag == UNINDEXED


def _first(rows: Rows) -> Any:
    return next(iter(rows.fetchall()), None)


def _packed(impression: Impression) -> dict[str, bytes | None]:
    listing, snapshot = impression.listing, impression.snapshot
    return {
        "listing": packing.pack(listing),
        "snapshot": packing.pack_snapshot(snapshot, listing) if snapshot else None,
    }


def _impression(
    row: Any, its_clicks: Sequence[Click] = (), snapshot: bytes | bool | None = None
) -> Impression:
    listing = packing.unpack_listing(row.listing)
    columns = row._asdict()
    columns["recognised"] = bool(row.recognised)
    return Impression(
        **{name: columns[name] for name in _PLAIN},
        listing=listing,
        clicks=tuple(its_clicks),
        snapshot=packing.unpack_snapshot(snapshot, listing)
        if isinstance(snapshot, bytes)
        else None,
    )
