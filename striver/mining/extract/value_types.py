"""Extracted words as keywords, numbers or dates, by the rules for a record's columns."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from striver.core.errors import StriverError
from striver.core.extract_settings import ExtractSettings
from striver.core.fields import FieldKind
from striver.ingest.fields.cells import Cell, Value
from striver.ingest.fields.columns import Column
from striver.ingest.fields.numbers import readings
from striver.ingest.formats.dates import DateOrder, looks_like_date

MAX_VALUES = 100
MAX_VALUE_CHARACTERS = 500

_FITTING_SHARE = 0.9
_AROUND = " ,;:.()[]"


class ValueType(NamedTuple):
    kind: FieldKind = "keyword"
    decimal_mark: str = "."
    dates: DateOrder | None = None

    def typed(self, texts: Iterable[str]) -> tuple[list[Value], list[str]]:
        """The distinct values, and the texts that give none or are past the limits."""
        values: dict[Value, Value] = {}
        misfits = []
        for text in dict.fromkeys(texts):
            value = _value(self, text) if len(text) <= MAX_VALUE_CHARACTERS else None
            if value is None or len(values) >= MAX_VALUES:
                misfits.append(text[:MAX_VALUE_CHARACTERS])
            else:
                values.setdefault(value.lower() if isinstance(value, str) else value, value)
        return list(values.values()), misfits[:MAX_VALUES]


def value_type(field: str, settings: ExtractSettings, texts: Sequence[str]) -> ValueType:
    """The declared type, else the one that nearly all have: a few are sure to be wrong finds."""
    bare = [text.strip(_AROUND) for text in texts]
    distinct = set(bare)
    fitting = {
        "number": set(filter(readings, distinct)),
        "date": set(filter(looks_like_date, distinct)),
    }
    for kind, own in fitting.items():
        column = Column(field, settings.dates)
        for text in sorted(own):
            column.observe(Cell([text], is_list=True), 0)
        is_common = sum(map(own.__contains__, bare)) >= _FITTING_SHARE * len(bare)
        if settings.type == kind or (not settings.type and is_common and column.kind() == kind):
            mark = "," if column.decimal_marks == {","} else "."
            return ValueType(settings.type or column.kind(), mark, _date_order(column))
    return ValueType()


def _date_order(column: Column) -> DateOrder | None:
    with suppress(StriverError):
        (day,) = column.values(Cell(["01/02/2000"]), "date")
        return "day-first" if day == "2000-02-01" else "month-first"
    return None


@lru_cache(10_000)
def _value(type: ValueType, text: str) -> Value | None:
    if type.kind == "keyword":
        return text.strip(" ,;:") or None
    column = Column("", type.dates)
    column.decimal_marks.add(type.decimal_mark)
    bare = text.rstrip(_AROUND).lstrip(" ([")
    with suppress(StriverError):
        return next(iter(column.values(Cell([bare], is_list=True), type.kind, True)), None)
    return None
