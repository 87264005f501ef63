"""Text that repeats across a collection, and so says nothing of any one document."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from striver.core.documents import Document
from striver.core.kernels import Int64s
from striver.mining.cluster.sentences import sentence_hashes, without_sentences
from striver.mining.excerpts import OPENING, query_terms

REPEATS = 3
"""A heading or a sentence is boilerplate from this many documents on."""

_Text = TypeVar("_Text", str, int)
_SITE_SHARE, _SITE_TITLES = 0.25, 20
_SUBTITLE = re.compile(r"\s[-–—|·»]+\s|\s(?=\()")


@dataclass(frozen=True)
class Boilerplate:
    headings: frozenset[str] = frozenset()
    """Such as "See also", and the site's name at the end of titles."""
    sentences: frozenset[int] = frozenset()
    """Their hashes, which pass over the numbers that a template fills in."""
    terms: frozenset[str] = frozenset()
    """Those that a large share of all titles have."""

    @classmethod
    def of(cls, sample: Sequence[Document], language: str) -> "Boilerplate":
        """Versions of a page share their title's start, and count once."""
        headings: defaultdict[str, set[str]] = defaultdict(set)
        sentences: defaultdict[int, set[str]] = defaultdict(set)
        terms: Counter[str] = Counter()
        names = []
        for document in sample:
            subject, *rest = title_parts(document.title)
            names.append(subject or document.id)
            for heading in (*rest, *document.headings):
                headings[heading].add(names[-1])
            terms.update(set(query_terms(document.title, language)))
        for row, sentence in sentence_hashes([each.text[:OPENING] for each in sample]):
            sentences[sentence].add(names[row])
        usual = max(_SITE_SHARE * len(sample), _SITE_TITLES)
        return cls(
            frozenset(_repeated(headings)),
            frozenset(_repeated(sentences)),
            frozenset(term for term, titles in terms.items() if titles > usual),
        )

    def __or__(self, other: "Boilerplate") -> "Boilerplate":
        return Boilerplate(
            self.headings | other.headings,
            self.sentences | other.sentences,
            self.terms | other.terms,
        )

    def removed_from(self, documents: Sequence[Document]) -> list[Document]:
        """Each one's id and words, without the boilerplate in its title, headings and opening."""
        openings = without_sentences([each.text[:OPENING] for each in documents], self._ascending)
        cleaned = []
        for document, opening in zip(documents, openings, strict=True):
            title, headings = document.title, document.headings
            subject, *rest = title_parts(title) if self.headings else (title,)
            if not (self.headings.isdisjoint(rest) and self.headings.isdisjoint(headings)):
                title = " | ".join([subject, *(part for part in rest if part not in self.headings)])
                headings = tuple(each for each in headings if each not in self.headings)
            text = opening + document.text[OPENING:]
            cleaned.append(Document(document.id, title, text, headings=headings))
        return cleaned

    @cached_property
    def _ascending(self) -> Int64s:
        return np.array(sorted(self.sentences), np.int64)


def title_parts(title: str) -> list[str]:
    """What a title says first, and then each subtitle or name of a site."""
    return _SUBTITLE.split(title)


def _repeated(users: dict[_Text, set[str]]) -> Iterator[_Text]:
    return (text for text, documents in users.items() if len(documents) >= REPEATS)
