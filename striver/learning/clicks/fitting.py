"""The ranking function: held near the default until held-out queries show a gain."""

from dataclasses import dataclass

import numpy as np

from striver.learning.clicks.examples import Examples
from striver.learning.protocol import Pairs
from striver.learning.solver.design import Design
from striver.learning.solver.listed import ListedPairs
from striver.learning.solver.newton import solve
from striver.records import Floats, Integers

C_VALUES = (0.01, 0.1, 1.0)
FOLDS = 4
LEAST_QUERIES = 12
_TOLERANCE = 1e-2


@dataclass(frozen=True, slots=True)
class Fit:
    """Weights on the default's scale, by name, and the C that gave them."""

    weights: dict[str, float]
    indicator_weights: dict[str, float]
    C: float


class AnchoredSVM:
    """Minimises 0.5 |w - default|^2 + C * hinge loss, the pairs of an average query weighing 1."""

    def __init__(self, examples: Examples, default: Floats) -> None:
        self.examples = examples
        self.taught = np.unique(examples.pair_lists)
        """The lists that have pairs."""
        self._design = Design(examples.values)
        self._unit = len(self.taught) / float(examples.pairs.weights.sum())
        # The default gives a direction; how long it must be for a margin of 1 is fitted.
        alone = Design((examples.values @ default)[:, None])
        self._stretch = max(float(solve(alone, self._listed(self.taught), 1.0).weights[0]), 0.05)
        self._prior = default * self._stretch

    def path(self, lists: Integers, c_values: tuple[float, ...]) -> list[Floats]:
        """The weights that these lists give at each C."""
        pairs, weights, found = self._listed(lists), self._prior, []
        for c in c_values:
            weights = solve(
                self._design, pairs, c, prior=self._prior, start=weights, tol=_TOLERANCE
            ).weights
            found.append(weights / self._stretch)
        return found

    def scores(self, weights: Floats) -> Floats:
        return self._design.scores(weights)

    def choose_c(self) -> float | None:
        """The C with the fewest violated pairs on held-out queries; None if the default has."""
        if len(self.taught) < LEAST_QUERIES:
            return None
        violated = np.zeros(len(C_VALUES))
        for fold in range(FOLDS):
            held_out = self.taught[fold::FOLDS]
            path = self.path(np.setdiff1d(self.taught, held_out), C_VALUES)
            violated += [self.examples.violated(self.scores(each))[held_out].sum() for each in path]
        untrained = self.examples.violated(self.scores(self._prior)).sum()
        return C_VALUES[violated.argmin()] if violated.min() < untrained else None

    def fit(self, c: float) -> Fit:
        [weights] = self.path(self.taught, (c,))
        named = zip(self.examples.names, weights.round(6).tolist(), strict=True)
        return Fit({name: weight for name, weight in named if weight}, {}, c)

    def _listed(self, lists: Integers) -> ListedPairs:
        pairs = self.examples.pairs_of(lists)
        scaled = Pairs(pairs.better, pairs.worse, pairs.weights * self._unit)
        return ListedPairs(scaled, len(self.examples.values))
