"""The offline experiment of Joachims 2002: errors on held-out queries, as training grows."""

from collections import defaultdict

import numpy as np

from striver.clicks.fitting import LEAST_QUERIES, ClickSVM
from striver.core.records import DEFAULT_MODEL, Floats
from striver.core.training_summary import LearningCurve
from striver.ranking.features import Features
from striver.ranking.rankers import BackendOrder

SPLITS = 3
SIZES = (5, 10, 20, 40, 80, 250)


def offline_curve(svm: ClickSVM, c: float) -> LearningCurve:
    """The share of held-out preferences that each ranker violates, by number of training queries.

    Each third of the queries is held out in turn. The click memory has no part in it.
    """
    examples, rng = svm.examples, np.random.default_rng(0)
    if len(examples.paired) < LEAST_QUERIES:
        return LearningCurve()
    shuffled = rng.permutation(examples.paired)
    most = len(shuffled) * (SPLITS - 1) // SPLITS
    sizes = [*(size for size in SIZES if size < 0.8 * most), most]
    violated: dict[str, Floats] = defaultdict(lambda: np.zeros(len(sizes)))
    for split in range(SPLITS):
        held_out = shuffled[split::SPLITS]
        others = rng.permutation(np.setdiff1d(shuffled, held_out))
        violated["learned"] += [svm.held_out(others[:n], held_out, (c,)).sum() for n in sizes]

    violated[DEFAULT_MODEL] += examples.violated(svm.default_scores).sum()
    snapshots = examples.lists.snapshots
    bare = list(map(Features, snapshots))
    for backend in snapshots[-1].backends:
        scores = np.concatenate([BackendOrder(backend).scores("", each) for each in bare])
        if np.isfinite(scores).any():
            violated[backend] += examples.violated(scores).sum()
    total = examples.pairs.weights.sum()
    errors = {name: (weight / total).round(4).tolist() for name, weight in violated.items()}
    return LearningCurve(sizes, errors)
