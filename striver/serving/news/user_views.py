"""The news as one user sees it.

Topics are detected among the documents that the user may see, so a hidden one can neither name a
topic, start it nor join two. Detection looks only backwards, so a document keeps its topic as more
arrive.
"""

import threading
from dataclasses import dataclass
from functools import cached_property, partial
from textwrap import shorten

import numpy as np
from xxhash import xxh3_64_intdigest

from striver.core.arrays import Array
from striver.core.documents import Place
from striver.core.memo import Memo
from striver.indexing.passage_arrays import locators_of
from striver.indexing.reader import IndexReader
from striver.mining.streams.changes import first_of
from striver.mining.streams.detection import Tuning, detect
from striver.mining.streams.keywords import READ_CHARACTERS, Keywords, TermCounts, TermWeights
from striver.mining.streams.topic_names import LEAD_CHARACTERS, topic_name
from striver.mining.streams.tracking import TopicContexts
from striver.retrieval.places import anchor_fragment, breadcrumb_of
from striver.store.arrivals import MOST_NEWS, Arrival, Arrivals
from striver.text.analysis import Analyzer

_KEPT_DOCUMENTS, _KEPT_STORIES = 10_000, 25_000
_TUNING = Tuning(threshold=0.1)
"""On a page, a stranger in a topic is worse than a topic in two parts."""
_BATCH = 64
_SUMMARY_CHARACTERS, _TITLE_CHARACTERS = 280, 200


@dataclass(frozen=True, slots=True)
class NewsItem:
    """A document that came or changed."""

    arrival: Arrival
    time: float
    doc: int
    key: str
    title: str
    lead: str
    """The start of its text."""
    topic: int
    is_first: bool
    """Whether it came as a new document, and started its topic."""
    expanded: Keywords
    """What profiles are compared with."""

    @property
    def is_change(self) -> bool:
        return bool(self.arrival.added)


@dataclass(frozen=True, slots=True)
class NewsTopic:
    label: str
    items: list[NewsItem]
    """The latest first."""


@dataclass(frozen=True, slots=True)
class NewsSummary:
    """The start of a new document, or of what a changed one has gained."""

    text: str
    url: str | None
    place: Place


@dataclass(frozen=True, slots=True)
class _Detected:
    stories: list[tuple[int, bool, Keywords]]
    weights: TermWeights


class NewsView:
    def __init__(self, reader: IndexReader, items: list[NewsItem], weights: TermWeights) -> None:
        self._reader = reader
        self.items = items
        """The latest first."""
        self.weights = weights
        self._summaries: dict[int, NewsSummary] = {}

    @cached_property
    def topics(self) -> dict[int, NewsTopic]:
        """By number; that with the latest news first."""
        members: dict[int, list[NewsItem]] = {}
        for item in self.items:
            members.setdefault(item.topic, []).append(item)
        return {number: NewsTopic(self._label(items), items) for number, items in members.items()}

    def _label(self, items: list[NewsItem]) -> str:
        titles, leads = [it.title for it in items[::-1]], [it.lead for it in items[::-1]]
        return topic_name(titles, leads, self._reader.analyzer)

    def summary(self, item: NewsItem) -> NewsSummary:
        if item.doc not in self._summaries:
            read = self._reader.stored if item.is_change else self._reader.texts
            (document,) = read(np.array([item.doc]))
            start = first_of(item.arrival.added, document.text) if item.is_change else 0
            places = (
                Place(anchor_fragment(it), breadcrumb_of(it, document.title), it.page, at)
                for at, it in enumerate(locators_of(document.passages))
                if document.passages[at].start <= start < document.passages[at].end
            )
            text = document.text[start : start + 4 * _SUMMARY_CHARACTERS]
            text = _shortened(text.removeprefix(f"{document.title}\n"), _SUMMARY_CHARACTERS)
            self._summaries[item.doc] = NewsSummary(text, document.url, next(places, Place()))
        return self._summaries[item.doc]


class NewsViews:
    """Users who see the same of the stream share one detection."""

    def __init__(self, arrivals: Arrivals) -> None:
        self._arrivals = arrivals
        self._terms, self._detected = Memo(_KEPT_DOCUMENTS), Memo(_KEPT_STORIES)
        self._working = threading.Lock()

    def over(self, reader: IndexReader) -> NewsView:
        """The view lives as long as the masked reader that it was made from."""
        key, make = (NewsView, self._arrivals.stamp()), partial(self._view, reader)
        return reader.words_memo.get(key, make, lambda view: 10 * len(view.items))

    def _view(self, reader: IndexReader) -> NewsView:
        stream = self._arrivals.stream()
        found = reader.named([each.name for each in stream])
        numbers = dict(zip(reader.names(found), found.tolist(), strict=True))
        stream = [each for each in stream if each.name in numbers]
        if not any(each.time for each in stream):
            return NewsView(reader, [], TermWeights(0, {}))
        docs = np.array([numbers[each.name] for each in stream], np.intp)
        starts = starts_of_documents(reader, docs)
        digests = tuple(xxh3_64_intdigest("\0".join(each).encode()) for each in starts)
        with self._working:
            work = partial(self._detect, starts, digests, reader.analyzer)
            detected = self._detected.get(digests, work, lambda it: len(it.stories))
        rows = stream, docs.tolist(), reader.strings("key", docs), starts, detected.stories
        items = []
        for arrival, doc, key, start, (topic, is_first, expanded) in zip(*rows, strict=True):
            if arrival.time:
                title = title_of(start) or arrival.name.partition(":")[2]
                story = start[1][:LEAD_CHARACTERS], topic, is_first and arrival.is_new, expanded
                items.append(NewsItem(arrival, arrival.time, doc, key, title, *story))
        items.sort(key=lambda item: item.time)
        return NewsView(reader, items[::-1][:MOST_NEWS], detected.weights)

    def _detect(
        self, starts: list[tuple[str, str]], digests: tuple[int, ...], analyzer: Analyzer
    ) -> _Detected:
        stream = (
            self._terms.get(digest, partial(TermCounts.of, *start, analyzer), lambda _: 0)
            for start, digest in zip(starts, digests, strict=True)
        )
        contexts, stories = TopicContexts(), []
        for story in detect(stream, _TUNING):
            stories.append((story.topic, story.is_first, contexts.expand(story)))
        return _Detected(stories, story.weights)


def starts_of_documents(reader: IndexReader, docs: Array) -> list[tuple[str, str]]:
    """Each document's title, and as much of its text as a stream reads."""
    return [
        (each.title, each.text[:READ_CHARACTERS])
        for start in range(0, len(docs), _BATCH)
        for each in reader.texts(docs[start : start + _BATCH])
    ]


def title_of(start: tuple[str, str]) -> str:
    return _shortened(start[0], _TITLE_CHARACTERS) or _shortened(start[1], _TITLE_CHARACTERS // 2)


def _shortened(text: str, characters: int) -> str:
    short = shorten(text, characters, placeholder=" …")
    return f"{text.strip()[:characters]}…" if short == "…" else short  # It has no spaces.
