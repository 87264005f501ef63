"""The text of a picture, by Tesseract where it is installed."""

import re
import shutil
from contextlib import suppress
from functools import cache

from striver.core.errors import StriverError
from striver.ingest.formats.programs import output_of

# Tesseract names its data by ISO 639-2, which is mostly the first letters of the English name.
_CODES = {
    "armenian": "hye", "basque": "eus", "czech": "ces", "dutch": "nld", "dutch_porter": "nld",
    "esperanto": "epo", "french": "fra", "german": "deu", "greek": "ell", "irish": "gle",
    "none": "eng", "persian": "fas", "porter": "eng", "romanian": "ron", "serbian": "srp",
    "sesotho": "sot",
}  # fmt: skip
_ORIENTATION = "osd"
_WORD = re.compile(r"[^\W_]{2}")


@cache
def installed_data() -> tuple[str, ...]:
    """The codes of Tesseract's languages; none without the program."""
    with suppress(StriverError):
        if shutil.which("tesseract"):
            return tuple(output_of(["tesseract", "--list-langs"]).decode().splitlines()[1:])
    return ()


def data_for(language: str) -> str:
    """What reads a site's scans: its language's data, else English, else any; empty if nothing."""
    usable = [code for code in installed_data() if code != _ORIENTATION]
    return next((code for code in (_code(language), "eng", *usable) if code in usable), "")


def shortcoming(language: str) -> str:
    """Why scans are read badly or not at all; empty if they are read well."""
    if not (data := data_for(language)):
        return "Scanned pages are not read. Install Tesseract, and the next run reads them."
    if data != _code(language):
        return (
            f"Scanned pages are read with Tesseract's data {data!r}. Install {_code(language)!r},"
            " and the next run reads them again."
        )
    return ""


def recognise(picture: bytes, dots_per_inch: int, language: str, is_upright: bool = False) -> str:
    """The lines that have a word. A page that lies on its side or its head is turned first."""
    layout = "1" if not is_upright and _ORIENTATION in installed_data() else "3"
    options = ["-l", data_for(language), "--psm", layout, "--dpi", str(dots_per_inch)]
    text = output_of(["tesseract", "stdin", "stdout", *options], picture).decode(errors="replace")
    return "\n".join(filter(_WORD.search, text.splitlines()))


def _code(language: str) -> str:
    return _CODES.get(language, language[:3])
