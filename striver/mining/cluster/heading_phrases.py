"""The phrases of a title or a heading that could name a topic."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from striver.mining.cluster.labels import LONGEST_LABEL, most_words
from striver.mining.excerpts import JOINERS, analyzer_for, query_terms
from striver.mining.stop_words import is_stop_term
from striver.text import words

_LONGEST_HEADING = 160
_CACHED_HEADINGS = 10_000
_PLURAL_LETTERS = 2
_APOSTROPHES = ("'", "’")
_WITHIN_WORD = ("-", "/", "*", "+", "&")
_NAME_WITH_PLACEHOLDER = re.compile(r"(?:\b\w*_<[\w-]+>|<[\w-]+>_)(?:\w|<[\w-]+>)*")


class HeadingPhrase(NamedTuple):
    key: str
    """What its spellings share, in the singular and the plural."""
    text: str
    terms: frozenset[str]
    """Without stop words."""
    is_whole: bool
    """False if it only qualifies what follows, as in "low-level files" and "in version 3"."""
    lead: str = ""
    """What stands before it, if that is all stop words."""
    is_numbered: bool = False
    """Whether it is all of the heading but a number, as in a series of releases."""
    qualifier: str = ""
    """The key of the word that qualifies it, as "virtual" does "table"."""
    sequel: str = ""
    """The next part of the name that it only begins, as `_activity` is for `pg_stat`."""


@lru_cache(_CACHED_HEADINGS)
def terms_in(heading: str, language: str) -> frozenset[str]:
    """With those of the parts of names."""
    text = heading[:_LONGEST_HEADING]
    parts = text.replace("_", " ") if "_" in text else ""
    return frozenset(query_terms(f"{text} {parts}", language))


@lru_cache(_CACHED_HEADINGS)
def phrases_in(heading: str, language: str) -> Mapping[str, HeadingPhrase]:
    """By key. Each starts and ends with a word that is no stop word, and holds no number."""
    heading = words.clean(heading[:_LONGEST_HEADING])
    # `CMAKE_<LANG>_FLAGS` is one name, and `LANG` no word of the heading.
    templates = _NAME_WITH_PLACEHOLDER.findall(heading) if "<" in heading else []
    pieces, written = words.split(
        _NAME_WITH_PLACEHOLDER.sub("|", heading) if templates else heading
    )
    stems = list(analyzer_for(language).stems(written))
    keys = list(map(_singular, written, stems))
    is_number = [word[0].isdigit() for word in written]
    is_empty = [is_number[at] or is_stop_term(stem, language) for at, stem in enumerate(stems)]
    gaps = pieces[::2]
    found = [family for word in written + templates for family in _families(word, language)]
    for first, word in enumerate(written):
        if is_empty[first] or (first and gaps[first] in _WITHIN_WORD):
            continue
        opens = all(is_empty[:first]) and not any(is_number[:first])
        lead = "".join(pieces[1 : 2 * first + 1]) if opens else ""
        before = first - 2 if first > 1 and gaps[first - 1] in _APOSTROPHES else first - 1
        is_qualified = first and gaps[first] in JOINERS and not is_empty[before]
        for last in range(first, min(first + most_words(word), len(written))):
            gap, after = gaps[last + 1], last + 1
            goes_on = after < len(written) and (gap in JOINERS or not gap)
            text = "".join(pieces[2 * first + 1 : 2 * last + 1]) + written[last]
            is_family = last > first and gaps[last] == gap == "-"  # As `git-diff` is.
            is_cut = is_empty[last] or (goes_on and gap in _WITHIN_WORD and not is_family)
            if not (is_cut or (first == last and "_" in word) or len(text) > LONGEST_LABEL):
                span = range(first, after)
                is_numbered = opens and any(is_number) and all(is_empty[after:])
                if goes_on and is_number[after] and any(is_empty[first:last]):
                    break  # "Changes from version" is no name without its number.
                ends = not goes_on or is_empty[after] or gap == "." or is_family
                found.append(
                    HeadingPhrase(
                        " ".join(keys[first:after]),
                        text,
                        frozenset(stems[at] for at in span if not is_empty[at]),
                        ends and (is_numbered or not (goes_on and is_number[after])),
                        lead,
                        is_numbered,
                        keys[before] if is_qualified else "",
                        gap + written[after] if is_family and goes_on else "",
                    )
                )
            if not goes_on or is_number[after]:
                break
    return {phrase.key: phrase for phrase in reversed(found)}


def _singular(word: str, stem: str) -> str:
    """A whole stem would join "operators" and "operating"."""
    folded = words.fold_accents(word)
    return stem if len(folded) - len(stem) <= _PLURAL_LETTERS else folded.removesuffix("s")


def _families(word: str, language: str) -> Iterator[HeadingPhrase]:
    """A name such as `pg_stat_activity` is also one of the family `pg_stat`."""
    parts = word.split("_")
    for size in range(2, len(parts) + 1):
        text, sequel = "_".join(parts[:size]), "_" + parts[size] if size < len(parts) else ""
        if not parts[size - 1] or len(text) > LONGEST_LABEL:
            continue
        own = [part for part in parts[:size] if part and "<" not in part]
        terms = frozenset(analyzer_for(language).stems(own))
        # `BUILD_WITH_INSTALL` and `CMAKE_<LANG>` break off in the middle of what they say.
        inner = analyzer_for(language).stems(part for part in own[1:] if len(part) > 1)
        is_cut = "<" in parts[size - 1] or any(is_stop_term(term, language) for term in inner)
        if terms and not (sequel and is_cut):
            yield HeadingPhrase(words.fold_accents(text), text, terms, True, sequel=sequel)
