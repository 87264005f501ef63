"""A ranking function over Φ(q,d), as versioned data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from striver.errors import StriverError
from striver.ranking.features import Features, indicators
from striver.records import Floats

FORMAT = 1


@dataclass(frozen=True)
class Model:
    """Weights by feature name: of the dense features, and of the sparse indicators."""

    weights: Mapping[str, float]
    indicator_weights: Mapping[str, float] = field(default_factory=dict)

    def scores(self, query_key: str, features: Features) -> Floats:
        scores: Floats = features.aligned(list(self.weights)) @ np.array([*self.weights.values()])
        if self.indicator_weights:
            weight = self.indicator_weights.get
            scores += [
                sum(weight(name, 0.0) for name in indicators(key)) for key in features.snapshot.keys
            ]
        return scores

    def remembered(self, query_key: str) -> list[str]:
        """Keys that deserve to be candidates for this query even if no backend returns them."""
        return []

    def to_data(self) -> dict[str, Any]:
        return {"format": FORMAT, "weights": self.weights, "indicators": self.indicator_weights}

    @classmethod
    def from_data(cls, data: Mapping[str, Any], renamed: Mapping[str, str]) -> "Model":
        if data["format"] > FORMAT:
            raise StriverError("This model was made by a newer Striver. Upgrade Striver.")
        return cls(data["weights"], data["indicators"])
