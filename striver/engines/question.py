"""What a visitor typed, in the forms that engines need."""

import math
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Self

from striver.core.selection import NEWEST_FIRST, Selection, Sort
from striver.engines.replies import LeftOut
from striver.text.syntax import Clause, Condition, Query

# Lucene refuses a query of over 1,024 clauses, and has one for each word in each field.
MAX_QUERY_BYTES = 1000
MAX_QUERY_WORDS = 128
LARGEST_SPARE_SHARE = 0.25
"""How much of a page's deadline may be needed to rank the results."""

_ENGINES_OPERATORS = re.compile(r'["“„”*]|(?<!\S)[-+]+')
_OPERATOR_NAMES = {"headings": "heading", "categories": "category"}


@dataclass(frozen=True, slots=True)
class Question:
    """`text` is for engines with a query language of their own; the rest is for translating."""

    text: str
    words: str
    """What to rank by, without operators and prefixes."""
    conditions: tuple[Condition, ...]
    seconds: float
    """How long the page is sure to wait."""
    is_cut: bool
    is_browsing: bool = False
    """Whether it has nothing to look for, though it may exclude words."""
    selection: Selection = field(default_factory=Selection)
    """Without `collection`, which only decides whether an engine is asked."""
    principals: tuple[str, ...] | None = ()
    """None for the operator's check, which sees every document."""
    only_counts: bool = False

    @classmethod
    def of(cls, query: Query, deadline: float = math.inf, characters: int | None = None) -> Self:
        """As many of the query's first words as engines take, in at most so many `characters`."""
        kept = _ENGINES_OPERATORS.sub(" ", query.text) if query.plain else query.text
        for option in (each for each in reversed(query.free) if each.written.startswith("-")):
            kept = kept[: option.start] + kept[option.start :].removeprefix("-")  # No exclusion.
        whole = " ".join(typed := kept.split())
        text = " ".join(typed[:MAX_QUERY_WORDS])[:characters]
        text = text.encode()[:MAX_QUERY_BYTES].decode(errors="ignore")
        if whole[len(text) :][:1].strip():  # Half a word would be another word.
            text = text.rsplit(" ", 1)[0]
        if text != query.text:
            query = query.with_text(text)
        words = (each.value for each in query.clauses if each.is_ranked and not each.is_prefix)
        seconds = deadline * (1 - LARGEST_SPARE_SHARE)
        return cls(
            text, " ".join(words), query.conditions, seconds, text != whole, query.is_browsing
        )

    @classmethod
    def unworded(cls, principals: tuple[str, ...] | None) -> Self:
        """For any of the documents that this user may see."""
        return cls("", "", (), math.inf, False, principals=principals)

    @property
    def fielded(self) -> list[Clause]:
        """The clauses with an operator such as `title:`. `text:` is where engines look anyway."""
        return [each for each in self._clauses if each.field not in (None, "text")]

    @property
    def uses_fields(self) -> bool:
        return self.is_browsing or self.selection != Selection() or bool(self.fielded)

    def require(self, filtered: Container[str], sortable: Container[str]) -> None:
        """Leave out an engine that has only these fields, if the filters or the sort need more."""
        for each in self.selection.filters:
            if each.field not in filtered:
                raise LeftOut(f"it cannot filter by {each.field}")
        if (sort := self.selection.sort) and sort.field not in sortable:
            raise LeftOut(f"it cannot sort by {sort.field}")

    def size(self, usual: int) -> int:
        """How many hits to ask for, of an engine that also gives a total."""
        return 1 if self.only_counts else usual

    def order(self, has_dates: bool) -> Sort | None:
        """Browsing shows the newest documents first, in an engine that knows which they are."""
        return self.selection.sort or (NEWEST_FIRST if self.is_browsing and has_dates else None)

    def translated(self, operators: Mapping[str, str], signed: bool = True) -> str:
        """The text with an engine's own `operators`, such as `intitle:` for `title`.

        If `signed`, it has `-` for NOT and no AND, for engines that take those for words.
        """
        text = self.text
        for clause in sorted(self._clauses, key=lambda each: -each.start):
            before, rest = text[: clause.start], text[clause.start :]
            if clause.field:
                name = _OPERATOR_NAMES.get(clause.field, clause.field)
                if name != "text" and name not in operators:
                    if not is_judged_by_hits(clause):
                        raise unknown_operator(clause)
                    before = before.removesuffix("NOT ").removesuffix("AND ")
                    text = (before + rest[len(clause.written) :].lstrip()).rstrip()
                    continue
                sign = rest[0] if rest[0] in "+-" else ""
                rest = sign + operators.get(name, "") + rest.partition(":")[2]
            if signed and clause.sign == "-":
                before, rest = before.removesuffix("NOT "), "-" + rest.lstrip("+-")
            text = (before.removesuffix("AND ") if signed and clause.sign else before) + rest
        return text

    @property
    def _clauses(self) -> list[Clause]:
        return [each for condition in self.conditions for each in condition.clauses]


def is_judged_by_hits(clause: Clause) -> bool:
    """Striver itself drops the hits whose title or address has an excluded word."""
    return clause.sign == "-" and clause.field in ("title", "url")


def unknown_operator(clause: Clause) -> LeftOut:
    return LeftOut(f"it cannot apply {clause.written.lstrip('+-').partition(':')[0].lower()}:")
