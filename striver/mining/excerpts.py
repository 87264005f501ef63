"""What the panels read of many documents, as flat arrays of words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

import numpy as np

from striver.core.documents import Document
from striver.core.records import Integers
from striver.mining.matrices import Flags
from striver.mining.stem_table import StemTable
from striver.text import words
from striver.text.analysis import Analyzer
from striver.text.word_stream import word_stream

TITLE, TEXT, MATCH = _FIELDS = range(3)
"""What is read of a document: its title, its opening, and a later passage on the query."""

OPENING = 600
"""How many characters of each result's opening the panels read."""

JOINERS = frozenset(" -'’./\u00a0・")
"""What may stand between two words of a phrase."""

_TITLE_LENGTH = 200
_MATCH_LENGTH = 240
_MATCH_WITHIN = 20_000
_JOINERS = frozenset(map(str.encode, JOINERS))
_IS_JOINER = np.array([bytes([code]) in _JOINERS for code in range(256)])

analyzer_for = cache(Analyzer)
"""One analyzer a language, so that its cache of words stays warm."""


@dataclass(frozen=True, slots=True)
class Excerpts:
    """Every array has one entry a word. Words keep their order."""

    language: str
    documents: int
    utf8: bytes
    """All that was read."""
    terms: list[str]
    """The distinct folded stems."""
    numbers: dict[str, int]
    """Each term's place in `terms`."""
    term: Integers
    row: Integers
    """The number of the word's document."""
    field: Integers
    start: Integers
    end: Integers
    joined: Flags
    """Whether a phrase may run on to the next word."""

    def among(self, terms: Iterable[str]) -> Flags:
        """For each distinct term, whether it is one of these."""
        found = np.zeros(len(self.terms), bool)
        found[[self.numbers[term] for term in self.numbers.keys() & terms]] = True
        return found

    def only(self, rows: Sequence[int]) -> "Excerpts":
        """Of these documents, which ascend. The others' terms keep their numbers."""
        renumbered = np.full(self.documents, -1, np.int32)
        renumbered[rows] = np.arange(len(rows))
        row = renumbered.take(self.row)
        kept = (row >= 0).nonzero()[0]
        columns = ("term", "field", "start", "end", "joined")
        own = {name: getattr(self, name).take(kept) for name in columns}
        return replace(self, documents=len(rows), row=row.take(kept), **own)

    def written(self, first: int, last: int) -> str:
        """The text from one word to another."""
        return self.utf8[self.start.item(first) : self.end.item(last)].decode("utf-8", "ignore")

    def usual_spelling(self, term: int) -> str:
        """How a term is most often written, judged by its first hundred uses."""
        places = np.flatnonzero(self.term == term)[:100].tolist()
        return commonest([self.written(place, place) for place in places])


def commonest(spellings: list[str]) -> str:
    """The most used spelling. Headlines shout, so capitals win only where nearly all use them."""
    uses = Counter(spellings)
    return max(uses, key=lambda text: uses[text] * (1 if text.isupper() else 4))


def read(
    documents: Sequence[Document], language: str, reach: int = OPENING, asked: Sequence[str] = ()
) -> Excerpts:
    """Split the documents into words, reading `reach` characters of each text.

    `asked` holds the query's terms. A text that comes to them later is read there too.
    """
    wanted = _spellings_to_find(asked)
    texts = (
        words.clean(text)
        for document in documents
        for text in (
            _cut(document.title, _TITLE_LENGTH),
            _opening(document, reach),
            _match(document.text, reach, wanted),
        )
    )
    stream = word_stream(texts)
    (_, *terms), numbers = _stem_table(language).stems(stream.written)  # The boundary comes first.
    word_ids = (numbers - 1).take(stream.word_ids)
    is_word = word_ids >= 0
    sizes = np.diff(np.flatnonzero(~is_word)) - 1
    row, field = np.divmod(np.arange(len(sizes), dtype=np.int32), len(_FIELDS))
    utf8, start = stream.utf8.tobytes(), stream.offsets[is_word].astype(np.int32)
    end = start + stream.spans[is_word]
    return Excerpts(
        language,
        len(documents),
        utf8,
        terms,
        dict(zip(terms, count())),
        word_ids[is_word],
        row.repeat(sizes),
        field.repeat(sizes),
        start,
        end,
        _joined(utf8, start, end),
    )


def query_terms(text: str, language: str) -> list[str]:
    """The terms of a short text, without stop words."""
    analyzer = analyzer_for(language)
    stems = analyzer.stems(words.split(words.clean(text))[1])
    return [stem for stem in stems if stem not in analyzer.stop_words]


def abridged(document: Document, reach: int = OPENING) -> Document:
    """The document without the bulk that `read` would not look at."""
    return replace(document, text=document.text[: reach + 1], links=())


@cache
def _stem_table(language: str) -> StemTable:
    return StemTable(analyzer_for(language))


def _joined(utf8: bytes, start: Integers, end: Integers) -> Flags:
    """Whether no more than a space, a hyphen or the like parts each word from the next."""
    gap = np.append(start[1:], len(utf8)) - end
    following = np.frombuffer(utf8, np.uint8)[end]
    joined: Flags = (gap <= 0) | ((gap == 1) & _IS_JOINER[following])
    for place in np.flatnonzero((gap > 1) & (following > 127)).tolist():
        joined[place] = utf8[end[place] : end[place] + gap[place]] in _JOINERS
    return joined


def _opening(document: Document, reach: int) -> str:
    """The start of the text and, where there is more, the headings that sum the rest up."""
    if len(document.text) <= reach:
        return document.text
    headings = ". ".join(document.headings[:40])
    return f"{_cut(document.text, reach)}. {_cut(headings, reach // 3)}"


def _cut(text: str, length: int) -> str:
    """At most `length` characters, without a broken word at the end."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", length - 30, length + 1)
    return text[: space if space > 0 else length]


def _spellings_to_find(asked: Sequence[str]) -> list[str]:
    """The query's longest term in the usual cases: far quicker to find than to fold whole texts."""
    term = max(asked, key=len, default="")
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
