"""The type of a field, from all the values that a file or a batch has for it."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache
from operator import mul

from striver.core.errors import StriverError
from striver.core.fields import FieldKind
from striver.ingest.fields.cells import Cell, Value
from striver.ingest.fields.numbers import readings
from striver.ingest.formats.dates import (
    AmbiguousDate,
    DateColumn,
    DateOrder,
    iso_time,
    looks_like_date,
)
from striver.ingest.limits import MAX_KEYWORD

_LONGEST_KEYWORD = 256
_MOST_WORDS = 8
"""The mean length of a keyword."""
_REMEMBERED = 1000
_UNKNOWN = frozenset(("na", "n.a.", "n/a", "none", "unknown", "?", "--", "tbd", "n.d.", "inf"))
"""No number and no date, though as a keyword each may be meant: NA is Namibia."""
_CODE_NAME = re.compile(
    r"(^|_)(isbn\d*|issn|ean|upc|gtin|sku|doi|(tele)?phone|tel|mobile|fax|zip|version"
    r"|id|(bar|post|zip)?code|tag|keyword|author)s?(_(number|no|10|13))?$"
)
_PROSE_NAME = re.compile(r"(^|_)(description|abstract|summary|body|contents?)$")
_TAG_NAME = re.compile(r"(^|_)(tags|keywords|labels|topics|genres)$")
_CODE = re.compile(r"0\d|\+[0-9]{7}")
_YEAR = re.compile(r"[12][0-9]{3}")
_DAY_NUMBER = re.compile(r"[1-7][0-9]{4}(\.[0-9]+)?")
_DAY_ZERO = date(1899, 12, 30)  # Of spreadsheets.
_VERSION = re.compile(r"[0-9]{1,2}(\.[0-9]{1,2})?")
_RELEASE_NAME = re.compile(r"(^|_)(release|revision|ver)$")
_ISBN = re.compile(r"[0-9]{10}|97[89][0-9]{10}")
_SEPARATOR = re.compile(r"\s*[;|]\s*")
_TAG_SEPARATOR = re.compile(r"\s*[;|,]\s*")
_UNSPLIT = re.compile(r"://|&#?\w+;")


class Column:
    """Observes every cell, in bounded memory, and then converts each."""

    def __init__(self, name: str, order: DateOrder | None = None) -> None:
        self.name = name
        self.is_list = False
        self.most_values = 0
        self.decimal_marks: set[str] = set()
        """Those that some value leaves no doubt of."""
        self._separator = _TAG_SEPARATOR if _TAG_NAME.search(name) else _SEPARATOR
        self._dates = DateColumn(order)
        self._iso_date = lru_cache(_REMEMBERED)(self._dates.iso_date)
        self._seen: set[Value] = set()
        self._count = self._words = self._longest = self._full_dates = 0
        self._numbers = self._others = 0
        self._not_number: tuple[str, int] | None = None
        self._may_be_date = self._may_be_version = self._are_isbns = self._are_booleans = True
        self._units: set[str] = set()
        self._minor_parts: set[str] = set()
        self._unclear_number = self._unclear_date = ""

    @property
    def are_short(self) -> bool:
        """Whether every value is short enough to be taken for a keyword."""
        return self._longest <= _LONGEST_KEYWORD

    def observe(self, cell: Cell, place: int) -> None:
        """Learn from a cell; `place` is the number of its line or record."""
        items = self._items(cell)
        self.is_list |= cell.is_list or len(items) > 1
        self.most_values = max(self.most_values, len(items))
        for item in items:
            self._count += 1
            if isinstance(item, str):
                self._words += item.count(" ") + 1
            if item not in self._seen:
                self._observe(item, place)

    def kind(self, is_facet: bool = False) -> FieldKind:
        """The narrowest type that all of the values have."""
        if not _CODE_NAME.search(self.name):
            if self._is_number():
                return "number"
            if self._is_date() and (self._dates.has_order or not self._unclear_date):
                return "date"
        is_long = not self.are_short or self._words > _MOST_WORDS * self._count
        is_prose = is_long or _PROSE_NAME.search(self.name)
        return "text" if is_prose and not is_facet and self.name != "author" else "keyword"

    def doubt(self, kind: FieldKind, unit: str) -> str | None:
        """What may surprise, given that the field has this type."""
        if kind == "number" and self._unclear_number and not self.decimal_marks:
            return (
                f"has {self._unclear_number!r}, whose comma is taken to mark thousands. If it marks"
                " a fraction, write a point."
            )
        if kind != "keyword" or _CODE_NAME.search(self.name):
            return None
        if self._is_date():
            return (
                f"is a keyword, as {self._unclear_date!r} may have its day or its month first."
                " Write YYYY-MM-DD, or index with --dates day-first or --dates month-first."
            )
        if self._are_versions() and not self._not_number:
            return 'is a keyword, as its values look like versions. Else declare type = "number".'
        if (
            self._not_number
            and self._numbers > self._others
            and not _CODE.match(self._not_number[0])
        ):
            value, place = self._not_number
            return f"is a keyword and no number, as {unit} {place} has {value[:60]!r}."
        return None

    def values(self, cell: Cell, kind: FieldKind, is_declared: bool = False) -> tuple[Value, ...]:
        """The cell's values as this type, or an error that names one that is not."""
        if kind == "text":
            return tuple(map(str, cell.values))
        items: Iterable[Value] = self._items(cell)
        if kind == "keyword":
            texts = [" ".join(str(item).split()) for item in items]
            if self._longest > MAX_KEYWORD and max(map(len, texts), default=0) > MAX_KEYWORD:
                raise StriverError(f"a value is over the limit of {MAX_KEYWORD:,} characters")
            return tuple(dict.fromkeys(map(str.lower, texts) if self._are_booleans else texts))
        known = (item for item in items if str(item).lower() not in _UNKNOWN)
        convert = self._number if kind == "number" else self._date_and_time
        return tuple([convert(item, is_declared) for item in known])

    def _items(self, cell: Cell) -> list[Value]:
        """A table has no lists, so one text may stand for several values."""
        text = None if cell.is_list else cell.values[0]
        if not isinstance(text, str) or not self._separator.search(text):
            return cell.values
        return (
            cell.values if _UNSPLIT.search(text) else [*filter(None, self._separator.split(text))]
        )

    def _observe(self, item: Value, place: int) -> None:
        if len(self._seen) < _REMEMBERED and len(str(item)) <= _LONGEST_KEYWORD:
            self._seen.add(item)
        text = str(item)
        self._longest = max(self._longest, len(text))
        self._are_booleans = self._are_booleans and text.lower() in ("true", "false")
        if len(text) <= 7 and text.lower() in _UNKNOWN:
            return
        self._dates.observe(text)
        if self._may_be_date:
            self._observe_date(text)
        if self._others < _REMEMBERED:  # Past that, it is no column of numbers with some slips.
            self._observe_number(item, place)

    def _observe_number(self, item: Value, place: int) -> None:
        if isinstance(item, str):
            found = readings(item)
            if not found or _CODE.match(item):
                self._not_number = self._not_number or (item, place)
                self._others += 1
                return
            point, comma, unit = found
            self._units.add(unit)
            if point is None or comma is None:
                self.decimal_marks.add("," if point is None else ".")
            elif point != comma and "," in item:
                self._unclear_number = item
        if self._may_be_version:
            self._may_be_version = bool(_VERSION.fullmatch(str(item)))
            self._minor_parts.add(str(item).partition(".")[2])
        self._are_isbns = self._are_isbns and _is_isbn(str(item))
        self._numbers += 1

    def _observe_date(self, text: str) -> None:
        if _YEAR.fullmatch(text):
            return
        try:
            self._date(text, is_declared=False)
        except AmbiguousDate:
            self._unclear_date = self._unclear_date or text
        except StriverError:
            self._may_be_date = False
        self._full_dates += 1

    def _is_number(self) -> bool:
        are_alike = len(self.decimal_marks) < 2 and len(self._units - {""}) < 2
        are_codes = self._not_number or self._are_isbns or self._are_versions()
        return bool(self._numbers) and are_alike and not are_codes

    def _are_versions(self) -> bool:
        """Prices are padded with zeros to one length. Beside 3.9, 3.10 is a version."""
        if not self._may_be_version or self._minor_parts.isdisjoint(("10", "20", "30")):
            return False
        return bool(_RELEASE_NAME.search(self.name)) or 1 in map(len, self._minor_parts)

    def _is_date(self) -> bool:
        return self._may_be_date and self._full_dates > 0

    def _number(self, item: Value, is_declared: bool) -> float:
        if not isinstance(item, str):
            return item
        if (found := readings(item)) and (is_declared or not _CODE.match(item)):
            point, comma, _ = found
            if comma is not None and (point is None or self.decimal_marks == {","}):
                return comma
            if point is not None:
                return point
        raise StriverError(f"{item[:60]!r} is not a number")

    def _date_and_time(self, item: Value, is_declared: bool) -> str:
        day = self._date(item, is_declared)
        return day + iso_time(str(item)) if len(day) == len("YYYY-MM-DD") else day

    def _date(self, item: Value, is_declared: bool) -> str:
        text = str(item)
        if not (is_declared or _YEAR.fullmatch(text) or looks_like_date(text)):
            raise StriverError(f"{text[:60]!r} is not a date")
        if _DAY_NUMBER.fullmatch(text):
            return (_DAY_ZERO + timedelta(int(float(text)))).isoformat()
        return self._iso_date(text)


def _is_isbn(text: str) -> bool:
    if not _ISBN.fullmatch(text):
        return False
    weights, modulus = (range(10, 0, -1), 11) if len(text) == 10 else ((1, 3) * 7, 10)
    return not sum(map(mul, map(int, text), weights)) % modulus
