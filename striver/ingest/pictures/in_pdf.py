"""The pictures of a PDF: its images, and the drawings that were placed with a caption."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

import pypdfium2
from pypdfium2.raw import FPDF_PAGEOBJ_FORM, FPDF_PAGEOBJ_IMAGE
from xxhash import xxh3_128_hexdigest

from striver.core.documents import Figure
from striver.ingest.formats.page import Page, one_line
from striver.ingest.pictures.figures import (
    CAPTION,
    LONGEST_CAPTION,
    keeping_text,
    nearby,
    with_figures,
)

_LEAST_POINTS = 36
_SCANNED_SHARE = 0.85
_CAPTION_POINTS, _NEARBY_POINTS = 60, 100

Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""


@keeping_text
def add_figures(page: Page, content: bytes, _read: Callable[[bytes], Page]) -> Page:
    file, figures = xxh3_128_hexdigest(content), list[Figure]()
    by_page: dict[int | None, list[int]] = {}
    for number, passage in enumerate(page.passages):
        by_page.setdefault(passage.page, []).append(number)
    with pypdfium2.PdfDocument(content) as pdf:
        for sheet_number, sheet in enumerate(pdf, 1):
            with closing(sheet):
                found = list(_figures(sheet, sheet_number, file))
            figures += (_in_passage(*it, page, by_page.get(sheet_number, [])) for it in found)
    return with_figures(page, figures)


def region_digest(file: str, part: str) -> str:
    """Of the file too, since another may draw a black bar over the same image."""
    return xxh3_128_hexdigest(f"{file}{part}".encode())


def _figures(sheet: pypdfium2.PdfPage, number: int, file: str) -> Iterator[tuple[Figure, str]]:
    """Each with a line of text that stands next to it."""
    whole, characters = sheet.get_bbox(), None
    for drawn in sheet.get_objects([FPDF_PAGEOBJ_IMAGE, FPDF_PAGEOBJ_FORM], max_depth=1):
        bounds = drawn.get_bounds()
        left, bottom = map(max, bounds[:2], whole[:2])
        right, top = map(min, bounds[2:], whole[2:])
        box = left, bottom, right, top
        if min(right - left, top - bottom) < _LEAST_POINTS:
            continue
        if _area(box) > _SCANNED_SHARE * _area(whole):
            continue
        characters = characters or sheet.get_textpage()
        caption, context, above = _words_around(characters, box, whole)
        images = [drawn]
        if drawn.type == FPDF_PAGEOBJ_FORM:
            images = list(sheet.get_objects([FPDF_PAGEOBJ_IMAGE], form=drawn.raw))
        if images or caption:
            part = f"region:{number}:{','.join(f'{it:.1f}' for it in box)}"
            figure = Figure(
                part=part,
                digest=region_digest(file, part),
                original=xxh3_128_hexdigest(bytes(images[0].get_data())) if images else "",
                caption=caption,
                context=context,
                page=number,
            )
            yield figure, caption or above


def _words_around(characters: pypdfium2.PdfTextPage, box: Box, whole: Box) -> tuple[str, str, str]:
    """Its caption, the other text, and the line above it."""
    left, bottom, right, top = box
    reach, middle = (whole[0], whole[2]), (whole[0] + whole[2]) / 2
    gutter = middle - 2, bottom - _NEARBY_POINTS, middle + 2, top + _NEARBY_POINTS
    if not (left < middle < right or characters.get_text_bounded(*gutter).strip()):  # Two columns.
        reach = (whole[0], middle) if right <= middle else (middle, whole[2])

    def text(low: float, high: float) -> str:
        found: str = characters.get_text_bounded(reach[0], low, reach[1], high)
        return found.replace("\x02", "").replace("\ufffe", "").strip()

    below, above = text(bottom - _CAPTION_POINTS, bottom), text(top, top + _CAPTION_POINTS)
    lines = map(one_line, [*below.splitlines(), *above.splitlines()[-1:]])
    caption = next(filter(CAPTION.match, lines), "")[:LONGEST_CAPTION]
    around = text(top, top + _NEARBY_POINTS), text(bottom - _NEARBY_POINTS, bottom)
    others = ("\n".join(it for it in each.splitlines() if not CAPTION.match(it)) for each in around)
    return caption, one_line(nearby(*others)), one_line(around[0].rpartition("\n")[2])


def _in_passage(figure: Figure, line: str, page: Page, numbers: list[int]) -> Figure:
    if not numbers:
        return figure
    texts = ((it, page.text[page.passages[it].start : page.passages[it].end]) for it in numbers)
    number = next((it for it, text in texts if line in text), numbers[0])
    passage = page.passages[number]
    breadcrumb = tuple(filter(None, (*passage.breadcrumb, passage.heading)))
    return replace(figure, breadcrumb=breadcrumb, passage=number)


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
