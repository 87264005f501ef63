"""Which clicks to believe, and what the believed ones say about the rankers."""

from collections.abc import Sequence
from itertools import pairwise

from striver.core.records import PAGE_SIZE, Click, Impression, Outcome
from striver.ranking.interleaving import credit

BURST_SHARE, BURST_LEAST, BURST_SECONDS = 0.8, 5, 3.0
QUICK_RETURN = 2.0, 10.0
"""A page that is left for another after so many seconds has failed. Sooner, it was opened in a
tab, or the clicks were relayed together."""


def judge(impression: Impression, clicks: Sequence[Click]) -> Outcome:
    """Sum up an impression's clicks, leaving out the flagged ones."""
    trusted = [click for click in clicks if click.flag is None]
    ranks = [click.rank for click in trusted]
    flag = impression.flag or ("burst" if _is_burst(trusted, impression.seen) else None)
    kept = _without_quick_returns(trusted)
    return Outcome(ranks, credit(impression.listing, kept), flag, min(kept, default=None))


def _without_quick_returns(clicks: Sequence[Click]) -> list[int]:
    in_turn, (soonest, latest) = sorted(clicks, key=lambda click: click.time), QUICK_RETURN
    left = {a.rank for a, b in pairwise(in_turn) if soonest <= round(b.time - a.time, 3) < latest}
    return [click.rank for click in in_turn if click.rank not in left]


def _is_burst(clicks: Sequence[Click], seen: int) -> bool:
    # Speed alone proves nothing: a site's own front end may relay clicks with no delay.
    many = max(BURST_LEAST, round(BURST_SHARE * min(seen, PAGE_SIZE)))
    times = sorted(click.time for click in clicks)
    spans = zip(times, times[many - 1 :], strict=False)
    return any(last - first <= BURST_SECONDS for first, last in spans)
