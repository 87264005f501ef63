"""What the time between a page's clicks says of them, where no click model is at hand."""

from collections.abc import Sequence
from itertools import pairwise

from striver.core.records import Click

QUICK_RETURN_SECONDS = (3.0, 9.5)
"""Sooner than that the page was not read: the visitor opens tabs, or a front end relays at once."""


def quick_returns(clicks: Sequence[Click]) -> set[int]:
    """The ranks of the results that the visitor looked at, and soon left for another."""
    shortest, longest = QUICK_RETURN_SECONDS
    in_order = pairwise(sorted(clicks, key=lambda click: click.time))
    return {first.rank for first, then in in_order if shortest <= then.time - first.time < longest}
