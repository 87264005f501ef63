"""How a site's visitors move down a page, and so what a click or its absence says.

A visitor may leave without a look, or before any later result. A click satisfies them or not,
which sets their chance of stopping and how long they stay away. That is the dynamic Bayesian
network of Chapelle and Zhang 2009, with abandonment and dwell time. Results above a click were
reached; those below the lowest click were reached with a probability that `read` works out.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from striver.clicks.showings import Showings
from striver.core.records import Floats, Integers

STAY_EDGES = (4.0, 12.0, 30.0)
"""In seconds. The shortest stays are those of people who open tabs."""
_KINDS = len(STAY_EDGES) + 1

# Mean, spread and bounds of each parameter's prior, as log-odds.
_PRIORS = np.array(
    [
        (-1.0, 1.5, -7.0, 4.0),  # leaving without a look
        (-3.0, 1.5, -7.0, 1.0),  # leaving before the next result
        (0.0, 3.0, -7.0, 5.0),  # stopping after a click that satisfied
        (-1.5, 1.5, -8.0, 0.0),  # how much lower that is after one that did not
        # How long stays last is the site's own; only that the short ones satisfy less is assumed.
        *[(0.0, 4.0, -12.0, 12.0)] * _KINDS,  # each kind of stay after a click that satisfied
        (0.3, 1.0, -1.0, 5.0),  # how much commoner each is after one that did not
        (1.6, 1.0, 0.0, 5.0),
        (0.3, 1.0, -2.0, 3.0),
        (-1.2, 1.0, -5.0, 0.0),
    ]
)
# The chances of a click may shift and tilt in a fit, since attraction and position will follow.
_SLACK = np.array([(0.0, 0.5, -1.0, 1.0), (0.0, 0.3, -0.5, 0.5)])


@dataclass(frozen=True, slots=True)
class Reading:
    """What the pages say, given what was believed of their results."""

    reached: Floats
    """By showing: the chance that the visitor came so far, going by the rest of the page."""
    sequels: Floats
    """By click: the likelihood of what followed it, if it did not satisfy and if it did."""


@dataclass(frozen=True, slots=True)
class Browsing:
    """A site's parameters, as `_PRIORS` lists them."""

    parameters: Floats

    @classmethod
    def first_guess(cls, shown: Showings) -> "Browsing":
        """The prior's mean, with stays as common as they are on these pages."""
        parameters, known = _PRIORS[:, 0].copy(), shown.stays[np.isfinite(shown.stays)]
        counts = np.bincount(np.searchsorted(STAY_EDGES, known), minlength=_KINDS) + 0.1
        parameters[4:-_KINDS] = np.log(counts / counts.mean()) - parameters[-_KINDS:] / 2
        return cls(parameters)

    @property
    def abandoning(self) -> float:
        """The share of searches whose visitor would click nothing, whatever was shown."""
        return float(expit(self.parameters[0]))

    @property
    def leaving(self) -> float:
        """The chance of giving up before the next result."""
        return float(expit(self.parameters[1]))

    @property
    def stopping(self) -> Floats:
        """The chance of stopping after a click that did not satisfy, and after one that did."""
        chances: Floats = expit(np.cumsum(self.parameters[2:4]))[::-1]
        return chances

    @property
    def staying(self) -> Floats:
        """The share of each kind of stay: a row if not satisfied, and one if satisfied."""
        return softmax(self.parameters[4:].reshape(2, -1).cumsum(axis=0)[::-1], axis=1)

    def read(self, shown: Showings, chances: Floats, satisfying: Floats) -> Reading:
        """Each showing has a chance of a click if reached, and each click one of satisfying."""
        paths = Paths(self, shown, chances, satisfying)
        reached, after = np.ones(len(chances)), paths.reached
        reached[shown.below] = after / (after + (1 - after) * (1 - chances[shown.below]))
        return Reading(reached, paths.sequels)

    def fitted(self, shown: Showings, chances: Floats, satisfying: Floats) -> "Browsing":
        """The most probable parameters, searching from these."""
        mean, deviation, lowest, highest = np.vstack([_PRIORS, _SLACK]).T
        odds, depths = logit(chances), np.log1p(shown.places)
        # Steps in units of a standard error, roughly, make the search several times shorter.
        clicks = shown.weights[shown.clicks].sum()
        shares = np.r_[self.abandoning, self.leaving, self.stopping[::-1], *self.staying[::-1]]
        trials = np.full(len(shares), clicks / 4)
        trials[:2] = shown.page_weights.sum() * np.array([0.5, 2])
        unit = (np.append(trials * shares * (1 - shares), [clicks / 2] * 2) + deviation**-2) ** -0.5

        def loss(steps: Floats) -> tuple[float, Floats]:
            parameters = steps * unit
            shifted = expit(odds + parameters[-2] + parameters[-1] * depths)
            paths = Paths(Browsing(parameters[:-2]), shown, shifted, satisfying)
            value, gradient, by_odds = paths.log_likelihood()
            gradient = np.append(gradient, [by_odds.sum(), by_odds @ depths])
            strain = (parameters - mean) / deviation
            return float(strain @ strain / 2 - value), (strain / deviation - gradient) * unit

        best = minimize(
            loss,
            np.append(self.parameters, [0, 0]) / unit,
            jac=True,
            bounds=list(zip(lowest / unit, highest / unit, strict=True)),
            method="L-BFGS-B",
            options={"maxiter": 15},
        )
        return Browsing((best.x * unit)[:-2])


