"""A document as HTML that is safe to show, with the query's words, a place and an outline."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from html import escape, unescape
from itertools import accumulate
from typing import NamedTuple

import nh3
from markupsafe import Markup

from striver.core.documents import Document, Passage
from striver.text.highlighting import Highlighter
from striver.web.display import marked

ID_PREFIX = "d-"
"""Keeps the document's anchors apart from the page's own."""
PLACE_ID = "place"

_TAGS = {
    "a", "abbr", "b", "bdi", "blockquote", "br", "caption", "cite", "code", "dd", "del", "dfn",
    "div", "dl", "dt", "em", "figcaption", "figure", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "i",
    "ins", "kbd", "li", "ol", "p", "pre", "q", "s", "samp", "section", "small", "strong", "sub",
    "sup", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "tt", "u", "ul", "var",
    # Without these, their words would run into their neighbours'. What is folded shows unfolded.
    "address", "article", "center", "details", "header", "footer", "legend", "summary", "aside",
}  # fmt: skip
_AS_DIV = re.compile(r"(</?)(?:article|aside|center|details|footer|header|legend|summary)\b")
_SPANS = {"colspan", "rowspan"}
_ATTRIBUTES = {
    "*": {"id", "dir"},
    "a": {"href", "name"},
    "ol": {"start"},
    "td": _SPANS,
    "th": _SPANS,
}
_SCROLLED = {"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}}  # By the keyboard too.
# Sanitised HTML has < only at the start of a tag, or between the double quotes of a value.
_TAG = re.compile(r'(<[^">]*(?:"[^"]*"[^">]*)*>)')
_HEADING_TAG = re.compile(r"<(/?)h([1-6])")
_BLOCK_END = re.compile(r"</(h[1-6]|p|pre)>")
_PICTURE = '<img class="picture" src="{}" alt="The picture that was found here">'
_PARAGRAPH_END = re.compile(r"\n\s*\n|(?<=[^\n]{120})\n")  # So long a line was not wrapped by hand.
_PRINTED_LINE_END = re.compile(r"(?<=[^\n]{49}[^\n.:!?])\n(?![\s•*\d-])")
_OPENING = 200
_MARKED_CHARACTERS = 250_000  # On each side of the place.
_FEWEST_HEADINGS, _SHORTEST_OUTLINED = 3, 2000


class OutlineEntry(NamedTuple):
    anchor: str
    text: str
    is_nested: bool


class DocumentBody(NamedTuple):
    html: Markup
    outline: list[OutlineEntry]


class _Heading(NamedTuple):
    """`start` and `end` count pieces."""

    level: int
    text: str
    start: int
    end: int


def render_body(
    document: Document,
    highlighter: Highlighter,
    link: Callable[[str], str | None],
    passage: int = 0,
    words: str = "",
    picture_url: str = "",
) -> DocumentBody:
    """The place is at the `words` in that passage, or its start. `link` gives each address.

    A picture is shown below the heading or the paragraph of the place.
    """
    source = _sanitised(document.markup, link) if document.markup else "".join(_plain(document))
    pieces = _TAG.split(source)  # Text, a tag, text and so on. Marks go only into the texts.
    texts = list(map(unescape, pieces[::2]))
    headings = list(_headings(pieces))
    _finish_tags(pieces)
    place = _find_place(document, texts, passage, words) if passage or words else 0
    ends = list(accumulate(map(len, texts)))
    for at, text in enumerate(texts if highlighter else ()):
        if abs(ends[at] - ends[place]) + len(text) < _MARKED_CHARACTERS and text.strip():
            pieces[2 * at] = str(marked(highlighter.marked(text)))
    if headings and _repeats_title(headings[0], document.title, texts):
        _, _, start, end = headings.pop(0)
        pieces[start : end + 1] = [""] * (end + 1 - start)
    if passage or words:
        pieces[2 * place] = f'<span id="{PLACE_ID}"></span>{pieces[2 * place]}'
    if picture_url:
        closing = (at for at in range(2 * place, len(pieces)) if _BLOCK_END.match(pieces[at]))
        pieces[next(closing, 2 * place)] += _PICTURE.format(escape(picture_url))
    outline: list[OutlineEntry] = []
    levels = sorted({heading.level for heading in headings})[:2]
    if len(headings) >= _FEWEST_HEADINGS and ends[-1] >= _SHORTEST_OUTLINED:
        for level, text, start, _ in (each for each in headings if each.level in levels):
            outline.append(OutlineEntry(f"h{len(outline) + 1}", text, level > levels[0]))
            pieces[start] += f'<span id="{outline[-1].anchor}"></span>'
    return DocumentBody(Markup("".join(pieces)), outline)


def _sanitised(markup: str, link: Callable[[str], str | None]) -> str:
    def attribute(_tag: str, name: str, value: str) -> str | None:
        if name == "href":
            return link(value.strip())
        return ID_PREFIX + value if name in ("id", "name") else value

    return nh3.clean(
        markup,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=attribute,
        set_tag_attribute_values=_SCROLLED,
        link_rel=None,
    )


def _finish_tags(pieces: list[str]) -> None:
    """A link whose picture or sign has gone cannot be followed, and boxes lose their roles."""
    for at in range(1, len(pieces), 2):
        if pieces[at] == "</a>" and pieces[at - 2][:3] == "<a " and not pieces[at - 1].strip():
            pieces[at - 2] = re.sub(r' href="[^"]*"', "", pieces[at - 2])
        elif box := _AS_DIV.match(pieces[at]):
            pieces[at] = f"{box[1]}div{pieces[at][box.end() :]}"


def _plain(document: Document) -> Iterator[str]:
    """Headings and page numbers from the passages, and paragraphs from the line breaks."""
    page = None
    for passage in document.passages or [Passage(0, len(document.text))]:
        text = document.text[passage.start : passage.end]
        if passage.page and passage.page != page:
            yield f'<div class="page-number" data-page="{int(passage.page)}"></div>'
        page = passage.page
        first, _, rest = text.strip().partition("\n")
        if passage.heading and _squeezed(first) == _squeezed(passage.heading):
            tag = "h6" if passage.is_definition else f"h{min(len(passage.breadcrumb) + 2, 6)}"
            yield f"<{tag}>{escape(first)}</{tag}>"
            text = re.sub(r"\A[-=~*^#]{3,}\s*\n", "", rest)
        for paragraph in _PARAGRAPH_END.split(text):
            paragraph = _PRINTED_LINE_END.sub(" ", paragraph) if page else paragraph
            if paragraph.strip():
                lines = escape(paragraph.strip("\n"))
                yield f'<p class="lines" dir="auto">{lines}</p>'


def _headings(pieces: list[str]) -> Iterator[_Heading]:
    start = 0
    for at in range(1, len(pieces), 2):
        if (tag := _HEADING_TAG.match(pieces[at])) and not tag[1]:
            start = at
        elif tag and (text := " ".join(unescape("".join(pieces[start + 1 : at : 2])).split())):
            yield _Heading(int(tag[2]), text, start, at)


def _repeats_title(heading: _Heading, title: str, texts: list[str]) -> bool:
    is_first = not "".join(texts[: (heading.start + 1) // 2]).strip()
    return is_first and heading.text in title and (heading.level == 1 or heading.text == title)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _find_place(document: Document, texts: list[str], passage: int, words: str) -> int:
    """Which of the texts the place starts in, by its opening words.

    The texts are the document's but for white space, underlines and a table of contents.
    """
    start = document.passages[passage].start if passage < len(document.passages) else 0
    before, after = _squeezed(document.text[:start]), _squeezed(document.text[start:])
    skipped = max(after.find(_squeezed(words)), 0)
    before, opening = before + after[:skipped], after[skipped : skipped + _OPENING]
    squeezed = list(map(_squeezed, texts))
    whole = "".join(squeezed)
    while opening not in whole:
        opening = opening[: len(opening) // 2]
    # Of its occurrences, the nearest to where it would be if nothing had been left out or added.
    candidates = (
        whole.rfind(opening, 0, len(before) + len(opening)),
        whole.find(opening, len(before)),
    )
    offset = min(
        (it for it in candidates if it >= 0), key=lambda it: abs(it - len(before)), default=0
    )
    return min(bisect_right(list(accumulate(map(len, squeezed))), offset), len(texts) - 1)
