"""How each search ended, going by its clicks and by what its visitor did next."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

from striver.core.records import HALF_TYPED, HIDDEN, REDIRECTED, Origin
from striver.core.times import DAY
from striver.mining.answers.votes import HELPFUL, OPENED
from striver.ranking.dwell import QUICK_RETURN_SECONDS
from striver.store.database import Database
from striver.store.interactions import Interactions
from striver.store.recent import LoggedSearch, last_clicks, recent_searches

SearchOutcome = Literal["success", "no results", "no clicks", "quick return", "reformulated"]
FAILURES: tuple[SearchOutcome, ...] = ("no results", "no clicks", "quick return", "reformulated")

DAYS = 30
MOST_SEARCHES = 50_000
"""So that the time to read them does not grow with the log."""
REFORMULATION_SECONDS = 120
RELATED_RETURN_SECONDS = 30
"""A visitor who is back this soon with some of the same words has not found what they wanted."""
CONTINUED = "continued"
"""The visitor went on with the same query: filtered, sorted or spelled otherwise."""
_WORD = re.compile(r"\w{3,}")


class EndedSearch(NamedTuple):
    search: LoggedSearch
    outcome: SearchOutcome
    led_to: str | None
    """After a failure, the query with which the same visit soon succeeded."""


@dataclass(frozen=True)
class RecentOutcomes:
    """The searches from `start` to `end`."""

    start: float
    end: float
    searches: list[EndedSearch]
    """Those that tell whether search works, oldest first."""
    left_out: dict[str, int]
    """The others, by reason."""
    hidden: list[EndedSearch]
    """Those of the others that only pages matched which their visitor may not see."""
    is_cut: bool
    """Whether the limit on their number, and not the days, set the start."""

    @cached_property
    def networks(self) -> set[str]:
        return {each.search.network for each in self.searches}


def recent_outcomes(
    database: Database, origin: Origin, now: float, days: float = DAYS, most: int = MOST_SEARCHES
) -> RecentOutcomes:
    """Of the `most` newest searches, those of the last days on which the log was written."""
    newest = recent_searches(database, origin, most)
    end = min(now, max((search.time for search in newest), default=now))
    searches = [search for search in newest if search.time >= end - days * DAY]
    clicks = last_clicks(database, searches[-1].number) if searches else {}
    clicks = _answers_taken(database, origin, searches) | clicks
    is_cut = len(searches) == most
    start = min(search.time for search in searches) if is_cut else end - days * DAY
    return RecentOutcomes(start, end, *judge_searches(searches, clicks), is_cut)


def judge_searches(
    searches: Sequence[LoggedSearch], clicks: Mapping[int, float]
) -> tuple[list[EndedSearch], dict[str, int], list[EndedSearch]]:
    """As `RecentOutcomes` has them. `clicks` gives the time of each search's last click."""
    ended, hidden, left_out = list[EndedSearch](), list[EndedSearch](), Counter[str]()
    following: dict[str, tuple[LoggedSearch, str | None]] = {}
    for search in sorted(searches, key=lambda each: (each.time, each.number), reverse=True):
        later, success = following.get(search.visitor, (None, None))
        left = clicks.get(search.number, search.time if search.flag == REDIRECTED else None)
        if later and later.time - (left or search.time) > REFORMULATION_SECONDS:
            later = success = None
        outcome = _outcome(search, left, later)
        if reason := _reason_to_leave_out(search, outcome, later):
            left_out[reason] += 1
            hidden += [EndedSearch(search, outcome, None)] * (reason == HIDDEN)
        elif outcome == "success":
            ended.append(EndedSearch(search, outcome, None))
            success = search.query
        else:
            ended.append(EndedSearch(search, outcome, success))
        following[search.visitor] = search, success
    return ended[::-1], dict(left_out), hidden[::-1]


def _answers_taken(
    database: Database, origin: Origin, searches: Sequence[LoggedSearch]
) -> dict[int, float]:
    """By search: when its visitor opened or praised the answer, which is as good as a click."""
    since = min((search.time for search in searches), default=0)
    events = Interactions(database).stream(origin, (OPENED, HELPFUL), since=since)
    times = {(each.visitor, each.query): each.time for each in events}
    taken = ((it, times.get((it.visitor, it.query), -inf)) for it in (searches if times else ()))
    return {search.number: time for search, time in taken if 0 <= time - search.time < DAY}


def _outcome(search: LoggedSearch, left: float | None, later: LoggedSearch | None) -> SearchOutcome:
    """`left` is when the visitor last left for a page, and `later` is their next search."""
    if left is None:
        return "no results" if not search.seen else "reformulated" if later else "no clicks"
    away, (soonest, latest) = later.time - left if later else inf, QUICK_RETURN_SECONDS
    if later and latest <= away < RELATED_RETURN_SECONDS:
        words, later_words = (set(_WORD.findall(each.query_key)) for each in (search, later))
        return "quick return" if words & later_words else "success"
    return "quick return" if soonest <= away < latest else "success"


def _reason_to_leave_out(
    search: LoggedSearch, outcome: SearchOutcome, later: LoggedSearch | None
) -> str | None:
    # Without one of its engines a search may still succeed, but its failure is not the query's.
    if search.flag and search.flag != REDIRECTED:
        return None if (search.flag, outcome) == ("degraded", "success") else search.flag
    if outcome in ("success", "quick return"):
        return None
    if search.excuse or later is None:
        return search.excuse
    text, next_text = search.query.casefold(), later.query.casefold()
    if text == next_text or (search.seen and search.query_key == later.query_key):
        return CONTINUED
    is_extended = next_text.startswith(text) and (search.seen or next_text[len(text)] != " ")
    return HALF_TYPED if is_extended else None
