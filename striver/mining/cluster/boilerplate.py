"""Text that repeats across a collection, and so says nothing of any one document."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from striver.core.documents import Document
from striver.mining.excerpts import OPENING, query_terms

REPEATS = 3
"""A heading or a sentence is boilerplate from this many documents on."""

_SITE_SHARE, _SITE_TITLES = 0.25, 20
_SUBTITLE = re.compile(r"\s[-–—|·»]+\s|\s(?=\()")
_SENTENCE_END = re.compile(r"(\n|[.!?]\s|。)")
_NUMBERS = re.compile(r"\d+")
_SHORTEST_SENTENCE = 8


@dataclass(frozen=True, slots=True)
class Boilerplate:
    headings: frozenset[str] = frozenset()
    """Such as "See also", and the site's name at the end of titles."""
    sentences: frozenset[str] = frozenset()
    """With 0 for each number, which a template fills in."""
    terms: frozenset[str] = frozenset()
    """Those that a large share of all titles have."""

    @classmethod
    def of(cls, sample: Sequence[Document], language: str) -> "Boilerplate":
        """Versions of a page share their title's start, and count once."""
        headings: defaultdict[str, set[str]] = defaultdict(set)
        sentences: defaultdict[str, set[str]] = defaultdict(set)
        terms: Counter[str] = Counter()
        for document in sample:
            subject, *rest = title_parts(document.title)
            for heading in (*rest, *document.headings):
                headings[heading].add(subject or document.id)
            for sentence in _SENTENCE_END.split(_template(document.text[:OPENING])):
                if len(sentence) >= _SHORTEST_SENTENCE:
                    sentences[sentence].add(subject or document.id)
            terms.update(set(query_terms(document.title, language)))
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

    def removed_from(self, document: Document) -> Document:
        """The document without the boilerplate in its title, headings and opening."""
        subject, *rest = title_parts(document.title)
        if not (self.headings.isdisjoint(rest) and self.headings.isdisjoint(document.headings)):
            title = " | ".join([subject, *(part for part in rest if part not in self.headings)])
            headings = tuple(each for each in document.headings if each not in self.headings)
            document = replace(document, title=title, headings=headings)
        opening = document.text[:OPENING] if self.sentences else ""
        if self.sentences.isdisjoint(_SENTENCE_END.split(_template(opening))):
            return document
        kept = (it for it in _SENTENCE_END.split(opening) if _template(it) not in self.sentences)
        return replace(document, text="".join(kept) + document.text[OPENING:])


def title_parts(title: str) -> list[str]:
    """What a title says first, and then each subtitle or name of a site."""
    return _SUBTITLE.split(title)


def _template(text: str) -> str:
    return _NUMBERS.sub("0", text)


def _repeated(users: dict[str, set[str]]) -> Iterator[str]:
    return (text for text, documents in users.items() if len(documents) >= REPEATS)
