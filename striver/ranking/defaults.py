"""The ranking that serves before any click."""

from collections.abc import Mapping

from striver.ranking.model import Model


def default_model(backends: tuple[str, ...], engine_weights: Mapping[str, float]) -> Model:
    """The ranking that serves before any click."""
    weights = {f"score_{name}": 1.0 if name == "bm25" else 0.1 for name in backends}
    return Model(weights | {f"score_{name}": weight for name, weight in engine_weights.items()})
