"""Counts the independent visitors who opened each document, and each pair of documents.

Visitors are independent as for completions: by name on a site with few networks, else by network,
less one for each further period, in which the same network has another label. Every count is
rounded down to a multiple of the least that may be shown, so a smaller group moves no score.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from striver.clicks.co_opens import CoOpens
from striver.core.arrays import Array, by_distinct, hashes, starts_of
from striver.core.kernels import Float32s, Int32s, Int64s, Out, Table, formula, kernel
from striver.core.networks import are_many, period_of
from striver.core.signing import is_user_pseudonym
from striver.core.top import best_places

NEIGHBOURS = 30
REACH = 30
"""Two documents are a pair if a visitor opened fewer than this many others between them."""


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
        periods = np.array([int(period_of(label) or -1) + 1 for label in labels], np.int64)[own]
        is_user = np.array(list(map(is_user_pseudonym, names)), bool)
        by_network = has_many_networks or are_many(labels)
        periods *= ~is_user & by_network
        own = np.where(periods > 0, own, len(labels) + np.arange(len(names)))
        kept = by_time[np.unique((visitors << 32 | documents)[by_time], return_index=True)[1]]
        if not by_network:
            # A client without cookies has a new name each time, so a name must come back to count.
            kept = kept[(is_user | (np.bincount(visitors) > 1))[visitors[kept]]]
        who = visitors[kept]
        kept = kept[np.lexsort((documents[kept], times[kept], who, own[who], periods[who]))]
        who = visitors[kept]
        return cls(hashed, documents[kept], times[kept], who, own[who], periods[who])

    def independent_after(self, time: float) -> int:
        """How many independent visitors have since opened a document that was new to them."""
        later = self.times > time
        periods = np.count_nonzero(np.unique(self.periods[later]))
        return len(np.unique(self.networks[later])) - max(int(periods) - 1, 0)


def count_pairs(histories: Histories, least: int, until: float = np.inf) -> CoOpens:
    """The pairs that `least` independent visitors had opened by then, with their cosines."""
    kept = histories.times <= until
    documents, visitors, networks, periods = (
        np.ascontiguousarray(each[kept], np.int64)
        for each in (histories.documents, histories.visitors, histories.networks, histories.periods)
    )
    opens = documents.argsort(kind="stable")
    starts = starts_of(np.bincount(documents, minlength=len(histories.keys))).astype(np.int64)
    counts = _visitors(starts, opens, networks, periods) // least * least
    shown = np.flatnonzero(counts)
    others = np.zeros((len(shown), NEIGHBOURS), np.int32)
    cosines = np.zeros(others.shape, np.float32)
    _pairs(starts, opens, documents, visitors, networks, periods, counts, least, others, cosines)
    filled = cosines > 0
    return CoOpens(
        histories.keys[shown],
        counts[shown].astype(np.int32),
        starts_of(filled.sum(axis=1)),
        shown.searchsorted(others[filled]).astype(np.int32),
        cosines[filled],
    )


@formula
def _tally(tallies: Table[Int64s], row: int, network: int, period: int) -> None:
    """A row has the count, the last network plus 1, and the last period. Both come in runs."""
    if tallies[row, 1] != network + 1:
        tallies[row, 0] += tallies[row, 2] == 0 or tallies[row, 2] == period
        tallies[row, 1], tallies[row, 2] = network + 1, period


@kernel
def _visitors(starts: Int64s, opens: Int64s, networks: Int64s, periods: Int64s) -> Int64s:
    tallies = np.zeros((len(starts) - 1, 3), np.int64)
    for document in range(len(tallies)):
        for at in opens[starts[document] : starts[document + 1]]:
            _tally(tallies, document, networks[at], periods[at])
    return tallies[:, 0].copy()


@kernel
def _pairs(
    starts: Int64s,
    opens: Int64s,
    documents: Int64s,
    visitors: Int64s,
    networks: Int64s,
    periods: Int64s,
    counts: Int64s,
    least: int,
    others: Out[Table[Int32s]],
    cosines: Out[Table[Float32s]],
) -> None:
    """Fills a row for each document that has a count."""
    tallies, row = np.zeros((len(counts), 3), np.int64), 0
    touched, found = np.empty(len(counts), np.int64), np.empty(len(counts))
    for document in range(len(counts)):
        if not counts[document]:
            continue
        size = 0
        for at in opens[starts[document] : starts[document + 1]]:
            for near in range(max(at - REACH, 0), min(at + REACH + 1, len(documents))):
                other = documents[near]
                if visitors[near] == visitors[at] and near != at and counts[other]:
                    if not tallies[other, 1]:
                        touched[size] = other
                        size += 1
                    _tally(tallies, other, networks[at], periods[at])
        for at in range(size):
            other = touched[at]
            cosine = tallies[other, 0] // least * least / np.sqrt(counts[document] * counts[other])
            # Ties go by the key, and not by the order in which someone opened them.
            found[at] = cosine * (1 - other * 1e-14)
            tallies[other, 0] = tallies[other, 1] = tallies[other, 2] = 0
        for rank, place in enumerate(best_places(found[:size], NEIGHBOURS, 0.0)):
            others[row, rank], cosines[row, rank] = touched[place], found[place]
        row += 1
