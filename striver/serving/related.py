"""Documents to offer beside a document, and to a visitor: by what others opened, and by text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from striver.core.arrays import Array
from striver.core.errors import NoSuchDocument, StoreUnavailable, StriverError
from striver.core.kernels import Bools, Float32s, Float64s, Int32s, Out, UInt64s, kernel
from striver.core.keys import canonical_key, keys_at, page_key, safe_url
from striver.core.top import best
from striver.indexing.reader import IndexReader
from striver.retrieval.similar_texts import fold_versions, text_likeness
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
_SPARE = 4  # Candidates a result, since a page may be indexed in sections.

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
        scores = _by_document(reader, *self.pairs.current().popular)
        chosen = _chosen(reader, scores, docs, opened, size)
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
        scores = _folded(reader, text_likeness(reader, seeds, shares))
        # What visitors opened with one version of a page holds for the others.
        versions = _with_versions(reader, seeds)
        keys = reader.strings("key", np.concatenate(versions))
        shares = (shares / np.linalg.norm(shares)).repeat(list(map(len, versions)))
        others, cosines = self.pairs.current().neighbours(keys, shares * VISITORS_WEIGHT)
        by_visitors = _by_document(reader, others, cosines) if len(others) else None
        if by_visitors is not None:
            scores += by_visitors
        chosen = _chosen(reader, scores, docs, seen, size)
        reasons: list[Reason] = [
            "visitors" if by_visitors is not None and by_visitors[doc] else "text" for doc in chosen
        ]
        return _described(reader, _in_version_of(reader, seeds[0], chosen), reasons)


def key_in(reader: IndexReader, name: str) -> str:
    """The key of the document with this key or address. A hidden one raises, as a missing one does.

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
    raise NoSuchDocument("This document is not in the index. It may have been removed.")


def _by_document(reader: IndexReader, keys: Array, values: Array) -> Array:
    """The sums of values that are given by the hashes of keys."""
    scores = np.zeros(reader.size, np.float32)
    for segment, base in zip(reader.segments, reader.bases, strict=False):
        hashed, order = segment.arrays["key_hashes"], segment.arrays["key_order"]
        _add_by_hash(hashed, order, segment.live, keys, np.asarray(values, float), scores[base:])
    return _folded(reader, scores)


def _folded(reader: IndexReader, scores: Array) -> Array:
    if len((groups := reader.versions).docs):
        fold_versions(scores, groups.docs, groups.starts, groups.sizes)
    return scores


def _with_versions(reader: IndexReader, docs: Array) -> list[Array]:
    groups = reader.versions.of(docs) if len(reader.versions.docs) else [docs[:0]] * len(docs)
    return [group if len(group) else docs[at : at + 1] for at, group in enumerate(groups)]


def _chosen(
    reader: IndexReader, scores: Array, opened: Array, seen: Sequence[str], size: int
) -> Array:
    """The best documents, each from a page of its own that has not been seen in any version."""
    scores[np.concatenate([opened, *_with_versions(reader, opened)])] = 0
    pages, chosen = set(map(page_key, seen)), list[int]()
    while len(chosen) < size and len(docs := best(scores, _SPARE * size, LEAST_SCORE)):
        scores[docs] = 0
        for doc, page in zip(
            docs.tolist(), map(page_key, reader.strings("key", docs)), strict=True
        ):
            if page not in pages:
                pages.add(page)
                chosen.append(doc)
    return np.array(chosen[:size], np.int64)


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
def _add_by_hash(
    hashes: UInt64s,
    order: Int32s,
    live: Bools,
    keys: UInt64s,
    values: Float64s,
    scores: Out[Float32s],
) -> None:
    for at in range(len(keys)):
        place = np.searchsorted(hashes, keys[at])
        while place < len(hashes) and hashes[place] == keys[at]:
            scores[order[place]] += values[at] * live[order[place]]
            place += 1
