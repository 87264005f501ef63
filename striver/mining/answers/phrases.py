"""Finds the phrases in a sentence that are of the kind that a question wants."""

import re
from collections.abc import Iterator
from functools import lru_cache

from striver.mining.answers.analysis import AnalysedQuestion, words_of
from striver.mining.answers.kinds import QuestionKind as Kind
from striver.mining.excerpts import analyzer_for

_NUMERAL = (
    r"(?:\d+(?:[.,]\d+)*|zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|dozen|half"
    r"|twice|(?:thir|four|for|fif|six|seven|eigh|nine|twen)(?:teen|ty)|hundred|thousand|[mb]illion)"
)
_UNIT = (
    r"(?:%|percent|[kmgt]i?b|ms|(?:kilo|mega|giga|milli)?(?:bytes?|seconds?|met(?:er|re)s?)"
    r"|(?:minute|hour|day|week|month|year|mile)s?|km|kg|feet)"
)
_CURRENCY = r"(?:€|cents?|dollars?|euros?|pounds?|pence|francs?|yen|usd|eur|gbp|chf)"
_AMOUNT = rf"{_NUMERAL}(?:[ -]{_NUMERAL})*"
_MONTH = (
    r"(?:january|february|march|april|may(?= \d)|june|july|(?:septem|octo|novem|decem)ber|august)"
)
_NUMBER = rf"(?<![\w.])([$€£]?(?:{_AMOUNT}(?: ?(?:{_UNIT}|{_CURRENCY}))?|one {_UNIT}))(?!\w)"
_PRICE = re.compile(
    rf"(?<![\w.])([$€£¥] ?{_AMOUNT}|{_AMOUNT} ?{_CURRENCY}|free|no charge)(?!\w)", re.IGNORECASE
)
_ASKS_PRICE = re.compile(r"\bhow much\b.*\bcosts?\W*$|\bhow much money\b", re.IGNORECASE)
_DATE = (
    rf"\b((?:\d\d? )?{_MONTH}(?: \d\d?\b)?(?: ?,? \d{{4}})?|(?:1\d|20)\d\ds?"
    r"|\d\d?(?::\d\d)? ?[ap]\.?m|\d\d?:\d\d|(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
    r"|\w+(?:st|nd|rd|th)[ -]century|\d[\d,]* (?:bce?|ad|ce|(?:million )?years ago)"
    r"|(?:every|each|first|second|third|\w+th) (?:day|week|month)|\d\d?(?:st|nd|rd|th)(?= of)"
    r"|(?:(?<=\bin )|(?<=since )|(?<=version ))\d+(?:\.\d+)*)(?!\w)"
)
_CAPITALISED = r"[A-ZÀ-ÞА-Я][\w'’-]*[^\W_]"
_NAME = rf"{_CAPITALISED}(?: (?:[A-Z]\. |(?:van|von|de|of) )?{_CAPITALISED})*"
_VALUE = (
    r"([^\s,;:(](?:[^,;(\n]{0,38}?[^\s,;(])??)"
    r"(?=[.,;]?\s*$|[.,;]\s| \(| (?:if|and|but|for|on|in|which|when)\b)"
)
_DEFAULT = re.compile(
    r"\bdefaults?(?: (?!if |when |that |which )[\w-]+){0,4}?(?: is| to|:)\s+"
    rf"(?:typically |normally )?{_VALUE}"
    r"|\b(\d\S*|on|off|true|false) by default|\bdefault(?: \w+)? of (\d[\w.]*\w|\d)"
    r"|(\S+) \(the default\)|^(\S+(?: \w+)?)(?<!this)(?<!that)(?<!\bit) is the default\b",
    re.IGNORECASE,
)
_ACRONYM = re.compile(r"\b([a-zA-Z]{2,7}) (?:stands? for|short for|mean)|\b([A-Z]{2,7})\b")
_PATTERNS = {
    Kind.NUMBER: re.compile(_NUMBER, re.IGNORECASE),
    Kind.DATE: re.compile(_DATE, re.IGNORECASE),
    Kind.PERSON: re.compile(rf"\b(?!(?<![^\n])\w+ [a-z])({_NAME})"),
    Kind.PLACE: re.compile(rf"\b(?:[iI]n|at|near|from|of) (?:the )?({_NAME}(?: ?, {_NAME})?)"),
}
_WHERE = re.compile(
    r"\b(?:in|inside|at|on|near|next to|behind|beside|between|opposite|under|above|below) "
    rf"(?!{_DATE}|(?:the )?(?:{_MONTH}|week(?:day|end)|morning|afternoon|evening))"
    r"|\b(?:up|down)stairs\b|\b(?:located|situated|lies|address)\b|\S[/\\]\w",
    re.IGNORECASE,
)


def tells_where(question: AnalysedQuestion, text: str) -> bool:
    """Whether it names a place, or has words of one: "on the roof", but not "on Mondays"."""
    return bool(_WHERE.search(text)) or any(answer_phrases(question, text))


@lru_cache(maxsize=16)
def _spelled_out(question: str) -> re.Pattern[str] | None:
    """Words that start with an acronym's letters. Two of those may be of one word."""
    acronym = _ACRONYM.search(question)
    letters = acronym and (acronym[1] or acronym[2])
    gap = r"(?:[^\W\d]{2,20}[ -](?:[a-z]{1,4} )?|[^\W\d]{3,8})"
    return re.compile(rf"\b({gap.join(letters)}\w+)", re.IGNORECASE) if letters else None


def answer_phrases(question: AnalysedQuestion, text: str) -> Iterator[tuple[int, int]]:
    """Where each starts and ends. One that only repeats the question is none."""
    pattern = _DEFAULT if question.wants_default else _PATTERNS.get(question.kind)
    if question.kind is Kind.ABBREVIATION and not question.wants_default:
        pattern = _spelled_out(question.text)
    elif question.kind is Kind.NUMBER and _ASKS_PRICE.search(question.text):
        pattern = _PRICE
    if pattern is None or (question.kind is Kind.PERSON and question.language == "german"):
        return  # German capitalises every noun.
    analyzer = analyzer_for(question.language)
    for found in pattern.finditer(text):
        span = found.span(found.lastindex or 0)
        own = words_of(text[slice(*span)], analyzer)
        new = [word for word in own if word.terms[0] not in question.terms]
        if question.wants_default or 2 * sum(not word.is_stop for word in new) > len(own) - 1:
            yield span
