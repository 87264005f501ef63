"""The Ranking SVM on clicks: held near the default until held-out queries show a gain."""

from functools import partial
from itertools import compress

import numpy as np
from scipy.sparse import csr_array, hstack

from striver.clicks.examples import Examples, weights_of
from striver.core.records import Floats, Integers
from striver.ltr.protocol import Pairs
from striver.ltr.solver.design import Design
from striver.ltr.solver.dual import solve_dual
from striver.ltr.solver.listed import ListedPairs
from striver.ltr.solver.newton import solve
from striver.ranking import co_clicks
from striver.ranking.model import Model

C_VALUES = (0.015, 0.05, 0.15, 0.5)
USUAL_C = 0.15
FOLDS = 3
LEAST_QUERIES = 6
STANDARD_ERRORS = 2.0
"""Held-out queries are few and noisy: a choice so many standard errors behind is as good."""
HALF_TRUSTED_CLICKS = 2000
"""With this many clicks the pairs have half of their full weight."""
_TOLERANCE = 1e-2
_LEAST_SPREAD, _USUAL_SPREAD = 0.1, 1.5
_LEAST_DEFAULT_SPREAD = 0.5
_CO_CLICK_SCALE = 2.0
_RANK_SCALE = 0.5
_MOST_FOR_SPREADS = 10_000


class ClickSVM:
    """Minimises 0.5 |w - default|^2 + C * hinge loss, the pairs of an average query weighing 1."""

    def __init__(self, examples: Examples, default: Model) -> None:
        self.examples = examples
        self._default = weights_of(default, examples.names)
        self.default_scores: Floats = examples.values @ self._default
        clicks = float(examples.clicks.sum())
        trust = clicks / (clicks + HALF_TRUSTED_CLICKS)
        self._unit = trust * len(examples.paired) / float(examples.pairs.weights.sum())
        self._scales = _feature_scales(examples)
        self._rows = np.union1d(examples.pairs.better, examples.pairs.worse)
        dense = csr_array(examples.values[self._rows] * self._scales.astype(np.float32))
        sparse = examples.indicators[1][self._rows]
        self._design = Design(csr_array(hstack([dense, sparse], format="csr")))
        # The default gives a direction; how long it must be for a margin of 1 is fitted.
        _, pairs = self._listed(examples.paired)
        alone = solve(Design(self.default_scores[self._rows, None]), pairs, 1.0, tol=_TOLERANCE)
        shortest = _LEAST_DEFAULT_SPREAD / (float(self.default_scores.std()) or 1)
        self._stretch = max(float(alone.weights[0]), shortest)
        self._prior = np.zeros(self._design.n_features)
        self._prior[: len(self._default)] = self._default * self._stretch / self._scales
        # That visitors chose a document for another query is never held against it.
        self._floor = np.full(len(self._prior), -np.inf)
        self._floor[np.flatnonzero(np.isin(examples.names, co_clicks.NAMES))] = 0

    def held_out(self, learn: Integers, test: Integers, c_values: tuple[float, ...]) -> Floats:
        """A row for each C: the weight of each test list's violated pairs."""
        rows, pairs = self._listed(learn)
        design = self._design.take(np.searchsorted(self._rows, rows))
        fit = partial(solve, design, pairs, prior=self._prior, floor=self._floor, tol=_TOLERANCE)
        weights: Floats = self._prior
        scores, violated = np.zeros(len(self.default_scores)), []
        for c in c_values:
            weights = fit(c, start=weights).weights
            scores[self._rows] = self._design.scores(weights)
            violated.append(self.examples.violated(scores)[test])
        return np.array(violated)

    def choose_c(self) -> float | None:
        """Of the values that do well on held-out queries, the nearest to the usual one.

        None if the queries are too few to tell, or if no value beats the default.
        """
        paired = self.examples.paired
        if len(paired) < LEAST_QUERIES:
            return None
        gains = np.tile(self.examples.violated(self.default_scores)[paired], (len(C_VALUES), 1))
        for fold in range(FOLDS):
            test = paired[fold::FOLDS]
            gains[:, fold::FOLDS] -= self.held_out(np.setdiff1d(paired, test), test, C_VALUES)
        behind = gains[gains.sum(axis=1).argmax()] - gains
        errors = behind.std(axis=1, ddof=1) / np.sqrt(len(paired))
        good = (behind.mean(axis=1) <= STANDARD_ERRORS * errors) & (gains.sum(axis=1) > 0)
        return min(compress(C_VALUES, good), key=lambda c: abs(np.log(c / USUAL_C)), default=None)

    def fit(self, c: float) -> tuple[Model, Floats]:
        """The model that all queries give, on the default's scale, and each pair's dual."""
        _, pairs = self._listed(self.examples.paired)
        weights, duals = solve_dual(self._design, pairs, c, self._prior, self._floor)
        dense, sparse = np.split(weights / self._stretch, [len(self._default)])
        by_name = _by_name(self.examples.names, dense * self._scales)
        return Model(by_name, _by_name(self.examples.indicators[0], sparse)), duals

    def _listed(self, lists: Integers) -> tuple[Integers, ListedPairs]:
        """The rows in these lists' pairs, and the pairs as places among those rows."""
        pairs = self.examples.pairs.take(np.flatnonzero(np.isin(self.examples.pair_lists, lists)))
        rows, places = np.unique([pairs.better, pairs.worse], return_inverse=True)
        better, worse = places.reshape(2, -1)
        return rows, ListedPairs(Pairs(better, worse, pairs.weights * self._unit), len(rows))


def _feature_scales(examples: Examples) -> Floats:
    """What each column is multiplied by; the larger, the more cheaply its weight moves.

    Measures are brought to one spread. The many features of rank repeat each other and the
    scores, so they are held tighter. Those from other queries start from no weight.
    """
    pairs, step = examples.pairs, len(examples.pairs.weights) // _MOST_FOR_SPREADS + 1
    differences = examples.values[pairs.better[::step]] - examples.values[pairs.worse[::step]]
    spreads = np.sqrt(np.average(differences**2, axis=0, weights=pairs.weights[::step]))
    co_clicked = np.isin(examples.names, co_clicks.NAMES)
    measured = np.isin(examples.names, examples.lists.snapshots[-1].names)
    standard = _USUAL_SPREAD / np.maximum(spreads, _LEAST_SPREAD)
    return np.select([co_clicked, measured], [_CO_CLICK_SCALE * standard, standard], _RANK_SCALE)


def _by_name(names: tuple[str, ...], weights: Floats) -> dict[str, float]:
    named = zip(names, weights.round(4).tolist(), strict=True)
    return {name: weight for name, weight in named if weight}
