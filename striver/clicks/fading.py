"""Forgetting what is no longer true of a document, as when a newer version has replaced it.

A short half-life for every click would leave rare queries with no memory. So a showing counts by
the chance that its document has not changed since: Bayesian detection of one change point
(Adams and MacKay 2007), with satisfying clicks as a Poisson count over the looks.
"""

import numpy as np
from scipy.special import gammaln, softmax

from striver.clicks.showings import Showings
from striver.core.records import Floats, Integers
from striver.core.times import DAY

DAYS_BETWEEN_CHANGES = 365
_AGES = DAY * 1.5 ** np.arange(-2, 14)
"""The times before the present at which a change may have come."""
_CHANGE_ODDS = np.diff(_AGES, prepend=0) / (DAYS_BETWEEN_CHANGES * DAY)
_LEAST_CLICKS = 3
_USUAL_RATE = 0.3
_DOUBTFUL = 0.4


def still_true(shown: Showings, ages: Floats, looks: Floats, successes: Floats) -> Floats:
    """Each showing's weight, by the chance that its document is today as it was then.

    `ages` are the pages', in seconds. `looks` are by showing, and `successes` by click.
    """
    tested = shown.by_row(successes, shown.clicks) >= _LEAST_CLICKS
    # Rows that are not tested share the first line of each table.
    lines, periods = np.cumsum(tested) * tested, len(_AGES) + 1
    cells = lines[shown.rows] * periods + np.searchsorted(_AGES, ages)[shown.page]

    def since(where: Integers | slice, values: Floats) -> Floats:
        sums = np.bincount(cells[where], shown.weights[where] * values, (lines.max() + 1) * periods)
        return sums.reshape(-1, periods).cumsum(axis=1)

    clicks, exposure = since(shown.clicks, successes), since(slice(None), looks)
    logs = _marginal(clicks, exposure)
    logs += _marginal(clicks[:, -1:] - clicks, exposure[:, -1:] - exposure)
    changes = softmax(logs + np.log(np.append(_CHANGE_ODDS, 1)), axis=1)
    unchanged = (1 - changes.cumsum(axis=1) + changes).clip(0, 1)
    unchanged[0] = 1
    # A tenth of a long record would still outweigh all that came since, so doubt must cost more.
    kept: Floats = (np.minimum(unchanged / _DOUBTFUL, 1) ** 4).reshape(-1)[cells]
    return kept


def _marginal(clicks: Floats, looks: Floats) -> Floats:
    """The log-likelihood of the clicks under one rate, which has an exponential prior."""
    logs: Floats = gammaln(clicks + 1) - (clicks + 1) * np.log(looks + 1 / _USUAL_RATE)
    logs -= np.log(_USUAL_RATE)
    return logs
