"""The query language. Every text is a query: what is not an operator is searched as words.

Local search, remote engines, spelling, embeddings and the query's key all read this one tree.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from striver.core.errors import StriverError
from striver.core.immutable import immutable

MAX_QUERY_CHARACTERS = 16_000
MAX_SEARCHED_CHARACTERS = 4_096
MAX_CONDITIONS = 16

FieldName = Literal["title", "text", "headings", "url", "categories"]

FIELD_NAMES: dict[str, FieldName] = {
    "title": "title",
    "text": "text",
    "heading": "headings",
    "headings": "headings",
    "url": "url",
    "site": "url",
    "category": "categories",
    "categories": "categories",
}
_CLAUSE = re.compile(
    rf'(?P<sign>[-+](?=[\w"“„]))?(?:(?P<field>(?i:{"|".join(FIELD_NAMES)})):(?=\S))?'
    r'(?:["“„](?P<quoted>[^"“”]*)["“”]|(?P<bare>\S+))',
)
_MAY_HAVE_OPERATOR = re.compile(r'["“„*:+-]|AND|OR|NOT')
_ONE_LETTER_OPTION = re.compile(r"-[a-zA-Z0-9]")
_OPERATORS = ("AND", "OR", "NOT")
_WORD_CHARACTER = re.compile(r"\w")
# Databases and JSON refuse NUL and lone surrogates.
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f\ud800-\udfff]+")


@immutable
class Clause:
    """Words, a quoted phrase or a prefix. `written` is how it stands in the text, at `start`."""

    value: str
    written: str
    start: int
    sign: str = ""
    field: FieldName | None = None
    quoted: bool = False
    is_prefix: bool = False
    is_doubtful: bool = False
    """Whether it may also be read the other way: `-name` as an option, or NOT as an operator."""

    @property
    def is_required(self) -> bool:
        """Whether it decides which documents match, and not only their order."""
        return bool(self.sign or self.quoted or self.field)

    @property
    def is_free(self) -> bool:
        return not (self.is_required or self.is_prefix)

    @property
    def is_ranked(self) -> bool:
        """Whether its words say what the visitor is looking for."""
        return self.sign != "-" and self.field not in ("url", "categories")


class Condition(NamedTuple):
    """Clauses joined by OR. One must match if the sign is +, none if it is -; else one may."""

    sign: str
    clauses: tuple[Clause, ...]


@immutable
class Query:
    """A parsed query. `clauses` are all of them, in order; the free ones only rank."""

    text: str
    clauses: tuple[Clause, ...]
    conditions: tuple[Condition, ...] = ()
    free: tuple[Clause, ...] = ()
    plain: bool = False
    """Whether the query language was turned off."""
    reversed_at: frozenset[int] = frozenset()
    """Where the doubtful clauses start that were read the other way."""
    notes: tuple[str, ...] = ()
    """The limits that cut the query short, in words for the visitor."""
    may_browse: bool = False
    """Whether filters or a sort go with it, so that it needs nothing to look for."""

    @property
    def is_browsing(self) -> bool:
        return self.may_browse and all(each.sign == "-" for each in self.clauses)

    def with_text(self, text: str, reversed_at: frozenset[int] = frozenset()) -> "Query":
        """Another text, read by the same rules."""
        return parse(text, self.plain, reversed_at, self.may_browse)

    @property
    def topic(self) -> str:
        """The words to rank by, without operators."""
        ranked = (each for each in self.clauses if each.is_ranked)
        return " ".join(each.value.rstrip("*") if each.is_prefix else each.value for each in ranked)


def clean_text(text: str) -> str:
    """The text on one line, without control characters."""
    return _UNPRINTABLE.sub(" ", text).strip()


def parse(
    text: str,
    plain: bool = False,
    reversed_at: frozenset[int] = frozenset(),
    may_browse: bool = False,
) -> Query:
    """Read a query. With `plain`, the text is words alone."""
    if len(text) > MAX_QUERY_CHARACTERS:
        raise StriverError(
            f"The query is longer than {MAX_QUERY_CHARACTERS:,} characters. Shorten it."
        )
    text = clean_text(text)
    searched, notes = text[:MAX_SEARCHED_CHARACTERS], []
    if searched != text:
        notes.append(f"Only the first {MAX_SEARCHED_CHARACTERS:,} characters were searched.")
    chains = (
        [] if plain or not _MAY_HAVE_OPERATOR.search(searched) else _chains(searched, reversed_at)
    )
    sought = (each for chain in chains for each in chain if may_browse or each.sign != "-")
    if not any(map(_has_word, sought)) and (searched or not may_browse):
        chains = [[Clause(searched, searched, 0)]]  # Nothing else would be left to look for.

    free: list[Clause] = []
    conditions, room = [], MAX_CONDITIONS
    for chain in chains:
        if all(clause.is_free for clause in chain):
            free += chain
        elif choices := list(filter(_has_word, chain)):
            sign = "-" if chain[0].sign == "-" else "+" * any(each.is_required for each in chain)
            if room > 0:
                conditions.append(Condition(sign, tuple(choices[:room])))
            room -= len(choices)
    if room < 0:
        notes.append(f"Only the first {MAX_CONDITIONS} phrases and conditions were applied.")
    clauses = tuple(clause for chain in chains for clause in chain)
    return Query(
        text, clauses, tuple(conditions), tuple(free), plain, reversed_at, tuple(notes), may_browse
    )


def _chains(text: str, reversed_at: frozenset[int]) -> list[list[Clause]]:
    """The clauses, those joined by OR together, with AND and NOT turned into signs."""
    chains: list[list[Clause]] = []
    operators: list[Clause] = []
    for clause in _clauses(text, reversed_at):
        if clause.written in _OPERATORS:
            operators.append(clause)
            continue
        last = chains[-1][-1] if chains else None
        # Among other capitals, as in IF NOT EXISTS, they are words.
        shouted = last and last.value.isupper() and clause.value.isupper() and clause.is_free
        if shouted and operators and operators[-1].start not in reversed_at:
            last, operators[-1] = None, replace(operators[-1], is_doubtful=True)
        joined_by = " ".join(each.value for each in operators)
        if last and joined_by in ("NOT", "AND NOT"):
            chains.append([replace(clause, sign="-")])
        elif last and joined_by == "AND":
            chains[-1][-1] = replace(last, sign=last.sign or "+")
            chains.append([replace(clause, sign=clause.sign or "+")])
        elif last and joined_by == "OR" and "-" not in (last.sign, clause.sign):
            chains[-1].append(clause)
        elif last and joined_by == "OR":
            chains.append([clause])
        else:
            chains += ([each] for each in (*operators, clause))
        operators = []
    return chains + [[each] for each in operators]


def _clauses(text: str, reversed_at: frozenset[int]) -> Iterator[Clause]:
    for match in _CLAUSE.finditer(text):
        written, start, bare = match[0], match.start(), match["bare"]
        field, is_prefix = FIELD_NAMES.get((match["field"] or "").lower()), written.endswith("*")
        may_be_option = match["sign"] == "-" and bare and not (field or is_prefix)
        if may_be_option and (start in reversed_at or _ONE_LETTER_OPTION.fullmatch(written)):
            yield Clause(written, written, start)
        else:
            value, sign = bare or match["quoted"], match["sign"] or ""
            yield Clause(
                value, written, start, sign, field, not bare, is_prefix, bool(may_be_option)
            )


def _has_word(clause: Clause) -> bool:
    return _WORD_CHARACTER.search(clause.value) is not None
