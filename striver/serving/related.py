"""Documents to offer beside a document, and to a visitor: by what others opened, and by text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from striver.core.arrays import Array, distinct, numbered
from striver.core.errors import NoSuchDocument, StoreUnavailable, StriverError
from striver.core.kernels import Bools, Int32s, Int64s, Out, UInt64s, kernel
from striver.core.keys import canonical_key, keys_at, page_key, safe_url
from striver.core.top import best
from striver.indexing.reader import IndexReader
from striver.retrieval.similar_texts import SimilarTexts
from striver.serving.related_pairs import RelatedPairs
from striver.store.breaker import Breaker
from striver.store.opens import visitors_opens
from striver.store.store import Store

SIZE, MAX_SIZE = 5, 50
VISITORS_WEIGHT = 4.0
"""Of the cosine of two documents' visitors, beside that of their texts."""
LEAST_SCORE = 0.03
HISTORY, FADING = 20, 0.9
"""How many of a visitor's documents lead to suggestions, and each one's share of the next's."""
_OPENS_READ = 50
_CANDIDATES = 100, 1000, 10_000

Reason = Literal["visitors", "text", "popular"]


@dataclass(frozen=True)
class RelatedDocument:
    """A document to offer. Its `reason` is "visitors" only if several opened both."""

    rank: int
    id: str
    key: str
    title: str
    url: str | None
    reason: Reason


class Recommendations:
    """Each list is made on request from a mask's reader, so hidden documents have no part in it."""

    def __init__(self, store: Store, breaker: Breaker, is_on: bool) -> None:
        self._store, self._breaker, self._is_on = store, breaker, is_on
        self.pairs = RelatedPairs(store, breaker, is_on)

    def related(self, reader: IndexReader, key: str, size: int = SIZE) -> list[RelatedDocument]:
        """For the document with this key; see `key_in`."""
        self._check(size)
        docs = np.array(list(reader.find([key]).values()), np.int64)
        return self._blend(reader, docs, np.ones(len(docs)), [key], size)

    def suggested(
        self, reader: IndexReader, visitor: str, size: int = SIZE, *, or_popular: bool = False
    ) -> list[RelatedDocument]:
        """From the last documents of the visitor with this name in the log. Show it only to them.

        With `or_popular`, a visitor for whom there is nothing gets the most opened documents.
        """
        self._check(size)
        opened: list[str] = []
        with suppress(StoreUnavailable), self._breaker:
            opened = visitors_opens(self._store.database, visitor, _OPENS_READ) if visitor else []
        found = reader.find(opened)
        docs = np.array([found[key] for key in opened if key in found], np.int64)
        shares = FADING ** np.arange(min(len(docs), HISTORY))
        suggested = self._blend(reader, docs, shares, opened, size)
        if suggested or not or_popular:
            return suggested
        popular, visitors = _by_document(reader, *self.pairs.current().popular)
        firsts, (scores,) = _by_first_version(reader, popular, visitors)
        chosen = firsts[_chosen(reader, firsts, scores, docs, opened, size)]
        return _described(reader, chosen, ["popular"] * len(chosen))

    def _check(self, size: int) -> None:
        if not self._is_on:
            raise NoSuchDocument("Related documents are off. Set `related = true` in striver.toml.")
        if not 1 <= size <= MAX_SIZE:
            raise StriverError(f"`size` must be from 1 to {MAX_SIZE}.")

    def _blend(
        self, reader: IndexReader, docs: Array, shares: Array, seen: Sequence[str], size: int
    ) -> list[RelatedDocument]:
        """What goes with the first of `docs`, which have these shares, less all that are `seen`."""
        if not len(docs):
            return []
        seeds = docs[: len(shares)]
        texts = SimilarTexts(reader, seeds, shares)
        paired, cosines = self._paired(reader, seeds, shares)
        for count in _CANDIDATES:
            found = distinct(np.concatenate([texts.candidates(count), paired]))
            likeness, together = texts.cosines(found), np.zeros(len(found))
            together[found.searchsorted(paired)] = cosines
            found, (text, together) = _by_first_version(reader, found, likeness, together)
            chosen = _chosen(reader, found, text + VISITORS_WEIGHT * together, docs, seen, size)
            # A short list is tried again only if many good candidates were the same few pages.
            if len(chosen) == size or np.count_nonzero(likeness > LEAST_SCORE) < count / 2:
                break
        reasons: list[Reason] = ["visitors" if it else "text" for it in together[chosen].tolist()]
        return _described(reader, _in_version_of(reader, seeds[0], found[chosen]), reasons)

    def _paired(self, reader: IndexReader, docs: Array, shares: Array) -> tuple[Array, Array]:
        """What visitors opened with these, or with any version of them; and the cosines."""
        versions = _with_versions(reader, docs)
        keys = reader.strings("key", np.concatenate(versions))
        shares = (shares / np.linalg.norm(shares)).repeat(list(map(len, versions)))
        return _by_document(reader, *self.pairs.current().neighbours(keys, shares))


