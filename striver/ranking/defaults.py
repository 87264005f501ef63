"""The ranking that serves before any click. docs/features.md says how it was chosen."""

from collections.abc import Mapping

from striver.ranking.model import Model

_SHARES = {
    "divergence": 0.6,
    "title": 0.2,
    "proximity": 0.3,
    "dirichlet": 0.1,
    "expansion": 0.05,
    "bm25": 0.05,
    "tfidf": 0.01,
    "anchor": 0.1,
    "semantic": 0.8,
}
_SIGNALS = {"neighbour_support": 3.2, "exact_title": 2.0, "exact_page_name": 2.0}


def default_model(backends: tuple[str, ...], engine_weights: Mapping[str, float]) -> Model:
    """The ranking that serves before any click."""
    weights = {f"score_{name}": _SHARES[name] for name in backends} | _SIGNALS
    return Model(weights | {f"score_{name}": weight for name, weight in engine_weights.items()})
