"""The optimisation problem, and the bounds on its optimum found so far."""

import numpy as np

from striver.learning.solver.design import Design
from striver.learning.solver.hinge import Hinge, PairSet
from striver.records import Floats


class Problem:
    """Minimise 0.5 |w - prior|^2 + C * loss(w) subject to w >= floor."""

    def __init__(
        self, design: Design, pairs: PairSet, C: float, prior: Floats, floor: Floats
    ) -> None:
        self.design, self.pairs, self.C, self.prior, self.floor = design, pairs, C, prior, floor
        self.best_weights = np.maximum(prior, floor)
        self.upper_bound = np.inf
        self.lower_bound = 0.0

    @property
    def gap(self) -> float:
        """How far the best weights' objective can lie above the optimum."""
        return max(0.0, self.upper_bound - self.lower_bound)

    def offer_weights(self, weights: Floats, hinge: Hinge) -> None:
        """Keep the weights if their true objective is the lowest yet."""
        objective = self._penalty(weights) + self.C * hinge.loss
        if objective <= self.upper_bound * (1 + 1e-14):  # Within rounding, later is better.
            self.upper_bound, self.best_weights = objective, weights

    def offer_plane(self, offset: float, normal: Floats) -> Floats:
        """Raise the lower bound, given that C * loss(w) >= offset - normal . w for every w.

        Returns the weights that would be optimal if that plane were the loss.
        """
        weights = np.maximum(self.prior + normal, self.floor)
        bound = self._penalty(weights) + offset - float(normal @ weights)
        self.lower_bound = max(self.lower_bound, bound)
        return weights

    def _penalty(self, weights: Floats) -> float:
        shift = weights - self.prior
        return float(shift @ shift) / 2
