"""The ranking that serves before any click. docs/features.md says how it was chosen."""

from collections.abc import Mapping

from striver.ranking.model import Model

# These score the same text in different ways, so whichever are present divide one weight.
_TEXT_WEIGHT = 1.3
_TEXT_SHARES = {
    "divergence": 12.0,
    "proximity": 8.0,
    "dirichlet": 3.0,
    "expansion": 2.0,
    "bm25": 0.8,
    "tfidf": 0.2,
}
_OTHER_WEIGHTS = {"title": 0.2, "anchor": 0.15, "semantic": 1.5}
_SIGNAL_WEIGHTS = {
    "neighbour_support": 3.0,
    "query_words_in_text": 1.0,
    "query_words_in_headings": 1.5,
    "exact_title": 3.0,
    "exact_page_name": 3.0,
}
# Mostly by rank: the standardised score of an engine's only hit would be huge.
_ENGINE_WEIGHTS = {"reciprocal": 4.0, "score": 0.6}
_POOLED_WEIGHT = 0.4
_LENGTH_WEIGHT = 2.0
# Embeddings widen the spread of local scores by about this much; other weights keep up.
_SEMANTIC_SPREAD = 1.7


def default_model(backends: tuple[str, ...], engine_weights: Mapping[str, float]) -> Model:
    """A blend of the local backends, and of engines that each count as much at weight 1."""
    scale = _SEMANTIC_SPREAD if "semantic" in backends else 1.0
    weights = {f"score_{name}": weight for name, weight in _local_weights(backends).items()}
    others = dict(_SIGNAL_WEIGHTS)
    if engine_weights:
        others["pooled_bm25"] = _POOLED_WEIGHT
    else:  # Many engines send a snippet, whose length says nothing of the document's.
        others["document_length"] = _LENGTH_WEIGHT
    for name, trust in engine_weights.items():
        others |= {f"{kind}_{name}": trust * weight for kind, weight in _ENGINE_WEIGHTS.items()}
    return Model(weights | {name: scale * weight for name, weight in others.items()})


def _local_weights(backends: tuple[str, ...]) -> dict[str, float]:
    others = {name: _OTHER_WEIGHTS[name] for name in backends if name not in _TEXT_SHARES}
    shares = {name: _TEXT_SHARES[name] for name in backends if name in _TEXT_SHARES}
    if not shares and "semantic" not in others:
        shares, others = others, {}
    total = sum(shares.values())
    return {name: _TEXT_WEIGHT * share / total for name, share in shares.items()} | others
