"""The searches that a larger share of visitors make than before, beyond chance."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import false_discovery_control, hypergeom

from striver.core.errors import StriverError
from striver.core.records import Origin
from striver.core.times import DAY
from striver.store.database import Database
from striver.store.popular import LEAST_VISITORS
from striver.store.query_spread import QuerySpread, Spread, query_spread

MOST_DAYS = 30
FALSE_DISCOVERY_RATE = 0.05
LEAST_RISE = 2
_EARLIER_DAYS = 28
_LISTED = 100


@dataclass(frozen=True, slots=True)
class RisingSearch:
    query: str
    visitors: int
    expected: float
    """How many there would be at its earlier share."""
    q_value: float
    has_results: bool


@dataclass(frozen=True, slots=True)
class RisingSearches:
    days: int
    earlier_days: int
    can_compare: bool
    searches: list[RisingSearch]


def rising_searches(database: Database, origin: Origin, now: float, days: int) -> RisingSearches:
    """Those of the last days, against the weeks before; the surest first."""
    if not 1 <= days <= MOST_DAYS:
        raise StriverError(f"`days` must be from 1 to {MOST_DAYS}.")
    earlier_days, split = max(_EARLIER_DAYS, 4 * days), now - days * DAY
    start = split - earlier_days * DAY
    whole, queries = query_spread(database, origin, start, split, LEAST_VISITORS)
    can_compare = min(whole) >= LEAST_VISITORS
    found = significant_rises(whole, queries) if can_compare else []
    return RisingSearches(days, earlier_days, can_compare, found[:_LISTED])


def significant_rises(whole: Spread, queries: list[QuerySpread]) -> list[RisingSearch]:
    """Fisher's exact test of each query's share, corrected for all by Benjamini and Hochberg."""
    if not queries:
        return []
    recent, earlier = np.array([each.spread for each in queries]).T
    pairs, places = np.unique([recent, earlier], axis=1, return_inverse=True)
    p_values = hypergeom.sf(pairs[0] - 1, sum(whole), whole.recent, pairs.sum(axis=0))[places]
    q_values = false_discovery_control(np.clip(p_values, 0, 1))
    expected = earlier * whole.recent / whole.earlier
    is_large = recent >= np.maximum(LEAST_VISITORS, LEAST_RISE * expected)
    rising = [
        RisingSearch(
            queries[at].query,
            int(recent[at]),
            float(expected[at]),
            float(q_values[at]),
            queries[at].has_results,
        )
        for at in np.flatnonzero(is_large & (q_values <= FALSE_DISCOVERY_RATE))
    ]
    return sorted(rising, key=lambda it: (it.q_value, -it.visitors, it.query))
