"""The arrays that say which passage each word belongs to. A document with none is one passage.

Passages have no postings of their own. A segment's positions are divided into spans, and a
search maps its words' positions to those.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import orjson

from striver.core.arrays import Array, ranges, starts_of, string_arrays
from striver.core.documents import Document, Passage
from striver.indexing.schema import Field, passage_texts, squeezed, subject, unnumbered
from striver.text.tokens import Tokens
from striver.text.words import fold


class Role(IntEnum):
    """What a span is to its passage. The title and the page's name belong to the first."""

    TEXT = 0
    HEADING = 1
    ANCHOR = 2
    NONE = 3


class Locator(NamedTuple):
    """What names a passage, and leads to it."""

    heading: str = ""
    breadcrumb: Sequence[str] = ()
    anchor: str = ""
    """Its own, else the last one before it."""
    page: int | None = None


_BETWEEN_NAMES = re.compile(r"[\s,;=*&<>()\[\]]+")
_OTHER_MARK = re.compile(r"[^\w\x00-\x7f]")
_DIVIDED = {Field.TEXT: Role.TEXT, Field.HEADINGS: Role.HEADING, Field.ANCHORS: Role.ANCHOR}
_WHOLE = {
    Field.TITLE: Role.HEADING,
    Field.METADATA: Role.TEXT,
    Field.URL: Role.NONE,
    Field.PAGE: Role.ANCHOR,
    Field.SUBJECT: Role.NONE,
}


class _Row(NamedTuple):
    text_start: int = 0
    """Like the next three, in bytes from the start of the field."""
    heading_start: int = 0
    anchor_start: int = 0
    anchored_at: int = 0
    descendants: int = 0
    letters: int = 0
    is_definition: bool = False
    has_anchor: bool = False


class Division(NamedTuple):
    """What can be said of a document's passages before its words are numbered."""

    texts: list[str]
    """Its `passage_texts`, each field's joined."""
    rows: Array
    names: list[bytes]
    locators: bytes
    """A line for each."""


def division_of(document: Document) -> Division | None:
    """None for a document without passages."""
    if not document.passages:
        return None
    parts = passage_texts(document)
    text, *others = map("".join, parts)
    return Division(
        [document.text if text == document.text else text, *others],  # One copy is kept.
        np.array(list(_rows(document, parts)), np.int64),
        _names(document),
        b"\n".join(map(orjson.dumps, map(tuple, locators_of(document.passages)))),
    )


