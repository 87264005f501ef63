"""JSON of any shape, and the cells of tables, as flat lists of values."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from striver.core.errors import StriverError
from striver.ingest.limits import MAX_NESTING

Value = str | float
"""A float is a JSON number with a fraction, whose point cannot be a thousands separator."""

MISSING = frozenset(
    (
        *("", "-", "–", "—", "n/a", "N/A", "null", "NULL", "nan", "NaN", r"\N"),
        *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
    )
)
_QUOTED = re.compile(r"""'[^'\\]*'|"[^"\\]*\"""")
_ITEM = re.compile(rf"{_QUOTED.pattern}|-?[0-9]+(?:\.[0-9]+)?(?![0-9.])")
_WRITTEN_LIST = re.compile(rf"\[(?:\s*(?:{_ITEM.pattern}),?)*\s*\]")


class Cell(NamedTuple):
    """What one document has under one name."""

    values: list[Value]
    is_list: bool = False


def written_list(text: str) -> list[str] | None:
    """The items, if this is a list as a data frame writes one into a cell: ['a', 'b']."""
    if text[:1] == "[" and _WRITTEN_LIST.fullmatch(text):
        return [it[1:-1] if it[0] in "'\"" else it for it in _ITEM.findall(text)]
    return None


def flattened(
    path: str, value: object, is_list: bool = False, depth: int = 0
) -> Iterator[tuple[str, Value, bool]]:
    """Each value that is not missing, with its dotted path and whether it stood in a list."""
    if depth > MAX_NESTING:
        raise StriverError(f"{path[:100]} is nested more than {MAX_NESTING} deep. Flatten it.")
    if isinstance(value, str):
        text = value.strip("\0").strip()
        if not is_list and (items := written_list(text)) is not None:
            yield from flattened(path, items, True, depth)
        elif text not in MISSING:
            yield path, text, is_list
    elif isinstance(value, bool):
        yield path, "true" if value else "false", is_list
    elif isinstance(value, float):
        if math.isfinite(value):
            yield path, str(int(value)) if value.is_integer() else value, is_list
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from flattened(f"{path}.{name}", item, is_list, depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from flattened(path, item, True, depth + 1)
    elif value is not None:
        yield path, str(value), is_list
