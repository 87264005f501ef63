"""Pages as parts of one: a book's chapters, or a message and its attachments."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from html import escape
from itertools import chain

from striver.core.documents import Passage
from striver.core.errors import StriverError
from striver.ingest.formats.outline import LONGEST_HEADING
from striver.ingest.formats.page import Page
from striver.ingest.limits import MAX_TEXT

_BODY = re.compile(rb"<body\b[^>]*>", re.IGNORECASE)
_FOOTER = re.compile(rb"<(/?)footer\b", re.IGNORECASE)
_MAIN = re.compile(rb"<main\b|\brole=.main\b", re.IGNORECASE)


def all_content(html: bytes) -> bytes:
    """HTML that has no site around it, marked so that its footers and asides are read too."""
    html = _FOOTER.sub(rb"<\1div", html)
    if _MAIN.search(html):
        return html
    start = body.end() if (body := _BODY.search(html)) else 0
    return html if b"\0" in html[:8] else html[:start] + b"<main>" + html[start:]


def joined(parts: Iterable[tuple[str, Page]]) -> Page:
    """Each part starts a passage, and stands under its name if it has one."""
    named: list[tuple[str, Page]] = []
    texts: list[str] = []
    passages: list[Passage] = []
    start = 0
    for name, page in parts:
        named.append((name := name[:LONGEST_HEADING], page))
        if text := "\n".join(filter(None, (name, page.text))):
            passages += _passages(name, page, start)
            texts.append(text)
            start += len(text) + 1
        if start > MAX_TEXT:  # A small file can name one large part many times.
            raise StriverError(f"over the limit of {MAX_TEXT:,} characters. Split it up.")
    pages = [page for _, page in named]
    has_markup = any(page.markup for page in pages)
    return Page(
        text="\n".join(texts),
        headings=tuple(it for name, page in named for it in (name, *page.headings) if it),
        passages=() if passages == [Passage(0, start - 1)] else tuple(passages),
        links=tuple(dict.fromkeys(it for page in pages for it in page.links if "://" in it[0])),
        markup="".join(_markup(*part) for part in named) if has_markup else "",
        notes=tuple(dict.fromkeys(chain.from_iterable(page.notes for page in pages))),
        omissions=tuple(chain.from_iterable(page.omissions for page in pages)),
        unread=tuple(chain.from_iterable(page.unread for page in pages)),
    )


def _passages(name: str, page: Page, start: int) -> Iterator[Passage]:
    """No link leads to a page of a part, so their numbers go."""
    own = list(page.passages or [Passage(0, len(page.text))]) if page.text else []
    if name:
        opening = len(name) + (own.pop(0).end + 1 if own and not own[0].heading else 0)
        yield Passage(start, start + opening, heading=name)
        start += len(name) + 1
    for each in own:
        breadcrumb = (name, *each.breadcrumb) if name else each.breadcrumb
        yield replace(
            each, start=start + each.start, end=start + each.end, page=None, breadcrumb=breadcrumb
        )


def _markup(name: str, page: Page) -> str:
    lines = escape(page.text).replace("\n", "<br>")
    return f"<h1>{escape(name)}</h1>" * bool(name) + f"<div>{page.markup or lines}</div>"
