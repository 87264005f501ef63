"""The topics of a list of results, and of the whole site."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array
from striver.core.documents import Document
from striver.core.keys import stable_number
from striver.core.records import DEPTH
from striver.indexing.reader import IndexReader
from striver.indexing.schema import unnumbered
from striver.mining.cluster.boilerplate import Boilerplate
from striver.mining.cluster.close_matches import close_clusters
from striver.mining.cluster.overview import (
    OVERVIEW_CLUSTERER,
    Overview,
    clustered_themes,
    phrase_themes,
)
from striver.mining.cluster.shared_phrases import Outline, group_by_phrase
from striver.mining.cluster.topics import LABEL_JOINER, OTHER
from striver.mining.excerpts import OPENING, query_terms
from striver.retrieval.candidates import Candidates
from striver.retrieval.matches import Matches
from striver.retrieval.outlines import (
    are_best_matches,
    have_headings,
    headings_found,
    keywords,
    openings,
    sample_of,
)

OVERVIEW_SAMPLE = 5000
_PHRASES = 8
_TELLING_TITLE, _LONGER_THAN_A_SNIPPET = 4, 60  # Words.


class Topic(NamedTuple):
    label: str
    keys: tuple[str, ...]
    """Its results, in their order."""


@dataclass(frozen=True, slots=True)
class ResultTopics:
    """The topics of one list, largest first; none unless there is a choice among them."""

    offered: tuple[Topic, ...]
    _keys: Sequence[str]
    _results: Sequence[Document]
    """What was read of each."""
    _language: str

    def members(self, label: str) -> list[str]:
        """A topic's results. Those of an earlier list's topic are the ones that have its words."""
        if topic := next((each for each in self.offered if each.label == label), None):
            return list(topic.keys)
        if label == OTHER:
            grouped = {key for topic in self.offered for key in topic.keys}
            return [key for key in self._keys if key not in grouped]
        phrases = [self._terms(phrase) for phrase in label.split(LABEL_JOINER)]
        texts = (" ".join([each.title, *each.headings, each.text]) for each in self._results)
        return [
            key
            for key, terms in zip(self._keys, map(self._terms, texts), strict=True)
            if any(phrase and phrase <= terms for phrase in phrases)
        ]

    def _terms(self, text: str) -> set[str]:
        return set(query_terms(text[: 2 * OPENING].replace("_", " "), self._language))


def result_topics(candidates: Candidates, keys: Sequence[str], query: str) -> ResultTopics:
    """By shared phrases if most results say what they are about, else by clustering texts."""
    reader, keys = candidates.matches.reader, candidates.known(keys[:DEPTH])
    language, boilerplate = reader.analyzer.language, _boilerplate(reader)
    asked = query_terms(query, language)
    if _most(candidates.read(keys, _are_named)):
        outlines = candidates.read(keys, _outlines)
        groups = group_by_phrase(outlines, asked, boilerplate, language, _PHRASES)
        results = [Document("", each.title, headings=tuple(each.headings)) for each in outlines]
    else:
        results = candidates.documents(keys)
        if candidates.has_remote_documents:  # Their collections are known only by these.
            boilerplate |= Boilerplate.of(results, language)
        results = boilerplate.removed_from(results)
        groups = close_clusters(results, asked, language)
    topics = tuple(
        Topic(group.label, tuple(keys[row] for row in group.rows))
        for group in groups
        if group.label != OTHER and len(group.rows) < len(keys)
    )
    return ResultTopics(topics, keys, results, language)


def site_overview(
    reader: IndexReader, language: str, method: str | None = None, groups: int | None = None
) -> Overview:
    """The topics of a fixed sample. Without a method, titles name those of headed documents."""
    live = reader.live.nonzero()[0]
    keyed = zip(reader.strings("key", live), live.tolist(), strict=True)
    sample = heapq.nsmallest(OVERVIEW_SAMPLE, keyed, key=lambda entry: stable_number(entry[0]))
    docs = np.array([doc for _, doc in sample], np.intp)
    # No character takes more than four bytes.
    read_of = openings(reader, docs, 4 * OPENING)
    documents = [(key, each) for (key, _), each in zip(sample, read_of, strict=True)]
    if not method and _most(have_headings(reader, docs)):
        titled = zip(read_of, keywords(reader, docs), strict=True)
        outlines = [Outline(unnumbered(each.title), (), terms) for each, terms in titled]
        themes = phrase_themes(documents, outlines, _boilerplate(reader), language, groups)
    else:
        themes = clustered_themes(documents, "", language, method or OVERVIEW_CLUSTERER, groups)
    return Overview(len(live), len(documents), themes)


def _most(flags: list[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


def _are_named(matches: Matches, docs: Array) -> list[bool]:
    """Whether each has headings, or is an article under a telling title."""
    title, text = (matches.reader.column(f"length_{it}").take(docs) for it in ("TITLE", "TEXT"))
    is_article = (title >= _TELLING_TITLE) & (text >= _LONGER_THAN_A_SNIPPET)
    return list(is_article | have_headings(matches.reader, docs))


def _outlines(matches: Matches, docs: Array) -> list[Outline]:
    titles = map(unnumbered, matches.reader.titles(docs))
    headings, terms = headings_found(matches, docs), keywords(matches.reader, docs)
    return list(map(Outline, titles, headings, terms, are_best_matches(matches, docs)))


def _boilerplate(reader: IndexReader) -> Boilerplate:
    def find() -> Boilerplate:
        sample = openings(reader, sample_of(reader), OPENING)
        return Boilerplate.of(sample, reader.analyzer.language)

    return reader.words_memo.get(Boilerplate, find, lambda found: len(found.headings))
