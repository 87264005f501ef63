"""What is derived from a site's pictures: the guessed words, and the votes of its clicks."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import orjson

from striver.core.arrays import Array
from striver.core.errors import IndexBusy, StriverError
from striver.core.keys import stable_number
from striver.indexing.reader import IndexReader
from striver.ingest.pictures.picture_index import PLACES, PictureDetails, guesses_of, with_guesses
from striver.mining.images.votes import PictureClick, count_votes
from striver.serving.images.picture_results import OPENED
from striver.serving.images.picture_search import VOTES, Pictures
from striver.serving.request import SearchRequest
from striver.store.erasing import erasure_mark, require_mark

MOST_EXAMPLES = 5000
_GUESSED_FROM = "picture guesses input"
_BATCH = 1000


class _PicturePlace(NamedTuple):
    name: str
    digest: str
    details: PictureDetails
    guesses: dict[str, float]


class PictureUpkeep:
    """A member of the site's derived things."""

    def __init__(self, pictures: Pictures) -> None:
        self._pictures, self._index, self._store = pictures, pictures.index, pictures.store

    def refresh(self, thorough: bool) -> str | None:
        self._index.tidy()
        notes = [self._guess_words(), self._count_votes(thorough)]
        if thorough:
            failed = self._index.places.purge() | self._index.thumbnails.purge()
            notes += (f"Pictures may remain in {name}: {why}" for name, why in failed.items())
        return " ".join(filter(None, notes)) or None

    def revise_guesses(self) -> None:
        """After a block or a deletion, whose captions must not live on as guessed words.

        The change is stored by now, so this neither fails nor waits for an indexer. What it cannot
        do is left to the next `refresh`.
        """

        def give_up() -> None:
            raise IndexBusy

        with suppress(StriverError, OSError):
            self._guess_words(give_up)

    def _count_votes(self, thorough: bool) -> str | None:
        with self._store.read() as state:
            stored = state.curation.artefact(VOTES)
        if stored is not None and not thorough:
            return None
        mark, searcher = erasure_mark(self._store.database), self._pictures.searcher
        key_of = lru_cache(10_000)(lambda text: searcher.parse(SearchRequest(text)).query_key)
        votes = count_votes(
            PictureClick(
                key_of(it.query),
                it.detail["picture"],
                it.detail["rank"],
                it.time,
                it.visitor,
                it.network,
            )
            for it in self._store.interactions.stream("real", [OPENED])
        )
        if (data := orjson.dumps(votes)) == stored:
            return None
        with self._store.change() as state:
            require_mark(state.curation, mark)
            state.curation.set_artefact(VOTES, data)
        return f"Queries whose pictures clicks now order: {len(votes):,}." if votes else None

    def _guess_words(self, on_wait: Callable[[], None] = lambda: None) -> str | None:
        """Everyone sees guessed words, so only the pictures that everyone may see teach them."""
        whole, public = self._index.places.reader(), self._pictures.searcher.visible().reader
        is_on = self._pictures.settings.images.guess_words
        if self._is_current(whole, public, is_on):
            return None
        described = ((it.digest, it.details) for it in _places(public) if it.details.own_words)
        examples = dict(heapq.nsmallest(MOST_EXAMPLES * is_on, described, key=lambda it: it[0]))
        wordless = [
            (it.name, it.digest, it.guesses)
            for it in _places(whole)
            if not (it.details.own_words or it.details.has_text)
        ]
        guesses, note = self._guesses(examples, sorted({digest for _, digest, _ in wordless}))
        changed = defaultdict[str, dict[str, dict[str, float]]](dict)
        for name, digest, earlier in wordless:
            if (words := guesses.get(digest, {})) != earlier:
                collection, _, id_ = name.partition(":")
                changed[collection][id_] = words
        for collection, by_id in changed.items():
            with self._index.writer(collection, on_wait) as writer:
                stamps = writer.stamps(PLACES)
                for id_, words in by_id.items():
                    if document := writer.document(id_):
                        writer.add(with_guesses(document, words), PLACES, stamps[id_])
        now = self._pictures.searcher.visible().reader
        if _names(now) == _names(public):  # Else some were hidden or added meanwhile.
            with self._store.amend() as state:
                state.curation.set_artefact(_GUESSED_FROM, _input_of(now, is_on))
        return note

    def _is_current(self, whole: IndexReader, public: IndexReader, is_on: bool) -> bool:
        with self._store.read() as state:
            return not len(whole) or state.curation.artefact(_GUESSED_FROM) == _input_of(
                public, is_on
            )

    def _guesses(
        self, examples: dict[str, PictureDetails], wanted: Sequence[str]
    ) -> tuple[dict[str, dict[str, float]], str | None]:
        if not (examples and wanted):
            return {}, None
        from striver.mining.images.guessing import WordGuesser, keywords

        (digests, bags), language = self._bags(list(examples)), self._pictures.settings.language
        texts = [f"{examples[it].own_words} {examples[it].folders}" for it in digests]
        guesser = WordGuesser(bags, keywords(texts, language))
        guesses: dict[str, dict[str, float]] = {}
        for start in range(0, len(wanted) * bool(guesser.thresholds), _BATCH):
            digests, bags = self._bags(wanted[start : start + _BATCH])
            guesses |= {
                key: it for key, it in zip(digests, guesser.guesses(bags), strict=True) if it
            }
        return guesses, (
            f"Pictures without words: {len(wanted):,}, of which {len(guesses):,} have guessed ones."
            f" {len(guesser.thresholds):,} of {len(guesser.tried):,} common words passed the"
            " test on held-out pictures."
        )

    def _bags(self, digests: Sequence[str]) -> tuple[list[str], Array]:
        """Those that have a thumbnail, and their visual words."""
        parts = (digests[at : at + _BATCH] for at in range(0, len(digests), _BATCH))
        rows = (it for part in parts for it in self._index.decoded(part, "visual_words"))
        found = {digest: it for digest, it in zip(digests, rows, strict=True) if it}
        return list(found), np.array([np.frombuffer(it, np.uint8) for it in found.values()])


def _input_of(public: IndexReader, is_on: bool) -> bytes:
    return b"%d" % stable_number(public.version, np.packbits(public.live).tobytes(), is_on)


def _names(reader: IndexReader) -> set[str]:
    return set(reader.names(reader.live.nonzero()[0]))


def _places(reader: IndexReader) -> Iterator[_PicturePlace]:
    live = reader.live.nonzero()[0]
    for docs in (live[start : start + _BATCH] for start in range(0, len(live), _BATCH)):
        for name, document in zip(reader.names(docs), reader.stored(docs), strict=True):
            digest = (document.url or "").removeprefix("/")
            yield _PicturePlace(name, digest, PictureDetails.of(document), guesses_of(document))
