"""Other words that a typed one may be written as. They weigh less, so the form as typed wins."""

from collections.abc import Sequence

from striver.indexing.reader import IndexReader
from striver.indexing.spelling import HAS_TERM, as_written, spelled, words_near, words_starting
from striver.retrieval.compounds import LINKS, Compounds
from striver.retrieval.english_spellings import respellings
from striver.text.analysis import TERM_BYTES, Word
from striver.text.synonyms import Forms

MAX_RESPELLED = 64
MAX_COMPOUNDED = 3
COMMON_FROM = 50
"""A word in this many documents fills the first pages by itself, and gets no compounds."""

_ENGLISH = ("english", "porter")
_RESPELLED = 0.6
_AS_HEAD = 0.4
_AS_MODIFIER = 0.2
_PART = 0.25


def worth_varying(words: Sequence[Word], reader: IndexReader) -> Sequence[Word]:
    """Compounds take long to find, so only a query's longest words get them."""
    if reader.analyzer.language not in LINKS:
        return words[:MAX_RESPELLED]
    return sorted(words, key=lambda word: -len(word.folded))[:MAX_COMPOUNDED]


def variants(word: Word, reader: IndexReader) -> list[tuple[Forms, float]]:
    """The word's other spelling, its compounds and its parts, where visible documents have them."""
    language = reader.analyzer.language
    if word.is_stop or len(word.folded) > 2 * TERM_BYTES or not word.folded.isalpha():
        return []
    if language in _ENGLISH:
        found = [(_respelled(word, reader), _RESPELLED)]
    elif language in LINKS:
        found = _compounded(word, reader)
    else:
        return []
    return [(tuple(terms), weight) for terms, weight in found if terms]


def _compounded(word: Word, reader: IndexReader) -> list[tuple[list[str], float]]:
    compounds = Compounds(reader)
    frequency = compounds.frequency(word)
    if frequency >= COMMON_FROM:
        return []
    longer, parts = compounds.starting_with(word), compounds.parts_of(word, frequency > 0)
    # A slip often leaves the start of a longer word, or two or three short ones.
    if (longer or parts) and not frequency and _is_one_slip_away(word, reader):
        longer, parts = [], []
    return [
        (compounds.ending_with(word), _AS_HEAD),
        (longer, _AS_MODIFIER),
        *(([part], _PART) for part in parts),
    ]


def _is_one_slip_away(word: Word, reader: IndexReader) -> bool:
    words = words_near(reader, word.folded, 1)[0]
    return as_written(reader, words, range(words.shape[1])) is not None


def _respelled(word: Word, reader: IndexReader) -> list[str]:
    others = [(reader.analyzer.word(it).terms[0], start) for it, start in respellings(word.folded)]
    return [
        term for term, start in others if term not in word.terms and _is_used(term, start, reader)
    ]


def _is_used(term: str, start: str, reader: IndexReader) -> bool:
    """Whether a visible word with two spellings has the term: `literal` is no `liter`."""
    words = words_starting(reader, start, term)
    words = words.compress(words[HAS_TERM], 1)
    columns = [at for at, spelling in enumerate(spelled(reader, words)) if respellings(spelling)]
    return bool(columns and (not reader.has_removed or as_written(reader, words, columns)))
