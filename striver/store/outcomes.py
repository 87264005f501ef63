"""An experiment's searches as arrays, read from one index without visiting the table."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import sqlalchemy as sql

from striver.core.records import Experiment, Integers, Origin
from striver.store.database import Database
from striver.store.networks import NETWORK_OR_VISITOR, has_many_networks
from striver.store.schema import impressions

_COLUMN = impressions.c
_OUTCOME = (_COLUMN.flag, _COLUMN.credits, _COLUMN.arm, _COLUMN.top_click, _COLUMN.click_count)


@dataclass(frozen=True, slots=True)
class Outcomes:
    """The arrays hold the unflagged searches, oldest first; of an interleaving, the clicked."""

    searches: int
    flagged: dict[str, int]
    numbers: Integers
    visitors: Integers
    """Numbered from 0, in no particular order. An interleaving has only `voters` here."""
    voters: Integers
    """Numbered likewise: networks where the site has many, and else visitors."""
    credits: Integers
    """One row a ranker."""
    arms: Integers
    top_clicks: Integers
    """0 for a search without a click."""
    click_counts: Integers


def read_outcomes(database: Database, experiment: Experiment, origin: Origin) -> Outcomes:
    """Searches with the same outcome come joined in one row, which is far quicker to fetch."""
    its_own = (_COLUMN.experiment == experiment.id) & (_COLUMN.origin == origin)
    # The log names visitors by pseudonyms, which hold no line break.
    with database.reading(slow=True) as connection:
        by_network = has_many_networks(connection, origin)
    columns = {"voters": NETWORK_OR_VISITOR if by_network else _COLUMN.visitor}
    if by_network and experiment.method == "split":
        columns["visitors"] = _COLUMN.visitor
    names = [sql.func.aggregate_strings(each, "\n").label(name) for name, each in columns.items()]
    serials = sql.func.aggregate_strings(sql.cast(_COLUMN.number, sql.Text), " ").label("numbers")
    size = sql.func.count().label("size")
    wanted = sql.select(*_OUTCOME, *names, serials, size).where(its_own, _COLUMN.flag.is_(None))
    if experiment.method != "split":
        wanted = wanted.where(_COLUMN.credits.is_not(None))
    by_flag = sql.select(_COLUMN.flag, size).where(its_own).group_by(_COLUMN.flag)
    with database.reading(slow=True) as connection:
        kept = connection.execute(wanted.group_by(*_OUTCOME)).all()
        # Counted second, so that searches logged meanwhile cannot make the total too low.
        counts = {row.flag: row.size for row in connection.execute(by_flag)}

    numbers = np.fromstring(" ".join(group.numbers for group in kept), np.int64, sep=" ")
    order = np.argsort(numbers, kind="stable")
    group_of = np.repeat(np.arange(len(kept)), [group.size for group in kept])[order]
    teams = len(experiment.rankers)
    credits = [group.credits.split(",") if group.credits else [0] * teams for group in kept]

    def spread(values: Iterable[int | None]) -> Integers:
        return np.array([value or 0 for value in values], np.int8)[group_of]

    def numbered(column: str) -> Integers:
        names = chain.from_iterable(getattr(group, column).split("\n") for group in kept)
        hashes = np.fromiter(map(hash, names), np.int64, len(numbers))
        return np.unique(hashes, return_inverse=True)[1][order]

    voters = numbered("voters")
    return Outcomes(
        searches=sum(counts.values()),
        flagged={flag: count for flag, count in counts.items() if flag is not None},
        numbers=numbers[order],
        visitors=numbered("visitors") if "visitors" in columns else voters,
        voters=voters,
        credits=np.array(credits, np.int8).reshape(-1, teams).T.take(group_of, axis=1),
        arms=spread(group.arm for group in kept),
        top_clicks=spread(group.top_click for group in kept),
        click_counts=spread(group.click_count for group in kept),
    )


def experiments_before(database: Database, time: float) -> list[tuple[int, Origin]]:
    """Each experiment and kind of traffic that has a search older than this."""
    query = sql.select(_COLUMN.experiment, _COLUMN.origin).distinct()
    query = query.where(_COLUMN.time < time, _COLUMN.experiment.is_not(None))
    with database.reading(slow=True) as connection:
        return [(row.experiment, row.origin) for row in connection.execute(query)]


def read_times(database: Database, numbers: Iterable[int]) -> dict[int, float]:
    """When these impressions were served."""
    query = sql.select(_COLUMN.number, _COLUMN.time).where(_COLUMN.number.in_(set(numbers)))
    with database.reading(slow=True) as connection:
        return {row.number: row.time for row in connection.execute(query)}
