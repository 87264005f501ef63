"""What visitors have lately searched for and clicked."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from striver.core.records import PAGE_SIZE, Origin
from striver.core.times import DAY
from striver.reporting.failed_searches import spelling
from striver.store.recent import LoggedSearch, trusted_clicks
from striver.store.store import Store

WINDOW = 10_000
"""How many of the newest searches the sections on traffic read."""
LISTED = 25
# A degraded page cannot judge a ranker, but a person did search and click.
_BY_PEOPLE = (None, "degraded")


@dataclass(frozen=True, slots=True)
class QueryCount:
    """One query under its commonest spelling. `clicked` is the share of its searches."""

    query: str
    searches: int
    visitors: int
    clicked: float


@dataclass(frozen=True, slots=True)
class RankCount:
    """`share` is of all clicks."""

    rank: str
    clicks: int
    share: float


@dataclass(frozen=True, slots=True)
class DayCount:
    """`clicked` is the share of the day's searches."""

    day: str
    searches: int
    clicked: float | None


@dataclass(frozen=True, slots=True)
class Traffic:
    """The newest searches. All counts but `logged` and `left_out` are of people's searches."""

    logged: int
    first_time: float | None
    last_time: float | None
    left_out: dict[str, int]
    searches: int
    visitors: int
    clicks: int
    clicked_searches: int
    empty_searches: int
    top_queries: list[QueryCount]
    no_results: list[QueryCount]
    no_clicks: list[QueryCount]
    clicks_by_rank: list[RankCount]
    days: list[DayCount]
    query_counts: dict[str, int]
    """How many queries each of the three lists would have without its limit."""


def count_traffic(store: Store, origin: Origin, window: Sequence[LoggedSearch]) -> Traffic:
    """`window` has the newest search first."""
    people = [search for search in window if search.flag in _BY_PEOPLE]
    by_query, by_spelling = defaultdict(list), defaultdict(list)
    for search in people:
        by_query[search.query_key].append(search)
        by_spelling[spelling(search.query)].append(search)  # Quotes change what is found.
    # Judged by the newest search, so that a query leaves the list once it is mended.
    empty = [
        [search for search in each if not search.seen]
        for each in by_spelling.values()
        if not each[0].seen and not each[0].flag
    ]
    ignored = [
        [search for search in each if search.seen]
        for each in by_spelling.values()
        if each[0].seen and not any(search.click_count for search in each)
    ]
    queries = sorted(by_query.values(), key=len, reverse=True)
    numbers = {search.number for search in people}
    clicks = trusted_clicks(store.database, origin, min(numbers)) if numbers else []
    ranks = Counter(min(rank, PAGE_SIZE + 1) for number, rank in clicks if number in numbers)
    shown_ranks = range(1, max(PAGE_SIZE, *ranks) + 1) if ranks else ()
    return Traffic(
        logged=len(window),
        first_time=min((search.time for search in window), default=None),
        last_time=max((search.time for search in window), default=None),
        left_out=dict(Counter(s.flag for s in window if s.flag and s.flag not in _BY_PEOPLE)),
        searches=len(people),
        visitors=len({search.visitor for search in people}),
        clicks=ranks.total(),
        clicked_searches=sum(search.click_count > 0 for search in people),
        empty_searches=sum(not search.seen for search in people),
        top_queries=_counts(queries),
        no_results=_counts(sorted(empty, key=len, reverse=True)),
        no_clicks=_counts(sorted(ignored, key=len, reverse=True)),
        clicks_by_rank=[
            RankCount(f"{rank}{'+' * (rank > PAGE_SIZE)}", ranks[rank], ranks[rank] / ranks.total())
            for rank in shown_ranks
        ],
        days=_days(people, cut_short=len(window) == WINDOW),
        query_counts={
            "top_queries": len(queries),
            "no_results": len(empty),
            "no_clicks": len(ignored),
        },
    )


def _days(searches: Sequence[LoggedSearch], cut_short: bool) -> list[DayCount]:
    """Newest first. A day that the window holds only in part is left out, unless it is the last."""
    logged = Counter(int(search.time // DAY) for search in searches)
    clicked = Counter(int(search.time // DAY) for search in searches if search.click_count)
    first, last = min(logged, default=1), max(logged, default=0)
    return [
        DayCount(
            time.strftime("%Y-%m-%d", time.gmtime(day * DAY)),
            logged[day],
            clicked[day] / logged[day] if logged[day] else None,
        )
        for day in range(last, first + (cut_short and first < last) - 1, -1)[:LISTED]
    ]


def _counts(queries: Iterable[list[LoggedSearch]]) -> list[QueryCount]:
    return [
        QueryCount(
            query=Counter(search.query for search in searches).most_common(1)[0][0],
            searches=len(searches),
            visitors=len({search.visitor for search in searches}),
            clicked=sum(search.click_count > 0 for search in searches) / len(searches),
        )
        for searches in list(queries)[:LISTED]
    ]
