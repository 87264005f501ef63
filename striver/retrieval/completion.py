"""Titles, headings and defined terms that complete what a visitor has typed so far."""

import numpy as np

from striver.core.top import best
from striver.indexing.passage_arrays import Locator
from striver.indexing.postings import Lookup
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Field, squeezed, unnumbered
from striver.indexing.spelling import terms_starting
from striver.retrieval.matches import Matches
from striver.retrieval.passages import PassageScores
from striver.retrieval.terms import MAX_PREFIX_TERMS, QueryTerms
from striver.text.synonyms import Forms
from striver.text.syntax import parse

_MAX_CHARACTERS = 200
_POOL = 4


def complete(reader: IndexReader, prefix: str, limit: int = 8) -> list[str]:
    """Those that start with the text come first; then titles, the short and well-linked first."""
    prefix = prefix[:_MAX_CHARACTERS]
    if limit < 1 or not (start := squeezed(prefix)):
        return []
    found = _titles(reader, prefix, limit * _POOL)
    if reader.passages.are_cut:
        found += (
            each for each in _headings(reader, prefix, limit * _POOL) if start in squeezed(each)
        )
    distinct = dict.fromkeys(" ".join(each.split())[:_MAX_CHARACTERS] for each in found)
    return sorted(distinct, key=lambda each: not squeezed(unnumbered(each)).startswith(start))[
        :limit
    ]


def _titles(reader: IndexReader, prefix: str, limit: int) -> list[str]:
    typed = reader.analyzer.query_words(prefix)
    terms: list[Forms] = [word.terms for word in typed]
    if typed and not prefix[-1].isspace():
        last = typed[-1].folded
        terms[-1] += tuple(terms_starting(reader, last, MAX_PREFIX_TERMS))
    docs, held = np.unique(Lookup(reader, terms).postings(Field.TITLE).docs, return_counts=True)
    docs = docs[held == len(terms)]
    merits = np.log1p(reader.column("in_links")[docs]) / 2 - reader.column("length_TITLE")[docs]
    return reader.titles(docs[best(merits, limit)])


def _headings(reader: IndexReader, prefix: str, limit: int) -> list[str]:
    terms = QueryTerms(parse(prefix, plain=True), reader, typing=not prefix[-1].isspace())
    if not terms.words:
        return []
    scored = PassageScores(Matches(reader, terms))
    leaders = scored.passages[best(scored.scores, limit)]
    return [_name(reader.passages.locator(each), prefix) for each in leaders.tolist()]


def _name(locator: Locator, prefix: str) -> str:
    """The heading; or the anchor, where that is the dotted name being typed and the heading has
    only its last part, or has it among other words."""
    owner, _, last = locator.anchor.rpartition(".")
    is_typed = "." in prefix and prefix.lower() in locator.anchor.lower()
    is_full_name = owner and last in locator.heading
    return locator.anchor if is_typed and is_full_name else unnumbered(locator.heading)
