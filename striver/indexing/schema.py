"""The searchable fields of a document, and the text that goes into each."""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple
from urllib.parse import unquote

from striver.core.documents import NUMBERED_ANCHOR, Document, Passage, TypedField
from striver.core.field_registry import FieldRegistry
from striver.core.keys import key_host, url_key
from striver.text.words import clean, fold


class Field(IntEnum):
    """In the order in which a document's words are numbered."""

    TITLE = 0
    TEXT = 1
    """Its postings and its length include the title and the metadata."""
    METADATA = 2
    """The further fields that hold words, such as the description and the keywords."""
    HEADINGS = 3
    """With the terms that passages define."""
    URL = 4
    CATEGORIES = 5
    DOMAIN = 6
    """The name in the URL's host: `python` in `docs.python.org`."""
    PAGE = 7
    """The last step of the URL's path: `json` in `/library/json.html`."""
    SUBJECT = 8
    """The title up to its first dash, bar or colon, without a section number."""
    ANCHORS = 9


FIELDS, TITLE, TEXT, METADATA = len(Field), *map(int, (Field.TITLE, Field.TEXT, Field.METADATA))
"""As plain numbers, for kernels."""


class Entry(NamedTuple):
    """A document with the writer's notes on where it came from."""

    document: Document
    source: str = ""
    stamp: str = ""


Revision = Callable[[Entry, FieldRegistry], Entry]
"""What a rebuild makes of each entry of a collection that has these fields."""

_GENERIC_LABELS = {"ac", "co", "com", "edu", "gov", "net", "org"}
_FILE_NAME = re.compile(r"[^/]\.[a-zA-Z]{2,5}$")
_SECTION_NUMBER = re.compile(
    r"[A-Z][a-z]+\s(\d+|[A-Z]{1,4})\.\s+|([A-Z]\.)?(\d+\.)+\s+|\d+(\.\d+)+\s+(?=[A-Z])"
)
_ASCII_MARKS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_MARKS = re.compile(r"[\W_]+")
_SUBTITLE = re.compile(r"\s[-–—|·»]+\s|:\s")


def address(document: Document) -> str:
    """The URL without its scheme or, for a file that has none, its path."""
    if document.url is None:
        return document.id if "." in document.id and _FILE_NAME.search(document.id) else ""
    return url_key(document.url) or ""


def field_texts(document: Document, address: str, joined: Sequence[str] | None = None) -> list[str]:
    """The clean text of each field. `joined` has its `passage_texts` so, if they are at hand."""
    title = clean(document.title)
    if document.passages:
        text, headings, anchors = joined or map("".join, passage_texts(document))
    else:
        text, anchors = clean(document.text), ""
        headings = clean("\n".join(document.headings)) if document.headings else ""
    domain = page = ""
    if address:
        domain = _domain(key_host(address)) if address.count("/") > 2 else ""
        address = clean(unquote(address))
        page = page_name(address)
    return [
        title,
        text,
        "\n".join([text for _, text in metadata_texts(document)]) if document.fields else "",
        headings,
        address,
        clean("\n".join(document.categories)) if document.categories else "",
        domain,
        page,
        subject(unnumbered(title)),
        anchors,
    ]


@lru_cache(maxsize=1024)
def _domain(host: str) -> str:
    labels = host.split(".")
    named = [label for label in labels[:-1] if label not in _GENERIC_LABELS]
    return clean((named or labels)[-1])


def page_name(address: str) -> str:
    """Its last step without an ending such as `.html`, unless that is `index`."""
    path = address.partition("?")[0][-200:].rstrip("/")
    stem, dot, ending = path.rpartition(".")
    if dot and 2 <= len(ending) <= 5 and ending.isascii() and ending.isalpha():
        path = stem
    return path.removesuffix("/index").rpartition("/")[2]


def metadata_texts(document: Document) -> list[tuple[TypedField, str]]:
    """The clean text of each value that is searched, with its field."""
    return [
        (field, clean(str(value)))
        for field in document.fields
        if field.searched and field.kind in ("text", "keyword")
        for value in field.values
    ]


def passage_texts(document: Document) -> tuple[list[str], list[str], list[str]]:
    """Each passage's part of the text, of the headings and of the anchors."""
    cuts = [*accumulate((each.start for each in document.passages[1:]), max, initial=0), None]
    return (
        [clean(document.text[start:end]) for start, end in pairwise(cuts)],
        [clean(f"{unnumbered(each.heading)}\n") for each in document.passages],
        [clean(f"{_anchor_words(each)}\n") for each in document.passages],
    )


def _anchor_words(passage: Passage) -> str:
    return "" if NUMBERED_ANCHOR.fullmatch(anchor := passage.anchor or "") else anchor


def unnumbered(heading: str) -> str:
    numbered = "." in heading and _SECTION_NUMBER.match(heading)
    return heading[numbered.end() :] if numbered else heading


def subject(title: str) -> str:
    return title[: cut.start()] if (cut := _SUBTITLE.search(title)) else title


def squeezed(name: str) -> str:
    """Its letters and digits alone, folded, which all ways of joining its words have in common."""
    if name.isascii():
        return name.encode().translate(None, _ASCII_MARKS).decode().lower()
    return fold(_MARKS.sub("", name))
