"""Which segments to write again as one. A segment's cost is about its bytes of English."""

from collections.abc import Sequence

import numpy as np

from striver.indexing.segment import Segment

SEGMENT_COST = 64_000_000
"""How much waits in memory before it is written as a segment."""
DOCUMENT_COST = 100

_RATIO, _FLOOR = 4, 200_000
_BACKGROUND_RATIO, _BACKGROUND_FLOOR = 16, 1_000_000
_QUICK_COST = 10_000
_BACKLOG = 12


def for_bulk(segments: Sequence[Segment], waiting: int) -> list[Segment]:
    """Those that are little larger than what is being written anyway, or mostly deleted."""
    small = _smallest(segments, waiting, _RATIO, _FLOOR, SEGMENT_COST - waiting) if waiting else []
    return small + [each for each in segments if each.live.mean() < 0.5 and each not in small]


def for_quick_write(segments: Sequence[Segment], waiting: int) -> list[Segment]:
    """A few milliseconds' worth; more only while the background merges fall behind."""
    is_behind = sum(_live_cost(each) < _FLOOR for each in segments) > _BACKLOG
    budget = _FLOOR if is_behind else _QUICK_COST
    return _smallest(segments, waiting, _RATIO, budget, budget) if waiting else []


def for_background(segments: Sequence[Segment]) -> list[Segment]:
    """Nobody waits for these, so they are merged more eagerly. The next write takes the least."""
    settled = sorted(segments, key=_live_cost)
    if settled and _live_cost(settled[0]) <= _QUICK_COST:
        del settled[0]
    first = round(_live_cost(settled[0])) if settled else 0
    others = _smallest(
        settled[1:], first, _BACKGROUND_RATIO, _BACKGROUND_FLOOR, SEGMENT_COST - first
    )
    if others:
        return [settled[0], *others]
    return [each for each in settled if each.live.mean() < 0.85][:1]


def _smallest(
    segments: Sequence[Segment], waiting: float, ratio: float, floor: float, budget: float
) -> list[Segment]:
    """Each is at most `ratio` times all before it, or under the floor; together, within budget.

    Sizes then rise geometrically, so segments stay few and a document is seldom rewritten.
    """
    chosen, total = [], 0.0
    for segment in sorted(segments, key=_live_cost):
        cost = _live_cost(segment)
        if cost > max(ratio * (waiting + total), floor) or total + cost > budget:
            break
        chosen.append(segment)
        total += cost
    return chosen


def _live_cost(segment: Segment) -> float:
    share = np.count_nonzero(segment.live) / segment.size
    return float(share) * (len(segment.utf8) + 2 * DOCUMENT_COST * segment.size)
