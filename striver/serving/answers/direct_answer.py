"""The quote that answers a question, as the page, the API, the command and Python get it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from striver.core.documents import Marked, Place
from striver.core.keys import safe_url, stable_number
from striver.mining.answers.analysis import AnalysedQuestion
from striver.mining.answers.candidates import AnswerCandidate
from striver.mining.answers.features import nearness
from striver.mining.answers.model import AnswerChoice
from striver.mining.answers.phrases import answer_phrases
from striver.mining.answers.pool import AnswerPool
from striver.mining.answers.quotes import Form, block_lines, unwrapped
from striver.retrieval.places import breadcrumb_of, fragment_of
from striver.serving.answers.question_search import QuestionSearch


@dataclass(frozen=True, slots=True)
class DirectAnswer:
    """`text` is copied from the document, and `mark` is where the answer proper stands in it."""

    text: str
    mark: tuple[int, int]
    form: Form
    lead_length: int
    """Any list or code follows so many characters of prose."""
    is_cut: bool
    """Whether the sentence, list or code is longer in the document."""
    confidence: float
    id: str
    key: str
    title: str
    url: str | None
    place: Place
    fingerprint: str
    """Names this quote as the answer to this question, for votes."""

    @classmethod
    def of(cls, search: QuestionSearch, pool: AnswerPool, choice: AnswerChoice) -> Self:
        best, quoted = pool.candidates[choice.best], choice.quoted(pool)
        found = next(each for each in search.found if each.passage is best.passage)
        reader, docs, quote = search.matches.reader, np.array([found.doc]), quoted.quote
        (title,), ((url, _, _),) = reader.titles(docs), reader.values("card", docs)
        offset = found.offset + len(best.passage.text[: quote.start].encode())
        place = Place(
            fragment_of(reader.passages, found.number, found.locator, offset),
            breadcrumb_of(found.locator, title),
            found.locator.page,
            found.number - reader.passages.firsts.item(found.doc),
        )
        start, end = (at + best.quote.start - quote.start for at in _mark(pool.question, best))
        return cls(
            text=quoted.text,
            mark=(start, end),
            form=quote.form,
            lead_length=len(quoted.lead),
            is_cut=quote.is_cut,
            confidence=choice.confidence,
            id=reader.strings("id", docs)[0],
            key=reader.strings("key", docs)[0],
            title=title,
            url=url and safe_url(url),
            place=place,
            fingerprint=fingerprint(pool.question, best),
        )

    @property
    def link(self) -> str | None:
        """The URL of the quote's place in its document."""
        return self.place.link_in(self.url)

    @property
    def lead(self) -> Marked:
        """The prose, with the mark if that singles out a part of it."""
        text, (start, end) = unwrapped(self.text[: self.lead_length]), self.mark
        is_part = end <= len(text) and end - start < len(text)
        return Marked(text, (self.mark,) if is_part else ())

    @property
    def lines(self) -> list[str]:
        """The list's items, or the lines of code."""
        return block_lines(self.text[self.lead_length :], self.form)

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "id": self.id,
            "link": self.link,
            "key": self.key,
            "title": self.title,
            "url": self.url,
            "breadcrumb": self.place.breadcrumb,
            "page": self.place.page,
            "passage": self.place.passage,
            "mark": self.mark,
            "form": self.form,
            "lead": self.lead.text,
            "lines": self.lines,
            "is_cut": self.is_cut,
            "confidence": round(self.confidence, 3),
        }


def fingerprint(question: AnalysedQuestion, candidate: AnswerCandidate) -> str:
    """The same for a question's spellings. It changes when the quote is edited."""
    return f"{stable_number(question.sequence, candidate.text):x}"


def _mark(question: AnalysedQuestion, candidate: AnswerCandidate) -> tuple[int, int]:
    """The phrase of the wanted kind, if one is clearly nearest to the question's words."""
    text = candidate.text
    phrases = [(nearness(question, text, it), it) for it in answer_phrases(question, text)]
    phrases.sort(reverse=True)
    is_clear = len(phrases) == 1 or (phrases and phrases[0][0] > phrases[1][0])
    return phrases[0][1] if is_clear else (0, len(text))
