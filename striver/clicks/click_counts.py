"""For each query and document: its clicks and skips at each rank, and what followed the clicks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array, vstack

from striver.clicks.result_pages import DEEPEST
from striver.clicks.showings import Showings
from striver.core.records import Floats, Integers

SATISFACTION_LEVELS = np.array([0.05, 0.3, 0.6, 0.95])
"""The shares of a document's clicks that may satisfy."""

Counts: TypeAlias = "csr_array[np.float64, tuple[int, int]]"


@dataclass(frozen=True, slots=True)
class ClickCounts:
    """One row for each query and document, ordered by query."""

    queries: Integers
    documents: Integers
    last_pages: Integers
    """The newest page that showed it."""
    showings: Floats
    clicks: Counts
    """A column for each rank."""
    skips: Counts
    """Each counts as far as the visitor probably came down to it."""
    sequels: Floats
    """The log-likelihood of what followed its clicks, at each of `SATISFACTION_LEVELS`."""


def count_clicks(shown: Showings, skipped: Floats, sequels: Floats) -> ClickCounts:
    """`skipped` is by showing, and `sequels` as in a `Reading`."""
    clicks, size = shown.clicks, len(shown.queries)
    cells = shown.rows * DEEPEST + shown.places
    return ClickCounts(
        shown.queries,
        shown.documents,
        shown.last_pages,
        shown.by_row(np.ones(len(cells))),
        _table(cells[clicks], shown.weights[clicks], size),
        _table(cells, shown.weights * skipped, size),
        np.column_stack([shown.by_row(column, clicks) for column in at_levels(sequels).T]),
    )


def at_levels(sequels: Floats) -> Floats:
    """The log-likelihood of what followed each click, at each of `SATISFACTION_LEVELS`."""
    logs: Floats = np.log(sequels @ np.array([1 - SATISFACTION_LEVELS, SATISFACTION_LEVELS]))
    return logs


def joined(parts: Sequence[ClickCounts]) -> ClickCounts:
    """The rows of all the parts."""
    return ClickCounts(
        np.concatenate([part.queries for part in parts]),
        np.concatenate([part.documents for part in parts]),
        np.concatenate([part.last_pages for part in parts]),
        np.concatenate([part.showings for part in parts]),
        vstack([part.clicks for part in parts], "csr"),
        vstack([part.skips for part in parts], "csr"),
        np.concatenate([part.sequels for part in parts]),
    )


def _table(cells: Integers, amounts: Floats, size: int) -> Counts:
    sums = np.bincount(cells, amounts, size * DEEPEST).astype(float)
    filled = np.flatnonzero(sums).astype(np.int32)
    starts = np.searchsorted(filled, np.arange(size + 1) * DEEPEST).astype(np.int32)
    return csr_array((sums[filled], filled % DEEPEST, starts), shape=(size, DEEPEST))
