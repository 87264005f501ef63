"""The searchable fields of a document, and the text that goes into each."""

import re
from collections.abc import Callable
from enum import IntEnum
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
_PAGE_ENDING = re.compile(r"(/index)?(\.[a-zA-Z]{2,5})?/*$")
_SECTION_NUMBER = re.compile(
    r"[A-Z][a-z]+\s(\d+|[A-Z]{1,4})\.\s+|([A-Z]\.)?(\d+\.)+\s+|\d+(\.\d+)+\s+(?=[A-Z])"
)
_ASCII_MARKS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_MARKS = re.compile(r"[\W_]+")
_SUBTITLE = re.compile(r"\s[-–—|·»]+\s|:\s")


def address(document: Document) -> str:
    """The URL without its scheme or, for a file that has none, its path."""
    if document.url is None:
        return document.id if _FILE_NAME.search(document.id) else ""
    return url_key(document.url) or ""


def field_texts(document: Document, address: str) -> list[str]:
    """The clean text of each field."""
    title = clean(document.title)
    if document.passages:
        text, headings, anchors = map("".join, passage_texts(document))
    else:
        text, headings, anchors = clean(document.text), clean("\n".join(document.headings)), ""
    domain = page = ""
    if address:
        labels = key_host(address).split(".") if address.count("/") > 2 else [""]
        named = [label for label in labels[:-1] if label not in _GENERIC_LABELS]
        domain = (named or labels)[-1]
        address = clean(unquote(address))
        path = address.partition("?")[0]
        page = _PAGE_ENDING.sub("", path[-200:], count=1).rpartition("/")[2]
    return [
        title,
        text,
        "\n".join([text for _, text in metadata_texts(document)]),
        headings,
        address,
        clean("\n".join(document.categories)),
        clean(domain),
        page,
        subject(unnumbered(title)),
        anchors,
    ]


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
    numbered = _SECTION_NUMBER.match(heading)
    return heading[numbered.end() :] if numbered else heading


def subject(title: str) -> str:
    return _SUBTITLE.split(title, maxsplit=1)[0]


def squeezed(name: str) -> str:
    """Its letters and digits alone, folded, which all ways of joining its words have in common."""
    if name.isascii():
        return name.encode().translate(None, _ASCII_MARKS).decode().lower()
    return fold(_MARKS.sub("", name))
