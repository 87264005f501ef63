"""Names that a person can read, for the features of Φ(q,d)."""

import re

from striver.retrieval.backends import LOCAL_BACKENDS
from striver.retrieval.field_signals import FIELD_PREFIX, FRESHNESS
from striver.retrieval.signals import POOLED_BM25, SIGNALS

_OTHERS = {
    POOLED_BM25: "BM25 across all sources",
    FRESHNESS: "recent date",
    "similar_queries": "clicked for similar queries",
    "nearly_same_queries": "clicked for nearly the same query",
    "clicked_together": "clicked along with the top results",
    "click_memory": "clicks for this query",
    "average_candidate": "an average candidate's score",
}
_PATTERNS = {
    FIELD_PREFIX + r"(?P<field>.+)": "higher or later {field}",
    r"top1count_(?P<count>\d+)": "first in exactly {count} of the backends",
    r"top(?P<cutoff>\d+)count_(?P<count>\d+)": "top {cutoff} in exactly {count} of the backends",
    r"top1_(?P<backend>.+)": "first in {backend}",
    r"top(?P<cutoff>\d+)_(?P<backend>.+)": "top {cutoff} in {backend}",
    r"rank_(?P<backend>.+)": "high rank in {backend}",
    r"reciprocal_(?P<backend>.+)": "near the top in {backend}",
    r"score_(?P<backend>.+)": "score in {backend}",
    r"url:(?P<key>.+)": "the page {key}",
    r"domain:(?P<host>.+)": "pages on {host}",
    r"country:(?P<ending>.+)": "pages under .{ending}",
}


def readable(feature_name: str) -> str:
    """A short phrase, as plain text. An unknown name, as in an imported log, keeps its words."""
    if feature_name in SIGNALS:
        return SIGNALS[feature_name].label
    if feature_name in _OTHERS:
        return _OTHERS[feature_name]
    for pattern, phrase in _PATTERNS.items():
        if match := re.fullmatch(pattern, feature_name, re.DOTALL):
            parts = match.groupdict()
            if backend := LOCAL_BACKENDS.get(parts.get("backend", "")):
                parts["backend"] = backend.label
            return phrase.format_map(parts)
    return feature_name.replace("_", " ")
