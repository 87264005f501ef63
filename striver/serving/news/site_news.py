"""A site's news: what is recorded as documents arrive, and the way to each user's view of it."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from striver.core.errors import StoreUnavailable, StriverError
from striver.indexing.local_index import LocalIndex
from striver.retrieval.mask import Mask
from striver.store.store import Store

if TYPE_CHECKING:
    from striver.serving.news.change_detection import NewsRecorder
    from striver.serving.news.user_views import NewsView, NewsViews

NEWS_IS_OFF = (
    "This site keeps no news. Put `news = true` at the top of striver.toml, and restart the "
    "server. Documents that come or change from then on are news."
)
_MOST_BEFORE_PUSH = 10_000
"""A request cannot wait while more documents are hashed."""


class News:
    """Unless it `is_on`, it imports nothing, and only a thorough refresh reads anything."""

    def __init__(self, is_on: bool, store: Store, index: LocalIndex) -> None:
        self._is_on, self._store, self._index = is_on, store, index

    def start(self, most: float = math.inf) -> None:
        """Before documents change: take those that are there as known, unless that is done."""
        with suppress(StoreUnavailable):
            is_due = self._is_on and self._store.arrivals.progress() is None
            if is_due and len(self._index.reader()) <= most:
                self._recorder().compare_all(thorough=False)

    def before_push(self) -> None:
        self.start(_MOST_BEFORE_PUSH)

    def refresh(self, thorough: bool) -> str | None:
        if thorough:
            self._store.subscriptions.expire(time.time())
            if not self._is_on and self._store.arrivals.progress() is not None:
                self.clear()  # Or else it would keep the names of deleted documents.
        return self._recorder().compare_all(thorough) if self._is_on else None

    def note_push(self, collection: str, ids: Sequence[str]) -> str | None:
        """The documents are stored by now, and the next refresh finds any that this misses."""
        if self._is_on:
            with suppress(StoreUnavailable):
                return self._recorder().compare_pushed(collection, ids)
        return None

    def clear(self) -> None:
        """Nothing that has happened so far is news."""
        self._store.arrivals.clear()
        self.start()

    def view(self, mask: Mask) -> "NewsView":
        if not self._is_on:
            raise StriverError(NEWS_IS_OFF)
        return self._views.over(mask.reader)

    @cached_property
    def _views(self) -> "NewsViews":
        from striver.serving.news.user_views import NewsViews

        return NewsViews(self._store.arrivals)

    def _recorder(self) -> "NewsRecorder":
        from striver.serving.news.change_detection import NewsRecorder

        return NewsRecorder(self._store.arrivals, self._index.reader())
