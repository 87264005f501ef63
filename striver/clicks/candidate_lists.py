"""One candidate list for each query, with its features, from the log's snapshots."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from striver.clicks.click_counts import ClickCounts
from striver.clicks.result_pages import ResultPages
from striver.core.records import Floats, Integers, Snapshot
from striver.ltr.protocol import RowLists
from striver.ranking.snapshots import select

MOST_LISTS = 2_000
MOST_SNAPSHOTS_A_LIST = 4

Fetch = Callable[[Sequence[int]], dict[int, Snapshot]]
"""The snapshots of the impressions with these log numbers, where they have one."""


@dataclass(frozen=True)
class CandidateLists(RowLists):
    """The newest list is the last."""

    queries: Integers
    snapshots: list[Snapshot]
    bounds: Integers
    counts: Integers
    """Each row's place in the counts; -1 for a candidate that was never shown."""

    def ranks(self, scores: Floats) -> Integers:
        """Each row's rank within its list."""
        ranks = np.empty(len(scores), np.intp)
        for span in self.spans():
            order = np.argsort(-scores[span], kind="stable")
            ranks[span][order] = np.arange(1, len(order) + 1)
        return ranks


def read_lists(pages: ResultPages, counts: ClickCounts, fetch: Fetch) -> CandidateLists:
    """The lists of the queries with the most evidence.

    A list is its query's newest snapshot, plus what older ones hold of the documents that were
    shown before and have since dropped out.
    """
    queries, starts = np.unique(counts.queries, return_index=True)
    showings = np.add.reduceat(counts.showings, starts)
    ends = np.append(starts[1:], len(counts.queries))
    shown = {
        int(queries[place]): {
            pages.document_keys[counts.documents[row]]: row
            for row in range(starts[place], ends[place])
        }
        for place in np.argsort(-showings, kind="stable")[:MOST_LISTS]
    }
    numbers = pages.numbers[counts.last_pages].tolist()
    missing = {query: {key: numbers[row] for key, row in shown[query].items()} for query in shown}
    by_age = sorted(missing, key=lambda query: max(missing[query].values()))
    found: dict[int, Snapshot] = {}
    for _ in range(MOST_SNAPSHOTS_A_LIST):
        wanted = {query: max(keys.values()) for query, keys in missing.items() if keys}
        snapshots = fetch(list(wanted.values()))
        for query, number in wanted.items():
            if snapshot := snapshots.get(number):
                found[query] = _joined(found.get(query), snapshot, missing[query])
            have = set(snapshot.keys if snapshot else ())
            older = missing[query].items()
            missing[query] = {key: at for key, at in older if at < number and key not in have}

    listed = [query for query in by_age if query in found]
    return CandidateLists(
        np.array(listed, np.intp),
        [found[query] for query in listed],
        np.cumsum([0, *(len(found[query].keys) for query in listed)]),
        np.array([shown[query].get(key, -1) for query in listed for key in found[query].keys], int),
    )


def _joined(newer: Snapshot | None, older: Snapshot, wanted: dict[str, int]) -> Snapshot:
    if newer is None:
        return older
    if (newer.backends, newer.names) != (older.backends, older.names):
        # A feature that only some rows had would tell them apart for no reason.
        return newer
    more = select(older, [row for row, key in enumerate(older.keys) if key in wanted])
    return replace(
        newer,
        keys=newer.keys + more.keys,
        ranks=np.hstack([newer.ranks, more.ranks]),
        measures=np.hstack([newer.measures, more.measures]),
    )
