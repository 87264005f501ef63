"""Striver: a meta-search engine that learns its ranking from clicks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from striver.core.errors import StriverError
    from striver.ltr.svm import RankingSVM
    from striver.mining.recommend.estimators import ItemRecommender, RatingPredictor
    from striver.site import Site

__all__ = ["ItemRecommender", "RankingSVM", "RatingPredictor", "Site", "StriverError"]

_MODULES = {
    "ItemRecommender": "mining.recommend.estimators",
    "RatingPredictor": "mining.recommend.estimators",
    "RankingSVM": "ltr.svm",
    "Site": "site",
    "StriverError": "core.errors",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that each command pays only for the libraries it needs.
    if name not in _MODULES:
        raise AttributeError(f"module 'striver' has no attribute {name!r}")
    return getattr(import_module(f"striver.{_MODULES[name]}"), name)
