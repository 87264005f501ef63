"""How a heading bears on a question. In a manual that says more than the sentences under it."""

import re
from typing import NamedTuple

from striver.mining.answers.analysis import AnalysedQuestion
from striver.mining.answers.text_terms import overlap, reverses, shared_pairs, text_terms

_ASIDE = re.compile(r"\([^()]*\)")
_OWN_NAME = re.compile(r"(?:(?:class|exception) )?((?:\w+\.)*(\w+))(?: Directive)?")
_OF_CODE = re.compile(r"\w[._(]\w|\(\)|[a-z][A-Z]|^[A-Z ]{4,}$")


class HeadingMatch(NamedTuple):
    precision: float = 0
    """The share of its words that the question has."""
    likeness: float = 0
    """It is 1 only for the same terms."""
    pairs: float = 0
    names_subject: float = 0
    """1 if it is the very name that is asked about; a half if their capitals differ."""
    is_question: bool = False
    is_code: bool = False
    is_reversed: bool = False


def match_heading(question: AnalysedQuestion, heading: str) -> HeadingMatch:
    plain = _ASIDE.sub("", heading).strip()
    text = text_terms(plain, question.language)
    if reverses(question, text):
        return HeadingMatch(is_reversed=True)
    precision, recall = overlap(question, text)
    name = _OWN_NAME.fullmatch(plain)
    names = (name[1], name[2]) if name else (plain,)
    if name:  # `os.remove_dir` is "remove dir".
        words = text_terms(name[2].replace("_", " "), question.language)
        precision = max(precision, overlap(question, words)[0])
    subject = question.subject
    named = max((it == subject) + (it.lower() == subject.lower()) for it in names) / 2
    return HeadingMatch(
        precision,
        (precision * recall) ** 2,
        shared_pairs(question.sequence, text.sequence),
        named if subject else 0,
        plain.endswith(("?", "？", "؟")),
        bool(_OF_CODE.search(heading)),
    )
