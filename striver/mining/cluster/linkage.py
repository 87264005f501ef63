"""The default clusterer, built for search results: average link, then moves between groups."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from striver.core.records import Floats, Integers
from striver.mining.cluster.bags import Bags

STRAY = -1
MAX_GROUPS = 12
_MAX_LINKED = 1000  # Linking is quadratic. Further documents join the groups of a sample.
_MOVES = 2
_SIZE_POWER = 0.4
_ROUNDING = 1e-9


def link_and_move(
    bags: Bags, groups: int | None = None, *, cut: float = 1.1, pull: float = 4.0
) -> Integers:
    """Merge groups for as long as they are more alike than two documents are on average.

    Each document then moves to the group with the highest sum of similarities to it, divided by
    a root of the group's size. That mends early merges, and leaves a stray where no group pulls.
    `cut` and `pull` are multiples of the average similarity, so they suit long and short texts.
    """
    vectors = bags.vectors
    size = vectors.shape[0]
    if size <= _MAX_LINKED:
        sample, linked = np.arange(size), vectors
    else:
        sample = np.random.default_rng(0).permutation(size)[:_MAX_LINKED]
        linked = vectors[sample]
        linked = linked[:, np.unique(linked.indices)]
    cosines = np.asarray(linked @ linked.toarray(order="F").T, float)
    similar = squareform(cosines, checks=False)
    assigned = np.full(size, STRAY)
    if not similar.any():
        return assigned
    # Long texts all share some words. Unless that is taken off, large groups pull in everything.
    background = float(np.median(similar))
    tree = linkage(np.maximum(1 - similar, 0), "average")
    average = similar.mean()
    least = min(cut * (average + background / 2), (average + similar.max()) / 2)
    merges = int((tree[:, 2] <= 1 - least + _ROUNDING).sum())
    if groups is not None:  # A generous limit must not leave every document alone.
        merges = max(merges, len(sample) - groups)
    assigned[sample] = _after(tree[:merges], len(sample))

    excess = np.maximum(similar - background, 0)
    # Among a handful of results the average is high, and even the closest pair would not reach it.
    needed = min(pull * excess.mean(), excess.max() / 2) - _ROUNDING
    rows = np.repeat(np.arange(size), np.diff(vectors.indptr))
    own = np.bincount(rows, vectors.data**2, minlength=size)
    by_word = vectors.T
    for _ in range(_MOVES):
        members = _largest(assigned, groups or MAX_GROUPS)
        if not members.size:
            break
        others = members.sum(axis=0) - members
        sums = vectors @ (by_word @ members) - own[:, None] * members
        pulls = (sums - background * others) / np.maximum(others, 1) ** _SIZE_POWER
        assigned = np.where(pulls.max(axis=1) >= needed, pulls.argmax(axis=1), STRAY)
    return assigned


def _after(merges: Floats, size: int) -> list[int]:
    """Each document's group after the first merges of a tree; a tenth of `fcluster`'s time."""
    group = list(range(size + len(merges)))
    for merge, (left, right) in reversed(list(enumerate(merges[:, :2].astype(int).tolist(), size))):
        group[left] = group[right] = group[merge]
    return group[:size]


def _largest(assigned: Integers, limit: int) -> Floats:
    """A column of ones and zeros for each of the largest groups of two or more."""
    sizes = np.bincount(assigned[assigned != STRAY])
    largest = np.argsort(-sizes, kind="stable")[:limit]
    return np.asarray(assigned[:, None] == largest[sizes[largest] > 1], float)
