"""Keeping room on a query's page for visitors who want something other than most do.

The results that most visitors choose would fill the page. Where many searches end without a click
on any of them, a few ranks go to the results that best serve those searches alone, as in ranked
bandits (Radlinski, Kleinberg and Joachims 2008). Until such visitors have chosen any, these are
the results that came first before there were clicks.
"""

import numpy as np
from scipy.special import expit

from striver.clicks.attraction import Populations, Posterior
from striver.clicks.showings import Showings
from striver.core.records import Floats, Integers

RESERVED_RANKS = (4, 6, 7)
LEAST_UNSERVED_SHARE, LEAST_UNSERVED = 0.1, 2
_LEAST_LEADERS = 3
"""With fewer, the page has room anyway."""
_LEADING = 0.5
"""A leader is probably relevant, and has this share of the best result's satisfying clicks."""
_CLICKING = 0.5
"""The chance that the visitor of an unserved search would have clicked what they wanted."""


def ranks_for_other_meanings(
    shown: Showings, populations: Populations, found: Posterior, successes: Floats
) -> Integers:
    """The rank that each row is to reach at least, or 0. `successes` are by click."""
    _, starts, query = np.unique(shown.queries, return_index=True, return_inverse=True)
    prior, clicks = populations.prior_odds(shown.arrivals), shown.clicks
    relevant = expit(prior + found.evidence)
    low, high = found.worth.T
    worth = low + (high - low) * relevant
    leads = (relevant > _LEADING) & (found.evidence > 0)
    leads &= worth > _LEADING * np.maximum.reduceat(worth, starts)[query]

    count = len(shown.pages)
    unserved = np.bincount(shown.page[clicks], leads[shown.rows[clicks]], count) == 0
    # A page without the leaders says nothing of how many they serve.
    telling = np.bincount(shown.page, leads[shown.rows], count) >= _LEAST_LEADERS
    page_query = np.empty(count, np.intp)
    page_query[shown.page] = query[shown.rows]
    searches = np.bincount(page_query, shown.page_weights * telling)
    bias, usual = populations.position_bias, populations.untried().attraction[0]
    chances = bias.chances(shown.places, found.attraction[shown.rows, 1]) * leads[shown.rows]
    by_chance = np.exp(np.bincount(shown.page, np.log1p(-chances)))
    missed = np.bincount(page_query, shown.page_weights * telling * (unserved - by_chance))
    is_split = missed >= np.maximum(LEAST_UNSERVED_SHARE * searches, LEAST_UNSERVED)

    low, high = (_CLICKING * bias.chances(shown.places, each) for each in usual)
    said = np.log((1 - high) / (1 - low))
    said[clicks] = np.log(high / low)[clicks] * successes
    odds = prior + shown.by_row(said * unserved[shown.page])
    wanted = np.flatnonzero(is_split[query] & ~leads & (found.tempting * (1 - relevant) < _LEADING))
    wanted = wanted[np.lexsort((-odds[wanted], query[wanted]))]
    turns = np.arange(len(wanted)) - np.searchsorted(query[wanted], query[wanted])
    ranks = np.zeros(len(query), np.int8)
    ranks[wanted] = np.append(RESERVED_RANKS, 0)[np.minimum(turns, len(RESERVED_RANKS))]
    return ranks
