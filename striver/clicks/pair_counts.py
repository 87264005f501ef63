"""Counts the independent visitors who opened each document, and each pair of documents.

Visitors count by network, less one for each further period, in which the same network has another
label. A site with few networks may serve an office, so there the names within any one network count
instead, if they are more. The two are never added, or names invented in one network would lift
one person of another into view. Every count is rounded down to a multiple of the least that may be
shown, so a smaller group moves no score.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from striver.clicks.co_opens import CoOpens
from striver.core.arrays import Array, by_distinct, hashes, starts_of
from striver.core.kernels import Float32s, Int32s, Int64s, Out, Table, formula, kernel
from striver.core.networks import are_many, period_of
from striver.core.signing import is_user_pseudonym
from striver.core.top import best_places

NEIGHBOURS = 30
REACH = 30
"""Two documents are a pair if a visitor opened fewer than this many others between them."""
_NETWORKS, _MOST_NAMES, _NAMES, _LAST_NETWORK, _LAST_PERIOD = range(5)
"""The columns of a tally."""


@dataclass(frozen=True)
class Histories:
    """Each visitor's different documents, in the order of first opening.

    The visitors of a network are adjacent, and so are the networks of a period.
    """

    keys: Array
    """The hashes of the documents' keys, ascending."""
    documents: Array
    """This and the rest have an entry for each open."""
    times: Array
    visitors: Array
    networks: Array
    periods: Array
    """0 for a visitor whose name counts in full."""
    names: Array
    """1 for a visitor who counts by name within their network, else 0."""

    @classmethod
    def of(cls, opens: Iterable[tuple[float, str, str, str]], has_many_networks: bool) -> Self:
        """From each open's time, visitor, network and key."""
        columns = list(zip(*opens, strict=True)) or [()] * 4
        times = np.array(columns[0], float)
        (names, visitors), (labels, networks), (keys, documents) = map(by_distinct, columns[1:])
        hashed, places = np.unique(hashes(keys), return_inverse=True)
        documents, by_time = places[documents], times.argsort(kind="stable")
        # A visitor who moves about is still one, so their first network stands for them.
        own = networks[by_time[np.unique(visitors[by_time], return_index=True)[1]]]
        periods = np.array([int(period_of(label) or -1) + 1 for label in labels], np.int64)
        # A client without cookies has a new name each time, so a name must come back to count.
        by_name = (np.bincount(visitors) > 1) & (not (has_many_networks or are_many(labels)))
        if by_name.any():
            labelled = (periods[own[visitors]] > 0) & (periods[networks] > 0)
            own = _joined(own[visitors[labelled]], networks[labelled], len(labels))[own]
        periods = periods[own] * ~np.array(list(map(is_user_pseudonym, names)), bool)
        own = np.where(periods > 0, own, len(labels) + np.arange(len(names)))
        kept = by_time[np.unique((visitors << 32 | documents)[by_time], return_index=True)[1]]
        who = visitors[kept]
        kept = kept[np.lexsort((documents[kept], times[kept], who, own[who], periods[who]))]
        who = visitors[kept]
        return cls(hashed, documents[kept], times[kept], who, own[who], periods[who], by_name[who])

    def independent_after(self, time: float) -> int:
        """How many independent visitors have since opened a document that was new to them."""
        later = np.flatnonzero(self.times > time)
        firsts = np.sort(later[np.unique(self.visitors[later], return_index=True)[1]])
        return int(_visitors(np.array([0, len(firsts)]), firsts, self.sources)[0])

    @property
    def sources(self) -> Array:
        """A row for each open: its network, its period and its entry in `names`."""
        return np.column_stack([self.networks, self.periods, self.names]).astype(np.int64)


def _joined(some: Array, others: Array, count: int) -> Array:
    """For each label, the first that shared visitors tie it to, as an office's of two periods."""
    ties = coo_array((np.ones(len(some)), (some, others)), shape=(count, count))
    groups = connected_components(ties, directed=False)[1]
    return np.asarray(np.unique(groups, return_index=True)[1][groups])


