"""The queries that fail, ranked by the visitors whom they fail."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, TypeVar

from striver.core.fixes import LONGEST_QUERY, NOTES, Fix, VisitorCounts
from striver.core.networks import are_many
from striver.core.records import Origin
from striver.reporting.search_outcomes import (
    FAILURES,
    EndedSearch,
    RecentOutcomes,
    SearchOutcome,
    recent_outcomes,
)

if TYPE_CHECKING:
    from striver.site import Site

FREE_FAILURES, FAILURES_A_SUCCESS = 5, 5
"""A visitor or a network that fails more than these allow counts the less the more it fails."""
_CAMEL_CASE = re.compile(r"[a-z][A-Z]")
_Value = TypeVar("_Value")


@dataclass(frozen=True, slots=True)
class FailedQuery:
    """One spelling of a query. Each visitor counts once, as failed unless they ever succeeded."""

    query: str
    affected: int
    visitors: int
    outcomes: dict[SearchOutcome, int]
    """The affected visitors by how their last search ended, the commonest first."""
    networks: int
    """How many they came from."""
    reach: float
    """`affected`, less for those from one network, or from one that hardly ever succeeds."""
    last_time: float
    led_to: dict[str, int]
    """The queries with which they then succeeded, the commonest first."""
    fix: Fix | None
    """The last one made for it. Only the searches since are counted."""

    @property
    def mostly_fails(self) -> bool:
        """Even the best results lose some visitors, so a popular query always has failures."""
        return 2 * self.affected >= self.visitors


class WorkList:
    """Recent searches by query, beside what the operator has done about them."""

    def __init__(self, recent: RecentOutcomes, fixes: Sequence[Fix]) -> None:
        self.recent = recent
        self._fixes = {spelling(fix.query): fix for fix in sorted(fixes, key=lambda it: it.time)}
        self._by_spelling = _by_spelling(recent.searches)

    @property
    def rows(self) -> list[FailedQuery]:
        """What is worth doing, in that order."""
        return [row for row in self.failing if row.mostly_fails]

    @cached_property
    def failing(self) -> list[FailedQuery]:
        """Every query that failed someone, but for pasted texts and those that were set aside."""
        fixes = self._fixes
        return _ranked(
            self._row(self._current(text), fixes.get(text))
            for text in self._by_spelling
            if text not in fixes or fixes[text].kind not in NOTES
        )

    @cached_property
    def hidden(self) -> list[FailedQuery]:
        """The queries that found only pages which their visitors may not see."""
        return _ranked(self._row(each, None) for each in _by_spelling(self.recent.hidden).values())

    def row(self, query: str) -> FailedQuery | None:
        text = spelling(query)
        return self._row(self._current(text), self._fixes.get(text))

    def searches(self, query: str, since: float = 0) -> list[EndedSearch]:
        """Those of this spelling, oldest first."""
        return [it for it in self._by_spelling.get(spelling(query), ()) if it.search.time >= since]

    def measured(self, fix: Fix) -> Fix:
        """A new fix, with how its query fares without it."""
        return replace(fix, before=count_visitors(self._current(spelling(fix.query))))

    def since_fix(self, fix: Fix) -> VisitorCounts:
        return count_visitors(self.searches(fix.query, fix.time))

    def queries(self) -> Counter[str]:
        """How often each spelling was searched."""
        return Counter({it[-1].search.query: len(it) for it in self._by_spelling.values()})

    def _current(self, text: str) -> list[EndedSearch]:
        """Since its last fix; and once it has results, those that had none are history."""
        searches = self._by_spelling.get(text, [])
        if (fix := self._fixes.get(text)) and fix.kind not in NOTES:
            searches = [each for each in searches if each.search.time >= fix.time]
        if len(searches) > 1 and searches[-1].search.seen:
            return [each for each in searches if each.outcome != "no results"]
        return searches

    def _row(self, searches: Sequence[EndedSearch], fix: Fix | None) -> FailedQuery | None:
        ends = _last_or_best(searches)
        failed = [each for each in ends if each.outcome != "success"]
        if not failed or len(failed[-1].search.query) > LONGEST_QUERY:
            return None
        by_network = defaultdict[str, float](float)
        for each in failed:
            by_network[each.search.network or each.search.visitor] += self._weight(each)
        # Where a site has few networks, one of them may be its whole audience.
        sums = [2 * it / (1 + it) if self._has_many_networks else it for it in by_network.values()]
        return FailedQuery(
            query=next(iter(_commonest_first(each.search.query for each in failed))),
            affected=len(failed),
            visitors=len(ends),
            outcomes=_commonest_first(each.outcome for each in failed),
            networks=len(by_network),
            reach=sum(sums),
            last_time=max(each.search.time for each in failed),
            led_to=_commonest_first(each.led_to for each in failed if each.led_to),
            fix=fix,
        )

    def _weight(self, ended: EndedSearch) -> float:
        weights, search = self._weights, ended.search
        return min(weights.get(search.visitor, 1.0), weights.get(search.network, 1.0))

    @cached_property
    def _weights(self) -> dict[str, float]:
        """By visitor and by network, where less than 1."""
        failures, successes = Counter[str](), Counter[str]()
        for counts, outcomes in ((failures, FAILURES), (successes, ("success",))):
            searches = [it.search for it in self.recent.searches if it.outcome in outcomes]
            counts.update(search.visitor for search in searches)
            counts.update(search.network for search in searches if search.network)
        if not successes:  # The front end reports no clicks, so everybody would look like a robot.
            return {}
        return {
            source: (allowed / count) ** 2
            for source, count in failures.items()
            if count > (allowed := FREE_FAILURES + FAILURES_A_SUCCESS * successes.get(source, 0))
        }

    @cached_property
    def _has_many_networks(self) -> bool:
        return are_many(self.recent.networks)


def work_list(site: "Site", origin: Origin | None = None, now: float | None = None) -> WorkList:
    """Of real visitors, unless the log has only simulated ones."""
    log = site.store.log
    origin = origin or ("simulated" if log.has("simulated") and not log.has("real") else "real")
    with site.store.read() as state:
        fixes = state.curation.fixes()
    return WorkList(recent_outcomes(site.store.database, origin, now or time.time()), fixes)


def spelling(query: str) -> str:
    """The text without the capitals that change no result. Quotes, signs and word forms stay."""
    return query if _CAMEL_CASE.search(query) else query.lower()


def count_visitors(searches: Sequence[EndedSearch]) -> VisitorCounts:
    outcomes = Counter(each.outcome for each in _last_or_best(searches))
    return VisitorCounts(outcomes.total(), outcomes["success"], outcomes["no results"])


def _by_spelling(searches: Iterable[EndedSearch]) -> dict[str, list[EndedSearch]]:
    groups, spelled = defaultdict(list), cache(spelling)
    for each in searches:
        groups[spelled(each.search.query)].append(each)
    return dict(groups)


def _last_or_best(searches: Sequence[EndedSearch]) -> list[EndedSearch]:
    """For each visitor a success or, without one, their last search."""
    ends = {each.search.visitor: each for each in searches}
    ends |= {each.search.visitor: each for each in searches if each.outcome == "success"}
    return list(ends.values())


def _commonest_first(values: Iterable[_Value]) -> dict[_Value, int]:
    counts: dict[_Value, int] = {}  # A Counter takes several times as long to make.
    for value in values:
        counts[value] = counts.get(value, 0) + 1
    return dict(sorted(counts.items(), key=lambda each: -each[1])) if len(counts) > 1 else counts


def _ranked(rows: Iterable[FailedQuery | None]) -> list[FailedQuery]:
    return sorted(filter(None, rows), key=lambda row: (-round(row.reach, 9), -row.last_time))
