"""Words become terms: folded stems, with the parts of compound names beside them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple
from zlib import crc32

import Stemmer
from whoosh.lang import two_letter_code
from whoosh.lang.stopwords import stoplists

from striver.text import words

TERM_BYTES = 32
"""Terms fit this width in UTF-8, so that a sorted array of them can be searched on disk."""

NOT_STOP = "~"
"""Ends a stem that is spelled like a stop word, so that `cans` does not match every `can`."""

CACHED_WORDS = 50_000

_SHOUTED_WORDS = 4


class Word(NamedTuple):
    """What a written word is indexed and searched as."""

    folded: str
    terms: tuple[str, ...]
    """Its stem; then, where accents change the stemming, its stem as written."""
    parts: tuple[str, ...] = ()
    """Further terms that find it, at the same position."""
    is_stop: bool = False


class Analyzer:
    """The rules of one language. Safe to share between threads."""

    def __init__(self, language: str = "english") -> None:
        self.language = language
        self.signature = f"{language}-{Stemmer.version()}"
        """Differs between analyzers that may give different terms."""
        listed = stoplists.get(two_letter_code(language), ())
        self.stop_words = frozenset(map(words.fold, listed))
        self._stop_spellings = self.stop_words | set(map(words.lower, listed))
        self._stemmer = None if language == "none" else Stemmer.Stemmer(language, 0)
        self._stemming = threading.Lock()
        self._cached = lru_cache(maxsize=CACHED_WORDS)(self.analyse)
        self._cached_stem = cache(lambda written: self.new_stems([written])[0])
        self._cached_term = cache(lambda folded: self._term(self._stem(folded)))

    def terms(self, text: str) -> list[str]:
        """The text's folded stems, without stop words unless nothing else is left."""
        found = self._lasting_words(text)
        return [word.terms[0] for word in [word for word in found if not word.is_stop] or found]

    def key_terms(self, text: str) -> list[str]:
        """As `terms`, with the stop words."""
        return [word.terms[0] for word in self._lasting_words(text)]

    def query_words(self, text: str) -> list[Word]:
        """Each word of a typed text, in order."""
        return list(map(self.word, _typed(text)))

    def stems(self, written: Iterable[str]) -> Iterator[str]:
        """Each word's plain folded stem, for comparing texts. A stop word is its own."""
        if self._cached_stem.cache_info().currsize > CACHED_WORDS:
            self._cached_stem.cache_clear()  # Keeping the order of use would double the time.
        return map(self._cached_stem, written)

    def new_stems(self, written: list[str]) -> list[str]:
        """As `stems`, all at once, for a caller that remembers them itself."""
        stems = folded = list(map(words.fold_accents, written))
        if self._stemmer is not None:
            with self._stemming:
                stems = self._stemmer.stemWords(folded)
        pairs = zip(folded, stems, strict=True)
        return [word if word in self.stop_words else stem or word for word, stem in pairs]

    def plain_terms(self, folded: list[str], cached: bool) -> list[str]:
        """The one term of each short word of ASCII letters or digits, none of them a stop word."""
        if cached:
            if self._cached_term.cache_info().currsize > CACHED_WORDS:
                self._cached_term.cache_clear()
            return list(map(self._cached_term, folded))
        stems, stop_words = folded, self.stop_words
        if self._stemmer is not None:
            # One of its own, so that no search waits for the lock meanwhile.
            stems = Stemmer.Stemmer(self.language, 0).stemWords(folded)
        return [
            stem + NOT_STOP if stem in stop_words else stem or word
            for stem, word in zip(stems, folded, strict=True)
        ]

    def word(self, written: str) -> Word:
        """One word's terms, from a cache unless it is so long that it would bloat it."""
        return self._cached(written) if len(written) <= TERM_BYTES else self.analyse(written)

    def analyse(self, written: str, fold: Callable[[str], str] = words.fold) -> Word:
        """One word's terms."""
        if words.is_unspaced(written):
            return Word(written, (written,), (written[0],) if len(written) > 1 else ())
        folded = fold(written)
        if folded in self.stop_words and words.lower(written) in self._stop_spellings:
            if len(written) > 1 and written.isupper():  # IT, US and WHO are names.
                return Word(folded, (folded.upper(),), (folded,))
            return Word(folded, (folded,), is_stop=True)
        if folded[-1] == ")":
            folded = folded.replace("(", "").removesuffix(")")
        terms: tuple[str, ...] = (self._term(self._stem(folded)),)
        if not written.isascii():
            # Stemmers expect accents, and visitors often type none: both spellings must meet.
            accented = self._term(fold(self._stem(words.lower(written))))
            terms = tuple(dict.fromkeys((*terms, accented)))
        if not (parts := words.parts(written)):
            return Word(folded, terms)
        stems = dict.fromkeys(
            part if part in self.stop_words else self._term(self._stem(part))
            for part in map(fold, parts)
        )
        return Word(folded, terms, tuple(stem for stem in stems if stem not in terms))

    def _lasting_words(self, text: str) -> list[Word]:
        """Query keys are made of these and stored, so they do not follow `normalisation`."""
        return [
            self.word(each) if each.isascii() else self.analyse(each, words.fold_accents)
            for each in _typed(words.spaced(text))
        ]

    def _term(self, stem: str) -> str:
        return stem + NOT_STOP if stem in self.stop_words else _shorten(stem)

    def _stem(self, word: str) -> str:
        if self._stemmer is None:
            return word
        with self._stemming:
            return self._stemmer.stemWord(word) or word


def _typed(text: str) -> list[str]:
    written = words.split(words.clean(text))[1]
    is_shouted = len(written) >= _SHOUTED_WORDS and text.isupper()
    return [word.lower() for word in written] if is_shouted else written


def _shorten(term: str) -> str:
    encoded = term.encode()
    if len(encoded) <= TERM_BYTES:
        return term
    return f"{encoded[: TERM_BYTES - 8].decode(errors='ignore')}{crc32(encoded):08x}"
