"""Simulated users, who search and click through the real search path and the real log."""

import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from striver.core.errors import StriverError
from striver.core.keys import stable_number
from striver.core.networks import network_label
from striver.core.records import Impression
from striver.core.times import DAY
from striver.evaluation.judged import JudgedQuery
from striver.evaluation.users import SECONDS_BETWEEN_CLICKS, User, is_tempting
from striver.serving.pipeline import Searcher
from striver.serving.request import SearchRequest
from striver.store.log import Log

NETWORKS = 200
"""How many networks the honest visitors come from."""


@dataclass(frozen=True, slots=True)
class Audience:
    """Who searches, and how often."""

    searches_a_day: int = 480
    never_clicking: float = 0.0
    """The share of visitors who look and leave."""
    second_meaning: float = 0.0
    """The share of each query's searches that mean something else by it."""
    cheating: float = 0.0
    """The share of searches that one network makes under new names, to push one bad result."""


USUAL_AUDIENCE = Audience()


def traffic(
    queries: Sequence[JudgedQuery], zipf: float, seed: int
) -> list[tuple[JudgedQuery, float]]:
    """Each query's share of the searches: 1/position^zipf in a seeded shuffle."""
    if not 0 <= zipf <= 10:
        raise StriverError("The Zipf exponent must be from 0 to 10; 1 is usual.")
    shuffled = random.Random(seed).sample(queries, len(queries))
    weights = [position**-zipf for position in range(1, len(shuffled) + 1)]
    total = sum(weights)
    return [(query, weight / total) for query, weight in zip(shuffled, weights, strict=True)]


def with_two_meanings(
    shares: Sequence[tuple[JudgedQuery, float]], minority: float
) -> list[tuple[JudgedQuery, float]]:
    """The queries two by two, both typed as their texts together; the second is the rarer."""
    if len(shares) < 2:
        raise StriverError("A second meaning needs at least two judged queries.")
    meanings = []
    for (first, share), (second, more) in zip(shares[::2], shares[1::2], strict=False):
        text = f"{first.text} {second.text}"
        for query, part in ((first, 1 - minority), (second, minority)):
            meanings.append((replace(query, text=text), part * (share + more)))
    return meanings


class Simulation:
    """A run of `count` searches. Its clock ends at the present, or follows an earlier run's.

    Each search comes from a new visitor, unless `visitors` sets how many there are; the k-th
    of them is then 1/k as busy as the first. A cheat searches the most frequent query, and
    `pushed` is the document that they click: the lowest useless one of their first page.
    """

    def __init__(
        self,
        searcher: Searcher,
        log: Log,
        queries: Sequence[JudgedQuery],
        user: User,
        count: int,
        *,
        zipf: float = 0.0,
        seed: int = 0,
        visitors: int | None = None,
        audience: Audience = USUAL_AUDIENCE,
    ) -> None:
        self._searcher = searcher
        self._user = user
        self._audience = audience
        earlier = log.volume("simulated")
        # A second run with the same seed has the same popular queries, but new draws.
        self._rng = random.Random(f"{seed} {earlier.impressions}")
        self.traffic = traffic(queries, zipf, seed)
        if audience.second_meaning:
            self.traffic = with_two_meanings(self.traffic, audience.second_meaning)
        popular, shares = zip(*self.traffic, strict=True)
        self._searches: list[JudgedQuery] = self._rng.choices(popular, shares, k=count)
        self._activity = list(accumulate(1 / k for k in range(1, (visitors or 0) + 1)))
        self._interval = DAY / audience.searches_a_day
        self.now = max(earlier.last_time or 0, time.time() - count * self._interval)
        self.pushed: str | None = None

    def __iter__(self) -> Iterator[tuple[JudgedQuery, Impression]]:
        """Runs the searches, yielding after each."""
        cheating, (most_frequent, _) = self._audience.cheating, self.traffic[0]
        for judged in self._searches:
            self.now += self._interval
            if cheating and self._rng.random() < cheating:
                yield most_frequent, self._cheat(most_frequent)
            else:
                yield judged, self._search(judged)

    def _search(self, judged: JudgedQuery) -> Impression:
        rng, activity = self._rng, self._activity
        regular = rng.choices(range(len(activity)), cum_weights=activity) if activity else None
        visitor = regular[0] if regular else rng.getrandbits(60)
        network = stable_number("network", visitor) % NETWORKS
        impression, shown = self._serve(judged, visitor, network, first=regular is None)
        if stable_number("clicking", visitor) % 1000 >= 1000 * self._audience.never_clicking:
            relevant = [judged.grades.get(document, 0) > 0 for document in shown]
            tempting = list(map(is_tempting, shown))
            for rank, seconds in self._user.timed_clicks(relevant, tempting, rng):
                self._click(impression, rank, seconds)
        return impression

    def _cheat(self, judged: JudgedQuery) -> Impression:
        impression, shown = self._serve(judged, self._rng.getrandbits(60), NETWORKS, first=False)
        useless = (each for each in reversed(shown) if judged.grades.get(each, 0) <= 0)
        self.pushed = self.pushed or next(useless, None)
        if self.pushed and self.pushed in shown:
            self._click(impression, shown.index(self.pushed) + 1, SECONDS_BETWEEN_CLICKS)
        return impression

    def _serve(
        self, judged: JudgedQuery, visitor: int, network: int, first: bool
    ) -> tuple[Impression, list[str]]:
        """The search's impression, and the ids of the documents that it shows."""
        request = SearchRequest(
            judged.text,
            plain=True,
            visitor=f"simulated-{visitor:x}",
            network=network_label(self.now, f"{network:x}"),
            time=self.now,
            origin="simulated",
            first=first,
            seed=self._rng.getrandbits(62) + 1,
        )
        search = self._searcher.serve(request)
        if not (impression := search.impression):
            raise StriverError("The database cannot be written to. Run `striver check`.")
        return impression, search.candidates.ids(search.keys[: impression.seen])

    def _click(self, impression: Impression, rank: int, seconds: float) -> None:
        result = impression.listing.ids[rank - 1]
        self._searcher.click(impression.id, result, when=self.now + seconds)
