"""The click log as flat arrays: a few bytes for each result that was shown."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from striver.core.records import PINNED, Click, Floats, Impression, Integers

DEEPEST = 20
"""Results below this rank count only down to a click: few visitors read so far."""


@dataclass(frozen=True, slots=True)
class ResultPages:
    """Trusted impressions, oldest first. Page i shows the slots `bounds[i]:bounds[i + 1]`."""

    query_keys: list[str]
    document_keys: list[str]
    network_labels: list[str]
    numbers: Integers
    """Each page's number in the log."""
    times: Floats
    queries: Integers
    visitors: Integers
    networks: Integers
    deployments: Integers
    """The same for pages made by the same rankers, which differ only by chance."""
    bounds: Integers
    documents: Integers
    """By slot, as are the following."""
    click_order: Integers
    """1 for a page's first click in time, 2 for its second, and 0 for no click."""
    pinned: NDArray[np.bool_]
    dropped: dict[str, int]
    """How many clicks were left out, by reason."""

    def clicks(self) -> tuple[Integers, Integers]:
        """The page and the slot of each click that teaches."""
        slots = np.flatnonzero((self.click_order > 0) & ~self.pinned)
        return np.searchsorted(self.bounds, slots, side="right") - 1, slots


def drop_reason(impression: Impression, click: Click) -> str | None:
    """Why the click must teach nothing, if there is a reason."""
    pinned = impression.listing.teams[click.rank - 1] == PINNED
    return impression.flag or click.flag or ("pinned" if pinned else None)


def read_pages(impressions: Iterable[tuple[int, Impression]]) -> ResultPages:
    """Read numbered impressions once, keeping none of them."""
    query_ids, document_ids, visitor_ids = _numbering(), _numbering(), _numbering()
    deployment_ids, network_ids, networks = _numbering(), _numbering(), array("q")
    facts, times, documents, click_order = array("q"), array("d"), array("i"), bytearray()
    pinned: list[int] = []
    dropped: Counter[str] = Counter()
    for number, impression in impressions:
        dropped.update(filter(None, (drop_reason(impression, each) for each in impression.clicks)))
        if impression.flag:
            continue
        listing, start = impression.listing, len(documents)
        clicked = [click.rank for click in impression.clicks if not click.flag]
        shown = listing.keys[: min(impression.seen, max([DEEPEST, *clicked]))]
        documents.extend(map(document_ids.__getitem__, shown))
        click_order.extend(bytes(len(shown)))
        for order, rank in enumerate(clicked, 1):
            click_order[start + rank - 1] = order
        if PINNED in (teams := listing.teams[: len(shown)]):
            pinned += [slot for slot, team in enumerate(teams, start) if team == PINNED]
        query, visitor = query_ids[impression.query_key], visitor_ids[impression.visitor]
        facts.extend((number, query, visitor, deployment_ids[" ".join(listing.rankers)], start))
        times.append(impression.time)
        networks.append(network_ids[impression.network])

    numbers, queries, visitors, deployments, starts = np.array(facts, np.int64).reshape(-1, 5).T
    is_pinned = np.zeros(len(documents), bool)
    is_pinned[pinned] = True
    return ResultPages(
        list(query_ids),
        list(document_ids),
        list(network_ids),
        numbers,
        np.array(times),
        queries,
        visitors,
        np.array(networks, np.int64),
        deployments,
        np.append(starts, len(documents)),
        np.array(documents, np.int32),
        np.array(click_order, np.uint8),
        is_pinned,
        dict(dropped),
    )


def _numbering() -> dict[str, int]:
    return defaultdict(count().__next__)
