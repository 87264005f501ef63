"""Deleting searches: from the models, then from the log, then from the database's files.

In that order a run that was killed can be repeated, since the log still says what to take out.
"""

import secrets
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from math import inf

import sqlalchemy as sql

from striver.core.errors import StriverError
from striver.core.fixes import NOTES, VisitorCounts
from striver.core.training_summary import Support, TrainingSummary
from striver.ranking.model import DamagedModel, Model
from striver.store.compacting import compact, release_space
from striver.store.curation import Curation
from striver.store.database import Database
from striver.store.models import ModelEntry, Models
from striver.store.popular import LEAST_VISITORS
from striver.store.schema import artefacts, clicks, details, fixes, impressions, interactions
from striver.store.subscriptions import Subscriptions

_BATCH = 1000  # Small enough that searches never wait long for the write lock.
_MARK = "erasure"
_Condition = sql.ColumnElement[bool]
_Choice = Callable[[sql.Table], _Condition]
"""Which rows go, of the searches or of the interactions."""

FROM_VISITORS = "visitors:"
"""Starts the name of an artefact that is made from what visitors did. An erasure drops it."""


@dataclass(frozen=True, slots=True)
class Erased:
    """How many searches, interactions and feeds are gone, and the versions that lost something."""

    searches: int
    models: list[str]
    interactions: int = 0
    feeds: int = 0


class ErasedMeanwhile(StriverError):
    """What was read from the log must not be stored, as some of it may have been deleted."""


def erase_before(database: Database, time: float, *, routine: bool = False) -> Erased:
    """Delete what was logged before this. A `routine` run does nothing if there is none."""

    def older(table: sql.Table) -> _Condition:
        return table.c.time < time

    if routine and not any(_numbers(database, it, older(it)) for it in (impressions, interactions)):
        return Erased(0, [])
    return _erase(database, older, personal=False, routine=routine)


def erase_visitor(database: Database, names: Collection[str]) -> Erased:
    """Delete the searches, interactions and feeds of a visitor logged under any of these names."""
    feeds = Subscriptions(database).revoke_visitors(names)
    erased = _erase(database, lambda it: it.c.visitor.in_(names), personal=True, routine=False)
    return replace(erased, feeds=feeds)


def erasure_mark(database: Database) -> bytes | None:
    """A value that changes with each erasure."""
    with database.reading() as connection:
        return Curation(database, connection).artefact(_MARK)


def require_mark(curation: Curation, mark: bytes | None) -> None:
    """Within a change, raise if searches were erased since `erasure_mark` gave this."""
    if curation.artefact(_MARK) != mark:
        raise ErasedMeanwhile(
            "Searches were deleted while the model learned, so it was not stored. Train again."
        )


def _erase(database: Database, chosen: _Choice, *, personal: bool, routine: bool) -> Erased:
    deleted = chosen(impressions)
    scrubber = _ModelScrubber(database, deleted, personal)
    changed = scrubber.scrub_new_versions()
    _forget_in_fixes(database, deleted, personal)
    searches = _delete(database, impressions, deleted, details.c.impression, clicks.c.impression)
    others = _delete(database, interactions, chosen(interactions))
    # Training that is under way either stores its model before this, or is refused.
    with database.changing() as connection:
        connection.execute(database.upsert(artefacts, name=_MARK, data=secrets.token_bytes(8)))
        connection.execute(artefacts.delete().where(artefacts.c.name.startswith(FROM_VISITORS)))
    changed += scrubber.scrub_new_versions()
    compact(database, routine)
    return Erased(searches, list(dict.fromkeys(changed)), others)


def _delete(
    database: Database, table: sql.Table, deleted: _Condition, *references: sql.Column[int]
) -> int:
    """Delete these rows, with those that refer to their numbers; returns how many."""
    count = after = 0
    while numbers := _numbers(database, table, deleted & (table.c.number > after)):
        with database.writing() as connection:
            for column in (table.c.number, *references):
                connection.execute(sql.delete(column.table).where(column.in_(numbers)))
        count, after = count + len(numbers), numbers[-1]
        release_space(database)
    return count


