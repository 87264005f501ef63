"""How well users' top items foretell what they chose next."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from striver.evaluation.metrics import ndcg
from striver.mining.recommend.rating_table import RatingTable


def list_quality(
    lists: Mapping[str, Sequence[str]], test: RatingTable, count: int
) -> dict[str, float]:
    """Recall and nDCG of lists of `count`, as means over the users who have a list and a row."""
    wanted = defaultdict(set)
    for user, item in zip(test.users.places.tolist(), test.items.places.tolist(), strict=True):
        wanted[test.users.ids[user]].add(test.items.ids[item])
    scores = []
    for user in sorted(wanted.keys() & lists.keys()):
        hits, total = [item in wanted[user] for item in lists[user]], len(wanted[user])
        scores.append((sum(hits) / total, ndcg(np.array(hits, int), np.ones(total), count)))
    means = np.mean(scores, axis=0).tolist() if scores else ()
    return dict(zip(("recall", "ndcg"), means, strict=False))
