"""PDF, by PDFium."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2

from striver.core.documents import TypedField
from striver.core.errors import StriverError
from striver.ingest.formats.dates import iso_date_or_none
from striver.ingest.formats.hyphenation import mend
from striver.ingest.formats.outline import TERM_LEVEL, Line, cut
from striver.ingest.formats.page import (
    DEFAULT_READING,
    Page,
    ReadOptions,
    one_line,
    property_fields,
    summary_fields,
    tidy,
)
from striver.ingest.formats.pdf_annotations import annotation_texts
from striver.ingest.formats.pdf_bidi import RIGHT_TO_LEFT, reading_order
from striver.ingest.formats.pdf_scans import ScanReader

_DAY = re.compile(r"[0-9]{8}")
# What programs put in the title or the subject when the author gave none.
_PLACEHOLDER = re.compile(
    r"\(?(untitled|unspecified|anonymous)\)?|microsoft \w+ - .*|.*\.(docx?|dvi|indd|odt|pdf)",
    re.IGNORECASE,
)
_LONGEST_TITLE = 150
_NUMBERING = re.compile(r"^(\w+ )?(\d+|[A-Z]|[IVX]+)(\.\d+)*[.:)]? ")
_NOT_LETTERS = re.compile(r"[\W_]+")
_HEADING_LINES = 3


class _Bookmark(NamedTuple):
    title: str
    level: int


def read(content: bytes, options: ReadOptions = DEFAULT_READING) -> Page:
    """A passage for each page, and within it for each bookmark. Bookmarks are the headings."""
    scans = ScanReader(options.language)
    try:
        with pypdfium2.PdfDocument(content) as pdf:
            pdf.init_forms()
            texts, other_readings = mend([_text(page, scans) for page in pdf])
            bookmarks = _bookmarks(pdf)
            meta = {key: one_line(value) for key, value in pdf.get_metadata_dict().items()}
    except pypdfium2.PdfiumError as error:
        raise StriverError(f"damaged or locked by a password. {error}") from error
    if not any(map(str.strip, texts)):
        raise StriverError(" ".join(["no text, as in a scan.", *scans.notes, *scans.omissions]))
    text, passages = cut(
        line
        for index, page in enumerate(texts)
        for line in _lines(tidy(page.splitlines()), bookmarks[index], index + 1)
    )
    meta = {key: "" if _PLACEHOLDER.fullmatch(value) else value for key, value in meta.items()}
    day = _DAY.search(meta["ModDate"] or meta["CreationDate"])
    fields = summary_fields([meta["Subject"]], [meta["Keywords"]])
    fields += property_fields(author=[meta["Author"]])
    if other_readings:
        fields += (TypedField("_hyphenation", "text", tuple(other_readings)),)
    return Page(
        title=meta["Title"] or text.partition("\n")[0][:_LONGEST_TITLE],
        text=text,
        headings=tuple(bookmark.title for marks in bookmarks.values() for bookmark in marks),
        passages=passages,
        date=iso_date_or_none(day[0]) if day else None,
        fields=fields,
        notes=scans.notes,
        omissions=tuple(scans.omissions),
    )


def _text(page: pypdfium2.PdfPage, scans: ScanReader) -> str:
    with closing(page):
        characters = page.get_textpage()
        text: str = characters.get_text_bounded()
        if not text.isascii() and RIGHT_TO_LEFT.search(text):
            text = reading_order(characters)
        text = scans.text(page, text.replace("\r\n", "\n"))
        return "\n".join([text, *annotation_texts(page)])


def _bookmarks(pdf: pypdfium2.PdfDocument) -> defaultdict[int | None, list[_Bookmark]]:
    """By the index of the page that they open; None for those that open none."""
    found = defaultdict(list)
    for bookmark in pdf.get_toc():
        if title := one_line(bookmark.get_title()):
            destination = bookmark.get_dest()
            level = min(bookmark.level + 1, TERM_LEVEL - 1)
            found[destination.get_index() if destination else None].append(_Bookmark(title, level))
    return found


def _lines(texts: tuple[str, ...], bookmarks: list[_Bookmark], page: int) -> Iterator[Line]:
    """A bookmark stands on the line that spells it, or else on a line of its own."""
    done = 0
    for title, level in bookmarks:
        start, end = _heading_span(texts, title, done) or (done, done)
        if start > done:
            yield Line("\n".join(texts[done:start]), page=page)
        yield Line(" ".join(texts[start:end]) or title, title, level, page=page)
        done = end
    if done < len(texts):
        yield Line("\n".join(texts[done:]), page=page)


def _heading_span(texts: tuple[str, ...], title: str, first: int) -> tuple[int, int] | None:
    """The first lines from `first` on that spell the title, whether or not either is numbered."""
    wanted = _spellings(title)
    for start in range(first, len(texts)):
        for end in range(start + 1, min(start + _HEADING_LINES, len(texts)) + 1):
            found = _spellings(" ".join(texts[start:end]))
            if found & wanted:
                return start, end
            if not any(whole.startswith(part) for whole in wanted for part in found):
                break
    return None


def _spellings(text: str) -> set[str]:
    return {_NOT_LETTERS.sub("", it).casefold() for it in (text, _NUMBERING.sub("", text))} - {""}
