"""What the solver needs to know about a set of pairs.

A pair's slack is u = 1 - (its better row's score - its worse row's score), and its loss is
weight * max(0, u). The solver rounds that corner over a *band* |u| <= width / 2, so that the
loss has the slope weight * clip(u / width + 1/2, 0, 1). These slopes are a feasible point of the
true problem's dual, whatever the width, and so prove a lower bound.
"""

from typing import Protocol

import numpy as np

from striver.learning.protocol import Pairs
from striver.records import Floats


class Band(Protocol):
    """The pairs at which the smoothed loss is curved."""

    size: int

    def sample(self, limit: int) -> Pairs:
        """At most `limit` pairs that stand for the band; the band itself if it is that small."""

    def degrees(self) -> Floats:
        """For each row, the total weight of its pairs."""

    def laplacian(self, scores: Floats) -> Floats:
        """For each row, the weighted sum of its score minus its partners' scores."""


class Hinge(Protocol):
    """The loss at one vector of scores."""

    loss: float
    """The true, unsmoothed loss."""
    total_slope: float
    pull: Floats
    """For each row, the slopes of the pairs that it should win minus those it should lose."""

    def band(self) -> Band:
        """The pairs near the margin."""


class PairSet(Protocol):
    """Weighted preferences between rows."""

    total_weight: float

    def hinge(self, scores: Floats, width: float) -> Hinge:
        """The loss at these scores, smoothed over this width."""


def slope_shares(slacks: Floats, width: float) -> Floats:
    """The smoothed loss's slope for pairs of weight 1."""
    shares = slacks * (1 / width)
    shares += 0.5
    return np.clip(shares, 0, 1, out=shares)