def passage_arrays(
    documents: Sequence[Document], divisions: Sequence[Division | None], tokens: Tokens
) -> dict[str, Array]:
    firsts = starts_of([len(each.passages) or 1 for each in documents])
    cut = [doc for doc, each in enumerate(documents) if each.passages]
    whole = [doc for doc, each in enumerate(documents) if not each.passages]
    rows = np.zeros((firsts[-1], len(_Row._fields)), np.int64)
    if cut:
        places = ranges(firsts[cut], np.diff(firsts)[cut])
        rows[places] = np.concatenate([each.rows for each in divisions if each])
    table = _Row(*rows.T)._asdict()
    table["letters"][firsts[whole]] = [len(squeezed(documents[doc].title)) for doc in whole]
    docs = np.arange(len(documents), dtype=np.int32).repeat(np.diff(firsts))
    numbers = np.arange(len(docs))
    fences = tokens.fences[:-1].reshape(-1, len(Field))
    field_bytes = {it: tokens.offsets[fences[docs, it]].astype(np.int64) + 1 for it in _DIVIDED}

    starts = [fences[:, field] + 1 for field in _WHOLE]
    codes = [firsts[:-1] * len(Role) + role for role in _WHOLE.values()]
    for (field, role), within in zip(_DIVIDED.items(), table.values(), strict=False):
        wanted = (field_bytes[field] + within).astype(np.uint32)  # Else all offsets are widened.
        starts.append(tokens.offsets.searchsorted(wanted))
        codes.append(numbers * len(Role) + role)
    span_starts = np.concatenate(starts, dtype=np.uint32, casting="unsafe")
    order = span_starts.argsort(kind="stable")
    positions, text_bytes = starts[len(_WHOLE)], field_bytes[Field.TEXT]
    ends = np.minimum(np.append(positions[1:], len(tokens.offsets)), fences[docs, Field.TEXT + 1])
    locators = b"\n".join(each.locators if each else b"[]" for each in divisions).split(b"\n")
    names = chain.from_iterable(
        division.names if division else _names(document)
        for document, division in zip(documents, divisions, strict=True)
    )
    return (
        string_arrays("locator", locators)
        | string_arrays("name", names)
        | {
            "has_passages": np.array([bool(cut)]),
            "span_starts": span_starts[order],
            "span_codes": np.concatenate(codes, dtype=np.int32)[order],
            "passage_docs": docs,
            "passage_offsets": (text_bytes + table["text_start"]).astype(np.uint32),
            "passage_anchored_at": (text_bytes + table["anchored_at"]).astype(np.uint32),
            "passage_lengths": (ends - positions).astype(np.float32),
            "passage_descendants": table["descendants"].astype(np.int32),
            "passage_letters": np.minimum(table["letters"], 255).astype(np.uint8),
            "passage_is_definition": table["is_definition"].astype(bool),
            "passage_has_anchor": table["has_anchor"].astype(bool),
        }
    )


def _rows(document: Document, parts: Iterable[list[str]]) -> Iterator[tuple[int, ...]]:
    """As `_Row` has them."""
    passages, title = document.passages, document.title
    sizes = (map(len, map(str.encode, texts)) for texts in parts)
    starts = zip(*(accumulate(each, initial=0) for each in sizes), strict=True)
    anchored_at = 0
    for each, start, descendants in zip(passages, starts, descendants_of(passages), strict=False):
        anchored_at = start[0] if each.anchor else anchored_at
        letters = len(squeezed(unnumbered(each.heading or title)))
        yield *start, anchored_at, descendants, letters, each.is_definition, bool(each.anchor)
        title = ""


def descendants_of(passages: Sequence[Passage]) -> list[int]:
    """How many of the following passages stand under each one's heading. All are the first's."""
    counts, above = [0] * len(passages), list[int]()
    for number, passage in enumerate(passages):
        del above[len(passage.breadcrumb) :]
        for parent in above:
            counts[parent] += 1
        if passage.heading:
            above.append(number)
    return [len(passages) - 1, *counts[1:]]


def comparable(name: str) -> str:
    """A name on one line, in which each byte beyond ASCII belongs to a folded letter."""
    if not name.isascii():
        name = fold(_OTHER_MARK.sub(lambda mark: " " if mark[0].isspace() else "~", name))
    return name.replace("\n", " ")


def _names(document: Document) -> list[bytes]:
    """What each passage is called, a line for each name; the last one is its own anchor."""
    title = unnumbered(document.title)
    if not document.passages:
        return [_lines([title, subject(title)], "")]
    lines = []
    for number, each in enumerate(document.passages):
        names = [heading := unnumbered(each.heading)]
        if not number:
            names += (title, subject(title), subject(heading))
        elif each.is_definition and " " in heading:  # A type may stand beside the name.
            names += _BETWEEN_NAMES.split(heading)
        lines.append(_lines(names, each.anchor or ""))
    return lines


def _lines(names: list[str], anchor: str) -> bytes:
    lines = *filter(None, dict.fromkeys(names)), anchor
    return "\n".join(map(comparable, lines)).encode("utf-8", "replace")


def locators_of(passages: Sequence[Passage]) -> Iterator[Locator]:
    anchor = ""
    for each in passages:
        anchor = each.anchor or anchor
        yield Locator(each.heading, each.breadcrumb, anchor, each.page)
