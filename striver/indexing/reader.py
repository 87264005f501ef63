"""Every collection at one moment, as one run of numbered documents.

The numbers, called `docs`, hold for this view alone. Keys are the names that last.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from hashlib import blake2b
from itertools import compress, pairwise
from typing import Any, Self, TypeVar

import numpy as np
import orjson

from striver.core.arrays import Array, hashes, locate, starts_of
from striver.core.documents import Document
from striver.core.field_settings import withheld_fields
from striver.core.keys import page_key
from striver.core.memo import Memo
from striver.indexing.addresses import address_table, joined_strings
from striver.indexing.collection import OpenCommit
from striver.indexing.dictionary import encoded
from striver.indexing.inversion import invert
from striver.indexing.options import IndexOptions
from striver.indexing.passage_table import PassageTable
from striver.indexing.schema import Entry
from striver.indexing.segment import Segment
from striver.indexing.version_groups import VersionGroups, find_versions
from striver.indexing.word_uses import are_known
from striver.text.analysis import TERM_BYTES, Analyzer
from striver.text.synonyms import Thesaurus

_Value = TypeVar("_Value")
_REMEMBERED_FORMS = 50_000
_GRAPH_COLUMNS = ("pagerank", "in_links", "anchor_length")


class IndexReader:
    """An immutable view that threads may share."""

    def __init__(
        self,
        snapshots: Sequence[OpenCommit],
        analyzer: Analyzer,
        options: IndexOptions,
        problems: Mapping[str, str] | None = None,
    ) -> None:
        self.analyzer = analyzer
        self.options = options
        self.problems = dict(problems or {})
        """By collection: why it is not being searched."""
        versions = " ".join(snapshot.version for snapshot in snapshots)
        self.version = blake2b(versions.encode(), digest_size=8).hexdigest()
        self.segments = [segment for snapshot in snapshots for segment in snapshot.segments]
        self.collections = [each.collection for each in snapshots for _ in each.segments]
        """By segment: its collection's name."""
        self.bases: list[int] = starts_of([segment.size for segment in self.segments]).tolist()
        self.passages = PassageTable(self.segments, self.bases)
        self.size = self.bases[-1]
        """How many numbers are in use, those of removed documents included."""
        self.live = np.concatenate([np.ones(0, bool), *(each.live for each in self.segments)])
        self._whole: IndexReader | None = None
        self._count = int(self.live.sum())
        self.has_removed = self._count < self.size
        firsts = starts_of([len(snapshot.segments) for snapshot in snapshots])
        graphs = {
            first: snapshot.graph
            for first, snapshot in zip(firsts.tolist(), snapshots, strict=False)
            if snapshot.graph is not None
        }
        self.graphs = [(self.bases[first], graph) for first, graph in graphs.items()]
        """The link graph of each collection that has one, with its first document."""
        rows = [segment.addresses for segment in self.segments]
        self.addresses = address_table(rows, self.bases, self.passages.bases, graphs)
        """Kernels read the segments through it, for as long as this reader holds them."""
        self._columns: dict[str, Array] = {}
        self._means: dict[str, float] = {}
        self.words_memo = Memo(_REMEMBERED_FORMS)
        """For what follows from one word and the documents of this view."""
        self.corrected: tuple[Array, IndexReader] | None = None
        """The documents whose categories were corrected, and an index of just those categories."""
        self.added_fields: tuple[str, ...] = ()
        """Those of which this view has values that were not indexed."""
        self.predicted: Array | None = None
        """By document, in a view with predictions: whether its categories are such."""

    def __len__(self) -> int:
        return self._count

    @property
    def population(self) -> tuple[Array, bool, int]:
        """What kernels need for an IDF: `live`, `has_removed`, and how many documents there are."""
        return self.live, self.has_removed, self._count

    @property
    def hides_documents(self) -> bool:
        """Whether this is a view that leaves out some of what is indexed."""
        return self._whole is not None

    @property
    def whole(self) -> "IndexReader":
        """The reader that this is a view of, whose statistics it keeps; else itself."""
        return self if self._whole is None else self._whole

    def only(self, visible: Array) -> Self:
        """A view in which just these documents are left. It shares the columns and their means."""
        view = copy(self)
        view._whole = self.whole
        view.live, view.words_memo = self.live & visible, Memo(_REMEMBERED_FORMS)
        view._count, view.has_removed = int(np.count_nonzero(view.live)), True
        view.segments = list(map(copy, self.segments))
        for segment, (start, end) in zip(view.segments, pairwise(self.bases), strict=True):
            segment.live = view.live[start:end]
        docs, groups = self.shared_keys
        view.shared_keys = docs[view.live[docs]], groups[view.live[docs]]
        view.versions = self.versions.only(view.live)
        return view

    def visible_to(self, principals: Collection[str]) -> Array:
        """By document: whether it has no access list, or one that names any of these."""
        parts = (segment.visible_to(principals) for segment in self.segments)
        return np.concatenate([np.ones(0, bool), *parts])

    def under(self, names: Sequence[str]) -> Array:
        """Every document that has one of these keys or names, or is a section of such a page."""
        if not names:
            return np.zeros(0, np.intp)
        docs, wanted = self.named(names).tolist(), set(names)
        for segment, base in zip(self.segments, self.bases, strict=False):
            arrays = segment.arrays
            marks = np.flatnonzero(arrays["key_bytes"] == ord("#"))
            sections = arrays["key_starts"].searchsorted(marks, "right") - 1
            same_hash = arrays["key_order"][np.isin(arrays["key_hashes"], hashes(names))]
            likely = np.concatenate([sections, same_hash])
            found = zip(likely.tolist(), segment.strings("key", likely), strict=True)
            docs += [base + doc for doc, key in found if key in wanted or page_key(key) in wanted]
        return np.array([doc for doc in docs if self.live[doc]], np.intp)

    def names(self, docs: Array) -> list[str]:
        """Each document's `collection:id`, which outlasts a change of its URL."""
        collections = (self.collections[bisect_right(self.bases, doc) - 1] for doc in docs)
        return list(map("{}:{}".format, collections, self.strings("id", docs)))

    def named(self, names: Sequence[str]) -> Array:
        """The documents that have these `names`."""
        parts, docs = [name.partition(":") for name in names], list[int]()
        for collection, segment, base in zip(
            self.collections, self.segments, self.bases, strict=False
        ):
            if ids := [id_ for within, _, id_ in parts if within == collection]:
                docs += (base + doc for doc in segment.find("id", ids).values())
        return np.array(docs, np.intp)

    def document(self, key: str) -> Document | None:
        """The document with this key."""
        docs = np.array(list(self.find([key]).values()), np.intp)
        return next(iter(self.stored(docs)), None)

    def documents(self) -> Iterator[tuple[str, Document]]:
        """Every document with its key, read as they are needed."""
        for segment in self.segments:
            for docs in segment.live_batches():
                documents = (entry.document for entry in segment.entries(docs))
                yield from zip(segment.strings("key", docs), documents, strict=True)

    def key_of(self, document_id: str) -> str | None:
        """The key of the document with this id, in the first collection that has one."""
        return next(iter(self.keys_of(document_id)), None)

    def keys_of(self, document_id: str) -> list[str]:
        """The keys of the documents with this id; each collection may have one."""
        found = ((each, each.find("id", [document_id]).values()) for each in self.segments)
        return [each.strings("key", np.array([doc]))[0] for each, docs in found for doc in docs]

    def transient(self, documents: Mapping[str, Document]) -> "IndexReader":
        """Other documents, by key, indexed in memory by the same rules."""
        entries = [Entry(document) for document in documents.values()]
        segments = [Segment(invert(entries, list(documents), self.analyzer))] if entries else []
        return IndexReader([OpenCommit("", "", segments)], self.analyzer, self.options)

    def find(self, values: Sequence[str], name: str = "key") -> dict[str, int]:
        """The number of the first document with each key, or each `id`, that is indexed."""
        if not values:
            return {}
        found: dict[str, int] = {}
        hashed = hashes(values)
        for segment, base in zip(self.segments, self.bases, strict=False):
            for value, doc in segment.find(name, values, hashed).items():
                found.setdefault(value, base + doc)
        return found

    def by_segment(self, docs: Array) -> Iterator[tuple[int, Array, Array]]:
        """For each segment with any of the docs: its index, their places, and its own numbers."""
        if len(self.segments) == 1 and len(docs):
            yield 0, np.arange(len(docs)), docs
            return
        order = docs.argsort()
        edges = docs[order].searchsorted(self.bases).tolist()
        for index, (start, end) in enumerate(pairwise(edges)):
            if end > start:
                yield index, order[start:end], docs[order[start:end]] - self.bases[index]

    def strings(self, name: str, docs: Array) -> list[str]:
        """Each document's `key` or `id`."""
        found = joined_strings(self.addresses, name, docs, 0).decode().split("\0")[:-1]
        if len(found) == len(docs):
            return found
        return self._gathered(
            docs, lambda segment, own: segment.strings(name, own)
        )  # One has a NUL.

    def values(self, name: str, numbers: Array) -> list[Any]:
        """Each document's `card`, `shown` or `headings`, or each passage's `locator`, parsed."""
        joined = joined_strings(self.addresses, name, numbers, ord(","))
        values: list[Any] = orjson.loads(b"[%b]" % joined[:-1])
        return values

    def stored(self, docs: Array) -> list[Document]:
        """The documents exactly as they were added."""
        return [entry.document for entry in self._gathered(docs, Segment.entries)]

    def texts(self, docs: Array) -> list[Document]:
        """As `stored`, but only with what `Segment.texts` gives, and much more quickly."""
        return self._gathered(docs, Segment.texts)

    def titles(self, docs: Array) -> list[str]:
        return self._gathered(docs, Segment.titles)

    def shown_fields(self, docs: Array) -> list[dict[str, Any]]:
        """Each document's further fields, less those that the settings keep out of results."""
        withheld = withheld_fields(self.options.fields)
        shown = self.values("shown", docs)
        if not withheld:
            return shown
        return [{name: it for name, it in each.items() if name not in withheld} for each in shown]

    def known_words(self, folded: Sequence[str]) -> set[str]:
        """Those that are a word or a term of some document. It may be a deleted one, unless the
        reader hides documents."""
        known = are_known(self.addresses, encoded(folded), self.counted).tolist()
        return {each for each in compress(folded, known) if len(each.encode()) <= TERM_BYTES}

    @property
    def counted(self) -> Array:
        """By document, whether its words may be told of; empty if all may be."""
        return self.live if self.hides_documents else self.live[:0]

    def _gathered(
        self, docs: Array, read: Callable[[Segment, Array], list[_Value]]
    ) -> list[_Value]:
        if len(self.segments) == 1:
            return read(self.segments[0], docs)
        values: dict[int, _Value] = {}
        for index, places, own in self.by_segment(docs):
            values.update(zip(places.tolist(), read(self.segments[index], own), strict=True))
        return [values[place] for place in range(len(docs))]

    def column(self, name: str) -> Array:
        """One number for each document: a segment's array, or one of the link graph's."""
        if name not in self._columns:
            if name in _GRAPH_COLUMNS or not self.segments:
                column = np.zeros(self.size, np.float32)
                for base, graph in self.graphs:
                    column[base : base + len(graph[name])] = graph[name]
            else:
                parts = [segment.arrays[name] for segment in self.segments]
                column = parts[0] if len(parts) == 1 else np.concatenate(parts)
            self._columns[name] = column
        return self._columns[name]

    def computed(self, name: str, compute: Callable[[], Array]) -> Array:
        """A further column, computed on first use and then kept with this view."""
        if name not in self._columns:
            self._columns[name] = compute()
        return self._columns[name]

    def mean(self, name: str) -> float:
        """A column's mean over the indexed documents; 1 in place of 0, as it is used to divide."""
        if name not in self._means:
            total = float(self.column(name).sum(dtype=np.float64, where=self.whole.live))
            self._means[name] = total / np.count_nonzero(self.whole.live) if total else 1.0
        return self._means[name]

    def key_hashes(self) -> Array:
        """By document: its key's hash."""
        keys = np.zeros(self.size, np.uint64)
        for segment, base in zip(self.segments, self.bases, strict=False):
            keys[base + segment.arrays["key_order"]] = segment.arrays["key_hashes"]
        return keys

    @cached_property
    def thesaurus(self) -> Thesaurus:
        """The operator's synonyms, analysed."""
        return Thesaurus(self.options.synonyms, self.analyzer)

    @cached_property
    def versions(self) -> VersionGroups:
        return find_versions(self.segments)

    @cached_property
    def shared_keys(self) -> tuple[Array, Array]:
        """The documents whose key another one has too, ascending, and a number for each key."""
        keys = self.key_hashes()
        ordered = np.sort(keys[self.live])
        shared = locate(ordered[1:][ordered[1:] == ordered[:-1]], keys)[1] & self.live
        return shared.nonzero()[0], keys[shared]
