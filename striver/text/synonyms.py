"""The forms that stand for one thing in a query: stems, phrases and the operator's synonyms."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from striver.text.analysis import Analyzer, Word
from striver.text.words import is_unspaced


class Phrase(NamedTuple):
    """Terms that follow one another. If `loose`, they may also be parts of the same name."""

    terms: tuple[str, ...]
    loose: bool = False
    spellings: tuple[str, ...] = ()
    """If given, each word must be written so, but for case and accents; an empty one is free."""
    marks: tuple[str, ...] = ()
    """With spellings: what must stand just before each word, and then after the last."""
    stands_alone: bool = True
    """Whether the first mark must not follow a word: the `.net` of `example.net` does."""


class Prefix(NamedTuple):
    """Words that are written with this start. `terms` are those under which to look for them."""

    start: str
    terms: tuple[str, ...]


Form = str | Phrase | Prefix
Forms = tuple[Form, ...]
"""The ways in which one thing may be written: its stems, synonyms or completions."""


class Thesaurus:
    """Groups of words and phrases that find one another, and pairs whose first finds the other."""

    def __init__(
        self,
        groups: Iterable[Sequence[str]],
        analyzer: Analyzer,
        one_way: Iterable[tuple[str, str]] = (),
    ) -> None:
        self._others: dict[tuple[str, ...], list[str | Phrase]] = {}
        for group in groups:
            members = [words for text in group if (words := analyzer.query_words(text))]
            for words in members:
                others = [form_of(other) for other in members if other != words]
                self._others.setdefault(_caseless(words), []).extend(others)
        for pair in one_way:
            term, meaning = map(analyzer.query_words, pair)
            if term and meaning:
                self._others.setdefault(_caseless(term), []).append(form_of(meaning))
        self._longest = max(map(len, self._others), default=0)

    def at(self, words: Sequence[Word], start: int) -> tuple[int, Forms]:
        """The length of the longest entry that starts at a word, and its synonyms."""
        for size in range(min(self._longest, len(words) - start), 0, -1):
            if others := self._others.get(_caseless(words[start : start + size])):
                return size, tuple(dict.fromkeys(others))
        return 0, ()


def form_of(words: Sequence[Word]) -> str | Phrase:
    """A word's term, or the phrase of several."""
    return words[0].terms[0] if len(words) == 1 else Phrase(_caseless(words))


def as_written(words: Sequence[Word], marks: Sequence[str] = ()) -> Phrase:
    """The phrase of exactly these words. Scripts without spaces have no other forms."""
    spellings = tuple("" if is_unspaced(word.folded) else word.folded for word in words)
    return Phrase(_caseless(words), spellings=spellings, marks=tuple(marks))


def _caseless(words: Sequence[Word]) -> tuple[str, ...]:
    """The words' terms, with a stop word in capitals as the stop word."""
    return tuple(word.terms[0].lower() for word in words)
