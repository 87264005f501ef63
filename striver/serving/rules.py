"""The operator's pins and blocks, arranged for a search to look up by its query's key."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from striver.core.keys import same_page
from striver.core.records import Override
from striver.indexing.reader import IndexReader
from striver.text.analysis import Analyzer
from striver.text.query_keys import query_key
from striver.text.syntax import parse


@dataclass(frozen=True, slots=True)
class Rules:
    all: Sequence[Override] = ()
    _pins: Mapping[str, Sequence[Override]] = field(default_factory=dict)
    _blocks: Mapping[str | None, frozenset[str]] = field(default_factory=dict)
    """Under None are those for every query."""

    @classmethod
    def by_query(cls, rules: Sequence[Override], analyzer: Analyzer) -> Self:
        pins, blocks = (
            defaultdict[str, list[Override]](list),
            defaultdict[str | None, list[str]](list),
        )
        for rule in rules:
            key = query_key(parse(rule.query), analyzer)
            if rule.rank:
                pins[key].append(rule)
            else:
                blocks[key if rule.query else None] += blocked_names(rule)
        return cls(rules, dict(pins), {key: frozenset(names) for key, names in blocks.items()})

    def concern(self, query_key: str) -> bool:
        """Whether any is for just this query."""
        return query_key in self._pins or query_key in self._blocks

    @property
    def always(self) -> frozenset[str]:
        """What no query may show."""
        return self._blocks.get(None, frozenset())

    def blocked(self, query_key: str) -> frozenset[str]:
        """The keys, and the `collection:id` names, of what this query may not show."""
        own = self._blocks.get(query_key)
        return self.always | own if own else self.always

    def pinned(self, query_key: str, reader: IndexReader) -> dict[str, int]:
        """Ranks by key."""
        return {present_key(pin, reader): pin.rank or 1 for pin in self._pins.get(query_key, ())}


def blocked_names(rule: Override) -> list[str]:
    """A block holds at the address that was named, and wherever its document goes."""
    return [*same_page(rule.key), *filter(None, [rule.document])]


def present_key(rule: Override, reader: IndexReader) -> str:
    """The key that the rule's document has now."""
    moved = reader.strings("key", reader.named([rule.document])) if rule.document else []
    return next(iter(moved), rule.key)
