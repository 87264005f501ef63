"""The words of many documents as flat arrays, read once for both panels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from striver.indexing import words
from striver.indexing.analysis import Analyzer
from striver.records import Document, Integers

Flags = NDArray[np.bool_]

TITLE, TEXT, MATCH, ADDRESS = _FIELDS = range(4)
"""What is read of a document: its title, its opening, a later passage on the query, its URL."""

PASSAGE = 700
"""How many characters of each result's opening the panels read."""

_TITLE_LENGTH = 200
_MATCH_LENGTH = 240
_MATCH_WITHIN = 20_000
_DOCUMENTS_AT_ONCE = 200


@dataclass(frozen=True, slots=True)
class Tokens:
    """Every array, and `gaps`, has one entry a word. Words keep their order."""

    language: str
    reach: int
    documents: int
    terms: list[str]
    spellings: list[str]
    row: Integers
    """The number of the word's document."""
    field: Integers
    term: Integers
    spelling: Integers
    gaps: list[str]
    """What stands between the word and the next; `words.BOUNDARY` at the end of a field."""

    def usual_spellings(self) -> list[str]:
        """For each term, the way that it is most often written."""
        _, places, uses = np.unique(self.spelling, return_index=True, return_counts=True)
        usual = [""] * len(self.terms)
        for spelling in np.argsort(-uses, kind="stable")[::-1].tolist():
            usual[self.term[places[spelling]]] = self.spellings[spelling]
        return usual


@cache
def analyzer_for(language: str) -> Analyzer:
    """The language's analyzer, shared so that its memory of words stays warm."""
    return Analyzer(language)


def read(
    documents: Sequence[Document], language: str, reach: int = PASSAGE, query: str = ""
) -> Tokens:
    """Split the documents into words, reading `reach` characters of each text."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    boundary = numbers[words.BOUNDARY]
    wanted = _spellings_to_find(query, language)
    batches = [np.empty(0, np.int32)]
    gaps: list[str] = []
    for start in range(0, len(documents), _DOCUMENTS_AT_ONCE):
        found: list[str] = []
        for document in documents[start : start + _DOCUMENTS_AT_ONCE]:
            for text in _fields(document, reach, wanted):
                pieces, written = words.split(words.clean(text))
                if written:
                    pieces[-1] = words.BOUNDARY
                    found += written
                    gaps += pieces[2::2]
                found.append(words.BOUNDARY)
        batches.append(np.fromiter(map(numbers.__getitem__, found), np.int32, len(found)))
    stream = np.concatenate(batches)
    is_word = stream != boundary
    row, field = np.divmod(np.cumsum(~is_word, dtype=np.int32)[is_word], len(_FIELDS))
    spelling = stream[is_word] - 1
    spellings = list(numbers)[1:]

    analyse = analyzer_for(language).word
    terms: defaultdict[str, int] = defaultdict(count().__next__)
    term_of = np.array([terms[analyse(written).terms[0]] for written in spellings], np.int32)
    term = term_of[spelling]
    return Tokens(
        language, reach, len(documents), list(terms), spellings, row, field, term, spelling, gaps
    )


def _opening(document: Document, reach: int) -> str:
    """The start of the text and, where there is more, the headings that sum the rest up."""
    if len(document.text) <= reach:
        return document.text
    headings = ". ".join(heading[:_TITLE_LENGTH] for heading in document.headings[:40])
    return f"{_cut(document.text, reach)}. {_cut(headings, reach // 3)}"


def _fields(document: Document, reach: int, wanted: Sequence[str]) -> tuple[str, str, str, str]:
    return (
        _cut(document.title, _TITLE_LENGTH),
        _opening(document, reach),
        _match(document.text, reach, wanted),
        unquote((document.url or "")[:_TITLE_LENGTH]).replace("_", " "),
    )


def _cut(text: str, length: int) -> str:
    """At most `length` characters, without a broken word at the end."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", length - 30, length + 1)
    return text[: space if space > 0 else length]


def _spellings_to_find(query: str, language: str) -> list[str]:
    """The query's longest term in the usual cases: far quicker to find than to fold whole texts."""
    term = max(analyzer_for(language).terms(query), key=len, default="")
    # A stem can end in a letter that its word lacks, as "batteri" does.
    start = term[:-1] if len(term) > 5 else term
    return list(dict.fromkeys((start, start.capitalize(), start.upper()))) if start else []


def _match(text: str, reach: int, wanted: Sequence[str]) -> str:
    """Where the text first speaks of the query, unless the opening has that already."""
    place = end = _MATCH_WITHIN
    for spelling in wanted if len(text) > reach else ():
        if (found := text.find(spelling, 0, place)) >= 0:
            place = found
    if place < reach or place == end:
        return ""
    start = max(reach, place - _MATCH_LENGTH // 2)
    start = max(start, text.find(" ", start, min(place, start + 30)))
    return _cut(text[start : start + 2 * _MATCH_LENGTH], _MATCH_LENGTH)
