"""The signals that follow from which fields of a document have the query's words."""

import numpy as np

from striver.core.kernels import Float32s, Float64s, Int64s, Table, formula, kernel
from striver.core.mapped_arrays import mapped
from striver.core.sorted_lists import tally
from striver.indexing.addresses import BASE as SEGMENT_BASE
from striver.indexing.addresses import Segments, segment_of
from striver.indexing.schema import FIELDS, Field
from striver.indexing.term_lists import BASE, TERM, TermLists, docs_of

NAMES = (
    "query_url_cosine",
    "query_abstract_cosine",
    "domain_name_in_query",
    "abstract_contains_home",
    "url_contains_tilde",
    "url_length",
    "query_words_in_title",
    "query_words_in_headings",
    "query_words_in_text",
    "exact_title",
    "exact_page_name",
    "names_as_typed",
    "document_length",
    "pagerank",
    "in_links",
)
"""The rows of `measure_words`."""

_ROWS = len(NAMES)
_TITLE, _TEXT, _, _HEADINGS, _URL, _, _DOMAIN, _PAGE, _SUBJECT, _ANCHORS = map(int, Field)


@formula
def cosine(held: float, words: int, length: int) -> float:
    """Of the query's words and a field's, each word counting 1."""
    return float(held / np.sqrt(words * max(length, held, 1)))


@formula
def is_exact(held: float, words: int, length: int) -> bool:
    """Whether a field has all the query's words, and no others but stop words."""
    return held == words and length <= words


@formula
def logarithmic(value: float, large: float) -> np.float32:
    """A scale that reaches 1 at a large value."""
    return np.log(np.float32(1 + value)) / np.float32(np.log(1 + large)) if value else np.float32(0)


@kernel
def measure_words(
    segments: Segments,
    lists: TermLists,
    typed: int,
    literals: Float64s,
    pageranks: Float32s,
    in_links: Float32s,
    docs: Int64s,
) -> Table[Float32s]:
    """A column for each of `docs`, which ascend. The first terms are the `typed` words; `literals`
    has each term's share of the names that were typed with marks, such as `2.1.0`."""
    held, as_typed = np.zeros((FIELDS, len(docs)), np.float32), np.zeros((2, len(docs)), np.float32)
    for row in lists:
        for field in range(FIELDS * (row[TERM] < typed)):
            tally(docs_of(row, field), row[BASE], docs, 1.0, held[field])
        for at in range(2 * (literals[row[TERM]] > 0)):
            holders = docs_of(row, _ANCHORS if at else _TEXT)
            tally(holders, row[BASE], docs, literals[row[TERM]], as_typed[at])
    signals, words = np.empty((_ROWS, len(docs)), np.float32), max(typed, 1)
    for at in range(len(docs)):
        segment, has = segment_of(segments, SEGMENT_BASE, docs[at]), held[:, at]
        own = docs[at] - segments[segment, SEGMENT_BASE]
        title = mapped(segments, segment, "length_TITLE")[own]
        subject = mapped(segments, segment, "length_SUBJECT")[own]
        signals[0, at] = cosine(has[_URL], words, mapped(segments, segment, "length_URL")[own])
        signals[1, at] = cosine(has[_TITLE], words, title)
        signals[2, at] = has[_DOMAIN] >= max(mapped(segments, segment, "length_DOMAIN")[own], 1)
        signals[3, at] = mapped(segments, segment, "mentions_home")[own]
        signals[4, at] = mapped(segments, segment, "url_has_tilde")[own]
        signals[5, at] = mapped(segments, segment, "url_characters")[own] / 100
        signals[6, at] = has[_TITLE] / words
        signals[7, at] = has[_HEADINGS] / words
        signals[8, at] = has[_TEXT] / words
        signals[9, at] = is_exact(has[_SUBJECT], words, subject) | is_exact(
            has[_TITLE], words, title
        )
        signals[10, at] = is_exact(has[_PAGE], words, mapped(segments, segment, "length_PAGE")[own])
        signals[11, at] = max(as_typed[0, at], as_typed[1, at])
        signals[12, at] = logarithmic(mapped(segments, segment, "length_TEXT")[own], 20_000)
        signals[13, at] = logarithmic(pageranks[docs[at]], 100)
        signals[14, at] = logarithmic(in_links[docs[at]], 1_000)
    return signals
