"""How its rank changes the chance of a click on a result that the visitor has reached."""

from dataclasses import dataclass

import numpy as np

from striver.clicks.result_pages import DEEPEST
from striver.core.records import Floats, Integers

_RANKS = np.arange(1.0, DEEPEST + 1)
PLACES = np.arange(DEEPEST)


@dataclass(frozen=True, slots=True)
class PositionBias:
    """Rank k is examined with probability 1 / k^exponent.

    An examined result is clicked for its attraction or, with probability trust / k, for its rank
    alone (Agarwal et al. 2019).
    """

    exponent: float
    trust: float

    @property
    def examination(self) -> Floats:
        """By place, which is the rank less 1."""
        return _RANKS**-self.exponent

    def chances(self, places: Integers, attractions: Floats) -> Floats:
        """Of a click on results with these attractions, at these places."""
        for_rank = self.examination * self.trust / _RANKS
        chances: Floats = for_rank[places] + (self.examination - for_rank)[places] * attractions
        return chances

    def gradient(self, attractions: Floats, by_chance: Floats) -> Floats:
        """From one by the chance at each place and attraction, that by exponent and trust."""
        chances = self.chances(PLACES[:, None], attractions)
        by_exponent = -np.log(_RANKS) @ (by_chance * chances).sum(axis=1)
        return np.array([by_exponent, self.examination / _RANKS @ by_chance @ (1 - attractions)])
