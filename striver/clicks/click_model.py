"""The click model of one site: how its visitors browse, and what its documents are like.

Each half needs the other. Whether a visitor read on depends on how good the results were, and a
result is judged only by those who reached it. So pages and documents pass messages in turns
(expectation propagation), and each page is read with what the other pages say of its results.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from striver.clicks.attraction import Populations, Posterior, likelihoods
from striver.clicks.browsing import Browsing, Reading
from striver.clicks.click_counts import (
    SATISFACTION_LEVELS,
    ClickCounts,
    at_levels,
    count_clicks,
    joined,
)
from striver.clicks.fading import still_true
from striver.clicks.meanings import ranks_for_other_meanings
from striver.clicks.result_pages import ResultPages
from striver.clicks.showings import Showings, batches, lay_out
from striver.core.records import PAGE_SIZE, Floats, Integers

MOST_PAGES_FITTED = 4_000
_ROUNDS = 6


@dataclass(frozen=True, slots=True)
class ClickModel:
    """What holds for the whole site."""

    browsing: Browsing
    populations: Populations
    propensities: tuple[float, ...]
    """How often each rank of the first page is examined, the first being 1."""


def fit_click_model(pages: ResultPages, chosen: Integers, weights: Floats) -> ClickModel:
    """Fitted to the heaviest of the chosen pages, which are the newest that count in full."""
    heaviest = chosen[np.argsort(weights[chosen], kind="stable")[-MOST_PAGES_FITTED:]]
    shown = lay_out(pages, np.sort(heaviest), weights)
    browsing, populations = Browsing.first_guess(shown), Populations.usual()
    messages = _Messages(shown, populations)
    for turn in range(_ROUNDS):
        if turn:
            browsing = browsing.fitted(shown, *messages.from_other_pages())
        counts = messages.read(browsing)
        populations = populations.fitted_with_position(counts, shown.arrivals)
        messages.believe(populations, counts)

    at_rank = np.bincount(shown.places, shown.weights, PAGE_SIZE)[:PAGE_SIZE]
    tiring = (1 - browsing.leaving) ** np.arange(PAGE_SIZE)
    reached = ((counts.clicks + counts.skips).sum(axis=0)[:PAGE_SIZE] + tiring) / (at_rank + 1)
    examined = np.minimum.accumulate(reached * populations.position_bias.examination[:PAGE_SIZE])
    return ClickModel(browsing, populations, tuple((examined / examined[0]).round(4).tolist()))


def read_counts(
    model: ClickModel, pages: ResultPages, chosen: Integers, weights: Floats
) -> tuple[ClickCounts, Integers]:
    """Add up the chosen pages. Also gives the rank that each row is to reach at least, or 0."""
    parts, reserved, present = [], [], pages.present()
    examination = model.populations.position_bias.examination
    for shown in batches(pages, chosen, weights):
        messages = _Messages(shown, model.populations)
        for _ in range(2):
            messages.believe(model.populations, messages.read(model.browsing))
        looks = messages.reading.reached * examination[shown.places]
        unsatisfied, satisfied = messages.reading.sequels.T
        successes = np.minimum(satisfied / unsatisfied, 1)
        ages = present - pages.times[shown.pages]
        shown = replace(shown, weights=shown.weights * still_true(shown, ages, looks, successes))
        parts.append(messages.read(model.browsing, shown))
        messages.believe(model.populations, parts[-1])
        found = messages.posterior
        reserved.append(ranks_for_other_meanings(shown, model.populations, found, successes))
    return joined(parts), np.concatenate(reserved)


class _Messages:
    """What the pages last said of the documents, and what was then believed of these."""

    def __init__(self, shown: Showings, populations: Populations) -> None:
        self._shown = shown
        self._populations = populations
        nothing, untried = np.zeros(len(shown.queries), np.intp), populations.untried()
        self.posterior = Posterior(*(getattr(untried, n)[nothing] for n in Posterior.__slots__))
        self.reading = Reading(np.zeros(len(shown.rows)), np.ones((len(shown.clicks), 2)))
        self._sequels: Floats = np.zeros((len(shown.queries), len(SATISFACTION_LEVELS)))

    def from_other_pages(self) -> tuple[Floats, Floats]:
        """Each showing's chance of a click if reached, and each click's of satisfying."""
        shown, found, reached = self._shown, self.posterior, self.reading.reached
        prior, (low, high) = self._populations.prior_odds(shown.arrivals), self._chances()
        said = (1 - reached * high) / (1 - reached * low)
        said[shown.clicks] = (high / low)[shown.clicks] ** reached[shown.clicks]
        plain = expit(-prior - found.evidence) * (1 - found.tempting)
        odds = -logit(plain.clip(1e-12, 1 - 1e-12))
        attractive = expit(odds[shown.rows] - shown.weights * np.log(said))
        clicked = shown.rows[shown.clicks]
        own = shown.weights[shown.clicks, None] * at_levels(self.reading.sequels)
        odds, sequels = (prior + found.by_clicks)[clicked], self._sequels[clicked] - own
        return low + (high - low) * attractive, self._populations.satisfaction(odds, sequels)

    def read(self, browsing: Browsing, reweighted: Showings | None = None) -> ClickCounts:
        """Read the pages anew, and count."""
        self.reading = browsing.read(self._shown, *self.from_other_pages())
        self._shown = reweighted or self._shown
        # The fraction of a sure skip that tells the two populations as far apart as this one does.
        (low, high), reached = self._chances(), self.reading.reached
        high = np.maximum(high, low + 1e-6)
        skipped = np.log((1 - reached * high) / (1 - reached * low))
        skipped /= np.log((1 - high) / (1 - low))
        skipped[self._shown.clicks] = 0
        return count_clicks(self._shown, skipped, self.reading.sequels)

    def believe(self, populations: Populations, counts: ClickCounts) -> None:
        self._populations, self._sequels = populations, counts.sequels
        self.posterior = populations.posterior(likelihoods(counts, populations.position_bias))

    def _chances(self) -> tuple[Floats, Floats]:
        """Of a click on each showing if reached, in either population."""
        bias, shown = self._populations.position_bias, self._shown
        low, high = (bias.chances(shown.places, a[shown.rows]) for a in self.posterior.attraction.T)
        return low, high
