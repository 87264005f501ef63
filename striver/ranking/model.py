"""A ranking function over Φ(q,d) with its click memory, as versioned data."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from striver.core.errors import StriverError
from striver.core.kernels import Float64s
from striver.core.records import Floats
from striver.ltr.scorers import load_scorer
from striver.ranking import co_clicks
from striver.ranking.click_memory import Beliefs, ClickMemory
from striver.ranking.features import Features, indicators
from striver.ranking.renaming import renamed_feature

if TYPE_CHECKING:
    from striver.ltr.protocol import Scorer

FORMAT = 1
MEMORY = "click_memory"
_CACHED_KEYS = 50_000
_ROUNDING = 1e-4


class DamagedModel(StriverError):
    """Stored data that is no model."""


@dataclass(frozen=True)
class Model:
    """Weights by feature name: of the dense features, and of the sparse indicators.

    A learner whose function is not linear gives a `scorer` over the named `columns` instead.
    """

    weights: Mapping[str, float]
    indicator_weights: Mapping[str, float] = field(default_factory=dict)
    scorer: Scorer | None = None
    columns: tuple[str, ...] = ()
    memory: ClickMemory | None = None
    propensities: tuple[float, ...] = ()
    """How often the visitors that it learned from examined each rank, the first being 1."""

    def scores(self, query_key: str, features: Features) -> Floats:
        beliefs = self.beliefs(query_key, features)
        return beliefs.scores if beliefs else self.base_scores(query_key, features)

    def base_scores(self, query_key: str, features: Features) -> Floats:
        """The scores that the query would get if it had never been searched."""
        features = self.extended(query_key, features)
        if self.scorer and features.snapshot.keys:
            return self.scorer.score(features.aligned(self.columns).astype(float))
        scores = features.dot(self._weights_for(features.names))
        if self.indicator_weights:
            keys = features.snapshot.keys
            scores += np.fromiter(map(self._indicator_score, keys), float, len(keys))
        return scores

    def beliefs(self, query_key: str, features: Features) -> Beliefs | None:
        """What its memory makes of the candidates, if it has a record of the query."""
        if not self.memory or query_key not in self.memory.query_numbers:
            return None
        scores = self.base_scores(query_key, features)
        return self.memory.beliefs(query_key, features.snapshot.keys, scores)

    def extended(self, query_key: str, features: Features) -> Features:
        """The features, with those that come from the clicks on other queries."""
        if not self._neighbours:
            return features
        more = self._neighbours.values(query_key, features.snapshot)
        return Features(features.snapshot, co_clicks.NAMES, more)

    def remembered(self, query_key: str) -> list[str]:
        """Keys that deserve to be candidates for this query even if no backend returns them."""
        return self.memory.chosen(query_key) if self.memory else []

    def explain(
        self, query_key: str, features: Features, row: int
    ) -> list[tuple[str, float, float]]:
        """A candidate's (feature, value, contribution), the largest first. They sum to its score.

        The memory's value is what the query's clicks add to the log-odds of being relevant.
        """
        extended = self.extended(query_key, features)
        if self.scorer:
            parts = _by_occlusion(self.scorer, self.columns, extended.aligned(self.columns), row)
        else:
            values = zip(extended.names, extended.values[row].tolist(), strict=True)
            present = [*values, *((name, 1.0) for name in indicators(features.snapshot.keys[row]))]
            weights = {**self.weights, **self.indicator_weights}
            parts = [(name, x, x * weights[name]) for name, x in present if weights.get(name)]
        if beliefs := self.beliefs(query_key, features):
            change = float(beliefs.scores[row]) - sum(part[2] for part in parts)
            if beliefs.evidence[row] or abs(change) > _ROUNDING:
                parts.append((MEMORY, float(beliefs.evidence[row]), change))
        return sorted(parts, key=lambda part: -abs(part[2]))

    def keeping(self, queries: Container[str]) -> Model:
        """Without its memory of other queries, nor the weights that name only their results."""
        memory = self.memory and self.memory.keeping(queries)
        if not memory or not memory.queries:
            return replace(self, indicator_weights={}, memory=None)
        named = {name for key in memory.keys for name in indicators(key)}
        weights = {name: weight for name, weight in self.indicator_weights.items() if name in named}
        return replace(self, indicator_weights=weights, memory=memory)

    def to_data(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "weights": dict(self.weights),
            "indicators": dict(self.indicator_weights),
            "scorer": self.scorer and self.scorer.to_data(),
            "columns": list(self.columns),
            "memory": self.memory and self.memory.to_data(),
            "propensities": list(self.propensities),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any], renamed: Mapping[str, str]) -> Model:
        """`renamed` has the backends' present names by their former ones."""
        try:
            if data["format"] <= FORMAT:
                return cls._of_known_format(data, renamed)
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            raise DamagedModel(f"The model is damaged ({error}). Train a new one.") from error
        raise StriverError("This model was made by a newer Striver. Upgrade Striver.")

    @classmethod
    def _of_known_format(cls, data: Mapping[str, Any], renamed: Mapping[str, str]) -> Model:
        model = cls(
            {renamed_feature(name, renamed): float(w) for name, w in data["weights"].items()},
            {name: float(weight) for name, weight in data["indicators"].items()},
            None if data["scorer"] is None else load_scorer(data["scorer"]),
            tuple(renamed_feature(name, renamed) for name in data["columns"]),
            None if data["memory"] is None else ClickMemory.from_data(data["memory"]),
            tuple(map(float, data["propensities"])),
        )
        if model.scorer:
            model.scorer.score(np.zeros((1, len(model.columns))))
        return model

    @cached_property
    def _neighbours(self) -> co_clicks.CoClicks | None:
        used = any(name in self.weights or name in self.columns for name in co_clicks.NAMES)
        return co_clicks.CoClicks(self.memory) if self.memory and used else None

    @cached_property
    def _weights_for(self) -> Callable[[tuple[str, ...]], Float64s]:
        weights = self.weights
        return lru_cache(16)(
            lambda names: np.array([weights.get(name, 0.0) for name in names], float)
        )

    @cached_property
    def _indicator_score(self) -> Callable[[str], float]:
        weight = self.indicator_weights.get
        return lru_cache(_CACHED_KEYS)(lambda key: sum(weight(n, 0.0) for n in indicators(key)))


def _by_occlusion(
    scorer: Scorer, names: tuple[str, ...], values: Floats, row: int
) -> list[tuple[str, float, float]]:
    """Make the row's features average, one after another, and credit each with what is lost."""
    values = values.astype(float)
    average, score = values.mean(axis=0), float(scorer.score(values)[row])
    parts = []
    for column in np.flatnonzero(values[row] != average).tolist():
        value, values[row, column] = float(values[row, column]), average[column]
        before, score = score, float(scorer.score(values)[row])
        if before != score:
            parts.append((names[column], value, before - score))
    return [*parts, ("average_candidate", 1.0, score)]
