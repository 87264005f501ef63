"""Labelled stretches of a text, and how well found ones agree with true ones."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self


class LabelledSpan(NamedTuple):
    """`text[start:end]`, counted in code points."""

    start: int
    end: int
    label: str

    def value_in(self, text: str) -> str:
        """Its words, on one line."""
        return " ".join(text[self.start : self.end].split())


class LabelledText(NamedTuple):
    """A text with all of its spans, which ascend and do not overlap."""

    text: str
    spans: Sequence[LabelledSpan] = ()


@dataclass(frozen=True, slots=True)
class Agreement:
    """How many things were found, how many were to be found, and how many are both."""

    right: int
    found: int
    true: int

    @classmethod
    def of(cls, pairs: Iterable[tuple[Collection[Hashable], Collection[Hashable]]]) -> Self:
        """Pools, for each text, what was found in it and what is true."""
        counts = Counter[str]()
        for found, true in ((set(one), set(other)) for one, other in pairs):
            counts.update(right=len(found & true), found=len(found), true=len(true))
        return cls(counts["right"], counts["found"], counts["true"])

    @property
    def precision(self) -> float:
        return self.right / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.true, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.found + self.true, 1)
