"""The default clusterer, built for search results: average link, then moves between groups."""

import numpy as np
from scipy.cluster.hierarchy import cut_tree, fcluster, linkage
from scipy.spatial.distance import squareform

from striver.panels.bags import Bags
from striver.records import Floats, Integers

STRAY = -1
MAX_GROUPS = 12
_MAX_LINKED = 1500  # Linking is quadratic. Further documents join the groups of a sample.
_MOVES = 3
_ROUNDING = 1e-9


def link_and_move(
    bags: Bags, groups: int | None = None, *, cut: float = 1.0, pull: float = 3.0
) -> Integers:
    """Merge groups for as long as they are more alike than two documents are on average.

    Each document then moves to the group with the highest sum of similarities to it, divided by
    the root of the group's size. That mends early merges, and leaves a stray where no group pulls.
    `cut` and `pull` are multiples of the average similarity, so they suit long and short texts.
    """
    vectors = bags.vectors
    size = vectors.shape[0]
    sample = np.sort(np.random.default_rng(0).permutation(size)[:_MAX_LINKED])
    linked = vectors[sample]
    similar = squareform((linked @ linked.T).toarray(), checks=False)
    assigned = np.full(size, STRAY)
    if not similar.any():
        return assigned
    # Long texts all share some words. Unless that is taken off, large groups pull in everything.
    background = float(np.median(similar))
    tree = linkage(np.maximum(1 - similar, 0), "average")
    if groups is None:
        least = min(cut * (similar.mean() + background / 2), (similar.mean() + similar.max()) / 2)
        assigned[sample] = fcluster(tree, 1 - least + _ROUNDING, "distance")
    else:
        assigned[sample] = cut_tree(tree, n_clusters=min(groups, len(sample))).ravel()

    excess = np.maximum(similar - background, 0)
    # Among a handful of results the average is high, and even the closest pair would not reach it.
    needed = min(pull * excess.mean(), excess.max() / 2) - _ROUNDING
    own = (vectors * vectors).sum(axis=1)
    for _ in range(_MOVES):
        members = _largest(assigned, groups or MAX_GROUPS)
        if not members.size:
            break
        others = members.sum(axis=0) - members
        sums = vectors @ (vectors.T @ members) - own[:, None] * members
        pulls = (sums - background * others) / np.sqrt(np.maximum(others, 1))
        assigned = np.where(pulls.max(axis=1) >= needed, pulls.argmax(axis=1), STRAY)
    return assigned


def _largest(assigned: Integers, limit: int) -> Floats:
    """A column of ones and zeros for each of the largest groups of two or more."""
    names, sizes = np.unique(assigned[assigned != STRAY], return_counts=True)
    order = np.argsort(-sizes, kind="stable")[:limit]
    return np.equal.outer(assigned, names[order[sizes[order] > 1]]).astype(float)
