"""Features from what was clicked for other queries. A query's own clicks never count here."""

from collections import defaultdict
from itertools import repeat

import numpy as np

from striver.core.records import DEPTH, Floats, Snapshot
from striver.ranking.click_memory import CONVINCING, ClickMemory
from striver.text.weighting import idf

NAMES = ("similar_queries", "clicked_together", "nearly_same_queries")
_LEAD = np.append(0, 1 / (2 + np.arange(1, DEPTH + 1)))


class CoClicks:
    """The documents that visitors chose, and the queries that they chose them for."""

    def __init__(self, memory: ClickMemory) -> None:
        self._query_numbers = memory.query_numbers
        count = len(memory.queries)
        chosen = np.flatnonzero(memory.evidence >= CONVINCING / 2)
        chosen = chosen[np.argsort(memory.documents[chosen], kind="stable")]
        documents, starts = np.unique(memory.documents[chosen], return_index=True)
        self._places = {memory.keys[each]: place for place, each in enumerate(documents.tolist())}
        # The last place is for every other document, and has no entries.
        self._starts = np.append(starts, len(chosen))
        self._sizes = np.diff(self._starts, append=len(chosen))
        self._queries = np.searchsorted(memory.bounds, chosen, side="right") - 1
        self._strengths = (1 + np.tanh((memory.evidence[chosen] - CONVINCING) / 2)) / 2
        self._totals = np.bincount(self._queries, self._strengths, count)

        holders = defaultdict(list)
        for number, query in enumerate(memory.queries):
            for term in dict.fromkeys(query.split()):
                holders[term].append(number)
        self._unseen_weight = float(np.log(count + 1)) ** 2
        weights = (idf(list(map(len, holders.values())), count) ** 2).tolist()
        self._terms = dict(
            zip(holders, zip(map(np.array, holders.values()), weights, strict=True), strict=True)
        )
        self._norms = np.full(count, 1e-9)
        for numbers, weight in self._terms.values():
            self._norms[numbers] += weight

    def values(self, query_key: str, snapshot: Snapshot) -> Floats:
        """A row for each candidate, and a column for each of `NAMES`."""
        count = len(snapshot.keys)
        places = np.fromiter(map(self._places.get, snapshot.keys, repeat(-1)), np.intp, count)
        sizes = self._sizes[places]
        rows = np.repeat(np.arange(count), sizes)
        entries = np.arange(len(rows)) + (self._starts[places] - np.cumsum(sizes) + sizes)[rows]
        queries = self._queries[entries]
        strengths = self._strengths[entries] * (queries != self._query_numbers.get(query_key, -1))

        likeness = self._cosines(query_key)[queries] ** 2
        similar, nearly_same = (np.bincount(rows, likeness**n * strengths, count) for n in (1, 2))
        leads = _LEAD[snapshot.ranks[:, rows]].sum(axis=0) * strengths
        leads /= max(len(snapshot.backends), 1)
        others = (np.bincount(queries, leads)[queries] - leads) / np.sqrt(self._totals[queries])
        together = np.bincount(rows, others**2 * strengths, count)
        return np.sqrt(np.column_stack([similar, together, nearly_same]))

    def _cosines(self, query_key: str) -> Floats:
        """With each remembered query; a word weighs by how rare it is among them."""
        shared, norm = np.zeros(len(self._norms)), 1e-9
        for term in dict.fromkeys(query_key.split()):
            if term in self._terms:
                numbers, weight = self._terms[term]
                shared[numbers] += weight
            else:
                weight = self._unseen_weight
            norm += weight
        cosines: Floats = shared / np.sqrt(self._norms * norm)
        return cosines
