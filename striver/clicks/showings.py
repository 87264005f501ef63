"""Some of the log's pages, laid out for the click model: one entry for each result shown."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from striver.clicks.result_pages import DEEPEST, ResultPages
from striver.core.arrays import ranges, starts_of
from striver.core.records import Floats, Integers

MOST_QUERIES = 20_000
MOST_PAGES_A_QUERY = 5_000
_PAGES_A_BATCH = 10_000


@dataclass(frozen=True, slots=True)
class Showings:
    """A *row* is a query and a document; rows are ordered by query."""

    pages: Integers
    """Their places in the `ResultPages`."""
    page_weights: Floats

    page: Integers
    """By showing, as are the following: its page's place in `pages`."""
    places: Integers
    """The rank less 1; those past `DEEPEST` share the last place."""
    rows: Integers
    weights: Floats
    """0 for a pinned result."""

    clicks: Integers
    """The showings that were clicked."""
    stays: Floats
    """By click: the seconds until the visitor's next click or search, or infinity."""
    final: NDArray[np.bool_]
    """By click: whether it was its page's last."""
    below: Integers
    """The showings below their page's lowest click, which the visitor may never have reached."""

    queries: Integers
    """By row, as are the following."""
    documents: Integers
    last_pages: Integers
    """The newest page that showed it."""
    arrivals: Integers
    """1 for the first document shown for its query, 2 for the next: a ranking before clicks."""

    def by_row(self, values: Floats, where: Integers | slice = slice(None)) -> Floats:
        """The weighted sum of values that belong to these showings."""
        sums = np.bincount(self.rows[where], self.weights[where] * values, len(self.queries))
        return sums.astype(float, copy=False)


def select_pages(pages: ResultPages, weights: Floats) -> Integers:
    """The newest pages of the queries with the most searches and clicks, in the log's order."""
    clicked, _ = pages.clicks()
    interest = np.bincount(pages.queries, weights)
    interest += np.bincount(pages.queries[clicked], weights[clicked], len(interest))
    chosen = np.flatnonzero(np.isin(pages.queries, np.argsort(-interest)[:MOST_QUERIES]))
    chosen = chosen[np.argsort(pages.queries[chosen], kind="stable")]
    queries = pages.queries[chosen]
    # Counted by weight, so that one visitor's repeats push nobody else's pages out.
    running = np.cumsum(weights[chosen])
    newer = running[np.searchsorted(queries, queries, side="right") - 1] - running
    return np.sort(chosen[newer < MOST_PAGES_A_QUERY])


def batches(pages: ResultPages, chosen: Integers, weights: Floats) -> Iterator[Showings]:
    """The chosen pages in parts that take little memory. No query is split between two."""
    chosen = chosen[np.argsort(pages.queries[chosen], kind="stable")]
    queries = pages.queries[chosen]
    starts = np.unique(np.searchsorted(queries, queries[::_PAGES_A_BATCH]))
    return (lay_out(pages, part, weights) for part in np.split(chosen, starts[1:]))


def lay_out(pages: ResultPages, chosen: Integers, weights: Floats) -> Showings:
    """The chosen pages must each show a result, and those of a query be in the log's order."""
    sizes = pages.bounds[chosen + 1] - pages.bounds[chosen]
    slots, page = ranges(pages.bounds[chosen], sizes), np.arange(len(chosen)).repeat(sizes)
    places = np.arange(len(slots)) - starts_of(sizes)[page]
    codes = pages.queries[chosen][page] << 32 | pages.documents[slots]
    codes, firsts, rows = np.unique(codes, return_index=True, return_inverse=True)
    queries, last_pages = codes >> 32, np.zeros(len(codes), np.int32)
    last_pages[rows] = chosen[page]
    arrivals = np.empty(len(codes), np.intp)
    arrivals[np.lexsort((firsts, queries))] = np.arange(len(codes))
    arrivals += 1 - np.searchsorted(queries, queries)

    clicks = np.flatnonzero(pages.click_order[slots])
    lowest = np.full(len(chosen), -1)
    lowest[page[clicks]] = places[clicks]
    return Showings(
        pages=chosen,
        page_weights=weights[chosen],
        page=page,
        places=np.minimum(places, DEEPEST - 1),
        rows=rows,
        weights=weights[chosen][page] * ~pages.pinned[slots],
        clicks=clicks,
        stays=pages.stays[np.searchsorted(pages.clicked_slots, slots[clicks])],
        final=pages.click_order[slots[clicks]] == np.bincount(page[clicks])[page[clicks]],
        below=np.flatnonzero(places > lowest[page]),
        queries=queries,
        documents=codes & 0xFFFFFFFF,
        last_pages=last_pages,
        arrivals=arrivals,
    )
