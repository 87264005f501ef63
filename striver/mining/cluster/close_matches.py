"""Which results are about the query. The rest only mention it, and their topics are the site's."""

from collections.abc import Sequence

import numpy as np

from striver.core.documents import Document
from striver.mining.cluster.topics import Group, find_groups
from striver.mining.excerpts import Excerpts, read

_CLOSE_WITHOUT_A_TERM, _CLOSE_WITH_ONE = 10, 40  # Ranks.
_ALONE_BELOW = 0.8


def is_close(row: int, named: int, asked: int) -> bool:
    """Whether a result is, given its place in the list and how many asked terms it names."""
    if 2 * named > asked or not asked:
        return True
    return row < (_CLOSE_WITH_ONE if named else _CLOSE_WITHOUT_A_TERM)


def close_clusters(results: Sequence[Document], asked: Sequence[str], language: str) -> list[Group]:
    """The clusters of ranked results in which at least half are about the query."""
    excerpts = read(results, language, asked=asked)
    close, rows = _close_rows(excerpts, set(asked)), list(range(len(results)))
    if len(close) < _ALONE_BELOW * len(rows):  # So many others would shape the clusters.
        rows = sorted(close)
        excerpts = excerpts.only(rows)
    groups = (
        Group(group.label, tuple(rows[at] for at in group.rows))
        for group in find_groups(excerpts, asked)
    )
    return [group for group in groups if 2 * len(close.intersection(group.rows)) >= len(group.rows)]


def _close_rows(excerpts: Excerpts, asked: set[str]) -> set[int]:
    named = np.zeros(excerpts.documents, int)
    for term in asked & excerpts.numbers.keys():
        named[excerpts.row[excerpts.term == excerpts.numbers[term]]] += 1
    return {row for row, count in enumerate(named.tolist()) if is_close(row, count, len(asked))}
