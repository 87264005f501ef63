"""Calling a reader: a module here with `read(content) -> Page`, imported when it is needed."""

from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from urllib.parse import urljoin

import orjson
from w3lib.encoding import html_body_declared_encoding, read_bom, to_unicode

from striver.core.decoding import decode
from striver.core.errors import StriverError
from striver.ingest.formats.page import DEFAULT_READING, Page, ReadOptions
from striver.ingest.formats.rows import ENCODING_ADVICE
from striver.ingest.limits import MAX_TEXT

_TEXT = ("html", "markdown", "rst", "plain", "notebook", "man", "sphinx")
_WITHOUT_OPTIONS = ("plain", "sphinx", "word", "powerpoint", "excel", "opendocument", "old_office")
_FIGURE_FINDERS = {
    "word": "in_office",
    "powerpoint": "in_office",
    "opendocument": "in_office",
    "pdf": "in_pdf",
}
_WITHOUT_FIGURES = ("epub", "mail", "man")  # Their HTML would name files that are not theirs.
_STRAY_NULS = 8

READERS_VERSION = 8
"""Count it up when the same bytes give another `Page`: files and sites are then read again."""
SPHINX_INDEX = "searchindex.js"


def read_page(
    name: str, kind: str, content: bytes, charset: str = "", options: ReadOptions = DEFAULT_READING
) -> Page:
    """The page at the path or URL `name`. `charset` is the server's or the operator's."""
    read = import_module(f"striver.ingest.formats.{kind}").read
    if kind in _WITHOUT_FIGURES:
        options = options._replace(finds_figures=False)
    source = _source(name, kind, content, charset) if kind in _TEXT else content
    nuls = source.count("\0") if isinstance(source, str) and b"\0" in content else 0
    if nuls > max(_STRAY_NULS, len(source) / 100):
        raise StriverError(f"{name}: holds binary data, not text.")
    try:
        page: Page = (
            read(source) if kind in _WITHOUT_OPTIONS else read(source, options._replace(name=name))
        )
    except StriverError as error:
        raise StriverError(f"{name}: {error}") from error
    except RecursionError as error:
        raise StriverError(f"{name}: nested too deeply to read. Flatten it.") from error
    if options.finds_figures and kind in _FIGURE_FINDERS:
        finder = import_module(f"striver.ingest.pictures.{_FIGURE_FINDERS[kind]}")
        page = finder.add_figures(page, content, read)
    if page.markup and not options.keeps_markup:
        page = replace(page, markup="")
    if page.thumbnails:
        return page
    try:
        if kind != "html":  # Elsewhere, an escape in the source can name half a character.
            orjson.dumps(page)
    except orjson.JSONEncodeError as error:  # Another name for TypeError.
        raise StriverError(f"{name}: holds an invalid Unicode character. Remove it.") from error
    if len(page.text) > MAX_TEXT:
        raise StriverError(f"{name}: over the limit of {MAX_TEXT:,} characters. Split it up.")
    with suppress(ValueError):  # A browser stays on the page if the address is none.
        if page.redirect and urljoin(name, page.redirect) != name:
            return replace(page, noindex=True)
    return page


def _source(name: str, kind: str, content: bytes, charset: str) -> str:
    """In the HTML standard's order. As in a browser, an unknown name is passed over."""
    declared = html_body_declared_encoding(content) if kind == "html" else None
    for encoding in filter(None, (read_bom(content)[0], charset, declared)):
        with suppress(LookupError, ValueError):
            text = to_unicode(content, encoding).removeprefix("\ufeff")
            return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return decode(content, name, advice=ENCODING_ADVICE)
