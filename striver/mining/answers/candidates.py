"""What may answer a question: each quote, with the passage that it stands in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from striver.mining.answers.quotes import Quote, is_finished, quotes_in

_LONGEST_ROW, _SHORTEST_DEFINITION = 200, 8
_LABEL = re.compile(r"[^\n]{1,30}:[ \t]*")


@dataclass(frozen=True, slots=True)
class AnswerPassage:
    """A passage that a search found, or a part of a long one."""

    text: str
    heading: str = ""
    trail: tuple[str, ...] = ()
    """Its document's title, and the headings above its own."""
    is_definition: bool = False
    has_start: bool = True
    has_end: bool = True
    rank: int = 0
    """Its document's among the results; 0 if there was no search."""
    merit: float = 0.0
    """Its score, as a share of the best passage's."""


class AnswerCandidate(NamedTuple):
    passage: AnswerPassage
    quote: Quote
    heading: str = ""
    """Its passage's or, in a list of questions and answers, the question before it."""
    place: int | None = None
    """How many quotes stand between it and that heading; None if that is not known."""

    @property
    def text(self) -> str:
        return self.passage.text[self.quote.start : self.quote.end]

    @property
    def lead(self) -> str:
        """Its text, less any list or code."""
        return self.passage.text[self.quote.start : self.quote.lead_end]

    @classmethod
    def alone(cls, text: str) -> "AnswerCandidate":
        """A sentence of which nothing else is known."""
        return cls(AnswerPassage(text), Quote(0, len(text), len(text)))


def candidates_in(passage: AnswerPassage, language: str) -> Iterator[AnswerCandidate]:
    """In order. Headings and questions answer nothing."""
    text, heading = passage.text, passage.heading
    first_line, place = text.partition("\n")[0], 0 if passage.has_start else None
    if not heading and passage.trail:  # It stands under the title, or an earlier passage's heading.
        heading, place = passage.trail[-1], place if place is None else int(len(passage.trail) > 1)
    is_headed = passage.has_start and heading and _opens_with(first_line, heading)
    quotes = _with_labels(text, quotes_in(text, language, len(first_line) if is_headed else 0))
    quotes = quotes[not passage.has_start : None if passage.has_end else -1]
    for quote in quotes:
        candidate = AnswerCandidate(passage, quote, heading, place)
        if quote.form == "sentence" and candidate.text.endswith(("?", "？", "؟")):
            if not text[: quote.start].rpartition("\n")[2].strip(" \tQ:"):
                heading, place = candidate.text, 0
        elif any(map(str.isalnum, candidate.text)):
            yield candidate
            if place is not None and (quote.form != "sentence" or is_finished(candidate.text)):
                place += 1


def _opens_with(line: str, heading: str) -> bool:
    """A term may share its line with its definition, which ends as a sentence does."""
    is_sentence = is_finished(line) and len(line) > len(heading) + _SHORTEST_DEFINITION
    return heading in " ".join(line.split()) and not is_sentence


def _with_labels(text: str, quotes: list[Quote]) -> list[Quote]:
    """A label such as "Default:" is one with its value, as are the cells of a table's row."""
    joined: list[Quote] = []
    for quote in quotes:
        last = joined[-1] if joined else None
        if last and last.form == "sentence" and quote.end - last.start <= _LONGEST_ROW:
            before, own = text[last.start : last.end], text[quote.start : quote.end]
            is_cell = quote.form == "sentence" and not (is_finished(before) or is_finished(own))
            if _LABEL.fullmatch(before) or (is_cell and _are_flush(text, last, quote)):
                quote = replace(quote, start=joined.pop().start)
        joined.append(quote)
    return joined


def _are_flush(text: str, *quotes: Quote) -> bool:
    """Whether each starts its line, as a list's items do not."""
    return all(text[each.start - 1 : each.start] in "\n" for each in quotes)
