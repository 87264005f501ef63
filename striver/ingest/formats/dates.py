"""Dates as people write them, to ISO 8601."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time
from typing import Literal

from striver.core.errors import StriverError

DateOrder = Literal["day-first", "month-first"]

_YEAR_OR_MONTH = re.compile(r"[0-9]{4}(-(0[1-9]|1[0-2]))?")
_EPOCH = re.compile(r"([0-9]{9,10})([0-9]{3}|\.[0-9]+)?")
_YEAR_FIRST = re.compile(r"[0-9]{4}")
_DAY_AND_MONTH = re.compile(r"([0-9]{1,2})[-./] ?([0-9]{1,2})[-./] ?[0-9]{2}")
_LONGEST = 64
_MONTH = r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SHAPES = re.compile(
    r"([12]\d{3}([-/.])\d\d?\2\d\d?|\d\d?([-/.]) ?\d\d?\3 ?[12]\d{3}|\d\d?/\d\d?/\d\d"
    rf"|\d\d([-.])\d\d\4\d\d|\d\d?-{_MONTH}-\d\d)([T ,].*)?"
    rf"|[12]\d{{3}}[-/](0[1-9]|1[0-2])|\d\d?/[12]\d{{3}}|(?=.*\b[12]\d{{3}}\b).*{_MONTH}.*",
    re.IGNORECASE | re.ASCII,
)


class AmbiguousDate(StriverError):
    """A date that may have its day or its month first."""


class DateColumn:
    """Dates that are all written one way: `14.03.2024` says how to read `02.11.2024`."""

    def __init__(self, order: DateOrder | None = None) -> None:
        self._given = order
        self._shown: set[DateOrder] = set()
        self._inferred = False

    @property
    def has_order(self) -> bool:
        """Whether it is known how to read `02.11.2024`."""
        return bool(self._given) or len(self._shown) == 1

    def observe(self, text: str) -> bool:
        """Learn from a date. Returns whether any so far has shown an order."""
        if found := _DAY_AND_MONTH.match(text):
            first, second = (int(number) > 12 for number in found.groups())
            if first != second:
                self._shown.add("day-first" if first else "month-first")
        return bool(self._shown)

    def iso_date(self, text: str) -> str:
        """As the function, in the order that was given or else shown."""
        self.observe(text)
        if self._inferred and len(self._shown) > 1:
            raise StriverError(
                f"the date {text!r} has its day and month in another order than those above it."
                " Write them all as YYYY-MM-DD."
            )
        try:
            return iso_date(text, self._given)
        except AmbiguousDate:
            if len(self._shown) != 1:
                raise
            self._inferred = True
            return iso_date(text, *self._shown)


def iso_date(text: str, order: DateOrder | None = None) -> str:
    """The day that the text names, or its month or year where it says no more."""
    text = text.strip()
    if _YEAR_OR_MONTH.fullmatch(text):
        return text
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(int(epoch[1]), UTC).date().isoformat()
    with suppress(ValueError):
        return datetime.fromisoformat(text).date().isoformat()
    if _YEAR_FIRST.match(text):
        order = "month-first"
    readings = {_parse(text, day_first) for day_first in _day_first(order)}
    if len(readings) > 1:
        raise AmbiguousDate(
            f"the date {text!r} may have its day or its month first."
            " Write it as YYYY-MM-DD, or index with --dates day-first or --dates month-first."
        )
    return readings.pop()


def iso_time(text: str) -> str:
    """What follows the day of a valid date in ISO 8601: nothing without a time, or at midnight."""
    if ":" not in text:
        return ""
    with suppress(ValueError, ArithmeticError):
        if (moment := _moment(text)).time() != time.min:
            return f"T{moment.timetz().isoformat()}"
    return ""


def looks_like_date(text: str) -> bool:
    """Whether it is meant as one, where nothing says so: `May`, `3.10.2` and `2015-16` are not."""
    return len(text) <= _LONGEST and bool(_SHAPES.fullmatch(text))


def iso_date_or_none(text: str | None) -> str | None:
    """For a page's metadata, where an unclear date is no reason to lose the page."""
    try:
        return iso_date(text) if text else None
    except StriverError:
        return None


def _moment(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    from dateutil.parser import parse

    # A zone's name is left out, as only an offset means the same on every machine.
    return parse(text, tzinfos=lambda _, offset: offset)


def _day_first(order: DateOrder | None) -> tuple[bool, ...]:
    return (order == "day-first",) if order else (True, False)


def _parse(text: str, day_first: bool) -> str:
    from dateutil.parser import parse

    if len(text) <= _LONGEST:
        with suppress(ValueError, ArithmeticError):
            # A part that the text lacks shows up as a difference between two defaults.
            one, other = (
                parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
            )
            if one == other:
                return one.isoformat()
            if one.year == other.year:
                return one.isoformat()[: 7 if one.month == other.month else 4]
    raise StriverError(
        f"{text[:_LONGEST]!r} is not a date."
        " Write it as YYYY-MM-DD, or index without dates: --field date="
    )
