"""The click log as flat arrays: a few bytes for each result that was shown."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from striver.core.records import PINNED, Click, Floats, Impression, Integers

DEEPEST = 20
"""Results below this rank count only down to a click: few visitors read so far."""
LONGEST_STAY = 30 * 60
"""After more seconds than this, what a visitor does next belongs to another visit."""


@dataclass(frozen=True)
class ResultPages:
    """Trusted impressions, oldest first. Page i shows the slots `bounds[i]:bounds[i + 1]`."""

    query_keys: list[str]
    query_texts: list[str]
    """How each query was last typed."""
    document_keys: list[str]
    network_labels: list[str]
    numbers: Integers
    """Each page's number in the log."""
    times: Floats
    queries: Integers
    visitors: Integers
    networks: Integers
    bounds: Integers
    documents: Integers
    """By slot, as are the following."""
    click_order: Integers
    """1 for a page's first click in time, 2 for its second, and 0 for no click."""
    pinned: NDArray[np.bool_]
    clicked_slots: Integers
    """By click, in the order of slots, as is the following."""
    click_times: Floats
    dropped: dict[str, int]
    """How many clicks were left out, by reason."""

    def clicks(self) -> tuple[Integers, Integers]:
        """The page and the slot of each click that teaches."""
        slots = self.clicked_slots[~self.pinned[self.clicked_slots]]
        return self.page_of(slots), slots

    def page_of(self, slots: Integers) -> Integers:
        return np.searchsorted(self.bounds, slots, side="right") - 1

    def present(self) -> float:
        """The time of the newest pages."""
        # Not the maximum: one imported row with a date far ahead would age all the others.
        return float(np.quantile(self.times, 0.99, method="lower"))

    @cached_property
    def stays(self) -> Floats:
        """By click: the seconds until its visitor's next click or search, or infinity."""
        clickers = self.visitors[self.page_of(self.clicked_slots)]
        visitors = np.concatenate([self.visitors, clickers])
        times = np.concatenate([self.times, self.click_times])
        order = np.lexsort((times, visitors))
        gaps = np.diff(times[order], append=np.inf)
        gaps[(np.diff(visitors[order], append=-1) != 0) | (gaps > LONGEST_STAY)] = np.inf
        times[order] = gaps
        return times[len(self.times) :].copy()


def drop_reason(impression: Impression, click: Click) -> str | None:
    """Why the click must teach nothing, if there is a reason."""
    pinned = impression.listing.teams[click.rank - 1] == PINNED
    return impression.flag or click.flag or ("pinned" if pinned else None)


def read_pages(impressions: Iterable[tuple[int, Impression]]) -> ResultPages:
    """Read numbered impressions once, keeping none of them."""
    query_ids, document_ids, visitor_ids = _numbering(), _numbering(), _numbering()
    texts, click_times = dict[str, str](), array("d")
    network_ids, networks = _numbering(), array("q")
    facts, times, documents, click_order = array("q"), array("d"), array("i"), bytearray()
    pinned: list[int] = []
    dropped: Counter[str] = Counter()
    for number, impression in impressions:
        dropped.update(filter(None, (drop_reason(impression, each) for each in impression.clicks)))
        if impression.flag:
            continue
        listing, start = impression.listing, len(documents)
        clicked = {click.rank: click.time for click in impression.clicks if not click.flag}
        click_times.extend(map(clicked.__getitem__, sorted(clicked)))
        shown = listing.keys[: min(impression.seen, max([DEEPEST, *clicked]))]
        documents.extend(map(document_ids.__getitem__, shown))
        click_order.extend(bytes(len(shown)))
        for order, rank in enumerate(clicked, 1):
            click_order[start + rank - 1] = order
        if PINNED in (teams := listing.teams[: len(shown)]):
            pinned += [slot for slot, team in enumerate(teams, start) if team == PINNED]
        query, visitor = query_ids[impression.query_key], visitor_ids[impression.visitor]
        facts.extend((number, query, visitor, start))
        texts[impression.query_key] = impression.query
        times.append(impression.time)
        networks.append(network_ids[impression.network])

    numbers, queries, visitors, starts = np.array(facts, np.int64).reshape(-1, 4).T
    is_pinned = np.zeros(len(documents), bool)
    is_pinned[pinned] = True
    return ResultPages(
        list(query_ids),
        list(texts.values()),
        list(document_ids),
        list(network_ids),
        numbers,
        np.array(times),
        queries,
        visitors,
        np.array(networks, np.int64),
        np.append(starts, len(documents)),
        np.array(documents, np.int32),
        np.array(click_order, np.uint8),
        is_pinned,
        np.flatnonzero(np.frombuffer(click_order, np.uint8)),
        np.array(click_times),
        dict(dropped),
    )


def _numbering() -> dict[str, int]:
    return defaultdict(count().__next__)
