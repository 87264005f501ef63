"""An experiment's searches as arrays, read from one index without visiting the table."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import sqlalchemy as sql

from striver.records import Experiment, Integers, Origin
from striver.store.database import Database
from striver.store.schema import impressions

_COLUMN = impressions.c
_OUTCOME = (_COLUMN.flag, _COLUMN.credits, _COLUMN.arm, _COLUMN.top_click, _COLUMN.click_count)


@dataclass(frozen=True, slots=True)
class Outcomes:
    """The arrays hold the unflagged searches, oldest first; of an interleaving, the clicked."""

    searches: int
    flagged: dict[str, int]
    span: tuple[int, ...]
    """The numbers of the first and last search, if there is one."""
    numbers: Integers
    visitors: Integers
    """Numbered from 0, in no particular order."""
    credits: Integers
    """One row a ranker."""
    arms: Integers
    top_clicks: Integers
    """0 for a search without a click."""
    click_counts: Integers


def read_outcomes(database: Database, experiment: Experiment, origin: Origin) -> Outcomes:
    """Searches with the same outcome come joined in one row, which is far quicker to fetch."""
    wanted: sql.ColumnElement[bool] = _COLUMN.flag.is_(None)
    if experiment.method != "split":
        wanted &= _COLUMN.credits.is_not(None)
    # The log names visitors by pseudonyms, which hold no line break.
    names = sql.func.aggregate_strings(_COLUMN.visitor, "\n").filter(wanted)
    serials = sql.func.aggregate_strings(sql.cast(_COLUMN.number, sql.Text), " ").filter(wanted)
    query = (
        sql.select(*_OUTCOME, names.label("visitors"), serials.label("numbers"))
        .add_columns(sql.func.count().label("size"), sql.func.min(_COLUMN.number).label("first"))
        .add_columns(sql.func.max(_COLUMN.number).label("last"))
        .where(_COLUMN.experiment == experiment.id, _COLUMN.origin == origin)
        .group_by(*_OUTCOME)
    )
    with database.reading() as connection:
        groups = connection.execute(query).all()

    flagged: Counter[str] = Counter()
    for group in groups:
        if group.flag is not None:
            flagged[group.flag] += group.size
    kept = [group for group in groups if group.numbers]
    numbers = np.fromstring(" ".join(group.numbers for group in kept), np.int64, sep=" ")
    order = np.argsort(numbers, kind="stable")
    group_of = np.repeat(np.arange(len(kept)), [group.size for group in kept])[order]
    hashes = map(hash, chain.from_iterable(group.visitors.split("\n") for group in kept))
    _, visitors = np.unique(np.fromiter(hashes, np.int64, len(numbers)), return_inverse=True)
    teams = len(experiment.rankers)
    credits = [group.credits.split(",") if group.credits else [0] * teams for group in kept]

    def spread(values: Iterable[int | None]) -> Integers:
        return np.array([value or 0 for value in values], np.int8)[group_of]

    return Outcomes(
        searches=sum(group.size for group in groups),
        flagged=dict(flagged),
        span=(min(g.first for g in groups), max(g.last for g in groups)) if groups else (),
        numbers=numbers[order],
        visitors=visitors[order],
        credits=np.array(credits, np.int8).reshape(-1, teams).T.take(group_of, axis=1),
        arms=spread(group.arm for group in kept),
        top_clicks=spread(group.top_click for group in kept),
        click_counts=spread(group.click_count for group in kept),
    )


def read_times(database: Database, numbers: Iterable[int]) -> dict[int, float]:
    """When these impressions were served."""
    query = sql.select(_COLUMN.number, _COLUMN.time).where(_COLUMN.number.in_(set(numbers)))
    with database.reading() as connection:
        return {row.number: row.time for row in connection.execute(query)}
