"""Excel's XLSX, XLSB and XLS, by anydoc, which leaves out hidden sheets, rows and columns."""

import re
from functools import reduce

from striver.core.errors import StriverError
from striver.ingest.formats.office_blocks import OfficeContent
from striver.ingest.formats.office_package import (
    ON,
    Element,
    OfficePackage,
    drawn_paragraphs,
    related_id,
)
from striver.ingest.formats.office_properties import with_core_properties
from striver.ingest.formats.page import Page

_ZIP, _COMPOUND_FILE = b"PK", b"\xd0\xcf\x11\xe0"
_CELL = re.compile(r"([A-Z]+)([0-9]+)")


def read(content: bytes) -> Page:
    """A passage for each sheet, with its cells as Excel shows them, its comments and text boxes."""
    if content.startswith(_COMPOUND_FILE):
        return OfficeContent(content, "xlsx").sheets({})
    if content and not content.startswith(_ZIP):
        raise StriverError("no workbook, but perhaps HTML or CSV. Open it, and save it as XLSX.")
    package = OfficePackage(content)
    is_binary = any(it.target.endswith(".bin") for it in package.relationships().values())
    page = OfficeContent(content, "xlsx").sheets({} if is_binary else _asides(package))
    return with_core_properties(page, package)


def _asides(package: OfficePackage) -> dict[str, list[str]]:
    name, workbook = package.main_part("workbook")
    related, found = package.relationships(name), {}
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        if sheet.get("state", "visible") == "visible" and related_id(sheet) in related:
            target = related[related_id(sheet)].target
            boxes = [it for part in package.related(target, "drawing") for it in _drawn(part)]
            found[sheet.get("name", "")] = _comments(package, target) + boxes
    return found


def _drawn(drawing: Element) -> list[str]:
    return [
        text
        for shape in drawing.iter("{*}sp")
        if not any(it.get("hidden") in ON for it in shape.iter("{*}cNvPr"))
        for text in drawn_paragraphs(shape)
    ]


def _comments(package: OfficePackage, sheet: str) -> list[str]:
    """Those on cells that are shown. A thread comes with a stand-in for older versions of Excel."""
    threads = [it for part in package.related(sheet, "threadedComment") for it in part]
    threaded = {it.get("ref") for it in threads}
    notes = [it for part in package.related(sheet, "comments") for it in part.iter("{*}comment")]
    comments = threads + [it for it in notes if it.get("ref") not in threaded]
    if not comments or (cells := package.part(sheet)) is None:
        return []
    rows = {it.get("r") for it in cells.iter("{*}row") if it.get("hidden") in ON}
    columns = [
        range(int(it.get("min", 0)), int(it.get("max", 0)) + 1)
        for it in cells.iter("{*}col")
        if it.get("hidden") in ON
    ]
    return [
        "".join(it.text or "" for it in comment.iter("{*}text", "{*}t"))
        for comment in comments
        if (cell := _CELL.match(comment.get("ref", ""))) and cell[2] not in rows
        if not any(_column_number(cell[1]) in hidden for hidden in columns)
    ]


def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0)
