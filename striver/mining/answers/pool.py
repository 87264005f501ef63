"""One question's candidates, measured."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from striver.core.arrays import Array
from striver.core.records import Floats
from striver.mining.answers.analysis import AnalysedQuestion
from striver.mining.answers.candidates import AnswerCandidate
from striver.mining.answers.features import FEATURES, measure
from striver.text.weighting import idf

Embed = Callable[[str, bool], Array]
"""A text's unit vector, given whether it is a query."""

_UNRELATED = (
    ("Who painted the ceiling of the chapel?", "The valve opens when the pressure rises."),
    ("How do I renew my passport?", "Most frogs lay their eggs in fresh water."),
    ("What is the default size of the cache?", "She sang in the choir for eleven years."),
)


@dataclass(frozen=True, slots=True)
class AnswerPool:
    question: AnalysedQuestion
    candidates: Sequence[AnswerCandidate]
    """A passage's stand together, in their order."""
    rows: Floats
    """Their features; after `embedded`, with the cosine as a last column."""
    unknown_share: float
    """Of the question's terms, those that no text has."""
    size: int = 0
    """How many passages were searched."""

    @classmethod
    def of(
        cls,
        question: AnalysedQuestion,
        candidates: Sequence[AnswerCandidate],
        frequencies: Mapping[str, float],
        texts: int,
        size: int = 0,
    ) -> Self:
        """`frequencies` says how many of so many texts have each of the question's terms."""
        counts = np.array([frequencies.get(term, 0) for term in question.terms], float)
        rarity = dict(zip(question.terms, idf(counts, texts).tolist(), strict=True))
        unknown = float(np.mean(counts == 0)) if len(counts) else 1.0
        return cls(question, candidates, measure(question, candidates, rarity), unknown, size)

    @property
    def is_embedded(self) -> bool:
        return int(self.rows.shape[1]) > len(FEATURES)

    def embedded(self, embed: Embed, chosen: Sequence[int]) -> Self:
        """Only the chosen candidates are embedded. The others get the least of their cosines."""
        texts = (self.candidates[at] for at in chosen)
        vectors = [
            embed(f"{it.heading}: {it.text}" if it.heading else it.text, False) for it in texts
        ]
        found = np.array(vectors) @ embed(self.question.text, True) if vectors else np.zeros(0)
        cosines = np.full(len(self.rows), found.min(initial=1))
        cosines[list(chosen)] = found
        floor = _cosine_of_unrelated(embed)
        return replace(self, rows=np.column_stack([self.rows, (cosines - floor) / (1 - floor)]))


@cache
def _cosine_of_unrelated(embed: Embed) -> float:
    """It is about 0 for some models, and 0.7 for others."""
    return float(np.mean([embed(one, True) @ embed(other, False) for one, other in _UNRELATED]))
