"""Pixels from a picture's file, or from the document that has it inside."""

import base64
import re
from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from lxml import etree
from PIL import Image, ImageOps
from xxhash import xxh3_128_hexdigest

from striver.core.errors import StriverError
from striver.ingest.formats.notebook_plots import plots_in
from striver.ingest.formats.office_package import OfficePackage
from striver.ingest.formats.page import one_line
from striver.ingest.limits import MAX_PIXELS
from striver.ingest.pictures.in_html import INLINE, inline_digest
from striver.ingest.pictures.in_office import member_digest

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument

WORKING_SIDE = 2000
"""Enough to read the text of a screenshot."""

# Pillow knows more, but some of the others run a program.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")
_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<|\xff\xfe<\0|\xfe\xff\0<")  # In UTF-8 or UTF-16.
_DRAWN_SIDE = 800
_PIXELS_A_POINT = 2.5
_OWN, _INLINE = re.compile("#"), re.compile(r"data:image/(png|jpe?g|gif|webp);base64,")
_LENGTH = re.compile(r"\s*(\d*\.?\d+)\s*(px|pt|pc|mm|cm|in|em|ex|)\s*")
_PIXELS = {"pt": 4 / 3, "pc": 16, "mm": 3.78, "cm": 37.8, "in": 96, "em": 16, "ex": 8}
_DAMAGED = "damaged, or not a picture in PNG, JPEG, GIF, WebP, AVIF, BMP, TIFF or SVG."


class Pixels(NamedTuple):
    image: Image.Image
    size: tuple[int, int]
    """The picture's own, which the image may have been reduced from."""
    text: str | None = None
    """What a drawing says. None where only OCR can tell."""


def decode_picture(content: bytes, crop: str = "") -> Pixels:
    """The first frame, upright. `crop` has the shares to cut off at each side."""
    try:
        pixels = _drawn(content) if _XML.match(content) else _raster(content)
    except StriverError:
        raise
    except Exception as error:  # Each decoder has its own ways to fail.
        raise StriverError(_DAMAGED) from error
    if not crop:
        return pixels
    left, top, right, bottom = map(float, crop.split(","))
    (width, height), across, down = pixels.image.size, 1 - left - right, 1 - top - bottom
    box = left * width, top * height, (1 - right) * width, (1 - bottom) * height
    size = round(pixels.size[0] * across), round(pixels.size[1] * down)
    return Pixels(pixels.image.crop(box), size)


def _raster(content: bytes) -> Pixels:
    Image.MAX_IMAGE_PIXELS = None  # The limit below has a plainer message.
    image: Image.Image = Image.open(BytesIO(content), formats=_FORMATS)
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise StriverError(f"over the limit of {MAX_PIXELS:,} pixels. Save a smaller copy.")
    image.draft(None, (WORKING_SIDE // 2, WORKING_SIDE // 2))
    if image.mode.startswith("I;16"):
        image = image.point(lambda value: value / 256)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    image.thumbnail((WORKING_SIDE, WORKING_SIDE), Image.Resampling.BOX)
    upright = ImageOps.exif_transpose(image)
    return Pixels(upright, (width, height) if upright.size == image.size else (height, width))


def _drawn(content: bytes) -> Pixels:
    """An SVG, without anything that it would fetch. resvg runs no script."""
    import resvg_py

    # Drawing programs declare their namespaces as entities.
    parser = etree.XMLParser(resolve_entities="internal", remove_pis=True)  # type: ignore[arg-type]
    root = etree.fromstring(content, parser)
    if etree.QName(root).localname != "svg":
        raise StriverError(_DAMAGED)
    for element in root.iter(etree.Element):
        # resvg takes an image's reference for a file's name, whatever it starts with.
        is_image = etree.QName(element).localname in ("image", "feImage")
        for name, value in element.items():
            if str(name).endswith("href") and not (_INLINE if is_image else _OWN).match(str(value)):
                del element.attrib[name]
    texts = root.iter("{*}title", "{*}desc", "{*}text")
    text = "\n".join(dict.fromkeys(one_line(" ".join(map(str, it.itertext()))) for it in texts))
    drawn = resvg_py.svg_to_bytes(
        etree.tostring(root, encoding="unicode"),
        width=_DRAWN_SIDE,
        height=_DRAWN_SIDE,
        dpi=96,
        skip_system_fonts=root.find(".//{*}text") is None,
        **dict.fromkeys(("font_family", "serif_family", "sans_serif_family"), "DejaVu Sans"),  # type: ignore[arg-type]
    )
    image = _raster(drawn).image
    box = re.split(r"[\s,]+", root.get("viewBox", "").strip())
    width = _LENGTH.fullmatch(root.get("width", "")) or _LENGTH.fullmatch("".join(box[2:3]))
    scale = float(width[1]) * _PIXELS.get(width[2], 1) / image.width if width else 1
    return Pixels(image, (round(image.width * scale), round(image.height * scale)), text)


class Container:
    """A document with pictures inside, each named by a figure's `part`."""

    def __init__(self, content: bytes) -> None:
        self._content = content

    def picture(self, part: str) -> tuple[str, Callable[[], Pixels]]:
        """The digest that the part has in this content, and what decodes it."""
        kind, _, name = part.partition(":")
        if kind == "inline":
            return name, lambda: decode_picture(base64.b64decode(self._inline.get(name, "")))
        if kind == "member":
            crop, _, member = name.partition(":")
            data = self._package.content(member) or b""
            return member_digest(data, crop), lambda: decode_picture(data, crop)
        from striver.ingest.pictures.in_pdf import region_digest

        return region_digest(self._digest, part), lambda: self._region(name)

    def _region(self, name: str) -> Pixels:
        """As the page shows it: with whatever is drawn over it, and no more of it."""
        number, _, written = name.partition(":")
        left, bottom, right, top = map(float, written.split(","))
        with closing(self._pdf[int(number) - 1]) as page:
            page.set_cropbox(left, bottom, right, top)
        with closing(self._pdf[int(number) - 1]) as page:
            scale = min(_PIXELS_A_POINT, WORKING_SIDE / max(page.get_size()))
            text = page.get_textpage().get_text_bounded(left, bottom, right, top).strip()
            width, height = (round(it * _PIXELS["pt"]) for it in page.get_size())
            return Pixels(page.render(scale).to_pil().convert("RGB"), (width, height), text or None)

    @cached_property
    def _inline(self) -> dict[str, str]:
        source = self._content.decode("latin-1")
        return {inline_digest(it): it for it in (*INLINE.findall(source), *plots_in(source))}

    @cached_property
    def _package(self) -> OfficePackage:
        return OfficePackage(self._content)

    @cached_property
    def _digest(self) -> str:
        return xxh3_128_hexdigest(self._content)

    @cached_property
    def _pdf(self) -> "PdfDocument":
        import pypdfium2

        return pypdfium2.PdfDocument(self._content)
