"""What a picture's name says: its format, its subject, and whether it only decorates."""

import re
from urllib.parse import unquote

from striver.core.documents import Figure
from striver.ingest.formats.tables import suffix_of

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".tif", ".tiff", ".svg")
_LEAST_SIDES, _LEAST_CAPTIONED_SIDES = (32, 65), (16, 32)
_MOST_ELONGATED = 10
_LARGEST_ICON = 512
_WORD = re.compile(r"[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_HASH = re.compile(r"(?<![a-z])(?=[a-f-]*\d)[\da-f-]{8,}(?![a-z])", re.IGNORECASE)
_SAYS_NOTHING = re.compile(
    r"im(g|ages?)|pic(s|tures?)?|photos?|fig(s|ures?)?|dsc[fn]?|pxl|screen|shot|screenshots?|scan"
    r"|untitled|unnamed|pasted|copy|file|thumb|small|large|final|assets|media|static|png|jpe?g|.{,2}"
)
_LOGO = re.compile(r"logos?|logotype|favicon|wordmark|spacer|sprites?")
_ICON = re.compile(r"icons?|avatar|badge|bullet|button|btn|emoji|emoticon|smiley")
_SHORT_LABEL = 3


def is_picture_file(name: str) -> bool:
    return suffix_of(name) in SUFFIXES


def file_name(location: str) -> str:
    """The last step of an address, or of a path from the root, where `?` and `%` are letters."""
    if location.startswith("/"):
        return location.rpartition("/")[2]
    return unquote(location.partition("?")[0].rpartition("/")[2])


def telling_words(name: str) -> str:
    """Those of `red_panda-2.jpg`; `IMG_2041.jpg` has none."""
    stem = _HASH.sub(" ", name.rpartition(".")[0] if is_picture_file(name) else name)
    words = _WORD.findall(_HUMP.sub(" ", stem))
    return " ".join(
        it for it in words if not (it.isascii() and _SAYS_NOTHING.fullmatch(it.lower()))
    )


def is_decoration(figure: Figure, name: str, width: int, height: int) -> bool:
    """Whether it is tiny or a rule; or has no caption and is called a logo or an icon."""
    short, long = sorted((width, height))
    least_short, least_long = _LEAST_CAPTIONED_SIDES if figure.caption else _LEAST_SIDES
    if short < least_short or long < least_long:
        return True
    label = figure.label if len(figure.label.split()) <= _SHORT_LABEL else ""
    words = _WORD.findall(_HUMP.sub(" ", f"{name} {figure.style} {label}").lower())
    is_icon = long <= _LARGEST_ICON and any(map(_ICON.fullmatch, words))
    is_rule = long > _MOST_ELONGATED * short and not figure.label
    return not figure.caption and (is_icon or is_rule or any(map(_LOGO.fullmatch, words)))
