"""Where a result leads that was found by its meaning, more than by its words."""

from bisect import bisect_right

import numpy as np

from striver.indexing.passage_arrays import Locator
from striver.indexing.snippets import Focus
from striver.retrieval.matches import Matches
from striver.retrieval.semantic import RELATED_COSINE, nearest

KEYWORD_SHARE = 2 / 3
"""A passage keeps the link if it and the title have so much of the query's words, by IDF."""


def by_meaning(
    matches: Matches, doc: int, locators: dict[int, Locator], focus: Focus
) -> tuple[dict[int, Locator], Focus]:
    """Given the best passages by keyword, and the first one's focus: those to show instead."""
    reader, (cosines, windows) = matches.reader, matches.computed(nearest)
    index = bisect_right(reader.bases, doc) - 1
    if focus.is_named or cosines[doc] <= RELATED_COSINE:
        return locators, focus
    first, last = reader.passages.firsts[doc : doc + 2].tolist()
    offsets = reader.passages.offsets[first:last].tolist()
    if _share_held(matches, index, doc, focus, offsets[0]) >= KEYWORD_SHARE:
        return locators, focus
    start, end = offsets[0], offsets[1] if len(offsets) > 1 else 0
    if windows[doc] >= 0:
        span = reader.segments[index].arrays["window_spans"][windows[doc]].tolist()
        start, end = (offsets[0] + each for each in span)
    if end and start < focus.start < end:  # One of the small passages that the window joins.
        return locators, focus
    passage = first + bisect_right(offsets, start) - 1
    locator = reader.passages.locator(passage)
    further = {each: it for each, it in locators.items() if each != first}
    return {passage: locator} | further, Focus(start, end, heading=locator.heading)


def _share_held(matches: Matches, index: int, doc: int, focus: Focus, text_start: int) -> float:
    reader = matches.reader
    terms, positions = matches.lookup.occurrences(doc)
    offsets = reader.segments[index].arrays["offsets"][positions]
    within = (offsets < text_start) | (offsets >= focus.start) & (offsets < (focus.end or np.inf))
    is_held = matches.terms.credits(1.0)[np.unique(terms[within])].any(axis=0)
    rarity = matches.importance[: len(is_held)]
    return float(rarity @ is_held / (rarity.sum() or 1))
