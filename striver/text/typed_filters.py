"""Filters that are typed in the box, such as `author:knuth` and `year:2015..`.

Only a site's own fields make one, so they are taken out before the rest is parsed.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import NamedTuple

from striver.core.fields import field_name
from striver.core.selection import RANGE, Filter
from striver.text.syntax import FIELD_NAMES, MAX_SEARCHED_CHARACTERS

_QUOTED = r'["“„](?P<quoted>[^"“”]*)["“”]'
_TOKEN = re.compile(
    rf"\(*(?P<sign>[-+]?)(?:(?P<field>\w[\w.-]*):(?=\S))?(?:{_QUOTED}\)*|(?P<bare>\S+))"
)
_COMPARISON = re.compile(r"([<>])(=?)(\S+)")
_OPERATORS = ("AND", "OR", "NOT")


class TypedFilters(NamedTuple):
    rest: str
    """The text without them."""
    filters: tuple[Filter, ...] = ()
    written: str = ""
    """They alone, with their operators, as they were typed."""
    notes: tuple[str, ...] = ()

    def after(self, words: str) -> str:
        """A text that has these words in place of the rest."""
        return f"{words} {self.written}".rstrip()


def split_filters(text: str, fields: Container[str]) -> TypedFilters:
    """`AND`, `+` and `NOT` hold as for words. `OR` holds within one field, as it does unsaid."""
    tokens = list(_TOKEN.finditer(text, 0, MAX_SEARCHED_CHARACTERS))
    read = {at: it for at, token in enumerate(tokens) if (it := _filter(token, fields))}
    if not read:
        return TypedFilters(text)
    taken, notes = set(read), []
    for at in list(read):
        for step in (-1, 1):
            other, operators = at + step, []
            while 0 <= other < len(tokens) and tokens[other][0] in _OPERATORS:
                if step > 0 and tokens[other][0] == "NOT":
                    break  # That belongs to what follows.
                operators.append(tokens[other][0])
                taken.add(other)
                other += step
            if "NOT" in operators:
                read[at] = replace(read[at], negated=True)
                if tokens[at][0].count("(") > tokens[at][0].count(")"):
                    notes.append("Brackets do not group, so NOT holds only for the next filter.")
            if "AND" in operators:
                read[at] = replace(read[at], required=True)
            if "OR" in operators and (other not in read or read[other].field != read[at].field):
                notes.append("OR joins only filters on the same field, so both sides must hold.")
    rest = [token[0] for at, token in enumerate(tokens) if at not in taken]
    return TypedFilters(
        " ".join([*rest, text[MAX_SEARCHED_CHARACTERS:]]).strip(),
        tuple(each for filter in read.values() for each in _without_comparison(filter)),
        " ".join(tokens[at][0] for at in sorted(taken)),
        tuple(dict.fromkeys(notes)),
    )


def as_typed(filter: Filter) -> str:
    """How a filter is written in the box."""
    return str(replace(filter, value=f'"{filter.value}"') if " " in filter.value else filter)


def _filter(token: re.Match[str], fields: Container[str]) -> Filter | None:
    field, value = field_name(token["field"] or ""), (token["bare"] or token["quoted"]).strip()
    if token["bare"] and "(" not in value:
        value = value.rstrip(")")
    if not field or field in FIELD_NAMES or value[:1] in ("", ":", "/") or field not in fields:
        return None
    return Filter(field, value, True, token["sign"] == "-", token["sign"] == "+")


def _without_comparison(filter: Filter) -> Iterator[Filter]:
    """`year:>2015` is from 2015 on, without 2015."""
    if not (found := _COMPARISON.fullmatch(filter.value)):
        yield filter
        return
    direction, or_equal, end = found.groups()
    if filter.negated:
        direction, or_equal = "<>"[direction == "<"], not or_equal
    value = end + RANGE if direction == ">" else RANGE + end
    yield replace(filter, value=value, negated=False, required=True)
    if not or_equal:
        yield replace(filter, value=end, negated=True)
