"""Queries that visitors gave up on, and the queries with which they then succeeded.

A search fails if it has no click, or only clicks from which the visitor soon returned. This is the
idea of query chains (Radlinski and Joachims 2005), but a pair must have several visitors' support.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from striver.clicks.browsing import STAY_EDGES
from striver.clicks.result_pages import ResultPages
from striver.core.records import Floats, Integers
from striver.ranking.click_memory import Reformulation

MOST_SECONDS = 10 * 60
LEAST_VISITORS = 3
LEAST_SHARE = 0.1
"""Of the first query's failed searches."""
MOST_REFORMULATIONS = 2_000
_BY_CHANCE = 1e-3
_UNRELATED = 10
"""Successes of other queries that are assumed, so that a small log can show a pair."""


@dataclass(frozen=True, slots=True)
class Redirection:
    """A reformulation as training knows it, with the numbers that the `ResultPages` use."""

    reformulation: Reformulation
    first: int
    later: int
    documents: dict[int, float]
    """Where its visitors ended, and how many of them."""
    is_served: bool
    """Whether more visitors than those found something else with the first query itself."""


def find_reformulations(pages: ResultPages, weights: Floats) -> list[Redirection]:
    """The best supported first. `weights` say how far each page's visitor is believed."""
    ends = _satisfying_documents(pages)
    failed, succeeded = _chains(pages, ends >= 0)
    shares = np.minimum(weights[failed], weights[succeeded])
    codes = pages.queries[failed] << 32 | pages.queries[succeeded]
    pairs, pair_of = np.unique(codes, return_inverse=True)
    # Each visitor supports a pair once, with their most recent chain.
    _, once = np.unique((pair_of << 32 | pages.visitors[failed])[::-1], return_index=True)
    once = len(failed) - 1 - once
    support = np.bincount(pair_of[once], shares[once], len(pairs))

    (firsts, laters), count = np.divmod(pairs, 1 << 32), len(pages.query_keys)
    failures = np.bincount(pages.queries, weights * (ends < 0), count)[firsts]
    successes = np.bincount(pages.queries, weights * (ends >= 0), count)
    # A popular query follows any other now and then: the binomial test allows for that.
    followed = np.bincount(firsts, support, count)[firsts]
    others = np.maximum(successes.sum() - followed, 0) + _UNRELATED
    usual = ((np.maximum(successes[laters] - support, 0) + 0.5) / others).clip(0, 1)
    is_kept = betainc(support + 1e-9, followed - support + 1, usual) < _BY_CHANCE
    is_kept &= support >= np.maximum(LEAST_VISITORS, LEAST_SHARE * failures) - 1e-6
    kept = np.flatnonzero(is_kept)
    kept = kept[np.argsort(-support[kept], kind="stable")[:MOST_REFORMULATIONS]]

    documents: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for chain in once[np.isin(pair_of[once], kept)].tolist():
        documents[int(pair_of[chain])][int(ends[succeeded[chain]])] += float(shares[chain])
    succeeding = np.flatnonzero(ends >= 0)
    succeeding = succeeding[np.argsort(pages.queries[succeeding])]
    their_queries = pages.queries[succeeding]
    texts, keys, found = pages.query_texts, pages.query_keys, []
    for pair, first, later in np.column_stack([kept, firsts[kept], laters[kept]]).tolist():
        visitors = round(float(support[pair]))
        named = Reformulation(texts[first], texts[later], visitors, keys[first], keys[later])
        commonest, *more = sorted(documents[pair].items(), key=lambda each: -each[1])
        agreed = dict([commonest, *(each for each in more if each[1] > 1)])
        own = succeeding[slice(*their_queries.searchsorted([first, first + 1]))]
        is_served = weights[own] @ ~np.isin(ends[own], list(agreed)) > support[pair]
        found.append(Redirection(named, first, later, agreed, bool(is_served)))
    return found


def _satisfying_documents(pages: ResultPages) -> Integers:
    """For each page, the document that its visitor stayed on longest; -1 if the search failed."""
    # One who goes on at once has opened a tab, and has not found the page wanting.
    stayed = np.flatnonzero((pages.stays <= STAY_EDGES[0]) | (pages.stays > STAY_EDGES[-1]))
    slots = pages.clicked_slots[stayed[np.argsort(pages.stays[stayed], kind="stable")]]
    ends = np.full(len(pages.queries), -1)
    ends[pages.page_of(slots)] = pages.documents[slots]
    return ends


def _chains(pages: ResultPages, succeeds: NDArray[np.bool_]) -> tuple[Integers, Integers]:
    """Each failed page that its visitor soon followed with another query's success, and that."""
    order = np.lexsort((pages.times, pages.visitors))
    successes, failures = np.flatnonzero(succeeds[order]), np.flatnonzero(~succeeds[order])
    failures = failures[failures < successes.max(initial=0)]
    failed, succeeded = order[failures], order[successes[np.searchsorted(successes, failures)]]
    is_chain = pages.visitors[failed] == pages.visitors[succeeded]
    is_chain &= pages.queries[failed] != pages.queries[succeeded]
    is_chain &= pages.times[succeeded] - pages.times[failed] <= MOST_SECONDS
    return failed[is_chain], succeeded[is_chain]
