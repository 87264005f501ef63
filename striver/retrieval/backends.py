"""The table of local backends. Settings, the untrained ranking and the labels all read it."""

from collections.abc import Callable
from typing import NamedTuple

from striver.retrieval import scorers
from striver.retrieval.anchors import anchor
from striver.retrieval.matches import Matches, Scores
from striver.retrieval.passages import passage
from striver.retrieval.proximity import proximity
from striver.retrieval.semantic import semantic


class LocalBackend(NamedTuple):
    """`score` scores documents; filters and the cut to the top are applied afterwards."""

    score: Callable[[Matches], Scores]
    label: str
    weight: float = 0.0
    """Of its score in the untrained ranking."""
    text_share: float = 0.0
    """In place of a weight, for those that score the same text: they divide one weight."""
    rank_weight: float = 0.0
    """Of its reciprocal rank, for one whose standardised score is huge when few documents match."""


SEMANTIC_BACKEND = "semantic"
LOCAL_BACKENDS = {
    "bm25": LocalBackend(scorers.bm25, "BM25", text_share=0.8),
    "title": LocalBackend(scorers.title, "title search", weight=0.2),
    "dirichlet": LocalBackend(scorers.dirichlet, "query likelihood", text_share=3.0),
    "tfidf": LocalBackend(scorers.tfidf, "TF-IDF", text_share=0.2),
    "proximity": LocalBackend(proximity, "word proximity", text_share=8.0),
    "expansion": LocalBackend(scorers.expansion, "query expansion", text_share=2.0),
    "anchor": LocalBackend(anchor, "link text", weight=0.1, rank_weight=4.4),
    "divergence": LocalBackend(scorers.divergence, "topic words", text_share=12.0),
    "passage": LocalBackend(passage, "the best passage", weight=0.1),
    SEMANTIC_BACKEND: LocalBackend(semantic, "semantic search", weight=1.5),
}
DEFAULT_BACKENDS = tuple(name for name in LOCAL_BACKENDS if name != SEMANTIC_BACKEND)
