"""Names a topic after what its documents share."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from striver.mining.streams.keywords import is_topical
from striver.text import words
from striver.text.analysis import Analyzer

LEAD_CHARACTERS = 400
_MOST_WORDS = 4


def topic_name(titles: Sequence[str], leads: Sequence[str], analyzer: Analyzer) -> str:
    """By the titles' words, else by two words that the texts start with, else the first title."""
    if len(titles) == 1:
        return titles[0]
    name = _title_words(titles, analyzer) or _word_pair(leads, analyzer)
    return name[0].upper() + name[1:] if name.islower() else name or titles[0]


def _title_words(titles: Sequence[str], analyzer: Analyzer) -> str:
    """Those that many have, in the order of the title with most."""
    spellings = [{term: word for term, word in _words(it, analyzer) if term} for it in titles]
    uses = Counter(term for each in spellings for term in each)
    shared = {it for it, count in uses.most_common(_MOST_WORDS) if count > max(1, len(titles) / 4)}
    best = max(spellings, key=lambda each: len(shared & each.keys()))
    return " ".join(best[term] for term in best if term in shared)


def _word_pair(leads: Sequence[str], analyzer: Analyzer) -> str:
    """The one that most of them have, if at least a third do."""
    uses: Counter[tuple[str, str]] = Counter()
    spellings: dict[tuple[str, str], str] = {}
    for lead in leads:
        pairs = {
            (first, second): f"{one} {other}"
            for (first, one), (second, other) in pairwise(_words(lead[:LEAD_CHARACTERS], analyzer))
            if first and second and first != second and f"{one} {other}" in lead
        }
        uses.update(pairs.keys())
        spellings = pairs | spellings
    common = [pair for pair, count in uses.most_common(1) if count >= max(2, len(leads) / 3)]
    return spellings[common[0]] if common else ""


def _words(text: str, analyzer: Analyzer) -> list[tuple[str, str]]:
    """Each word's term, which is empty if it tells of no topic, and its spelling."""
    written = words.split(words.clean(text))[1]
    terms = (analyzer.word(word.lower()).terms[0] for word in written)
    return [(it * is_topical(it, analyzer), word) for it, word in zip(terms, written, strict=True)]
