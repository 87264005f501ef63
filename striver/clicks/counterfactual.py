"""What other rankers would have made of logged clicks: a self-normalised IPS estimate.

A click at rank k stands for 1 / propensity(k) relevant documents, and earns a ranker
1 / log2(1 + the rank that it gives that document). Only what was shown can be clicked, so the
estimate favours the rankers that made the pages: a clear loss means more than a small one.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from striver.clicks.result_pages import drop_reason
from striver.core.records import Floats, Impression
from striver.ranking.features import phi
from striver.ranking.listings import ranks_in
from striver.ranking.rankers import Ranker, rank

LEAST_PROPENSITY = 0.05


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean with its standard error."""

    mean: float
    error: float


@dataclass(frozen=True, slots=True)
class Estimates:
    """Sums over each independent group of clicks."""

    clicks: int
    weights: Floats
    rewards: Mapping[str, Floats]

    def value(self, name: str) -> Estimate:
        """The ranker's mean reward; higher is better."""
        return self_normalised(self.rewards[name], self.weights)

    def difference(self, name: str, other: str) -> Estimate:
        """By how much the first ranker leads, on the same clicks."""
        return self_normalised(self.rewards[name] - self.rewards[other], self.weights)


def self_normalised(weighted_rewards: Floats, weights: Floats) -> Estimate:
    """sum(v r) / sum(v), with the delta method's standard error."""
    count, total = len(weights), float(weights.sum())
    mean = float(weighted_rewards.sum()) / total if count else 0.0
    if count < 2:
        return Estimate(mean, np.inf)
    residuals = weighted_rewards - mean * weights
    return Estimate(mean, float(np.sqrt(residuals @ residuals * count / (count - 1))) / total)


def estimate(
    impressions: Iterable[Impression], rankers: Mapping[str, Ranker], propensities: Sequence[float]
) -> Estimates:
    """Judge the rankers on the trusted clicks of impressions with snapshots.

    A visitor's searches for one query count as one search, however often they repeat it.
    """
    sums: dict[tuple[str, str], Floats] = defaultdict(lambda: np.zeros(len(rankers) + 2))
    clicks = 0
    for impression in impressions:
        ranks = [click.rank for click in impression.clicks if not drop_reason(impression, click)]
        if not ranks or impression.snapshot is None:
            continue
        clicks += len(ranks)
        features, rows = phi(impression.snapshot), [rank - 1 for rank in ranks]
        weights = np.array([1 / propensity(propensities, rank) for rank in ranks])
        orders = (rank(ranker, impression.query_key, features).rows for ranker in rankers.values())
        new_ranks = np.array([ranks_in(order, rows, len(features.values)) for order in orders])
        rewards = (new_ranks > 0) / np.log2(1 + np.maximum(new_ranks, 1))
        sums[impression.visitor, impression.query_key] += [1, weights.sum(), *rewards @ weights]
    table = np.array(list(sums.values())).reshape(-1, len(rankers) + 2).T
    means = table[1:] / table[0]
    return Estimates(clicks, means[0], dict(zip(rankers, means[1:], strict=True)))


def propensity(propensities: Sequence[float], rank: int) -> float:
    """Ranks past the known ones fall as 1 / rank."""
    known = propensities[:rank] or [1.0]
    return max(known[-1] * len(known) / rank, LEAST_PROPENSITY)
