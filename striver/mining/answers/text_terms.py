"""A sentence or a heading as terms, and how its wording compares with a question's."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from striver.mining.answers.analysis import AnalysedQuestion, words_of
from striver.mining.excerpts import analyzer_for

_DIRECTIONS = frozenset(("to", "into", "from"))
_RELATED_CREDIT = 0.9


class TextTerms(NamedTuple):
    sequence: list[str]
    content: list[str]
    """The terms of all but its stop words."""
    terms: frozenset[str]
    """Also the parts of its names."""
    joined: str


@lru_cache(maxsize=2048)
def text_terms(text: str, language: str) -> TextTerms:
    found = words_of(text, analyzer_for(language))
    sequence = [word.terms[0] for word in found]
    content = [word.terms[0] for word in found if not word.is_stop]
    terms = frozenset(chain(sequence, *(word.parts for word in found if word.parts)))
    return TextTerms(sequence, content, terms, " ".join(sequence))


def overlap(question: AnalysedQuestion, text: TextTerms) -> tuple[float, float]:
    """The share of a short text's terms that the question has, and the reverse."""
    asked, related = question.terms, question.related
    standing_in = frozenset[str]().union(*related.values())
    named = [term for term in text.content if not term.isdigit()]
    shared = sum(term in asked or _RELATED_CREDIT * (term in standing_in) for term in named)
    found = sum(
        weight
        * (
            term in text.terms
            or _RELATED_CREDIT * (not text.terms.isdisjoint(related.get(term, ())))
        )
        for term, weight in asked.items()
    )
    return shared / (len(named) or 1), found / sum(asked.values())


def shared_pairs(asked: Sequence[str], found: Sequence[str]) -> float:
    return len(set(pairwise(asked)).intersection(pairwise(found))) / max(len(asked) - 1, 1)


def reverses(question: AnalysedQuestion, text: TextTerms) -> bool:
    """Whether it has "a number to a string" for "a string to a number"."""
    if _DIRECTIONS.isdisjoint(question.sequence):
        return False
    asked = _directions(question, question.sequence)
    return any(each[::-1] in asked for each in _directions(question, text.sequence) - asked)


def _directions(question: AnalysedQuestion, sequence: Sequence[str]) -> set[tuple[str, str, str]]:
    kept = [each for each in sequence if each in question.terms or each in _DIRECTIONS]
    return {it for it in zip(kept, kept[1:], kept[2:], strict=False) if it[1] in _DIRECTIONS}
