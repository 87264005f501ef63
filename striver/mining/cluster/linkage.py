"""The default clusterer, built for search results: average link, then moves between groups."""

import numpy as np
from scipy.cluster.hierarchy import linkage

from striver.core.kernels import Float64s, Int32s, Int64s, kernel
from striver.core.records import Floats, Integers
from striver.mining.cluster.bags import Bags
from striver.mining.matrices import Matrix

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
    similar = _cosines(*_parts(linked))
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
    for _ in range(_MOVES):
        if not len(largest := _largest(assigned, groups or MAX_GROUPS)):
            break
        assigned = _moved(*_parts(vectors), assigned, largest, background, needed)
    return assigned


def _parts(vectors: Matrix) -> tuple[Int32s, Int32s, Float64s, int]:
    starts, words = (np.asarray(each, np.int32) for each in (vectors.indptr, vectors.indices))
    return starts, words, vectors.data, vectors.shape[1]


@kernel
def _cosines(starts: Int32s, words: Int32s, weights: Float64s, width: int) -> Float64s:
    """Of each row with each later one, as `linkage` takes them."""
    size = len(starts) - 1
    # Rows are taken last to first, so that each word's chain of cells has only the later ones.
    cosines, latest = np.zeros(size * (size - 1) // 2), np.full(width, -1)
    following, rows = np.empty(len(words), np.int64), np.empty(len(words), np.int64)
    for row in range(size - 1, -1, -1):
        first = row * size - (row + 1) * (row + 2) // 2
        for cell in range(starts[row], starts[row + 1]):
            other = following[cell] = latest[words[cell]]
            latest[words[cell]], rows[cell] = cell, row
            while other >= 0:
                cosines[first + rows[other]] += weights[cell] * weights[other]
                other = following[other]
    return cosines


@kernel
def _moved(
    starts: Int32s,
    words: Int32s,
    weights: Float64s,
    width: int,
    assigned: Int64s,
    groups: Int64s,
    background: float,
    needed: float,
) -> Int64s:
    """For each row, the place among `groups` of the one that pulls it most, if it pulls enough."""
    totals, sizes = np.zeros((width, len(groups))), np.zeros(len(groups))
    for row in range(len(assigned)):
        for place in range(len(groups)):
            if assigned[row] == groups[place]:
                sizes[place] += 1
                for cell in range(starts[row], starts[row + 1]):
                    totals[words[cell], place] += weights[cell]
    moved = np.full(len(assigned), STRAY)
    for row in range(len(assigned)):
        strongest = -np.inf
        for place in range(len(groups)):
            is_member, similarity, own = assigned[row] == groups[place], 0.0, 0.0
            for cell in range(starts[row], starts[row + 1]):
                similarity += weights[cell] * totals[words[cell], place]
                own += weights[cell] ** 2
            others = sizes[place] - is_member
            pull = (similarity - own * is_member - background * others) / max(
                others, 1.0
            ) ** _SIZE_POWER
            if pull > strongest and pull >= needed:
                strongest, moved[row] = pull, place
    return moved


def _after(merges: Floats, size: int) -> list[int]:
    """Each document's group after the first merges of a tree; a tenth of `fcluster`'s time."""
    group = list(range(size + len(merges)))
    for merge, (left, right) in reversed(list(enumerate(merges[:, :2].astype(int).tolist(), size))):
        group[left] = group[right] = group[merge]
    return group[:size]


def _largest(assigned: Integers, limit: int) -> Int64s:
    """The largest groups of two or more."""
    sizes = np.bincount(assigned[assigned != STRAY])
    largest = np.argsort(-sizes, kind="stable")[:limit]
    return largest[sizes[largest] > 1]
