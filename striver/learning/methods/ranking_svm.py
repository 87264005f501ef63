"""The Ranking SVM as a learner."""

from dataclasses import dataclass

import numpy as np

from striver.learning.protocol import TrainingSet
from striver.learning.scorers import LinearScorer
from striver.learning.solver.design import Design
from striver.learning.solver.graded import GradedPairs
from striver.learning.solver.listed import ListedPairs
from striver.learning.solver.newton import solve


@dataclass(frozen=True)
class RankingSVMLearner:
    """Joachims (2002). `C` weighs each pair's hinge loss."""

    C: float = 0.01

    def learn(self, data: TrainingSet) -> LinearScorer:
        design = Design(data.features)
        if data.pairs is not None:
            return LinearScorer(
                solve(design, ListedPairs(data.pairs, design.n_rows), self.C).weights
            )
        lists = np.repeat(np.arange(len(data.bounds) - 1), np.diff(data.bounds))
        weights = None if data.list_weights is None else data.list_weights[lists]
        pairs = GradedPairs(data.labels, lists, weights).fastest()
        return LinearScorer(solve(design, pairs, self.C).weights)
