"""Completions of what a visitor is typing: widespread queries, then titles."""

import time
from contextlib import suppress
from itertools import islice

from striver.core.errors import StoreUnavailable
from striver.retrieval.completion import complete
from striver.retrieval.mask import Mask
from striver.store.breaker import Breaker
from striver.store.database import Database
from striver.store.erasing import erasure_mark
from striver.store.popular import (
    LEAST_VISITORS,
    Destination,
    SharedQuery,
    destinations,
    shared_queries,
)

RECENT_SEARCHES = 100_000
SHOWN = 8
_KEPT_QUERIES = 2000
_REST_FACTOR = 100  # Reading the log takes at most a hundredth of a worker's time.


class Completer:
    """Completes prefixes. It reads the log again as often as that stays cheap."""

    def __init__(self, database: Database, breaker: Breaker) -> None:
        self._database = database
        self._breaker = breaker
        self._queries: list[SharedQuery] = []
        self._destinations: dict[SharedQuery, list[Destination]] = {}
        self._stale_at = 0.0
        self._mark: bytes | None = None

    def complete(self, prefix: str, mask: Mask, has_engines: bool = False) -> list[str]:
        if not prefix:
            return []
        distinct: dict[str, str] = {}
        shared = self._shared(prefix.casefold(), mask, has_engines)
        for text in (*shared, *complete(mask.reader, prefix, SHOWN)):
            distinct.setdefault(text.casefold(), text)
        return list(distinct.values())[:SHOWN]

    def _shared(self, typed: str, mask: Mask, has_engines: bool) -> list[str]:
        """Nothing is offered from the cache unless the store says that none of it was erased."""
        if time.monotonic() >= self._stale_at or self._starting(typed):
            with suppress(StoreUnavailable), self._breaker:
                mark = erasure_mark(self._database)
                if time.monotonic() >= self._stale_at or mark != self._mark:
                    self._read_log()
                    self._mark = mark
                offered = (
                    query.text
                    for query in self._starting(typed)
                    if self._leads_to_visible(query, mask, has_engines)
                    and not mask.conceals(query.text)
                )
                return list(islice(offered, SHOWN))
        return []

    def _starting(self, typed: str) -> list[SharedQuery]:
        return [query for query in self._queries if query.text.casefold().startswith(typed)]

    def _leads_to_visible(self, query: SharedQuery, mask: Mask, has_engines: bool) -> bool:
        """A query in everyday words may still tell what a restricted document is about."""
        if (found := self._destinations.get(query)) is None:
            found = self._destinations[query] = destinations(self._database, query)
        indexed = mask.reader.find([each.key for each in found])
        # Who may see an engine's result is not known here, unless it was shown to a guest.
        visible = sum(
            each.key in indexed or (has_engines and not (each.is_users or mask.hides(each.key)))
            for each in found
        )
        return visible > len(found) / 2

    def _read_log(self) -> None:
        started = time.thread_time()
        queries = shared_queries(self._database, LEAST_VISITORS, RECENT_SEARCHES, _KEPT_QUERIES)
        known = self._destinations
        self._queries = queries
        self._destinations = {query: known[query] for query in queries if query in known}
        self._stale_at = time.monotonic() + (time.thread_time() - started) * _REST_FACTOR
