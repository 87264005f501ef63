"""Weighted pairs of the lists' rows, by each way of reading the clicks."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array

from striver.clicks.click_data import ClickData
from striver.clicks.counterfactual import propensity
from striver.clicks.result_pages import DEEPEST
from striver.clicks.strategies import CHAIN_SECONDS, PAGE_STRATEGIES, passed_over
from striver.core.records import Floats, Integers
from striver.ltr.protocol import Pairs

RANDOM_CONSTRAINTS = 50
"""How many random candidates each click beats (Joachims 2002)."""
LEAST_PROPENSITY = 0.1
UNSEEN_WEIGHT = 0.03
MOST_PAIRS = 80_000
PAIRS_A_LIST = 500
MOST_PAGES = 100_000
MOST_CHAIN_LINKS = 5


def read_preferences(data: ClickData, strategy: str, relevance: Floats) -> Pairs:
    """The pairs of one of `STRATEGIES`; `relevance` is each row's chance of being relevant."""
    counts, examination = data.counts, data.click_model.populations.position_bias.examination
    clicks = data.clicks_by_row()
    if strategy == "relevance":
        # Only what was examined can win, so mostly what was examined must lose: or else
        # merely having been shown would look like being relevant.
        looks = data.by_row((counts.clicks + counts.skips) @ examination)
        losing = (1 - relevance) * (1 - np.exp(-looks) + UNSEEN_WEIGHT)
        winning, owners = relevance * (clicks > 0), data.lists.list_numbers()
        # A query with many good results counts for more than one with few, but not in proportion.
        winning /= np.sqrt(np.maximum(np.bincount(owners, winning), 1))[owners]
        return _drawn(data, winning, losing)
    if strategy == "propensity":
        by_rank = [propensity(data.click_model.propensities, rank + 1) for rank in range(DEEPEST)]
        inverse: Floats = 1 / np.maximum(by_rank, LEAST_PROPENSITY)
        return _drawn(data, data.by_row(counts.clicks @ inverse), np.ones(len(clicks)))
    # Skipped results are always above the click, so their pairs alone would reverse the ranking.
    constraints = _drawn(data, clicks * RANDOM_CONSTRAINTS, (clicks == 0).astype(float))
    return _summed([page_preferences(data, strategy), constraints], len(clicks))


def page_preferences(data: ClickData, strategy: str) -> Pairs:
    """The pairs that one of `PAGE_STRATEGIES` finds in the newest pages, and no others."""
    pages, lists = data.pages, data.lists
    row_of = {
        query: dict(zip(snapshot.keys, range(span.start, span.stop), strict=True))
        for query, snapshot, span in zip(
            lists.queries.tolist(), lists.snapshots, lists.spans(), strict=True
        )
    }
    found: dict[tuple[int, int], float] = defaultdict(float)
    for page, query, better, worse in _preferred_slots(data, strategy):
        rows = row_of.get(query, {})
        first, second = (pages.document_keys[pages.documents[slot]] for slot in (better, worse))
        free = not (pages.pinned[better] or pages.pinned[worse])
        if free and first != second and first in rows and second in rows:
            found[rows[first], rows[second]] += data.weights[page]
    better_rows, worse_rows = np.array(list(found), np.intp).reshape(-1, 2).T
    return Pairs(better_rows, worse_rows, np.array(list(found.values())))


def _preferred_slots(data: ClickData, strategy: str) -> Iterator[tuple[int, int, int, int]]:
    """The page that says so, the query that it holds for, and the better and worse slot."""
    pages = data.pages
    earlier: dict[int, list[tuple[float, int, list[int]]]] = defaultdict(list)
    for page in data.used[-MOST_PAGES:].tolist():
        start, end = pages.bounds[page : page + 2].tolist()
        order = pages.click_order[start:end].tolist()
        clicks = [order.index(turn) + 1 for turn in range(1, max(order, default=0) + 1)]
        query, time = int(pages.queries[page]), float(pages.times[page])
        pairs = PAGE_STRATEGIES[strategy](clicks, end - start)
        slots = [(start + better - 1, start + worse - 1) for better, worse in pairs]
        yield from ((page, query, better, worse) for better, worse in slots)
        if strategy != "chains":
            continue
        chain = earlier[int(pages.visitors[page])]
        for then, former, passed in chain[-MOST_CHAIN_LINKS:]:
            if former != query and 0 <= time - then <= CHAIN_SECONDS:
                beaten = [(start + click - 1, slot) for click in clicks for slot in passed]
                yield from ((page, former, better, worse) for better, worse in slots + beaten)
        chain.append((time, query, [start + rank - 1 for rank in passed_over(clicks, end - start)]))


def _drawn(data: ClickData, winning: Floats, losing: Floats) -> Pairs:
    """A sample that stands for all pairs within each list.

    A row's pairs as the better one weigh its `winning` together, shared out by `losing`.
    """
    rng = np.random.default_rng(0)
    count = min(PAIRS_A_LIST, MOST_PAIRS // len(data.lists.queries))
    parts = []
    for span in data.lists.spans():
        if (total := winning[span].sum()) > 0 and losing[span].any():
            better = span.start + _spread(winning[span], count, rng)
            worse = span.start + rng.permutation(_spread(losing[span], count, rng))
            parts.append(Pairs(better, worse, (better != worse) * total / count))
    return _summed(parts, len(winning))


def _spread(weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Systematic sampling: each place is drawn as nearly its fair number of times as can be."""
    running = np.cumsum(weights)
    marks: Floats = (np.arange(count) + rng.random()) / count * running[-1]
    return np.searchsorted(running, marks)


def _summed(parts: list[Pairs], rows: int) -> Pairs:
    none = np.zeros(0, np.intp)
    better = np.concatenate([none, *(part.better for part in parts)])
    worse = np.concatenate([none, *(part.worse for part in parts)])
    weights = np.concatenate([np.zeros(0), *(part.weights for part in parts)])
    table = coo_array((weights, (better, worse)), shape=(rows, rows)).tocsr()
    table.eliminate_zeros()
    pairs = table.tocoo()
    return Pairs(pairs.row, pairs.col, pairs.data)
