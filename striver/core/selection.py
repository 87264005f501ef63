"""Which documents a search is among, their order, and the fields whose values are counted."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

from striver.core.errors import StriverError
from striver.core.fields import FieldKind, field_name, plain_number
from striver.core.immutable import immutable

RANGE = ".."
MAX_FACET_VALUES = 100
TITLE = "title"
"""No field, but a list can be sorted by it."""

_FIRST_DAY = "0000-01-01"


@dataclass(frozen=True, slots=True)
class Filter:
    """A condition on a field. Several on one field mean either, unless negated or required.

    A keyword must be the whole value. A date is ISO 8601, and stands for its whole year, month or
    day. A range holds both of its ends.
    """

    field: str
    value: str
    by_words: bool = False
    """Whether it is enough that a value has these words, as for `author:knuth` in the box."""
    negated: bool = False
    required: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `FIELD:VALUE`, with a minus before it to negate it."""
        name, _, value = text.partition(":")
        if not (name.strip(" -") and value.strip()):
            raise StriverError(
                f"The filter {text!r} needs a field and a value, as in author:Knuth or year:2015.."
            )
        name = name.strip()
        return cls(field_name(name.removeprefix("-")), value.strip(), negated=name[0] == "-")

    @property
    def bounds(self) -> tuple[str, str]:
        """Its lowest and highest number or date; empty for an open end."""
        low, is_range, high = self.value.partition(RANGE)
        return (low.strip(), high.strip()) if is_range else (low, low)

    def bounds_as(self, kind: FieldKind) -> tuple[Any, Any] | None:
        """Its ends as values of a kind, with None for an open one. None if they are not such."""
        if kind == "keyword":
            return self.value, self.value
        if kind != "text" and any(self.bounds):
            read = _number if kind == "number" else _date
            with suppress(ValueError):
                low, high = (read(each) if each else None for each in self.bounds)
                return low, high
        return None

    def is_choice_in(self, facet: str | None) -> bool:
        """Whether a link in that facet could have made it."""
        return self.field == facet and not (self.by_words or self.negated)

    def __str__(self) -> str:
        return f"{'-' * self.negated}{self.field}:{self.value}"


@dataclass(frozen=True, slots=True)
class Sort:
    """By a field's lowest value or, descending, its highest. Documents without it come last."""

    field: str
    descending: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `FIELD` or `-FIELD`."""
        text = text.strip()
        return cls(field_name(text.removeprefix("-")), text.startswith("-"))

    def __str__(self) -> str:
        return f"{'-' * self.descending}{self.field}"


NEWEST_FIRST = Sort("date", descending=True)


@immutable
class Selection:
    """All that a search asks of fields, from its parameters and its query alike."""

    filters: tuple[Filter, ...] = ()
    sort: Sort | None = None
    facets: tuple[str, ...] = ()
    """Counted over all matches, under all filters."""
    is_offer: bool = False
    """Whether the page only offers the facets. An engine need not say that it cannot count."""

    def has_filter(self, field: str) -> bool:
        return any(each.field == field for each in self.filters)

    @property
    def by_field(self) -> list[list[Filter]]:
        """Groups of filters, of each of which a document must pass one."""
        groups: dict[object, list[Filter]] = {}
        for each in self.filters:
            stands_alone = each.negated or each.required
            groups.setdefault(each if stands_alone else (each.field, each.by_words), []).append(
                each
            )
        return list(groups.values())

    def sideways(self) -> dict[str, Self]:
        """For each offered facet that has choices made in it: the search that counts it."""
        others = {
            name: tuple(each for each in self.filters if not each.is_choice_in(name))
            for name in (self.facets if self.is_offer else ())
        }
        return {
            name: replace(self, filters=filters, sort=None, facets=(name,))
            for name, filters in others.items()
            if filters != self.filters
        }


def facet_label(kind: FieldKind, value: Any) -> str:
    """What a value is counted under."""
    if kind == "number":
        return number_label(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)[:4] if kind == "date" else str(value)


def number_label(number: float) -> str:
    """A number as a facet names it: 2015, not 2015.0."""
    return str(plain_number(number))


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _date(text: str) -> str:
    """A year, a month or a day, in ISO 8601."""
    day = date.fromisoformat(text + _FIRST_DAY[len(text) :])
    if len(text) not in (4, 7, 10) or not day.isoformat().startswith(text):
        raise ValueError(text)
    return text
