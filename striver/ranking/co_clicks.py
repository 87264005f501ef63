"""Features from what was clicked for other queries. A query's own clicks never count here."""

from collections import defaultdict
from itertools import repeat

import numpy as np

from striver.core.kernels import Bytes, Float64s, Int64s, Table, kernel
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
        self._bounds = np.append(starts, [len(chosen), len(chosen)])
        self._queries = np.searchsorted(memory.bounds, chosen, side="right") - 1
        self._strengths = (1 + np.tanh((memory.evidence[chosen] - CONVINCING) / 2)) / 2
        self._totals = np.bincount(self._queries, self._strengths, count).astype(float)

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
        unchosen = repeat(len(self._places))
        places = np.fromiter(map(self._places.get, snapshot.keys, unchosen), np.int64)
        return _values(
            places,
            np.ascontiguousarray(snapshot.ranks),
            self._bounds,
            self._queries,
            self._strengths,
            self._totals,
            self._cosines(query_key),
            self._query_numbers.get(query_key, -1),
        )

    def _cosines(self, query_key: str) -> Float64s:
        """With each remembered query; a word weighs by how rare it is among them."""
        shared, norm = np.zeros(len(self._norms)), 1e-9
        for term in dict.fromkeys(query_key.split()):
            if term in self._terms:
                numbers, weight = self._terms[term]
                shared[numbers] += weight
            else:
                weight = self._unseen_weight
            norm += weight
        cosines: Float64s = shared / np.sqrt(self._norms * norm)
        return cosines


@kernel
def _values(
    places: Int64s,
    ranks: Table[Bytes],
    bounds: Int64s,
    queries: Int64s,
    strengths: Float64s,
    totals: Float64s,
    cosines: Float64s,
    own_query: int,
) -> Table[Float64s]:
    """A candidate's lead says how high the backends put it."""
    leads, query_leads = np.zeros(len(places)), np.zeros(len(totals))
    for row in range(len(places)):
        for backend in range(len(ranks)):
            leads[row] += _LEAD[ranks[backend, row]] / len(ranks)
        for entry in range(bounds[places[row]], bounds[places[row] + 1]):
            query_leads[queries[entry]] += leads[row] * strengths[entry]
    values = np.empty((len(places), len(NAMES)))
    for row in range(len(places)):
        similar = together = nearly_same = 0.0
        for entry in range(bounds[places[row]], bounds[places[row] + 1]):
            query, strength = queries[entry], strengths[entry]
            if query != own_query:
                similar += cosines[query] ** 2 * strength
                nearly_same += cosines[query] ** 4 * strength
                others = query_leads[query] - leads[row] * strength
                together += others**2 / totals[query] * strength
        values[row, 0], values[row, 1] = np.sqrt(similar), np.sqrt(together)
        values[row, 2] = np.sqrt(nearly_same)
    return values
