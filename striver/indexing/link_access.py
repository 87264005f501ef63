"""Which links may count, where documents have access lists.

A link's text makes its target match. So it counts only if all who see the target see its source.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from striver.core.arrays import Array
from striver.indexing.segment import Segment


def audiences(segments: Sequence[Segment]) -> Array:
    """By document: a hash of its access list, or 0 if it has none."""
    parts = []
    for segment in segments:
        own = np.zeros(segment.size, np.uint64)
        own[segment.arrays["restricted_docs"]] = 1
        np.add.at(own, segment.arrays["access_docs"], segment.arrays["access_hashes"])
        parts.append(own)
    return np.concatenate(parts)


def may_count(segments: Sequence[Segment], sources: Array, targets: Array) -> Array:
    """By link: whether its source is visible to all who see its target."""
    audience = audiences(segments)
    of_source, of_target = audience[sources], audience[targets]
    counted: Array = (of_source == 0) | (of_source == of_target)
    if len(doubtful := np.flatnonzero(~counted & (of_target != 0))):
        names, size = _access_lists(segments), len(audience)
        pairs, places = np.unique(sources[doubtful] * size + targets[doubtful], return_inverse=True)
        within = [names[pair % size] <= names[pair // size] for pair in pairs.tolist()]
        counted[doubtful] = np.array(within)[places]
    return counted


def _access_lists(segments: Sequence[Segment]) -> dict[int, set[int]]:
    lists, base = defaultdict(set), 0
    for segment in segments:
        docs, names = (segment.arrays[f"access_{it}"].tolist() for it in ("docs", "hashes"))
        for doc, name in zip(docs, names, strict=True):
            lists[base + doc].add(name)
        base += segment.size
    return lists
