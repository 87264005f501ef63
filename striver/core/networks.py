"""The log's labels for what is costly to multiply: a network, or a visitor who is vouched for.

A label holds for one period only, and starts with that period's number.
"""

from collections import Counter
from collections.abc import Iterable

from striver.core.times import DAY

PERIOD = 30 * DAY
MANY = 15
"""With fewer networks in every period, the busiest may be the whole audience, as an office is."""


def period_at(time: float) -> str:
    return f"{int(time // PERIOD):04}"


def network_label(time: float, name: str) -> str:
    return f"{period_at(time)}:{name}"


def period_of(label: str) -> str:
    return label.rpartition(":")[0]


def are_many(labels: Iterable[str]) -> bool:
    """Whether a site with these different labels bounds the influence of each network."""
    return max(Counter(map(period_of, filter(None, labels))).values(), default=0) >= MANY
