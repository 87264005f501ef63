"""A change of pins, blocks and fixes as a value, so that it can be taken back whole."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from striver.core.errors import StriverError
from striver.core.fixes import Fix
from striver.core.keys import stable_number
from striver.core.records import Override
from striver.store.curation import Curation
from striver.store.store import Store

Rule = Override | Fix


@dataclass(frozen=True, slots=True)
class RuleEdit:
    removed: tuple[Rule, ...]
    added: tuple[Rule, ...]
    result: int
    """A digest of all rules after it."""

    @classmethod
    def since(cls, before: frozenset[Rule], store: Store) -> Self:
        """What has changed since `all_rules` gave these."""
        after = all_rules(store)
        return cls(tuple(before - after), tuple(after - before), _digest(after))

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        removed, added = (
            tuple(Fix.from_data(it) if "kind" in it else Override(**it) for it in data[part])
            for part in ("removed", "added")
        )
        return cls(removed, added, data["result"])

    def __bool__(self) -> bool:
        return bool(self.removed or self.added)

    def take_back(self, store: Store) -> bool:
        """False if that was done already. Raises if it would undo a later change too."""
        with store.change() as state:
            rules = _rules(state.curation)
            if _digest(rules) != self.result:
                done_again = rules.difference(self.removed).union(self.added)
                if rules.issuperset(self.removed) and _digest(done_again) == self.result:
                    return False
                raise StriverError(
                    "Pins, blocks or fixes have changed since. Remove this one from its list."
                )
            for rule in self.added:
                if isinstance(rule, Fix):
                    state.curation.remove_fix(rule)
                else:
                    state.curation.remove_override(rule)
            for rule in self.removed:
                if isinstance(rule, Fix):
                    state.curation.set_fix(rule)
                else:
                    state.curation.set_override(rule)
        return True


def all_rules(store: Store) -> frozenset[Rule]:
    with store.read() as state:
        return _rules(state.curation)


def _rules(curation: Curation) -> frozenset[Rule]:
    return frozenset([*curation.overrides(), *curation.fixes()])


def _digest(rules: Iterable[Rule]) -> int:
    return stable_number(sorted(map(repr, rules)))
