"""A question as what its answer must have: its terms, and a kind."""

import re
from dataclasses import dataclass
from functools import cache

from striver.mining.answers.kinds import QuestionKind, shipped_classifier
from striver.mining.answers.question_words import asking_words
from striver.mining.excerpts import analyzer_for
from striver.text import words
from striver.text.analysis import Analyzer, Word

# Words of the asking, which an answer need not repeat.
_LIGHT = """
    also call could exactly get happen kind know make many may mean might much must name need one
    please possible shall sort stand tell type use value want way whose would
"""
_LIGHT_WEIGHT = 0.25
# Forms that the stemmer does not join.
_RELATED = """
    begin began begun; born birth; build built; buy bought; choose chose chosen; die death dead;
    fall fell; fight fought; find found; give gave given; go went; grow grew grown; hold held;
    lead led; leave left; lose lost loss; make made; marry wife husband; meet met; pay paid;
    run ran; say said; see saw seen; sell sold; send sent; sing sang sung; speak spoke spoken;
    spend spent; take took taken; teach taught; think thought; win won; write wrote written;
    child children; man men; woman women; delete remove drop; start begin; found establish;
    maximum largest limit; minimum smallest; change alter modify
"""
_MEASURE = re.compile(r"\bhow (?:long|far|old|often|big|large|tall|high|fast|deep|wide)\b", re.I)
_COUNTING = re.compile(r"\bhow (?:many|much)\b", re.I)
_HOW_TO = re.compile(r"\W*how (?:to|(?:do|can|should|would|does) (?:i|you|we|one))\b", re.I)
_WHAT_IT_DOES = re.compile(r"\W*what (?:does|do) .* (?:do|return)\W*$", re.I)
_CONDITION = re.compile(r"\W*when (?:(?:should|can|must|to)\b|(?:is|are) .*ed\W*$)", re.I)
_SUBJECTS = [
    re.compile(rf"\W*(?:{each})\s*\?*", re.I)
    for each in (
        r"what(?: is|['’]?s) the default (?:value |setting )?(?:of |for )(?:an? |the )?(\S+?)",
        r"what(?: is| are|['’]?s) (?:an? |the )?((?:(?!default\b)\S+ ){0,2}\S+?)",
        r"what (?:does|do) (?:an? |the )?(.+?)(?: command| directive| function| method| option)?"
        r" (?:do|return|mean|stand for)",
    )
]
_CONCEPT = re.compile(
    r"\W*(?i:what(?: is|['’]?s| are))(?: an?(?: [^\W_]+){1,3}|(?! the )(?: [a-z-]+){1,3})\W*"
)
_YES_OR_NO = re.compile(r"\W*(?:is|are|do|does|can|should|must|will) (?!you\b)", re.I)
_LITERAL = re.compile(r"(?<![\w.])\d+(?:\.\d+)*\b|\b\w+_\w+")
_DEFAULT = re.compile(r"\bdefault\b", re.I)


@dataclass(frozen=True, slots=True)
class AnalysedQuestion:
    text: str
    language: str
    kind: QuestionKind
    terms: dict[str, float]
    """Its content words' terms, in order, each with how much it counts apart from its rarity."""
    related: dict[str, frozenset[str]]
    """By term: others that stand for it."""
    sequence: list[str]
    """Every word's term, stop words included."""
    focus: str
    """The term just after the words that ask, such as what is counted."""
    subject: str
    """The X of "What is X?" and "What does X do?", or of its default."""
    is_concept: bool
    """Whether that is a common noun, as in "What is a view?"."""
    wants_default: bool
    literals: list[re.Pattern[str]]
    """Each finds one of its numbers, or names with marks, as a whole."""


def analyse(text: str, language: str = "english") -> AnalysedQuestion:
    analyzer, is_english = analyzer_for(language), language == "english"
    kind, asking = asking_words(text, language)
    found = analyzer.query_words(_MEASURE.sub("how", text))
    content = [word for word in found if not word.is_stop and word.folded not in asking]
    light, related = _english_tables() if is_english else (frozenset(), {})
    terms = {it.terms[0]: _LIGHT_WEIGHT if it.terms[0] in light else 1.0 for it in content}
    last = next((at for at, word in enumerate(found) if [word.folded] == asking[-1:]), len(found))
    # In "How do I copy", the verb comes later.
    following = content[:1] if _HOW_TO.match(text) else found[last + 1 : last + 2]
    return AnalysedQuestion(
        text,
        language,
        _english_kind(text) if is_english else kind or QuestionKind.ENTITY,
        terms,
        {term: related[term] for term in terms if term in related},
        [word.terms[0] for word in found],
        next((word.terms[0] for word in following if word in content), ""),
        _subject(text) if is_english else "",
        bool(_CONCEPT.fullmatch(text)),
        bool(_DEFAULT.search(text)),
        [
            re.compile(rf"(?<!\w)(?<!\d\.){re.escape(each)}(?!\w|\.\d)", re.IGNORECASE)
            for each in _LITERAL.findall(text)
        ],
    )


def search_text(text: str, language: str) -> str:
    """What to search for. A question about one named thing is best served by its bare name."""
    if language != "english":
        return text
    return _subject(text) or _COUNTING.sub("how", text)


def words_of(text: str, analyzer: Analyzer) -> list[Word]:
    return list(map(analyzer.word, words.split(words.clean(text))[1]))


def _subject(text: str) -> str:
    return next((found[1] for each in _SUBJECTS if (found := each.fullmatch(text))), "")


def _english_kind(text: str) -> QuestionKind:
    """The classifier learned from quiz questions, among which a manual's commonest are rare."""
    if _HOW_TO.match(text):
        return QuestionKind.MANNER
    if _CONDITION.match(text) or _YES_OR_NO.match(text):
        return QuestionKind.DESCRIPTION
    return QuestionKind.DEFINITION if _WHAT_IT_DOES.match(text) else shipped_classifier()(text)


@cache
def _english_tables() -> tuple[frozenset[str], dict[str, frozenset[str]]]:
    terms, related = analyzer_for("english").terms, dict[str, frozenset[str]]()
    for group in (frozenset(terms(each)) for each in _RELATED.split(";")):
        related |= {term: related.get(term, frozenset()) | group - {term} for term in group}
    return frozenset(terms(_LIGHT)), related
