"""Documents as results: each with a snippet from its best passage, and links to its places."""

import numpy as np

from striver.core.arrays import Array
from striver.core.documents import Place, Preview
from striver.core.escaping import escaper
from striver.indexing.passage_arrays import Locator
from striver.indexing.passage_table import PassageTable
from striver.indexing.snippets import Focus, excerpts
from striver.retrieval.matches import Matches
from striver.retrieval.passages import ranked_passages
from striver.retrieval.related_places import by_meaning
from striver.retrieval.semantic import is_embedded

FURTHER_PLACES = 3
NEAR_BYTES = 600
"""A place this close below an anchor is on the screen that the anchor opens."""

_FURTHER_SHARE = 0.5  # Of the best passage's score.
_NOWHERE, _TOP = Locator(), (Place(),)
"""Of a document that is not cut into passages."""
_in_fragment, _in_directive = escaper("!$&'()*+,;=:@/?"), escaper("", dash="%2D")
_QUOTED_WORDS, _CONTEXT_WORDS, _READ_BYTES = 8, 4, 400


def placed_previews(matches: Matches, docs: Array) -> list[Preview]:
    reader, table = matches.reader, matches.reader.passages
    firsts, ends = table.firsts.take(docs).tolist(), table.firsts.take(docs + 1).tolist()
    chosen = _best_passages(matches, firsts, ends)
    if is_embedded(matches):
        chosen = [
            by_meaning(matches, doc, *it) for doc, it in zip(docs.tolist(), chosen, strict=True)
        ]
    focuses = [focus for _, focus in chosen]
    cut = excerpts(reader, matches.lookup, matches.importance, docs, focuses)
    cards = reader.values("card", docs)
    made = []
    for id_, (url, categories, date), fields, (title, snippet, offset), (
        locators,
        focus,
    ), first in zip(
        reader.strings("id", docs),
        cards,
        reader.shown_fields(docs),
        cut,
        chosen,
        firsts,
        strict=True,
    ):
        places = _places(table, first, locators, title.text, offset or focus.start)
        made.append(Preview(id_, url, title, snippet, tuple(categories), date, places, (), fields))
    return made


def _best_passages(
    matches: Matches, firsts: list[int], ends: list[int]
) -> list[tuple[dict[int, Locator], Focus]]:
    """For each document whose passages have these numbers; and what its snippet is to show."""
    reader, offsets, good = matches.reader, matches.reader.passages.offsets, []
    for first, end in zip(firsts, ends, strict=True):
        ranked = ranked_passages(matches, first, end)
        passage, score, is_named = ranked[0] if ranked else (first, 0.0, False)
        further = ranked[1 : 1 + 2 * FURTHER_PLACES]
        others = [other for other, merit, _ in further if merit >= _FURTHER_SHARE * score]
        stop = offsets.item(passage + 1) if passage + 1 < end else 0
        good.append(([passage, *others], stop, is_named))
    read = iter(reader.values("locator", np.array([it for own, _, _ in good for it in own])))
    chosen = []
    for passages, stop, is_named in good:
        locators = {each: Locator(*it) if (it := next(read)) else _NOWHERE for each in passages}
        heading = locators[passages[0]].heading
        chosen.append((locators, Focus(offsets.item(passages[0]), stop, is_named, heading)))
    return chosen


def _places(
    table: PassageTable, first: int, locators: dict[int, Locator], title: str, offset: int
) -> tuple[Place, ...]:
    """The best passage's place, at `offset` if given; then others that can be told from it."""
    if locators.get(first) is _NOWHERE and offset - table.anchored_at.item(first) <= NEAR_BYTES:
        return _TOP
    places: dict[object, Place] = {}
    for passage, locator in locators.items():
        name = breadcrumb, page = breadcrumb_of(locator, title), locator.page
        if not places or ((breadcrumb or page) and name not in places):
            fragment = fragment_of(table, passage, locator, None if places else offset)
            places[name] = Place(fragment, breadcrumb, page, passage - first)
        if len(places) > FURTHER_PLACES:
            break
    return tuple(places.values())


def breadcrumb_of(locator: Locator, title: str) -> tuple[str, ...]:
    """The headings down to the passage's own, less the one that repeats the page's title."""
    headings = tuple(filter(None, (*locator.breadcrumb, locator.heading)))
    return headings[1:] if headings and headings[0] in title else headings


def anchor_fragment(locator: Locator) -> str:
    """A page of a PDF, else the anchor."""
    if locator.page:
        return f"page={locator.page}"
    return locator.anchor and _in_fragment(locator.anchor)


def fragment_of(
    table: PassageTable, passage: int, locator: Locator, offset: int | None = None
) -> str:
    """The page or the anchor and, if that is far above, the words to scroll to."""
    anchor, offset = anchor_fragment(locator), offset or table.offsets.item(passage)
    if locator.page or offset - table.anchored_at.item(passage) <= NEAR_BYTES:
        return anchor
    return f"{anchor}:~:text={_quotation(table.text_at(passage, offset, _READ_BYTES))}"


def _quotation(text: str) -> str:
    """A text fragment's directive. A quotation must not cross the end of a block, so a short
    line is told from its like by the start of the next."""
    line, following, *_ = map(str.split, f"{text}\n".split("\n", 2))
    parts = [" ".join(line[:_QUOTED_WORDS])]
    if len(line) < _QUOTED_WORDS and following:
        parts.append(" ".join(following[:_CONTEXT_WORDS]))
    return ",-".join(map(_in_directive, parts))