def _forget_in_fixes(database: Database, deleted: _Condition, personal: bool) -> None:
    """A fix keeps a visitor's query only while the log does, unless many visitors made it.

    A note goes whole. A rule is the operator's own, and keeps just the words that it is for.
    """
    text = sql.func.lower(impressions.c.query)
    none_stays = sql.func.count(sql.case((~deleted, 1))) == 0
    going = sql.select(text).where(text.in_(sql.select(sql.func.lower(fixes.c.query))))
    ids = sql.select(fixes.c.id).where(
        sql.func.lower(fixes.c.query).in_(going.group_by(text).having(none_stays))
    )
    with database.reading(slow=True) as connection:
        if not (concerned := set(connection.scalars(ids))):
            return
    with database.changing() as connection:
        curation = Curation(database, connection)
        for fix in curation.fixes():
            if fix.id in concerned and (personal or fix.before.visitors < LEAST_VISITORS):
                if fix.kind in NOTES:
                    curation.remove_fix(fix)
                else:
                    query = fix.term or fix.query
                    curation.set_fix(replace(fix, query=query, before=VisitorCounts()))


def _numbers(database: Database, table: sql.Table, wanted: _Condition) -> list[int]:
    number = table.c.number
    batch = sql.select(number).where(wanted).order_by(number).limit(_BATCH)
    with database.reading(slow=True) as connection:
        return list(connection.scalars(batch))


class _ModelScrubber:
    """Takes out of each model the queries that it may not remember without the deleted searches.

    A `personal` erasure also takes out those that others searched too: clicks are added up in a
    model, and one visitor's cannot be subtracted.
    """

    def __init__(self, database: Database, deleted: _Condition, personal: bool) -> None:
        self._database, self._deleted, self._personal = database, deleted, personal
        self._seen: set[tuple[str, int]] = set()
        column = impressions.c
        by_query = sql.select(
            *(column.origin, column.query_key),
            sql.func.min(sql.case((~deleted, column.number))),
            sql.func.min(sql.case((deleted, column.number))),
            sql.func.count(sql.case((~deleted & column.recognised, column.visitor)).distinct()),
        )
        by_query = by_query.where(deleted | column.flag.is_(None))
        with database.reading(slow=True) as connection:
            rows = connection.execute(by_query.group_by(column.origin, column.query_key))
            self._queries = {(origin, key): rest for origin, key, *rest in rows}

    def scrub_new_versions(self) -> list[str]:
        """Those of the versions not met before, or refreshed since, that lost something."""
        with self._database.reading() as connection:
            stored = {
                (e.version, e.summary.last_impression): e for e in Models(connection).entries()
            }
        entries = [entry for state, entry in stored.items() if state not in self._seen]
        self._seen.update(stored)
        return [
            each.version for each in entries if not _is_blank(each) and self._scrub(each.version)
        ]

    def _scrub(self, version: str) -> bool:
        with self._database.reading() as connection:
            if self._scrubbed(connection, version) is None:
                return False
        with self._database.changing() as connection:
            # Read again under the lock, lest this undo another erasure's work.
            if scrubbed := self._scrubbed(connection, version):
                Models(connection).rewrite(version, *scrubbed)
        return True

    def _scrubbed(
        self, connection: sql.Connection, version: str
    ) -> tuple[TrainingSummary, Model | None] | None:
        """What to store in place of this version, or None if it may stay as it is."""
        models = Models(connection)
        entry, in_use = models.entry(version), version in models.in_use()
        try:
            model = models.model(version)
        except DamagedModel:  # What it still holds cannot be told, and it never serves again.
            return replace(entry.summary, remembered=0, support=None), None
        queries = model.memory.queries if model.memory else []
        kept = {query for query in queries if self._may_stay(entry, query, in_use)}
        support = entry.summary.support
        if support:
            cited = impressions.c.number.in_([each.impression for each in support.heaviest])
            logged = sql.select(*impressions.c["number", "query_key"]).where(cited, ~self._deleted)
            staying = {number for number, query in connection.execute(logged) if query in kept}
            support = Support(
                support.count, [v for v in support.heaviest if v.impression in staying]
            )
        if len(kept) == len(queries) and support == entry.summary.support and not entry.damaged:
            return None
        return replace(entry.summary, remembered=len(kept), support=support), model.keeping(kept)

    def _may_stay(self, entry: ModelEntry, query: str, in_use: bool) -> bool:
        first_kept, first_deleted, visitors = self._queries.get((entry.origin, query), (0, 0, 0))
        learned_to = entry.summary.last_impression or inf
        if self._personal and first_deleted and first_deleted <= learned_to:
            return False
        # Or else retention would leave visitors with no memory of the commonest queries.
        is_common = in_use and visitors >= LEAST_VISITORS
        return bool(first_kept and first_kept <= learned_to) or is_common


def _is_blank(entry: ModelEntry) -> bool:
    summary = entry.summary
    cites = summary.support and summary.support.heaviest
    return not (summary.remembered or cites or entry.damaged)
