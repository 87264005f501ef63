"""Ask every backend, and merge what they return into one set of candidates."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import TypeVar

import numpy as np

from striver.core.arrays import Array, distinct, locate
from striver.core.documents import Answer, Document, Preview
from striver.core.kernels import Float32s, Int16s, Int64s, Out, kernel
from striver.core.keys import document_key, hit_key
from striver.core.records import DEPTH
from striver.core.selection import Sort
from striver.core.sorted_lists import bisect, seek
from striver.core.top import best
from striver.retrieval.backends import LOCAL_BACKENDS, SEMANTIC_BACKEND
from striver.retrieval.facets import counts_without
from striver.retrieval.field_signals import field_signals
from striver.retrieval.mask import Mask
from striver.retrieval.matches import Matches, Scores
from striver.retrieval.semantic import unavailable
from striver.retrieval.signals import POOLED_BM25, SIGNALS, measure, pooled_bm25
from striver.retrieval.sorting import sorted_keys
from striver.retrieval.version_links import versioned_previews

_LARGEST_SCORE = float(np.finfo(np.float32).max)
_Value = TypeVar("_Value")
_Hits = dict[str, tuple[Document, float]]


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
        answered = tuple(answers())
        self.seconds |= {answer.backend: answer.seconds for answer in answered}
        self.failures = dict.fromkeys(mask.reader.problems, "damaged index")
        """By collection or engine: why it gave nothing, or only a part."""
        self.failures |= {each.backend: each.problem for each in answered if each.problem}
        if SEMANTIC_BACKEND in scored and (reason := unavailable(matches)):
            self.failures[SEMANTIC_BACKEND] = reason
        self.left_out = {each.backend: each.left_out for each in answered if each.left_out}
        """By engine: why it was not asked."""
        self.notes = (*matches.terms.notes, *(each.note for each in answered if each.note))
        """The limits that cut the query short, in words for the visitor."""
        counted = (each for each in answered if any(each.facets.values()))
        self.remote_facets = [counts_without(each, _hidden(each, mask)) for each in counted]

        hits = {
            each.backend: _as_shown(_not_excluded(_distinct_hits(each, mask), matches), matches)
            for each in answered
        }
        self.remote_state = [
            (it.total, sorted(hits[it.backend])) for it in answered if it.is_steady
        ]
        """Changes when a write to an engine's index reaches this search."""
        remote: dict[str, Document] = {}
        for by_key in hits.values():
            remote |= {key: document for key, (document, _) in by_key.items() if key not in remote}
        self.sorted = sorted_keys(matches, remote, sort, depth) if sort else None
        """The keys in the order of `sort`."""
        also_indexed = matches.find([*remote, *pinned, *(self.sorted or ())])
        remote = {key: document for key, document in remote.items() if key not in also_indexed}
        joining = [*filter(matches.admits, matches.find(extra_keys).values())]
        joining += also_indexed.values()
        tops = (top for _, top in scored.values())
        docs = distinct(np.concatenate([*tops, np.array(joining, np.intp)]))
        local_keys = mask.reader.strings("key", docs)
        self.keys = local_keys + list(remote)
        self._local_docs = dict(zip(local_keys, docs.tolist(), strict=True))
        self._remote_docs = {key: doc for doc, key in enumerate(remote)}
        self._parts = [(matches, docs)]
        """The local documents and, in an index of their own, the hits that are not among them."""
        if remote:
            in_hits = Matches(
                mask.reader.transient(remote), matches.terms, by_passage=matches.by_passage
            )
            self._parts.append((in_hits, np.arange(len(remote))))
        self._has_engines = bool(answered)

        self.ranks: dict[str, Array] = {}
        """By backend: its rank for each candidate, 0 where it did not return it."""
        self.scores: dict[str, Array] = {}
        """By backend: its own score, higher being better, NaN where it has none."""
        self._add_local(docs, scored)
        self._add_remote(hits)
        unmatched = len(self.keys) - int(np.count_nonzero(locate(matches.docs, docs)[1]))
        self.total = len(matches.docs) + unmatched if backends or sort else len(self.keys)
        """How many documents match, counting what the remote engines report."""
        self.unsent = sum(max((each.total or 0) - len(each.hits), 0) for each in answered)
        """How many of those the engines did not send."""
        self.total += self.unsent

    def signals(self) -> dict[str, Array]:
        """By feature name: finite measurements of each document and of how it matches."""
        rows = np.concatenate([measure(*part) for part in self._parts], axis=1)
        pooled = {POOLED_BM25: pooled_bm25(self._parts)} if self._has_engines else {}
        return dict(zip(SIGNALS, rows, strict=True)) | pooled | field_signals(self._parts)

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

    def ids(self, keys: Sequence[str]) -> list[str]:
        """The documents' own ids."""
        return self.read(keys, lambda matches, docs: matches.reader.strings("id", docs))

    def distinct_ids(self, keys: Sequence[str]) -> list[str]:
        """The documents' own ids, or their keys where two sources use the same id."""
        uses = Counter(ids := self.ids(keys))
        if len(uses) == len(ids):
            return ids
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
        """A local backend's scores, and its best documents in order."""
        start = time.perf_counter()
        scores = self.matches.scored(LOCAL_BACKENDS[backend].score)
        order = best(scores.values, DEPTH, scores.floor) if scores.order is None else scores.order
        self.seconds[backend] = time.perf_counter() - start
        return scores, scores.docs.take(order[:DEPTH])

    def _add_local(self, docs: Array, scored: dict[str, tuple[Scores, Array]]) -> None:
        ranks = np.zeros((len(scored), len(self.keys)), np.int16)
        values = np.full(ranks.shape, np.nan, np.float32)
        for row, (scores, top) in enumerate(scored.values()):
            _place(docs, scores.docs, scores.values, scores.floor, top, ranks[row], values[row])
        self.ranks.update(zip(scored, ranks, strict=True))
        self.scores.update(zip(scored, values, strict=True))

    def _add_remote(self, hits: dict[str, _Hits]) -> None:
        places = {key: place for place, key in enumerate(self.keys)} if hits else {}
        for engine, by_key in hits.items():
            returned = [places[key] for key in by_key]
            ranks = self.ranks[engine] = np.zeros(len(places), np.int16)
            scores = self.scores[engine] = np.full(len(places), np.nan, np.float32)
            ranks[returned] = np.arange(1, len(returned) + 1)
            scores[returned] = [score for _, score in by_key.values()]


