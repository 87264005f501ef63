"""Questions that come with their candidate sentences, as in the field's test collections."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from striver.mining.answers.analysis import analyse, words_of
from striver.mining.answers.candidates import AnswerCandidate
from striver.mining.answers.pool import AnswerPool
from striver.mining.excerpts import analyzer_for

# The Penn Treebank's names for brackets, and TrecQA's for any number.
_BRACKET = re.compile(r"-([LR])[RSC]B-", re.IGNORECASE)
_ANY_NUMBER = "<num>"


def sentence_pools(
    questions: Sequence[tuple[str, Sequence[str]]], language: str = "english"
) -> Iterator[AnswerPool]:
    """A pool for each. A term's rarity is that among all the different sentences."""
    lists = [[_plain(each, "0") for each in sentences] for _, sentences in questions]
    distinct, analyzer = {each for sentences in lists for each in sentences}, analyzer_for(language)
    frequencies = Counter(
        term for each in distinct for term in {word.terms[0] for word in words_of(each, analyzer)}
    )
    for (question, _), sentences in zip(questions, lists, strict=True):
        candidates = list(map(AnswerCandidate.alone, sentences))
        analysed = analyse(_plain(question, ""), language)
        yield AnswerPool.of(analysed, candidates, frequencies, len(distinct))


def _plain(text: str, number: str) -> str:
    text = text.replace(_ANY_NUMBER, number).strip()
    return _BRACKET.sub(lambda name: "(" if name[1] in "Ll" else ")", text)
