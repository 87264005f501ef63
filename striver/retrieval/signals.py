"""The features that need a document's words or the index's statistics. Most lie in 0..1."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from striver.core.arrays import Array, locate
from striver.indexing.schema import page_name, squeezed, subject, unnumbered
from striver.retrieval import word_signals
from striver.retrieval.matches import Matches
from striver.retrieval.passages import GROUPS, PassageScores
from striver.retrieval.smoothing import neighbour_support
from striver.retrieval.text_scores import add_bm25, all_admitted
from striver.retrieval.word_signals import measure_words
from striver.text.weighting import damping, idf

_PASSAGE_SCALE = 10.0


class Evidence:
    """What signals read: a search, and the documents to measure, which ascend."""

    def __init__(self, matches: Matches, docs: Array) -> None:
        self.matches = matches
        self.docs = docs
        reader, terms = matches.reader, matches.terms
        query = matches.lookup.lists, len(terms.words), terms.literals * terms.is_short
        links = reader.column("pagerank"), reader.column("in_links")
        rows = measure_words(reader.addresses, *query, *links, docs)
        self.measured: dict[str, Array] = dict(zip(word_signals.NAMES, rows, strict=True))

    def column(self, name: str) -> Array:
        """The documents' values in a column of the index."""
        values: Array = self.matches.reader.column(name).take(self.docs)
        return values

    @cached_property
    def best_passages(self) -> dict[str, Array]:
        """By group of features: what it gives each document's best passage."""
        values = np.zeros((len(GROUPS), len(self.docs)), np.float32)
        if self.matches.by_passage:
            scored = self.matches.computed(PassageScores)
            at, held = locate(self.docs, scored.docs)
            values[:, at[held]] = scored.doc_scores[:-1, held] / _PASSAGE_SCALE
        return dict(zip(GROUPS, values, strict=True))


def exact_title(evidence: Evidence) -> Array:
    values, matches = evidence.measured["exact_title"], evidence.matches
    if len(named := values.nonzero()[0]):
        titles = map(unnumbered, matches.reader.titles(evidence.docs[named]))
        values[named] = [not _names_more(subject(title), matches) for title in titles]
    return values


def exact_page_name(evidence: Evidence) -> Array:
    """Half if only by the stems: `enumeration.html` is not the page of `enumerate`."""
    values, matches = evidence.measured["exact_page_name"], evidence.matches
    if len(named := values.nonzero()[0]):
        typed = squeezed(matches.terms.query.topic)
        values[named] = [
            0 if _names_more(page_name(path), matches) else 1 if typed in squeezed(path) else 0.5
            for path in map(unquote, matches.reader.strings("key", evidence.docs[named]))
        ]
    return values


def _names_more(text: str, matches: Matches) -> bool:
    """Whether the query has only some parts of a name in it. A field's length counts
    `get_absolute_url` as one word, which would make it the page of `url`."""
    analyzer = matches.reader.analyzer
    if not (names := [word for word in analyzer.query_words(text) if word.parts]):
        return False
    asked = {form for forms in matches.terms.words for form in forms}
    missing = (set(name.parts) - asked - analyzer.stop_words for name in names)
    return any(
        lacked and asked.isdisjoint(name.terms) and not asked.isdisjoint(name.parts)
        for name, lacked in zip(names, missing, strict=True)
    )


class Signal(NamedTuple):
    measure: Callable[[Evidence], Array]
    label: str
    weight: float = 0.0
    """In the untrained ranking."""


def _measured(name: str, label: str, weight: float = 0.0) -> tuple[str, Signal]:
    return name, Signal(lambda evidence: evidence.measured[name], label, weight)


SIGNALS = dict(
    (
        _measured("query_url_cosine", "query resembles the URL"),
        _measured("query_abstract_cosine", "query resembles the title"),
        _measured("domain_name_in_query", "query names the domain"),
        _measured("abstract_contains_home", "title or URL says “home”"),
        _measured("url_contains_tilde", "URL has a tilde"),
        _measured("url_length", "length of the URL"),
        _measured("query_words_in_title", "query words in the title"),
        _measured("query_words_in_headings", "query words in the headings", 1.0),
        _measured("query_words_in_text", "query words in the document", 1.0),
        _measured("names_as_typed", "names written as they were typed", 4.0),
        _measured("document_length", "length of the document", 2.0),
        _measured("pagerank", "PageRank"),
        _measured("in_links", "links to the page", 2.9),
    )
) | {
    "exact_title": Signal(exact_title, "query is the title", 3.0),
    "exact_page_name": Signal(exact_page_name, "query is the page's name", 3.0),
    "neighbour_support": Signal(
        lambda e: neighbour_support(e.matches, e.docs), "similar documents match well", 3.0
    ),
    "passage_words": Signal(lambda e: e.best_passages["words"], "query words in one passage", 8.4),
    "passage_heading": Signal(
        lambda e: e.best_passages["heading"], "query resembles a heading", 8.3
    ),
    "passage_name": Signal(lambda e: e.best_passages["name"], "query names a passage", 14.8),
    "passage_links": Signal(lambda e: e.best_passages["links"], "links call a passage so", 7.3),
}
POOLED_BM25 = "pooled_bm25"


def measure(matches: Matches, docs: Array) -> Array:
    """A row for each signal, in the table's order, and a column for each document."""
    if not len(docs):
        return np.zeros((len(SIGNALS), 0), np.float32)
    evidence = Evidence(matches, docs)
    return np.array([signal.measure(evidence) for signal in SIGNALS.values()], np.float32)


def pooled_bm25(parts: Sequence[tuple[Matches, Array]]) -> Array:
    """BM25 of the documents of several corpora under their joint statistics, standardised.

    Engines' own scores cannot be compared with one another; this one score can.
    """
    readers = [matches.reader for matches, _ in parts]
    size = max(sum(map(len, readers)), 1)
    mean = sum(reader.mean("length_TEXT") * len(reader) for reader in readers) / size or 1.0
    rarity = idf(sum(each.frequencies for each, _ in parts), size)
    scores = []
    for matches, docs in parts:
        dampings = damping(matches.reader.column("length_TEXT"), mean)
        chosen = np.zeros(matches.reader.size, bool)
        chosen[docs] = True
        scores.append(np.zeros(len(docs), np.float32))
        importance, found = matches.weights * rarity, all_admitted(chosen)[0]
        add_bm25(matches.lookup.lists, importance, dampings, found, scores[-1])
    pooled = np.concatenate(scores)
    return (pooled - pooled.mean()) / (pooled.std() or 1) if len(pooled) else pooled