@kernel
def _place(
    candidates: Int64s,
    docs: Int64s,
    scores: Float32s,
    floor: float,
    top: Int64s,
    ranks: Out[Int16s],
    values: Out[Float32s],
) -> None:
    """Write one backend's ranks and scores of the candidates. One that has no score at all stays
    without any."""
    for rank in range(len(top)):
        ranks[bisect(candidates, 0, len(candidates), top[rank])] = rank + 1
    at = 0
    for place in range(len(candidates) * (len(docs) > 0)):
        at = seek(docs, at, candidates[place])
        if at < len(docs) and docs[at] == candidates[place]:
            values[place] = scores[at]
        elif floor > -np.inf:
            values[place] = floor


def _distinct_hits(answer: Answer, mask: Mask) -> _Hits:
    """An engine's first hit for each key that may be seen, with its score."""
    hits: _Hits = {}
    for hit in answer.hits[:DEPTH]:
        key = hit_key(answer.backend, hit.document)
        if _is_hidden(answer.backend, hit.document, key, mask):
            continue
        score = hit.score if hit.score is not None and abs(hit.score) <= _LARGEST_SCORE else np.nan
        hits.setdefault(key, (hit.document, score))
    return hits


def _is_hidden(engine: str, document: Document, key: str, mask: Mask) -> bool:
    # The key is the page's, though the hit may be one of its sections.
    section = "#" in (document.url or "") and document_key(engine, document)
    return mask.hides(section or key)


def _hidden(answer: Answer, mask: Mask) -> list[Document]:
    sent = (hit.document for hit in answer.hits if mask.hides_any)
    return [it for it in sent if _is_hidden(answer.backend, it, hit_key(answer.backend, it), mask)]


def _not_excluded(hits: _Hits, matches: Matches) -> _Hits:
    """Not every engine knows `-word`. Other filters cannot be judged from a hit's excerpt."""
    exclusions = [each for each in matches.terms.filters if not each.wanted]
    if not (hits and exclusions):
        return hits
    terms = copy(matches.terms)
    terms.filters = exclusions
    sent = Matches(matches.reader.transient({key: hit[0] for key, hit in hits.items()}), terms)
    return {key: hit for doc, (key, hit) in enumerate(hits.items()) if sent.admits(doc)}


def _as_shown(hits: _Hits, matches: Matches) -> _Hits:
    """A hit on any version of an indexed page counts for the version that is shown."""
    reader = matches.reader
    if not len(reader.versions.docs):
        return hits
    indexed, shown_keys = reader.find(list(hits)), {}
    groups = reader.versions.of(np.array(list(indexed.values()), np.intp))
    for key, group in zip(indexed, groups, strict=True):
        if len(shown := group[matches.admitted[group]]):
            shown_keys[key] = reader.strings("key", shown)[0]
    merged: _Hits = {}
    for key, hit in hits.items():
        merged.setdefault(shown_keys.get(key, key), hit)
    return merged
