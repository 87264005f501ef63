"""Keeping room on a query's page for visitors who want something other than most do.

To the click model, what one visitor in five wants looks passed over. So where many searches end
without a click on any of the leading results, a few ranks go to the results that best serve those
searches alone, as in ranked bandits (Radlinski, Kleinberg and Joachims 2008). Until such visitors
have chosen any, these are the results that came first before there were clicks.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from striver.clicks.attraction import Populations, Posterior
from striver.clicks.showings import Showings
from striver.core.records import Floats, Integers

RESERVED_RANKS = (4, 6, 7)
LEAST_UNSERVED_SHARE = 0.15
_USUAL_SEARCHES = 10
"""A query starts with this many searches, served as well as those of the other queries."""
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
    worth = found.worth[:, 0] + np.diff(found.worth)[:, 0] * relevant
    leads = (relevant > _LEADING) & (found.evidence > 0)
    leads &= worth > _LEADING * np.maximum.reduceat(worth, starts)[query]
    served = np.bincount(shown.page[clicks], leads[shown.rows[clicks]], len(shown.pages)) > 0

    bias, usual = populations.position_bias, populations.untried().attraction[0]
    low, high = (_CLICKING * bias.chances(shown.places, each) for each in usual)
    said = np.log((1 - high) / (1 - low))
    said[clicks] = np.log(high / low)[clicks] * successes
    odds = prior + shown.by_row(said * ~served[shown.page])

    shares = _unserved_shares(
        shown, query, served, bias.examination[shown.places] * leads[shown.rows]
    )
    only_tempts = found.tempting * (1 - relevant) > _LEADING
    wanted = np.flatnonzero((shares >= LEAST_UNSERVED_SHARE)[query] & ~leads & ~only_tempts)
    wanted = wanted[np.lexsort((-odds[wanted], query[wanted]))]
    turns = np.arange(len(wanted)) - np.searchsorted(query[wanted], query[wanted])
    ranks = np.zeros(len(query), np.int8)
    ranks[wanted] = np.append(RESERVED_RANKS, 0)[np.minimum(turns, len(RESERVED_RANKS))]
    return ranks


def _unserved_shares(
    shown: Showings, query: Integers, served: NDArray[np.bool_], looks: Floats
) -> Floats:
    """By query: of the searches in which a leader was examined, the share that clicked none.

    `query` numbers each row's, and `looks` is each showing's chance of being an examined leader.
    """
    page_query = np.empty(len(served), np.intp)
    page_query[shown.page] = query[shown.rows]
    examined = -np.expm1(np.bincount(shown.page, np.log1p(-np.minimum(looks, 1 - 1e-6))))
    clicked, could = (np.bincount(page_query, shown.page_weights * x) for x in (served, examined))
    usual = (clicked.sum() + 1) / (could.sum() + 1)
    shares: Floats = 1 - (clicked + usual * _USUAL_SEARCHES) / (could + _USUAL_SEARCHES)
    return shares
