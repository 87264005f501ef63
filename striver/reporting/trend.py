"""Searches and their failures over time."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from striver.core.times import DAY
from striver.reporting.search_outcomes import EndedSearch, RecentOutcomes

HOUR, WEEK = 3600, 7 * DAY
_MOST_PERIODS = 48


@dataclass(frozen=True, slots=True)
class Period:
    """`success_rate` is None without searches."""

    start: float
    searches: int
    failed: int
    success_rate: float | None


@dataclass(frozen=True, slots=True)
class Trend:
    total: Period
    periods: list[Period]
    """Oldest first, quiet ones included."""
    period_seconds: int
    weeks: list[Period]
    """The last seven days, after the seven before; empty for a shorter log."""
    outcomes: dict[str, int]
    left_out: dict[str, int]
    is_cut: bool
    """Whether the limit on the number of searches set the start."""


def count_trend(recent: RecentOutcomes, now: float) -> Trend:
    """By the hour for up to two days, by quarter days for up to four, and else by the day."""
    searches = recent.searches
    first, last = (searches[0].search.time, searches[-1].search.time) if searches else (0, 0)
    span = last - first
    days = max(1, math.ceil(span / DAY / _MOST_PERIODS))  # A simulation may run for months.
    step = HOUR if span < 2 * DAY else 6 * HOUR if span < 4 * DAY else days * DAY
    slots = int(last // step - first // step) + bool(searches)
    has_two_weeks = bool(searches) and first <= now - 2 * WEEK
    return Trend(
        total=_period(first, len(searches), sum(it.outcome != "success" for it in searches)),
        periods=_periods(searches, first // step * step, step, slots),
        period_seconds=step,
        weeks=_periods(searches, now - 2 * WEEK, WEEK, 2) if has_two_weeks else [],
        outcomes=dict(Counter(each.outcome for each in searches).most_common()),
        left_out=recent.left_out,
        is_cut=recent.is_cut,
    )


def _periods(searches: Sequence[EndedSearch], start: float, step: int, count: int) -> list[Period]:
    ends = Counter(((it.search.time - start) // step, it.outcome == "success") for it in searches)
    return [
        _period(start + n * step, ends[n, True] + ends[n, False], ends[n, False])
        for n in range(count)
    ]


def _period(start: float, searches: int, failed: int) -> Period:
    return Period(start, searches, failed, 1 - failed / searches if searches else None)
