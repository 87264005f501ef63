"""Which clicks to believe, and what the believed ones say about the rankers."""

from collections.abc import Sequence

from striver.core.records import PAGE_SIZE, Click, Impression, Outcome
from striver.ranking.dwell import quick_returns
from striver.ranking.interleaving import credit

BURST_SHARE, BURST_LEAST, BURST_SECONDS = 0.8, 5, 3.0


def judge(impression: Impression, clicks: Sequence[Click]) -> Outcome:
    """Sum up an impression's clicks, leaving out the flagged ones."""
    trusted = [click for click in clicks if click.flag is None]
    ranks = [click.rank for click in trusted]
    flag = impression.flag or ("burst" if _is_burst(trusted, impression.seen) else None)
    kept = sorted(set(ranks) - quick_returns(trusted))
    return Outcome(ranks, credit(impression.listing, kept), flag, min(kept, default=None))


def _is_burst(clicks: Sequence[Click], seen: int) -> bool:
    # Speed alone proves nothing: a site's own front end may relay clicks with no delay.
    many = max(BURST_LEAST, round(BURST_SHARE * min(seen, PAGE_SIZE)))
    times = sorted(click.time for click in clicks)
    spans = zip(times, times[many - 1 :], strict=False)
    return any(last - first <= BURST_SECONDS for first, last in spans)
