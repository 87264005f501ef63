"""What many documents are called and dwell on, read without their texts."""

from functools import partial
from itertools import pairwise

import numpy as np
import orjson

from striver.core.arrays import Array, locate, runs
from striver.core.documents import Document
from striver.core.kernels import Bools, Float64s, Int64s, kernel
from striver.core.top import best_places
from striver.indexing.reader import IndexReader
from striver.indexing.schema import unnumbered
from striver.indexing.term_vectors import term_vectors, terms_with
from striver.retrieval.matches import Matches
from striver.retrieval.passages import ranked_passages
from striver.text.weighting import idf

_SAMPLE, _SAMPLE_TERMS = 300, 2000
_TERMS_READ, _KEYWORDS = 40, 12
_FEWEST_USES = 3  # A title and its heading make two.
_COMMON_SHARE, _COMMON_FROM = 0.35, 30
_NEARLY_BEST = 0.9


def sample_of(reader: IndexReader) -> Array:
    """Documents that stand for the collection. Its own statistics would count hidden ones too."""
    live = reader.live.nonzero()[0]
    return live[:: len(live) // _SAMPLE + 1]


def openings(reader: IndexReader, docs: Array, size: int) -> list[Document]:
    """Each document's id, title and headings, and so many bytes of its text."""
    table = reader.passages
    texts = (table.text_at(it, table.offsets.item(it), size) for it in table.firsts[docs].tolist())
    return [
        Document(id_, title, text, headings=tuple(map(unnumbered, orjson.loads(headings))))
        for id_, title, text, headings in zip(
            reader.strings("id", docs),
            reader.titles(docs),
            texts,
            reader.strings("headings", docs),
            strict=True,
        )
    ]


def have_headings(reader: IndexReader, docs: Array) -> list[bool]:
    return [headings != "[]" for headings in reader.strings("headings", docs)]


def headings_found(matches: Matches, docs: Array) -> list[list[str]]:
    """For each document, the headings down to its best passage, without defined terms."""
    reader, table, trails = matches.reader, matches.reader.passages, []
    for first, end, title, headings in zip(
        table.firsts.take(docs).tolist(),
        table.firsts.take(docs + 1).tolist(),
        reader.titles(docs),
        reader.strings("headings", docs),
        strict=True,
    ):
        ranked = ranked_passages(matches, first, end)
        heading, breadcrumb, *_ = table.locator(ranked[0][0] if ranked else first)
        # Searching the headings' JSON is many times quicker than parsing it.
        own = (it for it in (*breadcrumb, heading) if orjson.dumps(it).decode() in headings)
        trails.append([unnumbered(each) for each in own if each not in title])
    return trails


def are_best_matches(matches: Matches, docs: Array) -> list[bool]:
    """Whether each has nearly the best BM25 score, so that its rank says little against it."""
    if not (len(matches.weights) and len(matches.docs)):
        return [False] * len(docs)
    at, is_match = locate(matches.docs, docs)
    return list(is_match & (matches.bm25.take(at) >= _NEARLY_BEST * matches.bm25.max()))


def keywords(reader: IndexReader, docs: Array) -> list[frozenset[str]]:
    """Each document's heaviest terms by TF-IDF, less those that much of the collection has."""
    places, columns, counts, codes, _ = term_vectors(reader, docs, _TERMS_READ)
    known, users, size = reader.words_memo.get(_users, partial(_users, reader), lambda _: 0)
    at, is_known = locate(known, codes)
    frequencies = np.ones(len(codes))
    frequencies[is_known] = users.take(at[is_known])
    weights = counts * idf(frequencies, size).take(columns)
    is_rare = frequencies <= max(_COMMON_SHARE * size, _COMMON_FROM)
    bounds = places.searchsorted(np.arange(len(docs) + 1))
    is_kept = _are_heaviest(weights, bounds) & is_rare.take(columns) & (counts >= _FEWEST_USES)
    kept = is_kept.nonzero()[0]
    used, which = np.unique(columns.take(kept), return_inverse=True)
    terms = list(map(terms_with(reader, codes.take(used)).__getitem__, which.tolist()))
    edges = kept.searchsorted(bounds)
    return [frozenset(terms[start:end]) for start, end in pairwise(edges.tolist())]


@kernel
def _are_heaviest(weights: Float64s, bounds: Int64s) -> Bools:
    """Whether each is among the `_KEYWORDS` highest of its document."""
    chosen = np.zeros(len(weights), np.bool_)
    for doc in range(len(bounds) - 1):
        for at in best_places(weights[bounds[doc] : bounds[doc + 1]], _KEYWORDS, -np.inf):
            chosen[bounds[doc] + at] = True
    return chosen


def _users(reader: IndexReader) -> tuple[Array, Array, int]:
    """The sample's terms by code, how many of its documents have each, and its size."""
    docs = sample_of(reader)
    vectors = term_vectors(reader, docs, _SAMPLE_TERMS)
    return *runs(np.sort(vectors.codes.take(vectors.columns))), len(docs)
