"""How questions open in each language, and what those words say of the answer."""

import re
from functools import cache

from striver.mining.answers.kinds import QuestionKind as Kind
from striver.text.words import fold_accents

_KINDS = (Kind.NUMBER, Kind.DATE, Kind.PERSON, Kind.PLACE, Kind.REASON, Kind.MANNER, Kind.ENTITY)
# For each of those kinds in turn, its words. An earlier kind is tried first.
_WORDS = {
    "english": "how many|how much; when; who|whom|whose; where; why; how; what|whats|which",
    "german": "wie ?viel\\w*|wie (?:lange?|hoch|gross|alt|oft|weit); wann|in welchem jahr; "
    "wer|wen|wem|wessen; wo|woher|wohin; warum|wieso|weshalb; wie; "
    "was|welche\\w?|wo(?:r\\w+|mit|fur|zu|von|durch)",
    "french": "combien; quand|en quelle annee; qui; ou; pourquoi; comment; que|qu|quoi|quel\\w*",
    "spanish": "cuant[oa]s?; cuando|en que ano; quien|quienes; donde; por que; como; "
    "que|cual|cuales",
    "portuguese": "quant[oa]s?; quando|em que ano; quem; onde; por ?que; como; o que|qual|quais",
    "italian": "quant[oaie]; quando|in che anno; chi; dove; perche; come; che|cosa|cos|qual[ei]?",
    "dutch": "hoeveel|hoe lang; wanneer; wie; waar; waarom; hoe; wat|welke?",
    "swedish": "hur (?:manga|mycket); nar; vem; var; varfor; hur; vad|vilk\\w+",
    "danish": "hvor (?:mange|meget); hvornar; hvem; hvor; hvorfor; hvordan; hvad|hvilk\\w+",
    "norwegian": "hvor (?:mange|mye); nar; hvem; hvor; hvorfor; hvordan; hva|hvilk\\w+",
    "finnish": "montako|paljonko|kuinka (?:monta|paljon); milloin; kuka; missa; miksi; "
    "miten|kuinka; mika|mita",
    "polish": "ile|ilu; kiedy; kto; gdzie; dlaczego; jak; co|czym|jak(?:i|a|ie)|ktor\\w+",
    "russian": "сколько; когда|в каком году; кто; где|куда; почему|зачем; как; "
    "что|как(?:ой|ая|ое|ие)",
}
# English needs more than a first word: "where clause syntax" and "do loop" ask nothing.
_ENGLISH_OPENING = re.compile(
    r"(?:how|why|who[ms]?e?|(?:(?:in|on|at|to|for|by|from|with) )?(?:whats?|which)"
    r"|(?:when|where) (?:s|is|are|was|were|do|does|did|can|should|will|to|has|have)"
    r"|(?:can|could|should|must|may|will|do|did) (?:i|we|you|it|a|an|the|my)"
    r"|(?:is|are) (?:there|it|a|an|the|my)|does)\b"
)
_QUESTION_MARK = re.compile(r"[?？؟\u037e]\s*$|^\s*¿")
_GAP = re.compile(r"\W+")
_FEWEST_WORDS = 3
LONGEST_QUESTION = 400


def is_question(text: str, language: str) -> bool:
    """Whether it has a question mark, or is a few words that open as a question does."""
    plain = _plain(text[:LONGEST_QUESTION])
    if len(text) > LONGEST_QUESTION or not plain:
        return False
    if _QUESTION_MARK.search(text):
        return " " in plain or not plain.isascii()
    if plain.count(" ") + 1 < _FEWEST_WORDS:
        return False
    if language == "english":
        return _ENGLISH_OPENING.match(plain) is not None
    return language in _WORDS and _asking(language).match(plain) is not None


def asking_words(text: str, language: str) -> tuple[Kind | None, list[str]]:
    """The first words that ask, folded, with the kind that they want."""
    found = _asking(language).search(_plain(text)) if language in _WORDS else None
    return (
        (_KINDS[found.lastindex - 1], found[0].split()) if found and found.lastindex else (None, [])
    )


def _plain(text: str) -> str:
    return _GAP.sub(" ", fold_accents(text)).strip()


@cache
def _asking(language: str) -> re.Pattern[str]:
    groups = "|".join(f"({words.strip()})" for words in _WORDS[language].split(";"))
    return re.compile(rf"\b(?:{groups})\b")
