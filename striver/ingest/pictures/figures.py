"""Where a document's pictures stand, and the words around them.

A numbered mark is put beside each picture, and the marked copy goes through the format's own
reader. So a picture in the navigation or on a hidden slide is lost as text there is.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import wraps
from itertools import accumulate
from typing import TypeVar

from striver.core.documents import Figure, Passage
from striver.ingest.formats.page import Page, one_line
from striver.ingest.limits import MAX_FIGURES

CAPTION = re.compile(
    r"(fig(ur[ae]?)?|abb(ildung)?|afbeelding|illustration|diagram|image|picture|photo|screenshot"
    r"|rys(unek)?|kuva|obrázek|рис(унок)?|[图図圖]|그림)\.? ?[A-Z]?[.-]?\d+([.-]\d+)*(?!\w)"
    r" ?([.:：–—-]|(?-i:(?![\w ,;)])| (?![a-z(])))",
    re.IGNORECASE,
)
"""How one starts: "Figure 3.1: ", and not "Figure 3.1 shows"."""
LONGEST_CAPTION = 300
NEARBY = 150
"""Characters on each side."""

_MARK = re.compile("\U0010fffc([0-9]+)\U0010fffd")  # Private use: readers drop noncharacters.
_READ_AROUND = 1000

_Source = TypeVar("_Source", str, bytes)
_Finder = Callable[[Page, _Source, Callable[[_Source], Page]], Page]


def keeping_text(finder: _Finder[_Source]) -> _Finder[_Source]:
    """If the finder of a page's figures fails, the page says so, and is good without them."""

    @wraps(finder)
    def find(page: Page, source: _Source, read: Callable[[_Source], Page]) -> Page:
        try:
            return finder(page, source, read)
        except Exception as error:
            said = f"its pictures cannot be read ({type(error).__name__}: {str(error)[:200]})."
            return replace(page, omissions=(*page.omissions, said))

    return find


def mark(number: int) -> str:
    return f" \U0010fffc{number}\U0010fffd "


def with_figures(page: Page, figures: Iterable[Figure]) -> Page:
    """The page with these, as far as the limit allows."""
    found = tuple(figures)
    cut = (f"only its first {MAX_FIGURES:,} pictures are read.",) * (len(found) > MAX_FIGURES)
    return replace(page, figures=found[:MAX_FIGURES], omissions=page.omissions + cut)


def placed(page: Page, marked: Page, figures: Sequence[Figure]) -> Page:
    """The page with those of the figures whose marks are in the text of its marked copy."""
    text, passages = marked.text, marked.passages or (Passage(0, len(marked.text)),)
    starts = [each.start for each in passages]
    own_anchors = [each.anchor or "" for each in passages]
    anchors = list(accumulate(own_anchors, lambda old, new: new or old, initial=""))[1:]
    # Marks change the white space and the cuts, so the two texts are aligned by their letters.
    ends = list(accumulate(_letters(page.text[each.start : each.end]) for each in page.passages))
    found, letters, done = [], 0, 0
    for match in _MARK.finditer(text):
        letters, done = letters + _letters(text[done : match.start()]), match.end()
        if int(match[1]) >= len(figures):
            continue
        figure, number = figures[int(match[1])], bisect_right(starts, match.start()) - 1
        passage = passages[number]
        before = text[max(passage.start, match.start() - _READ_AROUND) : match.start()]
        after = text[done : min(passage.end, done + _READ_AROUND)]
        own = bisect_right(ends, letters - bool(_MARK.sub("", before).strip()))
        headings = (one_line(_MARK.sub("", it)) for it in (*passage.breadcrumb, passage.heading))
        found.append(
            replace(
                figure,
                caption=figure.caption or _caption(before, after, figure.label),
                context=nearby(before, after),
                anchor=figure.anchor or anchors[number],
                page=passage.page,
                breadcrumb=tuple(filter(None, headings)),
                passage=min(own, max(len(ends) - 1, 0)),
            )
        )
    return with_figures(page, _without_neighbours_words(found))


def nearby(before: str, after: str) -> str:
    """The whole words that are nearest to a picture."""
    before, after = (one_line(_MARK.sub("", it)) for it in (before, after))
    before = before[-NEARBY:].partition(" ")[2] if len(before) > NEARBY else before
    after = after[:NEARBY].rpartition(" ")[0] if len(after) > NEARBY else after
    return f"{before}\n{after}".strip()


def _caption(before: str, after: str, label: str) -> str:
    """The line below or, failing that, above, if it starts as a caption does."""
    below = _MARK.split(after)[0].replace(label, "", 1).strip().partition("\n")[0]
    above = before.strip().rpartition("\n")[2]
    lines = (one_line(it) for it in (below, above) if not _MARK.search(it))
    return next((it[:LONGEST_CAPTION] for it in lines if CAPTION.match(it)), "")


def _without_neighbours_words(figures: list[Figure]) -> Iterable[Figure]:
    """A caption describes its own picture, and not the next one."""
    for number, figure in enumerate(figures):
        context = figure.context
        for near in figures[max(number - 2, 0) : number + 3]:
            for words in (near.caption, near.label):
                context = context.replace(words, "") if " " in words else context
        yield replace(figure, context=one_line(context))


def _letters(text: str) -> int:
    return sum(map(len, text.split()))
