"""Words that say nothing of a topic."""

import re
from functools import cache
from itertools import filterfalse
from string import printable

from striver.mining.excerpts import Excerpts, analyzer_for, query_terms
from striver.mining.matrices import Flags

_PAGE_WORDS = """
    amp com encyclopedia free home homepage info information nbsp net official online org page quot
    site website welcome wiki wikipedia www
"""
_ENGLISH_FILLERS = """
    across almost along already also although always among another around became become cannot could
    either etc even ever every first found four get give however include last less let like look
    made make many may might much must never non often one per rather said see self several show
    since still take therefore three thus two upon use via well whether whose within without would
    yet
"""
# They name a part of any manual or any program, and no subject by themselves.
_ENGLISH_VAGUE = """
    application argument attribute base change class command component concept data description
    detail element example feature function guide input interface introduction item method module
    name note number object option output overview parameter program property reference result
    section setting software summary support system tool type usage utility value version
"""
# They praise or grade anything.
_ENGLISH_GRADES = """
    additional advanced basic common easy efficient extra fast flexible general high level
    lightweight low miscellaneous modern powerful simple small special unique
"""
_PARTICIPLE = re.compile(r"[a-z]{2,}[^e\W]ed")

# A pair of characters that has a Japanese ending or a Chinese particle in it.
_FRAGMENT = re.compile(r".?[\u3041-\u309f的了是和与也及或]")


def stop_word_mask(excerpts: Excerpts) -> Flags:
    """For each term, whether it is a stop word, a filler, one character or a fragment."""
    wide = filterfalse(str.isascii, excerpts.terms)
    return excerpts.among(_listed(excerpts.language).union(filter(_is_fragment, wide)))


def is_stop_term(term: str, language: str) -> bool:
    """The same for one term."""
    return term in _listed(language) or (not term.isascii() and _is_fragment(term))


def is_name(text: str) -> bool:
    """Whether the text can name a topic, which a number cannot."""
    return any(map(str.isalpha, text))


def is_vague(text: str, terms: frozenset[str], language: str) -> bool:
    """Whether a phrase with these terms names no subject, like "basic usage" or "removed"."""
    if language != "english":
        return False
    return terms <= _vague_terms() or bool(_PARTICIPLE.fullmatch(text.casefold()))


@cache
def _vague_terms() -> frozenset[str]:
    return frozenset(query_terms(_ENGLISH_VAGUE + _ENGLISH_GRADES, "english"))


def _is_fragment(term: str) -> bool:
    return len(term) < 2 or bool(_FRAGMENT.match(term))


@cache
def _listed(language: str) -> frozenset[str]:
    fillers = _ENGLISH_FILLERS if language == "english" else ""
    listed = query_terms(_PAGE_WORDS + fillers, language)
    return analyzer_for(language).stop_words.union(listed, printable)
