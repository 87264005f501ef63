"""What is done to a page's content before it is read, and what is told from the whole of it."""

import re
from html import escape

from selectolax.lexbor import LexborNode

from striver.ingest.formats.html_boxes import HEADINGS
from striver.ingest.formats.page import one_line
from striver.text.markup import LINE_BREAK, Elements

_WORD = re.compile(r"[^\W\d_]{2}")
_FILE_NAME = re.compile(r".*\.(png|jpe?g|gif|svg|webp)", re.IGNORECASE)
_SOURCE_TITLE = re.compile(r"\bsource (code|file)\b|[-–:] source\b", re.IGNORECASE)
_SOURCE_PATH = re.compile(r"/(_modules|src-html)/|[_.-](source|src)\.html?$")
_AROUND_LISTING = 300  # Characters: a listing has only its name and a link or two.
# Highlighted code is mostly these tags. The parser has escaped each `>` that ends no tag.
_SPANS = re.compile(r'</span>|<span(?: class="[^"]*")?>')
_OTHER_SPAN = re.compile(r"<span( [^>]*)>")
_CLASS = re.compile(r'(<[a-z1-6]+) class="[^"]*"')


def is_description(alt_text: str) -> bool:
    """Programs fill in a picture's file name where the author wrote nothing."""
    return bool(_WORD.search(alt_text)) and not _FILE_NAME.fullmatch(alt_text)


def spell_out_pictures(elements: Elements) -> None:
    """Put each picture's alt text, and each drawing's labels, in its place."""
    for node in elements["img"]:
        words = node.attrs.get("alt") or ""
        if is_description(words) and not _adorns_heading(node):
            node.insert_after(f" {words} ")
    for node in reversed(elements["svg"]):
        if labels := node.css("text, foreignObject"):
            node.insert_after(f" {' '.join(label.text() for label in labels)} ")
        node.decompose()


def _adorns_heading(picture: LexborNode) -> bool:
    """As a badge or a logo does."""
    box = picture.parent
    box = box.parent if box and box.tag == "a" else box
    return bool(box and box.tag in HEADINGS and box.text().strip())


def join_code_lines(content: LexborNode) -> None:
    """Doxygen writes code as a box of lines, with tooltips among them, in place of <pre>."""
    for box in reversed(content.css("div.fragment")):
        if lines := [each.text().rstrip("\n") for each in box.css("div.line")]:
            code = escape("\n".join(lines))
            box.inner_html = f"<pre>{code}</pre>"


def is_source_listing(content: LexborNode, name: str, title: str) -> bool:
    """Whether the page is one block of code and little else, and its path or title calls it so."""
    if not name or not (_SOURCE_TITLE.search(title) or _SOURCE_PATH.search(name)):
        return False
    code = max((len(one_line(node.text())) for node in content.css("pre")), default=0)
    return len(one_line(content.text())) - code < min(code, _AROUND_LISTING)


def markup_of(content: LexborNode) -> str:
    """The HTML, less the bulk that only a style sheet would use. It is not yet safe to show."""
    markup = _SPANS.sub("", (content.inner_html or "").replace(LINE_BREAK, ""))
    return "".join(_CLASS.split(_OTHER_SPAN.sub(r"<i\1></i>", markup)))
