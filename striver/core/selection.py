"""Which documents a search is among, their order, and the fields whose values are counted."""

from dataclasses import dataclass
from typing import Self

from striver.core.errors import StriverError
from striver.core.fields import field_name

RANGE = ".."


@dataclass(frozen=True, slots=True)
class Filter:
    """A condition on a field. Several on one field mean either; negated ones must all hold.

    A keyword must be the whole value. A date is ISO 8601, and stands for its whole year, month or
    day. A range holds both of its ends.
    """

    field: str
    value: str
    by_words: bool = False
    """Whether it is enough that a value has these words, as for `author:knuth` in the box."""
    negated: bool = False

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


@dataclass(frozen=True, slots=True)
class Selection:
    """All that a search asks of fields, from its parameters and its query alike."""

    filters: tuple[Filter, ...] = ()
    sort: Sort | None = None
    facets: tuple[str, ...] = ()
    """Counted over all matches, under all filters."""

    @property
    def by_field(self) -> list[list[Filter]]:
        """Groups of filters, of each of which a document must pass one."""
        groups: dict[object, list[Filter]] = {}
        for each in self.filters:
            groups.setdefault(each if each.negated else each.field, []).append(each)
        return list(groups.values())
