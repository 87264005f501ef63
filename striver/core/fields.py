"""The names and values of documents' fields. Each parser's process imports this, so it is light."""

import re
import unicodedata
from typing import Literal

FieldKind = Literal["text", "keyword", "number", "date"]

BUILT_IN_FIELDS = ("collection", "category", "date", "filetype")
"""Those that every site can filter and count by."""

_SHOWN_CHARACTERS = 80
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d):[\d.:+-]+")
_SEPARATORS = re.compile(r"[\s\-.:/,;?()\[\]{}\"]+")


def field_name(written: str) -> str:
    """What all spellings of a field's name share: `Publication Year` is `publication_year`."""
    name = unicodedata.normalize("NFKC", written).lower()
    return "_".join(filter(None, _SEPARATORS.split(name)))


def is_internal(name: str) -> bool:
    """Whether the field only adds words to search by: nothing shows, counts or filters by it."""
    return name.startswith("_")


def plain_number(number: float) -> int | float:
    """A whole number as an integer, so that a year is written 2015 and not 2015.0."""
    return int(number) if number == int(number) and abs(number) < 2**63 else number


def whole_field_text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def field_text(value: object) -> str:
    """A shown field's value or list of values, on one short line."""
    text = whole_field_text(value)
    if moment := _TIMESTAMP.fullmatch(text):
        return " ".join(moment.groups())
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS].rstrip()}…"
