"""One search, start to finish: retrieve, rank, interleave, log."""

import random
import secrets
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from striver.errors import NotShown, StoreUnavailable, StriverError
from striver.lineup import Lineup, Lineups
from striver.ranking import listings
from striver.ranking.exploration import explore
from striver.ranking.interleaving import Slot
from striver.ranking.model import Model
from striver.ranking.rankers import Ranker
from striver.ranking.snapshots import for_log
from striver.records import DEPTH, PAGE_SIZE, Impression, Listing, Origin, Override
from striver.results import Result, Results
from striver.retrieval import Query, Retrieved, Retriever
from striver.store.breaker import Breaker
from striver.store.log import Log

REPEAT_SECONDS = 30 * 60
"""For this long, a visitor who repeats a search continues its impression."""

Narrow = Callable[[Retrieved, Sequence[str]], Collection[str]]
"""Given the live ranker's list of keys, picks those that pass a filter."""


@dataclass(frozen=True, slots=True)
class Window:
    """Which page of a list to show."""

    page: int = 1
    size: int = PAGE_SIZE

    def __post_init__(self) -> None:
        if not 1 <= self.size <= DEPTH:
            raise StriverError(f"`size` must be from 1 to {DEPTH}.")
        if self.page < 1 or self.start >= DEPTH:
            last = -(-DEPTH // self.size)
            raise StriverError(f"`page` must be from 1 to {last}: a list has {DEPTH} results.")

    @property
    def start(self) -> int:
        return (self.page - 1) * self.size

    @property
    def end(self) -> int:
        return self.start + self.size


@dataclass(frozen=True, slots=True)
class Visit:
    """A visitor's request for one page."""

    query: Query
    visitor: str
    """Their name in the log."""
    time: float
    window: Window = Window()  # noqa: RUF009 (it is frozen)
    origin: Origin = "real"
    first: bool = False
    """Whether the name was made up for this request, so that they have no earlier search."""
    impression: str | None = None
    """The impression that a paging link came from."""
    robot: bool = False
    filter: tuple[str, Narrow] | None = None
    """A filter's description, and the filter."""
    seed: int | None = None


@dataclass(frozen=True, slots=True)
class Served:
    """The list that a visit got. `logged` is false if the store could not take it."""

    impression: Impression
    logged: bool
    retrieved: Retrieved
    lineup: Lineup


class Searcher:
    """Serves searches and records clicks. It goes on serving while the store is unavailable."""

    def __init__(self, retriever: Retriever, lineups: Lineups, log: Log, demo: bool) -> None:
        self._retriever = retriever
        self._lineups = lineups
        self._log = log
        self._demo = demo
        self._breaker = Breaker()

    def lineup(self, origin: Origin = "real") -> Lineup:
        """What these visitors get. Only in the demo do real ones get simulated models."""
        origin = "simulated" if self._demo else origin
        try:
            with self._breaker:
                return self._lineups.current(origin)
        except StoreUnavailable:
            return self._lineups.last_known(origin)

    def rank(self, query: Query, ranker: Ranker | None = None) -> tuple[Retrieved, list[Slot]]:
        """One ranker's list, the live one's by default, after pins and blocks. Logs nothing."""
        lineup = self.lineup()
        ranker = ranker or lineup.rankers[lineup.live]
        overrides = lineup.overrides_for(query.key)
        retrieved = self._retrieve(query, [ranker], overrides)
        return retrieved, _slots_of(ranker, retrieved, overrides)

    def look_up(self, query: Query, window: Window, ranker: Ranker | None = None) -> Results:
        """A page of `rank`."""
        retrieved, slots = self.rank(query, ranker)
        rows = [row for row, _ in slots]
        keys = [retrieved.keys[row] for row in rows]
        return _page(retrieved, keys, _public_ids(retrieved, keys), window)

    def search(self, visit: Visit) -> Results:
        """A logged page."""
        if not visit.query.text and not visit.query.like:
            return self.look_up(visit.query, visit.window)
        served = self.serve(visit)
        listing = served.impression.listing
        overrides = served.lineup.overrides_for(visit.query.key)
        blocked = {rule.key for rule in overrides if rule.rank is None}
        page = _page(served.retrieved, listing.keys, listing.ids, visit.window)
        return replace(
            page,
            # A block also holds for a list that was stored before it was made.
            results=[result for result in page if result.key not in blocked],
            total=len(listing.keys) if visit.filter else page.total,
            impression=served.impression.id if served.logged else None,
            simulated=served.lineup.simulated,
        )

    def serve(self, visit: Visit) -> Served:
        """The visit's list: the one that they already have, or a new one, which is logged."""
        lineup = self.lineup(visit.origin)
        overrides = lineup.overrides_for(visit.query.key)
        retrieved = self._retrieve(visit.query, lineup.rankers.values(), overrides)
        occasion = listings.stable_number(
            visit.visitor,
            visit.query,
            visit.robot,
            visit.filter and visit.filter[0],
            retrieved.index_version,
            sorted(retrieved.failures),
            lineup.revision,
        )
        impression = None
        try:
            with self._breaker:
                if impression := self._continued(visit, occasion):
                    seen = min(visit.window.end, len(impression.listing.keys))
                    if seen > impression.seen and not visit.robot:
                        self._log.extend_seen(impression.id, seen)
                else:
                    impression = _compose(visit, retrieved, lineup, occasion)
                    self._log.add(impression, occasion)
            return Served(impression, True, retrieved, lineup)
        except StoreUnavailable:
            impression = impression or _compose(visit, retrieved, lineup, occasion)
            return Served(impression, False, retrieved, lineup)

    def click(
        self, impression: str, result: str, *, when: float | None = None, flag: str | None = None
    ) -> None:
        """Store a click on the result with this id. Raises unless it is stored."""

        def locate(listing: Listing) -> int:
            if result not in listing.ids:
                raise NotShown("That impression did not show this result.")
            return listing.ids.index(result) + 1

        with self._breaker:
            self._log.add_click(impression, locate, time.time() if when is None else when, flag)

    def _retrieve(
        self, query: Query, rankers: Collection[Ranker], overrides: Sequence[Override]
    ) -> Retrieved:
        pinned = [rule.key for rule in overrides if rule.rank]
        return self._retriever.retrieve(query, rankers, pinned)

    def _continued(self, visit: Visit, occasion: int) -> Impression | None:
        linked = self._log.find(visit.impression) if visit.impression else None
        if (
            linked
            and (linked.query, linked.origin) == (visit.query.text, visit.origin)
            and (visit.first or linked.visitor == visit.visitor)
        ):
            return linked
        return None if visit.first else self._log.recent(occasion, visit.time - REPEAT_SECONDS)


def _slots_of(ranker: Ranker, retrieved: Retrieved, overrides: Sequence[Override]) -> list[Slot]:
    pins, overridden = listings.split_overrides(overrides, retrieved.keys)
    ranking = listings.without(retrieved.ranking(ranker), overridden)
    return listings.with_pins(listings.alone(ranking), pins)


def _compose(visit: Visit, retrieved: Retrieved, lineup: Lineup, occasion: int) -> Impression:
    """A new impression. Its draws follow from the occasion, so they hold without a store too."""
    query, flag = visit.query, _flag(visit, retrieved)
    seed = visit.seed or listings.stable_number(occasion, visit.time // REPEAT_SECONDS)
    rng = random.Random(seed)
    experiment = lineup.experiment
    if flag == "filtered" or not (experiment and listings.takes_part(experiment, visit.visitor)):
        experiment = None
    names = experiment.rankers if experiment else (lineup.live,)
    split = experiment and experiment.method == "split"
    arm = listings.arm_of(experiment, visit.visitor) if experiment and split else None

    pins, overridden = listings.split_overrides(lineup.overrides_for(query.key), retrieved.keys)
    rankings = [
        listings.without(retrieved.ranking(lineup.rankers[name]), overridden) for name in names
    ]
    slots = listings.merge(rankings, experiment, arm, rng)
    draws: dict[str, list[int]] = {}
    models = [ranker for name in names if isinstance(ranker := lineup.rankers[name], Model)]
    if flag is None and models and not split:
        slots, draws = explore(slots, models, query.key, retrieved.features, rng)
        slots = [slot for slot in slots if slot[0] not in overridden]
    slots = listings.with_pins(slots, pins)
    if visit.filter:
        passing = visit.filter[1](retrieved, [retrieved.keys[row] for row, _ in slots])
        slots = [slot for slot in slots if retrieved.keys[slot[0]] in passing]

    rows = [row for row, _ in slots]
    keys = [retrieved.keys[row] for row in rows]
    listing = Listing(
        keys=keys,
        ids=_public_ids(retrieved, keys),
        teams=[team for _, team in slots],
        method=experiment.method if experiment else "single",
        rankers=names,
        ranker_ranks=[listings.ranks_in(each, rows, len(retrieved.keys)) for each in rankings],
        arm=arm,
        seed=seed,
        draws=draws,
        milliseconds={name: round(s * 1000, 2) for name, s in retrieved.found.seconds.items()},
        failures=retrieved.failures,
    )
    return Impression(
        id=secrets.token_hex(10),
        time=visit.time,
        origin=visit.origin,
        visitor=visit.visitor,
        query=query.text,
        query_key=query.key,
        listing=listing,
        seen=min(visit.window.end, len(keys)),
        total=retrieved.found.total,
        experiment=experiment.id if experiment else None,
        flag=flag,
        snapshot=None if flag else for_log(retrieved.features.snapshot, rows, rng),
    )


def _flag(visit: Visit, retrieved: Retrieved) -> str | None:
    reasons = {
        "filtered": visit.filter or visit.query.like,
        "robot": visit.robot,
        "degraded": retrieved.failures,
        "entered at a later page": visit.window.start,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _public_ids(retrieved: Retrieved, keys: Sequence[str]) -> list[str]:
    """Documents' own ids, or their keys where two sources use the same id."""
    ids = retrieved.found.ids(keys)
    if len(set(ids)) == len(ids):
        return ids
    uses = Counter(ids)
    return [own if uses[own] == 1 else key for own, key in zip(ids, keys, strict=True)]


def _page(retrieved: Retrieved, keys: Sequence[str], ids: Sequence[str], window: Window) -> Results:
    found = retrieved.found
    rank_of = {key: rank for rank, key in enumerate(keys[window.start : window.end], window.start)}
    known = found.known(list(rank_of))
    results = [
        Result(rank_of[key] + 1, key, replace(preview, id=ids[rank_of[key]]))
        for key, preview in zip(known, found.previews(known), strict=True)
    ]
    return Results(
        query=retrieved.query.text,
        results=results,
        total=max(found.total, len(keys)) if len(keys) == DEPTH else len(keys),
        listed=len(keys),
        page=window.page,
        size=window.size,
        failures=retrieved.failures,
        notes=found.notes,
        suggestion=found.suggestion() if window.page == 1 else None,
    )
