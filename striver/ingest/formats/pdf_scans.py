"""The pages of a PDF that are pictures of text."""

import math

import pypdfium2
from pypdfium2.raw import FPDF_PAGEOBJ_FORM, FPDF_PAGEOBJ_IMAGE

from striver.core.errors import StriverError
from striver.ingest import limits
from striver.ingest.formats import ocr

_LONGEST_STAMP = 60  # Characters that a scanner or an archive adds, such as a date or a number.
_DOTS_PER_INCH, _POINTS_PER_INCH = 300, 72
_MOST_PIXELS = 25_000_000


class ScanReader:
    """Reads one file's scans, and keeps what there is to say about them."""

    def __init__(self, language: str) -> None:
        self._language, self._count = language, 0
        self.omissions: dict[str, None] = {}

    @property
    def notes(self) -> tuple[str, ...]:
        return (note,) if self._count and (note := ocr.shortcoming(self._language)) else ()

    def text(self, page: pypdfium2.PdfPage, written: str) -> str:
        """The text that is `written` on the page and, if it is a scan, that of its picture."""
        if len(written.strip()) > _LONGEST_STAMP or not _is_picture(page, bool(written.strip())):
            return written
        self._count += 1
        try:
            seen = self._recognise(page) if ocr.data_for(self._language) else ""
        except StriverError as error:
            self.omissions[f"some scanned pages are not read: {error}"] = None
            return written
        unseen = [line for line in written.splitlines() if line.strip() not in seen]
        return "\n".join([*unseen, seen]) if seen else written

    def _recognise(self, page: pypdfium2.PdfPage) -> str:
        if self._count > limits.MAX_SCANNED_PAGES:
            raise StriverError(f"there are over {limits.MAX_SCANNED_PAGES:,}. Split it up.")
        largest = math.sqrt(_MOST_PIXELS / math.prod(page.get_size()))
        scale = min(_DOTS_PER_INCH / _POINTS_PER_INCH, largest)
        bitmap = page.render(scale, grayscale=True)
        # A PGM file. The stride is the width, as the rows of a native bitmap are not padded.
        picture = f"P5 {bitmap.stride} {bitmap.height} 255\n".encode() + bytes(bitmap.buffer)
        return ocr.recognise(picture, round(scale * _POINTS_PER_INCH), self._language)


def _is_picture(page: pypdfium2.PdfPage, has_text: bool) -> bool:
    """Whether pictures fill much of it. Without any text, a receipt's share is enough."""
    if not any(page.get_objects([FPDF_PAGEOBJ_IMAGE])):
        return False
    objects = page.get_objects([FPDF_PAGEOBJ_IMAGE, FPDF_PAGEOBJ_FORM], max_depth=1)
    boxes = (each.get_bounds() for each in objects)
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area >= math.prod(page.get_size()) * (0.6 if has_text else 0.05))
