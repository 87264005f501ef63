"""Gives each document of a stream a topic as it arrives, from the documents before it alone.

A document's topic is final, but the clusters behind the topics are not. Whenever the stream has
grown by a tenth, clusters that have become alike are merged and the recent documents are placed
anew, so an early mistake does not mislead later documents.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from striver.core.records import Floats, Integers
from striver.mining.streams.assignment import assign
from striver.mining.streams.keywords import Keywords, StreamStatistics, TermCounts, TermWeights

_LEAST_BLOCK = 5
_GROWTH = 0.1


@dataclass(frozen=True, slots=True)
class Tuning:
    """The constants of detection. docs/measurements.md shows how little rests on each."""

    threshold: float = 0.07
    """A document whose best cluster scores less starts a new one."""
    shrinkage: float = 6.0
    likelihood_weight: float = 0.015
    merging_cosine: float = 0.25
    window: int = 10_000
    """How many documents are remembered."""


@dataclass(frozen=True, slots=True)
class Story:
    """A document as it arrived. Topics are numbered from 0, in the order of their first stories."""

    topic: int
    is_first: bool
    keywords: Keywords
    weights: TermWeights
    """Those of the stream shortly before it."""


def detect(stream: Iterable[TermCounts], tuning: Tuning | None = None) -> Iterator[Story]:
    """A story for each document, in linear time and in the memory of one window."""
    tuning, stream = tuning or Tuning(), iter(stream)
    statistics = StreamStatistics(tuning.window)
    recent: list[Integers] = []
    clusters: Integers = np.empty(0, np.int64)
    topics: Integers = np.empty(0, np.int64)  # By cluster; -1 until a document arrives in it.
    topic_count = 0
    while True:
        known, weights = len(recent), statistics.weights()
        size = max(_LEAST_BLOCK, int(known * _GROWTH))
        if not (block := list(map(statistics.add, islice(stream, size)))):
            return
        recent += [each.terms for each in block]
        starts = np.cumsum([0, *map(len, recent)])
        vocabulary, terms, uses = np.unique(
            np.concatenate(recent), return_inverse=True, return_counts=True
        )
        idf = weights.of(vocabulary)
        if known:
            rows = np.repeat(clusters, np.diff(starts[: known + 1]))
            merged = _merged(clusters, rows, terms[: len(rows)], idf, tuning.merging_cosine)
            into_unnamed = topics[merged] < 0
            np.maximum.at(topics, merged[into_unnamed], topics[into_unnamed])
            clusters = merged[clusters]
        clusters = np.concatenate([clusters, np.full(len(block), -1)], dtype=np.int64)
        scoring = tuning.threshold, tuning.shrinkage, tuning.likelihood_weight
        assign(
            starts,
            terms,
            np.square(idf, dtype=np.float64),
            uses.cumsum() - uses,
            clusters,
            len(topics),
            *scoring,
        )
        topics = np.concatenate([topics, np.full(len(clusters), -1)])
        for cluster, keywords in zip(clusters[known:].tolist(), block, strict=True):
            if is_first := bool(topics[cluster] < 0):
                topics[cluster], topic_count = topic_count, topic_count + 1
            yield Story(int(topics[cluster]), is_first, keywords, weights)
        del recent[: -tuning.window]
        kept, clusters = np.unique(clusters[-tuning.window :], return_inverse=True)
        topics = topics[kept]


def _merged(
    clusters: Integers, rows: Integers, terms: Integers, idf: Floats, least_cosine: float
) -> Integers:
    """What each cluster becomes part of: its nearest one, if that is near and larger."""
    sizes = np.bincount(clusters)
    shared = sizes[rows] > 1
    rows, terms = rows[shared], terms[shared]
    centroids = csr_array((idf[terms], (rows, terms)), shape=(len(sizes), len(idf)))
    products = (centroids @ centroids.T).tocoo()
    lengths = np.sqrt(products.diagonal())
    one, other = products.coords
    cosines = products.data / (lengths[one] * lengths[other])
    near = np.flatnonzero((cosines > least_cosine) & (one != other))
    near = near[np.lexsort((other[near], -cosines[near]))]
    small, first = np.unique(one[near], return_index=True)
    large = other[near[first]]
    is_larger = (sizes[large] > sizes[small]) | ((sizes[large] == sizes[small]) & (large < small))
    merged = np.arange(len(sizes))
    merged[small[is_larger]] = large[is_larger]
    while (merged[merged] != merged).any():
        merged = merged[merged]
    return merged