def key_in(reader: IndexReader, name: str) -> str:
    """The key of the document with this key, address or id. A hidden one is a missing one.

    An address may differ from the document's by a query string, `index.html` or `.html`.
    """
    if reader.find([name]):
        return name
    bare = re.split("[?#]", name)[0]
    addresses = dict.fromkeys([name, bare, f"{bare}.html"]) if safe_url(name) else {}
    keys = [canonical_key(name), *(key for each in addresses for key in keys_at(each))]
    found = reader.find(keys)
    for key in filter(found.__contains__, keys):
        return key
    if by_id := reader.key_of(name):
        return by_id
    raise NoSuchDocument("This document is not in the index. It may have been removed.")


def _by_document(reader: IndexReader, keys: Array, values: Array) -> tuple[Array, Array]:
    """The visible documents whose keys have these hashes, ascending; and their values' sums."""
    docs = np.full(len(keys), -1)
    for segment, base in zip(reader.segments, reader.bases, strict=False):
        hashed, order = segment.arrays["key_hashes"], segment.arrays["key_order"]
        _find_by_hash(hashed, order, segment.live, base, keys, docs)
    found, places = numbered(docs[docs >= 0])
    return found, np.bincount(places, values[docs >= 0]).astype(float)


def _by_first_version(
    reader: IndexReader, docs: Array, *columns: Array
) -> tuple[Array, Sequence[Array]]:
    """Each group of versions becomes its most wanted one, with the group's highest values."""
    if not len(reader.versions.docs):
        return docs, columns
    firsts, places = numbered(reader.versions.firsts(docs))
    highest = [np.zeros(len(firsts)) for _ in columns]
    for each, values in zip(highest, columns, strict=True):
        np.maximum.at(each, places, values)
    return firsts, highest


def _with_versions(reader: IndexReader, docs: Array) -> list[Array]:
    groups = reader.versions.of(docs) if len(reader.versions.docs) else [docs[:0]] * len(docs)
    return [group if len(group) else docs[at : at + 1] for at, group in enumerate(groups)]


def _chosen(
    reader: IndexReader, docs: Array, scores: Array, opened: Array, seen: Sequence[str], size: int
) -> list[int]:
    """The places of the best, each from a page of its own that has not been seen in any version."""
    order = best(scores, len(scores), LEAST_SCORE)
    left_out, pages = set(reader.versions.firsts(opened).tolist()), set(map(page_key, seen))
    chosen: list[int] = []
    for place, doc, key in zip(
        order.tolist(), docs[order].tolist(), reader.strings("key", docs[order]), strict=True
    ):
        if doc not in left_out and (page := page_key(key)) not in pages:
            pages.add(page)
            chosen.append(place)
            if len(chosen) == size:
                break
    return chosen


def _in_version_of(reader: IndexReader, source: int, docs: Array) -> Array:
    """A reader of an old release's manual stays in that release, where it has the page."""
    groups = reader.versions
    own, *others = _with_versions(reader, np.append(source, docs))
    if len(own) == 1:
        return docs

    def releases(members: Array) -> Array:
        return np.asarray(groups.precedences[groups.by_doc[groups.ascending.searchsorted(members)]])

    release = releases(np.array([source]))
    same = [it[(releases(it) == release).all(axis=1)] if len(it) > 1 else it for it in others]
    return np.array(
        [it[0] if len(it) else doc for it, doc in zip(same, docs, strict=True)], np.int64
    )


def _described(
    reader: IndexReader, docs: Array, reasons: Sequence[Reason]
) -> list[RelatedDocument]:
    urls = [safe_url(card[0]) for card in reader.values("card", docs)]
    ids, keys = reader.strings("id", docs), reader.strings("key", docs)
    rows = zip(ids, keys, reader.titles(docs), urls, reasons, strict=True)
    return [RelatedDocument(rank, *row) for rank, row in enumerate(rows, 1)]


@kernel
def _find_by_hash(
    hashes: UInt64s, order: Int32s, live: Bools, base: int, keys: UInt64s, docs: Out[Int64s]
) -> None:
    """In one segment, for the keys whose document is still -1."""
    for at in range(len(keys)):
        place = np.searchsorted(hashes, keys[at])
        while docs[at] < 0 and place < len(hashes) and hashes[place] == keys[at]:
            if live[order[place]]:
                docs[at] = base + order[place]
            place += 1
