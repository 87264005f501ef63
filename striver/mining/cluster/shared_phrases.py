"""Topics of documents that have headings: the phrases that their titles and headings share.

The pages of one manual use the same words throughout, so clusters of their texts have no name.
Here the label comes first, as in Lingo (Osiński and Weiss 2005), and its group is the documents
that carry it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from striver.mining.cluster.boilerplate import REPEATS, Boilerplate, title_parts
from striver.mining.cluster.close_matches import is_close
from striver.mining.cluster.heading_phrases import HeadingPhrase, phrases_in, terms_in
from striver.mining.cluster.topics import OTHER, Group
from striver.mining.excerpts import commonest
from striver.mining.stop_words import is_vague

_HEADING_VOTE = 0.7
_PHRASE_BONUS = 1.5
_WHOLE_SHARE = 1 / 3
_NEW_SHARE = 0.6
_LARGEST_SHARE = 0.7
_FEWEST_FOR_A_WORD = 3
_FEWEST_IN_A_FAMILY = 3


class Outline(NamedTuple):
    """What a document, or the place that was found in it, is called."""

    title: str
    headings: Sequence[str]
    keywords: frozenset[str]
    """The terms that its whole text dwells on, and that are not all over the collection."""
    is_best_match: bool = False
    """Whether its text matches the query about as well as any."""


class _Use(NamedTuple):
    row: int
    in_title: bool
    phrase: HeadingPhrase


def group_by_phrase(
    outlines: Sequence[Outline],
    asked: Collection[str],
    boilerplate: Boilerplate,
    language: str,
    limit: int,
) -> list[Group]:
    """At most `limit` groups, largest first. They may overlap, and may leave documents out.

    With `asked`, the outlines are ranked results, and only those about the query are grouped.
    """
    uninformative = boilerplate.terms.union(asked)
    offers = [
        described
        for uses in _shared(outlines, _close(outlines, set(asked), language), boilerplate, language)
        if not uses[0].phrase.terms <= uninformative
        and (described := _described(uses, outlines, asked, boilerplate))
        and _is_name([use.phrase for use in described], boilerplate, language)
    ]
    offers.sort(key=lambda uses: (-_worth(uses), -len(uses[0].phrase.key), uses[0].phrase.key))
    groups: list[Group] = []
    covered: set[int] = set()
    for wordings in _by_terms(offers):
        rows = {use.row for uses in wordings for use in uses}
        label = _label([use.phrase for use in wordings[0]])
        if len(rows - covered) >= _NEW_SHARE * len(rows) and label != OTHER:
            covered.update(rows)
            groups.append(Group(label, tuple(sorted(rows))))
        if len(groups) == limit:
            break
    return sorted(groups, key=lambda group: (-len(group.rows), group.label.casefold()))


def _close(outlines: Sequence[Outline], asked: set[str], language: str) -> list[int]:
    """The rows of the results that are about the query, going by what they name and dwell on."""
    rows = []
    for row, (title, headings, keywords, is_best_match) in enumerate(outlines):
        missing = set() if is_best_match or is_close(row, 0, len(asked)) else asked - keywords
        for heading in (title, *headings) if missing else ():
            # Looking for a stem's first letters is far quicker than stemming.
            lower = heading.lower()
            if not lower.isascii() or any(term[: len(term) // 2] in lower for term in missing):
                missing -= terms_in(heading, language)
        if is_close(row, len(asked) - len(missing), len(asked)):
            rows.append(row)
    return rows


def _by_terms(offers: list[list[_Use]]) -> Iterable[list[list[_Use]]]:
    """Wordings of one topic together, such as "file uploads" and "uploaded files"."""
    topics = defaultdict(list)
    for uses in offers:
        phrase = uses[0].phrase
        topics[phrase.terms if len(phrase.terms) > 1 else phrase.key].append(uses)
    return topics.values()


def _shared(
    outlines: Sequence[Outline], rows: list[int], boilerplate: Boilerplate, language: str
) -> Iterable[list[_Use]]:
    """For each phrase that several of these rows have: its use in each."""
    repeats = Counter(heading for outline in outlines for heading in set(outline.headings))
    named = []
    for title, headings, *_ in map(outlines.__getitem__, rows):
        subject, *rest = title_parts(title)
        own = [each for each in headings if repeats[each] < REPEATS]
        in_title = {**_phrases(rest, boilerplate, language), **phrases_in(subject, language)}
        named.append((in_title, _phrases(own, boilerplate, language) | in_title))
    users = Counter(chain.from_iterable(phrases for _, phrases in named))
    most = _LARGEST_SHARE * len(outlines)
    found: dict[str, list[_Use]] = {key: [] for key, count in users.items() if 1 < count <= most}
    for row, (in_title, phrases) in zip(rows, named, strict=True):
        for key in phrases.keys() & found.keys():
            found[key].append(_Use(row, key in in_title, phrases[key]))
    return found.values()


def _phrases(
    headings: Sequence[str], boilerplate: Boilerplate, language: str
) -> dict[str, HeadingPhrase]:
    phrases: dict[str, HeadingPhrase] = {}
    for heading in headings:
        if heading not in boilerplate.headings:
            phrases.update(phrases_in(heading, language))
    return phrases


def _described(
    uses: list[_Use], outlines: Sequence[Outline], asked: Collection[str], boilerplate: Boilerplate
) -> list[_Use]:
    """The uses in documents that the phrase describes; none if they do not make a topic."""
    terms = uses[0].phrase.terms
    if "_" not in uses[0].phrase.key:
        terms -= boilerplate.terms  # Beside the product's name, one word is still one word.
    if sum(use.phrase.is_whole for use in uses) < _WHOLE_SHARE * len(uses):
        return []

    def is_subject(use: _Use) -> bool:
        if not terms.isdisjoint(outlines[use.row].keywords):
            return True
        if len(terms) == 1:
            return use.in_title and use.phrase.is_numbered
        return use.in_title or not terms.isdisjoint(asked)

    uses = list(filter(is_subject, uses))
    if len(terms) == 1:
        # A word has several senses, so each document must have more in common with another.
        shared = _shared_keywords(uses, outlines) - terms
        uses = [it for it in uses if it.phrase.is_numbered or shared & outlines[it.row].keywords]
        is_topic = len(uses) >= _FEWEST_FOR_A_WORD or (asked and _titles(uses) > 1)
        return uses if is_topic else []
    # Two documents can share a phrase by chance.
    shared = _shared_keywords(uses, outlines)
    narrows_query = _titles(uses) > 1 and bool(shared or not terms.isdisjoint(asked))
    is_topic = len(uses) > 2 or len(shared) > 1 or (asked and narrows_query)
    return uses if is_topic and _titles(uses) else []


def _titles(uses: list[_Use]) -> int:
    return sum(use.in_title for use in uses)


def _is_name(phrases: list[HeadingPhrase], boilerplate: Boilerplate, language: str) -> bool:
    """Whether it is more than a part of a longer name, or words that fit any subject."""
    sequels = {phrase.sequel for phrase in phrases}
    if "" not in sequels and len(sequels) < _FEWEST_IN_A_FAMILY:
        return False
    qualifiers = Counter(phrase.qualifier for phrase in phrases if phrase.qualifier)
    if 2 * max(qualifiers.values(), default=0) > len(phrases):
        return False
    # A word that always needs another, as in "line properties", says nothing alone.
    if len(phrases[0].terms) == 1 and qualifiers.total() == len(phrases):
        return False
    return not is_vague(phrases[0].text, phrases[0].terms - boilerplate.terms, language)


def _shared_keywords(uses: list[_Use], outlines: Sequence[Outline]) -> set[str]:
    seen, shared = set[str](), set[str]()
    for use in uses:
        shared |= seen & outlines[use.row].keywords
        seen |= outlines[use.row].keywords
    return shared


def _worth(uses: list[_Use]) -> float:
    votes = sum(1 if use.in_title else _HEADING_VOTE for use in uses) - 0.5
    return votes * (_PHRASE_BONUS if len(uses[0].phrase.terms) > 1 else 1)


def _label(phrases: list[HeadingPhrase]) -> str:
    """The usual spelling, after any stop words that always open it, as in "What's new".

    What only begins names is shown as their pattern, `pg_stat_*`.
    """
    if not (whole := [each for each in phrases if not each.sequel]):
        return commonest([f"{each.text}{each.sequel[0]}*" for each in phrases])
    leads = {phrase.lead.casefold() for phrase in whole}
    return commonest([(each.lead if len(leads) == 1 else "") + each.text for each in whole])