def count_pairs(histories: Histories, least: int, until: float = np.inf) -> CoOpens:
    """The pairs that `least` independent visitors had opened by then, with their cosines."""
    kept = histories.times <= until
    documents, visitors, sources = (
        np.ascontiguousarray(each[kept], np.int64)
        for each in (histories.documents, histories.visitors, histories.sources)
    )
    opens = documents.argsort(kind="stable")
    starts = starts_of(np.bincount(documents, minlength=len(histories.keys))).astype(np.int64)
    counts = _visitors(starts, opens, sources) // least * least
    shown = np.flatnonzero(counts)
    others = np.zeros((len(shown), NEIGHBOURS), np.int32)
    cosines = np.zeros(others.shape, np.float32)
    _pairs(starts, opens, documents, visitors, sources, counts, least, others, cosines)
    filled = cosines > 0
    return CoOpens(
        histories.keys[shown],
        counts[shown].astype(np.int32),
        starts_of(filled.sum(axis=1)),
        shown.searchsorted(others[filled]).astype(np.int32),
        cosines[filled],
    )


@formula
def _tally(tallies: Table[Int64s], row: int, sources: Table[Int64s], at: int) -> None:
    """Count an open. Networks and periods come in runs; the last network is kept plus 1."""
    network, period = sources[at, 0] + 1, sources[at, 1]
    if tallies[row, _LAST_NETWORK] != network:
        last_period = tallies[row, _LAST_PERIOD]
        tallies[row, _NETWORKS] += last_period == 0 or last_period == period
        tallies[row, _LAST_NETWORK], tallies[row, _LAST_PERIOD] = network, period
        tallies[row, _NAMES] = 0
    tallies[row, _NAMES] += sources[at, 2]
    tallies[row, _MOST_NAMES] = max(tallies[row, _MOST_NAMES], tallies[row, _NAMES])


@formula
def _take_count(tallies: Table[Int64s], row: int) -> int:
    """The row's independent visitors. It is then empty."""
    count = max(tallies[row, _NETWORKS], tallies[row, _MOST_NAMES])
    for column in range(tallies.shape[1]):
        tallies[row, column] = 0
    return int(count)


@kernel
def _visitors(starts: Int64s, opens: Int64s, sources: Table[Int64s]) -> Int64s:
    tallies, counts = np.zeros((1, 5), np.int64), np.empty(len(starts) - 1, np.int64)
    for document in range(len(counts)):
        for at in opens[starts[document] : starts[document + 1]]:
            _tally(tallies, 0, sources, at)
        counts[document] = _take_count(tallies, 0)
    return counts


@kernel
def _pairs(
    starts: Int64s,
    opens: Int64s,
    documents: Int64s,
    visitors: Int64s,
    sources: Table[Int64s],
    counts: Int64s,
    least: int,
    others: Out[Table[Int32s]],
    cosines: Out[Table[Float32s]],
) -> None:
    """Fills a row for each document that has a count."""
    tallies, row = np.zeros((len(counts), 5), np.int64), 0
    touched, found = np.empty(len(counts), np.int64), np.empty(len(counts))
    for document in range(len(counts)):
        if not counts[document]:
            continue
        size = 0
        for at in opens[starts[document] : starts[document + 1]]:
            for near in range(max(at - REACH, 0), min(at + REACH + 1, len(documents))):
                other = documents[near]
                if visitors[near] == visitors[at] and near != at and counts[other]:
                    if not tallies[other, _LAST_NETWORK]:
                        touched[size] = other
                        size += 1
                    _tally(tallies, other, sources, at)
        for at in range(size):
            other = touched[at]
            both = _take_count(tallies, other) // least * least
            cosine = both / np.sqrt(counts[document] * counts[other])
            # Ties go by the key, and not by the order in which someone opened them.
            found[at] = cosine * (1 - other * 1e-14)
        for rank, place in enumerate(best_places(found[:size], NEIGHBOURS, 0.0)):
            others[row, rank], cosines[row, rank] = touched[place], found[place]
        row += 1
