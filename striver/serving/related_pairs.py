"""Learns from the log which documents are opened together, and shares that with all web nodes."""

from contextlib import suppress

from striver.clicks.co_opens import CoOpens
from striver.core.errors import StoreUnavailable
from striver.store.breaker import Breaker
from striver.store.erasing import FROM_VISITORS, ErasedMeanwhile, erasure_mark, require_mark
from striver.store.networks import has_many_networks
from striver.store.opens import newest_opens
from striver.store.popular import LEAST_VISITORS
from striver.store.store import Store

NEWEST_OPENS = 500_000
_PAIRS = f"{FROM_VISITORS}opened together"
_UNTIL = "opened together until"


class RelatedPairs:
    """The stored `CoOpens`. They come from real visitors only."""

    def __init__(self, store: Store, breaker: Breaker, is_on: bool) -> None:
        self._store, self._breaker, self._is_on = store, breaker, is_on
        self._known: tuple[int, int, CoOpens] = (-1, hash(None), CoOpens.empty())
        """A revision of the store, the hash of what it had, and that."""

    def current(self) -> CoOpens:
        """None while the store cannot say that they have not been erased."""
        with suppress(StoreUnavailable), self._breaker:
            if (revision := self._store.revision()) != self._known[0]:
                with self._store.read() as state:
                    data = state.curation.artefact(_PAIRS)
                _, digest, known = self._known
                known = known if hash(data) == digest else CoOpens.from_bytes(data)
                self._known = revision, hash(data), known
            return self._known[2]
        return CoOpens.empty()

    def refresh(self, thorough: bool = True) -> str | None:
        """Count the pairs anew. They follow keys, so a change of the documents needs nothing."""
        if not thorough:
            return None
        mark = erasure_mark(self._store.database)
        with self._store.read() as state:
            stored, written = map(state.curation.artefact, (_PAIRS, _UNTIL))
        until = float(written or 0)
        pairs, later = self._count(until) if self._is_on else (CoOpens.empty(), until)
        data = pairs.to_bytes() if len(pairs.keys) else None
        if (data, later) == (stored, until):
            return None
        try:
            with self._store.amend() if data == stored else self._store.change() as state:
                require_mark(state.curation, mark)
                state.curation.set_artefact(_PAIRS, data)
                state.curation.set_artefact(_UNTIL, repr(later).encode())
        except ErasedMeanwhile:
            return "Searches were deleted meanwhile, so related documents wait for the next run."
        if data == stored or not pairs.paired:
            return None
        return f"Found what else the visitors of {pairs.paired:,} documents opened."

    def _count(self, until: float) -> tuple[CoOpens, float]:
        """With the time up to which opens count.

        That moves on only once several visitors have opened more, so that no comparison of the
        lists before and after shows what one person read.
        """
        database = self._store.database
        if not (opens := list(newest_opens(database, NEWEST_OPENS))):
            return CoOpens.empty(), until
        from striver.clicks.pair_counts import Histories, count_pairs

        with database.reading(slow=True) as connection:
            histories = Histories.of(opens, has_many_networks(connection, "real"))
        if histories.independent_after(until) >= LEAST_VISITORS:
            until = float(histories.times.max())
        return count_pairs(histories, LEAST_VISITORS, until), until
