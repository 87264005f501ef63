"""What clicks in the grid of pictures say, and the order that follows from it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from striver.core.networks import are_many
from striver.core.times import DAY

LEAST_VOTERS = 3
_HALF_LIFE = 90 * DAY
_MOST_REMEMBERED = 100_000
_ROW = 4
_LEAST_PROPENSITY = 0.25
_PRIOR_VOTES = 5.0

Votes = dict[str, dict[str, float]]
"""By query key and picture."""


class PictureClick(NamedTuple):
    query_key: str
    picture: str
    rank: int
    time: float
    visitor: str
    network: str


def count_votes(clicks: Iterable[PictureClick]) -> Votes:
    """Each voter's last click, divided by the chance that its row was looked at.

    A voter is a network or, on a site that has few of them, a visitor.
    """
    last = {(it.query_key, it.picture, it.visitor): it for it in clicks}.values()
    now = max((it.time for it in last), default=0)
    by_network = are_many({it.network for it in last})
    voters: defaultdict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for click in last:
        weight = 0.5 ** ((now - click.time) / _HALF_LIFE) / _propensity(click.rank)
        voters[click.query_key, click.picture][(by_network and click.network) or click.visitor] = (
            weight
        )
    sums = [(sum(it.values()), *pair) for pair, it in voters.items() if len(it) >= LEAST_VOTERS]
    votes: Votes = {}
    for total, query_key, picture in sorted(sums, reverse=True)[:_MOST_REMEMBERED]:
        votes.setdefault(query_key, {})[picture] = round(total, 2)
    return votes


def by_votes(pictures: Sequence[str], votes: Mapping[str, float]) -> list[int]:
    """The places of a ranked list in their new order. A rank is worth a few votes, and more on a
    busy query, whose stray clicks grow with its traffic."""
    prior = _PRIOR_VOTES + 2 * math.sqrt(max(votes.values(), default=0))
    scores = [votes.get(it, 0) + prior / math.sqrt(rank) for rank, it in enumerate(pictures, 1)]
    return sorted(range(len(pictures)), key=scores.__getitem__, reverse=True)


def _propensity(rank: int) -> float:
    return max(1 / math.sqrt(1 + (rank - 1) // _ROW), _LEAST_PROPENSITY)