class Paths:
    """Sums over all the places at which each page's visitor may have left."""

    def __init__(
        self, browsing: Browsing, shown: Showings, chances: Floats, satisfying: Floats
    ) -> None:
        self._browsing, self._shown, self._chances = browsing, shown, chances
        page, count = shown.page[shown.below], len(shown.pages)
        firsts = np.searchsorted(page, np.arange(count))[page]
        leaving = browsing.leaving * (shown.places[shown.below] > 0)
        passing = np.log((1 - leaving) * (1 - chances[shown.below]))
        leaves = leaving * np.exp(_sum_before(passing, firsts))
        # For one who reads on below the lowest click: the chance of clicking nothing there.
        quiet = np.bincount(page, leaves, count) + np.exp(np.bincount(page, passing, count))

        clicked, final = shown.page[shown.clicks], shown.final
        self._kinds = np.searchsorted(STAY_EDGES, shown.stays) + np.isinf(shown.stays)
        stays = np.vstack([browsing.staying.T, np.ones(2)])[self._kinds]
        stops = np.outer(final, browsing.stopping)
        reads_on = np.outer(np.where(final, quiet[clicked], 1), 1 - browsing.stopping)
        self.sequels: Floats = stays * (stops + reads_on)
        self._outcomes = np.column_stack([1 - satisfying, satisfying]) * self.sequels
        self._of_clicks = self._outcomes.sum(axis=1)
        self._outcomes /= self._of_clicks[:, None]
        self._stopped = self._outcomes * stops / (stops + reads_on)

        self._unclicked = np.bincount(clicked, minlength=count) == 0
        self._of_unclicked = browsing.abandoning + (1 - browsing.abandoning) * quiet
        self._gone = browsing.abandoning / self._of_unclicked
        self._gone[clicked[final]] = self._stopped[final].sum(axis=1)
        self._left = leaves * ((1 - self._gone) / quiet)[page]
        reached = (1 - self._gone)[page] - _sum_before(self._left, firsts) - self._left
        self.reached: Floats = reached.clip(0, 1)

    def log_likelihood(self) -> tuple[float, Floats, Floats]:
        """With its gradient by the parameters, and by each showing's log-odds of a click."""
        browsing, shown, chances = self._browsing, self._shown, self._chances
        by_page, abandoning, leaving = shown.page_weights, browsing.abandoning, browsing.leaving
        weights = by_page[shown.page]
        by_click, below, above = weights[shown.clicks], weights[shown.below], weights.copy()
        above[shown.below] = 0
        happened = 1 - chances
        happened[shown.clicks] = chances[shown.clicks]
        pages = np.where(self._unclicked, self._of_unclicked, 1 - abandoning)
        value = above @ np.log(happened) + above @ (shown.places > 0) * np.log1p(-leaving)
        value += by_page @ np.log(pages) + by_click @ np.log(self._of_clicks)

        reached = above
        reached[shown.below] = below * self.reached
        left = below @ self._left
        stops = by_click @ (self._stopped - self._outcomes * browsing.stopping)
        stays = np.array(
            [np.bincount(self._kinds, by_click * z, _KINDS + 1)[:-1] for z in self._outcomes.T]
        )
        stays -= stays.sum(axis=1, keepdims=True) * browsing.staying
        gradient = [
            by_page @ (self._gone * self._unclicked - abandoning),
            left - leaving * (left + reached @ (shown.places > 0)),
            stops.sum(),
            stops[0],
            *stays.sum(axis=0),
            *stays[0],
        ]
        by_odds = -reached * chances
        by_odds[shown.clicks] += by_click
        return float(value), np.array(gradient), by_odds


def _sum_before(values: Floats, firsts: Integers) -> Floats:
    """For each value, the sum of those from the one at `firsts` up to it, without itself."""
    sums = np.cumsum(values) - values
    before: Floats = sums - sums[firsts]
    return before
