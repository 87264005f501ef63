"""Learned ranking functions as plain data. Web workers load these, so this needs only NumPy."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from striver.errors import StriverError
from striver.records import Floats

if TYPE_CHECKING:
    from striver.learning.protocol import Matrix, Scorer

# kind: (module of striver.learning, class with `from_data`)
SCORERS = {
    "linear": ("scorers", "LinearScorer"),
}


class LinearScorer:
    """A weighted sum of the features."""

    def __init__(self, weights: ArrayLike) -> None:
        self.weights: Floats = np.asarray(weights, dtype=float)

    def score(self, features: Matrix) -> Floats:
        return np.asarray(features @ self.weights)

    def to_data(self) -> dict[str, Any]:
        return {"kind": "linear", "weights": self.weights.tolist()}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["weights"])


def load_scorer(data: Mapping[str, Any]) -> Scorer:
    """The scorer whose `to_data` gave this."""
    kind = data.get("kind")
    if kind not in SCORERS:
        raise StriverError(f"The model is of the unknown kind {kind!r}. Upgrade Striver.")
    module, name = SCORERS[kind]
    scorer: Scorer = getattr(import_module(f"striver.learning.{module}"), name).from_data(data)
    return scorer
