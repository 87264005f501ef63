"""A picture, or those inside a document, as thumbnails. No byte of the file is kept."""

import re
import signal
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from io import BytesIO

import numpy as np
from PIL import Image, ImageStat

from striver.core.errors import StriverError
from striver.ingest import limits
from striver.ingest.formats import ocr
from striver.ingest.formats.page import DEFAULT_READING, Page, ReadOptions, Thumbnail
from striver.ingest.pictures.decoding import WORKING_SIDE, Container, Pixels, decode_picture
from striver.ingest.pictures.visual_words import visual_words

_SIDE, _QUALITY = 400, 75
_SKETCH_SIDE = 16
_LIGHT, _DARK_GROUND = 235, (60, 60, 60)
_NARROWEST_SCREENSHOT = 200
_FLAT_SHARE, _SHARP_STEP, _STEPS_OF_TEXT = 0.6, 80, 500
_DOTS_PER_INCH = 96
_LONGEST_TEXT = 5000
_WORD = re.compile(r"\S*[^\W_]{2}\S*")


def read(content: bytes, options: ReadOptions = DEFAULT_READING) -> Page:
    """One thumbnail, or one for each of `options.parts`. Without a language there is no OCR."""
    if not options.parts:
        return Page(thumbnails=(_attempt(partial(decode_picture, content), options.language),))
    container, thumbnails = Container(content), []
    for part in options.parts:
        signal.alarm(max(left, limits.PARSER_SECONDS) if (left := signal.alarm(0)) else 0)
        digest, decode = container.picture(part)
        thumbnails.append(_attempt(decode, options.language)._replace(digest=digest))
    return Page(thumbnails=tuple(thumbnails))


def _attempt(decode: Callable[[], Pixels], language: str) -> Thumbnail:
    try:
        return _thumbnail(decode(), language)
    except (StriverError, ValueError) as error:
        return Thumbnail(problem=str(error))


def _thumbnail(pixels: Pixels, language: str) -> Thumbnail:
    whole = _opaque(pixels.image)
    small = whole.copy()
    small.thumbnail((_SIDE, _SIDE), Image.Resampling.LANCZOS)
    small.info.clear()
    small.save(file := BytesIO(), "WEBP", quality=_QUALITY, method=2)
    sketch = small.resize((_SKETCH_SIDE, _SKETCH_SIDE), Image.Resampling.BILINEAR)
    text = pixels.text if pixels.text is not None else _recognised(whole, language)
    return Thumbnail(
        *(pixels.size if any(ImageStat.Stat(small).var) else (0, 0)),  # A blank counts as tiny.
        webp=b64encode(file.getvalue()).decode(),
        sketch=b64encode(sketch.tobytes()).decode(),
        visual_words=b64encode(visual_words(small)).decode(),
        text=" ".join(_WORD.findall(text))[:_LONGEST_TEXT],
    )


def _opaque(image: Image.Image) -> Image.Image:
    """On white, unless it is drawn in white itself."""
    if image.mode != "RGBA":
        return image
    alpha = image.getchannel("A")
    is_light = alpha.getbbox() and ImageStat.Stat(image.convert("L"), alpha).extrema[0][0] > _LIGHT
    ground = Image.new("RGB", image.size, _DARK_GROUND if is_light else "white")
    ground.paste(image, mask=alpha)
    return ground


def _recognised(image: Image.Image, language: str) -> str:
    """The text of a screenshot or a diagram: flat colours with many sharp steps between them."""
    if not (language and image.width >= _NARROWEST_SCREENSHOT and ocr.data_for(language)):
        return ""
    grey = image.convert("L")
    steps = np.abs(np.diff(np.asarray(grey, np.int16), axis=1))
    if (steps <= 1).mean() < _FLAT_SHARE or np.count_nonzero(steps > _SHARP_STEP) < _STEPS_OF_TEXT:
        return ""
    # Tesseract misreads letters as small as a screen's.
    scale = min(2, WORKING_SIDE / max(grey.size))
    size = round(grey.width * scale), round(grey.height * scale)
    grey.resize(size, Image.Resampling.BICUBIC).save(file := BytesIO(), "PPM")
    return ocr.recognise(file.getvalue(), round(_DOTS_PER_INCH * scale), language, is_upright=True)
