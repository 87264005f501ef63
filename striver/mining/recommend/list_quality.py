"""How well users' top items foretell what they chose next."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from striver.core.arrays import Array
from striver.evaluation.metrics import ndcg
from striver.mining.recommend.rating_table import RatingTable


def list_quality(
    lists: Mapping[str, Sequence[str]], test: RatingTable, chosen: Array, count: int
) -> dict[str, float]:
    """Recall and nDCG of lists of `count`: means over the users with a list and a `chosen` row."""
    wanted = defaultdict(set)
    users, items = (column.places[chosen].tolist() for column in (test.users, test.items))
    for user, item in zip(users, items, strict=True):
        wanted[test.users.ids[user]].add(test.items.ids[item])
    scores = []
    for user in sorted(wanted.keys() & lists.keys()):
        hits, total = [item in wanted[user] for item in lists[user]], len(wanted[user])
        scores.append((sum(hits) / total, ndcg(np.array(hits, int), np.ones(total), count)))
    means = np.mean(scores, axis=0).tolist() if scores else ()
    return dict(zip(("recall", "ndcg"), means, strict=False))
