"""Ask every backend, and merge what they return into one set of candidates."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import TypeVar

import numpy as np

from striver.core.arrays import Array, NamedRows, locate
from striver.core.documents import Answer, Document, Preview
from striver.core.records import DEPTH
from striver.core.selection import Sort
from striver.core.top import best
from striver.retrieval.backends import LOCAL_BACKENDS, SEMANTIC_BACKEND
from striver.retrieval.facets import counts_without
from striver.retrieval.field_signals import field_signals
from striver.retrieval.mask import Mask
from striver.retrieval.matches import Matches, Scores
from striver.retrieval.remote_hits import KeyedHits, hidden_hits, usable_hits
from striver.retrieval.semantic import unavailable
from striver.retrieval.signals import POOLED_BM25, SIGNALS, measure, pooled_bm25
from striver.retrieval.sorting import sorted_keys
from striver.retrieval.tops import merge_tops
from striver.retrieval.version_links import versioned_previews

_Value = TypeVar("_Value")


class Candidates:
    """The union of the backends' results for one query; every array has one entry a key.

    The local backends score `matches` while the engines' `answers` are on their way. Indexed
    `extra_keys` join if they pass the query's filters, and `pinned` ones in any case. Methods that
    take keys leave out those that are neither candidates nor indexed.

    With `sort`, nothing is scored: the candidates are the first `depth` matches, and the hits.
    """

    def __init__(
        self,
        matches: Matches,
        mask: Mask,
        backends: Sequence[str],
        answers: Callable[[], Iterable[Answer]] = tuple,
        extra_keys: Sequence[str] = (),
        pinned: Iterable[str] = (),
        sort: Sort | None = None,
        depth: int = DEPTH,
    ) -> None:
        self.matches = matches
        self.seconds: dict[str, float] = {}
        scored = {name: self._score(name) for name in backends if not sort}
        self.failures = dict.fromkeys(mask.reader.problems, "damaged index")
        """By collection or engine: why it gave nothing, or only a part."""
        self.left_out: dict[str, str] = {}
        """By engine: why it was not asked."""
        self.notes = tuple(matches.terms.notes)
        """The limits that cut the query short, in words for the visitor."""
        self.remote_facets: list[Mapping[str, Mapping[str, int]]] = []
        self.remote_state: list[object] = []
        """Changes when a write to an engine's index reaches this search."""
        self.unsent = 0
        """How many of their matches the engines did not send."""
        hits = {each.backend: self._receive(each, mask) for each in answers()}
        if SEMANTIC_BACKEND in scored and (reason := unavailable(matches)):
            self.failures[SEMANTIC_BACKEND] = reason

        remote: dict[str, Document] = {}
        for by_key in hits.values():
            remote |= {key: document for key, (document, _) in by_key.items() if key not in remote}
        self.sorted = sorted_keys(matches, remote, sort, depth) if sort else None
        """The keys in the order of `sort`."""
        also_indexed = matches.find([*remote, *pinned, *(self.sorted or ())])
        for key in also_indexed:
            remote.pop(key, None)
        joining = [*filter(matches.admits, matches.find(extra_keys).values())]
        joining += also_indexed.values()
        docs, ranks, scores, matched = merge_tops(
            list(scored.values()), joining, matches, len(remote)
        )
        local_keys = mask.reader.strings("key", docs)
        self.keys = local_keys + list(remote)
        self._local_docs = dict(zip(local_keys, docs.tolist(), strict=True))
        self._remote_docs = dict(zip(remote, count()))
        self._parts = [(matches, docs)]
        """The local documents and, in an index of their own, the hits that are not among them."""
        if remote:
            in_hits = Matches(
                mask.reader.transient(remote), matches.terms, by_passage=matches.by_passage
            )
            self._parts.append((in_hits, np.arange(len(remote))))
        self._has_engines = bool(hits)

        self.ranks = NamedRows(tuple(scored), ranks)
        """By backend: its rank for each candidate, 0 where it did not return it."""
        self.scores = NamedRows(tuple(scored), scores)
        """By backend: its own score, higher being better, NaN where it has none."""
        if hits:
            self._add_remote(hits)
        others = len(matches.docs) - matched if backends or sort else 0
        self.total = len(self.keys) + others + self.unsent
        """How many documents match, counting what the remote engines report."""

    def signals(self) -> NamedRows:
        """By feature name: finite measurements of each document and of how it matches."""
        tables = [measure(*part) for part in self._parts]
        signals = NamedRows(tuple(SIGNALS), np.hstack(tables) if tables[1:] else tables[0])
        pooled = {POOLED_BM25: pooled_bm25(self._parts)} if self._has_engines else {}
        return signals.with_rows(pooled | field_signals(self._parts))

    def countable(self, within: Array | None) -> Array:
        """The local documents that facets count under some filters, ascending: every version of
        each match, and the candidates that were found without the query's words."""
        docs, candidates = self.matches.every_version(within), self._parts[0][1]
        is_match = locate(docs, candidates)[1]
        if is_match.all():
            return docs
        return np.insert(docs, docs.searchsorted(candidates[~is_match]), candidates[~is_match])

    def known(self, keys: Sequence[str]) -> list[str]:
        """The keys that are candidates or are indexed."""
        if all(map(self._local_docs.__contains__, keys)):
            return list(keys)
        return self.read(keys, lambda matches, docs: matches.reader.strings("key", docs))

    def indexed(self, keys: Sequence[str]) -> dict[str, int]:
        """The document of each key that is indexed here."""
        docs = {key: self._local_docs[key] for key in keys if key in self._local_docs}
        return docs | self.matches.find([key for key in keys if key not in docs])

    def ids(self, keys: Sequence[str]) -> list[str]:
        """The documents' own ids."""
        return self.read(keys, lambda matches, docs: matches.reader.strings("id", docs))

    def distinct_ids(self, keys: Sequence[str]) -> list[str]:
        """The documents' own ids, or their keys where two sources use the same id."""
        if len(set(ids := self.ids(keys))) == len(ids):
            return ids
        uses = Counter(ids)
        return [own if uses[own] == 1 else key for own, key in zip(ids, keys, strict=True)]

    def documents(self, keys: Sequence[str]) -> list[Document]:
        """The documents' words; of a remote hit, what its engine sent."""
        return self.read(keys, lambda matches, docs: matches.reader.texts(docs))

    def previews(self, keys: Sequence[str]) -> list[Preview]:
        """Titles and snippets, with the query's words marked."""
        return self.read(keys, versioned_previews)

    @property
    def has_remote_documents(self) -> bool:
        return bool(self._remote_docs)

    def read(
        self, keys: Sequence[str], read: Callable[[Matches, Array], list[_Value]]
    ) -> list[_Value]:
        """What a function gives for each document, whichever index holds it."""
        indexed = self._local_docs
        if None not in (docs := list(map(indexed.get, keys))):
            return read(self.matches, np.array(docs, np.intp)) if docs else []
        others = [key for key in keys if key not in indexed and key not in self._remote_docs]
        numbers = (indexed | self.matches.find(others), self._remote_docs)
        values: dict[str, _Value] = {}
        for (matches, _), known in zip(self._parts, numbers, strict=False):
            if held := [key for key in dict.fromkeys(keys) if key in known]:
                found = read(matches, np.array([known[key] for key in held]))
                values.update(zip(held, found, strict=True))
        return [values[key] for key in keys if key in values]

    def _score(self, backend: str) -> tuple[Scores, Array]:
        """A local backend's scores, and the places of its best in order."""
        start = time.perf_counter()
        scores = self.matches.scored(LOCAL_BACKENDS[backend].score)
        order = best(scores.values, DEPTH, scores.floor) if scores.order is None else scores.order
        self.seconds[backend] = time.perf_counter() - start
        return scores, order

    def _receive(self, answer: Answer, mask: Mask) -> KeyedHits:
        """Note what an engine says beside its hits."""
        name, hits = answer.backend, usable_hits(answer, mask, self.matches)
        self.seconds[name] = answer.seconds
        self.unsent += max((answer.total or 0) - len(answer.hits), 0)
        if answer.problem:
            self.failures[name] = answer.problem
        if answer.left_out:
            self.left_out[name] = answer.left_out
        if answer.note:
            self.notes += (answer.note,)
        if any(answer.facets.values()):
            self.remote_facets.append(counts_without(answer, hidden_hits(answer, mask)))
        if answer.is_steady:
            self.remote_state.append((answer.total, sorted(hits)))
        return hits

    def _add_remote(self, hits: dict[str, KeyedHits]) -> None:
        places = dict(zip(self.keys, count()))
        ranks = {engine: np.zeros(len(places)) for engine in hits}
        scores = {engine: np.full(len(places), np.nan) for engine in hits}
        for engine, by_key in hits.items():
            returned = [places[key] for key in by_key]
            ranks[engine][returned] = np.arange(1, len(returned) + 1)
            scores[engine][returned] = [score for _, score in by_key.values()]
        self.ranks, self.scores = self.ranks.with_rows(ranks), self.scores.with_rows(scores)
