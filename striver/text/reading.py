"""How a query was read, in words for the visitor. Plain words need none."""

import re
from collections.abc import Container, Iterator, Sequence

from striver.core.selection import Filter, Selection
from striver.text.syntax import Clause, Query

_WHERE = {
    "title": " in the title",
    "text": " in the text",
    "headings": " in a heading",
    "url": " in the address",
    "categories": " as a category",
}
_VERBS = {"+": "with", "-": "without", "": "preferring"}
_MAY_NEED_WORDS = re.compile(r"[^\w .]|AND|OR|NOT")
_LIKE_A_FIELD = re.compile(r"(?<!\S)-?([^\W\d]\w+):(?=[\w\"“])")
_LIKE_AN_OPERATOR = re.compile(r"(?<!\S)(-[\w\"“]\S*|(?:AND|OR|NOT)(?!\S))")
_QUOTED = re.compile(r"[\"“][^\"”]*[\"”]")
_LIKE_A_GROUP = re.compile(r"(?:[-+:]|\b(?:AND|NOT) )\(\S+ [^)]+\)|\(\S+ (?:AND|OR|NOT) [^)]+\)")
_LIKE_A_PATTERN = re.compile(r"(?<!\S)[^\W\d]{2,}(?:[*?][^\W\d]+|[~^]\d*)(?!\S)")


def describe(
    query: Query, unexpanded: Container[Clause] = (), filters: Sequence[Filter] = ()
) -> tuple[str, ...]:
    """Such as ("“vpn”", "without “windows”"). An `unexpanded` prefix was searched as a word."""
    if query.plain or not (filters or _MAY_NEED_WORDS.search(query.text)):
        return ()
    free = " ".join(clause.value for clause in query.free)
    conditions = [
        f"{_VERBS[sign]} {' or '.join(_sought(each, each in unexpanded) for each in clauses)}"
        for sign, clauses in query.conditions
    ]
    for group in Selection(tuple(filters)).by_field:
        verb = _VERBS["-" if group[0].negated else "+"]
        conditions.append(f"{verb} {group[0].field} {' or '.join(map(_values, group))}")
    words = [f"any of the words “{free}”" if " " in free else f"“{free}”"] if free else []
    as_text = dict.fromkeys((*_not_operators(free), *_unsupported(query)))
    return (*(words if conditions else ()), *conditions, *as_text)


def _values(filter: Filter) -> str:
    low, high = filter.bounds
    if low == high:
        return f"“{filter.value}”"
    return " ".join(f"{word} {end}" for word, end in (("from", low), ("up to", high)) if end)


def _sought(clause: Clause, is_unexpanded: bool) -> str:
    what = f"“{clause.value.rstrip('*') if clause.is_prefix else clause.value}”"
    if clause.is_prefix and not is_unexpanded:
        what = f"a word that starts with {what}"
    elif clause.quoted:
        what = f"exactly {what}"
    return what + _WHERE.get(clause.field or "", "")


def _not_operators(free: str) -> Iterator[str]:
    for written in _LIKE_AN_OPERATOR.findall(free):
        yield f"“{written}” as {'text, not an exclusion' if written[0] == '-' else 'a word'}"
    for name in _LIKE_A_FIELD.findall(free):
        yield f"“{name}:” as text, since there is no such field"


def _unsupported(query: Query) -> Iterator[str]:
    """Other engines' syntax: groups, inner wildcards, fuzziness and boosts."""
    unquoted = _QUOTED.sub("…", query.text)
    if _LIKE_A_GROUP.search(unquoted):
        yield "brackets as text, since they do not group"
    for written in _LIKE_A_PATTERN.findall(unquoted):
        yield f"“{written}” as text, not a pattern"
