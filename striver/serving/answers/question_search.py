"""From a question on a site to its measured candidates."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from striver.indexing.postings import Lookup
from striver.mining.answers.analysis import AnalysedQuestion, analyse, search_text
from striver.mining.answers.candidates import candidates_in
from striver.mining.answers.pool import AnswerPool
from striver.retrieval.matches import Matches
from striver.serving.answers.found_passages import FoundPassage, answer_passages
from striver.serving.pipeline import Searcher
from striver.serving.stages import Masked


class QuestionSearch(NamedTuple):
    """A question, with the passages that were found for it."""

    question: AnalysedQuestion
    matches: Matches
    found: list[FoundPassage]

    def pool(self) -> AnswerPool:
        question, reader = self.question, self.matches.reader
        forms = [(term, *question.related.get(term, ())) for term in question.terms]
        frequencies = dict(zip(question.terms, Lookup(reader, forms).frequencies(), strict=True))
        cut = (candidates_in(each.passage, question.language) for each in self.found)
        candidates = [candidate for each in cut for candidate in each]
        size = int(np.diff(reader.passages.firsts).sum(where=reader.live))
        return AnswerPool.of(question, candidates, frequencies, len(reader), size)


def search_question(searcher: Searcher, masked: Masked) -> QuestionSearch:
    """The mask, filters, pins and operators are those of the question as it was typed."""
    typed, language = masked.query, masked.mask.reader.analyzer.language
    text = typed.text if typed.conditions else search_text(typed.text, language)
    # An unknown word is the best sign that the site has no answer, so it is not corrected.
    request = replace(masked.request, verbatim=True)
    matched = searcher.match(replace(masked, request=request, query=typed.with_text(text)))
    keys = searcher.interleave(searcher.rank(searcher.retrieve(matched))).listed_keys()
    question = analyse(typed.topic, language)
    matches = matched.matches
    return QuestionSearch(
        _with_synonyms(question, matches), matches, answer_passages(matches, keys)
    )


def _with_synonyms(question: AnalysedQuestion, matches: Matches) -> AnalysedQuestion:
    related = dict(question.related)
    for term, *synonyms in matches.terms.words:
        if isinstance(term, str) and term in question.terms and synonyms:
            single = (each for each in synonyms if isinstance(each, str))
            related[term] = related.get(term, frozenset()).union(single)
    return replace(question, related=related)
